"""`fit --external`: models, folders, published tables and scoring files."""

import shutil
from pathlib import Path

import numpy as np
import omicferry as of
import pandas as pd
import pytest
from omicferry.cli import results

FIT = "fit own.csv --response y --out out --overwrite"
SCORING_FILE = """###PGS CATALOG SCORING FILE
#format_version=2.0
#weight_type={kind}
rsID\tchr_name\tchr_position\teffect_allele\tother_allele\teffect_weight\tis_recessive
rs1\t1\t100\tA\tG\t{0}\tFalse
rs2\t1\t200\tC\tT\t{1}\tFalse
rs3\t2\t300\tA\tC\t2\tFalse
rs4\tX\t400\tA\tC\t2\tTrue
rs5\t3\t500\tA\tC\t2\tFalse
"""


@pytest.fixture(autouse=True)
def files(cli, table, monkeypatch):
    monkeypatch.setattr(results, "page", lambda *_, **__: "")
    table = table.rename(columns={"g0": "-g0"}).drop(columns="donor")
    table.loc[:, "y":] += 30  # so that they have logarithms
    table[table.tissue == "target"].to_csv("own.csv", index=False)
    table[table.tissue == "source_1"].to_csv("theirs.csv", index=False)


def lent():
    (coefficients,) = of.load("out").external.values()
    return dict(zip(coefficients.features, coefficients.values[:, 0], strict=True))


def test_a_model_its_folder_and_its_table_lend_as_in_python(cli):
    cli("fit theirs.csv --response y --out biobank")
    own, lender = pd.read_csv("own.csv"), of.load("biobank")
    by_name = dict(zip(lender.terms_, lender.coef_, strict=True))
    for path, given in [
        ("biobank", lender),
        ("biobank/model.npz", lender),
        ("biobank/coefficients.csv", by_name),
    ]:
        cli(f"{FIT} --external {path}")
        model = of.TransferRegressor(external={"biobank": given}, random_state=0).fit(
            own.loc[:, "-g0":], own.y
        )
        assert of.load("out").sources_ == ["biobank"]
        np.testing.assert_allclose(of.load("out").coef_, model.coef_, atol=1e-7)


@pytest.mark.parametrize(("theirs", "ours"), [("log2", "none"), ("none", "log2"), ("log-cpm", "log2")])
def test_a_lender_on_another_scale_is_refused(cli, theirs, ours):
    cli(f"fit theirs.csv --response y --transform {theirs} --out biobank")
    for path in ("biobank", "biobank/coefficients.csv"):
        assert f"--transform {theirs}" in cli(f"{FIT} --transform {ours} --external {path}", status=2)
    cli(f"{FIT} --transform {theirs} --external biobank")
    cli(f"{FIT} --transform {ours} --external {shutil.copy('biobank/coefficients.csv', 'copy.csv')}")


@pytest.mark.parametrize(
    "text",
    [
        "gene,beta,p\ng1,0.5,<0.001\ng2,-0.25,0.2\n(Intercept),3,0.1\n",
        "Table S2\n\nGene symbol;Coefficient\ng1;0,5\ng2;\N{MINUS SIGN}0,25\n",
        "id,,gene,beta\n1,,g1,0.5\n2,,g2,-0.25\n3,,g3,NA\n4,,,2\n",
        '"","term","estimate"\n"1","g1",0.5\n"2","g2",-0.25\n',
        f"name\tHR\ng1\t{np.exp(0.5)}\ng2\t{np.exp(-0.25)}\n",
    ],
)
def test_published_tables(cli, text):
    Path("paper.csv").write_text(text)
    cli(f"{FIT} --external paper.csv")
    assert lent() == pytest.approx({"g1": 0.5, "g2": -0.25})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gene,beta\ng1,0.5\ng2,n.s.\ng3,1\n", "'n.s.' in the row of paper.csv for g2"),
        ("gene,beta\ng1,0.5\ng1,0.2\n", "repeat: g1"),
        ("gene,beta\nTP53,0.5\nEGFR,0.2\n", "shares no feature"),
        ("gene,p_value\ng1,0.5\ng2,0.2\n", "no column of coefficients"),
        ("gene,beta,beta\ng1,0.5,1\ng2,0.2,1\n", "several columns named 'beta'"),
    ],
)
def test_faults_in_a_table_are_named(cli, text, message):
    Path("paper.csv").write_text(text)
    assert message in cli(f"{FIT} --external paper.csv", status=2)


@pytest.mark.parametrize("names", ["rs1_A rs2_T rs3_G rs4_A", "1:100_A 1:200_T(/C) 2:300_G X:400_A"])
@pytest.mark.parametrize(("kind", "weights"), [("beta", [0.5, 0.25]), ("OR", np.exp([0.5, 0.25]))])
def test_a_scoring_file_follows_the_allele_that_is_counted(cli, names, kind, weights):
    rng = np.random.default_rng(0)
    genotypes = pd.DataFrame(rng.binomial(2, 0.4, (80, 4)), columns=names.split())
    genotypes.assign(y=genotypes @ [1, -0.5, 0, 0] + rng.normal(size=80)).to_csv("own.csv", index=False)
    text = SCORING_FILE.format(*weights, kind=kind)
    for saved in (text, text.replace("effect_", "Effect ")):
        Path("PGS1.txt").write_text(saved)
        assert "Left out 3 of the 5 variants" in cli(f"{FIT} --external PGS1.txt")
        assert lent() == pytest.approx(dict(zip(genotypes, [0.5, -0.25], strict=False)))
    cells = pd.DataFrame(line.split("\t") for line in text.splitlines())
    cells.to_excel("PGS1.xlsx", sheet_name="weights", header=False, index=False)
    cli(f"{FIT} --external PGS1.xlsx#weights")
    assert lent() == pytest.approx(dict(zip(genotypes, [0.5, -0.25], strict=False)))


@pytest.mark.parametrize("path", ["panel", "panel/coefficients.csv"])
def test_a_panel_lends_the_model_of_the_response_at_hand(cli, path):
    cli("fit theirs.csv --response g1,y --out panel")
    cli(f"{FIT} --external {path}")
    panel = of.load("panel")
    assert lent() == pytest.approx(dict(zip(panel.terms_, panel.coef_[1], strict=True)))
    assert "is a panel of g1, y" in cli(f"fit own.csv --response g2 --external {path} --out no", status=2)


def test_a_lender_that_has_seen_the_target_is_warned_of(cli):
    cohorts = "--domain tissue --target target"
    cli(f"fit own.csv --response y {cohorts} --out earlier")
    assert "learnt from a cohort named target too" in cli(f"{FIT} {cohorts} --external earlier")
    assert "two in --external" in cli(f"{FIT} --external earlier --external earlier/model.npz", status=2)
