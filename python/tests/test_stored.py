"""What earlier releases stored still opens, and their sweeps resume unless a method has changed."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import omicferry as of
import pandas as pd
import pytest
from omicferry.assess.methods import REGRESSORS
from omicferry.store import encoding, migrations
from omicferry.store.schema import SCHEMAS, Record, from_record
from omicferry.sweeps import run
from omicferry.sweeps.plan import Plan
from omicferry.sweeps.versions import VERSIONS

STORED = Path(__file__).parent / "stored" / "format-1"
HALF = STORED / "half-finished"
EXPECTED = json.loads((STORED / "expected.json").read_text())
EXPECTED |= json.loads((STORED / "expected-regressors-and-results.json").read_text())
WHOLE = json.loads((HALF / "expected.json").read_text())
WHOLE |= json.loads((HALF / "expected-single-cohort.json").read_text())
SWEEPS_2 = STORED.with_name("format-2") / "sweeps"
EXPECTED_2 = json.loads((SWEEPS_2 / "expected.json").read_text())
# The half-finished sweeps that must not resume, and one reason for each.
CHANGED = {
    "log-cpm": "log-cpm",
    "audit": "audit",
    "fit": "trans-pnlr",
    "compare": "trans-ptlr",
    "compare-default": "transfer",
}


def assert_numbers(table, expected):
    for name, values in expected.items():
        np.testing.assert_allclose(table[name], np.array(values, float), rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize("name", ["trans-ptlr", "command-line", "classifier", "network"])
def test_models_predict_as_they_did(name):
    model, row = of.load(STORED / f"{name}.npz"), pd.DataFrame([[0.5, 1, 0.25, 0.75]], columns=list("abcd"))
    assert getattr(model, "decision_function", model.predict)(row)[0] == pytest.approx(EXPECTED[name])
    assert not hasattr(model, "summary") or model.summary().notna().all(axis=None)


@pytest.mark.parametrize("name", ["regressor-t", "regressor-poisson"])
def test_regressors_predict_and_summarise_as_they_did_even_if_saved_again(name, tmp_path):
    expected, old = EXPECTED[name], of.load(STORED / f"{name}.npz")
    of.save(old, tmp_path / "again.npz")
    for model in (old, of.load(tmp_path / "again.npz")):
        predicted = model.predict(pd.DataFrame(expected["rows"]), **expected["arguments"])
        np.testing.assert_allclose(predicted, expected["predictions"], rtol=1e-9)
        assert_numbers(model.summary(), expected["summary"])


@pytest.mark.parametrize(
    "path", sorted(STORED.with_name("format-2").glob("*.npz")), ids=lambda path: path.stem
)
def test_models_of_format_2_predict_and_summarise_as_they_did(path):
    recorded, model = json.loads(path.with_name("expected.json").read_text()), of.load(path)
    expected = recorded["models"][path.stem]
    predicted = getattr(model, expected["method"])(pd.DataFrame(recorded["rows"]), **expected["arguments"])
    np.testing.assert_allclose(predicted, expected["predictions"], rtol=1e-9)
    assert_numbers(model.summary(), expected["summary"])


@pytest.mark.parametrize("name", ["r-comparison", "r-audit", "r-sweep"])
def test_results_as_r_holds_them_give_their_tables_and_report(name, tmp_path):
    result = of.load(STORED / f"{name}.npz")
    assert_numbers(result.summary, EXPECTED[name]["summary"])
    of.write_report(result, tmp_path / "page.html")
    assert result.title() in (tmp_path / "page.html").read_text()


def test_an_audit_of_format_1_gains_its_verdict_and_still_prints_and_plots():
    result = of.load(STORED / "r-audit.npz")
    gap = result.contrasts.loc["mixture_gap"]
    assert result.verdict == ("worse" if gap.low > 0 else "better" if gap.high < 0 else "unclear")
    assert result.gap == result.contrasts.estimate.gap
    assert f"{gap.estimate:+.3f}" in repr(result)
    assert result.plot().axes[0].has_data()


@pytest.mark.parametrize("path", sorted(STORED.glob("*.npz")), ids=lambda path: path.stem)
def test_migrations_account_for_every_stored_name(path, monkeypatch):
    records = []
    monkeypatch.setattr(encoding, "from_record", lambda record: records.append(record) or from_record(record))
    of.load(path)
    assert records
    for record in records:
        assert record.settings.keys() <= set(SCHEMAS[record.name].setting_names)
        assert record.fields.keys() <= set(SCHEMAS[record.name].field_names)


def test_migrations_run_in_turn_from_the_stored_version(monkeypatch):
    steps = {
        1: {"A": lambda old: Record("B", fields=old.fields)},
        2: {"B": lambda old: Record("C", old.fields)},
    }
    monkeypatch.setattr(migrations, "STEPS", steps)
    monkeypatch.setattr(migrations, "MODEL_VERSION", 3)
    assert migrations.migrated(Record("A", fields={"x": 1}), 1) == Record("C", {"x": 1})
    assert migrations.migrated(Record("A"), 2) == Record("A")


def test_a_sweep_opens_whole():
    assert of.load(STORED / "sweep").table.mse.tolist() == EXPECTED["sweep"]


def resume(name, tmp_path, data=HALF / "data.csv"):
    shutil.copytree(HALF / name, tmp_path / name, dirs_exist_ok=True)
    return of.sweep(data, out=tmp_path / name, **WHOLE[name]["plan"])


@pytest.fixture
def asked(monkeypatch):
    """The numbers of the tasks that sweeps run."""
    numbers, run_tasks = [], run.run_tasks
    monkeypatch.setattr(
        run, "run_tasks", lambda job, todo, *rest: numbers.extend(todo) or run_tasks(job, todo, *rest)
    )
    return numbers


@pytest.mark.parametrize("name", EXPECTED_2)
def test_sweeps_of_format_2_open_whole(name, tmp_path):
    result, expected = of.load(SWEEPS_2 / name), EXPECTED_2[name]
    assert_numbers(result.table, expected["numbers"])
    assert result.table.get("verdict", pd.Series()).fillna("").tolist() == expected["verdicts"]
    for response, predictions in expected.get("predictions", {}).items():
        rows = pd.read_csv(HALF / "data.csv").head(len(predictions))
        np.testing.assert_allclose(result.models()[response].predict(rows), predictions, rtol=1e-9)
    of.write_report(result, tmp_path / "page.html")
    assert result.title() in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize("name", EXPECTED_2)
def test_sweeps_of_format_2_resume_under_the_versions_that_they_used(name, asked, tmp_path, monkeypatch):
    folder = shutil.copytree(SWEEPS_2 / name, tmp_path / name)
    (folder / "sweep-tasks" / "1.json").unlink()
    for method, version in json.loads((folder / "sweep.json").read_text())["fingerprint"]["versions"].items():
        monkeypatch.setitem(VERSIONS, method, version)
    result = of.sweep(HALF / "data.csv", out=folder, **EXPECTED_2[name]["plan"])
    assert (asked, result.n_tasks, len(result.failures)) == ([1], 2, 0)


@pytest.mark.parametrize("name", sorted(WHOLE.keys() - CHANGED.keys()))
def test_half_finished_sweeps_resume(name, asked, tmp_path):
    assert_numbers(resume(name, tmp_path).table, WHOLE[name]["numbers"])
    assert asked == [1]
    assert_numbers(of.load(tmp_path / name).table, WHOLE[name]["numbers"])
    other = pd.read_csv(HALF / "data.csv")
    other.loc[0, "b"] += 1
    with pytest.raises(of.InputError, match="other data"):
        resume(name, tmp_path, other)


@pytest.mark.parametrize("name", CHANGED)
def test_those_of_a_changed_method_open_but_do_not_resume(name, tmp_path):
    with pytest.raises(of.InputError, match=f"cannot resume, because .*{CHANGED[name]}.* changed"):
        resume(name, tmp_path)
    assert of.load(tmp_path / name).n_tasks == 1


def test_only_the_versions_that_a_sweep_used_stop_it(tmp_path, monkeypatch):
    plan = WHOLE["compare"]["plan"] | {"responses": "y", "methods": "ptlr", "out": tmp_path}
    first = of.sweep(HALF / "data.csv", **plan)
    for name, version in VERSIONS.copy().items():
        with monkeypatch.context() as patch:
            patch.setitem(VERSIONS, name, version + 1)
            if name in ("compare", "pnlr", "ptlr"):
                with pytest.raises(of.InputError, match=f"because {name} changed"):
                    of.sweep(HALF / "data.csv", **plan)
            else:
                assert of.sweep(HALF / "data.csv", **plan).table.equals(first.table)
    assert REGRESSORS.keys() <= VERSIONS.keys()


def test_a_new_setting_at_its_default_does_not_stop_a_sweep(tmp_path, monkeypatch):
    @dataclass
    class LaterPlan(Plan):
        later: bool = False

    plan = WHOLE["compare"]["plan"] | {"responses": "y", "methods": "pnlr", "out": tmp_path / "new"}
    first = of.sweep(HALF / "data.csv", **plan)
    monkeypatch.setattr(run, "Plan", LaterPlan)
    assert of.sweep(HALF / "data.csv", **plan).table.equals(first.table)
    assert resume("single-cohort", tmp_path).n_tasks == 2
    with pytest.raises(of.InputError, match=r"other settings \(later\)"):
        of.sweep(HALF / "data.csv", later=True, **plan)
