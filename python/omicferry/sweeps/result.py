"""A sweep's outcomes as one table, with the papers' summaries across tasks."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from omicferry.assess.result import Result, Section
from omicferry.audits.across import AuditSummary, summarise_audits
from omicferry.comparisons.across import regression_tests, summarise_tasks, with_verdicts
from omicferry.comparisons.findings import judged_in
from omicferry.comparisons.summary import EFFECT
from omicferry.comparisons.wording import for_page
from omicferry.core.errors import InputError, counted, warn
from omicferry.sweeps import findings
from omicferry.sweeps.fits import INTERCEPT
from omicferry.sweeps.folder import StoredSweep
from omicferry.sweeps.jobs import Outcome
from omicferry.sweeps.models import models_in

N_WARNINGS_NOTED = 5
TASKS_PER_BLOCK = 1000


def _stacked(finished: list[Outcome]) -> pd.DataFrame:
    """The tasks' rows, joined in blocks because a table for each task would outweigh its numbers."""
    blocks = []
    for start in range(0, len(finished), TASKS_PER_BLOCK):
        block = finished[start : start + TASKS_PER_BLOCK]
        blocks.append(pd.concat([pd.DataFrame(o.task | o.columns) for o in block], ignore_index=True))
    return pd.concat(blocks, ignore_index=True) if blocks else pd.DataFrame()


@dataclass
class Sweep(Result):
    """The result of `sweep`.

    Attributes
    ----------
    table : DataFrame
        The tidy results: the task's keys, then a row per method, experiment or non-zero coefficient.
        In a sweep of comparisons, `q_value` and `verdict` hold the false discovery rate over the tasks at 5%.
    summary, tests : DataFrame
        The papers' summaries and Wilcoxon tests across tasks.
    failures, warnings : DataFrame
        The tasks that failed, each with its `error`; and each task's `warning`s, such as rows left out.
    analysis, n_tasks, notes, settings
        The kind of sweep, its size, what was read or warned of, and the plan.
    """

    table: pd.DataFrame
    summary: pd.DataFrame
    tests: pd.DataFrame
    failures: pd.DataFrame
    analysis: str
    n_tasks: int
    notes: list[str]
    settings: dict[str, Any]
    warnings: pd.DataFrame = field(default_factory=pd.DataFrame)
    _models_folder = None  # not a field, as a stored result holds no models

    @classmethod
    def from_folder(cls, folder: Path) -> "Sweep":
        """The tasks that a sweep has stored so far."""
        stored = StoredSweep.open(folder)
        outcomes, notes = list(stored.outcomes().values()), stored.notes
        if len(outcomes) < stored.n_tasks:
            notes = [*notes, f"Only {len(outcomes):,} of {stored.n_tasks:,} tasks have run."]
        result = cls.collect(outcomes, notes, stored.settings)
        result.find_models(stored)
        return result

    def find_models(self, stored: StoredSweep) -> None:
        """Remember the folder, if it keeps models."""
        if self.settings.get("keep_models"):
            self._models_folder = stored.folder.resolve()

    def models(self, target: str | None = None, method: str | None = None) -> dict[str, Any]:
        """The models that the plan kept, by response or panel. Name the target and method if there are several."""
        return models_in(self._models_folder, target, method)

    @classmethod
    def collect(cls, outcomes: list[Outcome], notes: list[str], settings: dict[str, Any]) -> "Sweep":
        finished = [o for o in outcomes if o.error is None]
        table = _stacked(finished)
        if finished and settings["analysis"] == "compare":
            table = with_verdicts(table)
        failed = [o.task | {"error": o.error} for o in outcomes if o.error is not None]
        warned = [o.task | {"warning": message} for o in outcomes for message in o.warnings]
        failures, warnings = pd.DataFrame(failed or {"error": []}), pd.DataFrame(warned or {"warning": []})
        counts = warnings.warning.value_counts()
        notes = [
            *notes,
            *(f"In {count:,} of the tasks: {text}" for text, count in counts.head(N_WARNINGS_NOTED).items()),
        ]
        if len(counts) > N_WARNINGS_NOTED:
            notes.append(f"The table of warnings has {counts.iloc[N_WARNINGS_NOTED:].sum():,} more.")
        result = cls(
            table=table,
            summary=pd.DataFrame(),
            tests=pd.DataFrame(),
            failures=failures,
            warnings=warnings,
            analysis=settings["analysis"],
            n_tasks=len(outcomes),
            notes=notes,
            settings=settings,
        )
        if finished:
            result._summarise()
        return result

    def warn_of_failures(self) -> None:
        if len(self.failures):
            warn(
                f"{counted(len(self.failures), 'task')} failed; see failures. The first: {self.failures.error[0]}"
            )

    def _summarise(self) -> None:
        if self.analysis == "audit":
            across = self.across_audits()
            self.summary, self.tests = across.summary[across.summary.n > 0], across.tests
        elif self.analysis == "compare":
            ratios, effects = self.by_task(), self.by_task("source_effect")
            self.summary = summarise_tasks(ratios, effects, self.table)
            self.tests = regression_tests(ratios, effects)
        else:
            fits = self.table[self.table.feature == INTERCEPT].groupby("method", sort=False).sources_used
            selected = self.table.groupby("method", sort=False).selected.sum()
            self.summary = pd.DataFrame(
                {"features_selected": selected / fits.size(), "sources_used": fits.mean(), "n": fits.size()}
            )

    def by_task(self, measure: str | None = None) -> pd.DataFrame:
        """AUROCs, relative errors or another `measure`, with a row per task and a column per experiment or method."""
        if self.analysis == "fit" or self.table.empty:
            raise InputError("This sweep has no held-out results.")
        name, usual = ("experiment", "auroc") if self.analysis == "audit" else ("method", "relative_error")
        keys, measure = list(self.table.columns[: self.table.columns.get_loc(name)]), measure or usual
        return self.table.pivot(index=keys, columns=name, values=measure)[self.table[name].unique()]

    def verdicts(self) -> pd.DataFrame:
        """In a sweep of comparisons, the judged method's row of `table` for each task, the clearest first."""
        if self.analysis != "compare" or "verdict" not in self.table:
            return pd.DataFrame()
        own = self.table[self.table.method == judged_in(self.summary)]
        return own.sort_values(["q_value", "source_effect"], ignore_index=True)

    def across_audits(self) -> AuditSummary:
        return summarise_audits(self.by_task(), self.settings["min_baseline"])

    def tables(self) -> dict[str, pd.DataFrame]:
        return {
            "results": self.table,
            "summary": self.summary,
            "tests": self.tests,
            "failures": self.failures,
            "warnings": self.warnings,
        }

    def __repr__(self) -> str:
        finished = f"{self.n_tasks - len(self.failures):,} of {counted(self.n_tasks, 'task')} finished."
        verdicts = findings.of_verdicts(self.verdicts())
        return (
            "\n".join([self.summary.round(3).to_string(), *verdicts, finished])
            if len(self.summary)
            else finished
        )

    def findings(self) -> list[str]:
        n_failed = len(self.failures)
        count = f"{self.n_tasks - n_failed:,} of {counted(self.n_tasks, 'task')} finished"
        count += f"; {n_failed:,} failed." if n_failed else "."
        if self.summary.empty:
            return ["No task gave a result to summarise.", count]
        if self.analysis == "fit":
            return [count, *findings.of_fits(self.summary), findings.UNTESTED]
        if self.analysis == "audit":
            across = self.across_audits().findings()
            return [*findings.of_audit_verdicts(self.table), *across, count, findings.DEPENDENT]
        return [*findings.of_comparisons(self.summary, self.verdicts()), count, findings.DEPENDENT]

    def figure(self, ax: Any = None) -> Any:
        """Draw each experiment's or method's results over the tasks. Returns the figure."""
        # Matplotlib is slow to import.
        from omicferry.comparisons.figures import relative_errors, task_verdicts

        if self.analysis == "audit":
            return self.across_audits().figure(ax)
        if len(verdicts := self.verdicts()):
            return task_verdicts(verdicts, ax)
        return relative_errors(self.by_task(), ax)

    def title(self) -> str:
        return f"A sweep of {counted(self.n_tasks, f'{self.analysis} task')}"

    def _summary_sections(self) -> list[Section]:
        if self.analysis == "audit" and len(self.summary):
            return self.across_audits().sections()
        figure = self.figure() if len(self.summary) and self.analysis != "fit" else None
        sections = [Section("Across tasks", "A summary of the tasks that finished.", figure, self.summary)]
        if len(verdicts := self.verdicts()):
            shown = for_page(verdicts[["response", "target", *EFFECT, "q_value", "verdict"]])
            sections.append(
                Section("Verdicts", "What the sources did in each task, the clearest first.", table=shown)
            )
        if len(self.tests):
            sections.append(
                Section("Tests", "Two-sided Wilcoxon signed-rank tests across tasks.", table=self.tests)
            )
        return sections

    def sections(self) -> list[Section]:
        sections = self._summary_sections()
        if len(self.failures):
            sections.append(Section("Failed tasks", "A rerun tries these again.", table=self.failures))
        if self.analysis == "fit" and len(self.table):
            selected = self.table[self.table.selected].drop(columns="selected")
            about = "The start of those that the fits selected. The table of results has every coefficient."
            return [*sections, Section("Selected features", about, table=selected)]
        return [*sections, Section("Results", "The start of the full table.", table=self.table)]
