import html
import re
from pathlib import Path

import omicferry as of
import pandas as pd
import pytest
from omicferry.report.fit import FitResult
from omicferry.report.pages import page


@pytest.mark.parametrize("command", ["fit", "fit --method trans-ptlr", "compare --method transfer"])
def test_reports_are_self_contained_and_keep_text_as_text(command, cli, table, cohorts):
    table.loc[3, ["sample", "y"]] = "<b>odd</b>", 500
    table = table.rename(columns={"g2": "<script>$\\x$"}).replace({cohorts.transferable[0]: "<script>"})
    table.to_csv("data.csv", index=False)
    cli(f"{command} data.csv --response y --domain tissue --target target --seed 7 --out out")
    text = Path("out/report.html").read_text()
    assert not re.search(r"<script|<b>|https?:|src=\"(?!data:)", text)
    for expected in ("&lt;script&gt;", "&lt;b&gt;odd", "--seed 7", f"omicferry {of.__version__}", "<img"):
        assert expected in text


@pytest.mark.parametrize(
    ("low", "high", "verdict"), [(0.5, 0.9, "helped"), (0.9, 1.1, "made no clear"), (1.1, 2, "did harm")]
)
def test_the_verdict_follows_the_interval(low, high, verdict, cohorts, tmp_path):
    result = of.compare(
        cohorts.X, cohorts.y, sample_domain=cohorts.sample_domain, target="target", methods="trans-pnlr", cv=2
    )
    result.summary.loc["trans-pnlr", ["source_low", "source_high"]] = low, high
    of.write_report(result, tmp_path / "page.html")
    assert f"Transfer {verdict}" in (tmp_path / "page.html").read_text()


def test_relative_errors_are_drawn_against_the_first_column():
    figure = of.plots.relative_errors(pd.DataFrame({"pnlr": [1.0, 1.0], "ptlr": [0.8, 0.9]}))
    assert "over PNLR's" in figure.axes[0].get_xlabel()


def test_every_result_has_tables_findings_a_figure_and_a_page(cohorts):
    data = {"X": cohorts.X, "y": cohorts.y, "sample_domain": cohorts.sample_domain}
    groups = data | {"y": cohorts.y > 0, "target": "target", "reference": "source_1"}
    audit = of.audit(**groups, estimator="linear", experiments="mixture2", repeats=1)
    names = {
        "coefficients selected sources samples": FitResult(of.TransPNLR("target").fit(**data)),
        "summary by_target tests sources calibration predictions": of.compare(
            **data, target="target", methods="ptlr"
        ),
        "summary contrasts scores counts measures predictions": audit,
        "measures counts": of.audit_scores(cohorts.y, **{key: groups[key] for key in groups.keys() - {"X"}}),
        "discrepancy": of.discrepancy(**groups, n_permutations=10),
        "summary tests aurocs": of.summarise_audits([audit, audit]),
    }
    for tables, result in names.items():
        assert list(result.tables()) == tables.split()
        assert result.plot().axes[0].has_data()
        shown = html.unescape(page(result))
        assert all(text in shown for text in (result.title(), result.findings()[0]))
    with pytest.raises(of.InputError, match="needs a fitted linear model"):
        page(of.PNLR())


@pytest.mark.xdist_group("tensorflow")
def test_demo_writes_its_reports(cli):
    printed = cli("demo")
    assert "Transfer helped" in printed
    assert {path.parent.name for path in Path("omicferry-demo").glob("*/report.html")} == {
        "fit",
        "compare",
        "audit",
    }
