"""Adapt a source model to the target, as far as the target's rows give evidence that it differs.

A Bayesian linear model of the standardised label does the weighing. Its effects in source and target have
correlation rho, and the source network's score stands in for the source's linear prediction.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.special import softmax

from omicferry.core.arrays import Floats
from omicferry.solver.ridge import TINY, Ridge

CORRELATIONS = np.array([0.9, 0.75, 0.5, 0.25, 0.0])
PRIOR_OF_DIFFERENCE = 0.05  # shared equally by those; the rest is for leaving the source model as it is
MIN_CORRELATION = 0.1
MAX_SIGNAL_TO_NOISE = 10  # labels are never noise-free
RIDGE_UPDATES = 30
NO_SPREAD = 1e-12  # of scores that say nothing
MAX_SIZE = 1e4  # times the size at which the signal is as large as the noise


class SourcePosterior(NamedTuple):
    coef: Floats
    prior_variance: float
    noise: float
    known: Floats  # L, with L'L the share of the prior covariance that the source's rows have removed


class Adaptation(NamedTuple):
    network_weight: float
    correction: Floats  # linear in the features
    shift: float
    probability: float  # that the target differs from the source


def _standardised(y: Floats) -> Floats:
    return (y - y.mean()) / y.std()


def source_posterior(X: Floats, y: Floats) -> SourcePosterior:
    ones, z = np.ones(len(y)), _standardised(y)[:, None]
    ridge = Ridge(X, ones[:, None], ones, [np.ones(X.shape[1])])
    n_free = max(len(y) - 1, 1)
    size = balanced = n_free / (np.trace(ridge.kernels[0]) + TINY)  # of the prior variance over the noise's
    for update in range(RIDGE_UPDATES + 1):
        ridge.set_variances(np.array([size]), 1.0)
        fit = ridge.fit(z)
        noise = float(np.vdot(z, z - fit.fitted)) / n_free + TINY
        if update < RIDGE_UPDATES:
            (squares,), (count,) = ridge.usage(z)
            size = min(size * squares / (noise * count + TINY), MAX_SIZE * balanced)
    _, singular, directions = linalg.svd(X - X.mean(axis=0), full_matrices=False)
    if size > (largest := MAX_SIGNAL_TO_NOISE * len(y) / (singular @ singular + TINY)):
        size, noise = largest, 1 / (1 + MAX_SIGNAL_TO_NOISE)
    signal = size * singular**2
    known = directions * np.sqrt(signal / (1 + signal))[:, None]
    return SourcePosterior(fit.coef[:, 0], size * noise, noise, known)


def adapt(source: SourcePosterior, X: Floats, y: Floats, scores: Floats) -> Adaptation:
    """How to turn the source network's `scores` into the target's log odds."""
    center, expected = X.mean(axis=0), (X @ source.coef).std()
    if np.ptp(y) == 0 or min(scores.std(), expected) < NO_SPREAD:
        return Adaptation(network_weight=1.0, correction=np.zeros(X.shape[1]), shift=0.0, probability=0.0)
    X, z, unit = X - center, _standardised(y), expected / scores.std()
    predicted, known = unit * (scores - scores.mean()), X @ source.known.T
    evidence_if_same, _ = _given_correlation(1.0, source, X, known, z, predicted)
    evidence, corrections = zip(
        *(_given_correlation(rho, source, X, known, z, predicted) for rho in CORRELATIONS), strict=True
    )

    prior = [1 - PRIOR_OF_DIFFERENCE, *[PRIOR_OF_DIFFERENCE / len(CORRELATIONS)] * len(CORRELATIONS)]
    same, *different = softmax(np.log(prior) + np.array([evidence_if_same, *evidence]))
    rho = max(same + different @ CORRELATIONS, MIN_CORRELATION)
    correction = different @ np.array(corrections) / (unit * rho)
    # Keep the score's spread, so that the log odds stay on the source model's scale.
    weight = float(scores.std() / (scores + X @ correction).std())
    shift = float((1 - weight) * scores.mean() - weight * center @ correction)
    return Adaptation(weight, weight * correction, shift, probability=1 - same)


def _given_correlation(
    rho: float, source: SourcePosterior, X: Floats, known: Floats, z: Floats, predicted: Floats
) -> tuple[float, Floats]:
    """The log evidence of the target's labels `z`, and the coefficients that they add to rho times the source's."""
    residuals = z - rho * predicted
    unknown = source.prior_variance * (X @ X.T - rho**2 * known @ known.T)
    factor = linalg.cholesky(unknown + source.noise * np.eye(len(z)), lower=True)
    dual = linalg.cho_solve((factor, True), residuals)
    log_evidence = -0.5 * residuals @ dual - np.log(factor.diagonal()).sum()
    return log_evidence, source.prior_variance * (dual @ X - rho**2 * dual @ known @ source.known)
