"""Figures of a fitted linear model."""

from typing import Any

import numpy as np
from matplotlib import ticker
from scipy import stats

from omicferry.core.style import BLUE, GREEN, GREY, GUIDE, INK, ORANGE, axes, labelled_rows, legend_above
from omicferry.families import Student
from omicferry.linear.base import is_fitted_linear
from omicferry.report.effects import effects_across_range, forest_table, nothing_to_plot
from omicferry.solver.noise import with_noise

N_EFFECTS = 20
MIN_BINS, MAX_BINS, N_GRID = 10, 60, 300  # of the residuals' histogram, and of the curves on it
MAX_RATIO, WIDE_SPAN = 1e4, 1e3  # the axis ends at the first; past the second, it has a tick for each decade
RISK_STYLES = {"low": (BLUE, "-"), "middle": (GREEN, "-."), "high": (ORANGE, "--")}
SOURCE_MEASURES = {  # the first that a model's report has is drawn
    "share": "Share of the model",
    "weight": "Weight of the source",
    "loss_change": "Change in held-out loss ± SE",
    "rows": "Rows",
}


def _plain_ticks(axis: Any) -> None:
    """On a log scale, 0.1 in place of a power of ten."""
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(ticker.NullFormatter())


def sources(model: Any, ax: Any = None) -> Any:
    """What each source did for the target: its share of the model, or its change in held-out loss."""
    if not is_fitted_linear(model) or (report := model.fit_details().sources) is None:
        raise nothing_to_plot(model, "sources")
    measure = next(
        (name for name in SOURCE_MEASURES if name in report and report[name].notna().any()), "rows"
    )
    report = report.sort_values(measure, ascending=measure == "loss_change").reset_index()
    ax = labelled_rows(ax, report.source)
    ax.axvline(0, **GUIDE)
    for used, color, marker, label in ((True, BLUE, "o", "used"), (False, ORANGE, "X", "left out")):
        if len(part := report[report.used == used]):
            spread = part.std_error if measure == "loss_change" else None
            ax.errorbar(part[measure], part.index, xerr=spread, fmt=marker, color=color, label=label)
    ax.set_xlabel(SOURCE_MEASURES[measure])
    if len(report):
        legend_above(ax)
    return ax.figure


def cv_curve(model: Any, ax: Any = None) -> Any:
    """Cross-validated loss along the penalty path."""
    if not is_fitted_linear(model) or (table := model.fit_details().penalty_curve) is None:
        raise nothing_to_plot(model, "cross-validation curve")
    ax = axes(ax)
    ax.fill_between(
        table.alpha, table.loss - table.std_error, table.loss + table.std_error, color=BLUE, alpha=0.15, lw=0
    )
    ax.plot(table.alpha, table.loss, ".-", color=BLUE)
    ax.axvline(model.alpha_min_, color=INK, linestyle="--", linewidth=1, label="minimum")
    ax.axvline(model.alpha_1se_, color=GREY, linestyle=":", label="one standard error")
    loss = "squared error" if model.outcome_family.least_squares else "negative log-likelihood"
    ax.set(xscale="log", xlabel="Penalty", ylabel=f"Held-out {loss}")
    ax.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    _plain_ticks(ax.xaxis)
    legend_above(ax)
    return ax.figure


def residuals(model: Any, ax: Any = None) -> Any:
    """The training residuals' density against fitted normal and t laws, on a log scale that shows tails."""
    if not is_fitted_linear(model) or "residuals_" not in vars(model):
        raise nothing_to_plot(model, "residuals")
    values, ax = model.residuals_[np.isfinite(model.residuals_)], axes(ax)
    center = np.median(values)
    noise = with_noise(Student(), values, np.full(len(values), center), np.ones(len(values)))
    n_bins = int(np.clip(2 * np.sqrt(len(values)), MIN_BINS, MAX_BINS))
    density, edges = np.histogram(values, n_bins, density=True)
    ax.stairs(density, edges, fill=True, color=GREY, alpha=0.4, label="residuals")
    grid = np.linspace(edges.min(), edges.max(), N_GRID)
    normal = stats.norm.pdf(grid, values.mean(), values.std() or 1.0)
    ax.plot(grid, normal, "--", color=ORANGE, label="normal")
    ax.plot(grid, stats.t.pdf(grid, noise.df, center, noise.scale), color=BLUE, label="best-fitting t")
    ax.set(
        yscale="log",
        ylim=(density[density > 0].min() / 3, density.max() * 2),
        xlabel="Residual",
        ylabel="Density",
    )
    _plain_ticks(ax.yaxis)
    legend_above(ax)
    return ax.figure


def coefficients(model: Any, ax: Any = None, top: int = N_EFFECTS) -> Any:
    """The largest effects, as the change in prediction across each feature's training range."""
    if not is_fitted_linear(model):
        raise nothing_to_plot(model, "coefficients")
    effects, outputs = effects_across_range(model), model.fit_details().outputs
    effect = effects.ravel()
    largest = np.argsort(-np.abs(effect))[: min(top, np.count_nonzero(effect))]
    rows, columns = np.unravel_index(largest, effects.shape)
    names = model._feature_labels[columns]
    ax = labelled_rows(ax, names if outputs is None else map("{}: {}".format, outputs[rows], names))
    ax.barh(range(len(largest)), effect[largest], 0.6, color=np.where(effect[largest] > 0, BLUE, ORANGE))
    ax.axvline(0, **GUIDE)
    ax.set_xlabel("Effect across the feature's range")
    return ax.figure


def risk_groups(model: Any, ax: Any = None) -> Any:
    """Kaplan-Meier curves of the target's rows, in equal groups by their out-of-fold risk scores."""
    if not is_fitted_linear(model) or (curves := model.fit_details().risk_curves) is None:
        raise nothing_to_plot(model, "survival curves")
    ax = axes(ax)
    for risk, curve in curves.groupby("risk", sort=False):
        color, style = RISK_STYLES[risk]
        label = f"{risk} risk ({curve.rows.iloc[0]})"
        ax.step(curve.time, curve.survival, style, where="post", color=color, label=label)
    ax.set(xlabel="Time", ylabel="Share without the event", xlim=(0, None), ylim=(0, 1.02))
    legend_above(ax)
    return ax.figure


def forest(model: Any, ax: Any = None, features: Any = None) -> Any:
    """Estimates with 95% intervals, as ratios if the family has them."""
    table, ratio = forest_table(model, features), model.outcome_family.ratio_name
    labels = (
        table.index if table.index.nlevels == 1 else [f"{name}: {feature}" for name, feature in table.index]
    )
    ax, places = labelled_rows(ax, labels), np.arange(len(table))
    ax.axvline(1 if ratio else 0, **GUIDE)
    if ratio:
        table = table.clip(1 / MAX_RATIO, MAX_RATIO)
        ax.set_xscale("log")
        _plain_ticks(ax.xaxis)
        if table.high.max() < WIDE_SPAN * table.low.min():
            ax.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    ax.hlines(places, table.low, table.high, color=BLUE)
    ax.plot(table[ratio or "estimate"], places, "o", color=BLUE)
    ax.set_xlabel(f"{(ratio or 'effect').capitalize()} per unit, with 95% interval")
    return ax.figure
