import numpy as np
import omicferry as of
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer


def run(data, **settings):
    settings = {
        "target": "target",
        "methods": ["trans-ptlr"],
        "by_source": False,
        "random_state": 0,
    } | settings
    return of.compare(data.X, data.y, sample_domain=data.sample_domain, **settings)


def test_summary_follows_from_the_held_out_predictions(cohorts):
    result = run(cohorts, methods=None, groups=cohorts.donor)
    held_out, summary = result.predictions, result.summary
    assert held_out["sample"].tolist() == list(range(60))
    mse = held_out[summary.index].sub(held_out.observed, axis=0).pow(2).mean()
    np.testing.assert_allclose(summary.relative_error, mse / mse["pnlr"])
    assert ((summary.low <= summary.relative_error) & (summary.relative_error <= summary.high)).all()
    assert set(result.sources.source) == {"source_1", "source_2", "source_3"}


def test_a_test_donor_informs_nothing(cohorts):
    for row in range(60):  # whichever rows share the donor's fold, they need imputing
        cohorts.X.iloc[row, row % 30] = np.nan
    with pytest.warns(of.DataWarning):
        before = run(cohorts, groups=cohorts.donor).predictions
    changed = cohorts.donor == 40
    cohorts.y[changed] += 100
    cohorts.X[changed] *= 1.5
    with pytest.warns(of.DataWarning):
        after = run(cohorts, groups=cohorts.donor).predictions
    same_fold = (before.fold == before.fold[40]) & (before.index != 40)
    assert before[same_fold].equals(after[same_fold])
    assert not before["pnlr"].equals(after["pnlr"])


def test_missing_rows_are_dropped_and_counted(cohorts):
    cohorts.y[0], cohorts.X.iloc[1, :10], cohorts.X.iloc[2, 0] = np.nan, np.nan, np.nan
    cohorts.sample_domain = np.array([*cohorts.sample_domain[:-2], None, None])
    with pytest.warns(of.DataWarning):
        result = run(cohorts)
    assert result.summary.n.tolist() == [58, 58]
    for phrase in (
        "1 row with no response",
        "2 rows with no cohort",
        "1 row with over 20%",
        "1 missing cell",
    ):
        assert phrase in " ".join(result.notes)


def test_several_targets_are_tested_by_wilcoxon(cohorts):
    result = run(
        cohorts, target=list(dict.fromkeys(cohorts.sample_domain)), methods={"ridge": Ridge()}, cv=KFold(3)
    )
    ratios = result.by_target.query("method == 'ridge'").relative_error
    assert result.tests.p_value[0] == pytest.approx(stats.wilcoxon(ratios - 1).pvalue)
    assert result.summary.relative_error["ridge"] == pytest.approx(stats.gmean(ratios))


def test_a_transfer_estimator_gets_its_sources_inside_other_estimators(cohorts):
    model = of.TransPNLR(sources=cohorts.transferable)
    methods = {
        "bare": model,
        "pipeline": make_pipeline(FunctionTransformer(), model),
        "search": GridSearchCV(model, {"rule": ["min"]}, cv=of.TargetKFold(2, "target")),
    }
    result = run(cohorts, methods=methods, groups=cohorts.donor, cv=2)
    assert result.summary.source_effect.bare < 0.95
    for name in ("pipeline", "search"):
        pd.testing.assert_series_equal(
            result.summary.loc[name], result.summary.loc["bare"], check_names=False
        )
    assert set(result.sources.query("method == 'pipeline' and share_used == 1").source) == {
        *cohorts.transferable
    }


def test_a_method_may_be_named_like_a_bookkeeping_column(cohorts, tmp_path):
    clashing = ["target", "observed", "fold", "sample", "source", "target_prediction"]
    settings = {"target": ["target", "source_1"], "cv": 2}
    plain = run(cohorts, methods={"plain": "trans-pnlr"}, **settings)
    result = run(cohorts, methods=dict.fromkeys(clashing, "trans-pnlr"), **settings)
    assert result.summary.loc[clashing].set_axis(["plain"] * 6).equals(plain.summary.loc[["plain"] * 6])
    kept = plain.predictions.drop(columns="plain")
    assert result.predictions[kept.columns].equals(kept)
    assert result.predictions.shape[1] == kept.shape[1] + len(clashing)
    assert result.predictions.observed_prediction.equals(plain.predictions.plain)
    of.write_report(result, tmp_path / "page.html")
    assert "observed_prediction" in (tmp_path / "page.html").read_text()


def test_many_fits_give_one_warning_and_threads_change_nothing(cohorts):
    cohorts.X["flat"] = 1.0
    with pytest.warns(of.DataWarning, match="flat.*14 other fits") as caught:
        threaded = run(cohorts, n_jobs=2)
    assert len(caught) == 1
    with pytest.warns(of.DataWarning):
        assert threaded.summary.equals(run(cohorts).summary)


def test_figures_show_the_results(cohorts):
    result = run(cohorts)
    labels = [label.get_text() for label in result.plot().axes[0].get_yticklabels()]
    assert labels == ["pnlr", "trans-ptlr"]
    model = of.TransPtLR("target").fit(cohorts.X, cohorts.y, sample_domain=cohorts.sample_domain)
    np.testing.assert_array_equal(
        of.plots.cv_curve(model).axes[0].lines[0].get_ydata(), model.cv_results_.loss
    )
    for draw in (of.plots.sources, of.plots.residuals, of.plots.coefficients):
        assert draw(model)._repr_png_().startswith(b"\x89PNG")


def test_the_response_cannot_be_a_feature(cohorts):
    settings = {"sample_domain": cohorts.sample_domain, "target": "target"}
    for y in (cohorts.X.g3.to_numpy(), np.exp(cohorts.X.g3)):
        with pytest.raises(of.InputError, match="g3 is the response itself"):
            of.compare(cohorts.X, y, **settings)
    namesake = pd.Series(cohorts.y, name="g3")  # such as a gene's protein
    assert len(of.compare(cohorts.X, namesake, methods="ptlr", **settings).summary) == 2


def test_samples_in_another_order_are_refused(table):
    table = table.set_index("sample")
    X, y = table.loc[:, "g0":], table.y.sort_values()
    with pytest.raises(of.InputError, match="`y` has the samples of `X` in another order"):
        of.compare(X, y, sample_domain=table.tissue, target="target")
    with pytest.raises(of.InputError, match="`sample_domain` has the samples"):
        of.TransPNLR("target").fit(X, table.y, sample_domain=table.tissue.sort_values())


def test_the_verdict_credits_the_sources_and_not_the_model():
    rng = np.random.default_rng(0)
    X, domain = rng.standard_normal((300, 80)), np.repeat(["target", "noise"], 150)
    X += rng.standard_normal((300, 1))
    y = np.where(domain == "target", X @ rng.normal(0.1, 0.05, 80), 0) + rng.standard_normal(300)
    settings = {"target": "target", "methods": "transfer", "random_state": 0}
    result = of.compare(X, y, sample_domain=domain, **settings)
    alone = of.compare(X[:150], y[:150], sample_domain=domain[:150], **settings).summary.mse.transfer
    row = result.summary.loc["transfer"]
    assert row.source_effect == pytest.approx(row.mse / alone)
    assert row.high < 1 <= row.source_high
    assert not result.findings()[0].startswith("Transfer helped")
    assert np.isnan(result.summary.source_effect.pnlr)


def test_findings_show_small_ratios_and_a_ruined_reference(cohorts):
    result = run(cohorts, methods=["pooled"])
    assert "overstate" not in str(result)
    result.summary.loc["pooled", ["relative_error", "low", "high"]] = 0.004, 0.00006, 0.4
    result.summary.loc["pnlr", "over_constant"] = 134
    assert "0.004 times PNLR's (95% interval 0.00006 to 0.40)" in str(result)
    assert "PNLR was 134.0 times that of a model without features" in str(result)


def test_the_rule_on_gappy_features_is_told_only_where_it_may_act(cohorts):
    for n_missing, may_act in [(1, False), (15, True)]:
        cohorts.X.iloc[:n_missing, 0] = np.nan
        with pytest.warns(of.DataWarning, match="will be imputed"):
            assert ("over 20%" in " ".join(run(cohorts, methods=["pooled"]).notes)) == may_act
