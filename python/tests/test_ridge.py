"""The baselines' ridge regression, against scikit-learn and statsmodels."""

from dataclasses import replace

import numpy as np
import pytest
from omicferry.assess.ridge import RidgeProblem, tuned_ridge
from omicferry.data.study import Study
from omicferry.families import Binomial, Cox, Gaussian, Multinomial, Poisson
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge, RidgeCV
from statsmodels.duration.hazard_regression import PHReg

PENALTY, TIGHT = 7.0, {"tol": 1e-10, "max_iter": 5000}


def study_of(n_rows, n_features, n_cohorts=1):
    rng = np.random.default_rng(0)
    X, cohort = rng.standard_normal((n_rows, n_features)), np.arange(n_rows) % n_cohorts
    y = X[:, :4].sum(axis=1) / 2 + rng.standard_normal(n_rows)
    labels, weight = list(range(n_cohorts)), rng.integers(1, 4, n_rows)
    return Study.encode(X, y, (cohort, labels), np.arange(n_features), sample_weight=weight)


@pytest.mark.parametrize("n_features", [8, 90])
@pytest.mark.parametrize("family", [Gaussian(), Binomial(), Multinomial(n_classes=3), Poisson()], ids=str)
def test_coefficients_equal_scikit_learns(family, n_features):
    study = study_of(60, n_features)
    y, peer = {
        "gaussian": (study.y, Ridge(PENALTY)),
        "binomial": (1.0 * (study.y > 0.5), LogisticRegression(C=1 / PENALTY, **TIGHT)),
        "multinomial": (1.0 * np.digitize(study.y, [-1, 0.5]), LogisticRegression(C=1 / PENALTY, **TIGHT)),
        "poisson": (
            np.exp(study.y / 2).round(),
            PoissonRegressor(alpha=PENALTY / study.weight.sum(), **TIGHT),
        ),
    }[family.name]
    ours = RidgeProblem(replace(study, y=y), family, np.ones(n_features)).solve(PENALTY)
    theirs = peer.fit(study.X, y, sample_weight=study.weight).coef_
    np.testing.assert_allclose((ours @ family.to_reported).T, np.atleast_2d(theirs), atol=1e-5)


def test_cox_meets_the_optimality_condition_with_strata_an_offset_and_a_free_covariate():
    study = study_of(90, 6, n_cohorts=2)
    time, event = np.exp(-study.y + study.cohort).round(1) + 0.1, np.arange(90) % 5 > 0
    study = replace(study, y=np.c_[time, event], weight=np.ones(90), offset=study.X[:, 5] ** 2 / 4)
    factor = np.array([0, 1, 1, 2, 1, 1.0])
    coef = RidgeProblem(study, Cox(), factor).solve(PENALTY)[:, 0]
    peer = PHReg(time, study.X, event, strata=study.cohort, offset=study.offset, ties="efron")
    precision = np.where(factor == 0, (study.X.std(axis=0) / 2.5) ** 2, PENALTY * factor)
    np.testing.assert_allclose(peer.score(coef), precision * coef, atol=1e-4)


@pytest.mark.parametrize("n_features", [10, 150])
def test_tuning_is_as_good_as_scikit_learns_and_ignores_units_and_cohorts_levels(n_features):
    study = replace(study_of(200, n_features, n_cohorts=2), weight=np.ones(200))
    truth, factor = np.where(np.arange(n_features) < 4, 0.5, 0), np.ones(n_features)
    ours = tuned_ridge(study, Gaussian(), factor, 0)[:, 0]
    theirs = RidgeCV(np.logspace(-2, 4, 30)).fit(study.X, study.y).coef_
    assert 1 + np.sum((ours - truth) ** 2) < 1.05 * (1 + np.sum((theirs - truth) ** 2))
    units = np.geomspace(0.01, 100, n_features)
    moved = replace(study, X=study.X * units + 9 * study.cohort[:, None], y=study.y + 50 * study.cohort)
    np.testing.assert_allclose(tuned_ridge(moved, Gaussian(), factor, 0)[:, 0] * units, ours, atol=1e-8)


def test_an_unpenalised_covariate_that_separates_the_classes_keeps_a_finite_effect():
    study = study_of(40, 3)
    X, y = np.c_[np.arange(40) < 5, study.X[:, 1:]], (study.y > 0) | (np.arange(40) < 5)
    coef = tuned_ridge(replace(study, X=X, y=y.astype(float)), Binomial(), np.array([0, 1, 1.0]), 0)
    assert 1 < coef[0, 0] < 4
