"""A sweep of audits: one for each cancer, endpoint, threshold and minority group."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from omicferry.audits.experiments import build_models, choose_experiments
from omicferry.audits.run import audit
from omicferry.core.checks import as_matrix
from omicferry.core.errors import InputError, counted
from omicferry.data.tasks import assemble_tasks, cancer_rows, chosen_endpoints
from omicferry.read.dataset import Dataset
from omicferry.read.selection import select
from omicferry.read.strata import strata_of
from omicferry.read.survival import FollowUp
from omicferry.sweeps.jobs import Columns, Task, as_columns, check_size
from omicferry.sweeps.plan import Plan, default_of

CANCER_COLUMN = "cancer"  # used if the plan names none
N_COUNTS_SHOWN = 20
_GROUP_COLUMN = "(group)"


class AuditJob:
    def __init__(self, plan: Plan, dataset: Dataset) -> None:
        self.plan = plan
        self.experiments = choose_experiments(plan.experiments, build_models(plan.estimator))
        self._endpoints = chosen_endpoints(dataset.table, plan.endpoints or None)
        roles = plan.roles(
            reference=str(plan.reference),
            cancer=plan.cancer or (CANCER_COLUMN if CANCER_COLUMN in dataset.table else None),
            follow_ups=[FollowUp(*columns) for columns in self._endpoints.values()],
        )
        selection = select(dataset, roles)
        self.values, self.features = as_matrix(selection.X, allow_missing=True), selection.features
        self.domain, self.groups = np.asarray(selection.domain), selection.groups
        self.cancer, self.reference = selection.cancer, selection.reference
        clinical = [*selection.outcomes, *filter(None, [self.cancer])]
        self.clinical = selection.table[clinical].reset_index(drop=True)
        self.strata = strata_of(dataset, plan.strata, [plan.domain, plan.groups]).reset_index(drop=True)
        if plan.strata is None and self.cancer:  # whatever its name, it comes first
            others = self.strata.drop(columns=[self.cancer, CANCER_COLUMN], errors="ignore")
            self.strata = pd.concat([self.clinical[self.cancer].rename(CANCER_COLUMN), others], axis=1)
        years = default_of(assemble_tasks, "years") if plan.years is None else plan.years
        check_size(
            cancer=len(cancer_rows(self.clinical, self.cancer, plan.cancers)),
            endpoint=len(selection.follow_ups),
            threshold=len(years),
            target=len(selection.targets),
        )
        self.tasks = self._eligible_tasks(selection.targets, years, dataset.notes)

    def _eligible_tasks(self, targets: list[str], years: Sequence[float], notes: list[str]) -> list[Task]:
        plan = self.plan
        tasks = assemble_tasks(
            self.clinical.assign(**{_GROUP_COLUMN: self.domain}),
            domain=_GROUP_COLUMN,
            targets=targets,
            reference=self.reference,
            cancer=self.cancer,
            cancers=plan.cancers,
            endpoints=plan.endpoints,
            min_cases=plan.min_cases,
            years=years,
        )
        note = f"{tasks.eligible.sum():,} of {counted(len(tasks), 'task')} have {plan.min_cases} cases in each cell."
        if not tasks.eligible.any():
            raise InputError(f"{note} The counts are:\n{tasks.head(N_COUNTS_SHOWN).to_string(index=False)}")
        notes.append(note)
        return tasks.loc[tasks.eligible, ["cancer", "endpoint", "years", "target"]].to_dict("records")

    def data(self) -> dict[str, Any]:
        names = ("values", "features", "clinical", "domain", "groups", "reference", "tasks", "strata")
        return {name: getattr(self, name) for name in names}

    def versioned(self) -> list[str]:
        linear_transfer = self.plan.estimator == "linear" and "transfer" in self.experiments
        return ["audit", self.plan.estimator, *(["transfer"] if linear_transfer else [])]

    def run(self, task: Task) -> Columns:
        plan = self.plan
        rows = cancer_rows(self.clinical, self.cancer, plan.cancers)[task["cancer"]]
        result = audit(
            pd.DataFrame(self.values[rows], columns=self.features, copy=False),
            self.clinical.loc[rows, list(self._endpoints[task["endpoint"]])],
            sample_domain=self.domain[rows],
            target=task["target"],
            reference=self.reference,
            groups=None if self.groups is None else self.groups[rows],
            strata=self.strata[rows],
            years=task["years"],
            censoring=plan.censoring,
            estimator=plan.estimator,
            experiments=plan.experiments,
            repeats=plan.repeats,
            cv=plan.folds,
            n_features=plan.n_features,
            select=plan.select,
            allow=self.features,  # they were screened against the file's own outcomes
            random_state=plan.random_state,
            progress=False,
        )
        return as_columns(
            result.summary.assign(verdict=result.verdict, strata=result.settings["strata"] or "")
        )
