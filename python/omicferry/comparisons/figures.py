"""Figures of comparisons."""

from typing import Any

import numpy as np
import pandas as pd

from omicferry.assess.scores import score_name
from omicferry.comparisons.findings import SCORE_LABELS, error_name, judged_in, reference_label
from omicferry.comparisons.summary import EFFECT, RELATIVE, score_columns
from omicferry.comparisons.verdicts import HARMED, HELPED, PHRASES, UNCLEAR, by_interval
from omicferry.core.style import (
    BLUE,
    GREEN,
    GREY,
    GUIDE,
    INK,
    ORANGE,
    WIDTH,
    axes,
    labelled_rows,
    legend_above,
)
from omicferry.families import family_named

COLOURS = {HELPED: GREEN, HARMED: ORANGE, UNCLEAR: GREY}
EFFECT_LABEL = "Error with sources over error without"
TWO_PANELS = 1.4 * WIDTH
TITLE_HEIGHT = 0.3
BELOW_ROW = 0.25
JITTER = 0.25  # in rows
MANY_TASKS, SMALL_DOT, LARGE_DOT = 100, 3, 7
CHANCE = {"r2": 0.0, "auroc": 0.5, "concordance": 0.5}  # by score


def _intervals(ax: Any, rows: Any, table: pd.DataFrame, colour: str, label: str | None = None) -> None:
    """From a table of estimates, lower ends and upper ends."""
    estimate, low, high = table.to_numpy(float).T
    ax.hlines(rows, low, high, color=colour)
    ax.plot(estimate, rows, "o", color=colour, label=label)


def _effects(ax: Any, table: pd.DataFrame, verdicts: pd.Series) -> None:
    ax.axvline(1, **GUIDE)
    for verdict, colour in COLOURS.items():
        if len(rows := np.flatnonzero(verdicts == verdict)):
            _intervals(ax, rows, table.iloc[rows][list(EFFECT)], colour, verdict)
    ax.set_xlabel(EFFECT_LABEL)
    legend_above(ax)


def _each_target(ax: Any, result: Any, column: str) -> None:
    if len(result.by_target) > len(result.summary):
        place = result.summary.index.get_indexer(result.by_target.method) + BELOW_ROW
        ax.plot(result.by_target[column], place, "|", color=GREY, label="one target")


def _errors(ax: Any, result: Any) -> None:
    summary, rows = result.summary, np.arange(len(result.summary))
    ax.axvline(1, **GUIDE)
    _intervals(ax, rows, summary[list(RELATIVE)], BLUE, f"{result.level:.0%} interval")
    if (alone := summary.relative_error / summary.source_effect).notna().any():
        ax.plot(alone, rows, "o", color=INK, fillstyle="none", markersize=8, label="without sources")
    error = error_name(family_named(result.family))
    ax.set_xlabel(f"{error.capitalize()} over {reference_label(summary.index[0])}'s")
    legend_above(ax)


def comparison(result: Any, ax: Any = None) -> Any:
    """Each method's held-out error; and what its sources did to it, on which the verdict rests.

    Given `ax`, only the second is drawn, unless no method borrows.
    """
    summary, judged = result.summary, judged_in(result.summary)
    first: Any = labelled_rows(ax, summary.index)
    if judged is None:
        _each_target(first, result, "relative_error")
        _errors(first, result)
        return first.figure
    last = first
    if ax is None:
        _errors(first, result)
        figure, (left, right) = first.figure, first.figure.add_gridspec(1, 2)
        figure.set_size_inches(TWO_PANELS, figure.get_figheight() + TITLE_HEIGHT)
        first.set_subplotspec(left)
        last = axes(figure.add_subplot(right, sharey=first))
        last.tick_params(axis="y", length=0, labelleft=False)
        title = f"Borrowing {PHRASES[result.verdict]}, judged by the method {judged} (lower is better)"
        figure.suptitle(title, parse_math=False, fontsize=11)
    _each_target(last, result, "source_effect")
    _effects(last, summary, by_interval(summary))
    return last.figure


def scores(result: Any, ax: Any = None) -> Any:
    """Each method's held-out R2, AUROC or concordance."""
    family = family_named(result.family)
    name = score_name(family)
    ax, columns = labelled_rows(ax, result.summary.index), score_columns(family)
    ax.axvline(CHANCE[name], **GUIDE)
    _intervals(ax, range(len(result.summary)), result.summary[columns], BLUE, f"{result.level:.0%} interval")
    _each_target(ax, result, name)
    ax.set_xlabel(f"Held-out {SCORE_LABELS[name]} (higher is better)")
    legend_above(ax)
    return ax.figure


def source_gains(gains: pd.DataFrame, ax: Any = None) -> Any:
    """From the rows of a comparison's `sources` that have a gain, for one target."""
    ax = labelled_rows(ax, gains.source)
    _effects(ax, gains, gains.verdict)
    ax.set_xlabel("Error with this source over error with none (lower is better)")
    return ax.figure


def calibration(result: Any, method: str, ax: Any = None) -> Any:
    """One method's mean outcome against its mean prediction, in equal groups of each target."""
    ax, bins = axes(ax), result.calibration[result.calibration.method == method]
    start = bins.predicted.mean()
    ax.axline((start, start), slope=1, **GUIDE)
    for _, own in bins.groupby("target", sort=False):
        ax.plot(own.predicted, own.observed, "o", color=BLUE)
    family = family_named(result.family)
    what = "share" if family.categorical else "mean"
    if family.censored:
        what = "events per row"
    ax.set(xlabel=f"Predicted {what}", ylabel=f"Observed {what}")
    return ax.figure


def _jitter(n_tasks: int) -> tuple[np.ndarray, int]:
    """Each task's place within its row, and the size of the dots."""
    places = np.random.default_rng(0).uniform(-JITTER, JITTER, n_tasks)
    return places, SMALL_DOT if n_tasks > MANY_TASKS else LARGE_DOT


def relative_errors(ratios: Any, ax: Any = None) -> Any:
    """Many tasks' relative errors, from a table with a column per method, the reference first."""
    ax, (jitter, size) = labelled_rows(ax, ratios.columns), _jitter(len(ratios))
    ax.axvline(1, **GUIDE)
    for place, name in enumerate(ratios):
        ax.plot(ratios[name], place + jitter, ".", markersize=size, color=BLUE, alpha=0.5)
    ax.plot(np.exp(np.log(ratios).mean()), range(ratios.shape[1]), "D", color=ORANGE, label="geometric mean")
    reference, *_others = ratios.columns
    ax.set_xlabel(f"Held-out error over {reference_label(reference)}'s (lower is better)")
    legend_above(ax)
    return ax.figure


def task_verdicts(tasks: pd.DataFrame, ax: Any = None) -> Any:
    """What the sources did in each task of a sweep, in a row for each verdict."""
    groups = {verdict: tasks.source_effect[tasks.verdict == verdict] for verdict in (HELPED, UNCLEAR, HARMED)}
    ax = labelled_rows(ax, [f"{verdict} ({len(effects):,})" for verdict, effects in groups.items()])
    ax.axvline(1, **GUIDE)
    jitter, size = _jitter(len(tasks))
    for place, (verdict, effects) in enumerate(groups.items()):
        ax.plot(effects, place + jitter[: len(effects)], ".", markersize=size, color=COLOURS[verdict])
    ax.set_xlabel(f"{EFFECT_LABEL}, by task (lower is better)")
    return ax.figure
