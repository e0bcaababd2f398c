"""One cohort as the recommended model sees it, and what the cohorts of a fit have in common."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from omicferry.core.arrays import Floats, Ints, Mask
from omicferry.core.moments import winsorised
from omicferry.families import Family
from omicferry.families.base import Working
from omicferry.solver.noise import with_noise

NOISE_SHARE = 0.5  # of a response's variance, before the data are seen
MIN_SPREAD = 1e-7  # of a standardised feature; below it there is only rounding error


class Model(NamedTuple):
    family: Family
    free: Mask  # the unpenalised features
    fit_intercept: bool

    @property
    def n_penalised(self) -> int:
        return int(np.count_nonzero(~self.free))

    def intercept_column(self, n_rows: int) -> Floats:
        return np.ones((n_rows, int(self.fit_intercept)))

    def constant(self, y: Floats, offset: Floats, weight: Floats) -> Floats:
        if not self.fit_intercept:
            return np.zeros(self.family.n_outputs)
        return self.family.best_constant(y, offset, weight)

    def centred(self, values: Floats, weight: Floats) -> Floats:
        """The columns of `values` without their intercepts, times the rows' root weights."""
        result = values - self.fit_intercept * (weight @ values / weight.sum())
        result *= np.sqrt(weight)[:, None]
        return result


@dataclass(frozen=True)
class Cohort:
    """Features and a continuous response are centred, and in units common to all cohorts."""

    model: Model
    X: Floats
    y: Floats
    weight: Floats  # counts of independent rows
    offset: Floats  # rows x outputs
    donors: Ints
    fold: Mask  # folds x rows: the rows that each fold tests
    trains: Mask  # and those that it trains on
    linearised: Working | None = None

    @property
    def size(self) -> float:
        return float(self.weight.sum())

    @property
    def tested(self) -> Mask:
        return np.count_nonzero(self.fold, axis=0) > 0

    @cached_property
    def null_fit(self) -> Floats:
        """The linear predictor without features, less the offset."""
        return np.tile(self.model.constant(self.y, self.offset, self.weight), (len(self.y), 1))

    @cached_property
    def working(self) -> Working:
        """A least-squares stand-in for the loss, less the offset. At first it is that of the null fit."""
        if self.linearised is not None:
            return self.linearised
        if self.model.family.heavy_tailed:
            return Working(winsorised(self.y, self.weight)[:, None], self.weight)
        return self.near(self.null_fit).working

    def near(self, eta: Floats, family: Family | None = None) -> "Cohort":
        """With the stand-in taken at `eta`, and under the error law of `family`."""
        response, weight = (family or self.model.family).working(self.y, eta + self.offset, self.weight)
        return replace(self, linearised=Working(response - self.offset, weight))

    def with_response(self, response: Floats) -> "Cohort":
        """With this response in its stand-in."""
        return replace(self, linearised=Working(response, self.working.weight))

    def gradient(self, eta: Floats) -> Floats:
        return self.model.family.gradient(self.y, eta + self.offset, self.weight)

    def losses(self, eta: Floats, law: Family) -> Floats:
        return law.loss(self.y, eta + self.offset, self.weight)

    def with_constant(self, linear: Floats) -> Floats:
        return linear + self.model.constant(self.y, linear + self.offset, self.weight)

    def subset(self, rows: Mask) -> "Cohort":
        response, weight = self.working
        return replace(
            self,
            X=self.X[rows],
            y=self.y[rows],
            weight=self.weight[rows],
            offset=self.offset[rows],
            donors=self.donors[rows],
            fold=self.fold[:, rows],
            trains=self.trains[:, rows],
            linearised=Working(response[rows], weight[rows]),
        )

    @cached_property
    def dispersion(self) -> float:
        """The noise, if the features explained nothing."""
        return self.working.dispersion(self.weight)

    @property
    def expected_noise(self) -> float:
        least = self.model.family.least_dispersion
        if least is None:
            return 1.0
        return NOISE_SHARE if self.model.family.continuous else max(NOISE_SHARE * self.dispersion, least)

    @cached_property
    def correlations(self) -> Floats:
        """Features x outputs, under the stand-in's weights."""
        response, weight = self.working
        share = weight / weight.sum()
        residuals = response - share @ response
        variance = np.einsum("i,ij,ij->j", share, self.X, self.X) - (share @ self.X) ** 2
        spread = np.sqrt(variance.clip(0))[:, None]
        unit = np.sqrt(self.dispersion * self.size / weight.sum()) or 1.0
        products = self.X.T @ (share[:, None] * residuals) / unit
        return np.divide(products, spread, out=np.zeros(products.shape), where=spread > MIN_SPREAD)

    def held_out(self, lanes: Floats) -> Floats:
        """Each row's linear term under the folds that left it out. `lanes` is folds x features x outputs."""
        predicted, n_tests = np.zeros(self.offset.shape), self.fold.sum(axis=0)
        for tested, coef in zip(self.fold, lanes, strict=True):
            predicted[tested] += self.X[tested] @ coef
        return predicted / np.maximum(n_tests, 1)[:, None]


def error_law(cohort: Cohort, eta: Floats) -> Family:
    """The family, with the scale of the residuals about `eta`."""
    return with_noise(cohort.model.family, cohort.y, (eta + cohort.offset)[:, 0], cohort.weight)
