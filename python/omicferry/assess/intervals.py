"""Intervals by formula, for where there are too few cases to resample. Rows of one donor count as one."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import optimize, stats
from scipy.special import expit, ndtri

from omicferry.core.arrays import Floats, Ints

EDGE = 1e-9  # keeps a search away from 0 and 1, where a share's variance vanishes
NEWTON_STEPS, NEWTON_TOLERANCE = 50, 1e-9


class Interval(NamedTuple):
    estimate: float = np.nan
    low: float = np.nan
    high: float = np.nan

    @classmethod
    def mean_of(cls, parts: Floats) -> "Interval":
        """The mean of independent estimates, from a row of three values for each."""
        estimates, lows, highs = parts.T
        below, above = (np.linalg.norm(ends - estimates) / len(parts) for ends in (lows, highs))
        return cls(estimates.mean(), estimates.mean() - below, estimates.mean() + above)

    def minus(self, other: "Interval") -> "Interval":
        """The difference of two independent estimates. Each keeps its skew, as in Newcombe's method."""
        estimate = self.estimate - other.estimate
        below = np.hypot(self.estimate - self.low, other.high - other.estimate)
        above = np.hypot(self.high - self.estimate, other.estimate - other.low)
        return Interval(estimate, estimate - below, estimate + above)

    def widened(self, factor: float) -> "Interval":
        return Interval(*(self.estimate + factor * (value - self.estimate) for value in self))

    def clipped(self, low: float, high: float) -> "Interval":
        return Interval(*np.clip(self, low, high))


def with_interval(estimate: float, low: float, high: float, sign: str = "") -> str:
    if np.isnan(estimate):
        return ""
    return f"{estimate:{sign}.3f}" + ("" if np.isnan(low) else f" ({low:{sign}.3f} to {high:{sign}.3f})")


def effective_size(weights: Floats, donors: Ints) -> float:
    """The number of equally weighted donors that would be as precise (Kish)."""
    totals = np.bincount(donors, weights)
    return float(totals.sum() ** 2 / (totals @ totals))


def _score_interval(estimate: float, variance: Callable[[float], float], level: float) -> Interval:
    """The values from 0 to 1 that their own variance puts near enough to the estimate."""

    def excess(value: float) -> float:
        return (estimate - value) ** 2 - ndtri((1 + level) / 2) ** 2 * variance(value)

    inside = float(np.clip(estimate, EDGE, 1 - EDGE))
    low, high = (
        optimize.brentq(excess, inside, end) if abs(estimate - end) > EDGE else end for end in (0, 1)
    )
    return Interval(estimate, low, high)


def share_interval(hits: Floats, weights: Floats, donors: Ints, level: float) -> Interval:
    """Wilson's interval, which stays wide when every row is a hit."""
    size = effective_size(weights, donors)
    return _score_interval(float(np.average(hits, weights=weights)), lambda p: p * (1 - p) / size, level)


def auroc_interval(auroc: float, n_positive: float, n_negative: float, level: float) -> Interval:
    """From Hanley and McNeil's variance, made symmetric in the classes. It stays wide at an AUROC of 1."""

    def variance(a: float) -> float:
        overlap = ((n_positive + n_negative) / 2 - 1) * ((1 - a) / (2 - a) + a / (1 + a))
        return a * (1 - a) * (1 + overlap) / (n_positive * n_negative)

    return _score_interval(auroc, variance, level)


def _from_influence(
    estimate: float, influence: Floats, weights: Floats, donors: Ints, level: float
) -> Interval:
    """Student's interval, from what each row adds to the estimate's error."""
    size = effective_size(weights, donors)
    if size <= 1 + EDGE:
        return Interval(estimate)
    error = np.linalg.norm(np.bincount(donors, influence)) * np.sqrt(size / (size - 1))
    margin = stats.t.ppf((1 + level) / 2, size - 1) * error
    return Interval(estimate, estimate - margin, estimate + margin)


def mean_interval(values: Floats, weights: Floats, donors: Ints, level: float) -> Interval:
    mean = float(np.average(values, weights=weights))
    return _from_influence(mean, weights * (values - mean) / weights.sum(), weights, donors, level)


def slope_interval(log_odds: Floats, y: Floats, weights: Floats, donors: Ints, level: float) -> Interval:
    """The slope of a logistic regression of `y` on `log_odds`. It has none if they separate the classes."""
    ones, zeros = log_odds[y == 1], log_odds[y == 0]
    if not (len(ones) and len(zeros)) or ones.min() >= zeros.max() or ones.max() <= zeros.min():
        return Interval()
    design, coef = np.column_stack([np.ones(len(y)), log_odds - log_odds.mean()]), np.zeros(2)
    for _ in range(NEWTON_STEPS):
        fitted = expit(design @ coef)
        curvature = design.T * (weights * fitted * (1 - fitted)) @ design
        influence = design * (weights * (y - fitted))[:, None] @ np.linalg.pinv(curvature)
        coef += (step := influence.sum(axis=0))
        if np.abs(step).max() < NEWTON_TOLERANCE:
            (_, slope), (_, slope_influence) = coef, influence.T
            return _from_influence(slope, slope_influence, weights, donors, level)
    return Interval()
