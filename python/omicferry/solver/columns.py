"""Each column's mean, spread and range over some rows, without copying them."""

import numpy as np

from omicferry.core.arrays import Floats, Ints
from omicferry.solver.compiling import kernel


@kernel
def column_moments(X: Floats, rows: Ints, weight: Floats) -> tuple[Floats, Floats]:
    """Mean and standard deviation of each column over `rows`. A constant column's is exactly zero."""
    n_columns, total = X.shape[1], 0.0
    origin = X[rows[0]]  # measuring from a real value keeps a large shift from swamping the variance
    mean, spread = np.zeros(n_columns), np.zeros(n_columns)
    for i in range(len(rows)):
        values, share = X[rows[i]], weight[i]
        total += share
        for j in range(n_columns):
            deviation = values[j] - origin[j]
            mean[j] += share * deviation
            spread[j] += share * deviation**2
    for j in range(n_columns):
        deviation = np.sqrt(max(spread[j] / total - (mean[j] / total) ** 2, 0.0))
        mean[j] = origin[j] + mean[j] / total
        spread[j] = deviation if deviation > 1e-14 * abs(mean[j]) else 0.0
    return mean, spread


@kernel
def column_range(X: Floats, rows: Ints) -> tuple[Floats, Floats]:
    low, high = X[rows[0]].copy(), X[rows[0]].copy()
    for row in rows:
        values = X[row]
        for j in range(len(values)):
            low[j] = values[j] if values[j] < low[j] else low[j]
            high[j] = values[j] if values[j] > high[j] else high[j]
    return low, high
