"""The solver against independent implementations and its own optimality conditions."""

import signal
import subprocess
import sys
import time

import numpy as np
import omicferry as of
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import best_df, penalised
from scipy import stats
from sklearn.base import clone
from sklearn.linear_model import ElasticNet, Lasso, LassoCV, Ridge
from sklearn.model_selection import KFold, ShuffleSplit
from statsmodels.miscmodels.tmodel import TLinearModel


def problem(n, p, seed=0, df=4):
    rng = np.random.default_rng(seed)
    X = (rng.standard_normal((n, p)) + rng.standard_normal((n, 1))) * rng.uniform(0.5, 2, p) + 1
    return X, X[:, :3].sum(axis=1) + rng.standard_t(df, n)


def optimality_gap(X, slopes, coef, l1, l2):
    gradient = X.T @ slopes - l2 * coef
    gaps = np.where(coef == 0, np.abs(gradient) - l1, np.abs(gradient - l1 * np.sign(coef)))
    return max(gaps.max(), abs(slopes.sum()))


@pytest.mark.parametrize("shape", [(50, 200), (300, 40), (2500, 30)])
@pytest.mark.parametrize("l1_ratio", [1.0, 0.4])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_pnlr_matches_scikit_learn(shape, l1_ratio, fit_intercept):
    X, y = problem(*shape)
    weight = np.random.default_rng(1).uniform(0.2, 3, len(y))
    settings = {"l1_ratio": l1_ratio, "fit_intercept": fit_intercept}
    ours = of.PNLR(0.05, standardize=False, **settings).fit(X, y, weight)
    theirs = ElasticNet(0.05, tol=1e-13, max_iter=10**6, **settings).fit(X, y, weight)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-6)
    assert ours.intercept_ == pytest.approx(theirs.intercept_, abs=1e-6)


def test_ridge_too_wide_for_a_gram_matrix_matches_its_closed_form():
    X, y = problem(20, 9000)
    X -= X.mean(axis=1, keepdims=True)
    ours = of.PNLR(300.0, l1_ratio=0, standardize=False).fit(X, y)
    np.testing.assert_allclose(ours.coef_, Ridge(300.0 * 20).fit(X, y).coef_, atol=1e-8)


def test_unpenalised_ptlr_matches_statsmodels():
    X, y = problem(400, 4, df=3)
    ours = of.PtLR(alpha=0).fit(X, y)
    theirs = TLinearModel(y, np.c_[np.ones(len(y)), X]).fit(method="bfgs", gtol=1e-8, disp=False).params
    np.testing.assert_allclose([ours.intercept_, *ours.coef_, ours.df_, ours.scale_], theirs, atol=1e-4)


def test_ptlr_is_the_fixed_point_of_em():
    X, y = problem(80, 120)
    model = of.PtLR(0.2, standardize=False).fit(X, y)
    np.testing.assert_allclose(model.coef_, penalised(X, y, 0.2, robust=True)[0], atol=1e-5)
    assert model.scale_**2 == pytest.approx(np.mean(model.weights_ * model.residuals_**2))
    assert model.df_ == pytest.approx(best_df(model.residuals_, model.scale_), rel=1e-5)


@given(
    st.integers(12, 80),
    st.integers(3, 120),
    st.sampled_from([of.PNLR, of.PtLR]),
    st.sampled_from([None, 0.05, 0.5]),
    st.sampled_from([1.0, 0.5]),
    st.integers(0, 1000),
)
def test_fits_meet_their_optimality_conditions(n, p, estimator, alpha, l1_ratio, seed):
    X, y = problem(n, p, seed)
    rng = np.random.default_rng(seed)
    weight, offset, factor = rng.uniform(0.5, 2, n), rng.normal(size=n), rng.uniform(0.5, 2, p)
    factor[0] = 0
    model = estimator(alpha, l1_ratio=l1_ratio, penalty_factor=factor, random_state=seed)
    model.fit(X, y, weight, offset=offset)
    spread = np.sqrt(np.cov(X.T, aweights=weight, ddof=0).diagonal())
    residuals = y - offset - X @ model.coef_ - model.intercept_
    slopes = weight * getattr(model, "weights_", 1) * residuals / weight.sum()
    l1, l2 = model.alpha_ * factor * l1_ratio, model.alpha_ * factor * (1 - l1_ratio)
    assert optimality_gap(X / spread, slopes, model.coef_ * spread, l1, l2) < 1e-7


def test_t_fits_agree_with_and_without_shared_gram_matrices(monkeypatch):
    X, y = problem(100, 300)
    model = of.PtLR(alphas=[1.0, 0.5, 0.25], df=5, random_state=0)
    on_gram = clone(model).fit(X, y)
    monkeypatch.setattr("omicferry.solver.fit.max_gram_size", lambda *_: 0)
    on_rows = model.fit(X, y)
    np.testing.assert_allclose(on_rows.cv_results_.loss, on_gram.cv_results_.loss, rtol=0.01)
    np.testing.assert_allclose(on_rows.coef_, on_gram.coef_, atol=1e-7)


@pytest.mark.parametrize("cv", [KFold(5), ShuffleSplit(4, test_size=0.25, train_size=0.6, random_state=0)])
def test_cv_table_and_path_match_scikit_learn(cv):
    X, y = problem(120, 150)
    ours = of.PNLR(cv=cv, standardize=False).fit(X, y)
    theirs = LassoCV(alphas=ours.alphas_, cv=cv, tol=1e-8, max_iter=10**5).fit(X, y)
    np.testing.assert_allclose(ours.cv_results_.loss, theirs.mse_path_.mean(axis=1), rtol=0.03)
    assert not ours.coef_path_[0].any()
    exact = Lasso(ours.alphas_[10], tol=1e-10).fit(X, y).coef_
    np.testing.assert_allclose(ours.coef_path_[10], exact, atol=0.03)


def test_one_standard_error_rule_takes_the_largest_penalty_near_the_best():
    X, y = problem(100, 80)
    model = of.PNLR(rule="1se", random_state=0).fit(X, y)
    table = model.cv_results_
    best = table.loc[table.loss.idxmin()]
    assert model.alpha_ == table.alpha[table.loss <= best.loss + best.std_error].max() > model.alpha_min_


def test_path_goes_on_while_the_fit_improves():
    X, _ = problem(200, 20)
    y = X[:, 0] - X[:, 1] + np.random.default_rng(5).normal(0, 0.001, 200)
    assert of.PtLR(random_state=0).fit(X, y).score(X, y) > 0.99999


def test_outliers_get_small_weights_and_do_not_move_the_fit():
    X, y = problem(150, 100, df=100)
    y[:8] += 1e4 * stats.norm.rvs(size=8, random_state=0)
    model = of.PtLR(random_state=0).fit(X, y)
    assert set(np.argsort(model.weights_)[:8]) == set(range(8))
    assert of.metrics.estimation_error(np.arange(100) < 3, model.coef_) < 0.4


LONG_FIT = """
import numpy as np, omicferry as of
X = np.random.default_rng(0).standard_normal((3000, 1500))
y, domain = X.sum(axis=1), np.arange(3000) % 3
of.PtLR().fit(X[:50, :5], y[:50])
print("ready", flush=True)
of.TransPtLR(0, "all", alpha=1e-3, tol=0, max_iter=10**9, n_jobs={}).fit(X, y, sample_domain=domain)
"""


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_stops_a_fit_that_would_never_end(n_jobs):
    with subprocess.Popen(
        [sys.executable, "-c", LONG_FIT.format(n_jobs)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            process.stdout.readline()
            time.sleep(2)
            process.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in process.communicate(timeout=60)[1]
        finally:
            process.kill()
