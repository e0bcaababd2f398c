"""What borrowing does in the recommended estimators, and in Pan et al.'s where they share the code."""

import numpy as np
import omicferry as of
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from omicferry.linear.recommended import condensing, fitter
from outcomes import FAMILIES, draw, estimator, respond
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import r2_score, roc_auc_score

transfers = pytest.mark.parametrize("kind", [of.TransferRegressor, of.TransPNLR, of.TransPtLR])


def fit(data, model=None, **extra):
    model = model or of.TransferRegressor("target", random_state=0)
    return model.fit(data.X, data.y, sample_domain=data.sample_domain, **extra)


def error(data, model):
    return of.metrics.estimation_error(data.coef, model.coef_)


def stacked(n_target=100, n_source=300, n_sources=2):
    return np.repeat(np.arange(n_sources + 1), [n_target] + [n_source] * n_sources)


def test_it_beats_trans_ptlr_and_finds_the_sources_and_features():
    ratios = []
    for seed in range(8):
        data = of.simulate.regression(5, 10, "gross", random_state=seed)
        model = fit(data)
        assert set(model.sources_) >= set(data.transferable)
        assert model.source_report_.set_index("source").share.drop(data.transferable).sum() < 0.02
        assert set(model.selected_features_) >= {f"x{j}" for j in range(16)}
        ratios.append(error(data, model) / error(data, fit(data, of.TransPtLR("target", random_state=0))))
    assert np.mean(ratios) < 0.7


def test_useless_sources_do_no_harm():
    draws = [of.simulate.regression(0, 20, "normal", random_state=seed) for seed in range(6)]
    lasso = [error(data, of.PNLR(random_state=0).fit(data.X[:150], data.y[:150])) for data in draws]
    assert np.mean([error(data, fit(data)) for data in draws]) < 1.05 * np.mean(lasso)


@transfers
def test_a_rejected_source_leaves_no_trace(kind, cohorts):
    noise = ~np.isin(cohorts.sample_domain, ["target", *cohorts.transferable])
    cohorts.X[noise] *= np.linspace(0.5, 4, 30)
    model = fit(cohorts, kind("target", random_state=0))
    without = kind("target", random_state=0)
    without.fit(cohorts.X[~noise], cohorts.y[~noise], sample_domain=cohorts.sample_domain[~noise])
    assert model.sources_ == without.sources_ != []
    np.testing.assert_allclose(
        [model.intercept_, *model.coef_], [without.intercept_, *without.coef_], atol=1e-9
    )
    np.testing.assert_array_equal(model.feature_range_, without.feature_range_)


def test_each_source_has_its_share_in_words(cohorts):
    report = fit(cohorts).source_report_
    assert 0.3 < report.share.sum() < 1
    assert report.used.equals(report.share > 0)
    for row in report[report.used].itertuples():
        assert row.reason == f"supplies {row.share:.0%} of the model"


def test_no_fold_learns_from_the_donors_that_it_tests(cohorts, monkeypatch):
    """Their rows may move the few variances that all folds share, but not a fold's prediction for them."""
    found, blend = [], fitter.blend
    monkeypatch.setattr(fitter, "blend", lambda *fits: found.append(fits) or blend(*fits))
    rng, donor = np.random.default_rng(0), np.arange(300) % 60
    X = rng.standard_normal((60, 200))[donor] + 0.05 * rng.standard_normal((300, 200))
    y = rng.standard_normal(60)[donor] + 0.05 * rng.standard_normal(300)  # each source repeats the target
    model = of.TransferRegressor(0, "gaussian", random_state=0)
    model.fit(X, y, sample_domain=np.arange(300) // 60, groups=donor)
    dense, sparse = found[-1]
    assert len(found) == 2  # the sources were fitted, as they do agree
    for lanes in (dense.fold_coef, sparse.lasso[1:, :, None], sparse.refit[1:, :, None]):
        assert r2_score(dense.cohort.y, dense.cohort.held_out(lanes)) < 0.2


@transfers
def test_a_rare_allele_keeps_its_effect(kind):
    effects = []
    for seed in range(8):
        rng, domain = np.random.default_rng(seed), stacked(150)
        frequency = np.where(domain[:, None] == 0, np.r_[0.04, rng.uniform(0.05, 0.5, 19)], 0.4)
        X = rng.binomial(2, frequency).astype(float)
        y = X[:, :3] @ [1, 0.5, -0.5] + rng.standard_normal(len(X))
        effects.append(kind(0, "all", random_state=0) if kind is not of.TransferRegressor else kind(0))
        effects[-1] = effects[-1].fit(X, y, sample_domain=domain).coef_[0]
    # Step 2 of Pan et al. shrinks towards the sources' lasso, which is itself shrunk.
    assert np.mean(effects) == pytest.approx(1, rel=0.1 if kind is of.TransferRegressor else 0.2)


@transfers
@pytest.mark.parametrize("n_features", [1, 3, 40])
def test_a_feature_that_varies_less_in_the_target_is_not_inflated(kind, n_features):
    effects = []
    for seed in range(6):
        rng, domain = np.random.default_rng(seed), stacked()
        X = rng.standard_normal((len(domain), n_features))
        X[domain == 0, 0] /= 10
        y = 0.6 * X[:, :3].sum(axis=1) + rng.standard_normal(len(X))
        effects.append(kind(0, random_state=0).fit(X, y, sample_domain=domain).coef_[0])
    # With one feature, a target that rejects its sources has an error of about 1 by itself.
    assert (np.median(effects) if n_features == 1 else np.mean(effects)) < 0.75
    assert n_features == 1 or kind is not of.TransferRegressor or np.mean(effects) > 0.5


@pytest.mark.parametrize("family", ["t", "binomial", "cox"])
def test_sources_on_another_platform_are_rescaled(family):
    domain, errors = stacked(80), []
    for seed in range(4):
        X, y, coef = draw(family, len(domain), 30, seed)
        gains = np.exp(np.random.default_rng(seed).normal(0, 0.8, 30))
        other = np.where(domain[:, None] == 0, X, X * gains + 5)
        fits = (estimator(family, target=0).fit(values, y, sample_domain=domain) for values in (X, other))
        errors.append([of.metrics.estimation_error(coef, model.coef_) for model in fits])
    shared, rescaled = np.mean(errors, axis=0)
    assert rescaled < shared + 0.05


@pytest.mark.parametrize("kind", [of.TransferRegressor, of.TransPtLR])
def test_a_response_of_mostly_zeros_keeps_its_mean(kind):
    X, latent, _ = draw("gaussian", 2700, 20, 0)
    y, domain = np.maximum(latent - np.quantile(latent, 0.8), 0), stacked()
    plain = of.TransferRegressor(0, "gaussian") if kind is of.TransferRegressor else of.TransPNLR(0)
    robust, plain = (
        m.set_params(random_state=0).fit(X[:700], y[:700], sample_domain=domain) for m in (kind(0), plain)
    )
    assert robust.predict(X[:100]).mean() == pytest.approx(y[:100].mean(), rel=0.03)
    assert robust.score(X[700:], y[700:]) > plain.score(X[700:], y[700:]) - 0.01 > 0.05


@transfers
@pytest.mark.parametrize("row", [5, 100])
def test_one_cell_of_999_does_not_erase_its_gene(kind, row, cohorts):
    clean = fit(cohorts, kind("target", random_state=0))
    cohorts.X.iloc[row, 1] = 999
    with pytest.warns(of.DataWarning, match="count as missing in 1 feature: g1"):
        model = fit(cohorts, kind("target", random_state=0))
    assert model.coef_[1] == pytest.approx(clean.coef_[1], abs=0.2)
    assert model.feature_range_[1, 1] < 10


@transfers
@pytest.mark.filterwarnings("error")
def test_predict_does_not_cap_values_that_the_sources_cover(kind):
    X, _, coef = draw("gaussian", 700, 10, 0)
    X[:100, 0] /= 20
    y = respond("gaussian", 2 * X @ coef, np.random.default_rng(0))
    model = kind(0, random_state=0).fit(X, y, sample_domain=stacked())
    np.testing.assert_allclose(model.predict(X[100:]), X[100:] @ model.coef_ + model.intercept_)


@pytest.mark.parametrize("kind", [of.TransPNLR, of.TransPtLR])
def test_a_source_s_outlier_does_not_lift_the_cap_of_pan_s_estimators(kind):
    X, y, _ = draw("gaussian", 700, 10, 0)
    X[:100, 0] /= 20
    X[200, 0] = 15.0
    model = kind(0, "all", random_state=0).fit(X, y, sample_domain=stacked())
    with pytest.warns(of.DataWarning, match="limited"):
        capped = model.predict(15 * np.eye(10)[:1])
    assert (capped - model.intercept_) / model.coef_[0] < 8


def test_an_allele_that_the_target_lacks_is_borrowed():
    X, _, coef = draw("gaussian", 700, 10, 0)
    X[:, 0] = np.random.default_rng(0).binomial(2, 0.3, 700) * (stacked() > 0)
    y = respond("gaussian", 2 * X @ coef, np.random.default_rng(1))
    assert of.TransferRegressor(0).fit(X, y, sample_domain=stacked()).coef_[0] == pytest.approx(1, abs=0.25)


def test_an_unpenalised_covariate_borrows_and_does_not_separate():
    rng, domain = np.random.default_rng(0), stacked(60, 500)
    X = pd.DataFrame(rng.standard_normal((len(domain), 10))).add_prefix("g")
    X["carrier"] = np.where(domain == 0, np.arange(len(X)) == 0, rng.random(len(X)) < 0.2).astype(float)
    y = rng.binomial(1, expit(X.g0 - X.g1 + 1.5 * X.carrier))
    y[0] = 0
    model = of.TransferClassifier(0, penalty_factor={"carrier": 0}).fit(X, y, sample_domain=domain)
    alone = of.TransferClassifier(penalty_factor={"carrier": 0}).fit(X[:60], y[:60])
    assert model.coef_[-1] == pytest.approx(1.5, abs=0.6)
    assert -4 < alone.coef_[-1] < 0
    for found in (model, alone):
        assert not found.summary().p_value.carrier < 0.05


@pytest.mark.parametrize("family", ["binomial", "t", "cox"])
@pytest.mark.parametrize("strength", [0, 1, 2])
def test_few_noise_sources_are_used(family, strength):
    used, domain = [], stacked(60, 150, 4)
    for seed in range(12):
        X, _, coef = draw(family, len(domain), 30, seed)
        y = respond(family, strength * X @ coef * (domain == 0), np.random.default_rng(seed + 100))
        used += estimator(family, target=0).fit(X, y, sample_domain=domain).source_report_.used.tolist()
    assert np.mean(used) < 0.25


@pytest.mark.parametrize("kind", [of.TransferRegressor, of.TransPNLR, of.PtLR])
def test_a_model_with_an_offset_needs_one_to_predict(kind, tmp_path):
    X, y, _ = draw("gaussian", 50, 5, 0)
    of.save(kind().fit(X, y, offset=X[:, 4]), tmp_path / "model.npz")
    model = of.load(tmp_path / "model.npz")
    with pytest.raises(of.InputError, match="fitted with an `offset`"):
        model.predict(X)
    np.testing.assert_allclose(model.predict(X, X[:, 4]) - model.predict(X, np.zeros(50)), X[:, 4])


def test_overdispersed_counts_are_not_overfitted():
    errors = []
    for seed in range(3):
        rng, (X, _, coef) = np.random.default_rng(seed), draw("poisson", 260, 100, seed)
        y = rng.poisson(80 * np.exp(X @ coef / 2) * rng.gamma(2, 1 / 2, 260))
        model = estimator("poisson", target=0).fit(X, y, sample_domain=stacked(60, 100))
        errors.append(of.metrics.estimation_error(coef / 2, model.coef_))
    assert np.mean(errors) < 0.7 * np.square(coef / 2).sum()


def test_poisson_offsets_are_exposures():
    X, _, coef = draw("poisson", 600, 30, 0)
    exposure = np.random.default_rng(1).uniform(0.1, 20, 600) * np.exp(X[:, 5])
    y = np.random.default_rng(2).poisson(exposure * np.exp(X @ coef))
    model = estimator("poisson", target=0)
    model.fit(X, y, sample_domain=np.arange(600) // 100, offset=np.log(exposure))
    np.testing.assert_allclose([*model.coef_, model.intercept_], [*coef, 0], atol=0.08)
    np.testing.assert_allclose(model.predict(X, np.log(exposure)), exposure * model.predict(X, np.zeros(600)))


@pytest.mark.parametrize("classes", [("no", "yes"), (False, True)])
def test_two_cases_among_66_keep_their_labels(classes, cohorts):
    y = np.array(classes)[(cohorts.y > np.sort(cohorts.y[:66])[-3]).astype(int)]
    domain = np.arange(len(y)) < 66
    model = of.TransferClassifier(True).fit(cohorts.X, y, sample_domain=domain)
    assert set(model.predict(cohorts.X)) <= set(classes)
    y[np.argmax(cohorts.y[:66])] = classes[0]
    with pytest.raises(of.InputError, match=r"65 of class .* and 1 of class"):
        model.fit(cohorts.X, y, sample_domain=domain)


@given(st.integers(0, 1000))
def test_unpenalised_features_are_not_shrunk(seed):
    X, y, _ = draw("gaussian", 40, 10, seed)
    model = estimator("gaussian", penalty_factor=[0, 0] + [np.inf] * 8).fit(X, y)
    np.testing.assert_allclose(
        [model.intercept_, *model.coef_[:2]], sm.OLS(y, sm.add_constant(X[:, :2])).fit().params
    )
    assert model.selected_features_ == ["x0", "x1"]


@pytest.mark.parametrize("family", ["binomial", "poisson", "t"])
def test_with_nothing_penalised_the_fit_is_maximum_likelihood(family):
    X, y, _ = draw(family, 200, 4, 0)
    model = estimator(family, penalty_factor=[0] * 4).fit(X, y)
    if family == "t":
        theirs = of.PtLR(alpha=0).fit(X, y)  # which is checked against statsmodels
        expected = [theirs.intercept_, *theirs.coef_]
    else:
        expected = sm.GLM(y, sm.add_constant(X), getattr(sm.families, family.title())()).fit().params
    np.testing.assert_allclose([model.intercept_, *model.coef_], expected, atol=1e-6)


def test_a_few_dozen_labels_do_not_undo_a_like_source():
    aurocs = []
    for seed in range(6):
        data = of.simulate.cohort(2, n2=230, random_state=seed)
        tested = (data.sample_domain == "AA") & (np.cumsum(data.sample_domain == "AA") > 30)
        X, y, domain = data.X[~tested], data.y[~tested], data.sample_domain[~tested]
        ours = of.TransferClassifier("AA", random_state=0).fit(X, y, sample_domain=domain)
        source = LogisticRegression(C=0.01).fit(X[domain == "EA"], y[domain == "EA"])
        aurocs.append(
            [roc_auc_score(data.y[tested], m.decision_function(data.X[tested])) for m in (ours, source)]
        )
    ours, source = np.mean(aurocs, axis=0)
    assert ours > source - 0.04


def test_cohorts_may_differ_greatly_in_class_balance():
    rng = np.random.default_rng(0)
    X, domain = rng.standard_normal((840, 20)), np.repeat(["target", "source"], [40, 800])
    y = rng.random(840) < expit(X[:, :8].sum(axis=1) / 2 - 4.5 * (domain == "source"))
    model = of.TransferClassifier("target", random_state=0).fit(X, y, sample_domain=domain)
    assert 0.25 < model.coef_[:8].mean() < 0.75


@pytest.mark.parametrize(("gap", "n_target", "error"), [(0.0, 12, 0.45), (-3.0, 200, 0.35)])
def test_a_classifier_borrows_its_intercept_only_where_the_target_cannot_tell(gap, n_target, error):
    found, domain = [], stacked(n_target, 300, 2)
    for seed in range(8):
        rng = np.random.default_rng(seed)
        X = rng.standard_normal((len(domain), 5))
        y = rng.random(len(X)) < expit(X[:, 0] + gap * (domain == 0))
        found.append(of.TransferClassifier(0, random_state=0).fit(X, y, sample_domain=domain).intercept_)
    assert np.sqrt(np.mean(np.square(np.array(found) - gap))) < error


def test_condensed_features_keep_strong_effects_covariates_and_loans(monkeypatch):
    for name, value in {"MAX_WORK": 0, "MIN_COLUMNS": 30}.items():
        monkeypatch.setattr(condensing, name, value)
    X, y, coef = draw("gaussian", 700, 90, 0)
    model = estimator("t", target=0, penalty_factor=[1] * 89 + [0], external={"paper": coef})
    model.fit(X, y, sample_domain=stacked())
    assert model.sources_ == [1, 2, "paper"]
    assert of.metrics.estimation_error(coef, model.coef_) < 0.05


@pytest.mark.parametrize(("n_effects", "is_condensed"), [(3, True), (300, False)])
def test_features_are_not_condensed_if_that_loses_thin_signal(monkeypatch, n_effects, is_condensed):
    rng, domain = np.random.default_rng(0), stacked(50, 400, 2)
    X = rng.standard_normal((len(domain), 300))
    y = X[:, :n_effects].sum(axis=1) / np.sqrt(n_effects) + rng.standard_normal(len(X))
    whole = estimator("gaussian", target=0).fit(X, y, sample_domain=domain).coef_
    for name, value in {"MAX_WORK": 0, "MIN_COLUMNS": 30}.items():
        monkeypatch.setattr(condensing, name, value)
    coef = estimator("gaussian", target=0).fit(X, y, sample_domain=domain).coef_
    assert np.array_equal(coef, whole) != is_condensed
    assert np.corrcoef(coef, whole)[0, 1] > 0.98


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.filterwarnings("ignore::omicferry.DataWarning")
@given(st.integers(8, 40), st.integers(3, 50), st.integers(0, 3), st.booleans(), st.integers(0, 1000))
def test_awkward_small_inputs_give_finite_results(family, n_target, n_features, n_sources, donors, seed):
    rng, domain = np.random.default_rng(seed), stacked(n_target, 12, n_sources)
    X, y, _ = draw(family, len(domain), n_features, seed)
    X[:, rng.random(n_features) < 0.2] = 1.0
    X[rng.random(X.shape) < 0.1] = np.nan
    model = estimator(family, target=0, penalty_factor=rng.choice([0, 1, 1, 1, 3, np.inf], n_features))
    try:
        model.fit(
            X,
            y,
            rng.integers(1, 3, len(X)),
            sample_domain=domain,
            groups=rng.integers(20, size=len(X)) if donors else None,
        )
    except of.InputError as refusal:
        assert "Cross-validation" in str(refusal) or "nothing to predict" in str(refusal)
    else:
        assert np.isfinite(model._linear_predictor(X, None)).all()
        assert model.n_rows_ < 10 or not (model.summary().std_error <= 0).any()


def test_a_target_too_small_for_a_model_keeps_a_source_with_weak_signal():
    used, domain = [], stacked(16, 150, 1)
    for seed in range(10):
        X, _, coef = draw("binomial", len(domain), 30, seed)
        y = respond("binomial", 0.15 * X @ coef, np.random.default_rng(seed + 100))
        used += estimator("binomial", target=0).fit(X, y, sample_domain=domain).source_report_.used.tolist()
    assert np.mean(used) >= 0.8


def test_one_useful_source_is_found_among_nine_with_effects_of_their_own():
    wrong, domain = 0, stacked(100, 120, 10)
    for seed in range(5):
        rng = np.random.default_rng(seed)
        X, coef = (
            rng.standard_normal((len(domain), 80)),
            rng.normal(0, 0.7, (11, 80)) * (rng.random((11, 80)) < 0.2),
        )
        coef[1] = coef[0]
        y = (X * coef[domain]).sum(axis=1) + rng.standard_normal(len(X))
        sources = estimator("gaussian", target=0).fit(X, y, sample_domain=domain).sources_
        assert 1 in sources
        wrong += len(sources) - 1
    assert wrong <= 2
