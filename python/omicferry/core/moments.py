"""Weighted means and spreads."""

import numpy as np

from omicferry.core.arrays import Floats, Ints

MAD_TO_SD = 1.4826
WINSOR_LIMIT = 3.0
RANGE_STEPS = 8


def coarse_range(limits: Floats) -> Floats:
    """Lowest and highest values, rounded outwards so that they give no sample's own value away."""
    for _ in range(2):  # rounding can widen a range into the next grid
        low, high = limits
        size = np.where(high > low, high - low, np.abs(high))
        step = np.exp2(np.floor(np.log2(np.where(size > 0, size, 1.0) / RANGE_STEPS)))
        limits = np.array([np.floor(low / step), np.ceil(high / step)]) * step
    return limits


def weighted_median(values: Floats, weight: Floats) -> float:
    order = np.argsort(values)
    reached = np.cumsum(weight[order])
    return float(values[order[np.searchsorted(reached, (0.5 - 1e-9) * reached[-1])]])


def winsorised(values: Floats, weight: Floats) -> Floats:
    """With outliers pulled in to three robust deviations."""
    median = weighted_median(values, weight)
    limit = WINSOR_LIMIT * MAD_TO_SD * weighted_median(np.abs(values - median), weight)
    return np.clip(values, median - limit, median + limit) if limit > 0 else values


def location_and_spread(values: Floats, weight: Floats, robust: bool) -> tuple[float, float]:
    """Mean and standard deviation; if `robust`, of the winsorised values."""
    if robust:
        values = winsorised(values, weight)
    share = weight / weight.sum()
    mean = values[0] + share @ (values - values[0])
    return float(mean), float(np.sqrt(share @ (values - mean) ** 2))


def mean_and_error(values: Floats, weight: Floats, groups: Ints | None) -> tuple[float, float]:
    """A weighted mean and its standard error, with each group as one independent unit."""
    share = weight / weight.sum()
    mean = float(share @ values)
    influence = share * (values - mean)
    if groups is not None:
        influence = np.bincount(np.unique(groups, return_inverse=True)[1], influence)
    return mean, float(np.sqrt(influence @ influence * len(influence) / max(len(influence) - 1, 1)))
