"""Missing values: which rows and columns can be used, and how the rest of their cells are filled."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from omicferry.core.arrays import Floats, Ints, Mask
from omicferry.core.errors import InputError, counted, listing, warn

MAX_MISSING = 0.2
TINY_SHARE = 1e-4


def by_cohort(cohorts: Any) -> str:
    """How many of some rows each cohort has, as " (A: 3, B: 1)"; nothing if their cohorts are unknown."""
    counts = pd.Series(cohorts, dtype=object).value_counts()
    return f" ({listing((f'{label}: {n:,}' for label, n in counts.items()), 30)})" if len(counts) else ""


def _missing_cells(X: Floats, keep: Mask, blocks: Ints) -> tuple[Mask, Ints]:
    """The empty cells among the features that each row's block measured, and the number of those features."""
    missing, n_measured = np.isnan(X), np.zeros(len(X), int)
    for code in np.unique(blocks[keep]):
        rows = keep & (blocks == code)
        measured = ~missing[rows].all(axis=0)
        missing[rows] &= measured
        n_measured[rows] = measured.sum()
    return missing, n_measured


def _any_gappy(missing: Mask, cohorts: np.ndarray) -> bool:
    """Whether some cohort lacks so much of a feature that half of its rows, as in a fold, may break the 20% rule."""
    codes, _ = pd.factorize(cohorts)
    return any(missing[codes == code].mean(axis=0).max() > MAX_MISSING / 2 for code in np.unique(codes))


def usable_rows(X: Floats, uneven: bool, **required: Any) -> tuple[Mask, list[str]]:
    """The rows that have every `required` value and at most 20% missing features, and what was done.

    A feature that was never measured says nothing of a row; if `uneven`, nor does one that its cohort lacks.
    """
    keep, notes = np.ones(len(X), bool), []
    cohorts = required["cohort"] if len(set(required.get("cohort", ()))) > 1 else np.full(len(X), None)
    for name, values in required.items():
        if values is not None and (lacking := keep & pd.isna(values)).any():
            notes.append(
                f"Left out {counted(lacking.sum(), 'row')} with no {name}{by_cohort(cohorts[lacking])}."
            )
            keep &= ~lacking
    if np.isnan(X.sum()):
        blocks = pd.factorize(cohorts)[0] if uneven else np.zeros(len(X), int)
        missing, n_measured = _missing_cells(X, keep, blocks)
        if (sparse := keep & (missing.sum(axis=1) > MAX_MISSING * n_measured)).any():
            counts = by_cohort(cohorts[sparse])
            notes.append(
                f"Left out {counted(sparse.sum(), 'row')} with over 20% of features missing{counts}."
            )
            keep &= ~sparse
        if n_cells := missing[keep].sum():
            share = n_cells / n_measured[keep].sum()
            notes.append(
                f"{counted(n_cells, 'missing cell')} ({f'{share:.2%}' if share >= TINY_SHARE else 'under 0.01%'}) "
                "will be imputed with training rows' means."
            )
            if _any_gappy(np.isnan(X)[keep], cohorts[keep]):
                but = ", except by the transfer method" if uneven else ""
                notes.append(f"A feature missing from over 20% of those rows is not used{but}.")
    if not keep.any():
        raise InputError(" ".join(["No usable rows remain.", *notes]))
    return keep, notes


def varying_responses(of_target: Floats, names: list[str]) -> list[str]:
    """A panel's responses, less those that are constant or missing in the target's rows, as silent genes are."""
    varies = np.fmax.reduce(of_target, axis=0) > np.fmin.reduce(of_target, axis=0)
    responses = pd.Index(names, dtype=object)
    if not varies.all():
        left_out = responses[~varies]
        flat = (
            f"{counted(len(left_out), 'response')}, constant or missing in the target: {listing(left_out)}."
        )
        if not varies.any():
            raise InputError(f"There is nothing to predict of {flat}")
        warn(f"Left out {flat}")
    return list(responses[varies])


class Imputer(NamedTuple):
    """Keeps the `usable` columns, and fills their missing cells with `means`."""

    usable: Mask
    means: Floats  # of the usable columns

    @classmethod
    def learn(cls, X: Floats) -> "Imputer":
        """A column is usable if at most 20% of it is missing."""
        means, usable = observed_means(X)
        return cls(usable, means[usable])

    def __call__(self, X: Floats) -> Floats:
        return fill(X if self.usable.all() else X[:, self.usable], self.means)


def observed_means(X: Floats) -> tuple[Floats, Mask]:
    """Each column's mean over its observed values (0 if none), and whether it passes the 20% rule."""
    n_observed = len(X) - np.isnan(X).sum(axis=0)
    means = np.nansum(X, axis=0) / np.maximum(n_observed, 1)
    return means, len(X) - n_observed <= MAX_MISSING * len(X)


def fill(X: Floats, means: Floats) -> Floats:
    return np.where(np.isnan(X), means, X) if np.isnan(X.sum()) else X


def impute_by_cohort(X: Floats, cohort: Ints, in_target: Mask) -> tuple[Floats, Imputer]:
    """The columns that the target can use, filled with each cohort's own means; and the target's imputer."""
    imputer = Imputer.learn(X[in_target])
    if not imputer.usable.any():
        raise InputError("Every feature is missing from over 20% of the target's training rows.")
    if np.isnan(X.sum()):
        X = X[:, imputer.usable]
        for code in np.unique(cohort):
            block = X[cohort == code]
            means, _ = observed_means(block)
            X[cohort == code] = fill(block, means)
    return X, imputer
