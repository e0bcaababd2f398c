"""Arrays and data frames as users bring them, for every linear regressor."""

import warnings

import numpy as np
import omicferry as of
import pandas as pd
import pytest
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

TRANSFER = [of.TransPNLR, of.TransPtLR, of.TransferRegressor]
every = pytest.mark.parametrize("estimator", [of.PNLR, of.PtLR, *TRANSFER])
transfers = pytest.mark.parametrize("estimator", TRANSFER)


def fit(estimator, data, X=None, y=None, **settings):
    X, y = data.X if X is None else X, data.y if y is None else y
    if estimator in TRANSFER:
        model = estimator(**{"target": "target", "random_state": 0} | settings)
        return model.fit(X, y, sample_domain=data.sample_domain)
    return estimator(random_state=0, **settings).fit(X[:60], y[:60])


@every
def test_features_are_matched_by_name(estimator, cohorts):
    model, X = fit(estimator, cohorts), cohorts.X
    np.testing.assert_array_equal(model.predict(X[X.columns[::-1]].assign(note="a")), model.predict(X))
    assert model.predict(X[:1]).shape == (1,)
    with pytest.raises(of.InputError, match="g7"):
        model.predict(X.drop(columns="g7"))


@every
def test_a_nearly_silent_gene_cannot_blow_up_a_prediction(estimator, cohorts):
    X = cohorts.X.assign(g2=cohorts.X.g2 * 0.004)
    model, loud = fit(estimator, cohorts, X), X[:1].assign(g2=13.0)
    with pytest.warns(of.DataWarning, match="g2"):
        assert abs(model.predict(loud)[0]) < 3 * np.abs(cohorts.y).max()
    assert abs(model.set_params(clip=False).predict(loud)[0]) > 100


@every
def test_constant_and_identical_genes_are_named(estimator, cohorts):
    X = cohorts.X.assign(twin=cohorts.X.g1, flat=np.where(cohorts.in_target, 0.1, cohorts.y))
    X.loc[cohorts.sample_domain == "source_1", "g2"] = 5.0
    with pytest.warns(of.DataWarning, match="flat"):
        model = fit(estimator, cohorts, X)
    assert np.isfinite(model.coef_).all()
    assert "flat" in model.unused_features_
    assert model.coef_[-1] == 0
    assert model.score(X[:60], cohorts.y[:60]) > 0.6


@every
def test_nearly_constant_and_constant_responses(estimator, cohorts):
    model = estimator(random_state=0).fit(cohorts.X[:10], [0] * 9 + [3])
    assert np.abs(model.predict(cohorts.X[:10])).max() <= 3
    with pytest.raises(of.InputError, match=r"constant.*'target'" if estimator in TRANSFER else "constant"):
        fit(estimator, cohorts, y=np.where(cohorts.in_target, 2.0, cohorts.y))


def test_a_mostly_zero_response_does_not_collapse_the_t_fit(cohorts):
    y = np.maximum(cohorts.y[:60] - np.quantile(cohorts.y[:60], 0.65), 0)
    robust, plain = (fit(estimator, cohorts, y=y) for estimator in (of.PtLR, of.PNLR))
    assert robust.score(cohorts.X[:60], y) > 0.5 * plain.score(cohorts.X[:60], y) > 0


@every
@pytest.mark.parametrize(("factor", "shift"), [(1e-8, 0), (1e8, 0), (1, 1e6)])
def test_units_do_not_matter(estimator, factor, shift, cohorts):
    plain = fit(estimator, cohorts)
    new_y = fit(estimator, cohorts, y=cohorts.y * factor + shift)
    new_x = fit(estimator, cohorts, X := cohorts.X.assign(g0=cohorts.X.g0 * factor + shift))
    expected = plain.predict(cohorts.X)
    np.testing.assert_allclose((new_y.predict(cohorts.X) - shift) / factor, expected, atol=1e-5)
    np.testing.assert_allclose(new_x.predict(X), expected, atol=1e-5)
    assert getattr(new_y, "sources_", 0) == getattr(new_x, "sources_", 0) == getattr(plain, "sources_", 0)


@transfers
def test_a_source_in_other_units_still_helps(estimator, cohorts):
    odd = cohorts.sample_domain == cohorts.transferable[0]
    X = cohorts.X.mask(pd.Series(odd), cohorts.X * 50 + np.arange(30), axis=0)
    model = fit(estimator, cohorts, X, np.where(odd, cohorts.y * 1000 - 7, cohorts.y))
    assert cohorts.transferable[0] in model.sources_
    # The factors between the units are estimated, so the fit is near that in shared units.
    assert np.linalg.norm(model.coef_ - fit(estimator, cohorts).coef_) < 0.2 * np.linalg.norm(model.coef_)


@every
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (np.inf, "infinity")])
def test_missing_values_are_located(estimator, value, word, cohorts):
    X, y = cohorts.X.copy(), cohorts.y.copy()
    X.loc[4, "g9"] = y[7] = value
    if (estimator, word) != (of.TransferRegressor, "NaN"):  # which it accepts
        with pytest.raises(of.InputError, match=f"{word} at row 4, column 'g9'.*Impute"):
            fit(estimator, cohorts, X)
    with pytest.raises(of.InputError, match="row 7"):
        fit(estimator, cohorts, y=y)


@transfers
def test_cohort_labels_are_checked(estimator, cohorts):
    with pytest.raises(of.InputError, match=r"Did you mean 'target'.*source_3"):
        fit(estimator, cohorts, target="Targ")
    with pytest.raises(of.InputError, match="no `sample_domain`"):
        estimator("target").fit(cohorts.X, cohorts.y)
    with pytest.raises(of.InputError, match="without a `target`"):
        fit(estimator, cohorts, target=None)
    cohorts.sample_domain = [None, *cohorts.sample_domain[1:]]
    with pytest.raises(of.InputError, match="`sample_domain` is missing in 1 row"):
        fit(estimator, cohorts)


@transfers
def test_unusable_sources_get_a_reason(estimator, cohorts):
    cohorts.sample_domain[-3:] = "tiny"
    with pytest.warns(of.DataWarning, match="source_1"):
        model = fit(estimator, cohorts, y=np.where(cohorts.sample_domain == "source_1", 1.0, cohorts.y))
    report = model.source_report_.set_index("source")
    assert report.reason[["tiny", "source_1"]].tolist() == ["fewer than 10 rows", "constant response"]
    assert not report.used[["tiny", "source_1"]].any()


@transfers
def test_no_source_and_one_feature(estimator, cohorts):
    alone = estimator("target").fit(cohorts.X[:60], cohorts.y[:60], sample_domain=cohorts.sample_domain[:60])
    assert alone.sources_ == []
    assert alone.score(cohorts.X[:60], cohorts.y[:60]) > 0.6
    assert fit(estimator, cohorts, cohorts.X[["g1"]]).coef_[0] > 0


@every
def test_an_unpenalised_feature_stays(estimator, cohorts):
    X = cohorts.X.assign(age=np.random.default_rng(0).uniform(20, 80, len(cohorts.y)))
    model = fit(estimator, cohorts, X, penalty_factor={"age": 0, "g0": np.inf})
    assert "age" in model.selected_features_
    assert "g0" not in model.selected_features_
    assert getattr(model, "coef_path_", model.coef_[None])[:, -1].all()


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


@every
@pytest.mark.parametrize("form", [np.float32, np.int32, read_only, np.asfortranarray, sparse.csr_array])
def test_array_types_give_the_float64_result(estimator, form, cohorts):
    X = np.round(cohorts.X.to_numpy() * 3)
    np.testing.assert_array_equal(fit(estimator, cohorts, form(X)).coef_, fit(estimator, cohorts, X).coef_)


@transfers
def test_threads_do_not_change_the_result(estimator, cohorts):
    np.testing.assert_array_equal(fit(estimator, cohorts, n_jobs=2).coef_, fit(estimator, cohorts).coef_)


def test_an_iteration_cap_gives_one_warning(cohorts):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fit(of.TransPtLR, cohorts, max_iter=1)
    assert [warning.category for warning in caught] == [ConvergenceWarning]
    assert "solves. Raise `max_iter`" in str(caught[0].message)


@pytest.mark.parametrize("setting", [{"alpha": -1}, {"l1_ratio": 2}, {"cv": 1}, {"rule": "best"}, {"df": 0}])
def test_bad_settings_are_named(setting, cohorts):
    with pytest.raises(of.InputError, match=next(iter(setting))):
        fit(of.PtLR, cohorts, **setting)


def test_a_response_that_is_still_among_the_features_is_refused(cohorts):
    X = cohorts.X.assign(time=np.exp(cohorts.y), event=1)
    for model, y in [
        (of.PNLR(), X.g0),
        (of.TransferRegressor(), X[["g0", "g1"]]),
        (of.TransferSurvival(), X[["time", "event"]]),
    ]:
        with pytest.raises(of.InputError, match="is the response itself"):
            model.fit(X, y)


def test_whole_numbers_are_ids_unless_they_count_the_rows(cohorts):
    X, y = cohorts.X.sample(frac=1, random_state=0), pd.Series(cohorts.y)
    positional = of.PNLR(alpha=0.1).fit(X, y)
    np.testing.assert_array_equal(positional.coef_, of.PNLR(alpha=0.1).fit(X, cohorts.y).coef_)
    with pytest.raises(of.InputError, match="in another order"):
        of.PNLR().fit(X.set_axis(X.index + 5000), y.set_axis(y.index + 5000))


def test_one_row_of_a_table_is_predicted_by_its_names(cohorts):
    X = cohorts.X.iloc[:, :3].assign(sex=np.resize(["f", "m"], len(cohorts.y)))
    model = of.TransferRegressor(random_state=0).fit(X, cohorts.y)
    np.testing.assert_allclose(model.predict(X.iloc[1, ::-1]), model.predict(X.iloc[[1]]))
