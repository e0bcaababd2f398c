"""Many responses as one model."""

import tracemalloc

import numpy as np
import omicferry as of
import pandas as pd
import pytest
from omicferry.linear.recommended import panel_fitter
from omicferry.report.fit import FitResult


def draw(n_target=50, n_source=80, n_features=20, n_responses=3, seed=0):
    rng, domain = np.random.default_rng(seed), np.repeat(["own", "a", "b"], [n_target, n_source, n_source])
    X = pd.DataFrame(rng.standard_normal((len(domain), n_features))).add_prefix("x")
    coef = rng.standard_normal((n_features, n_responses)) / np.sqrt(n_features)
    Y = X.to_numpy() @ coef + 0.5 * rng.standard_normal((len(domain), n_responses))
    return X, pd.DataFrame(Y * np.arange(1, n_responses + 1)).add_prefix("gene"), domain


def fit(X, Y, domain, **settings):
    return of.TransferRegressor("own", random_state=0, **settings).fit(X, Y, sample_domain=domain)


@pytest.fixture(scope="module")
def gappy():
    X, Y, domain = draw()
    Y.iloc[::7, 1], Y.loc[domain == "b", "gene2"] = np.nan, np.nan
    return X, Y, domain, fit(X, Y, domain)


def test_a_small_panel_is_its_separate_fits(gappy):
    X, Y, domain, model = gappy
    assert model.responses_ == list(Y)
    for number, (name, y) in enumerate(Y.items()):
        single = fit(X[y.notna()], y.dropna(), domain[y.notna()])
        np.testing.assert_allclose(model.predict(X)[:, number], single.predict(X), atol=1e-8)
        np.testing.assert_allclose(
            model.predict_interval(X)[:, number], single.predict_interval(X), atol=1e-8
        )
        np.testing.assert_allclose(model.models_[number].predict(X), single.predict(X), atol=1e-8)
        columns = ["estimate", "std_error", "p_value"]  # a panel's q-values span its responses
        np.testing.assert_allclose(model.summary().loc[name][columns], single.summary()[columns], atol=1e-7)
    assert model.source_report_.query("response == 'gene2'").used.tolist() == [True, False]


@pytest.mark.parametrize("rows", [False, True])
def test_a_saved_panel_predicts_and_summarises(gappy, tmp_path, rows):
    X, _, domain, model = gappy
    of.save(model, tmp_path / "panel.npz", rows=rows)
    loaded = of.load(tmp_path / "panel.npz")
    np.testing.assert_allclose(loaded.predict_interval(X), model.predict_interval(X))
    pd.testing.assert_frame_equal(loaded.summary(), model.summary())
    pd.testing.assert_frame_equal(loaded.models_[1].summary(), model.models_[1].summary())
    with np.load(tmp_path / "panel.npz") as arrays:
        sizes = {size for array in arrays.values() for size in array.shape}
    assert bool(sizes & {len(X), (domain == "own").sum()}) == rows


@pytest.mark.parametrize("family", ["t", "gaussian", "poisson"])
def test_a_panel_saved_with_its_rows_holds_the_features_once(family, tmp_path):
    X, Y, domain = draw()
    model = fit(X, Y.abs().round(), domain, family=family)
    of.save(model, tmp_path / "panel.npz", rows=True)
    with np.load(tmp_path / "panel.npz") as arrays:
        assert sum(array.shape == (50, 20) for array in arrays.values()) == 1
    loaded = of.load(tmp_path / "panel.npz").models_[2]
    np.testing.assert_array_equal(loaded.residuals_, model.models_[2].residuals_)
    pd.testing.assert_frame_equal(loaded.covariance(), model.models_[2].covariance())


def test_the_score_is_the_mean_over_responses_of_their_observed_rows(gappy):
    X, Y, _, model = gappy
    own = [one.score(X[y.notna()], y.dropna()) for one, (_, y) in zip(model.models_, Y.items(), strict=True)]
    assert model.score(X, Y) == pytest.approx(np.mean(own))


def test_workers_change_nothing(gappy):
    X, Y, domain, model = gappy
    np.testing.assert_array_equal(fit(X, Y, domain, n_jobs=2).coef_, model.coef_)


def test_the_report_has_a_line_for_each_source(gappy, tmp_path):
    of.write_report(gappy[-1], tmp_path / "panel.html")
    assert "used for 2 of 3 responses" in (tmp_path / "panel.html").read_text()
    selected = FitResult(gappy[-1]).tables()["selected"].groupby("response").feature.agg(list)
    assert selected.tolist() == [model.selected_features_ for model in gappy[-1].models_]


def test_responses_that_cannot_be_fitted_are_named():
    X, Y, domain = draw()
    with pytest.raises(of.InputError, match=r"2 responses.*flat.*absent"):
        fit(X, Y.assign(flat=1.0, absent=np.nan), domain)
    with pytest.raises(of.InputError, match=r"cannot also be a feature.*x3"):
        fit(X, Y.assign(x3=X.x3 + 1), domain)
    with pytest.raises(of.InputError, match="For the response 'flat_in_a'"):
        fit(X, Y.assign(flat_in_a=Y.gene0.where(domain != "a", 0.0)), domain, sources=["a"])


@pytest.fixture
def jointly(monkeypatch):
    monkeypatch.setattr(panel_fitter, "MIN_WORK", 0)


def test_a_joint_fit_is_about_as_good_as_separate_ones(monkeypatch):
    X, Y, domain = draw(n_target=540, n_source=150, n_features=60, n_responses=10)
    train, shown = np.arange(len(X)) >= 500, Y.mask(np.random.default_rng(0).random(Y.shape) < 0.1)
    shown.loc[domain == "b", "gene3"] = np.nan
    models = [fit(X[train], shown[train], domain[train])]
    monkeypatch.setattr(panel_fitter, "MIN_WORK", 0)
    models.append(fit(X[train], shown[train], domain[train]))
    separate, joint = (np.square(model.predict(X[~train]) - Y[~train]).mean() for model in models)
    assert 0 < abs(np.log(joint / separate).mean()) < 0.04
    low, high = np.moveaxis(models[1].predict_interval(X[~train]), -1, 0)
    assert 0.86 < ((low < Y[~train]) & (Y[~train] < high)).mean(axis=None) < 0.95


def test_a_joint_fit_screens_the_sources_for_each_response(jointly):
    X, Y, _ = draw(n_source=200, n_responses=10)
    domain, rng = np.repeat(["own", "a", "b", "c", "d"], [50, 100, 100, 100, 100]), np.random.default_rng(1)
    Y.loc[domain == "d", "gene0"] *= -1
    Y.loc[domain == "own", "gene1"] *= -1
    Y["gene2"] = rng.standard_normal(len(X))
    model = fit(X, Y, domain)
    np.testing.assert_array_equal(fit(X, Y, domain, n_jobs=2).coef_, model.coef_)
    used = model.source_report_.groupby("response").used.agg(list)
    assert used.gene0 == [True, True, True, False]
    assert not any(used.gene1)
    assert sum(used.gene2) <= 1
    assert all(used.gene3)


@pytest.mark.filterwarnings("ignore::omicferry.DataWarning")
@pytest.mark.parametrize("seed", range(4))
def test_a_joint_fit_takes_awkward_tables(jointly, seed):
    X, Y, domain = draw(n_features=[5, 300][seed % 2], n_responses=10, seed=seed)
    rng = np.random.default_rng(seed)
    X = X.mask(rng.random(X.shape) < 0.05).assign(sex=rng.choice(["f", "m"], len(X)), flat=1.0)
    Y["gene0"], Y["gene1"] = Y.gene0.clip(lower=0.5), Y.gene1.where(domain == "own")
    Y["gene2"], Y["gene3"] = Y.gene2.where(domain != "a", 3.0), Y.gene3.mask(rng.random(len(Y)) < 0.6)
    Y["gene4"] += 5 * (X.sex == "m")
    model = of.TransferRegressor("own", penalty_factor={"sex": 0}, random_state=0)
    rows = {"groups": rng.integers(90, size=len(X)), "offset": rng.random(len(X)) / 10}
    model.fit(X, Y, rng.integers(0, 3, len(X)), sample_domain=domain, **rows)
    assert np.isfinite(model.predict_interval(X, offset=rows["offset"])).all()
    assert model.models_[1].sources_ == []
    assert "a" not in model.models_[2].sources_
    assert model.coef_[4, model.terms_.index("sex=m")] == pytest.approx(5, abs=2.5)


def errors_of_both(monkeypatch, X, Y, domain, coef):
    """The coefficients' squared errors, from separate fits and from a joint one."""
    separate = fit(X, Y, domain)
    monkeypatch.setattr(panel_fitter, "MIN_WORK", 0)
    return [np.square(model.coef_.T - coef).sum(axis=0) for model in (separate, fit(X, Y, domain))]


@pytest.mark.parametrize("n_features", [150, 400])
def test_a_joint_fit_finds_a_few_strong_features_beside_dense_responses(monkeypatch, n_features):
    X, _, domain = draw(n_source=120, n_features=n_features)
    rng = np.random.default_rng(1)
    coef = rng.standard_normal((n_features, 10)) / np.sqrt(n_features)
    coef[:, :5] = 0.6 * (np.arange(n_features) < 4)[:, None]
    Y = X.to_numpy() @ coef + 0.5 * rng.standard_normal((len(X), 10))
    separate, joint = errors_of_both(monkeypatch, X, Y, domain, coef)
    assert joint[:5].mean() < 0.05 * np.square(coef[:, 0]).sum()
    assert joint[5:].mean() < 1.1 * separate[5:].mean()


def test_a_joint_fit_resists_outliers_and_keeps_extremes_that_the_features_explain(monkeypatch):
    X, _, domain = draw(n_source=150, n_features=10)
    rng = np.random.default_rng(2)
    X, coef = np.exp(X), rng.standard_normal((10, 10))
    Y = X.to_numpy() @ coef + rng.standard_normal((len(X), 10)) * rng.choice(
        [1, 1, 1, 1, 1, 1, 1, 30], (len(X), 10)
    )
    separate, joint = errors_of_both(monkeypatch, X, Y, domain, coef)
    assert joint.mean() < 2 * separate.mean()


def test_a_joint_fit_holds_one_copy_of_the_features(jointly):
    rng, domain = np.random.default_rng(0), np.repeat(["own", *map(str, range(40))], [30] + [100] * 40)
    X = rng.standard_normal((len(domain), 500))
    Y = X[:, :50] @ rng.standard_normal((50, 10)) + rng.standard_normal((len(X), 10))
    fit(*draw(n_responses=10))  # loads the libraries
    tracemalloc.start()
    fit(X, Y, domain)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2.5 * X.nbytes
