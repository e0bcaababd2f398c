"""Fewer columns for the hierarchy of all cohorts, when both rows and features run to thousands.

Unpenalised features and those whose correlation is beyond chance keep their own columns. The rest are added
up with random signs, which keeps the rows' inner products on average and needs no look at the response. The
target's own update still sees every feature. Signal that is spread thinly over unrelated features does not
survive this, so the fit looks for it, and then does without.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from omicferry.core.arrays import Floats
from omicferry.linear.recommended.cohort import Cohort
from omicferry.linear.recommended.hierarchy import Hierarchy
from omicferry.linear.recommended.relevance import Correlations
from omicferry.linear.recommended.target import Prior
from omicferry.solver.ridge import TINY

MAX_WORK = 5e9  # multiplications in one solve
MAX_WORK_IF_NEEDED = 2e12  # where condensing loses signal; a fit then takes minutes
LOST_CORRELATION, LOST_SCORE = 0.05, 2.5  # the second in standard errors
MIN_COLUMNS, MAX_COLUMNS, COLUMN_SHARE = 500, 1200, 1 / 3
STRONG_SHARE = 0.6  # of the columns, at most


def work(n_rows: int, n_features: int) -> float:
    return float(min(n_rows, n_features) * n_rows * n_features)


def _work_of(cohorts: Sequence[Cohort]) -> float:
    return work(sum(len(cohort.y) for cohort in cohorts), cohorts[0].X.shape[1])


def is_too_large(cohorts: Sequence[Cohort]) -> bool:
    return _work_of(cohorts) > MAX_WORK and cohorts[0].model.n_penalised > MIN_COLUMNS


class Condenser:
    def __init__(self, cohorts: Sequence[Cohort]) -> None:
        self.model = model = cohorts[0].model
        self.n_columns = int(np.clip(COLUMN_SHARE * model.n_penalised, MIN_COLUMNS, MAX_COLUMNS))
        strong = Correlations.pooled(cohorts[1:]).strongest(~model.free, int(STRONG_SHARE * self.n_columns))
        self.kept, self.n_sums = np.union1d(strong, np.flatnonzero(model.free)), self.n_columns - len(strong)
        signs = np.random.default_rng(0).choice([-1.0, 1.0], len(model.free))
        self.signs = signs * np.sqrt(self.n_sums / (len(signs) - len(self.kept)))
        self.signs[self.kept] = 0.0

    def _sums(self, X: Floats) -> Floats:
        sums = np.zeros((len(X), self.n_sums))
        for start in range(0, len(self.signs), self.n_sums):
            part = X[:, start : start + self.n_sums] * self.signs[start : start + self.n_sums]
            sums[:, : part.shape[1]] += part
        return sums

    def condense(self, cohort: Cohort) -> Cohort:
        X = np.hstack([self._sums(cohort.X), cohort.X[:, self.kept]])
        free = np.concatenate([np.zeros(self.n_sums, bool), self.model.free[self.kept]])
        return replace(cohort, X=X, model=self.model._replace(free=free))

    def will_do(self, cohorts: Sequence[Cohort], fit: Hierarchy) -> bool:
        """Given the `fit` to these cohorts, once condensed."""
        return _work_of(cohorts) > MAX_WORK_IF_NEEDED or not self._loses_signal(cohorts, fit)

    def _lost_part(self, coef: Floats) -> Floats:
        """What the condensed columns cannot express."""
        lengths = self._sums(self.signs[None]).T.clip(TINY)
        return coef - self._expand(np.vstack([self._sums(coef.T).T / lengths, coef[self.kept]]))

    def _loses_signal(self, cohorts: Sequence[Cohort], fit: Hierarchy) -> bool:
        """Whether the lost part, learnt from half the donors, predicts the other half's errors under this `fit`."""
        errors = [
            cohort.working.response - eta for cohort, (eta, _) in zip(cohorts, fit.held_out(), strict=True)
        ]
        learnt = np.zeros((len(self.signs), errors[0].shape[1]))
        for cohort, error in zip(cohorts, errors, strict=True):
            learnt += cohort.X.T @ (error * (cohort.working.weight * (cohort.donors % 2))[:, None])
        lost, pairs = self._lost_part(learnt), []
        for cohort, error in zip(cohorts, errors, strict=True):
            pair = np.sqrt(cohort.working.weight)[:, None] * np.array([cohort.X @ lost, error])
            pairs.append(pair[:, cohort.donors % 2 == 0].reshape(2, -1))
        predicted, error = np.hstack(pairs)
        correlation = predicted @ error / (np.linalg.norm(predicted) * np.linalg.norm(error) + TINY)
        return bool(correlation > LOST_CORRELATION and correlation * np.sqrt(len(error)) > LOST_SCORE)

    def _expand(self, coef: Floats) -> Floats:
        """The same linear predictor, in terms of the original features."""
        of_sums, of_kept = np.split(coef, [self.n_sums])
        result = self.signs[:, None] * of_sums[np.arange(len(self.signs)) % self.n_sums]
        result[self.kept] = of_kept
        return result

    def expanded(self, prior: Prior, sources: Sequence[Cohort]) -> Prior:
        """A prior on the condensed columns, as one on the features of these whole `sources`."""
        covered = np.zeros(len(self.signs), bool)
        covered[self.kept] = prior.covered[self.n_sums :]
        return Prior(
            mean=self._expand(prior.mean),
            fold_means=np.array([self._expand(mean) for mean in prior.fold_means]),
            deviation=prior.deviation * self.n_columns / self.model.n_penalised,
            noise=prior.noise,
            covered=covered,
            correlations=Correlations.pooled(sources),
            factors=[(self._expand(factor), size) for factor, size in prior.factors],
        )
