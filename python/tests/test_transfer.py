"""Algorithms 2 and 3."""

import numpy as np
import omicferry as of
import pytest
import reference
from omicferry.linear.pan import algorithms
from omicferry.solver.fit import fit_penalised

ESTIMATORS = [of.TransPNLR, of.TransPtLR]


def by_cohort(data):
    X, labels = data.X.to_numpy(), dict.fromkeys(data.sample_domain)
    return [(X[data.sample_domain == label], data.y[data.sample_domain == label]) for label in labels]


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_known_sources_match_the_reference(estimator, cohorts):
    model = estimator("target", ["source_1", "source_3"], alpha=0.15, standardize=False)
    model.fit(cohorts.X, cohorts.y, sample_domain=cohorts.sample_domain)
    target, first, _, third = by_cohort(cohorts)
    coef, intercept = reference.algorithm_2(target, [first, third], 0.15, estimator is of.TransPtLR)
    np.testing.assert_allclose([model.intercept_, *model.coef_], [intercept, *coef], atol=1e-5)
    assert model.sources_ == ["source_1", "source_3"]


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_detection_matches_the_reference(estimator, cohorts, monkeypatch):
    halves = [np.arange(0, 60, 2), np.arange(1, 60, 2)]
    monkeypatch.setattr(algorithms, "halve", lambda *_: halves)
    model = estimator("target", alpha=0.3, standardize=False)
    report = model.fit(cohorts.X, cohorts.y, sample_domain=cohorts.sample_domain).source_report_
    (X, y), *sources = by_cohort(cohorts)
    change, error = reference.algorithm_3(X, y, halves, sources, 0.3, estimator is of.TransPtLR)
    np.testing.assert_allclose(report[["loss_change", "std_error"]].T, [change, error], atol=2e-3)
    assert report.used.tolist() == (change < 0.1 * error).tolist()


def test_transfer_finds_the_sources_and_beats_the_target_alone():
    alone, borrowed, right = [], [], []
    for seed in range(4):
        data = of.simulate.regression(5, 10, "contaminated", random_state=seed)
        model = of.TransPtLR("target", random_state=0).fit(data.X, data.y, sample_domain=data.sample_domain)
        single = of.PtLR(random_state=0).fit(data.X[:150], data.y[:150])
        alone.append(of.metrics.estimation_error(data.coef, single.coef_))
        borrowed.append(of.metrics.estimation_error(data.coef, model.coef_))
        right.append(model.source_report_.used == model.source_report_.source.isin(data.transferable))
    assert np.mean(borrowed) < 0.5 * np.mean(alone)
    assert np.mean(right) >= 0.9


def test_the_halves_of_detection_share_no_donor(cohorts, monkeypatch):
    found, halve, donor = [], algorithms.halve, np.arange(300) // 3
    monkeypatch.setattr(algorithms, "halve", lambda *given: found.append(halve(*given)) or found[-1])
    of.TransPNLR("target").fit(cohorts.X, cohorts.y, sample_domain=cohorts.sample_domain, groups=donor)
    [(first, second)] = found
    assert sorted([*first, *second]) == list(range(60))
    assert set(donor[first]).isdisjoint(donor[second])


def test_no_donor_is_on_both_sides_of_any_inner_split(cohorts, monkeypatch):
    calls = []
    halves = [np.arange(40), np.arange(40, 60)]

    def spy(sample, objective, search, folds):
        donors = cohorts.donor[sample.rows]
        assert all(set(donors[train]).isdisjoint(donors[test]) for train, test in zip(*folds, strict=True))
        calls.append(sample.rows)
        return fit_penalised(sample, objective, search, folds)

    monkeypatch.setattr("omicferry.solver.fit.fit_penalised", spy)
    monkeypatch.setattr(algorithms, "halve", lambda *_: halves)
    model = of.TransPtLR("target").fit(
        cohorts.X, cohorts.y, sample_domain=cohorts.sample_domain, groups=cohorts.donor
    )
    first_half_stacks = [rows for rows in calls if 0 in rows and 59 not in rows and rows.max() >= 60]
    assert len(first_half_stacks) == 3
    assert all(set(cohorts.donor[rows]).isdisjoint(range(40, 60)) for rows in first_half_stacks)
    # Each source without either half's donors, and whole only if it is used.
    assert sum(rows.min() >= 60 for rows in calls) == 6 + len(model.sources_)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_features_that_are_nearly_silent_in_the_target_take_no_huge_effects(estimator):
    largest, domain = [], np.repeat([0, 1], [80, 200])
    for seed in range(4):
        rng = np.random.default_rng(seed)
        X = rng.standard_normal((len(domain), 100))
        X[domain == 0, 70:] /= 100
        y = X[:, :5].sum(axis=1) + (domain == 0) * X[:, 5:10].sum(axis=1) + rng.standard_normal(len(X))
        model = estimator(0, "all", random_state=0).fit(X, y, sample_domain=domain)
        largest.append(np.abs(model.coef_[70:]).max())
    assert max(largest) < 0.5
