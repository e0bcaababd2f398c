"""The AUROC of rows of `cross_fit`'s table, under every resample at once."""

import numpy as np
import pandas as pd

from omicferry.assess.resampling import Resamples
from omicferry.core.arrays import Floats, Ints
from omicferry.solver.compiling import kernel


def auroc(held_out: pd.DataFrame, resamples: Resamples) -> Floats:
    """NaN if a score is missing or a class is absent."""
    scores, labels = held_out.predicted.to_numpy(), held_out.observed.to_numpy(int)
    if np.isnan(scores).any():
        return np.full(resamples.weights.shape[1], np.nan)
    order = np.argsort(scores)
    donor = resamples.donor[held_out.row.to_numpy()]
    return _weighted_auroc(scores[order], labels[order], donor[order], resamples.weights)


@kernel
def _weighted_auroc(scores: Floats, labels: Ints, donor: Ints, weights: Floats) -> Floats:
    """Walk up the sorted scores, crediting each positive with the negatives below it and half of those tied."""
    n = weights.shape[1]
    wins, positives, negatives = np.zeros(n), np.zeros(n), np.zeros(n)
    tied_positives, tied_negatives = np.zeros(n), np.zeros(n)
    for row in range(len(scores)):
        tied, weight = tied_positives if labels[row] else tied_negatives, weights[donor[row]]
        for k in range(n):
            tied[k] += weight[k]
        if row == len(scores) - 1 or scores[row + 1] != scores[row]:
            for k in range(n):
                wins[k] += tied_positives[k] * (negatives[k] + 0.5 * tied_negatives[k])
                negatives[k] += tied_negatives[k]
                positives[k] += tied_positives[k]
                tied_negatives[k] = tied_positives[k] = 0.0
    for k in range(n):
        wins[k] /= positives[k] * negatives[k]
    return wins
