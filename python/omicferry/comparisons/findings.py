"""A comparison in plain words."""

from typing import Any

import numpy as np
import pandas as pd

from omicferry.assess.methods import BASELINE
from omicferry.assess.scores import score_name
from omicferry.comparisons.lineup import Baseline, judged_method
from omicferry.comparisons.verdicts import HARMED, HELPED, PHRASES, UNCLEAR, by_interval
from omicferry.core.errors import listing
from omicferry.families import Family, family_named

SCORE_LABELS = {"r2": "R²", "auroc": "AUROC", "concordance": "concordance"}
BASELINE_LABELS = {
    Baseline.TARGET.value: "on the target alone",
    Baseline.SOURCES.value: "on the sources alone",
    Baseline.POOLED.value: "on all rows pooled",
}
MAX_NAMED = 30
MIN_DIGITS, MAX_DIGITS = 2, 5
MOST_FOLDS = 0.5
OVERFITTED = 2.0  # times the error of a model without features
ABOUT_SURVIVAL_ERROR = (
    "The partial-likelihood error is exp(-2 x Cox's log partial likelihood per event). "
    "It is lower the better the risk scores foretell who has the next event."
)


def error_name(family: Family) -> str:
    if family.censored:
        return "partial-likelihood error"
    if family.categorical:
        return "log loss"
    return "squared error" if family.continuous else "deviance"


def reference_label(name: str) -> str:
    return "PNLR" if name == BASELINE else name


def about_reference(name: str) -> str:
    model = "the lasso" if name == BASELINE else "ridge regression"
    return f"The reference, {reference_label(name)}, is {model} on the target alone."


def judged_in(summary: pd.DataFrame) -> str | None:
    return judged_method(list(summary.source_effect.dropna().index))


def featured_in(summary: pd.DataFrame) -> str:
    """The method that findings and figures describe."""
    return judged_in(summary) or summary.index[-1]


def verdict_of(summary: pd.DataFrame) -> str:
    name = judged_in(summary)
    return UNCLEAR if name is None else by_interval(summary)[name]


def separate_gains(sources: pd.DataFrame) -> pd.DataFrame:
    """The rows of a comparison's `sources` that have a gain. None for a lone source, whose gain is the whole."""
    if "source_effect" not in sources or sources.source.nunique() == 1:  # format 1 measured none
        return pd.DataFrame()
    return sources.dropna(subset="source_effect")


def _ratio(value: float, digits: int = MIN_DIGITS) -> str:
    """A ratio is never 0, so a small one keeps its first digit."""
    if round(value, digits):
        return f"{value:.{digits}f}"
    return np.format_float_positional(value, precision=1, fractional=False, trim="-")


def _span(low: float, high: float, level: float) -> str:
    """With enough digits to show on which side of 1 each end lies."""
    enough = (n for n in range(MIN_DIGITS, MAX_DIGITS) if 1 not in (round(low, n), round(high, n)))
    digits = next(enough, MIN_DIGITS)
    return f"({level:.0%} interval {_ratio(low, digits)} to {_ratio(high, digits)})"


def _relative(result: Any, name: str) -> str:
    row, reference = result.summary.loc[name], reference_label(result.summary.index[0])
    return f"{_ratio(row.relative_error)} times {reference}'s {_span(row.low, row.high, result.level)}"


def _of_borrowing(result: Any, name: str) -> list[str]:
    row, verdict = result.summary.loc[name], verdict_of(result.summary)
    opening = f"Transfer {PHRASES[verdict]}: "
    if row.source_low == row.source_high == 1:
        return [f"{opening}{name} predicted the same with the sources as without them."]
    found = [
        f"{opening}with the sources, the held-out {error_name(family_named(result.family))} of {name} was "
        f"{_ratio(row.source_effect)} times that without them "
        f"{_span(row.source_low, row.source_high, result.level)}."
    ]
    if row.get("over_constant", 0) >= 1:
        found.append("Even with the sources, it predicted no better than a model without features.")
    return found


def _of_overfitting(summary: pd.DataFrame) -> list[str]:
    """A few events and unpenalised covariates can ruin the reference, so that anything looks good beside it."""
    reference = summary.iloc[0]
    if not reference.get("over_constant", 0) >= OVERFITTED:
        return []
    return [
        f"The error of {reference_label(summary.index[0])} was {reference.over_constant:,.1f} times that of a "
        "model without features, so ratios over it overstate what a method gains."
    ]


def _of_scores(result: Any, name: str) -> list[str]:
    summary, score = result.summary, score_name(family_named(result.family))
    if score not in summary:
        return [
            "These stored intervals do not allow for retraining, and are too narrow. Run the comparison again."
        ]
    row, label = summary.loc[name], SCORE_LABELS[score]
    found = [
        f"Its held-out {label} was {row[score]:.2f} ({result.level:.0%} interval {row[f'{score}_low']:.2f} to "
        f"{row[f'{score}_high']:.2f})"
        + (f", and its calibration slope {row.calibration_slope:.2f}." if row.over_constant < 1 else ".")
    ]
    baselines = [
        f"{summary[score][method]:.2f} {where}"
        for method, where in BASELINE_LABELS.items()
        if method in summary.index
    ]
    return [*found, f"Plain ridge regression scored {listing(baselines)}."] if baselines else found


def _of_sources(sources: pd.DataFrame, name: str, n_targets: int) -> list[str]:
    own, found = sources[sources.method == name], []
    if len(shares := own.groupby("source", sort=False).share_used.mean().dropna()):
        used = listing(shares.index[shares > MOST_FOLDS], MAX_NAMED)
        found.append(f"Sources that {name} used in most folds: {used or 'none'}.")
    if len(gains := separate_gains(own)):
        labels = gains.source.astype(str) + ("" if n_targets == 1 else " for " + gains.target.astype(str))
        helped, harmed = (
            listing(labels[gains.verdict == verdict], MAX_NAMED) for verdict in (HELPED, HARMED)
        )
        found.append(f"Sources that clearly helped by themselves: {helped or 'none'}.")
        found += [f"Sources that clearly did harm: {harmed}."] if harmed else []
    return found


def of_comparison(result: Any) -> list[str]:
    summary, judged = result.summary, judged_in(result.summary)
    name, family = featured_in(summary), family_named(result.family)
    found = ["No method here borrows, so there is no verdict on transfer."]
    if judged is not None:
        found = _of_borrowing(result, judged)
    found.append(f"The held-out {error_name(family)} of {name} was {_relative(result, name)}.")
    found += _of_overfitting(summary)
    if family.censored:
        found.append(ABOUT_SURVIVAL_ERROR)
    found += _of_scores(result, name)
    if "ptlr" in summary.index and name != "ptlr":
        found.append(f"Resisting outliers without any source (ptlr) gave {_relative(result, 'ptlr')}.")
    return [
        *found,
        *_of_sources(result.sources, name, result.by_target.target.nunique()),
        f"{about_reference(summary.index[0])} Each method was tested on the same {summary.n[name]:,.0f} held-out rows.",
    ]
