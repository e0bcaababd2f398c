"""Put the sources in the target's units, and report on them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from omicferry.arrays import Floats, Ints, kernel
from omicferry.checks import find_label
from omicferry.errors import InputError, warn
from omicferry.folds import count_units
from omicferry.linear.base import Training
from omicferry.moments import column_moments, location_and_spread
from omicferry.solver.design import Objective
from omicferry.solver.losses import STUDENT

MIN_SOURCE_ROWS = 10


def screen_sources(data: Training, sources: Any) -> tuple[list[int], dict[int, str]]:
    """The codes of the sources to consider, and why each other one is left out."""
    codes, reasons = range(1, len(data.labels)), {}
    named = not (isinstance(sources, str) and sources in ("detect", "all"))
    if named:
        labels = [sources] if np.ndim(sources) == 0 else sources
        wanted = {1 + find_label("In `sources`, the source", label, data.labels[1:]) for label in labels}
        reasons = {code: "not asked for" for code in codes if code not in wanted}
    for code in (code for code in codes if code not in reasons):
        rows, label = data.rows_of(code), data.labels[code]
        if len(rows) < MIN_SOURCE_ROWS:
            reasons[code] = f"fewer than {MIN_SOURCE_ROWS} rows"
        elif count_units(len(rows), data.groups_of(rows)) < 2:
            reasons[code] = "all rows in one group"
        elif np.ptp(data.y[rows]) == 0:
            if named:
                raise InputError(f"`y` is constant in the source {label!r}, so it has nothing to lend.")
            warn(f"`y` is constant in the source {label!r}, which is left out.")
            reasons[code] = "constant response"
    return [code for code in codes if code not in reasons], reasons


def source_report(
    data: Training, used: Sequence[int], reasons: dict[int, str], **columns: dict[int, float]
) -> pd.DataFrame:
    """A row for every source. `columns` map a source's code to its value."""
    codes = range(1, len(data.labels))
    counts = np.bincount(data.cohort[data.weight > 0], minlength=len(data.labels))
    return pd.DataFrame(
        {
            "source": pd.Series(data.labels[1:], dtype=object),
            "rows": counts[1:],
            **{
                name: np.array([values.get(code, np.nan) for code in codes])
                for name, values in columns.items()
            },
            "used": np.isin(codes, used),
            "reason": pd.Series([reasons[code] for code in codes], dtype=object),
        }
    )


@kernel
def rescale_rows(X: Floats, rows: Ints, center: Floats, factor: Floats, out: Floats) -> None:
    for row in rows:
        values, result = X[row], out[row]
        for j in range(len(values)):
            result[j] = (values[j] - center[j]) * factor[j]


def in_target_units(data: Training, sources: Sequence[int], objective: Objective) -> tuple[Training, Floats]:
    """Centre each cohort's features, and give each source the target's spreads if standardising.

    Also returns the centre taken from the target. The offset leaves the response; other cohorts are zero.
    """
    if not sources:
        return replace(data, y=data.y - data.offset), np.zeros(data.X.shape[1])
    X, y = np.zeros(data.X.shape), data.y - data.offset
    for code in (0, *sources):
        rows = data.rows_of(code)
        x_center, x_spread = column_moments(data.X, rows, data.weight[rows])
        y_center, y_spread = location_and_spread(y[rows], data.weight[rows], objective.family == STUDENT)
        if not objective.fit_intercept:
            x_center, y_center = np.zeros(len(x_center)), 0.0
        if code == 0:
            x_origin, x_unit, y_origin, y_unit = x_center, x_spread, y_center, y_spread
        x_factor, y_factor = np.ones(len(x_center)), 1.0
        if objective.standardize and code != 0:
            np.divide(x_unit, x_spread, out=x_factor, where=x_spread > 0)
            y_factor = y_unit / y_spread if y_spread > 0 else 1.0
        rescale_rows(data.X, rows, x_center, x_factor, X)
        y[rows] = (y[rows] - y_center) * y_factor + y_origin
    X.flags.writeable = False
    return replace(data, X=X, y=y), x_origin
