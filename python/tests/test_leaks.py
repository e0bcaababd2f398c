"""Other outcomes stay out of the features, by whichever way the table comes in."""

import numpy as np
import omicferry as of
import pandas as pd
import pytest

QUICK = {"target": "target", "methods": ["pooled"], "cv": 3, "by_source": False, "random_state": 0}


@pytest.fixture
def follow_up(cohorts):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {"days": rng.exponential(size=len(cohorts.y)), "died": rng.random(len(cohorts.y)) < 0.7}
    )


def compared(cohorts, X, y, **settings):
    return of.compare(X, y, sample_domain=cohorts.sample_domain, family="cox", **QUICK, **settings).summary


def test_compare_leaves_out_other_outcomes(cohorts, follow_up):
    X = cohorts.X.iloc[:, :4]
    leaky = X.assign(PFI_time=follow_up.days * 0.9, vital_status=np.where(follow_up.died, "Dead", "Alive"))
    leaky = leaky[["PFI_time", *X, "vital_status"]]
    with pytest.warns(of.DataWarning, match="Left out 2 columns named like outcomes: PFI_time, vital_status"):
        screened = compared(cohorts, leaky, follow_up, penalty_factor=[1, 0, 1, 1, 1, 1])
    pd.testing.assert_frame_equal(screened, compared(cohorts, X, follow_up, penalty_factor={"g0": 0}))


@pytest.mark.parametrize("naming", [{"allow": "PFI_time"}, {"penalty_factor": {"PFI_time": 1}}])
def test_compare_keeps_an_outcome_that_is_named(cohorts, follow_up, naming):
    leaky = cohorts.X.iloc[:, :4].assign(PFI_time=follow_up.days * 0.9)
    assert compared(cohorts, leaky, follow_up, **naming).concordance["pooled"] > 0.8


def test_compare_refuses_the_times_under_another_name(cohorts, follow_up):
    with pytest.raises(of.InputError, match="weeks nearly duplicates the outcome 'time'"):
        compared(cohorts, cohorts.X.assign(weeks=follow_up.days / 7), follow_up)


@pytest.mark.filterwarnings("error::omicferry.DataWarning")
def test_estimators_warn_of_other_outcomes_unless_named(cohorts, follow_up):
    X = cohorts.X.iloc[:, :4].assign(PFI_time=cohorts.y)
    for estimator, y in [
        (of.TransferSurvival, follow_up),
        (of.TransferClassifier, follow_up.died.rename("poor")),
    ]:
        with pytest.warns(of.DataWarning, match="named like outcomes: PFI_time"):
            estimator().fit(X, y)
        assert "PFI_time" in estimator(penalty_factor={"PFI_time": 1}).fit(X, y).terms_
    assert "time" in of.TransferRegressor().fit(cohorts.X.assign(time=follow_up.days), cohorts.y).terms_


def test_the_command_compares_with_an_outcome_that_is_asked_for(cli, table):
    table.rename(columns={"g0": "relapse"}).to_csv("data.csv", index=False)
    options = "--response y --domain tissue --target target --method pooled --features relapse --no-report"
    assert "named like outcomes" not in cli(f"compare data.csv {options} --out out")


@pytest.mark.filterwarnings("ignore::omicferry.DataWarning")
@pytest.mark.parametrize("responses", ["IC50_*", "IC50_a"])
def test_a_sweep_predicts_no_drug_from_another(table, responses):
    drugs = table.rename(columns={"y": "IC50_a", "g0": "IC50_b"})
    plan = {
        "analysis": "fit",
        "domain": "tissue",
        "targets": "target",
        "responses": responses,
        "progress": False,
    }
    assert set(of.sweep(drugs, **plan).table.feature).isdisjoint(["IC50_a", "IC50_b"])
    assert "IC50_b" in set(of.sweep(drugs, features="*", **plan).table.feature)
