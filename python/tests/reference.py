"""Slow, plain versions of the papers' algorithms, sharing no code with the package."""

import numpy as np
from scipy import optimize, stats
from sklearn.linear_model import Lasso


def penalised(X, y, alpha, robust, cohort=None):
    """Algorithm 1, with an intercept per cohort. Returns the coefficients and the first intercept."""
    cohort = np.zeros(len(y), int) if cohort is None else cohort
    indicators = (cohort[:, None] == np.unique(cohort)).astype(float)
    tau, df, coef = np.ones(len(y)), 8.0, np.zeros(X.shape[1])
    for _ in range(2000):
        means = (indicators.T * tau) / (indicators.T @ tau)[:, None]
        lasso = Lasso(alpha / tau.mean(), fit_intercept=False, tol=1e-12, max_iter=100_000)
        previous = coef
        coef = lasso.fit(X - indicators @ means @ X, y - indicators @ means @ y, sample_weight=tau).coef_
        intercepts = means @ (y - X @ coef)
        if not robust or np.abs(coef - previous).sum() < 1e-8:
            break
        residuals = y - X @ coef - indicators @ intercepts
        scale = np.sqrt(np.mean(tau * residuals**2))
        df = best_df(residuals, scale)
        tau = (df + 1) / (df + (residuals / scale) ** 2)
    return coef, intercepts[0]


def best_df(residuals, scale):
    def loss(log_df):
        return -stats.t._logpdf(residuals / scale, np.exp(log_df)).sum()

    return np.exp(optimize.minimize_scalar(loss, bounds=(0, np.log(1000)), options={"xatol": 1e-8}).x)


def algorithm_2(target, sources, alpha, robust):
    X0, y0 = target
    stacked = [target]
    for X, y in sources:
        w = penalised(X, y, alpha, robust)[0]
        delta = penalised(X0, y0 - X0 @ w, alpha, robust)[0]
        stacked.append((X, y + X @ delta))
    cohort = np.repeat(np.arange(len(stacked)), [len(y) for _, y in stacked])
    return penalised(*map(np.concatenate, zip(*stacked, strict=True)), alpha, robust, cohort)


def algorithm_3(X, y, halves, sources, alpha, robust):
    """Each source's mean change in held-out loss, and its standard error."""

    def held_out_residuals(lenders):
        parts = []
        for train, test in (halves, halves[::-1]):
            coef, intercept = algorithm_2((X[train], y[train]), lenders, alpha, robust)
            parts.append(y[test] - X[test] @ coef - intercept)
        return np.concatenate(parts)

    alone = held_out_residuals([])
    law = stats.t(*stats.t.fit(alone, floc=0)) if robust else stats.norm(0, np.sqrt(np.mean(alone**2)))
    changes = [law.logpdf(alone) - law.logpdf(held_out_residuals([source])) for source in sources]
    return np.mean(changes, axis=1), stats.sem(changes, axis=1)
