"""A sweep of comparisons: the methods' held-out error, for each response in each target."""

from typing import ClassVar

import numpy as np
import pandas as pd

from omicferry.assess.methods import RECOMMENDED
from omicferry.comparisons.lineup import read_lineup, reference_method
from omicferry.comparisons.outcome import implied_family, read_outcome
from omicferry.comparisons.run import compare_study
from omicferry.core.checks import encode_labels
from omicferry.core.parallel import Workers
from omicferry.data.leaks import refuse_response_copies
from omicferry.data.repeats import with_repeats_grouped
from omicferry.data.study import Study, read_study
from omicferry.families import family_named
from omicferry.read.dataset import Dataset
from omicferry.sweeps.jobs import Columns, Task, as_columns
from omicferry.sweeps.plan import Plan
from omicferry.sweeps.regression import RegressionJob


class CompareJob(RegressionJob):
    default_methods: ClassVar = [RECOMMENDED]

    def __init__(self, plan: Plan, dataset: Dataset) -> None:
        super().__init__(plan, dataset)
        # One family serves all tasks, so a gene that happens to hold only 0 and 1 is still a number.
        responses = self.values[:, self._names.get_indexer(self.responses)]
        self.family = plan.family or implied_family(pd.unique(responses.ravel()))
        self._group_repeats(dataset)

    def _group_repeats(self, dataset: Dataset) -> None:
        """Once for all tasks. A row that lacks its group or its cohort still does."""
        n_rows = len(self.values)
        lacking, groups = np.zeros(n_rows, bool), None
        if self.groups is not None:
            lacking = pd.isna(self.groups)
            on_their_own = -1 - np.arange(n_rows)
            groups = np.where(lacking, on_their_own, pd.factorize(self.groups)[0])
        study = Study.encode(
            self.values[:, : self.n_features],
            np.zeros(n_rows),
            encode_labels("sample_domain", self.domain.astype(str), n_rows),
            self._names[: self.n_features].to_numpy(),
            groups=groups,
            samples=dataset.table.index.to_numpy(),
        )
        if (grouped := with_repeats_grouped(study)) is not study:
            self.groups = np.where(lacking, np.nan, grouped.donors)
            dataset.notes += grouped.notes

    def versioned(self) -> list[str]:
        return [*super().versioned(), reference_method(family_named(self.family))]

    def run(self, task: Task) -> Columns:
        study, outcome = read_outcome(read_study(**self._arguments(task, with_sources=True)), self.family)
        refuse_response_copies(study, None)
        plan, lineup = self.plan, read_lineup(study, outcome, self.methods)
        return as_columns(
            compare_study(study, lineup, task["target"], plan.folds, plan.random_state, Workers()).summary
        )
