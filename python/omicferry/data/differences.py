"""How two groups differ: in their features, and in how features relate to a label."""

import numpy as np
import pandas as pd

from omicferry.core.arrays import Floats, Ints, Mask
from omicferry.core.parallel import blas_threads, stop_if_interrupted

SHUFFLES_AT_ONCE = 250
TIE_TOLERANCE = 1e-9
MIN_UNEXPLAINED = 1e-300  # keeps t finite for a feature that only tells the groups apart
MAX_ITERATIONS = 2000


def standardised(X: Floats) -> Floats:
    spread = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), np.inf)
    return (X - X.mean(axis=0)) / spread


def centred_within(X: Floats, stratum: Ints) -> Floats:
    return X - pd.DataFrame(X).groupby(stratum).transform("mean").to_numpy()


def spread_gap(X: Floats, in_first: Mask) -> float:
    """The median size of the log ratio of the two groups' spreads, over the features that vary in both."""
    spreads = np.array(
        [X[rows].std(axis=0) * (np.ptp(X[rows], axis=0) > 0) for rows in (in_first, ~in_first)]
    )
    first, second = spreads[:, spreads.all(axis=0)]
    return float(np.median(np.abs(np.log(first / second)))) if len(first) else 0.0


def shuffles(values: np.ndarray, blocks: Ints, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` copies of `values`, each shuffled within the `blocks`."""
    copies = np.tile(values, (count, 1))
    for block in np.unique(blocks):
        copies[:, blocks == block] = rng.permuted(copies[:, blocks == block], axis=1)
    return copies


@blas_threads(1)
def permutation_t_tests(
    X: Floats, in_first: Mask, n_permutations: int, rng: np.random.Generator, stratum: Ints | None = None
) -> tuple[Floats, Floats]:
    """Each feature's pooled-variance t statistic, first group minus second, and its two-sided p-value.

    With each row's `stratum`, within which `X` must be centred, the groups are shuffled within those.
    """
    stratum = np.zeros(len(X), int) if stratum is None else stratum
    Z, n, n_first = standardised(X), len(X), in_first.sum()
    observed = in_first @ Z  # with the total fixed, |t| rises with the size of this sum
    as_extreme = np.zeros(X.shape[1])
    for done in range(0, n_permutations, SHUFFLES_AT_ONCE):
        shuffled = shuffles(
            in_first.astype(float), stratum, min(SHUFFLES_AT_ONCE, n_permutations - done), rng
        )
        as_extreme += (np.abs(shuffled @ Z) >= np.abs(observed) - TIE_TOLERANCE).sum(axis=0)
    correlation = observed / np.sqrt(n_first * (n - n_first))
    t = correlation * np.sqrt((n - 2) / np.maximum(1 - correlation**2, MIN_UNEXPLAINED))
    return t, (as_extreme + 1) / (n_permutations + 1)


@blas_threads(1)
def logistic_coefficients(Z: Floats, y: Floats) -> Floats:
    """Ridge-penalised, so that they exist when features outnumber rows. NaN if there is one class."""
    from sklearn.linear_model import LogisticRegression  # the simulators import this file

    if np.ptp(y) == 0:
        return np.full(Z.shape[1], np.nan)
    return LogisticRegression(C=1.0, max_iter=MAX_ITERATIONS).fit(Z, y).coef_[0]


@blas_threads(1)
def chance_correlations(Z: Floats, y: Floats, subsets: Mask) -> Floats:
    """For each row of `subsets`, the correlation of its rows' logistic coefficients with the other rows'."""
    # Ridge coefficients lie in the span of the rows, so a wide table is fitted there.
    basis = np.linalg.qr(Z.T)[0] if Z.shape[1] > len(Z) else np.eye(Z.shape[1])
    rotated, correlations = Z @ basis, []
    for subset in subsets:
        ours, theirs = (basis @ logistic_coefficients(rotated[rows], y[rows]) for rows in (subset, ~subset))
        correlations.append(np.corrcoef(ours, theirs)[0, 1])
        stop_if_interrupted()
    return np.array(correlations)
