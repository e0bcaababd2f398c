"""What a referee asks for beside a transfer method: the target alone, the sources alone, and plain pooling."""

from dataclasses import replace
from typing import Any

import numpy as np

from omicferry.assess.ridge import intercept, linear_predictor, tuned_ridge
from omicferry.comparisons.lineup import Baseline, Lineup
from omicferry.core.arrays import Floats
from omicferry.core.sharing import shared
from omicferry.data.missing import impute_by_cohort
from omicferry.data.study import Study
from omicferry.linear.recommended.external import Coefficients


def predict_constant(lineup: Lineup, own: Study, test: Study) -> Floats:
    """The linear predictor of a model without features, from the target's training rows."""
    family = lineup.outcome.family
    offset = np.tile(own.offset[:, None], family.n_outputs)
    return test.offset[:, None] + family.best_constant(own.y, offset, own.weight)


def predict_baseline(
    baseline: Baseline,
    lineup: Lineup,
    external: dict[Any, Coefficients],
    train: Study,
    test: Study,
    target: Any,
    seed: int,
) -> Floats:
    """The test rows' linear predictor. The intercept is always the target's own, as cohorts differ in level."""
    family = lineup.outcome.family
    if baseline is Baseline.TARGET:
        train = train.subset(train.in_cohort(target))
    in_target = train.in_cohort(target)
    values, imputer = impute_by_cohort(train.X, train.cohort, in_target)
    train = replace(train, X=values, features=train.features[imputer.usable])

    learning = [
        code for code in np.unique(train.cohort) if not family.is_constant(train.y[train.cohort == code])
    ]
    rows = np.isin(train.cohort, learning)
    if baseline is Baseline.SOURCES:
        rows &= ~in_target
    coef: Floats = np.zeros((len(train.features), family.n_outputs))
    if rows.any():
        coef = shared(tuned_ridge, train.subset(rows), family, lineup.factor[imputer.usable], seed)
    if baseline is Baseline.SOURCES and external:  # each source counts once, be it rows or coefficients
        n_fitted = len(np.unique(train.cohort[rows]))
        lent = [_lent(coefficients, label, lineup, train) for label, coefficients in external.items()]
        coef = (n_fitted * coef + sum(lent)) / (n_fitted + len(lent))
    level = intercept(train.subset(in_target), family, coef)
    return linear_predictor(replace(test, X=imputer(test.X)), coef) + level


def _lent(coefficients: Coefficients, label: Any, lineup: Lineup, train: Study) -> Floats:
    """As they stand, with 0 for a feature that the lender lacks."""
    family, classes = lineup.outcome.family, lineup.outcome.classes
    places = coefficients.positions(train.features, True, label)
    values = coefficients.by_output(family, None if classes is None else list(classes), label)
    return np.where(places[:, None] < 0, 0.0, values[places])
