"""`fit` and `predict` for survival, classes, covariates, uneven cohorts and panels, against Python's estimators."""

from pathlib import Path

import numpy as np
import omicferry as of
import pandas as pd
import pytest
from omicferry.assess.fitting import fit_study
from omicferry.cli import results
from omicferry.data.study import read_study

FIT = "fit data.csv --domain tissue --target target --groups donor --out out"
GENES = [f"g{j}" for j in range(30)]
PAGE = results.page


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    monkeypatch.setattr(results, "page", lambda *_, **__: "")


@pytest.fixture
def clinical(table):
    rng = np.random.default_rng(0)
    stage = rng.choice(["I", "II", "III"], len(table))
    risk = table.y / table.y.std() + (stage == "III")
    return pd.DataFrame(
        {
            "sample": table["sample"],
            "age": rng.normal(0, 10, len(table)).round(1),
            "stage": np.where(rng.random(len(table)) < 0.05, None, stage),
            "days": np.ceil(300 * rng.exponential(np.exp(-risk))),
            "vital": rng.choice(["Dead", "Alive"], len(table), p=[0.7, 0.3]),
        }
    )


def in_python(model, table, X, y):
    return model.set_params(target="target", random_state=0).fit(
        X, y, sample_domain=table.tissue, groups=table.donor
    )


def predicted(cli, options=""):
    cli(f"predict out data.csv --out new.csv --overwrite {options}")
    return pd.read_csv("new.csv", index_col="sample")


def test_survival_with_covariates_from_a_sheet(cli, table, clinical, monkeypatch):
    monkeypatch.setattr(results, "page", PAGE)
    logged = table[GENES] - table[GENES].min()
    table.drop(columns="y").assign(**(2**logged - 1)).to_csv("data.csv", index=False)
    clinical[::-1].to_csv("sheet.csv", index=False)
    options = "--samples sheet.csv --time days --event vital --covariates age,stage --transform log2"
    assert "family cox" in cli(f"{FIT} {options} --intervals")
    X, y = clinical[["age", "stage"]].join(logged), clinical[["days", "vital"]]
    model = in_python(of.TransferSurvival(penalty_factor={"age": 0, "stage": 0}), table, X, y)
    intervals = pd.read_csv("out/intervals.csv", index_col="feature")
    assert list(intervals.index[:3]) == ["age", "stage=II", "stage=III"]
    np.testing.assert_allclose(intervals, model.summary(), rtol=1e-5)
    assert "Kaplan-Meier" in Path("out/report.html").read_text()

    new = predicted(cli, "--samples sheet.csv --times 100,365.5")
    assert list(new) == ["prediction", "survival_100", "survival_365.5"]
    np.testing.assert_allclose(new.prediction, model.predict(X), atol=1e-6)
    cli(f"{FIT} {options} --rows --overwrite")
    exact = predicted(cli, "--samples sheet.csv --times 100").survival_100
    np.testing.assert_allclose(exact, model.predict_survival(X, 100)[:, 0], atol=1e-6)

    clinical.replace("III", "IV").to_csv("sheet.csv", index=False)
    assert "'IV', which the model" in cli("predict out data.csv --samples sheet.csv --out no.csv", status=2)


@pytest.mark.parametrize(
    ("labels", "family"),
    [(["low", "mid", "high"], "multinomial"), (["no", "yes"], "binomial"), ([0, 1], "binomial")],
)
def test_labels_choose_a_classifier(cli, table, labels, family):
    table["y"] = np.array(labels)[pd.qcut(table.y, len(labels), labels=False)]
    table.to_csv("data.csv", index=False)
    printed = cli(f"{FIT} --response y")
    assert f"This {family} model gives the probability of" in printed
    model, new = in_python(of.TransferClassifier(), table, table[GENES], table.y), predicted(cli)
    expected = model.predict_proba(table[GENES])
    np.testing.assert_allclose(new[[f"probability_{label}" for label in model.classes_]], expected, atol=1e-7)
    assert new.prediction.tolist() == model.predict(table[GENES]).tolist()
    if len(labels) == 2:
        assert f"of {labels[1]}, against {labels[0]}" in printed
        np.testing.assert_allclose(new.probability, expected[:, 1], atol=1e-7)


def test_a_sheet_of_patients_describes_each_of_their_samples(table):
    samples = table.rename(columns={"donor": "patient"}).assign(patient=table["sample"])
    samples.loc[1, "patient"] = "s0"
    joined = of.read_table(samples, pd.DataFrame({"patient": samples.patient.unique(), "age": 50}))
    assert len(joined) == len(table)


def test_a_stated_family_or_method_wins(cli, table):
    table.assign(y=(table.y > 0) * 1).to_csv("data.csv", index=False)
    cli(f"{FIT} --response y --family gaussian")
    assert of.load("out").family == "gaussian"
    cli(f"{FIT} --response y --method pnlr --overwrite")
    assert isinstance(of.load("out"), of.PNLR)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "either --response, or both --time and --event"),
        ("--time days", "either --response, or both"),
        ("--time days --event vital --family poisson", "go with --family cox"),
        ("--response y --family cox", "go with --family cox"),
        ("--time days --event vital --method ptlr", "--time needs the transfer method"),
        ("--time y2 --event vital --exclude y", "days nearly duplicates the outcome"),
        ("--response stage --family binomial", "needs two classes, but stage has I, II, III"),
        ("--response stage --method deep", "--method deep needs two classes"),
        ("--response stage --family t", "not a number"),
        ("--response y --covariates stge", "Did you mean 'stage'"),
        ("--response y --covariates y", "in use as the outcome"),
        ("--response y --covariates stage --method pnlr", "labels need the transfer method"),
        ("--response y --covariates elsewhere", "elsewhere from 100% of the target's rows"),
        ("--response y,g1 --method pnlr", "Several responses need the transfer method"),
        ("--response z*", "'z*' was not found"),
    ],
)
def test_options_that_do_not_fit_together(cli, table, clinical, options, message):
    extra = {"y2": clinical.days / 30, "elsewhere": clinical.age.where(table.tissue != "target")}
    table.merge(clinical).assign(**extra).to_csv("data.csv", index=False)
    assert message in cli(f"{FIT} {options}", status=2)
    assert not Path("out").exists()


def test_intervals_of_predictions_and_no_rows_unless_asked(cli, table):
    table.to_csv("data.csv", index=False)
    cli(f"{FIT} --response y")
    model = in_python(of.TransferRegressor(), table, table[GENES], table.y)
    for options, arguments in [("", {}), ("--level 0.5", {"level": 0.5})]:
        limits = predicted(cli, f"--interval {options}")[["low", "high"]]
        np.testing.assert_allclose(limits, model.predict_interval(table[GENES], **arguments), atol=1e-6)
    assert "needs a model of survival" in cli("predict out data.csv --times 3 --out no.csv", status=2)

    def has_rows():
        with np.load("out/model.npz") as archive:
            return any({60, len(table)} & set(array.shape) for array in archive.values())

    assert not has_rows()
    cli(f"{FIT} --response y --rows --overwrite")
    assert has_rows()


def test_predict_takes_the_offset_that_a_model_needs(cli, table):
    table.to_csv("data.csv", index=False)
    model = of.TransferRegressor(random_state=0).fit(table[GENES[1:]], table.y, offset=table.g0)
    of.save(model, "out/model.npz")
    assert "--offset" in cli("predict out data.csv --out no.csv", status=2)
    expected = model.predict(table[GENES[1:]], offset=table.g0)
    np.testing.assert_allclose(predicted(cli, "--offset g0").prediction, expected)


def test_predict_reads_the_labels_of_a_model_from_python(cli, table, clinical):
    X = table[GENES].assign(stage=clinical.stage, grade=pd.Categorical(table.donor % 3))
    of.save(model := of.TransferRegressor(random_state=0).fit(X, table.y), "out/model.npz")
    table[["sample"]].join(X.astype({"grade": float})).to_csv("data.csv", index=False, na_rep="NA")
    np.testing.assert_allclose(predicted(cli).prediction, model.predict(X))


def test_covariates_alone_make_a_model(cli, table, clinical):
    table.merge(clinical).to_csv("data.csv", index=False)
    cli(f"{FIT} --time days --event vital --covariates age,stage --features age")
    assert of.load("out").terms_ == ["age", "stage=II", "stage=III"]
    assert predicted(cli).prediction.std() > 0


def test_a_narrow_source_cuts_no_features_and_loses_no_rows(cli, table):
    table.loc[table.tissue == "source_1", GENES[12:]] = np.nan
    model = in_python(of.TransferRegressor(), table, table[GENES], table.y)
    assert model.coef_[12:].all()
    table["theirs"] = table.g0.where(table.tissue == "source_2") ** 2
    files = [f"{name}.csv" for name in table.tissue.unique()]
    for file, (_, rows) in zip(files, table.groupby("tissue", sort=False), strict=True):
        rows.drop(columns="tissue").dropna(axis=1).to_csv(file, index=False)
    table.to_csv("data.csv", index=False)

    for command in (FIT, f"fit {' '.join(files)} --target target --groups donor --out out"):
        cli(f"{command} --response y --overwrite")
        np.testing.assert_allclose(of.load("out").coef_, model.coef_, atol=1e-7)
        assert pd.read_csv("out/sources.csv").rows.tolist() == [80, 80, 80]
    cli("predict out target.csv --out new.csv")  # which lacks the feature that only a source has
    swept = of.sweep(files, analysis="fit", targets="target", groups="donor", responses="y").table
    np.testing.assert_allclose(swept.estimate[1:], model.coef_, atol=1e-7)


def test_a_study_passes_on_weights_offsets_and_labels(table, clinical):
    X, y = table[GENES].join(clinical.stage), clinical[["days", "vital"]].copy()
    X.loc[0, "stage"], y.loc[1, "days"] = "IV", np.nan
    by_row = {"sample_weight": 1 + table.donor % 2, "offset": clinical.age / 20}
    study = read_study(X, y, table.tissue, table.donor, **by_row)
    model = of.TransferSurvival(random_state=0)
    inputs = fit_study(model, study.subset(np.arange(1, len(study.y))), "target")
    by_row |= {"sample_domain": table.tissue, "groups": table.donor}
    direct = of.TransferSurvival("target", random_state=0)
    direct.fit(X[2:], y[2:], **{name: values[2:] for name, values in by_row.items()})
    assert model.terms_ == direct.terms_
    np.testing.assert_allclose(model.coef_, direct.coef_, atol=1e-9)
    assert inputs(study.X[:1]).stage.isna().all()  # a label that only held-out rows have


def test_a_network_is_trained_and_saved(cli, table, monkeypatch):
    pytest.importorskip("tensorflow")
    monkeypatch.setattr(results, "page", PAGE)
    table["y"] = np.where(table.y > 0, "high", "low")
    table.to_csv("data.csv", index=False)
    assert "probability of low, against high" in cli(f"{FIT} --response y --method deep")
    model = in_python(of.DeepTransferClassifier(), table, table[GENES], table.y)
    np.testing.assert_allclose(predicted(cli).probability, model.predict_proba(table[GENES])[:, 1], atol=1e-4)
    assert pd.read_csv("out/counts.csv", index_col="cohort").loc["target"].sum() == 60


PANEL = ["y", "g2", *GENES[20:]]


def test_a_panel_is_one_model_whose_responses_are_no_features(cli, table, monkeypatch):
    monkeypatch.setattr(results, "page", PAGE)
    table.loc[3, "g2"] = np.nan
    table.assign(g2_silent=table.g0.where(table.tissue != "target", 0)).to_csv("data.csv", index=False)
    assert "Left out 1 response, constant or missing" in cli(f"{FIT} --response y,g2* --intervals")
    X = table[GENES].drop(columns=PANEL, errors="ignore")
    model = in_python(of.TransferRegressor(), table, X, table[PANEL])
    samples = pd.read_csv("out/samples.csv")
    assert samples.groupby("response", sort=False).size().to_dict() == dict.fromkeys(PANEL, 60) | {"g2": 59}
    of_g2, single = samples[samples.response == "g2"], model.models_[PANEL.index("g2")]
    assert of_g2["sample"].tolist() == table["sample"][:60].drop(3).tolist()
    np.testing.assert_allclose(of_g2.residual, np.delete(single.residuals_[:60], 3), atol=1e-6)
    np.testing.assert_allclose(of_g2.weight, np.delete(single.weights_[:60], 3), atol=1e-6)
    table.drop(columns=PANEL).to_csv("data.csv", index=False)
    new = predicted(cli, "--interval")
    np.testing.assert_allclose(new[PANEL], model.predict(X), atol=1e-6)
    np.testing.assert_allclose(new[["g2_low", "g2_high"]], model.predict_interval(X)[:, 1], atol=1e-6)
    assert (
        len(pd.read_csv("out/coefficients.csv")) == len(pd.read_csv("out/intervals.csv")) == model.coef_.size
    )


@pytest.mark.parametrize("pattern", ["IC50_{}", "{}.auc"])
def test_other_outcomes_of_the_responses_kind_are_no_features(cli, table, pattern):
    response, *others = (pattern.format(drug) for drug in ("cisplatin", "erlotinib", "lapatinib"))
    drugs = table.rename(columns=dict(zip(["y", "g0", "g1"], [response, *others], strict=True)))
    drugs.to_csv("data.csv", index=False)
    fit = f"{FIT} --response {response} --overwrite --quiet"
    assert f"Left out 2 columns named like the response: {', '.join(others)}" in cli(fit)
    drugs[["sample", *GENES[2:]]].to_csv("new_lines.csv", index=False)
    cli("predict out new_lines.csv --out new.csv")
    assert cli(f"{fit} --exclude {','.join(others)}") == ""
    assert cli(f"{fit} --features *") == ""
    assert set(others) < set(of.load("out").feature_names_in_)


@pytest.mark.parametrize(
    ("names", "is_noted"),
    [
        ({"y": "HLA_A", "g14": "HLA_B"}, True),  # among the other genes
        ({"y": "HLA-A", "g0": "HLA-B"}, False),
        ({"y": "ENSG1.5", "g0": "ENSG2.5"}, False),
        ({name: f"rna_{name}" for name in ["y", *GENES]}, False),
    ],
)
def test_genes_with_names_like_the_responses_stay(cli, table, names, is_noted):
    table.rename(columns=names).to_csv("data.csv", index=False)
    printed = cli(f"{FIT} --response {names['y']} --quiet")
    assert ("The features include 1 column named like the response" in printed) == is_noted
    assert of.load("out").n_features_in_ == len(GENES)


def test_survival_is_a_name_for_cox(cli, table, clinical):
    table.assign(days=clinical.days, vital=clinical.vital).to_csv("data.csv", index=False)
    assert "family cox" in cli(f"{FIT} --time days --event vital --family survival")


def test_an_audit_takes_covariates(cli, table, clinical):
    table.assign(y=(clinical.stage == "III") ^ (table.index % 5 == 0)).to_csv("data.csv", index=False)
    clinical.to_csv("sheet.csv", index=False)
    options = "--domain tissue --target target --reference source_1 --estimator linear --repeats 1"
    cli(f"audit data.csv --samples sheet.csv --response y {options} --covariates stage --out out")
    assert pd.read_csv("out/discrepancy.csv").feature.str.startswith("stage").any()
    assert pd.read_csv("out/summary.csv").auroc[0] > 0.65


def test_a_panel_prints_each_source_once(cli, table):
    table.to_csv("data.csv", index=False)
    assert cli(f"{FIT} --response y,g0,g1").count("of 3 responses") == 3


def test_a_survival_time_as_the_response_is_pointed_out(cli, table, clinical):
    table.assign(OS_time=clinical.days).to_csv("data.csv", index=False)
    assert "give --time and --event" in cli(f"{FIT} --response OS_time --quiet")


def test_an_event_as_the_response_is_pointed_out(cli, table, clinical):
    table.assign(OS_time=clinical.days, OS=np.resize([0, 1], len(table))).to_csv("data.csv", index=False)
    assert "OS ignores how long" in cli(f"{FIT} --response OS --quiet")


def test_labels_of_noise_are_not_outliers(cli, table):
    labels = np.random.default_rng(0).choice(list("abcd"), len(table))
    table.assign(y=labels).to_csv("data.csv", index=False)
    assert "No sample stands out" in cli(f"{FIT} --response y")
