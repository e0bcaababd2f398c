"""The result of `compare`."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from omicferry.assess.result import Result, Section
from omicferry.assess.scores import score_name
from omicferry.comparisons.findings import (
    featured_in,
    of_comparison,
    reference_label,
    separate_gains,
    verdict_of,
)
from omicferry.comparisons.summary import EFFECT, RELATIVE, score_columns
from omicferry.comparisons.tables import ROW_COLUMNS
from omicferry.comparisons.wording import for_page
from omicferry.families import DEFAULT_FAMILY, family_named

N_WORST = 10


@dataclass
class Comparison(Result):
    """The result of `compare`.

    Attributes
    ----------
    verdict : {"helped", "harmed", "unclear"}
        What the sources did for the judged method: "transfer", or else the last that borrows.
    summary : DataFrame
        By method: `relative_error` (over the reference's; across targets, the geometric mean) with its interval
        `low`, `high`; the errors in their own units, and `n`; `r2`, `auroc` or `concordance`, with an interval;
        and the calibration. `source_effect`, with `source_low`, `source_high`, `p_value` and `verdict`, is the
        error over that of the same method without sources: what borrowing itself did. `over_constant` is the
        error over that of a model without features.
    by_target : DataFrame
        The same for each target.
    tests : DataFrame
        Two-sided Wilcoxon signed-rank tests across targets. They need several targets.
    sources : DataFrame
        The share of folds in which each method used each source. For the judged method, the `source_effect` of
        each source by itself, with a `verdict` that controls the false discovery rate.
    calibration : DataFrame
        The mean `predicted` and `observed` outcome, in equal groups by prediction.
    predictions : DataFrame
        Every held-out row, with its fold, response and each method's prediction: a mean, a log hazard or the
        probability of the second class. More classes have a column each, such as `transfer:LumA`. A method that
        is named like another column, such as `target`, is under `target_prediction`.
    notes : list of str
        What was left out or imputed.
    family, level, settings
        The outcome's family, the intervals' coverage, and the seed and other arguments.
    """

    summary: pd.DataFrame
    by_target: pd.DataFrame
    tests: pd.DataFrame
    sources: pd.DataFrame
    predictions: pd.DataFrame
    notes: list[str]
    level: float
    settings: dict[str, Any] = field(default_factory=dict)
    family: str = DEFAULT_FAMILY
    calibration: pd.DataFrame = field(default_factory=pd.DataFrame)

    def __post_init__(self) -> None:
        self.verdict = verdict_of(self.summary)

    def __repr__(self) -> str:
        shown = self._columns(*RELATIVE, score_name(family_named(self.family)), *EFFECT, "verdict")
        return "\n".join([shown.round(3).fillna("").to_string(), "", *self.notes, *self.findings()])

    def tables(self) -> dict[str, pd.DataFrame]:
        return {
            "summary": self.summary,
            "by_target": self.by_target,
            "tests": self.tests,
            "sources": self.sources,
            "calibration": self.calibration,
            "predictions": self.predictions,
        }

    def findings(self) -> list[str]:
        return of_comparison(self)

    def figure(self, ax: Any = None) -> Any:
        """Draw each method's error, and what its sources did to it. Returns the figure."""
        from omicferry.comparisons import figures

        return figures.comparison(self, ax)

    def title(self) -> str:
        return "Does borrowing help?"

    def sections(self) -> list[Section]:
        about = (
            f"The relative error is over {reference_label(self.summary.index[0])}'s. The verdict compares a method "
            f"with itself without sources. In brackets are {self.level:.0%} intervals."
        )
        errors = for_page(self._columns(*RELATIVE, *EFFECT, "verdict"))
        return [
            Section("Held-out error", about, self.figure(), errors),
            *self._score_sections(),
            *self._target_sections(),
            *self._source_sections(),
            *self._outlier_sections(),
        ]

    def _columns(self, *names: str) -> pd.DataFrame:
        """Those that the summary has: they depend on the family, and format 1 had fewer."""
        return self.summary.filter(names)

    def _score_sections(self) -> list[Section]:
        from omicferry.comparisons import figures

        family, method = family_named(self.family), featured_in(self.summary)
        sizes = ("mse", "mae", "deviance", "log_loss", "brier", "n", "events")
        scores = for_page(self._columns(*score_columns(family), *sizes))
        about = "How well each method predicted the held-out rows."
        if score_name(family) not in self.summary:
            return [Section("Accuracy", about, table=scores)]
        slopes = for_page(self._columns("calibration_slope", "calibration_bias"))
        about_slopes = (
            f"The figure has the rows in equal groups by the predictions of {method}. A slope below 1 means that "
            "predictions are too extreme, and a bias above 0 that they are too high."
        )
        return [
            Section("Accuracy", about, figures.scores(self), scores),
            Section("Calibration", about_slopes, figures.calibration(self, method), slopes),
        ]

    def _target_sections(self) -> list[Section]:
        if len(self.by_target) == len(self.summary):
            return []
        ratios = self.by_target.pivot(index="target", columns="method", values="relative_error")
        return [
            Section("Tests", "Two-sided Wilcoxon signed-rank tests across targets.", table=self.tests),
            Section("By target", "Each method's relative error.", table=ratios),
        ]

    def _source_sections(self) -> list[Section]:
        from omicferry.comparisons import figures

        sections = []
        if len(gains := separate_gains(self.sources)):
            about = (
                f"The error of {gains.method.iloc[0]} with one source at a time, over its error with none."
            )
            figure = figures.source_gains(gains) if gains.target.nunique() == 1 else None
            table = for_page(gains.drop(columns=["method", "share_used"]))
            sections.append(Section("Each source's gain", about, figure, table))
        if self.sources.share_used.notna().any():
            shares = self.sources.pivot_table("share_used", "source", "method", sort=False)
            about = "The share of folds in which each method used each source."
            sections.append(Section("Sources", about, table=shares))
        return sections

    def _outlier_sections(self) -> list[Section]:
        family = family_named(self.family)
        if family.categorical or family.censored:
            return []
        consensus = self.predictions.drop(columns=list(ROW_COLUMNS)).median(axis=1)
        worst = self.predictions.loc[(self.predictions.observed - consensus).abs().nlargest(N_WORST).index]
        return [Section("Outliers", "The held-out samples that the methods predicted worst.", table=worst)]
