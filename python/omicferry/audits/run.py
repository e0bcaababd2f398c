"""Train a classifier on several groups, and audit how it serves each (Gao & Cui 2020)."""

from typing import Any

import numpy as np
import pandas as pd

from omicferry.assess.cross_fit import cross_fit
from omicferry.assess.methods import borrows
from omicferry.assess.resampling import MAX_LEVEL, MIN_LEVEL
from omicferry.audits.aurocs import score_experiment, tabulate
from omicferry.audits.experiments import (
    EXPERIMENTS,
    MIXTURE,
    SAME_PRETRAINING,
    build_models,
    choose_experiments,
    count_repeats,
)
from omicferry.audits.matching import Match, resample_patients
from omicferry.audits.patients import Patients, read_patients
from omicferry.audits.result import Audit, stacked
from omicferry.audits.service import check_threshold, measure_service, no_measures
from omicferry.audits.trials import Runner, Scores, gives_probabilities, scores_by_model
from omicferry.core.checks import as_seed, check_choice, check_range, recorded_seed
from omicferry.core.errors import InputError
from omicferry.core.processes import ProcessWorkers
from omicferry.data.censoring import Horizon, is_follow_up
from omicferry.data.selection import SELECTIONS
from omicferry.deep.backend import tensorflow
from omicferry.deep.plain import DNNClassifier

MAX_REPEATS = 1000


def audit(
    X: Any,
    y: Any,
    *,
    sample_domain: Any,
    target: Any,
    reference: Any,
    groups: Any = None,
    strata: Any = None,
    years: float = 3,
    time_unit: str | None = None,
    censoring: str = "weight",
    estimator: Any = "network",
    experiments: Any = None,
    repeats: int = 20,
    cv: int = 3,
    n_features: int | None = 200,
    select: str = "anova",
    allow: Any = None,
    threshold: float | None = None,
    level: float = 0.95,
    random_state: Any = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Audit:
    """Test whether a model serves a small group worse than a large one, and whether transfer closes the gap.

    The verdict compares the groups' held-out AUROCs under one model that is trained on all of them.
    Imputation, feature selection, scaling and training see each fold's training rows only.

    Parameters
    ----------
    X : table or array
        Features. Missing cells are imputed. A text or categorical column becomes indicators of its labels,
        unless it is named like `strata`.
    y : vector, or columns (time, event)
        Two classes; or follow-up, also as scikit-survival's array. Rows without it are left out.
    sample_domain : vector
        Each row's group, such as its ancestry.
    target : label, or list of labels
        The small group or groups. Rows of groups that are not named are left out.
    reference : label
        The large group.
    groups : vector, optional
        Each row's patient, who is never split between training and test rows. Nor are repeated rows.
    strata : vector, name of a column of `X`, table or "none", optional
        Compare the groups within these, such as cancers. By default, or given a table, the strata are a
        column named like a cancer or a site, if the groups' mixes of it differ.
    years, time_unit : float, {"days", "months", "years"}
        With follow-up, a patient is positive if event-free for `years`. Times are by default in the unit
        that their column's name states, or in days.
    censoring : {"weight", "drop"}
        Weight each group's other patients to stand for those censored sooner, or drop those as the paper does.
    estimator : "network", "linear" or a scikit-learn classifier
        The model to audit. "network" is the paper's, and a `DNNClassifier` changes its settings. "linear"
        is ridge logistic regression. Only networks need TensorFlow, and only they have the paper's three
        transfer methods; with any other model the `transfer` row is `TransferClassifier`.
    experiments : list of names, optional
        A subset of mixture0, mixture1, mixture2, independent1, independent2, source_only, fine_tune,
        autoencoder, ccsa and transfer. "best_of_three" adds the paper's optimistic index. The verdict needs
        one of the first three.
    repeats, cv : int
        Random partitions, at most 1,000, and stratified folds in each. Unless `experiments` names them,
        the networks of independent2 stop after five partitions, and those of independent1 and of the
        paper's three methods after three.
    n_features : int or None
        Keep this many features in each fold. None keeps all.
    select : {"anova", "mad"}
        Rank features by ANOVA F or by mean absolute deviation.
    allow : list of names, optional
        Features known before the outcome, whatever they look like. Any other column named like an outcome,
        such as OS_time, is left out, and one that nearly equals `y` is an error.
    threshold : float, optional
        The score from which a patient is called positive. It is 0.5 if the model gives probabilities.
    level : float
        The intervals' coverage.
    random_state, n_jobs, progress
        The seed, the number of workers, and whether to show a progress bar.
    """
    check_range(1, MAX_REPEATS, repeats=repeats, whole=True)
    if n_features is not None:
        check_range(1, n_features=n_features, whole=True)
    check_range(2, cv=cv, whole=True)
    check_range(MIN_LEVEL, MAX_LEVEL, level=level)
    check_choice("select", select, SELECTIONS)
    horizon = Horizon(years, time_unit, censoring)
    patients, _ = read_patients(
        X,
        y,
        sample_domain=sample_domain,
        target=target,
        reference=reference,
        groups=groups,
        strata=strata,
        horizon=horizon,
    )
    if np.isnan(patients.study.X.sum()):
        patients.study.warn_of_notes()
    patients = patients.screened([] if allow is None else np.atleast_1d(allow).tolist())
    counts, models = patients.counts(cv), build_models(estimator)
    if len(patients.targets) > 1 and borrows(models[MIXTURE]):
        raise InputError("A transfer `estimator` adapts to one group, so audit one `target` at a time.")
    are_probabilities = gives_probabilities(models[MIXTURE])
    check_threshold(threshold, are_probabilities)
    names = choose_experiments(experiments, models)
    random_state = recorded_seed(random_state)
    seed = as_seed(random_state)

    runner = Runner(patients, models, select, n_features, seed)
    are_networks = isinstance(models[MIXTURE], DNNClassifier)
    trials = list(runner.trials(count_repeats(names, repeats, are_networks and experiments is None), cv))
    # Threads would queue for Python's lock, or for the one thread on which TensorFlow trains best.
    workers = ProcessWorkers(n_jobs, progress, "Auditing", tensorflow if are_networks else None)
    together = SAME_PRETRAINING if are_networks else ()
    held_out, _ = cross_fit(patients.study, trials, runner.predict, workers, together)
    scores, resamples = scores_by_model(held_out, len(patients.group)), resample_patients(patients, seed)

    matches = [Match(patients, label, resamples, level) for label in patients.targets]
    tables = {}
    for match in matches:
        scored = {
            name: score_experiment(match, name, scores[experiment.model].ranked)
            for name, experiment in EXPERIMENTS.items()
            if experiment.model in scores
        }
        measures = no_measures()
        if MIXTURE in scores:
            measures = measure_service(match, scores[MIXTURE].given, are_probabilities, threshold)
        tables[match.target] = tabulate(scored, names, repeats, level) | {"measures": measures}
    return Audit(
        **stacked(tables),
        counts=counts,
        predictions=_predictions(patients, scores),
        notes=[*patients.study.notes, *(note for match in matches for note in match.notes())],
        level=level,
        settings={
            "estimator": estimator,
            "repeats": repeats,
            "cv": cv,
            "n_features": n_features,
            "select": select,
            "strata": patients.strata_name,
            "threshold": threshold,
            **(horizon._asdict() if is_follow_up(y) else {}),
            "random_state": random_state,
        },
    )


def _predictions(patients: Patients, scores: dict[str, Scores]) -> pd.DataFrame:
    """Each row's held-out scores, averaged over the repeats."""
    study, columns = patients.study, {"score": MIXTURE, "transfer_score": "transfer"}
    means = {
        name: pd.DataFrame(scores[model].given).mean() for name, model in columns.items() if model in scores
    }
    return pd.DataFrame(
        {"sample": study.samples, "group": study.domain, "observed": study.y, "weight": patients.weight}
        | means
    )
