"""Saving and loading."""

import json
from pathlib import Path

import numpy as np
import omicferry as of
import pandas as pd
import pytest
from sklearn.model_selection import RepeatedKFold


@pytest.fixture
def model(cohorts):
    cv = RepeatedKFold(n_splits=3, n_repeats=2, random_state=1)
    model = of.TransPtLR("target", penalty_factor={"g0": 0, "g9": np.inf}, cv=cv)
    return model.fit(cohorts.X, cohorts.y, sample_domain=cohorts.sample_domain)


def test_a_model_comes_back_whole(model, cohorts, tmp_path):
    of.save(model, tmp_path / "model.npz")
    loaded = of.load(tmp_path / "model.npz")
    assert repr(loaded) == repr(model)
    assert vars(loaded).keys() == vars(model).keys()
    np.testing.assert_array_equal(loaded.predict(cohorts.X), model.predict(cohorts.X))
    pd.testing.assert_frame_equal(loaded.source_report_, model.source_report_)
    with pytest.raises(of.InputError, match="overwrite"):
        of.save(model, tmp_path / "model.npz")
    assert [path.name for path in tmp_path.iterdir()] == ["model.npz"]


def test_damaged_files_are_refused(model, tmp_path):
    of.save(model, path := tmp_path / "model.npz")
    whole = path.read_bytes()
    for damaged in (b"", b"a,b\n1,2\n", whole[: len(whole) // 2], whole[:200] + bytes(50) + whole[250:]):
        path.write_bytes(damaged)
        with pytest.raises(of.InputError, match="damaged"):
            of.load(path)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"version": 99}, "newer"), ({"model": {"class": "system", "settings": [], "fitted": []}}, "damaged")],
)
def test_newer_formats_and_unknown_classes_are_refused(change, message, model, tmp_path):
    of.save(model, path := tmp_path / "model.npz")
    arrays = dict(np.load(path))
    header = json.loads(arrays["header"].tobytes()) | change
    np.savez(path, **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    with pytest.raises(of.InputError, match=message):
        of.load(path)


STORED = Path(__file__).parent / "stored" / "format-1"


@pytest.mark.parametrize("name", ["trans-ptlr", "command-line", "classifier", "network"])
def test_models_stored_in_format_1_predict_as_they_did(name):
    model, row = of.load(STORED / f"{name}.npz"), pd.DataFrame([[0.5, 1, 0.25, 0.75]], columns=list("abcd"))
    expected = json.loads((STORED / "expected.json").read_text())[name]
    assert getattr(model, "decision_function", model.predict)(row)[0] == pytest.approx(expected)
    assert not hasattr(model, "summary") or model.summary().notna().all(axis=None)


def test_a_sweep_stored_in_format_1_opens_whole():
    assert (
        of.load(STORED / "sweep").table.mse.tolist()
        == json.loads((STORED / "expected.json").read_text())["sweep"]
    )
