"""Figures of audits."""

from typing import Any

import numpy as np
import pandas as pd

from omicferry.audits.matching import CHANCE
from omicferry.audits.wording import plain_names
from omicferry.core.style import BLUE, GREEN, GREY, INK, ORANGE, axes, labelled_rows, legend_above

COLORS = {
    "mixture0": GREY,
    "mixture1": BLUE,
    "independent1": BLUE,
    "mixture2": ORANGE,
    "independent2": ORANGE,
}
REPEAT_WHISKERS, TASK_WHISKERS = (10, 90), (0, 100)  # percentiles
THIN_LINE = 0.8
# In rows' heights:
BAND_HEIGHT, JITTER, DODGE = 0.8, 0.2, 0.12


def _literal(label: Any) -> str:
    """A group's name as text, which Matplotlib would otherwise read as mathematics between dollar signs."""
    return str(label).replace("$", r"\$")


def _auroc_rows(ax: Any, labels: list[Any]) -> Any:
    ax = labelled_rows(ax, labels)
    ax.axvline(CHANCE, color=GREY, linewidth=THIN_LINE)
    return ax


def _boxes(aurocs: pd.DataFrame, labels: list[str], whiskers: tuple[int, int], ax: Any) -> Any:
    ax = _auroc_rows(ax, labels)
    for place, name in enumerate(aurocs):
        color = COLORS.get(name, GREEN)
        ax.boxplot(
            aurocs[name].dropna(),
            positions=[place],
            widths=0.5,
            whis=whiskers,
            orientation="horizontal",
            manage_ticks=False,
            patch_artist=True,
            showcaps=False,
            boxprops={"facecolor": (color, 0.35), "edgecolor": color},
            whiskerprops={"color": color},
            medianprops={"color": INK},
            flierprops={"marker": ".", "markersize": 3, "markeredgecolor": color},
        )
    return ax


def audit(result: Any, ax: Any = None) -> Any:
    """One task's AUROCs (the paper's Figure 3): boxes over repeats, on intervals over patients.

    An audit of several targets shows the shared model's AUROC in each.
    """
    target, *others = result.targets
    if others:
        return groups(result, ax)
    summary = result.summary
    ax = _boxes(result.scores, plain_names(result.scores, target, result.reference), REPEAT_WHISKERS, ax)
    ax.barh(
        range(len(summary)),
        summary.high - summary.low,
        height=BAND_HEIGHT,
        left=summary.low,
        color=GREY,
        alpha=0.2,
        zorder=0,
    )
    ax.use_sticky_edges = False
    lines = (
        (result.reference, ["mixture1", "independent1"], BLUE, "--"),
        (target, ["mixture2", "independent2"], ORANGE, ":"),
        ("Transfer", ["transfer"], GREEN, "-."),
    )
    for label, names, color, style in lines:
        if np.isfinite(mean := summary.auroc.reindex(names).mean(skipna=False)):
            ax.axvline(mean, color=color, linestyle=style, linewidth=1.2, label=_literal(label))
    ax.set_xlabel(f"AUROC (boxes: repeats; grey: {result.level:.0%} interval)")
    if ax.get_legend_handles_labels()[0]:
        legend_above(ax)
    return ax.figure


def groups(result: Any, ax: Any = None) -> Any:
    """One model's AUROC in each target, and in the reference at that target's mix of strata."""
    ax = _auroc_rows(ax, result.targets)
    aurocs = pd.concat([result.part(result.measures, label).reindex(["auroc"]) for label in result.targets])
    styles = (("target", "The group", ORANGE, "o", -DODGE), ("reference", result.reference, BLUE, "s", DODGE))
    for role, label, color, marker, shift in styles:
        places = np.arange(len(aurocs)) + shift
        ax.hlines(places, aurocs[f"{role}_low"], aurocs[f"{role}_high"], color)
        ax.plot(aurocs[f"{role}_estimate"], places, marker, color=color, label=_literal(label))
    ax.set_xlabel(f"AUROC, with its {result.level:.0%} interval")
    legend_above(ax)
    return ax.figure


def tasks(result: Any, ax: Any = None) -> Any:
    """Many tasks' AUROCs (the paper's Figure 2): a box for each experiment and a point for each task."""
    aurocs = result.aurocs
    ax = _boxes(aurocs, plain_names(aurocs), TASK_WHISKERS, ax)
    jitter = np.random.default_rng(0).uniform(-JITTER, JITTER, len(aurocs))
    for place, name in enumerate(aurocs):
        ax.plot(aurocs[name], place + jitter, ".", markersize=3, color=COLORS.get(name, GREEN))
    ax.set_xlabel(f"AUROC in each of {len(aurocs)} tasks")
    return ax.figure


def discrepancy(result: Any, ax: Any = None) -> Any:
    """Each feature's logistic coefficient in the target against that in the reference."""
    ax = axes(ax)
    ax.axline((0, 0), slope=1, color=GREY, linewidth=THIN_LINE)
    ax.plot(result.features.coef_reference, result.features.coef_target, ".", color=BLUE)
    ax.set_xlabel(f"Coefficient in {_literal(result.settings['reference'])}")
    ax.set_ylabel(f"Coefficient in {_literal(result.settings['target'])}")
    return ax.figure
