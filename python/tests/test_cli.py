"""The regression commands."""

from pathlib import Path

import numpy as np
import omicferry as of
import pandas as pd
import pytest

FIT = "fit data.csv --response y --domain tissue --target target --groups donor --out out"


def test_fit_and_predict_give_pythons_numbers(cli, table, cohorts):
    table.to_csv("data.csv", index=False)
    cli(f"{FIT} --method trans-ptlr --seed 4")
    model = of.TransPtLR("target", random_state=4)
    model.fit(cohorts.X, cohorts.y, sample_domain=cohorts.sample_domain, groups=cohorts.donor)
    coefficients = pd.read_csv("out/coefficients.csv")
    assert coefficients.feature.tolist() == list(cohorts.X)
    np.testing.assert_allclose(coefficients.estimate, model.coef_, atol=1e-8)
    assert pd.read_csv("out/sources.csv").query("used").source.tolist() == model.sources_

    table[table.columns[::-1]].drop(columns=["y", "donor"]).to_csv("new.tsv", sep="\t", index=False)
    cli("predict out/model.npz new.tsv --out predictions.csv")
    predictions = pd.read_csv("predictions.csv")
    assert predictions["sample"].equals(table["sample"])
    np.testing.assert_allclose(predictions.prediction, model.predict(cohorts.X), atol=1e-7)


def test_the_saved_model_repeats_the_transform_and_the_imputation(cli, table, cohorts):
    genes = ["y", *cohorts.X]
    table[genes] = 2 ** (table[genes] + 20) - 1
    table.loc[3, "g1"] = table.loc[5, "y"] = np.nan
    table.to_csv("data.csv", index=False)
    printed = cli(f"{FIT} --transform log2 --method ptlr")
    assert "1 missing cell" in printed
    assert "1 row with no response" in printed
    with pytest.warns(of.DataWarning, match="Imputed 1"):
        predicted = of.load("out/model.npz").predict(table[:60])
    assert np.mean((predicted - 20 - cohorts.y[:60]) ** 2) < 3


def test_compare_writes_a_row_per_method(cli, table):
    table.to_csv("data.csv", index=False)
    cli(FIT.replace("fit", "compare") + " --method ptlr,trans-ptlr")
    assert pd.read_csv("out/summary.csv").iloc[:, 0].tolist() == ["pnlr", "ptlr", "trans-ptlr"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("--target target", "--target targte", "Did you mean 'target'"),
        ("--response y", "--response z", "--response column 'z'"),
        ("--domain tissue", "", "--domain and --target go together"),
        ("data.csv", "absent.csv", "absent.csv"),
        ("--out out", "--out out --method best", "trans-ptlr"),
        ("--out out", "--out out --transform log2", "log scale already"),
        ("--out out", "--out data.csv", "is a file"),
    ],
)
def test_bad_input_exits_2_with_one_message(old, new, message, cli, table, tmp_path):
    table.to_csv("data.csv", index=False)
    assert message in cli(FIT.replace(old, new), status=2)
    assert not (tmp_path / "out").exists()


def test_results_are_not_replaced_unasked_and_text_stays_text(cli, table):
    table.rename(columns={"g0": "=1+1"}).to_csv("data.csv", index=False)
    assert cli(f"{FIT} --quiet") == ""
    assert pd.read_csv("out/coefficients.csv").feature[0] == "'=1+1"
    assert "--overwrite" in cli(FIT, status=2)
    cli(f"{FIT} --overwrite --features g1,g2*")
    assert len(pd.read_csv("out/coefficients.csv")) == 12


@pytest.mark.parametrize("command", ["fit", "compare --method pooled"])
def test_a_run_without_a_report_leaves_no_stale_one(command, cli, table):
    table.to_csv("data.csv", index=False)
    cli(FIT)
    assert "report" not in cli(FIT.replace("fit", command) + " --no-report --overwrite")
    assert Path("out/sources.csv").exists()
    assert not Path("out/report.html").exists()


def test_a_response_may_have_a_comma_in_its_name(cli, table):
    table.rename(columns={"y": "glucose, fasting"}).to_csv("data.csv", index=False)
    cli("fit data.csv --method pnlr --out out --response", "glucose, fasting")
    assert of.load("out").preparation.response == "glucose, fasting"


def test_simulate_regression(cli):
    cli("simulate regression --out sim.csv --n-features 40 --seed 2")
    expected = of.simulate.regression(n_features=40, random_state=2)
    np.testing.assert_allclose(pd.read_csv("sim.csv").y, expected.y)
    np.testing.assert_allclose(pd.read_csv("sim_truth.csv").coef, expected.coef)


@pytest.mark.parametrize("name", ["data.csv", "data.parquet"])
def test_labels_that_look_like_numbers_keep_their_spelling(cli, table, name):
    codes = {"target": "1.10", "source_1": "1.1", "source_2": "01", "source_3": "1"}
    coded = table.assign(tissue=table.tissue.map(codes))
    getattr(coded, f"to_{Path(name).suffix[1:]}")(name, index=False)
    cli(f"fit {name} --response y --domain tissue --target 1.10 --method naive-trans-pnlr --out out")
    assert pd.read_csv("out/sources.csv", dtype=str).source.tolist() == ["1.1", "01", "1"]


def test_a_parquet_name_gets_parquet(cli):
    cli("simulate regression --n-features 20 --out sim.parquet")
    np.testing.assert_array_equal(
        pd.read_parquet("sim.parquet").y, of.simulate.regression(n_features=20, random_state=0).y
    )


def test_intervals_and_a_refusal_to_take_logs_twice(cli, table):
    logged = (table.loc[:, "y":] + 6).clip(lower=0)
    raw = table.assign(**(2**logged - 1))
    raw.to_csv("data.csv", index=False)
    cli(f"{FIT} --transform log2 --intervals")
    model = of.load("out")
    np.testing.assert_allclose(pd.read_csv("out/intervals.csv", index_col="feature"), model.summary())
    assert np.corrcoef(model.predict(raw)[:60], logged.y[:60])[0, 1] > 0.7
    with pytest.raises(of.InputError, match="logged already"):
        model.predict(logged[:2])
    cli(f"{FIT} --method pnlr --overwrite")
    assert not Path("out/intervals.csv").exists()
