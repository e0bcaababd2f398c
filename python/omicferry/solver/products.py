"""Products of the data with a handful of vectors, one per lane.

BLAS repacks the whole data matrix for these shapes, which costs more than the arithmetic.
"""

import numpy as np

from omicferry.core.arrays import Floats
from omicferry.solver.inner import inner

TILE_ROWS, TILE_FEATURES = 1024, 32


@inner
def correlate(slopes: Floats, x: Floats, start: int, stop: int, out: Floats) -> None:
    """out[:, start:stop] = slopes @ x[start:stop].T, three lanes by four features at a time."""
    last_lane = len(slopes) - 1
    for j in range(start, stop, 4):
        j1, j2, j3 = min(j + 1, stop - 1), min(j + 2, stop - 1), min(j + 3, stop - 1)
        for a in range(0, len(slopes), 3):
            b, c = min(a + 1, last_lane), min(a + 2, last_lane)
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = c0 = c1 = c2 = c3 = 0.0
            for i in range(x.shape[1]):
                u, v, w = slopes[a, i], slopes[b, i], slopes[c, i]
                a0, b0, c0 = a0 + u * x[j, i], b0 + v * x[j, i], c0 + w * x[j, i]
                a1, b1, c1 = a1 + u * x[j1, i], b1 + v * x[j1, i], c1 + w * x[j1, i]
                a2, b2, c2 = a2 + u * x[j2, i], b2 + v * x[j2, i], c2 + w * x[j2, i]
                a3, b3, c3 = a3 + u * x[j3, i], b3 + v * x[j3, i], c3 + w * x[j3, i]
            out[a, j], out[a, j1], out[a, j2], out[a, j3] = a0, a1, a2, a3
            out[b, j], out[b, j1], out[b, j2], out[b, j3] = b0, b1, b2, b3
            out[c, j], out[c, j1], out[c, j2], out[c, j3] = c0, c1, c2, c3


@inner
def combine(steps: Floats, x: Floats) -> Floats:
    """steps @ x[: steps.shape[1]], skipping zero steps, in tiles that stay in cache for all lanes."""
    n_lanes, size = steps.shape
    out = np.zeros((n_lanes, x.shape[1]))
    chosen, amount = np.zeros(TILE_FEATURES + 3, np.uint64), np.zeros(TILE_FEATURES + 3)
    for first in range(0, size, TILE_FEATURES):
        for top in range(0, x.shape[1], TILE_ROWS):
            rows = range(np.uint64(top), np.uint64(min(top + TILE_ROWS, x.shape[1])))
            for lane in range(n_lanes):
                count = 0
                for j in range(first, min(first + TILE_FEATURES, size)):
                    chosen[count], amount[count] = j, steps[lane, j]
                    if steps[lane, j] != 0.0:
                        count += 1
                amount[count] = amount[count + 1] = amount[count + 2] = 0.0
                for k in range(0, count, 4):
                    j0, j1, j2, j3 = chosen[k], chosen[k + 1], chosen[k + 2], chosen[k + 3]
                    s0, s1, s2, s3 = amount[k], amount[k + 1], amount[k + 2], amount[k + 3]
                    for i in rows:
                        out[lane, i] += s0 * x[j0, i] + s1 * x[j1, i] + s2 * x[j2, i] + s3 * x[j3, i]
    return out
