"""The results of `audit` and `audit_scores`."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from omicferry.assess.intervals import Interval
from omicferry.assess.result import Result, Section
from omicferry.audits import findings, wording
from omicferry.audits.service import EVEN_ODDS


def stacked(tables: dict[Any, dict[str, pd.DataFrame]]) -> dict[str, Any]:
    """One set of tables from each target's. With several targets, each table gains a first index level."""
    first, *others = tables.values()
    if not others:
        return first
    return {
        name: pd.concat({label: own[name] for label, own in tables.items()}, names=["target"])
        for name in first
    }


class GroupVerdicts(Result):
    """How one model serves each target, beside the reference."""

    MODEL: ClassVar[str]  # as the findings call it
    measures: pd.DataFrame
    counts: pd.DataFrame
    level: float
    verdict: Any

    @property
    def targets(self) -> list[Any]:
        return self.counts.index.drop([self.reference]).tolist()

    @property
    def reference(self) -> Any:
        return self.counts.index[-1]  # after the targets

    def part(self, table: pd.DataFrame, target: Any) -> pd.DataFrame:
        """One target's rows of a table, as an audit of a single target has them."""
        if "target" not in table.index.names:
            return table
        return table[table.index.get_level_values("target") == target].droplevel("target")

    def _by_target(self, values: list[Any]) -> Any:
        return dict(zip(self.targets, values, strict=True)) if len(values) > 1 else values[0]

    def __post_init__(self) -> None:
        self.verdict = self._by_target([findings.VERDICTS.of(self._gap(label)) for label in self.targets])

    def _gap(self, target: Any) -> Interval:
        measures = self.part(self.measures, target)
        if measures.empty:
            return Interval()
        return Interval(*measures.loc["auroc", ["difference", "low", "high"]])

    def _other_findings(self, target: Any) -> list[str]:
        return findings.of_calibration(self.part(self.measures, target), target, self.reference)

    def findings(self) -> list[str]:
        strata = self.settings.get("strata")
        return [
            *(
                findings.of_verdict(self._gap(label), self.level, self.MODEL, label, self.reference, strata)
                for label in self.targets
            ),
            *(sentence for label in self.targets for sentence in self._other_findings(label)),
            findings.of_evidence(self.counts, self.targets),
        ]

    def title(self) -> str:
        verb = "Are" if len(self.targets) > 1 else "Is"
        return f"{verb} {' and '.join(map(str, self.targets))} served as well as {self.reference}?"

    def _measures_sections(self, target: Any) -> list[Section]:
        measures = self.part(self.measures, target)
        if measures.empty:
            return []
        about = f"With {self.level:.0%} intervals. The verdict rests on the AUROC, for which 0.5 is chance."
        if "brier" in measures.index:
            about += " A lower Brier score is better, but it also follows the share of positives. The ideal slope is 1."
        if "sensitivity" in measures.index:
            threshold = self.settings.get("threshold")
            about += f" The threshold is {EVEN_ODDS if threshold is None else threshold:g}."
        title = f"How {self.MODEL.lower()} serves {target} and {self.reference}"
        return [Section(title, about, table=wording.measures_table(measures, target, self.reference))]

    @abstractmethod
    def _table_sections(self) -> list[Section]:
        """The sections that describe the targets, without figures."""

    def sections(self) -> list[Section]:
        counts = self.counts.rename(columns=str.capitalize).rename_axis("Group")
        return [
            Section("At a glance", "Each AUROC with its interval.", self.figure()),
            *self._table_sections(),
            Section("Samples", "Rows by group and class.", table=counts),
        ]

    def __repr__(self) -> str:
        tables = [
            self.counts,
            *(section.table for section in self._table_sections() if section.table is not None),
        ]
        return "\n\n".join(
            [*(table.to_string() for table in tables), "\n".join([*self.notes, *self.findings()])]
        )


@dataclass(repr=False)
class ScoreAudit(GroupVerdicts):
    """The result of `audit_scores`. It has the `verdict`, `measures`, `counts` and so on of an `Audit`."""

    MODEL: ClassVar = "The model"
    measures: pd.DataFrame
    counts: pd.DataFrame
    notes: list[str]
    level: float
    settings: dict[str, Any] = field(default_factory=dict)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"measures": self.measures, "counts": self.counts}

    def figure(self, ax: Any = None) -> Any:
        """Draw each group's AUROC with its interval. Returns the figure."""
        from omicferry.audits import figures

        return figures.groups(self, ax)

    def _table_sections(self) -> list[Section]:
        return [section for label in self.targets for section in self._measures_sections(label)]


@dataclass(repr=False)
class Audit(GroupVerdicts):
    """The result of `audit`.

    With several targets, `verdict`, `gap` and `reduced_gap` are dicts by target, and the first four tables
    have the target as a first index level.

    Attributes
    ----------
    verdict : {"worse", "better", "unclear"}
        How the shared model serves the target, by the interval of the groups' difference in AUROC.
    measures : DataFrame
        By measure of the shared model: `target_estimate`, `reference_estimate` and the `difference`
        (reference minus target), each with its interval from `low` to `high`.
    summary : DataFrame
        By experiment: `auroc` (the median over repeats), its interval `low`, `high`, the `n` rows tested
        and a `note`.
    contrasts : DataFrame
        The gaps, the cost of training apart, and what transfer gains, with intervals.
    scores : DataFrame
        The AUROC of each repeat (rows) and experiment (columns); NaN where it failed or did not run.
    predictions : DataFrame
        For each `sample`: its `group`, `observed` class and censoring `weight`, and its mean held-out
        `score` from the shared model and `transfer_score`.
    counts : DataFrame
        Positive, negative and censored rows in each group.
    gap, reduced_gap : float
        The paper's indices G and G-tilde.
    notes : list of str
        What was left out, imputed or adjusted for.
    level : float
        The intervals' coverage.
    settings : dict
        The seed and other arguments.
    """

    MODEL: ClassVar = "The shared model"
    summary: pd.DataFrame
    contrasts: pd.DataFrame
    scores: pd.DataFrame
    counts: pd.DataFrame
    notes: list[str]
    level: float
    settings: dict[str, Any] = field(default_factory=dict)
    measures: pd.DataFrame = field(default_factory=pd.DataFrame)  # format 1 has neither of these
    predictions: pd.DataFrame = field(default_factory=pd.DataFrame)

    def __post_init__(self) -> None:
        super().__post_init__()
        estimates = [self.part(self.contrasts, label).estimate for label in self.targets]
        self.gap: Any = self._by_target([float(one.get("gap", np.nan)) for one in estimates])
        self.reduced_gap: Any = self._by_target([float(one.get("reduced_gap", np.nan)) for one in estimates])

    def _gap(self, target: Any) -> Interval:
        contrasts = self.part(self.contrasts, target)
        if "mixture_gap" in contrasts.index:  # format 1 has no `measures`
            return Interval(*contrasts.loc["mixture_gap"])
        return super()._gap(target)

    def tables(self) -> dict[str, pd.DataFrame]:
        names = ("summary", "contrasts", "scores", "counts", "measures", "predictions")
        return {name: getattr(self, name) for name in names}

    def _other_findings(self, target: Any) -> list[str]:
        contrasts = self.part(self.contrasts, target)
        return [*super()._other_findings(target), *findings.of_contrasts(contrasts, self.level, target)]

    def figure(self, ax: Any = None) -> Any:
        """Draw the repeats' AUROCs as in the paper's Figure 3, with intervals. Returns the figure."""
        from omicferry.audits import figures

        return figures.audit(self, ax)

    def _table_sections(self) -> list[Section]:
        sections = []
        for target in self.targets:
            sections += self._measures_sections(target)
            sections.append(self._experiments_section(target))
            sections += self._contrasts_sections(target)
        return sections

    def _experiments_section(self, target: Any) -> Section:
        summary = self.part(self.summary, target)
        table = wording.experiments_table(summary, target, self.reference)
        about = (
            f"The shared model trains on all groups, and a group's own model on that group alone. The source "
            f"model trains on {self.reference} and never sees {target}; transfer adapts it as far as "
            "the training rows support. These intervals also allow for training on other patients."
        )
        about += "".join(
            f" {name}: {note}." for name, note in zip(table.index, summary.note, strict=True) if note
        )
        return Section(f"Ways to train for {target}", about, table=table)

    def _contrasts_sections(self, target: Any) -> list[Section]:
        contrasts = self.part(self.contrasts, target)
        if contrasts.empty:
            return []
        about = "G averages the gaps under the shared and own models. G-tilde is the gap with transfer."
        table = wording.contrasts_table(contrasts, target, self.reference)
        return [Section(f"Differences for {target}", about, table=table)]
