"""Right-censored times: Cox's partial likelihood, with Efron's correction for ties."""

from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from omicferry.core.arrays import Floats, Ints
from omicferry.core.checks import check_complete
from omicferry.families.base import Family, Scores
from omicferry.families.limits import MAX_ETA, MIN_CURVATURE

N_PERIODS = 5  # of follow-up, within which intervals take the risk set's mean features as constant


class Hazard(NamedTuple):
    times: Floats  # the distinct ones, in order
    cumulative: Floats  # at each, for a row whose `eta` is 0
    expected: Floats  # each row's expected number of events


class Cox(Family):
    name = "cox"
    censored = True
    ratio_name = "hazard ratio"

    def check(self, y: Floats) -> None:
        time, _ = y.T
        check_complete("y", time < 0, "a negative time")

    def is_constant(self, y: Floats) -> bool:
        """Whether no event has a survivor to be compared with."""
        time, event = y.T
        first = time[event > 0].min(initial=np.inf)
        return not np.any((time > first) | (time == first) & (event == 0))

    def strata(self, y: Floats) -> Ints:
        _, event = y.T
        return event.astype(int)

    def mean(self, eta: Floats) -> Floats:
        """The relative hazard."""
        return np.exp(np.clip(eta, -MAX_ETA, MAX_ETA))

    def hazard(self, y: Floats, eta: Floats, weight: Floats) -> Hazard:
        time, event = y.T
        times, place = np.unique(time, return_inverse=True)
        risk = self.mean(eta[:, 0])
        at_risk = np.bincount(place, weight * risk)[::-1].cumsum()[::-1]
        n_tied, tied_weight, tied_risk = (
            np.bincount(place, event * values) for values in (1.0, weight, weight * risk)
        )
        # Efron: tied events leave the risk set in equal steps.
        at = np.sort(place[event > 0])
        gone = (np.arange(len(at)) - np.searchsorted(at, at)) / n_tied[at]
        steps = tied_weight[at] / n_tied[at] / (at_risk[at] - gone * tied_risk[at])
        cumulative = np.bincount(at, steps, len(times)).cumsum()
        missed = np.bincount(at, gone * steps, len(times))
        return Hazard(times, cumulative, risk * (cumulative[place] - event * missed[place]))

    def loss(self, y: Floats, eta: Floats, weight: Floats) -> Floats:
        """The likelihood at the best baseline hazard, which is the partial likelihood up to a constant."""
        time, event = y.T
        times, cumulative, expected = self.hazard(y, eta, weight)
        jumps = np.diff(cumulative, prepend=0.0)[np.searchsorted(times, time)]
        return expected - xlogy(event, jumps * self.mean(eta[:, 0]))

    def gradient(self, y: Floats, eta: Floats, weight: Floats) -> Floats:
        return (-weight * self.residuals(y, eta, weight))[:, None]

    def curvature(self, y: Floats, eta: Floats, weight: Floats) -> Floats:
        return np.maximum(self.hazard(y, eta, weight).expected, MIN_CURVATURE)

    def best_constant(self, y: Floats, offset: Floats, weight: Floats) -> Floats:
        """Any constant fits as well as another. This one makes the mean `eta` zero."""
        return -np.average(offset, axis=0, weights=weight)

    def residuals(self, y: Floats, eta: Floats, weight: Floats) -> Floats:
        """Martingale residuals."""
        _, event = y.T
        return event - self.hazard(y, eta, weight).expected

    def scores(self, y: Floats, eta: Floats, weight: Floats) -> list[Scores]:
        """Each row's follow-up is cut into periods that hold equal numbers of events."""
        time, event = y.T
        times, cumulative, expected = self.hazard(y, eta, weight)
        ends = np.quantile(time[event > 0], np.arange(1, N_PERIODS + 1) / N_PERIODS, method="inverted_cdf")
        ends = np.unique(ends)
        reached = self.mean(eta) * cumulative[np.searchsorted(times, ends)]
        by_period = np.diff(np.minimum(reached, expected[:, None]), prepend=0.0)
        rows, period = np.nonzero(by_period > 0)
        seen = event[rows] * (np.searchsorted(ends, time[rows]) == period)
        curvature = by_period[rows, period]
        return [Scores(rows, period, weight[rows], seen - curvature, curvature, np.ones(1))]
