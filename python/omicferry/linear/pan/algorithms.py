"""Algorithms 2 and 3 of Pan et al. (2025), on cohorts that share the target's units."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from omicferry.core.arrays import Floats, Ints
from omicferry.core.folds import assign_folds, count_units
from omicferry.core.moments import mean_and_error
from omicferry.core.parallel import Workers
from omicferry.linear.base import Training
from omicferry.solver.noise import with_noise

if TYPE_CHECKING:
    from omicferry.solver.design import Objective
    from omicferry.solver.fit import Fit, Search

MIN_DONORS_LEFT = 5  # for a source to be refitted without the tested ones


class Source(NamedTuple):
    """A source's rows, and its own coefficients from step 1."""

    rows: Ints
    coef: Floats


class Fitter:
    """Fits PNLR or PtLR to rows of the training data, each time with its own cross-validated penalty."""

    def __init__(self, data: Training, objective: Objective, search: Search, seed: int) -> None:
        self.data, self.objective, self.seed = data, objective, seed
        self.exact = search
        self.rough = replace(search, tol=None) if search.alpha is None else search
        self.unconverged: list[int] = []

    def __call__(self, rows: Ints, y: Floats, final: bool = False) -> Fit:
        from omicferry.solver.design import Sample
        from omicferry.solver.fit import fit_penalised

        data = self.data
        cohort = np.unique(data.cohort[rows], return_inverse=True)[1]
        folds = data.folds_of(rows, self.seed, cohort) if self.exact.alpha is None else None
        sample = Sample(data.X, rows, y, data.weight[rows], data.offset[rows], cohort)
        fit = fit_penalised(sample, self.objective, self.exact if final else self.rough, folds)
        self.unconverged.append(fit.n_unconverged)
        return fit

    def linear(self, rows: Ints, coef: Floats) -> Floats:
        used = np.flatnonzero(coef)
        return self.data.X[rows[:, None], used] @ coef[used]


def fit_source(fit: Fitter, rows: Ints) -> Source:
    """Step 1 of Algorithm 2. It never sees the target, so every later step can share it."""
    return Source(rows, fit(rows, fit.data.y[rows]).coef)


def transfer(
    fit: Fitter, target: Ints, sources: Sequence[Source], each: Any = map, final: bool = False
) -> tuple[Fit, Ints, Floats]:
    """Steps 2 and 3 of Algorithm 2. Returns the joint fit with its rows and their adjusted response."""
    y = fit.data.y

    def adjusted_response(source: Source) -> Floats:
        # Step 2: the difference between target and source, from the target's residuals.
        difference = fit(target, y[target] - fit.linear(target, source.coef)).coef
        return y[source.rows] + fit.linear(source.rows, difference)

    # Step 3: one fit to the target stacked with the adjusted sources.
    rows = np.concatenate([target, *(source.rows for source in sources)])
    response = np.concatenate([y[target], *each(adjusted_response, sources)])
    return fit(rows, response, final), rows, response


def halve(data: Training, seed: int) -> list[Ints]:
    """The target's rows in two random halves that share no group."""
    target = data.rows_of(0)
    half = assign_folds(2, np.zeros(len(target), int), data.groups_of(target), np.random.default_rng(seed))
    return [target[half == 0], target[half == 1]]


def loss_changes(fit: Fitter, sources: Sequence[Source], workers: Workers) -> list[tuple[float, float]]:
    """Algorithm 3: how each source changes the held-out loss of the target, with its standard error."""
    data, halves = fit.data, halve(fit.data, fit.seed)

    def predict_other_half(task: tuple[Source | None, int]) -> Floats:
        source, half = task
        train, test = halves[half], halves[1 - half]
        lenders = [] if source is None else _without_groups_of(fit, source, test)
        joint = transfer(fit, train, lenders)[0]
        return fit.linear(test, joint.coef) + joint.intercepts[0]

    predicted = workers.map(predict_other_half, [(s, half) for s in (*sources, None) for half in (0, 1)])
    *with_source, alone = np.concatenate(predicted).reshape(len(sources) + 1, -1)
    tested = np.concatenate(halves[::-1])
    y, weight, groups = data.y[tested], data.weight[tested], data.groups_of(tested)
    noise = with_noise(
        fit.objective.family, y, alone, weight, fit.objective.df
    )  # one scale for all candidates
    *losses, loss_alone = (noise.loss(y, eta[:, None], weight) for eta in (*with_source, alone))
    return [mean_and_error(loss - loss_alone, weight, groups) for loss in losses]


def _without_groups_of(fit: Fitter, source: Source, test: Ints) -> list[Source]:
    """The source refitted without the tested donors, or nothing if too little of it is left."""
    groups = fit.data.groups
    rows = source.rows if groups is None else source.rows[~np.isin(groups[source.rows], groups[test])]
    if len(rows) == len(source.rows):
        return [source]
    return (
        [fit_source(fit, rows)] if count_units(len(rows), fit.data.groups_of(rows)) >= MIN_DONORS_LEFT else []
    )
