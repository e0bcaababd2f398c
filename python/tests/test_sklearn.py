"""The estimators and the splitter inside scikit-learn's tools."""

import numpy as np
import omicferry as of
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks


@pytest.mark.filterwarnings("ignore::omicferry.DataWarning")
@parametrize_with_checks(
    [
        of.PNLR(),
        of.PtLR(),
        of.TransPNLR(),
        of.TransPtLR(),
        of.TransferRegressor(),
        of.TransferRegressor(family="poisson"),
        of.TransferClassifier(),
    ]
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_grid_search_over_a_pipeline_with_routing(cohorts):
    pipeline = make_pipeline(StandardScaler(), of.TransPtLR("target", random_state=0))
    search = GridSearchCV(
        pipeline, {"transptlr__sources": [[], "detect"]}, cv=of.TargetKFold(3, target="target")
    )
    with sklearn.config_context(enable_metadata_routing=True):
        search.fit(cohorts.X, cohorts.y, sample_domain=cohorts.sample_domain, groups=cohorts.donor)
    assert search.best_params_ == {"transptlr__sources": "detect"}
    assert not sklearn.get_config()["enable_metadata_routing"]


def test_without_routing_labels_are_passed_by_hand_or_missed_loudly(cohorts):
    X, y, domain = cohorts.X, cohorts.y, cohorts.sample_domain
    pipeline, splitter = make_pipeline(StandardScaler(), of.TransPNLR("target")), of.TargetKFold(3, "target")
    folds = list(splitter.split(X, sample_domain=domain))
    assert cross_val_score(pipeline, X, y, cv=folds, params={"transpnlr__sample_domain": domain}).mean() > 0.5
    with pytest.raises(of.InputError, match="enable_metadata_routing"):
        cross_val_score(pipeline, X, y, cv=splitter)


@given(st.integers(2, 5), st.integers(0, 1000))
def test_target_folds_test_each_target_row_once_and_share_no_donor(n_splits, seed):
    rng = np.random.default_rng(seed)
    domain, donor = rng.choice(["t", "a", "b"], 120), rng.integers(0, 50, 120)
    splitter = of.TargetKFold(n_splits, "t", random_state=seed)
    splits = list(splitter.split(np.zeros((120, 1)), groups=donor, sample_domain=domain))
    assert sorted(np.concatenate([test for _, test in splits])) == list(np.flatnonzero(domain == "t"))
    for train, test in splits:
        assert list(train) == list(np.flatnonzero(~np.isin(donor, donor[test])))


@pytest.mark.parametrize("estimator", [of.TransPtLR, of.TransferRegressor])
def test_a_splitter_of_the_target_serves_every_step(estimator, cohorts):
    model = estimator("target", cv=PredefinedSplit(np.arange(60) % 4), random_state=0)
    assert set(model.fit(cohorts.X, cohorts.y, sample_domain=cohorts.sample_domain).sources_) & set(
        cohorts.transferable
    )
