"""The target's own rows update the prior that it was lent."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from omicferry.core.arrays import Floats, Mask
from omicferry.core.parallel import stop_if_interrupted
from omicferry.families.base import Working
from omicferry.linear.recommended.cohort import Cohort
from omicferry.linear.recommended.hierarchy import FREE_DEVIATION, MAX_LEVERAGE, SHARED_SIGNAL
from omicferry.linear.recommended.relevance import Correlations, relative
from omicferry.solver.mode import posterior_mode, weak_prior_spread
from omicferry.solver.noise import with_noise
from omicferry.solver.ridge import Ridge

N_ROUNDS, STEPS_PER_ROUND = 2, 3  # of reweighting, and of the variances within each
SIZE_COUNT, NOISE_COUNT = 2.0, 3.0  # the observations that each variance's prior counts as
SLOPE_VARIANCE = 0.05  # of the target's effects along the lent ones
PROPORTIONAL_SHARE = 0.2  # of the deviation, which grows with the lent effect
ROUGH_MODE, EXACT_MODE = (0.01, 12), (1e-15, 300)  # tolerance and steps
SEPARATED = 4.8  # times the weak prior's spread


@dataclass(frozen=True)
class Prior:
    """Of the target's coefficients."""

    mean: Floats  # features x outputs
    fold_means: Floats
    deviation: float  # the expected variance of a coefficient about its mean
    noise: float
    covered: Mask  # the unpenalised features that it speaks of; the others have a flat prior
    correlations: Correlations | None = None  # the sources'
    factors: list[tuple[Floats, float]] = field(default_factory=list)  # L and s, for a covariance s LL'

    @classmethod
    def vague(cls, target: Cohort) -> "Prior":
        mean = np.zeros((target.X.shape[1], target.offset.shape[1]))
        deviation = SHARED_SIGNAL / max(target.model.n_penalised, 1)
        return cls(
            mean,
            np.array([mean] * len(target.fold)),
            deviation,
            target.expected_noise,
            np.zeros(len(mean), bool),
        )


class TargetFit(NamedTuple):
    coef: Floats
    fold_coef: Floats
    cohort: Cohort  # with its last stand-in


def _parts(target: Cohort, prior: Prior, mean: Floats) -> tuple[list[Floats], Floats]:
    """The covariance's parts, as `Ridge` takes them, and their expected sizes."""
    penalised, own = ~target.model.free, Correlations.pooled([target])
    correlations = own if prior.correlations is None else own.plus(prior.correlations)
    trust, squares = correlations.trust(penalised), np.square(mean).mean(axis=1)
    parts = [
        (1.0 * penalised, prior.deviation * (1 - trust)),
        (correlations.merit(penalised), prior.deviation * trust),
        *prior.factors,
    ]
    if prior.mean.any():
        parts += [
            (mean, SLOPE_VARIANCE),
            (relative(squares, penalised), PROPORTIONAL_SHARE * prior.deviation),
        ]
    if prior.covered.any():
        parts.append((prior.covered * (FREE_DEVIATION + SLOPE_VARIANCE * squares), 1.0))
    return [part for part, _ in parts], np.array([size for _, size in parts])


class _Update:
    """Ridge regression of the target's rows about a prior mean."""

    def __init__(self, target: Cohort, mean: Floats, parts: Sequence[Floats], flat: Mask) -> None:
        stop_if_interrupted()
        self.target, self.mean, self.flat, self.lent = target, mean, flat, target.X @ mean
        fixed = np.column_stack([target.X[:, flat], target.model.intercept_column(len(target.y))])
        self.ridge = Ridge(target.X, fixed, target.working.weight, parts)
        self.response = target.working.response - self.lent

    def coef(self, response: Floats) -> Floats:
        fit = self.ridge.fit(response)
        fit.coef[self.flat] += fit.fixed_coef[: self.flat.sum()]
        return fit.coef

    def retune(self, expected_sizes: Floats, expected_noise: float) -> None:
        """One of MacKay's steps up the marginal likelihood."""
        ridge, target = self.ridge, self.target
        squares, counts = ridge.usage(self.response)
        noise = ridge.noise
        if (least := target.model.family.least_dispersion) is not None:
            misfit = target.working.weight @ np.square(self.response - ridge.fit(self.response).fitted)[:, 0]
            n_left = max(target.size - ridge.fixed.shape[1] - counts.sum(), 0.0)
            noise = max(float(misfit + NOISE_COUNT * expected_noise) / (n_left + NOISE_COUNT), least)
        ridge.set_variances(
            (ridge.sizes * squares + SIZE_COUNT * expected_sizes) / (counts + SIZE_COUNT), noise
        )

    def relinearised(self, precision: tuple[float, int]) -> Cohort:
        target, ridge, family = self.target, self.ridge, self.target.model.family
        if family.least_squares:
            return target
        if family.heavy_tailed:  # a row's own response must not vouch for it
            fitted = ridge.fit(self.response).fitted
            own = (ridge.leverage() / np.maximum(target.weight, 1)).clip(0, MAX_LEVERAGE)[:, None]
            held_out = self.lent + (fitted - own * self.response) / (1 - own)
            law = with_noise(family, target.y, held_out[:, 0], target.weight)
            weight = law.working(target.y, held_out, target.weight).weight
            return replace(target, linearised=Working(target.y[:, None], weight))
        return target.near(self.lent + self.mode(precision))

    def mode(self, precision: tuple[float, int]) -> Floats:
        """The linear predictor at the posterior mode, less the prior mean's."""
        return posterior_mode(
            lambda eta: self.target.gradient(self.lent + eta) / self.ridge.noise,
            lambda response: self.ridge.fit(response).fitted,
            self.target.working.weight / self.ridge.noise,
            self.target.with_constant(self.lent) - self.lent,
            self.response,
            *precision,
        )

    def final_coef(self) -> Floats:
        if self.target.model.family.continuous:
            return self.mean + self.coef(self.response)
        eta = self.mode(EXACT_MODE)
        step = self.target.gradient(self.lent + eta) / self.target.working.weight[:, None]
        return self.mean + self.coef(eta - step)


def fit_target(target: Cohort, prior: Prior) -> TargetFit:
    """An unpenalised feature that separates the outcome has no finite estimate, and gets a weak prior."""
    flat = target.model.free & ~prior.covered
    fit = _fit(target, prior, flat)
    if target.model.family.continuous or not flat.any():
        return fit
    spread = weak_prior_spread(target.X)
    separated = flat & (np.abs(fit.coef).max(axis=1) > SEPARATED * spread)
    if not separated.any():
        return fit
    factor = (np.arange(len(flat))[:, None] == np.flatnonzero(separated)) * spread[separated]
    return _fit(target, replace(prior, factors=[*prior.factors, (factor, 1.0)]), flat & ~separated)


def _fit(target: Cohort, prior: Prior, flat: Mask) -> TargetFit:
    parts, expected = _parts(target, prior, prior.mean)
    sizes, noise = expected, prior.noise
    for round_ in range(N_ROUNDS + 1):
        if not (round_ and target.model.family.least_squares):
            update = _Update(target, prior.mean, parts, flat)
            update.ridge.set_variances(sizes, noise)
        for _ in range(STEPS_PER_ROUND if round_ < N_ROUNDS else 0):
            update.retune(expected, prior.noise)
        sizes, noise = update.ridge.sizes, update.ridge.noise
        if round_ < N_ROUNDS:
            target = update.relinearised(ROUGH_MODE)

    fold_coef = []
    for trains, mean in zip(target.trains, prior.fold_means, strict=True):
        rest = target.subset(trains)
        fold = _Update(rest, mean, _summed(_parts(rest, prior, mean)[0], sizes), flat)
        fold.ridge.set_variances(np.ones(len(fold.ridge.parts)), noise)
        fold_coef.append(mean + fold.coef(fold.response))
    return TargetFit(update.final_coef(), np.array(fold_coef), target)


def _summed(parts: Sequence[Floats], sizes: Floats) -> list[Floats]:
    """The same covariance as one diagonal and one factor, which is quicker."""
    sized = list(zip(parts, sizes, strict=True))
    diagonal = np.sum([size * part for part, size in sized if part.ndim == 1], axis=0)
    factors = [np.sqrt(size) * part for part, size in sized if part.ndim == 2]
    return [diagonal, np.hstack(factors)] if factors else [diagonal]
