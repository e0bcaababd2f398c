"""`compare` in every family: its measures, its leaks, and its verdicts under their nulls."""

from pathlib import Path

import numpy as np
import omicferry as of
import pandas as pd
import pytest
from omicferry.comparisons.verdicts import by_discovery
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression, Ridge
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.stats.multitest import multipletests

FAMILIES = ("t", "binomial", "multinomial", "poisson", "cox")
COHORTS = np.repeat(["own", "like", "unlike"], [60, 400, 60])
COEF = pd.Series(np.resize([0.4, -0.4], 24)).add_prefix("g")


def response(rng, family, eta):
    time, followed = rng.exponential(np.exp(-eta)), rng.exponential(4, len(eta))
    return {
        "t": eta + rng.standard_normal(len(eta)),
        "binomial": np.where(rng.random(len(eta)) < expit(2 * eta), "ill", "fit"),
        "multinomial": np.array(["a", "b", "c"])[np.digitize(2 * eta + rng.logistic(size=len(eta)), [-2, 2])],
        "poisson": rng.poisson(np.exp(eta / 2 + 0.5)),
        "cox": np.c_[np.minimum(time, followed), time < followed],
    }[family]


def draw(family, seed=0, signal=1):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.standard_normal((len(COHORTS), len(COEF))), columns=COEF.index)
    y = response(rng, family, signal * (X @ COEF).to_numpy() * (COHORTS != "unlike"))
    return {"X": X, "y": y, "sample_domain": COHORTS, "family": family}


def run(data, **settings):
    usual = {"target": "own", "methods": "transfer", "by_source": False, "cv": 3, "random_state": 0}
    return of.compare(**usual | data | settings)


@pytest.mark.parametrize("family", FAMILIES)
def test_real_help_is_found_and_credited_to_its_source(family, tmp_path):
    result = run(draw(family, seed=1), methods=["sources-only", "pooled", "transfer"], by_source=True)
    assert result.verdict == result.summary.verdict.transfer == "helped"
    gains = result.sources.set_index("source")
    assert gains.source_effect.like < min(0.9, gains.source_effect.unlike)
    assert gains.verdict.unlike != "helped"
    of.write_report(result, tmp_path / "page.html")
    assert "Transfer helped" in (tmp_path / "page.html").read_text()
    assert result.plot().axes[1].get_legend().get_texts()[0].get_text() == "helped"


def test_weighted_measures_equal_scikit_learns():
    weight = np.random.default_rng(1).uniform(0.2, 3, len(COHORTS))
    own = {"sample_weight": weight[:60]}
    found = {
        family: run(draw(family), methods="pooled", sample_weight=weight)
        for family in ("t", "poisson", "binomial", "multinomial")
    }
    for family, column, measure in [
        ("t", "mse", metrics.mean_squared_error),
        ("t", "r2", metrics.r2_score),
        ("poisson", "deviance", metrics.mean_poisson_deviance),
        ("poisson", "r2", lambda *values, **by_row: metrics.d2_tweedie_score(*values, **by_row, power=1)),
        ("binomial", "auroc", metrics.roc_auc_score),
        ("binomial", "log_loss", metrics.log_loss),
    ]:
        rows = found[family].predictions
        assert found[family].summary[column].pooled == pytest.approx(
            measure(rows.observed, rows.pooled, **own)
        )
    rows, summary = found["multinomial"].predictions, found["multinomial"].summary
    chances = rows[["pooled:a", "pooled:b", "pooled:c"]]
    assert summary.auroc.pooled == pytest.approx(
        metrics.roc_auc_score(rows.observed, chances, multi_class="ovr", **own)
    )
    rows = found["binomial"].predictions
    slope = (
        LogisticRegression(C=1e9, tol=1e-8).fit(logit(rows[["pooled"]]), rows.observed, **own).coef_.item()
    )
    assert found["binomial"].summary.calibration_slope.pooled == pytest.approx(slope, abs=1e-3)


def test_survival_is_measured_by_the_partial_likelihood():
    result = run(draw("cox"), methods="pooled")
    rows, summary = result.predictions, result.summary.loc["pooled"]
    ours, alone = (PHReg(rows.observed, rows[[name]], rows.event) for name in ("pooled", "target-only"))
    gain = ours.loglike(np.ones(1)) - alone.loglike(np.ones(1))
    assert summary.source_effect == pytest.approx(np.exp(-2 * gain / rows.event.sum()))
    assert summary.calibration_slope == pytest.approx(ours.fit().params.item(), abs=1e-3)
    pairs = [
        (a, b) for a in rows.itertuples() for b in rows.itertuples() if a.event and a.observed < b.observed
    ]
    assert summary.concordance == pytest.approx(np.mean([a.pooled > b.pooled for a, b in pairs]))


@pytest.mark.parametrize("family", FAMILIES)
def test_noise_gets_no_verdict(family):
    assert [run(draw(family, seed, signal=0)).verdict for seed in range(3)] == ["unclear"] * 3


def test_intervals_hold_for_a_method_that_uses_every_source():
    summaries = [run(draw("t", seed, signal=0), methods={"pnlr": "pooled"}).summary for seed in range(30)]
    assert (pd.concat(summaries).verdict != "unclear").sum() <= 1
    assert (pd.concat(summaries).r2_low > 0).sum() <= 1


def test_an_unused_source_is_no_help():
    data = draw("t")
    result = run(data | {"sample_domain": np.where(np.arange(len(COHORTS)) < 5, "few", "own")})
    assert result.verdict == "unclear"
    assert result.summary.p_value.transfer == 1
    assert "predicted the same" in result.findings()[0]


@pytest.mark.parametrize("how", ["values", "ids"])
def test_a_source_that_holds_the_targets_rows_does_not_help(how):
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame(rng.standard_normal((50, 100))).add_prefix("g"), rng.standard_normal(50)
    if how == "ids":
        X = X.rename(index="s{}".format)
    again = X + 0.6 * rng.standard_normal(X.shape) if how == "ids" else X.round(2)
    data = {"X": pd.concat([X, again]), "y": np.tile(y, 2), "sample_domain": np.repeat(["own", "copy"], 50)}
    with pytest.warns(of.DataWarning, match="repeat one another"):
        summary = run(data, methods=["sources-only", "pooled", "transfer"]).summary
    assert "helped" not in set(summary.verdict)
    assert summary.r2.max() < 0.15


@pytest.mark.parametrize("family", ["binomial", "cox"])
def test_a_test_row_informs_no_baseline(family):
    data, folds = draw(family), [(np.arange(20, 60), np.arange(20))]
    data["X"].iloc[1, 0] = np.nan
    with pytest.warns(of.DataWarning):
        before = run(data, methods=None, cv=folds).predictions
    data["X"].iloc[0] *= 1.5
    data["y"][0] = data["y"][next(k for k in range(20) if np.any(data["y"][k] != data["y"][0]))]
    with pytest.warns(of.DataWarning):
        after = run(data, methods=None, cv=folds).predictions
    assert before[1:].equals(after[1:])


def test_an_external_source_lends_only_when_it_is_asked_to():
    data = draw("t")
    own = {"X": data["X"][:60], "y": data["y"][:60], "target": None}
    external = {"right": COEF, "wrong": COEF.sample(frac=1, random_state=0).set_axis(COEF.index)}
    result = run(own, external=external, methods=None, by_source=True)
    assert "pooled" not in result.summary.index
    assert result.summary.r2["sources-only"] > 0.3
    assert result.verdict == "helped"
    assert result.sources.verdict.tolist() == ["helped", "unclear"]
    inside = run(data, sources=[], methods={"mine": of.TransferRegressor(external=external)})
    assert inside.summary.source_effect.mine == pytest.approx(result.summary.source_effect.transfer)
    unnamed = run(own | {"X": own["X"].to_numpy()}, external={k: v.to_numpy() for k, v in external.items()})
    assert unnamed.summary.mse.transfer == pytest.approx(result.summary.mse.transfer)


def test_offsets_and_unpenalised_covariates_reach_every_method():
    data, methods = draw("t", signal=0), ["trans-pnlr", "target-only", "pooled", "transfer"]
    plain = run(data, methods=methods).summary
    shift = np.random.default_rng(1).normal(0, 3, len(COHORTS))
    moved = run(data | {"y": data["y"] + shift}, methods=methods, offset=shift).summary
    np.testing.assert_allclose(moved.mse, plain.mse, rtol=0.1)
    data["X"]["stage"] = np.resize(["I", "II", "III"], len(COHORTS))
    data["y"] += 8 * (data["X"].stage == "II").to_numpy()
    staged = run(data, methods=methods, penalty_factor={"stage": 0}).summary
    assert (staged.mse < 1.25 * plain.mse).all()


def test_the_family_follows_the_response():
    data = draw("binomial") | {"family": None, "methods": "target-only"}
    ill = data["y"] == "ill"
    results = [
        run(data | {"y": y}) for y in (data["y"], ill, 1.0 * ill, pd.Series(ill + 1, dtype="category"))
    ]
    assert {result.family for result in results} == {"binomial"}
    assert len({result.summary.auroc.item() for result in results}) == 1
    assert "set the family poisson" in run(data | {"y": draw("poisson")["y"]}).notes[0]


@pytest.mark.parametrize(
    ("family", "change", "message"),
    [
        ("cox", {"family": None}, "set `family` to cox"),
        ("t", {"family": "cox"}, "two columns"),
        ("t", {"family": "binomial"}, "2 to 50 classes"),
        ("t", {"family": "poisson"}, "negative"),
        ("t", {"target": None}, "needs `sample_domain` and `target`"),
        ("t", {"penalty_factor": {"g99": 0}}, "g99"),
        ("t", {"methods": {"mine": LogisticRegression()}}, "is a classifier"),
        ("binomial", {"methods": "ptlr"}, "needs a continuous response"),
        ("binomial", {"methods": {"mine": Ridge()}}, "predict_proba"),
        ("binomial", {"y": np.arange(len(COHORTS)) > 57}, "2 of class True"),
    ],
)
def test_a_mismatch_is_named(family, change, message):
    with pytest.raises(of.InputError, match=message):
        run(draw(family) | change)


def test_discoveries_follow_benjamini_and_hochberg_and_harms_do_not_ease_gains():
    p_values = np.array([0.001, 0.004, 0.03, 0.5, *[1e-9] * 6])
    table = pd.DataFrame({"p_value": p_values, "source_effect": [0.8] * 4 + [1.2] * 6, "over_constant": 0.5})
    found = by_discovery(table, 0.05)
    expected = multipletests([*p_values[:4], *[1] * 6], method="fdr_bh")[1]
    np.testing.assert_allclose(found.q_value[:4], expected[:4])
    assert found.verdict.tolist() == ["helped"] * 2 + ["unclear"] * 2 + ["harmed"] * 6
    assert "helped" not in set(by_discovery(table.assign(over_constant=1.01), 0.05).verdict)


def genes():
    data = draw("t")
    noise = pd.DataFrame(np.random.default_rng(1).standard_normal((len(COHORTS), 4))).add_prefix("y")
    return data["X"].join(noise).assign(y_real=data["y"], tissue=COHORTS)


def test_a_sweep_names_the_genes_that_gained_and_groups_repeats():
    table = genes()
    table = pd.concat([table, table[:60].assign(tissue="like")], ignore_index=True)
    result = of.sweep(table, domain="tissue", targets="own", responses="y*", panel=True, folds=3)
    assert result.verdicts().verdict.tolist() == ["helped"] + ["unclear"] * 4
    assert "Transfer helped for y_real." in result.findings()
    assert any("repeat one another" in note for note in result.notes)
    assert result.summary.helped.transfer == 1
    assert result.plot().axes[0].get_yticklabels()[0].get_text() == "helped (1)"


def test_the_command_takes_several_responses(cli):
    genes().to_csv("data.csv", index=False)
    assert "Transfer helped for y_real." in cli(
        "compare data.csv --response y* --domain tissue --target own --folds 3 --out out"
    )
    assert pd.read_csv("out/results.csv").verdict.count() == 5


def test_the_command_takes_survival_lenders_covariates_and_weights(cli):
    data = draw("cox")
    X = data["X"].assign(stage=np.resize(["I", "II"], len(COHORTS)))[:60]
    y, weight = data["y"][:60], np.resize([1, 2, 3], 60)
    X.assign(days=y[:, 0], died=y[:, 1], w=weight).to_csv("data.csv", index=False)
    COEF.rename_axis("feature").to_csv("lent.csv", header=["estimate"])
    cli(
        "compare data.csv --time days --event died --external lent.csv --covariates stage --weights w "
        "--folds 3 --out out"
    )
    shared = {"external": {"lent": COEF}, "penalty_factor": {"stage": 0}, "sample_weight": weight}
    expected = run({"X": X, "y": y}, target=None, family="cox", methods=None, **shared).summary
    np.testing.assert_allclose(pd.read_csv("out/summary.csv").concordance, expected.concordance, atol=1e-3)
    assert "held-out concordance" in Path("out/report.html").read_text()


def test_survival_goes_by_either_name_and_its_error_is_explained():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((len(COHORTS), 3))
    y = response(rng, "cox", X[:, 0])
    settings = {"sample_domain": COHORTS, "target": "own", "methods": "pooled", "cv": 2, "random_state": 0}
    cox, survival = (of.compare(X, y, family=name, **settings) for name in ("cox", "survival"))
    pd.testing.assert_frame_equal(survival.summary, cox.summary)
    found = " ".join(survival.findings())
    assert "held-out partial-likelihood error of pooled" in found
    assert "log partial likelihood per event" in found
    assert "held-out error" not in found


@pytest.mark.parametrize(("sources", "are_separate"), [(["like"], False), (["like", "unlike"], True)])
def test_only_several_sources_are_judged_by_themselves(sources, are_separate):
    X, y = np.random.default_rng(0).standard_normal((2, len(COHORTS)))
    result = of.compare(
        X[:, None], y, sample_domain=COHORTS, target="own", sources=sources, methods="pooled", cv=2
    )
    assert ("by themselves" in " ".join(result.findings())) == are_separate
    assert ("Each source's gain" in [section.title for section in result.sections()]) == are_separate
