"""The AUROC under every resample at once."""

import numpy as np

from omicferry.core.arrays import Floats


def ordered_pairs(
    positive_scores: Floats, negative_scores: Floats, positive_weights: Floats, negative_weights: Floats
) -> Floats:
    """The weight of the pairs in which the positive scores higher, and half that of ties: the AUROC's numerator.

    The weights are rows x resamples.
    """
    order = np.argsort(negative_scores)
    lowest = np.zeros((len(order) + 1, negative_weights.shape[1]))  # the weight of the k lowest negatives
    for k, row in enumerate(order):  # several times as fast as cumsum down the columns
        np.add(lowest[k], negative_weights[row], out=lowest[k + 1])
    n_below, n_up_to = (
        np.searchsorted(negative_scores[order], positive_scores, side) for side in ("left", "right")
    )
    beaten = lowest[n_below]
    tied = n_below < n_up_to
    beaten[tied] = (beaten[tied] + lowest[n_up_to[tied]]) / 2
    return np.einsum("ij,ij->j", positive_weights, beaten)
