"""Compare regression methods on held-out rows of the target."""

from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from omicferry.arrays import Floats, Ints
from omicferry.checks import as_seed, as_vector, check_range, encode_cohorts, find_label, recorded_seed
from omicferry.errors import InputError, one_warning_per_cause
from omicferry.evaluation.across import regression_tests
from omicferry.evaluation.fitting import fit_study
from omicferry.evaluation.leaks import refuse_response_copies
from omicferry.evaluation.methods import borrows, resolve_methods, seeded
from omicferry.evaluation.ratios import summarise_errors
from omicferry.folds import split_target
from omicferry.parallel import Workers
from omicferry.preparation import fill
from omicferry.study import Study, read_study


@dataclass
class Comparison:
    """The result of `compare`.

    Attributes
    ----------
    summary : DataFrame
        By method: `relative_error` (mean squared error over PNLR's; across targets, the geometric mean)
        with its interval `low`, `high`; then `mse`, `mae` and `n`. `source_effect`, with `source_low` and
        `source_high`, is the error over that of the same method without sources: what borrowing itself did.
    by_target : DataFrame
        The same for each target.
    tests : DataFrame
        Two-sided Wilcoxon signed-rank tests across targets. They need several targets.
    sources : DataFrame
        The share of folds in which each method used each source.
    predictions : DataFrame
        Every held-out row, with its fold, response and each method's prediction.
    notes : list of str
        What was left out or imputed.
    level : float
        The intervals' coverage.
    settings : dict
        The seed and other arguments.
    """

    summary: pd.DataFrame
    by_target: pd.DataFrame
    tests: pd.DataFrame
    sources: pd.DataFrame
    predictions: pd.DataFrame
    notes: list[str]
    level: float
    settings: dict[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return "\n".join([self.summary.round(3).to_string(), "", *self.notes, *self.findings()])

    def findings(self) -> list[str]:
        """The result in plain words."""
        from omicferry.report.findings import of_comparison

        return of_comparison(self)

    def plot(self, ax: Any = None) -> Any:
        """Draw each method's relative error. Returns the figure."""
        from omicferry import plots

        return plots.comparison(self, ax)


def compare(
    X: Any,
    y: Any,
    *,
    sample_domain: Any,
    target: Any,
    groups: Any = None,
    sources: Any = None,
    methods: Any = None,
    cv: Any = 5,
    level: float = 0.95,
    random_state: Any = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Comparison:
    """Cross-validate regression methods on the target's rows, to see whether borrowing helps.

    Held-out rows inform nothing: scaling, imputation, tuning and the choice of sources all happen within
    the fold. Intervals resample the held-out rows, or their groups.

    Parameters
    ----------
    X, y : table or array, vector
        Stacked cohorts. Missing cells are imputed, and rows without a response or cohort are left out.
    sample_domain : vector
        Each row's cohort.
    target : label or list of labels
        The cohort to test on. Several are tested in turn, and then compared by Wilcoxon tests.
    groups : vector, optional
        Each row's donor. A tested donor leaves the sources too.
    sources : list of labels, optional
        The cohorts that may lend. By default, all but the target being tested.
    methods : list of names, or dict of names to estimators, optional
        By default all of `omicferry fit`'s. PNLR is always run, as the baseline.
    cv : int or splitter
        The folds of the target.
    level : float
        The intervals' coverage.
    random_state, n_jobs, progress
        The seed, the number of threads, and whether to show a progress bar.
    """
    check_range(0.5, 0.999, level=level)
    random_state = recorded_seed(random_state)
    estimators, seed = resolve_methods(methods), as_seed(random_state)
    study = read_study(X, y, sample_domain, groups)
    study = replace(study, y=as_vector("y", study.y, len(study.y)))
    refuse_response_copies(study, getattr(y, "name", None))
    targets = list(dict.fromkeys(target)) if np.ndim(target) else [target]
    if not targets:
        raise InputError("`target` must name at least one cohort.")
    splits = [
        (label, *split) for label in targets for split in target_splits(study, label, sources, cv, seed)
    ]
    study.warn_of_notes()

    lending = [name for name, estimator in estimators.items() if borrows(estimator)]
    runs = [(name, False) for name in estimators] + [(name, True) for name in lending]

    def run(task: tuple[tuple[Any, int, Ints, Ints], tuple[str, bool]]) -> tuple[Floats, pd.DataFrame | None]:
        (label, _, train, test), (name, alone) = task
        model = seeded(estimators[name], seed)
        if alone:
            train = train[study.domain[train] == label]
            model = model.set_params(sources="all") if hasattr(model, "sources") else model
        return predict_held_out(model, study, label, train, test)

    with one_warning_per_cause(), Workers(n_jobs, progress, "Comparing methods") as workers:
        outcomes = iter(workers.map(run, list(product(splits, runs))))
    predictions, controls, reports = [], [], []
    for label, fold, _, test in splits:
        columns = {
            "target": label,
            "sample": study.samples[test],
            "fold": fold + 1,
            "observed": study.y[test],
        }
        for name in estimators:
            columns[name], report = next(outcomes)
            if report is not None:
                reports.append(report[["source", "used"]].assign(target=label, method=name))
        predictions.append(pd.DataFrame(columns, index=test))
        controls.append(pd.DataFrame({name: next(outcomes)[0] for name in lending}, index=test))
    held_out = pd.concat(predictions)
    units = held_out.index.to_numpy() if study.groups is None else study.groups[held_out.index]
    alone = pd.concat(controls).reindex(columns=list(estimators))
    summary, by_target = summarise_errors(held_out, alone, units, level, seed)
    wide = by_target.pivot(index="target", columns="method")
    tests = regression_tests(
        *(wide[measure][list(estimators)] for measure in ("relative_error", "source_effect"))
    )
    used = pd.concat(reports) if reports else pd.DataFrame(columns=["target", "method", "source", "used"])
    shares = (
        used.groupby(["target", "method", "source"], sort=False).used.mean().reset_index(name="share_used")
    )
    held_out = held_out.sort_index(kind="stable").reset_index(drop=True)
    settings = {
        "target": target,
        "sources": sources,
        "methods": list(estimators),
        "cv": cv,
        "random_state": random_state,
    }
    return Comparison(summary, by_target, tests, shares, held_out, study.notes, level, settings)


def target_splits(
    study: Study, target: Any, sources: Any, cv: Any, seed: int
) -> list[tuple[int, Ints, Ints]]:
    """Each fold's number, training rows and test rows."""
    cohort, labels = encode_cohorts(study.domain, target, len(study.y))
    lends = np.ones(len(labels), bool)
    if sources is not None:
        lends[1:] = False
        lends[[find_label("The source", label, labels) for label in np.array(sources, object, ndmin=1)]] = (
            True
        )
    splits = split_target(cv, cohort == 0, study.y, study.groups, seed)
    return [(fold, train[lends[cohort[train]]], test) for fold, (train, test) in enumerate(splits)]


def predict_held_out(
    model: Any, study: Study, target: Any, train: Ints, test: Ints
) -> tuple[Floats, pd.DataFrame | None]:
    """Impute and fit on the training rows. Returns the test predictions and any source report."""
    usable, means = fit_study(model, study.subset(train), target)
    predicted = model.predict(
        pd.DataFrame(fill(study.X[test][:, usable], means), columns=study.features[usable])
    )
    return predicted, getattr(model, "source_report_", None)
