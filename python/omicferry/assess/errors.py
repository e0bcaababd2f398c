"""The error of cross-validated predictions, and ratios of two errors with intervals that allow for retraining."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from omicferry.assess.intervals import Interval, effective_size
from omicferry.core.arrays import Floats, Ints
from omicferry.families import Family

# A row's response moves its own loss and, by training the other folds, theirs. That doubles the part of the
# variance which comes from the target's noise in the fits. Where a fit that borrows ties with one that does
# not, which is where a verdict could be false, that part is about half.
RETRAINING = 1.5
MIN_LOSS = 1e-300  # keeps the ratio of two perfect fits at 1


class HeldOut(NamedTuple):
    """One method's predictions for one target."""

    family: Family
    y: Floats
    eta: Floats  # rows x outputs, with the offset
    offset: Floats
    weight: Floats
    donors: Ints

    @property
    def events(self) -> Floats:
        """Of a survival outcome."""
        _, events = self.y.T
        return events

    def losses(self) -> Floats:
        """Each row's squared error, half deviance, log loss or share of the partial likelihood."""
        if self.family.continuous:
            return np.square(self.y - self.eta[:, 0])
        return self.family.loss(self.y, self.eta, self.weight)

    def mean(self, values: Floats) -> float:
        return float(np.average(values, weights=self.weight))

    def informative(self) -> Floats:
        """The rows' weights; for survival, those of the events."""
        return self.weight * self.events if self.family.censored else self.weight

    def log_error(self) -> tuple[float, Floats]:
        """The logarithm of the error, and what each row adds to its deviation.

        The error is the mean loss. A partial likelihood has no zero, so there it is exp(2 x loss per event),
        which is to Cox's model what the squared error is to a normal one.
        """
        weighted, counts = self.weight * (self.losses() + MIN_LOSS), self.informative()
        mean = weighted.sum() / counts.sum()
        influence = (weighted - mean * counts) / counts.sum()
        return (2 * mean, 2 * influence) if self.family.censored else (np.log(mean), influence / mean)


class LogRatio(NamedTuple):
    estimate: float
    std_error: float
    df: float

    def ratio(self, level: float) -> Interval:
        margin = stats.t.ppf((1 + level) / 2, self.df) * self.std_error
        with np.errstate(over="ignore"):
            return Interval(*np.exp([self.estimate, self.estimate - margin, self.estimate + margin]))

    @property
    def p_value(self) -> float:
        """Two-sided, for a ratio of 1."""
        return float(2 * stats.t.sf(abs(self.estimate) / self.std_error, self.df)) if self.estimate else 1.0


def log_ratio(firsts: Sequence[HeldOut], seconds: Sequence[HeldOut]) -> LogRatio:
    """The first errors over the second, as the geometric mean over targets. A donor's rows count as one."""
    differences, influences, least_errors = [], [], []
    for first, second in zip(firsts, seconds, strict=True):
        (ours, our_influence), (theirs, their_influence) = first.log_error(), second.log_error()
        differences.append(ours - theirs)
        influences.append(our_influence - their_influence)
        # Fits that differ at all differ by chance in about one row's worth, however steady their gap looks.
        least_errors.append(1 / effective_size(first.informative(), first.donors) if ours != theirs else 0.0)
    donors = np.concatenate([first.donors for first in firsts])
    shares = np.concatenate([first.informative() / first.informative().sum() for first in firsts])
    df = max(effective_size(shares, donors) - 1, 1)
    by_donor = np.bincount(donors, np.concatenate(influences))
    variance = RETRAINING * (by_donor @ by_donor) * (df + 1) / df + np.square(least_errors).sum()
    return LogRatio(float(np.mean(differences)), float(np.sqrt(variance)) / len(firsts), df)
