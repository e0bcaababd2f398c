# %% [markdown]
# # The simulation of Pan et al.
#
# Pan et al. (2025) simulate a target of 150 rows and ten sources of 100, with 500 correlated features of which
# 16 matter. From none to all of the sources are *transferable*: their coefficients differ from the target's by
# h/100 in 50 places. This vignette redraws the paper's Figures 1 and 2 and Table 1, with 100 replications of
# each of the 88 settings, and adds the recommended estimator, `transfer`, to the six methods.

# %%
from itertools import product

import matplotlib.pyplot as plt
import numpy as np
import omicferry as of
import pandas as pd
from sklearn.base import clone
from support import FULL, run_all, show

REPLICATIONS = range(100 if FULL else 1)
LAWS = ["normal", "t", "contaminated", "skew_t"] if FULL else ["t"]
HETEROGENEITY = [10, 20] if FULL else [10]
TRANSFERABLE = range(11) if FULL else [0, 5]
METHODS = {
    "pnlr": of.PNLR(),
    "ptlr": of.PtLR(),
    "naive-trans-pnlr": of.TransPNLR("target", sources="all"),
    "naive-trans-ptlr": of.TransPtLR("target", sources="all"),
    "trans-pnlr": of.TransPNLR("target"),
    "trans-ptlr": of.TransPtLR("target"),
    "transfer": of.TransferRegressor("target"),
}
STYLES = {
    "pnlr": ("#8C8C8C", "--", ""),
    "ptlr": ("#222222", "-", ""),
    "naive-trans-pnlr": ("#56B4E9", "--", ""),
    "naive-trans-ptlr": ("#E69F00", "-", ""),
    "trans-pnlr": ("#0072B2", "--", "o"),
    "trans-ptlr": ("#D55E00", "-", "^"),
    "transfer": ("#009E73", "-", "s"),
}


def draw(errors, h, n_transferable, replication, **sizes):
    seed = [LAWS.index(errors), h, n_transferable, replication]
    return of.simulate.regression(n_transferable, h, errors, random_state=seed, **sizes)


def fit(method, data, seed, **settings):
    model = clone(METHODS[method]).set_params(random_state=seed, **settings)
    if method in ("pnlr", "ptlr"):
        own = data.sample_domain == "target"
        return model.fit(data.X[own], data.y[own])
    return model.set_params(progress=False).fit(data.X, data.y, sample_domain=data.sample_domain)


def replicate(errors, h, n_transferable, replication):
    """One draw's measures, with a row for each method."""
    data, rows = draw(errors, h, n_transferable, replication), []
    fresh = of.simulate.regression(0, h, errors, n_target=1000, n_sources=0, random_state=[9, replication])
    for method in METHODS:
        model = fit(method, data, replication)
        selected = np.isin([f"x{j}" for j in range(len(data.coef))], model.selected_features_)
        used = set(getattr(model, "sources_", []))
        rows.append(
            {
                "errors": errors,
                "h": h,
                "transferable": n_transferable,
                "method": method,
                "estimation": of.metrics.estimation_error(data.coef, model.coef_),
                "prediction": np.mean((fresh.y - model.predict(fresh.X)) ** 2),
                "precision": of.metrics.precision(data.coef, selected),
                "recall": of.metrics.recall(data.coef, selected),
                "non-zero": np.mean((model.coef_ - data.coef)[data.coef != 0] ** 2),
                "zero": np.mean(model.coef_[data.coef == 0] ** 2),
                "rightly used": len(used & set(data.transferable)),
                "wrongly used": len(used - set(data.transferable)),
            }
        )
    return rows


calls = [(*setting, r) for r in REPLICATIONS for setting in product(LAWS, HETEROGENEITY, TRANSFERABLE)]
results = pd.DataFrame([row for rows in run_all(replicate, calls) for row in rows])
means = results.groupby(["errors", "h", "transferable", "method"], sort=False).mean()


def draw_grid(values, label):
    """A panel for each error law and h, with a line for each method."""
    shape = len(HETEROGENEITY), len(LAWS)
    figure, panels = plt.subplots(
        *shape, figsize=(12, 6), sharex=True, sharey=True, squeeze=False, layout="constrained"
    )
    for (h, errors), ax in zip(product(HETEROGENEITY, LAWS), panels.flat, strict=True):
        lines = values.unstack("method").loc[errors, h]
        for method, (color, linestyle, marker) in STYLES.items():
            ax.plot(
                lines[method], color=color, linestyle=linestyle, marker=marker, markersize=4, label=method
            )
        ax.set_title(f"{errors} errors, h = {h}")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=7, frameon=False)
    figure.supxlabel("Transferable sources, of ten")
    figure.supylabel(label)
    plt.show()


# %% [markdown]
# ## Figure 1: estimation error

# %%
draw_grid(means.estimation, "Squared l2 error")

# %% [markdown]
# ## Figure 2: prediction error relative to PNLR
#
# The paper measures this by five-fold cross-validation within the target. Here each model predicts 1,000 fresh
# target rows, which is less noisy and costs a sixth as much.

# %%
prediction = means.prediction.unstack("method")
draw_grid(prediction.div(prediction.pnlr, axis=0).stack(), "Relative prediction error")

# %% [markdown]
# The paper's own measure, for h = 10 and five transferable sources, in 30 replications. Its models train on
# 120 target rows, so the sources count for more.


# %%
def five_fold(errors, replication):
    data = draw(errors, 10, 5, replication)
    settings = {"target": "target", "random_state": replication, "progress": False}
    return of.compare(data.X, data.y, sample_domain=data.sample_domain, **settings).summary.mse


calls = list(product(LAWS, REPLICATIONS[:30]))
folded = (
    pd.DataFrame(run_all(five_fold, calls), [errors for errors, _ in calls])
    .groupby(level=0, sort=False)
    .mean()
)
both = pd.concat(
    {"five folds": folded, "fresh rows": prediction.xs((10, 5), level=(1, 2))}, names=["by", "errors"]
)
show(both.div(both.pnlr, axis=0).drop(columns="pnlr").swaplevel().loc[LAWS], ".2f")

# %% [markdown]
# ## Table 1: precision (recall)
#
# For `transfer`, the selected features are `selected_features_`; its other coefficients are small but not zero.

# %%
cells = means.precision.map("{:.2f}".format) + means.recall.map(" ({:.2f})".format)
show(cells.unstack("method")[list(METHODS)].query("transferable in [0, 2, 5, 8, 10]").loc[LAWS])

# %% [markdown]
# ## The paper's claims beside ours
#
# The paper gives Figures 1 and 2 as plots, so its text's claims are set beside our numbers. Each is a ratio of
# mean estimation errors over both values of h, unless it says otherwise.

# %%
useful = results[results.transferable > 0]


def mean_of(rows, method, measure="estimation"):
    return rows[rows.method == method].groupby("errors", sort=False)[measure].mean()


def ratio(rows, first, second):
    return mean_of(rows, first) / mean_of(rows, second)


few, close, far = useful.query("transferable <= 5"), useful.query("h == 10"), useful.query("h == h.max()")
useless = results[results.transferable == 0]
claims = {
    ("transfer beats the target alone", "Trans-PtLR / PtLR"): ratio(useful, "trans-ptlr", "ptlr"),
    ("detection beats using all, with few useful", "Trans-PtLR / naive, 1 to 5 useful"): ratio(
        few, "trans-ptlr", "naive-trans-ptlr"
    ),
    ("closer sources help more", "Trans-PtLR, h = 10 / h = 20"): mean_of(close, "trans-ptlr")
    / mean_of(far, "trans-ptlr"),
    ("t errors tie under normality, else win", "Trans-PtLR / Trans-PNLR"): ratio(
        useful, "trans-ptlr", "trans-pnlr"
    ),
    ("recall is close to 1", "Trans-PtLR's recall"): mean_of(useful, "trans-ptlr", "recall"),
    ("t errors mostly raise precision", "Trans-PtLR's less Trans-PNLR's"): mean_of(
        useful, "trans-ptlr", "precision"
    )
    - mean_of(useful, "trans-pnlr", "precision"),
    ("(not in the paper)", "transfer / Trans-PtLR"): ratio(useful, "transfer", "trans-ptlr"),
    ("(not in the paper)", "Trans-PtLR / PtLR, none useful"): ratio(useless, "trans-ptlr", "ptlr"),
    ("(not in the paper)", "transfer / PtLR, none useful"): ratio(useless, "transfer", "ptlr"),
}
show(pd.DataFrame(claims).T.rename_axis(["the paper says", "measure"]), ".2f")

# %% [markdown]
# The paper's orderings hold, with two qualifications. The gain in precision from t errors is too small to
# matter: both methods select about two false features for each true one. And at h = 20, detection misses a
# sixth to a third of the transferable sources, so using all of them wins when nearly all are transferable;
# and a single such source hardly helps, or does slight harm.
#
# The values themselves should not be expected to equal the paper's. The sizes of the sources' shifts are our
# reading of the design, the threshold has another scale, and PtLR's scale comes from held-out residuals; the
# [methods page](../../docs/methods.md#robust-transfer-regression) gives each reason.
#
# `transfer` gains even with no useful source, because it refits the strong features and lets correlated ones
# share their effects. This design, with 16 equal effects side by side, suits that; the
# [benchmarks](../../docs/benchmarks.md#accuracy-of-regression) have designs that do not.
#
# ## Supplementary studies
#
# ### Detection accuracy (S2 Table)
#
# The share of transferable sources that were used, and of the others that were left out.

# %%
detecting = results[results.method.isin(["trans-pnlr", "trans-ptlr", "transfer"])]
totals = (
    detecting.assign(others=10 - detecting.transferable).groupby(["errors", "h", "method"], sort=False).sum()
)
rates = {
    "used": totals["rightly used"] / totals.transferable,
    "left out": 1 - totals["wrongly used"] / totals.others,
}
table = pd.DataFrame(rates).unstack("method", sort=False)
show(table.set_axis([f"{method}, {rate}" for rate, method in table.columns], axis=1))

# %% [markdown]
# ### The threshold (S1 to S4 Figs)
#
# Trans-PtLR with five transferable sources, on the same 50 draws at each threshold. The paper finds the
# threshold unimportant in this range. Ours is in standard errors of the loss difference, where the paper's is
# a share of the loss, which would depend on the units of y.


# %%
def at_threshold(errors, h, threshold, replication):
    data = draw(errors, h, 5, replication)
    model = fit("trans-ptlr", data, replication, threshold=threshold)
    n_wrong = len(set(model.sources_) ^ set(data.transferable))
    return of.metrics.estimation_error(data.coef, model.coef_), 1 - n_wrong / 10


calls = list(product(LAWS, HETEROGENEITY, [0.05, 0.1, 0.15], REPLICATIONS[:50]))
index = pd.MultiIndex.from_tuples([call[:3] for call in calls], names=["errors", "h", "threshold"])
table = pd.DataFrame(run_all(at_threshold, calls), index, ["error", "sources right"])
table = table.groupby(index.names).mean().unstack("threshold").loc[LAWS]
show(table.set_axis([f"{measure} at {threshold}" for measure, threshold in table.columns], axis=1))

# %% [markdown]
# ### Errors of single coefficients (S5 and S6 Figs)
#
# The paper finds that a non-zero coefficient's error follows Figure 1, and that a zero one's is near 0. These
# are means over the 16 non-zero coefficients and over the 484 others.

# %%
draw_grid(means["non-zero"], "Squared error of a non-zero coefficient")
draw_grid(means["zero"], "Squared error of a zero coefficient")

# %% [markdown]
# ### Sample sizes (S7 Fig)
#
# Five transferable sources, t errors and h = 10, in 30 replications. The paper finds that transfer is no worse
# than the target alone even if the sources are small.


# %%
def at_sizes(n_target, n_source, replication):
    data = draw("t", 10, 5, replication, n_target=n_target, n_source=n_source)
    models = {method: fit(method, data, replication) for method in ("ptlr", "trans-ptlr", "transfer")}
    return {method: of.metrics.estimation_error(data.coef, model.coef_) for method, model in models.items()}


targets, sources = ([50, 100, 150, 300], [25, 50, 100, 200]) if FULL else ([50], [25, 50])
calls = list(product(targets, sources, REPLICATIONS[:30]))
index = pd.MultiIndex.from_tuples([call[:2] for call in calls])
by_size = pd.DataFrame(run_all(at_sizes, calls), index).groupby(level=[0, 1]).mean()
figure, panels = plt.subplots(
    1, len(targets), figsize=(12, 3.2), sharey=True, squeeze=False, layout="constrained"
)
for n_target, ax in zip(targets, panels.flat, strict=True):
    for method, errors in by_size.loc[n_target].items():
        color, _, marker = STYLES[method]
        ax.plot(errors, color=color, marker=marker, label=method)
    ax.set(title=f"{n_target} target rows", xlabel="Rows in each source", xticks=sources, yscale="log")
panels[0, 0].set_ylabel("Squared l2 error")
ax.legend(frameon=False)
plt.show()

# %% [markdown]
# That holds wherever the sources have much to add. With 25 rows in each source and 150 or more in the target,
# Trans-PtLR gains nothing, and at 300 it loses a little.
