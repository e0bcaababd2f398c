"""The kinds of sweep. A job holds the data once, lists its tasks, and runs any one of them."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from omicferry.arrays import Floats
from omicferry.evaluation.audit import audit
from omicferry.evaluation.compare import compare
from omicferry.evaluation.fitting import fit_study
from omicferry.evaluation.methods import borrows, named_model, seeded
from omicferry.evaluation.tasks import cancer_rows, task_labels
from omicferry.study import Study, read_study

Task = dict[str, Any]


@dataclass
class RegressionJob:
    """Each response in turn, predicted in each target from the other features."""

    analysis: str
    values: Floats  # the features, then any response that is not one
    columns: list[str]
    n_features: int
    domain: np.ndarray
    groups: np.ndarray | None
    responses: list[str]
    targets: list[str]
    sources: list[str] | None
    methods: list[str]
    folds: int
    seed: int

    def __post_init__(self) -> None:
        self.tasks = [{"response": r, "target": t} for r, t in product(self.responses, self.targets)]
        self._studies: dict[Any, Study] = {}

    def _study(self, target: str, lenders: bool) -> Study:
        """The usable rows for a target, checked once for all responses."""
        cohorts = [target] if not lenders else None if self.sources is None else [target, *self.sources]
        study = self._studies.get(key := str(cohorts))
        if study is None:
            X = pd.DataFrame(
                self.values[:, : self.n_features], columns=self.columns[: self.n_features], copy=False
            )
            study = read_study(X, np.zeros(len(X)), self.domain, self.groups, cohorts)
            self._studies = {key: study} if cohorts and lenders else self._studies | {key: study}
        return study

    def _for_response(self, task: Task, lenders: bool) -> Study:
        study, column = self._study(task["target"], lenders), self.columns.index(task["response"])
        others, y = np.flatnonzero(np.arange(self.n_features) != column), self.values[study.samples, column]
        study = Study(
            np.take(study.X, others, axis=1),
            y,
            study.domain,
            study.groups,
            study.samples,
            study.features[others],
            [],
        )
        return study.subset(~np.isnan(y)) if np.isnan(y).any() else study

    def run(self, task: Task) -> pd.DataFrame:
        if self.analysis == "fit":
            return pd.concat([self._fit(task, method) for method in self.methods])
        study = self._for_response(task, True)
        X = pd.DataFrame(study.X, columns=study.features, copy=False)
        settings: dict[str, Any] = {
            "groups": study.groups,
            "methods": self.methods,
            "cv": self.folds,
            "random_state": self.seed,
        }
        return compare(
            X, study.y, sample_domain=study.domain, target=task["target"], progress=False, **settings
        ).summary.reset_index()

    def _fit(self, task: Task, method: str) -> pd.DataFrame:
        model = seeded(named_model(method), self.seed).set_params(cv=self.folds)
        if borrows(model):
            model.set_params(progress=False)
        fit_study(model, self._for_response(task, borrows(model)), task["target"])
        names = model.feature_names_in_[model.coef_ != 0]
        return pd.DataFrame(
            {
                "method": method,
                "feature": [INTERCEPT, *names],
                "estimate": [model.intercept_, *model.coef_[model.coef_ != 0]],
                "selected": [False, *pd.Index(names).isin(model.selected_features_)],
                "sources_used": len(getattr(model, "sources_", [])),
            }
        )


INTERCEPT = "(intercept)"


@dataclass
class AuditJob:
    """An audit for each cancer, endpoint, threshold and minority group."""

    values: Floats
    features: list[str]
    clinical: pd.DataFrame
    domain: np.ndarray
    groups: np.ndarray | None
    cancer: str | None
    cancers: Any
    tasks: list[Task]
    settings: dict[str, Any]  # for `audit`

    def run(self, task: Task) -> pd.DataFrame:
        rows = cancer_rows(self.clinical, self.cancer, self.cancers)[task["cancer"]]
        return audit(
            pd.DataFrame(self.values[rows], columns=self.features, copy=False),
            task_labels(self.clinical[rows], task["endpoint"], task["years"]),
            sample_domain=self.domain[rows],
            target=task["target"],
            groups=None if self.groups is None else self.groups[rows],
            progress=False,
            **self.settings,
        ).summary.reset_index()
