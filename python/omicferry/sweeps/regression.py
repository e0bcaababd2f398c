"""A sweep of regressions: each response in turn, predicted in each target from the other features."""

from itertools import product
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from omicferry.core.checks import as_matrix
from omicferry.data.preparation import transformed
from omicferry.read.dataset import Dataset
from omicferry.read.selection import select
from omicferry.sweeps.jobs import Task, check_size
from omicferry.sweeps.plan import Plan

OTHER_COUNTS = "(other counts)"  # a column with the sum of the measurements that no task uses


class RegressionJob:
    """What the jobs of `fit` and `compare` share."""

    default_methods: ClassVar[list[str]]

    def __init__(self, plan: Plan, dataset: Dataset) -> None:
        selection = select(dataset, plan.roles(responses=plan.responses, panel=plan.panel))
        self.plan, self.responses, self.n_features = plan, selection.responses, len(selection.features)
        self.domain, self.groups = np.asarray(selection.domain), selection.groups
        self.targets, self.sources = selection.targets, selection.sources
        self.methods = plan.methods or self.default_methods
        check_size(response=len(self.responses), target=len(self.targets))
        self.tasks = [{"response": r, "target": t} for r, t in product(self.responses, self.targets)]

        self.columns = list(dict.fromkeys([*selection.features, *self.responses]))  # the features come first
        self.counts: list[str] = []  # columns that each task turns into counts per million for itself
        self.scaled = set(selection.scaled)
        self.measured = {target: selection.measured_in(target) for target in self.targets if plan.keep_models}
        if selection.raw is None:
            table = selection.table[self.columns]
        else:
            measured = pd.Index(selection.measured)
            used = measured.isin(self.columns)
            rest = selection.raw[measured[~used]].sum(axis=1).rename(OTHER_COUNTS)
            table = pd.concat([selection.raw[self.columns], rest], axis=1)
            self.columns, self.counts = list(table.columns), [*measured[used], OTHER_COUNTS]
        self.values = as_matrix(table, allow_missing=True)

        self._names = pd.Index(self.columns, dtype=object)
        self._rows = pd.Series(self.domain).groupby(self.domain).indices

    def data(self) -> dict[str, Any]:
        names = ("values", "columns", "n_features", "counts", "domain", "groups", "sources", "tasks")
        return {name: getattr(self, name) for name in names}

    def versioned(self) -> list[str]:
        transform = [] if self.plan.transform == "none" else [self.plan.transform]
        return [str(self.plan.analysis), *self.methods, *transform]

    def _arguments(self, task: Task, with_sources: bool, panel: list[str] | None = None) -> dict[str, Any]:
        """The arguments of a single call, with the target's rows and, if `with_sources`, the sources'.

        A `panel` lists the responses for which the task's own stands.
        """
        rows, response = np.arange(len(self.values)), task["response"]
        if not with_sources or self.sources is not None:
            cohorts = {task["target"], *(self.sources or ())} if with_sources else {task["target"]}
            rows = np.sort(np.concatenate([self._rows[cohort] for cohort in cohorts]))
        columns = self._names.get_indexer(panel or [response])
        others = np.setdiff1d(np.arange(self.n_features), columns)
        if self.counts:
            table = transformed(
                pd.DataFrame(self.values[rows], columns=self._names, copy=False),
                self.plan.transform,
                [name for name in self.counts if name != response],
                [response] if response in self.scaled else [],
            )
            X, y = table[self._names[others]], table[response].to_numpy()
        else:
            X = pd.DataFrame(self.values[np.ix_(rows, others)], columns=self._names[others], copy=False)
            y = self.values[np.ix_(rows, columns)] if panel else self.values[rows, columns[0]]
        groups = None if self.groups is None else self.groups[rows]
        return {"X": X, "y": y, "sample_domain": self.domain[rows], "groups": groups}
