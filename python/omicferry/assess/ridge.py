"""Plain ridge regression in any family, tuned by cross-validation: the model of a comparison's baselines."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from omicferry.core.arrays import Floats, Ints, Mask
from omicferry.core.folds import assign_folds, count_units
from omicferry.core.parallel import stop_if_interrupted
from omicferry.data.study import Study
from omicferry.families import Family
from omicferry.solver.columns import column_moments
from omicferry.solver.mode import posterior_mode, weak_prior_spread
from omicferry.solver.ridge import Ridge

N_FOLDS = 5
ENOUGH_TESTED = 300  # rows; once tuning has held out so many, it skips the other folds
SIGNALS = 0.003 * 3.0 ** np.arange(13)  # the prior variance of the linear predictor, over the noise's
PATIENCE = 2  # the search ends so many penalties past its best


class Accuracy(NamedTuple):
    tolerance: float
    max_steps: int


ROUGH, EXACT = Accuracy(1e-3, 30), Accuracy(1e-12, 300)


class RidgeProblem:
    """Minimise the weighted loss plus `penalty` / 2 times the sum of `factor` * coef ** 2.

    Each cohort has its own intercept, or baseline hazard. An unpenalised feature could separate a few classes or
    events, and then have no finite effect, so there it gets a weak prior.
    """

    def __init__(self, study: Study, family: Family, factor: Floats) -> None:
        self.study, self.family, self.free = study, family, (factor == 0) & family.continuous
        self.cohorts = _cohort_masks(study.cohort)
        self.offset = np.tile(study.offset[:, None], family.n_outputs)
        self.start, self.precision = np.zeros(self.offset.shape), np.zeros(len(study.y))
        for rows in self.cohorts:
            y, weight = study.y[rows], study.weight[rows]
            self.start[rows] = family.best_constant(y, self.offset[rows], weight)
            self.precision[rows] = weight * family.curvature(y, self.start[rows] + self.offset[rows], weight)
        fixed = np.column_stack([study.X[:, self.free], *self.cohorts]).astype(float)
        variances = [1 / np.where(factor == 0, np.inf, factor)]
        if (weak := (factor == 0) & ~self.free).any():
            variances.append(weak * weak_prior_spread(study.X) ** 2)
        self.ridge = Ridge(study.X, fixed, self.precision, variances)

    def _gradient(self, eta: Floats) -> Floats:
        gradient, study = np.zeros(eta.shape), self.study
        for rows in self.cohorts:
            gradient[rows] = self.family.gradient(
                study.y[rows], (eta + self.offset)[rows], study.weight[rows]
            )
        return gradient

    def _working_response(self, eta: Floats) -> Floats:
        return eta - self._gradient(eta) / self.precision[:, None]

    def solve(self, penalty: float, accuracy: Accuracy = EXACT) -> Floats:
        """The coefficients, as features x outputs."""
        stop_if_interrupted()
        self.ridge.set_variances(np.array([1 / penalty, 1.0][: len(self.ridge.parts)]), 1.0)
        response = self._working_response(self.start)
        if not self.family.least_squares:
            mode = posterior_mode(
                self._gradient, self._smooth, self.precision, self.start, response, *accuracy
            )
            response = self._working_response(mode)
        fit = self.ridge.fit(response)
        fit.coef[self.free] = fit.fixed_coef[: self.free.sum()]
        return fit.coef

    def _smooth(self, response: Floats) -> Floats:
        return self.ridge.fit(response).fitted


def _cohort_masks(cohort: Ints) -> list[Mask]:
    return [cohort == code for code in np.unique(cohort)]


def linear_predictor(study: Study, coef: Floats) -> Floats:
    """Rows x outputs, without an intercept."""
    return study.X @ coef + study.offset[:, None]


def intercept(study: Study, family: Family, coef: Floats) -> Floats:
    """The best one for the rows of one cohort."""
    return family.best_constant(study.y, linear_predictor(study, coef), study.weight)


def _held_out_loss(problem: RidgeProblem, tested: Study, penalty: float) -> float:
    coef, family, total = problem.solve(penalty, ROUGH), problem.family, 0.0
    for rows in problem.cohorts:
        trained = problem.study.subset(rows)
        own = tested.subset(tested.cohort == trained.cohort[0])
        if len(own.y):
            eta = linear_predictor(own, coef) + intercept(trained, family, coef)
            total += float(own.weight @ family.loss(own.y, eta, own.weight))
    return total


def _tuned_penalty(whole: RidgeProblem, factor: Floats, seed: int) -> float:
    study, family = whole.study, whole.family
    penalties = max(np.sum(1 / factor[factor > 0]), 1) * whole.precision.sum() / study.weight.sum() / SIGNALS
    n_folds = min(N_FOLDS, count_units(len(study.y), study.groups))
    if n_folds < 2:
        return penalties[0]
    kinds = family.strata(study.y)
    strata = study.cohort * (kinds.max() + 1) + kinds
    fold = assign_folds(n_folds, strata, study.groups, np.random.default_rng(seed))
    splits = [
        (RidgeProblem(study.subset(fold != k), family, factor), study.subset(fold == k))
        for k in range(n_folds)
        if np.sum(fold < k) < ENOUGH_TESTED
    ]
    losses: list[float] = []
    for penalty in penalties:
        losses.append(sum(_held_out_loss(problem, tested, penalty) for problem, tested in splits))
        if len(losses) - np.argmin(losses) > PATIENCE:
            break
    return penalties[np.argmin(losses)]


def tuned_ridge(study: Study, family: Family, penalty_factor: Floats, seed: int) -> Floats:
    """Features x outputs, in the features' own units. They are penalised by their spread within cohorts."""
    centred, rows = study.X.copy(), np.arange(len(study.y))
    for own in _cohort_masks(study.cohort):
        mean, _ = column_moments(study.X, rows[own], study.weight[own])
        centred[own] -= mean
    _, spread = column_moments(centred, rows, study.weight)
    used, coef = (spread > 0) & np.isfinite(penalty_factor), np.zeros((len(spread), family.n_outputs))
    if used.any():
        scaled = replace(study, X=centred[:, used] / spread[used], features=study.features[used])
        problem = RidgeProblem(scaled, family, penalty_factor[used])
        coef[used] = problem.solve(_tuned_penalty(problem, penalty_factor[used], seed)) / spread[used, None]
    return coef
