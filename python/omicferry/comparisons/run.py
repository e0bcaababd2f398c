"""Compare methods on held-out rows of the target."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from omicferry.assess.cross_fit import cross_fit
from omicferry.assess.resampling import MAX_LEVEL, MIN_LEVEL
from omicferry.comparisons.across import regression_tests
from omicferry.comparisons.lineup import Lineup, judged_method, read_lineup
from omicferry.comparisons.outcome import doubts, implied_family, read_outcome
from omicferry.comparisons.result import Comparison
from omicferry.comparisons.screening import screen
from omicferry.comparisons.summary import by_target, calibration_table, source_gains, summarise
from omicferry.comparisons.tables import predictions_by_method, source_table
from omicferry.comparisons.trials import lenders_to, predict_held_out, target_trials
from omicferry.core.checks import as_seed, check_range, column_names, recorded_seed
from omicferry.core.errors import InputError, counted
from omicferry.core.parallel import Workers
from omicferry.data.leaks import refuse_response_copies
from omicferry.data.repeats import with_repeats_grouped
from omicferry.data.study import Study, read_study

ONLY_COHORT = "target"
USUAL_LEVEL = 0.95


def compare(
    X: Any,
    y: Any,
    *,
    sample_domain: Any = None,
    target: Any = None,
    groups: Any = None,
    sources: Any = None,
    methods: Any = None,
    family: str | None = None,
    sample_weight: Any = None,
    offset: Any = None,
    external: Any = None,
    penalty_factor: Any = None,
    allow: Any = None,
    by_source: bool | None = None,
    cv: Any = 5,
    level: float = USUAL_LEVEL,
    random_state: Any = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Comparison:
    """Cross-validate methods on the target's rows, to see whether borrowing helps.

    Held-out rows inform nothing: scaling, imputation, tuning and the choice of sources all happen within
    the fold. Rows that repeat one sample, by id or by value, stay in one fold.

    Parameters
    ----------
    X, y : table or array, vector
        Stacked cohorts. Missing cells are imputed, and rows without a response or cohort are left out.
        For survival, `y` has the columns time and event.
    sample_domain : vector
        Each row's cohort. Leave it and `target` out if every source is `external`.
    target : label or list of labels
        The cohort to test on. Several are tested in turn, and then compared by Wilcoxon tests.
    groups : vector, optional
        Each row's donor. A tested donor leaves the sources too.
    sources : list of labels, optional
        The cohorts that may lend their rows. By default, all but the target being tested.
    methods : list of names, or dict of names to estimators, optional
        By default "transfer", the baselines "target-only", "sources-only" and "pooled", and for a continuous
        response Pan et al.'s six. The reference is always run: "pnlr" if continuous, and else "target-only".
        A transfer estimator gets the sources inside a `Pipeline` too.
    family : {"t", "gaussian", "poisson", "binomial", "multinomial", "cox"}, optional
        By default text and 0/1 are classes, and other numbers are continuous. Survival must be named, as
        "cox" or "survival".
    sample_weight, offset : vector, optional
        Weights count in the fits and in every measure. An offset is added to the linear predictor.
    external, penalty_factor : optional
        As in `TransferRegressor`, for every method that takes them. A factor of 0 leaves a covariate unpenalised.
    allow : list of names, optional
        Features known before the outcome, whatever they look like, as are those that `penalty_factor` names.
        Any other column named like an outcome, such as PFI_time, is left out. For survival, one that nearly
        equals the time or the event is an error.
    by_source : bool, optional
        Measure the gain from each of several sources, with a further fit for each. By default, for one target.
    cv : int or splitter
        The folds of the target.
    level : float
        The intervals' coverage.
    random_state, n_jobs, progress
        The seed, the number of threads, and whether to show a progress bar.
    """
    check_range(MIN_LEVEL, MAX_LEVEL, level=level)
    if (sample_domain is None) != (target is None) or (target is None and not external):
        raise InputError(
            "A comparison needs `sample_domain` and `target`, unless every source is `external`."
        )
    if target is None:
        sample_domain, target = np.full(np.shape(X)[0], ONLY_COHORT), ONLY_COHORT
    name = family or implied_family(y)
    screened = screen(X, allow, penalty_factor)
    study = read_study(screened.X, y, sample_domain, groups, sample_weight=sample_weight, offset=offset)
    study = replace(study, notes=[*screened.notes, *study.notes])
    study, outcome = read_outcome(_with_weight(study), name)
    for column in np.atleast_2d(study.y.T):
        refuse_response_copies(replace(study, y=column), getattr(y, "name", None))
    if outcome.family.censored:
        screened.refuse_copies_of_follow_up(study)
    study, has_names = with_repeats_grouped(study), column_names(X) is not None
    lineup = read_lineup(study, outcome, methods, external, screened.penalty_factor, has_names)
    workers = Workers(n_jobs, progress, "Comparing methods")
    result = compare_study(study, lineup, target, cv, random_state, workers, sources, by_source, level)
    if family is None and outcome.family.continuous:
        result.notes += doubts(study.y)
    return result


def _with_weight(study: Study) -> Study:
    """The rows whose weight is above 0."""
    if study.weight.all():
        return study
    note = f"Left out {counted(np.sum(study.weight == 0), 'row')} of weight 0."
    return replace(study.subset(study.weight > 0), notes=[*study.notes, note])


def compare_study(
    study: Study,
    lineup: Lineup,
    target: Any,
    cv: Any,
    random_state: Any,
    workers: Workers,
    sources: Any = None,
    by_source: bool | None = False,
    level: float = USUAL_LEVEL,
) -> Comparison:
    """`compare`, on a study whose repeated samples are already grouped."""
    random_state, outcome, names = recorded_seed(random_state), lineup.outcome, list(lineup.methods)
    seed, labels = as_seed(random_state), list(dict.fromkeys(target)) if np.ndim(target) else [target]
    if not labels:
        raise InputError("`target` must name at least one cohort.")
    by_source = len(labels) == 1 if by_source is None else by_source
    lenders, trials = {label: lenders_to(study, lineup, label, sources) for label in labels}, []
    for label in labels:
        trials += target_trials(study, lineup, label, lenders[label], cv, by_source, seed)
    study.warn_of_notes()
    held_out, used = cross_fit(study, trials, partial(predict_held_out, study, lineup), workers)

    targets = by_target(study, outcome.family, held_out)
    summary, each = summarise(targets, outcome.family, level, seed)
    gains = source_gains(targets, lenders, judged_method(lineup.borrowing), level)
    wide = each.pivot(index="target", columns="method", values=["relative_error", "source_effect"])
    return Comparison(
        summary=summary,
        by_target=each,
        tests=regression_tests(wide.relative_error[names], wide.source_effect[names]),
        sources=source_table(used, gains),
        predictions=predictions_by_method(study, outcome, held_out),
        notes=list(study.notes),
        level=level,
        settings={
            "target": target,
            "sources": sources,
            "external": list(lineup.external) or None,
            "methods": names,
            "family": outcome.name,
            "cv": cv,
            "random_state": random_state,
        },
        family=outcome.name,
        calibration=calibration_table(targets),
    )
