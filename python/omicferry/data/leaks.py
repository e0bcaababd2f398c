"""Keep the answer out of the features, where it would give a perfect and false result."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from omicferry.core.arrays import Floats, Mask
from omicferry.core.errors import InputError, counted, listing, warn
from omicferry.data.outcomes import is_outcome_name
from omicferry.data.study import Study

NEAR_COPY = 0.95  # a rank correlation
MIN_ROWS_TO_JUDGE = 20
ROUNDING = 1e-9


def refuse_outcome_copies(
    X: pd.DataFrame, outcomes: dict[str, np.ndarray], allowed: Collection[str], option: str = "features"
) -> None:
    """Stop at a feature whose ranks nearly repeat an outcome's, unless `option` has `allowed` it."""
    X = X.drop(columns=list(allowed), errors="ignore")
    ranks = X.rank().to_numpy()
    for outcome, values in outcomes.items():
        if (copies := _nearly_proportional(ranks, pd.Series(values).rank().to_numpy())).any():
            raise InputError(
                f"{listing(X.columns[copies])} nearly duplicates the outcome {outcome!r}, which would give a false "
                f"result. Leave it out or, if it is known before the outcome, name it in `{option}`."
            )


def _nearly_proportional(columns: Floats, outcome: Floats) -> Mask:
    """The columns whose correlation with the outcome, in the rows that have both, is past `NEAR_COPY`."""
    paired = ~np.isnan(columns) & ~np.isnan(outcome)[:, None]
    n_pairs = paired.sum(axis=0)

    def centred(values: Floats) -> Floats:
        known = np.where(paired, values, 0.0)
        return np.where(paired, known - known.sum(axis=0) / np.maximum(n_pairs, 1), 0.0)

    x, y = centred(columns), centred(outcome[:, None])
    largest = np.sqrt((x**2).sum(axis=0) * (y**2).sum(axis=0))
    return (n_pairs >= MIN_ROWS_TO_JUDGE) & (np.abs((x * y).sum(axis=0)) > NEAR_COPY * largest + ROUNDING)


def _named_like_outcomes(names: np.ndarray, allowed: Collection[str]) -> Mask:
    allowed = set(allowed)
    return np.array([name not in allowed and is_outcome_name(name) for name in names], bool)


def outcome_columns(names: np.ndarray, allowed: Collection[str]) -> tuple[Mask, list[str]]:
    """Which columns to leave out as named like clinical outcomes, and a note if there are any."""
    leaks = _named_like_outcomes(names, allowed)
    if not leaks.any():
        return leaks, []
    note = (
        f"Left out {counted(leaks.sum(), 'column')} named like outcomes: {listing(names[leaks])}. "
        "Name any that is known beforehand in `allow`."
    )
    if leaks.all():
        raise InputError(f"No features remain. {note}")
    return leaks, [note]


def warn_of_other_outcomes(names: np.ndarray, allowed: Collection[str]) -> None:
    """For an estimator, which takes every column that it is given."""
    if leaks := list(names[_named_like_outcomes(names, allowed)]):
        warn(
            f"The features include {counted(len(leaks), 'column')} named like outcomes: {listing(leaks)}. "
            "Leave out any that is not known beforehand, or the model will look far better than it is."
        )


def without_outcomes(study: Study, allowed: Collection[str]) -> Study:
    """The study less the features named like clinical outcomes. Stops at a copy of its labels."""
    leaks, notes = outcome_columns(study.features, allowed)
    if notes:
        warn(" ".join(notes))
        study = replace(
            study, X=study.X[:, ~leaks], features=study.features[~leaks], notes=[*study.notes, *notes]
        )
    refuse_outcome_copies(pd.DataFrame(study.X, columns=study.features), {"y": study.y}, allowed, "allow")
    return study


def refuse_response_copies(study: Study, response_name: object) -> None:
    """Stop at a feature that has the response's very values, or its name and its order."""
    suspects = np.flatnonzero((study.X[0] == study.y[0]) & (np.ptp(study.y) > 0)).tolist()
    copies = [j for j in suspects if np.array_equal(study.X[:, j], study.y)]
    namesakes = [j for j, name in enumerate(study.features) if name == response_name]
    copies += [j for j in namesakes if np.array_equal(rankdata(study.X[:, j]), rankdata(study.y))]
    if copies:
        raise InputError(f"The feature {study.features[copies[0]]} is the response itself. Leave it out.")
