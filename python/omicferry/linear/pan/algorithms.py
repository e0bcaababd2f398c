"""Algorithms 2 and 3 of Pan et al. (2025), on cohorts that share the target's units."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from omicferry.core.arrays import Floats, Ints
from omicferry.core.folds import assign_folds, count_units
from omicferry.core.moments import mean_and_error
from omicferry.linear.base import Training
from omicferry.linear.details import LossChange
from omicferry.solver.noise import with_noise

if TYPE_CHECKING:
    from omicferry.solver.design import Objective
    from omicferry.solver.fit import Fit, Search

MIN_DONORS_LEFT = 5  # for a source to be fitted without the tested ones
LIKE_SPREADS = 1.5  # a ratio that sampling alone seldom exceeds

Map = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]  # `map`, or a threaded one


class Source(NamedTuple):
    """A source's rows, and its own coefficients from step 1."""

    rows: Ints
    coef: Floats


class Joint(NamedTuple):
    """The fit of step 3, with its rows and their adjusted response."""

    fit: Fit
    rows: Ints
    response: Floats


class Fitter:
    """Fits PNLR or PtLR to rows of the training data, each time with its own cross-validated penalty."""

    def __init__(self, data: Training, objective: Objective, search: Search, seed: int) -> None:
        self.data, self.objective, self.seed = data, objective, seed
        self.exact = search
        self.rough = replace(search, tol=None) if search.alpha is None else search
        self.unconverged: list[int] = []
        self._sources: dict[bytes, Source] = {}

    def __call__(self, rows: Ints, y: Floats, final: bool = False, applied_to: Ints | None = None) -> Fit:
        """`applied_to` names other rows that the coefficients will have to predict."""
        from omicferry.solver.design import Sample
        from omicferry.solver.fit import fit_penalised

        data = self.data
        objective = self.objective if applied_to is None else self._objective_across(rows, applied_to)
        _, cohort = np.unique(data.cohort[rows], return_inverse=True)
        folds = data.folds_of(rows, self.seed, cohort) if self.exact.alpha is None else None
        sample = Sample(data.X, rows, y, data.weight[rows], data.offset[rows], cohort)
        fit = fit_penalised(sample, objective, self.exact if final else self.rough, folds)
        self.unconverged.append(fit.n_unconverged)
        return fit

    def _objective_across(self, rows: Ints, others: Ints) -> Objective:
        """A feature that varies far more in the `others` is penalised on their scale.

        On its own small scale it could take a huge coefficient cheaply, which would swamp their response.
        """
        from omicferry.solver.columns import column_moments

        data, objective = self.data, self.objective
        if not objective.standardize:
            return objective
        (_, ours), (_, theirs) = (column_moments(data.X, part, data.weight[part]) for part in (rows, others))
        excess = np.divide(theirs, LIKE_SPREADS * ours, out=np.ones(len(ours)), where=ours > 0)
        factor = 1.0 if objective.penalty_factor is None else objective.penalty_factor
        return replace(objective, penalty_factor=factor * np.maximum(excess, 1.0))

    def linear(self, rows: Ints, coef: Floats) -> Floats:
        used = np.flatnonzero(coef)
        return self.data.X[rows[:, None], used] @ coef[used]

    def sources(self, row_sets: Sequence[Ints], each: Map = map) -> list[Source]:
        """Step 1 of Algorithm 2. It never sees the target, so the same rows are fitted only once."""
        new = {rows.tobytes(): rows for rows in row_sets if rows.tobytes() not in self._sources}
        fitted = each(lambda rows: Source(rows, self(rows, self.data.y[rows]).coef), [*new.values()])
        self._sources.update(zip(new, fitted, strict=True))
        return [self._sources[rows.tobytes()] for rows in row_sets]


def transfer(
    fit: Fitter, target: Ints, source_rows: Sequence[Ints], each: Map = map, final: bool = False
) -> Joint:
    """Algorithm 2."""
    y = fit.data.y
    # Step 1: each source by itself.
    sources = fit.sources(source_rows, each)

    # Step 2: the difference between target and source, from the target's residuals.
    def adjusted_response(source: Source) -> Floats:
        residuals = y[target] - fit.linear(target, source.coef)
        difference = fit(target, residuals, applied_to=source.rows).coef
        return y[source.rows] + fit.linear(source.rows, difference)

    # Step 3: one fit to the target stacked with the adjusted sources.
    rows = np.concatenate([target, *source_rows])
    response = np.concatenate([y[target], *each(adjusted_response, sources)])
    return Joint(fit(rows, response, final), rows, response)


def halve(data: Training, seed: int) -> list[Ints]:
    """The target's rows in two random halves that share no group."""
    target = data.rows_of(0)
    half = assign_folds(2, np.zeros(len(target), int), data.groups_of(target), np.random.default_rng(seed))
    return [target[half == 0], target[half == 1]]


class _Trial(NamedTuple):
    train: Ints
    test: Ints
    source_rows: list[Ints]  # of one source, or of none


def loss_changes(fit: Fitter, source_rows: Sequence[Ints], each: Map) -> list[LossChange]:
    """Algorithm 3: how each source changes the held-out loss of the target."""
    data, (first, second) = fit.data, halve(fit.data, fit.seed)
    trials = [
        _Trial(train, test, [] if rows is None else _without_groups_of(data, rows, test))
        for rows in (*source_rows, None)
        for train, test in ((first, second), (second, first))
    ]
    fit.sources([rows for trial in trials for rows in trial.source_rows], each)  # so that no threads race

    def predict(trial: _Trial) -> Floats:
        joint = transfer(fit, trial.train, trial.source_rows).fit
        return fit.linear(trial.test, joint.coef) + joint.intercepts[0]

    tested = np.concatenate([second, first])
    *with_source, alone = np.concatenate([*each(predict, trials)]).reshape(-1, len(tested))
    y, weight, groups = data.y[tested], data.weight[tested], data.groups_of(tested)
    law = with_noise(fit.objective.family, y, alone, weight, fit.objective.df)  # one for all candidates
    *losses, loss_alone = (law.loss(y, eta[:, None], weight) for eta in (*with_source, alone))
    return [LossChange(*mean_and_error(loss - loss_alone, weight, groups)) for loss in losses]


def _without_groups_of(data: Training, rows: Ints, test: Ints) -> list[Ints]:
    """A source's rows without the tested donors, or nothing if that leaves too few."""
    if data.groups is None or not (tested := np.isin(data.groups[rows], data.groups[test])).any():
        return [rows]
    left = rows[~tested]
    return [left] if count_units(len(left), data.groups_of(left)) >= MIN_DONORS_LEFT else []
