"""The audit, its inputs and its statistics."""

import numpy as np
import omicferry as of
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from omicferry.assess.measures import ordered_pairs
from omicferry.assess.resampling import resample_donors
from omicferry.audits.experiments import EXPERIMENTS, build_models
from omicferry.audits.patients import read_patients
from omicferry.audits.trials import Runner
from omicferry.data.censoring import Horizon
from omicferry.data.selection import Preprocessor
from omicferry.deep import base
from scipy import stats
from sklearn.dummy import DummyClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

networks = pytest.mark.xdist_group("tensorflow")
GROUPS = {"target": "AA", "reference": "EA"}
SMALL = {"n_neg_neg": 8, "n_neg_pos": 2, "n_pos_neg": 2, "n_pos_pos": 8, "n_de": 2}


@pytest.fixture
def data():
    return of.simulate.cohort(n1=90, n2=30, random_state=0, **SMALL)


def run(data, **settings):
    settings = {"estimator": GaussianNB(), "repeats": 2, "random_state": 0} | settings
    return of.audit(data.X, data.y, sample_domain=data.sample_domain, **GROUPS, **settings)


def runner_of(X, y, domain, estimator, groups=None):
    patients, _ = read_patients(
        X, y, sample_domain=domain, **GROUPS, groups=groups, strata=None, horizon=Horizon(3, "days", "weight")
    )
    return Runner(patients, build_models(estimator), "anova", 20, 0)


def test_prognosis_labels():
    time, event = [1095, 1095, 1094, 1094, np.nan, 2000], [0, 1, 1, 0, 1, None]
    np.testing.assert_array_equal(of.prognosis_labels(time, event), [1, 1, 0, np.nan, np.nan, np.nan])
    np.testing.assert_array_equal(of.prognosis_labels([11, 13], ["1:DECEASED", "Alive"], 1, "months"), [0, 1])
    with pytest.raises(of.InputError, match="holds 2"):
        of.prognosis_labels([1, 2], [1, 2])


def test_class_counts_are_the_papers(shared):
    paper = pd.read_csv(shared / "data/gao_cui_2020_results.csv").query("in_protein_files == 1")
    table = pd.concat(
        pd.read_csv(shared / f"data/tcga_rppa_{name}.csv.gz") for name in ("BRCA", "GBMLGG", "KIPAN")
    )
    tasks = of.assemble_tasks(table, years=[2, 3, 4, 5])
    for endpoint in ("OS", "DSS", "PFI", "DFI"):  # the authors call a time on the very threshold an event
        table.loc[table[f"{endpoint}_time"] == 365, [endpoint, f"{endpoint}_time"]] = 1, 364
    tasks = paper.merge(
        pd.concat([tasks, of.assemble_tasks(table, years=1)]), on=["cancer", "endpoint", "years"]
    )
    assert len(tasks) == 50
    assert tasks.eligible.all()
    ours = tasks[["target_positive", "target_negative", "reference_positive", "reference_negative"]]
    np.testing.assert_array_equal(ours, tasks[["minority_pos", "minority_neg", "EA_pos", "EA_neg"]])


@given(st.integers(0, 1000))
def test_resampled_auroc_matches_scikit_learn_and_keeps_patients_whole(seed):
    rng = np.random.default_rng(seed)
    patient = np.r_[0, 1, rng.integers(20, size=38)]
    y, scores = patient % 2, rng.integers(5, size=40).astype(float)
    drawn = resample_donors(patient, y, seed)[:, :4]
    expected = [roc_auc_score(y, scores, sample_weight=weight) for weight in drawn.T]
    wins = ordered_pairs(scores[y == 1], scores[y == 0], drawn[y == 1], drawn[y == 0])
    np.testing.assert_allclose(wins / (y @ drawn) / ((1 - y) @ drawn), expected, atol=1e-6)
    assert (pd.DataFrame(drawn).groupby(patient).nunique() == 1).all(axis=None)


def test_preprocessing_matches_scikit_learn(data):
    prepare = Preprocessor.learn(data.X, data.y, "anova", 5)
    assert prepare.columns.tolist() == SelectKBest(k=5).fit(data.X, data.y).get_support(True).tolist()
    X = data.X * np.arange(1, 21) ** 4
    X[:30, 19] = X[0, 18] = np.nan
    prepare = Preprocessor.learn(X, data.y, "mad", 1)
    assert (prepare.columns[0], prepare(X)[0, 0], prepare(X).std()) == (18, 0, pytest.approx(1))


@networks
def test_a_full_audit_reports_the_papers_gaps_and_shares_the_source_network(data, monkeypatch):
    trained, train = [], base.train
    monkeypatch.setattr(base, "train", lambda *args: trained.append(len(args[2])) or train(*args))
    settings = {"estimator": of.DNNClassifier(epochs=20), "experiments": [*EXPERIMENTS, "best_of_three"]}
    result = run(data, **settings)
    assert trained.count(90) == 5
    found = result.summary.auroc
    reference = (found.mixture1 + found.independent1) / 2
    assert result.gap == pytest.approx(reference - (found.mixture2 + found.independent2) / 2)
    assert result.reduced_gap == pytest.approx(reference - found.transfer)
    assert found.best_of_three == found[["fine_tune", "autoencoder", "ccsa"]].max()
    assert "optimistic" in result.summary.note.best_of_three
    np.testing.assert_allclose(found, result.scores.median())
    assert result.summary.equals(run(data, n_jobs=2, **settings).summary)
    assert len(result.plot().axes[0].get_yticks()) == 11


@networks
@pytest.mark.parametrize("estimator", [of.DNNClassifier(epochs=3), "linear"])
def test_changing_a_test_row_changes_no_trained_model(estimator, data):
    tested = np.arange(120) % 3 == 0
    data.X = np.c_[data.X, np.random.default_rng(0).standard_normal((120, 5))]
    data.X[[1, 91], 0], data.y[117] = np.nan, 1

    def scores(changed):
        X, y = data.X.copy(), data.y.copy()
        X[changed], y[changed] = 9.0, 0
        time = np.where(y, 2000, 500) + np.arange(120)
        time[changed] = 1  # and so the risk sets behind the censoring weights
        runner = runner_of(X, np.c_[time, np.arange(120) % 7 > 0], data.sample_domain, estimator)
        return {
            name: runner.predict(runner.trial(name, "AA", tested, 1)).values[:-1] for name in runner.models
        }

    for (name, before), after in zip(scores([]).items(), scores([117]).values(), strict=True):
        np.testing.assert_array_equal(before, after, name)


def test_shuffled_labels_score_a_half_and_intervals_cover_it(data):
    results = []
    for seed in range(30):
        data.y = np.random.default_rng(seed).permutation(np.arange(120) % 2)
        results.append(run(data, repeats=1, random_state=seed).summary)
    table = pd.concat(results)
    by_row = table.auroc.groupby(level=0)
    assert ((by_row.mean() - 0.5).abs() < 3 * by_row.sem()).all()
    assert ((table.low < 0.5) & (table.high > 0.5)).mean() > 0.8


@pytest.mark.parametrize("strategy", ["prior", "most_frequent"])
def test_the_folds_shares_of_positives_leave_a_useless_model_at_chance(data, strategy):
    data.y[90:] = np.arange(30) < 10
    result = run(data, estimator=DummyClassifier(strategy=strategy), experiments="independent2")
    assert (result.scores.independent2 == 0.5).all()


def test_a_patients_rows_stay_together(data):
    rng = np.random.default_rng(0)
    data.X, data.y = rng.standard_normal((120, 150)), rng.permutation(data.y)
    for name in ("X", "y", "sample_domain"):
        data[name] = np.repeat(data[name], 2, axis=0)
    settings = {"estimator": "linear", "experiments": "mixture0"}
    unnamed = run(data, **settings)
    assert unnamed.summary.auroc.mixture0 < 0.65
    assert "240 rows repeat one another" in unnamed.notes[0]
    data.X = data.X + rng.standard_normal(data.X.shape)  # now only `groups` can tell
    named = run(data, groups=np.arange(240) // 2, **settings)
    assert named.summary.auroc.mixture0 < 0.65 < run(data, **settings).summary.auroc.mixture0


def test_no_model_trains_on_a_tested_patient_even_in_the_other_group(data):
    patient = np.arange(120) % 100
    runner = runner_of(data.X, data.y, data.sample_domain, "linear", patient)
    trials = list(runner.trials(dict.fromkeys(runner.models, 2), 3))
    assert {trial.method for trial in trials} == set(runner.models)
    for trial in trials:
        assert set(patient[trial.train]).isdisjoint(patient[trial.test]), trial.method


def test_a_transfer_classifier_in_a_pipeline_gets_the_groups(data):
    settings = {"experiments": ["mixture2", "independent1"], "repeats": 1}
    bare = run(data, estimator=of.TransferClassifier(), **settings)
    wrapped = run(
        data, estimator=make_pipeline(FunctionTransformer(), of.TransferClassifier("AA")), **settings
    )
    pd.testing.assert_frame_equal(wrapped.summary, bare.summary)


def test_too_few_cases_stop_and_one_class_gives_nan(data):
    data.y[90:] = np.arange(30) < 2
    with pytest.raises(of.InputError, match="AA has 2 positive and 28 negative"):
        run(data)
    data.y[90:] = 1
    with pytest.warns(of.DataWarning, match="one class"):
        summary = run(data).summary
    assert (
        summary.auroc.isna().tolist()
        == (summary.n == 30).tolist()
        == summary.note.str.contains("one class").tolist()
    )


@networks
@pytest.mark.parametrize("fault", [{"learning_rate": 100}, {"l2": 1}])
def test_a_diverged_or_constant_fit_is_never_scored(fault, data):
    with pytest.warns(of.DataWarning, match="diverged or went constant"):
        result = run(data, estimator=of.DNNClassifier(**fault), experiments=["mixture0"])
    assert result.scores.isna().all(axis=None)
    assert result.predictions.score.isna().all()
    assert result.verdict == "unclear"
    assert "could not be measured" in result.findings()[0]


@networks
def test_side_networks_stop_early_unless_they_are_named(data):
    settings = {"estimator": of.DNNClassifier(epochs=2), "repeats": 6}
    sparing, named = run(data, **settings).scores, run(data, experiments="independent1", **settings).scores
    assert sparing.count()[["mixture2", "transfer", "independent2", "independent1"]].tolist() == [6, 6, 5, 3]
    assert named.independent1.count() == 6
    assert named.independent1.head(3).equals(sparing.independent1.head(3))


def test_discrepancy_matches_scipy_and_stays_defined_when_wide():
    data = of.simulate.cohort(1, random_state=0)
    X = data.X + np.random.default_rng(0).standard_normal(data.X.shape)
    result = of.discrepancy(X, data.y, sample_domain=data.sample_domain, random_state=0, **GROUPS)
    expected = stats.ttest_ind(X[218:], X[:218])
    np.testing.assert_allclose(result.features.t, expected.statistic)
    np.testing.assert_allclose(result.features.p_value, expected.pvalue, atol=0.03)
    np.testing.assert_allclose(
        result.features.q_value, stats.false_discovery_control(result.features.p_value)
    )
    assert abs(result.correlation) < 0.5


def test_the_coefficients_correlation_is_judged_against_random_subsets():
    def measure(n_opposed):
        counts = dict.fromkeys(("n_neg_neg", "n_pos_pos"), 10 - n_opposed)
        counts |= dict.fromkeys(("n_neg_pos", "n_pos_neg"), n_opposed)
        data = of.simulate.cohort(n1=200, n2=40, n_de=0, random_state=0, **counts)
        return of.discrepancy(data.X, data.y, sample_domain=data.sample_domain, random_state=0, **GROUPS)

    alike, opposed = measure(0), measure(5)
    assert alike.chance_low < alike.correlation < alike.chance_high
    assert "so the effects differ" in opposed.findings()[1]


def test_effects_get_no_verdict_between_groups_in_other_units():
    data = of.simulate.cohort(n1=200, n2=40, n_de=0, random_state=0)
    X = data.X / np.where(data.sample_domain == GROUPS["target"], 7, 1)[:, None]
    result = of.discrepancy(X, data.y, sample_domain=data.sample_domain, n_permutations=9, **GROUPS)
    assert "cannot be compared" in result.findings()[1]
    assert "differ too much in spread" in result.notes[-1]


def test_summary_across_tasks():
    rows = [
        [0.7, 0.8, 0.6, 0.8, 0.6, 0.7],
        [0.7, 0.8, 0.7, 0.8, 0.6, 0.6],
        [0.7, 0.7, 0.69, 0.7, 0.7, 0.9],
        [0.6] * 6,
    ]
    result = of.summarise_audits(pd.DataFrame(rows, columns=[*list(EXPERIMENTS)[:5], "transfer"]))
    assert (len(result.aurocs), result.n_gaps, result.share_reduced) == (3, 2, 0.5)
    assert result.tests.p_value[0] == 1 / 8
    assert len(result.plot().axes[0].get_yticks()) == 6


AUDIT = "audit data.csv --domain ancestry --target NA --reference EA --time OS_time --event OS"
AUDIT += " --out out --estimator linear --repeats 1"


@pytest.fixture
def clinical(data):
    time = np.where(data.y, 2000, 300) + np.arange(120)
    outcomes = {
        "OS": 1,
        "OS_time": time,
        "pfi.time": time,
        "DSS Status": data.y,
        "days_to_death": time,
        "Vital_Status": data.y,
    }
    leading = {
        "case_id": np.arange(120) * 7,
        "repeat_sample": 0,
        "ancestry": np.where(data.sample_domain == "AA", "NA", "EA"),
    }
    return pd.DataFrame(leading | outcomes).join(
        pd.DataFrame(data.X, columns=["OS9", "EFS", "ID1", *"abcdefghijklmnopq"])
    )


def test_other_outcomes_never_become_features(cli, clinical):
    clinical.to_csv("data.csv")
    printed = cli(AUDIT)
    assert "(outcomes): pfi.time, DSS Status, days_to_death, Vital_Status." in printed
    assert "Using 20 features" in printed
    assert pd.read_csv("out/summary.csv", index_col=0).n.transfer == 30


def test_a_disguised_outcome_stops_the_audit(cli, clinical):
    clinical.assign(marker=np.log(clinical.OS_time)).to_csv("data.csv")
    assert "marker nearly duplicates the outcome 'OS_time'" in cli(AUDIT, status=2)
    assert "Using 17 features" in cli(AUDIT + " --features ?")


def test_outcomes_are_no_features_in_python_either(data):
    clean = run(data).summary
    data.X = pd.DataFrame(data.X).add_prefix("p").assign(OS_time=data.y * 900.0 + np.arange(120))
    with pytest.warns(of.DataWarning, match="named like outcomes: OS_time"):
        assert run(data).summary.equals(clean)
    assert run(data, allow="OS_time").summary.auroc.mixture0 > clean.auroc.mixture0 + 0.1
    data.X = data.X.drop(columns="OS_time").assign(label=1 - data.y)
    with pytest.raises(of.InputError, match="label nearly duplicates"):
        run(data)


def test_normal_tissue_has_no_survival(data, cli):
    ids = [f"TCGA-AA-{i:04}-{11 if i % 10 == 0 else 1:02}" for i in range(120)]
    clinical = {
        "sample": ids,
        "ancestry": data.sample_domain,
        "OS": 1,
        "PFI": 1,
        "OS_time": 500 + 900 * data.y,
    }
    pd.DataFrame(clinical).join(pd.DataFrame(data.X).add_prefix("p")).to_csv("data.csv", index=False)
    command = "audit data.csv --domain ancestry --target AA --reference EA --estimator linear --time OS_time"
    assert "Left out 12 samples of normal tissue" in cli(f"{command} --event OS --repeats 1 --out out")
    assert pd.read_csv("out/counts.csv", index_col=0).to_numpy().sum() == 108
    assert "different endpoints" in cli(f"{command} --event PFI --out other", status=2)
