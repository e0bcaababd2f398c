"""Put a problem in the solver's units and memory order."""

from dataclasses import dataclass

import numpy as np

from omicferry.core.arrays import Floats, Ints, Mask
from omicferry.core.folds import Folds
from omicferry.core.moments import location_and_spread
from omicferry.families import Family
from omicferry.solver.columns import column_moments
from omicferry.solver.compiling import kernel
from omicferry.solver.noise import df_bounds, standardised_noise
from omicferry.solver.path import HeldOut
from omicferry.solver.state import Arrays

STRIP_ROWS = 32  # transposed together, so that they stay in cache


@dataclass(frozen=True)
class Objective:
    """Mean weighted loss + alpha * sum_j pf_j * (l1_ratio |b_j| + (1 - l1_ratio) b_j^2 / 2).

    With `standardize`, b is on the scale of features with unit variance.
    """

    family: Family  # normal or t errors
    df: float | None = None
    l1_ratio: float = 1.0
    penalty_factor: Floats | None = None
    standardize: bool = True
    fit_intercept: bool = True


@dataclass(frozen=True)
class Sample:
    """The `rows` of `X`, which is never copied, with one entry of each vector per chosen row."""

    X: Floats
    rows: Ints
    y: Floats
    weight: Floats
    offset: Floats
    cohort: Ints | None = None  # codes from 0; each has its own intercept


@kernel
def _transpose(X: Floats, rows: Ints, center: Floats, factor: Floats, out: Floats) -> None:
    for start in range(0, len(rows), STRIP_ROWS):
        strip = rows[start : start + STRIP_ROWS]
        for j in range(X.shape[1]):
            column, shift, multiplier = out[j, start : start + STRIP_ROWS], center[j], factor[j]
            for i in range(len(strip)):
                column[i] = (X[np.uint64(strip[i]), j] - shift) * multiplier


class Design:
    """Standardised features after one indicator per cohort, with rows sorted by the folds they train."""

    def __init__(self, sample: Sample, objective: Objective, folds: Folds | None) -> None:
        self.objective = objective
        n_rows = len(sample.rows)
        in_lane = np.ones((1 + (0 if folds is None else len(folds.train)), n_rows), bool)
        if folds is not None:
            in_lane[1:] = folds.train
        order = np.lexsort(in_lane)
        in_lane = in_lane[:, order]
        weight = np.ascontiguousarray(in_lane * sample.weight[order])
        weight /= weight.sum(axis=1, keepdims=True)
        edges = np.flatnonzero((in_lane[:, 1:] != in_lane[:, :-1]).any(axis=0)) + 1
        edges = np.concatenate(([0], edges, [n_rows]))

        cohort = np.zeros(n_rows, int) if sample.cohort is None else sample.cohort[order]
        x, l1, l2 = self._standardise_features(sample.X, sample.rows[order], weight[0], cohort)
        y = self._standardise_response((sample.y - sample.offset)[order], weight[0])
        self.df_bounds = df_bounds(objective.family, y, weight[0], objective.df)
        scale, df = standardised_noise(objective.family, y, np.zeros(n_rows), weight[0], self.df_bounds)
        n_lanes = len(weight)
        self.arrays = Arrays(
            x=x,
            order=np.arange(len(x)),
            l1=l1 / self.y_unit,
            l2=l2,
            y=y,
            weight=weight,
            eta=np.zeros(weight.shape),
            coef=np.zeros((n_lanes, len(x))),
            gradient=np.zeros((n_lanes, len(x))),
            scale=np.full(n_lanes, scale),
            df=np.full(n_lanes, df),
            block_edges=edges,
            block_lanes=np.ascontiguousarray(in_lane[:, edges[:-1]].T),
        )
        tested: Mask = np.zeros((0, n_rows), bool) if folds is None else folds.test[:, order]
        fold, row = np.nonzero(tested)
        held_weight = weight[0, row]
        self.held = HeldOut(fold + 1, row.copy(), y[row], held_weight / held_weight.sum())

    def _standardise_features(
        self, X: Floats, rows: Ints, weight: Floats, cohort: Ints
    ) -> tuple[Floats, Floats, Floats]:
        objective = self.objective
        self.x_center, spread = column_moments(X, rows, weight)
        if not objective.fit_intercept:
            self.x_center, spread = np.zeros(len(spread)), np.hypot(spread, self.x_center)
        factor = np.ones(len(spread)) if objective.penalty_factor is None else objective.penalty_factor
        usable = (spread > 0) & np.isfinite(factor)
        factor = np.where(usable, factor, 1.0)
        self.x_factor = np.divide(1.0, spread, out=np.zeros(len(spread)), where=usable)
        self.n_cohorts = int(cohort.max()) + 1
        self.n_intercepts = k = self.n_cohorts if objective.fit_intercept else 0
        x = np.empty((k + X.shape[1], len(rows)))
        self.indicator_height = np.bincount(cohort, weight)[:k] ** -0.5
        x[:k] = (cohort == np.arange(k)[:, None]) * self.indicator_height[:, None]
        _transpose(X, rows, self.x_center, self.x_factor, x[k:])

        unit = 1.0 if objective.standardize else self.x_factor
        l1, l2 = np.zeros((2, len(x)))
        l1[k:] = np.where(usable, objective.l1_ratio * factor * unit, 1.0)
        l2[k:] = (1 - objective.l1_ratio) * factor * unit**2
        return x, l1, l2

    def _standardise_response(self, y: Floats, weight: Floats) -> Floats:
        center, spread = location_and_spread(y, weight, robust=self.objective.family.heavy_tailed)
        if not self.objective.fit_intercept:
            center, spread = 0.0, float(np.hypot(center, spread))
        self.baseline, self.y_unit = center, spread or 1.0
        return (y - center) / self.y_unit

    def in_user_units(self, solution: Floats) -> tuple[Floats, Floats]:
        """Coefficients and intercepts of one solution, or of a row of solutions each."""
        k = self.n_intercepts
        coef = solution[..., k:] * (self.x_factor * self.y_unit)
        heights = solution[..., :k] * self.indicator_height if k else np.zeros(self.n_cohorts)
        return coef, self.baseline + heights * self.y_unit - (coef @ self.x_center)[..., None]
