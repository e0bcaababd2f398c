"""What the sources with rows say of the target's coefficients, before the target's own rows are used."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from omicferry.core.arrays import Floats, Mask
from omicferry.core.moments import weighted_median
from omicferry.core.parallel import Workers
from omicferry.families.base import Working
from omicferry.linear.recommended.cohort import Cohort
from omicferry.linear.recommended.hierarchy import Hierarchy, Rotation, Variances
from omicferry.linear.recommended.relevance import Correlations
from omicferry.linear.recommended.target import Prior
from omicferry.solver.noise import with_noise
from omicferry.solver.ridge import inverse_factor
from omicferry.solver.rotation import RANK_TOLERANCE

N_STEPS = 1
OVERCONFIDENCE = 2.0  # the posterior's variance is too small, as far as the prior has seen the responses


def relinearised(hierarchy: Hierarchy) -> list[Cohort]:
    """The cohorts, with their stand-ins taken at this fit. For t errors, one law serves them all."""
    cohorts, family = hierarchy.cohorts, hierarchy.model.family
    if family.least_squares:
        return cohorts
    if not family.heavy_tailed:
        return [cohort.near(eta) for cohort, eta in zip(cohorts, hierarchy.mode(), strict=True)]
    errors = []
    for cohort, (eta, spread) in zip(cohorts, hierarchy.held_out(), strict=True):
        error = (cohort.y - eta[:, 0]) / spread
        errors.append(error / (weighted_median(np.abs(error), cohort.weight) or 1.0))
    pooled, weight = np.concatenate(errors), np.concatenate([cohort.weight for cohort in cohorts])
    law = with_noise(family, pooled, np.zeros(len(pooled)), weight)
    return [
        replace(
            cohort,
            linearised=Working(cohort.y[:, None], law.working(error, cohort.offset, cohort.weight).weight),
        )
        for cohort, error in zip(cohorts, errors, strict=True)
    ]


def lend(cohorts: Sequence[Cohort], variances: Variances, workers: Workers) -> tuple[Prior, Floats]:
    """Refit with priors that favour correlated features, then leave the target's rows out.

    Returns the target's prior, and each source's part in its mean.
    """
    target, *sources = cohorts
    penalised, borrowed = ~target.model.free, Correlations.pooled(sources)

    def rotation(cohort: Cohort) -> Rotation:
        return Rotation(cohort, Correlations.pooled([cohort]).plus(borrowed).variances(penalised))

    rotations, shape = workers.map(rotation, cohorts), borrowed.variances(penalised)
    for _ in range(N_STEPS):
        variances = Hierarchy(rotations, shape, variances).better_variances()
    shared = Hierarchy(rotations[1:], shape, variances.of_sources())
    prior = widened(lent_prior(shared, rotations[0], variances, borrowed), penalised)
    return prior, shared.contributions().sum(axis=1)


def lent_prior(shared: Hierarchy, target: Rotation, variances: Variances, borrowed: Correlations) -> Prior:
    """`shared` is the hierarchy of the sources alone, and the `variances` are those of all cohorts."""
    sources, scale = shared.cohorts, shared.variances.scale.mean()
    # A fold's prior has not seen the donors that the fold tests.
    fold_means = [
        shared.mean_without([np.isin(source.donors, target.cohort.donors[tested]) for source in sources])
        for tested in target.cohort.fold
    ]
    return Prior(
        mean=scale * shared.mean,
        fold_means=scale * np.array(fold_means),
        deviation=float(np.exp(np.log(shared.variances.deviation).mean())),
        noise=min(float(np.exp(np.log(variances.noise).mean())), variances.noise[0]),
        correlations=borrowed,
        factors=[(_covariance_factor(shared, target.X), scale**2)],
        covered=shared.model.free & borrowed.values.any(axis=1),
    )


def widened(prior: Prior, penalised: Mask) -> Prior:
    assert prior.correlations is not None
    stretch = 1 + OVERCONFIDENCE * prior.correlations.trust(penalised)
    return replace(prior, factors=[(factor, stretch * size) for factor, size in prior.factors])


def _covariance_factor(shared: Hierarchy, rows: Floats) -> Floats:
    """L, such that LL' acts on these rows as the posterior covariance of mu does."""
    rows = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    spread = shared.covariance_times(rows.T)
    gram = rows @ spread
    gram[np.diag_indices_from(gram)] *= 1 + RANK_TOLERANCE
    return spread @ inverse_factor(gram).T
