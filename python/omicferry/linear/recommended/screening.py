"""Which sources to keep: those whose response follows what the other cohorts predict for it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import norm

from omicferry.core.arrays import Floats, Mask
from omicferry.core.parallel import Workers
from omicferry.linear.recommended.cohort import Cohort
from omicferry.linear.recommended.hierarchy import SCALE_VARIANCE, Agreement, Hierarchy, Rotation, Variances
from omicferry.linear.recommended.relevance import Correlations, relative
from omicferry.solver.ridge import ROUNDING, TINY

N_STEPS = 2
# Log Bayes factors of a shared effect against none.
TARGET_DISAGREES, DISAGREES, AGREES, CLEARLY_AGREES = -3.0, -2.0, 2.0, 6.0
ODD_ONE_OUT, CLEAR_SHARED_SCORE = -1.0, 4.0  # less will do against a source, once the others clearly agree
CONFIRMS = 15.0  # a source that follows the target's own model so clearly shows that the model is real
SOME_GAIN, CLEAR_GAIN = 3.0, 10.0  # of that model, in held-out log-likelihood
MOSTLY_STRANGERS = 0.5
USELESS_SLOPE = 0.1
MIN_SHARED_SCORE = 1.3  # standard errors by which the cohorts together must agree
MIN_OWN_SCORE = 2.0  # or else by which a source must have signal of its own
MIN_INFORMATION = 8.0  # as from 32 rows of two equal classes, or 8 events


def first_fit(cohorts: Sequence[Cohort], workers: Workers) -> Hierarchy:
    """A fit whose prior owes nothing to the responses, except for correlations that are beyond all chance."""
    penalised = ~cohorts[0].model.free
    shape = (penalised + relative(Correlations.pooled(cohorts).excess(penalised), penalised)) / 2
    rotations = workers.map(lambda cohort: Rotation(cohort, np.ones(len(shape))), cohorts)
    hierarchy = Hierarchy(rotations, shape, Variances.at_first(cohorts))
    for _ in range(N_STEPS):
        hierarchy = hierarchy.improved()
    return hierarchy.with_precisions()


def has_signal(first: Hierarchy) -> Mask:
    """By source: whether its features predict its own response, together or singly.

    A target that is too small for a model of its own has nothing to lose, so there all sources count.
    """
    (target, *sources), penalised = first.rotations, ~first.model.free
    if target.cohort.working.weight.sum() < MIN_INFORMATION:
        return np.ones(len(sources), bool)
    return np.array(
        [
            source.signal_score() > MIN_OWN_SCORE
            or Correlations.pooled([source.cohort]).excess(penalised).any()
            for source in sources
        ]
    )


def log_bayes_factor(slope: Floats, information: Floats) -> Floats:
    """Of a slope about 1, against one about 0 or below."""
    error = information**-0.5
    useful = norm.logpdf(slope, 1, np.hypot(error, SCALE_VARIANCE**0.5))
    return useful - norm.logpdf(np.maximum(slope, 0), 0, np.hypot(error, USELESS_SLOPE))


def regressed(cohort: Cohort, predicted: Floats) -> tuple[float, float, float]:
    """An `Agreement`'s three numbers for one cohort, given a prediction that owes nothing to its rows."""
    y, predicted = (
        cohort.model.centred(*cohort.working),
        cohort.model.centred(predicted, cohort.working.weight),
    )
    squares, product, total = (
        np.vdot(predicted, predicted) + TINY,
        np.vdot(predicted, y),
        np.vdot(y, y) + TINY,
    )
    slope, noise = product / squares, 1.0
    if (least := cohort.model.family.least_dispersion) is not None:
        noise = max(max(total - slope * product, ROUNDING * total) / cohort.size, least)
    return float(slope), float(squares / noise), float(product / np.sqrt(squares) / np.sqrt(total))


class Likeness(NamedTuple):
    """How the sources follow the target's own model."""

    evidence: Floats  # log Bayes factors
    clear: bool  # whether that model clearly predicts the target

    @classmethod
    def of(cls, sources: Sequence[Cohort], coef: Floats, gain: float) -> "Likeness | None":
        """None if the model's held-out `gain` is too small to judge sources by."""
        if gain < SOME_GAIN:
            return None
        slope, information, _ = np.transpose([regressed(source, source.X @ coef) for source in sources])
        return cls(log_bayes_factor(slope, information), gain > CLEAR_GAIN)

    def unlike(self, target: float, sources: Floats) -> Mask:
        """By source, given each cohort's evidence of agreeing with the others."""
        # Such a source may share effects that the target misses.
        vouched = (sources > CLEARLY_AGREES) & (target > AGREES)
        strangers = (self.evidence < DISAGREES) & (sources < AGREES)
        if strangers.mean() >= MOSTLY_STRANGERS and (self.clear or self.evidence.max() > CONFIRMS):
            return (self.evidence < AGREES) & ~vouched  # the others lose the benefit of the doubt
        return self.clear & (self.evidence < DISAGREES) & ~vouched


def rejected(agreement: Agreement, likeness: Likeness | None, signal: Mask) -> Mask:
    """By source. The rest must be fitted afresh, and screened again.

    A small target can seldom confirm a source, so one that has `signal` of its own stays unless it disagrees.
    """
    slope, information, _ = agreement
    target, *others = log_bayes_factor(slope, information)
    sources = np.array(others)
    if likeness is not None and (unlike := likeness.unlike(target, sources)).any():
        return unlike
    # Each pair of cohorts is counted from both sides.
    shared_score = slope @ information / np.sqrt(2 * information.sum())
    disagree = sources < (DISAGREES if shared_score < CLEAR_SHARED_SCORE else ODD_ONE_OUT)
    if target < TARGET_DISAGREES:
        # What the sources share is not the target's; any that lack it get another chance.
        return ~disagree | disagree.all()
    if shared_score >= MIN_SHARED_SCORE:
        return disagree
    return disagree | ~(signal | (sources > AGREES) & (target > AGREES))
