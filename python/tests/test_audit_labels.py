"""An audit of features that hold labels."""

import numpy as np
import omicferry as of
import pandas as pd
import pytest

STAGES = np.array(["I", "II", "III", "IV"])
SETTINGS = {"estimator": "linear", "repeats": 1, "random_state": 0}
GROUPS = {"sample_domain": np.repeat(["EA", "AA"], [150, 60]), "target": "AA", "reference": "EA"}


@pytest.fixture
def data():
    """Stages II and IV carry the risk, so the labels' order says little."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.standard_normal((210, 4))).add_prefix("p")
    X = X.assign(stage=rng.choice(STAGES, 210), sex=rng.choice(["female", "male"], 210))
    return X, (rng.random(210) < np.where(X.stage.isin(["II", "IV"]), 0.85, 0.15)).astype(int)


def run(X, y, experiments=("mixture0", "source_only"), **settings):
    return of.audit(X, y, **GROUPS, **SETTINGS, experiments=experiments, **settings)


def test_labels_give_the_result_of_their_indicators(data):
    X, y = data
    given, indicators = X.copy(), pd.get_dummies(X, prefix_sep="=", drop_first=True, dtype=float)
    result = run(X, y)
    assert result.summary.auroc.min() > 0.75
    pd.testing.assert_frame_equal(result.predictions, run(indicators, y).predictions)
    pd.testing.assert_frame_equal(result.summary, run(X.astype({"stage": "category"}), y).summary)
    ours, theirs = (
        of.discrepancy(table, y, **GROUPS, n_permutations=9, random_state=0) for table in (X, indicators)
    )
    pd.testing.assert_frame_equal(ours.features, theirs.features)
    pd.testing.assert_frame_equal(X, given)


@pytest.mark.parametrize("unmet", ["0", "V"])
def test_a_label_that_only_a_test_row_has_counts_as_missing_and_changes_no_model(data, unmet):
    X, y = data
    is_last = X.index == X.index[-1]
    labelled = run(X.assign(stage=X.stage.mask(is_last, unmet)), y, "mixture0").predictions.score
    with pytest.warns(of.DataWarning, match="1 missing cell"):
        missing = run(X.assign(stage=X.stage.mask(is_last)), y, "mixture0").predictions.score
    assert labelled.iloc[-1] == missing.iloc[-1]


def test_labels_that_give_the_outcome_away_are_no_features(data):
    X, y = data
    response = np.where(y, np.resize(["CR", "SD"], len(y)), np.resize(["PD", "XX"], len(y)))
    with pytest.warns(of.DataWarning, match="named like outcomes: vital_status"):
        assert run(X.assign(vital_status=response), y).summary.equals(run(X, y).summary)
    with pytest.raises(of.InputError, match="recist nearly duplicates"):
        run(X.assign(recist=response), y)
    assert run(X.assign(recist=response), y, allow="recist").summary.auroc.min() > 0.95


def test_ids_stray_text_and_unused_strata_are_named(data):
    X, y = data
    with pytest.raises(of.InputError, match=r"'name'.*seems to hold ids"):
        run(X.assign(name="s" + X.index.astype(str)), y)
    with pytest.raises(of.InputError, match=r"'p0' of `X` holds 'n\.d\.'"):
        run(X.assign(p0=X.p0.astype(object).mask(X.index == 3, "n.d.")), y)
    assert "not used as a feature: site" in run(X.assign(site=X.sex), y, strata="none").notes[-1]


def test_prognosis_labels_read_the_unit_from_the_name():
    months, events = pd.Series([10.0, 40.0], name="OS_MONTHS"), [1, 1]
    assert of.prognosis_labels(months, events).tolist() == [0, 1]
    assert of.prognosis_labels(months, events, time_unit="days").tolist() == [0, 0]
    assert of.prognosis_labels(months.to_numpy(), events).tolist() == [0, 0]
