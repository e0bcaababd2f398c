"""The sources' hierarchy for many responses at once, on one factorisation.

The responses share its variances, each up to a scale of its own. What differs by response is put right
afterwards, by matrix products: outliers, missing values, noisy or rejected sources, and the prior of mu.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from omicferry.core.arrays import Floats, Ints, Mask
from omicferry.core.moments import MAD_TO_SD, WINSOR_LIMIT
from omicferry.linear.recommended.cohort import MIN_SPREAD, Cohort
from omicferry.linear.recommended.hierarchy import Agreement, Hierarchy, Rotation, Variances
from omicferry.linear.recommended.pooling import Pool
from omicferry.linear.recommended.relevance import Correlations
from omicferry.linear.recommended.responses import Columns
from omicferry.linear.recommended.screening import N_STEPS, ODD_ONE_OUT, log_bayes_factor, regressed, rejected
from omicferry.linear.recommended.sources import lent_prior, widened
from omicferry.linear.recommended.target import Prior
from omicferry.solver.spikes import SpikedRidge

N_REWEIGHTINGS = 6
MAX_LOST = 0.4  # of the sources' rows; a response that lacks or rejects more is fitted by itself
MIN_NOISE = 1e-9


class Lent(NamedTuple):
    """To one response. The last three have an entry for each source."""

    prior: Prior
    strong: Ints  # the features with a prior of their own
    agreement: Floats
    weights: Floats  # of a row; 0 if the source is not used
    parts: Floats  # in the prior's mean


def response_units(sources: Sequence[Columns]) -> Floats:
    """Each response's spread within the sources."""
    squares = np.sum([np.square(source.tamed).sum(axis=0) for source in sources], axis=0)
    counts = np.sum([source.seen.sum(axis=0) for source in sources], axis=0)
    return np.where(squares > 0, np.sqrt(squares / np.maximum(counts, 1)), 1.0)


def _fitted_to(fit: Hierarchy, responses: Sequence[Floats]) -> Hierarchy:
    return fit.of([cohort.with_response(y) for cohort, y in zip(fit.cohorts, responses, strict=True)])


def _reweighed(fit: Hierarchy, responses: Sequence[Floats], weights: Sequence[Floats | Mask]) -> Hierarchy:
    """Approach the fit in which rows have these weights, by moving each response towards its prediction."""
    if all(np.all(weight == 1) for weight in weights):
        return _fitted_to(fit, responses)
    for _ in range(N_REWEIGHTINGS):
        rows = zip(fit.shared_fits(), responses, weights, strict=True)
        fit = _fitted_to(fit, [fitted + weight * (y - fitted) for fitted, y, weight in rows])
    return fit


def _without_outliers(
    fit: Hierarchy, raw: Sequence[Floats], seen: Sequence[Mask], robust: Mask
) -> list[Floats]:
    """A value is an outlier by its held-out error. One that is extreme because its features are, is none."""
    responses = []
    for (eta, spread), y, rows in zip(fit.held_out(), raw, seen, strict=True):
        errors = (y - eta) / spread[:, None]
        typical = np.ma.median(np.ma.masked_array(np.abs(errors), ~rows), axis=0).filled(0.0)
        limit = np.where(robust, WINSOR_LIMIT * MAD_TO_SD * typical, np.inf)
        responses.append(eta + spread[:, None] * errors.clip(-limit, limit))
    return responses


def _correlations(fit: Hierarchy) -> Correlations:
    """As `Correlations.pooled`, from the rotated rows and for each response in its own units."""
    size, values = sum(cohort.size for cohort in fit.cohorts), np.zeros(fit.effects.shape)
    for rotation in fit.rotations:
        lengths = np.outer(np.linalg.norm(rotation.X, axis=0), np.linalg.norm(rotation.centred, axis=0))
        lengths[lengths < MIN_SPREAD * rotation.cohort.size] = np.inf
        values += rotation.cohort.size / size * (rotation.X.T @ rotation.y) / lengths
    return Correlations(values, 1 / size)


class JointSources:
    """What all responses share. `rotations` are those of the target and the sources, for a sample of them."""

    def __init__(self, rotations: Sequence[Rotation], seen: Sequence[Mask]) -> None:
        self.target, *sources = rotations
        cohorts, free = [rotation.cohort for rotation in rotations], self.target.cohort.model.free
        flat, responses = np.ones(len(free)), [cohort.working.response for cohort in cohorts]
        self.variances = Variances.at_first(cohorts)
        for _ in range(N_STEPS + 1):
            self.variances = _reweighed(
                Hierarchy(rotations, flat, self.variances), responses, seen
            ).better_variances()
        self.hierarchy = Hierarchy(sources, flat, self.variances.of_sources()).with_precisions()
        self.spiked = SpikedRidge(self.hierarchy.B, free)


class JointFit:
    """The sources' fit to a batch of responses. Those that are `robust` have t errors."""

    def __init__(self, joint: JointSources, sources: Sequence[Columns], robust: Mask) -> None:
        self.unit, seen = response_units(sources), [source.seen for source in sources]
        responses: list[Floats] = [source.tamed / self.unit for source in sources]
        fit = _reweighed(_fitted_to(joint.hierarchy, responses), responses, seen)
        if robust.any():
            responses = _without_outliers(fit, [source.raw / self.unit for source in sources], seen, robust)
            fit = _reweighed(fit, responses, seen)
        correlations, weights = _correlations(fit), self._screen(fit, seen)
        fit = _reweighed(fit, responses, [rows * weight for rows, weight in zip(seen, weights, strict=True)])
        self.weights = weights * joint.variances.row_weights(fit.model.n_penalised)[:, None]
        n_used = ((weights > 0) * [rows.sum(axis=0) for rows in seen]).sum(axis=0)
        self.lost, self.parts = 1 - n_used / sum(map(len, seen)), fit.contributions()
        self.prior = lent_prior(fit, joint.target, joint.variances, correlations)
        self._tune_priors(fit, joint.spiked)

    def _screen(self, fit: Hierarchy, seen: Sequence[Mask]) -> Floats:
        """Weights for sources x responses: 0 if rejected, and less than 1 if noisy."""
        present = np.array([rows.any(axis=0) for rows in seen])
        # Each source's noise for each response, against what the shared variances say.
        left_out = np.square(fit.residuals) / (1 - fit.leverage)[:, None]
        noise = np.array([left_out[block].mean(axis=0) for block in fit.blocks])
        self.noise = np.ma.median(np.ma.masked_array(noise, ~present), axis=0).filled(1.0).clip(MIN_NOISE)
        noise = np.maximum(noise, self.noise)
        slope, information, correlation = fit.agreement(by_output=True)
        self.agreement = Agreement(slope, information / noise, np.where(present, correlation, np.nan))
        kept = present & (log_bayes_factor(slope, self.agreement.information) >= ODD_ONE_OUT)
        return kept * self.noise / noise

    def _tune_priors(self, fit: Hierarchy, spiked: SpikedRidge) -> None:
        def strongest(scores: Floats, most: int) -> Ints:
            return Correlations(scores[:, None], 1.0).strongest(~fit.model.free, most)

        spread = fit.variances.scale.mean() * fit.prior_spread[:, None]
        effects = np.array([self.prior.mean, *self.prior.fold_means]) / spread
        misfit = (fit.y * fit.residuals).sum(axis=0).clip(MIN_NOISE)
        effects, self.noise, self.strong = spiked.refit(effects, misfit, self.noise, strongest)
        self.means = spread * effects

    def lend(self, column: int, pool: Pool) -> Lent | None:
        """To the target of this `pool`. None if its response does not suit the shared fit."""
        shared, unit = self.prior, self.unit[column] / pool.response_unit
        (mean, *fold_means), variance = unit * self.means[:, :, [column]], unit**2 * self.noise[column]
        if self.lost[column] > MAX_LOST or not self._suits(pool.target, mean, column):
            return None
        assert shared.correlations is not None
        prior = replace(
            shared,
            mean=mean,
            fold_means=np.array(fold_means),
            deviation=variance * shared.deviation,
            noise=variance * shared.noise,
            correlations=shared.correlations._replace(values=shared.correlations.values[:, [column]]),
            factors=[(factor, variance * size) for factor, size in shared.factors],
        )
        by_source = (values[:, column] for values in (self.agreement.correlation, self.weights, self.parts))
        return Lent(widened(prior, ~pool.layout.free), np.sort(self.strong[column]), *by_source)

    def _suits(self, target: Cohort, mean: Floats, column: int) -> bool:
        """Whether the usual screening would keep all the sources that remain."""
        used = self.weights[:, column] > 0
        sources = np.array(self.agreement)[:, used, column]
        agreement = Agreement(*np.column_stack([regressed(target, target.X @ mean), sources]))
        return not rejected(agreement, None, np.zeros(used.sum(), bool)).any()
