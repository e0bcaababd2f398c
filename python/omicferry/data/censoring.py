"""Follow-up judged at one time, and the weights that make up for those who were censored before it."""

from typing import Any, NamedTuple

import numpy as np

from omicferry.core.arrays import Floats, Ints
from omicferry.core.checks import as_vector, check_choice
from omicferry.core.errors import InputError
from omicferry.data.outcomes import as_events, prognosis_labels, survival_columns, time_unit_of

CENSORING = ("weight", "drop")
N_COLUMNS = 2


class Horizon(NamedTuple):
    """When follow-up is judged, and what becomes of those who were censored sooner."""

    years: float
    time_unit: str | None  # None for that in the name of the column of times
    censoring: str


class Prognosis(NamedTuple):
    time: Floats  # NaN if it or the event is unknown
    label: Floats  # 1 if event-free at the horizon, 0 if the event came sooner, NaN if unknown
    meaning: str
    horizon: Horizon


def is_follow_up(y: Any) -> bool:
    """Whether `y` is two columns, or a structured array as scikit-survival's is."""
    if isinstance(y, np.ndarray) and y.dtype.names:
        return len(y.dtype.names) == N_COLUMNS
    return np.shape(y)[1:] == (N_COLUMNS,)


def read_prognosis(y: Any, horizon: Horizon) -> Prognosis:
    """From the columns time and event, or from scikit-survival's array."""
    years, time_unit, censoring = horizon
    check_choice("censoring", censoring, CENSORING)
    time, event = survival_columns(y)
    time_name, event_name = (time.name, event.name) if isinstance(time.name, str) else ("time", "`y`")
    unit = time_unit or time_unit_of(time_name)
    label = prognosis_labels(time, event, years, unit)
    times = as_vector("time", time, len(time), allow_missing=True)
    if not (label == 1).any():
        raise InputError(
            f"No {time_name} reaches {years:g} years when read as {unit}. Check `time_unit` and `years`."
        )
    return Prognosis(
        np.where((times >= 0) & ~np.isnan(as_events(event)), times, np.nan),
        label,
        f"Positive means {years:g} years without the event in {event_name}, with {time_name} read as {unit}.",
        horizon,
    )


def censoring_weights(time: Floats, label: Floats, cells: Ints) -> Floats:
    """0 for a row that was censored early, and else the inverse of its chance of being followed so long.

    That chance is Kaplan and Meier's, within the row's cell. On a tie the event comes before the censoring,
    so a cell's weighted share of events is its Kaplan-Meier estimate.
    """
    weights = np.zeros(len(time))
    for cell in np.unique(cells):
        rows = np.flatnonzero(cells == cell)
        censored = np.isnan(label[rows])
        order = np.lexsort((censored, time[rows]))
        rows, censored = rows[order], censored[order]
        still_followed = np.cumprod(1 - censored / np.arange(len(rows), 0, -1))
        weights[rows[~censored]] = 1 / still_followed[~censored]
    return weights
