"""A comparison's long tables in the shapes that users read."""

from typing import Any

import numpy as np
import pandas as pd

from omicferry.assess.cross_fit import predicted_matrix
from omicferry.comparisons.outcome import Outcome
from omicferry.core.arrays import Floats
from omicferry.data.study import Study

ROW_COLUMNS = ("target", "sample", "fold", "observed")  # those of `predictions` that belong to no method
CLASH_SUFFIX = "_prediction"
SOURCE_KEYS = ["target", "method", "source"]


def _observed(y: Floats, outcome: Outcome) -> dict[str, np.ndarray]:
    if outcome.family.censored:
        time, event = y.T
        return {"observed": time, "event": event.astype(int)}
    return {"observed": y if outcome.classes is None else outcome.classes[y.astype(int)]}


def _predicted(method: str, eta: Floats, outcome: Outcome) -> dict[str, Floats]:
    values = eta if outcome.family.censored else outcome.family.mean(eta)
    if outcome.classes is None or len(outcome.classes) == 2:
        return {method: values[:, 0]}
    return {f"{method}:{label}": values[:, code] for code, label in enumerate(outcome.classes)}


def predictions_by_method(study: Study, outcome: Outcome, held_out: pd.DataFrame) -> pd.DataFrame:
    """A row for each test of a sample, in the study's order, and a column for each method."""
    by_method = dict(list(held_out[~held_out.control & held_out.lender.isna()].groupby("method", sort=False)))
    tested = next(iter(by_method.values()))  # every method met the same rows, in the same order
    rows = tested.row.to_numpy()
    columns: dict[str, Any] = {
        "target": tested.target.tolist(),
        "sample": study.samples[rows],
        "fold": tested.fold.to_numpy(),
    } | _observed(study.y[rows], outcome)
    for method, own in by_method.items():
        for wanted, values in _predicted(method, predicted_matrix(own), outcome).items():
            name = wanted
            while name in columns or (name != wanted and name in by_method):
                name += CLASH_SUFFIX
            columns[name] = values
    return pd.DataFrame(columns, rows).sort_index(kind="stable").reset_index(drop=True)


def source_table(used: pd.DataFrame, gains: pd.DataFrame) -> pd.DataFrame:
    """The share of folds in which each method used each source, and the gains that were measured."""
    shares = used[~used.control & used.lender.isna()].groupby(SOURCE_KEYS, sort=False).used.mean()
    parts = [shares.rename("share_used"), gains.set_index(SOURCE_KEYS)]
    return pd.concat(parts, axis=1).reset_index()
