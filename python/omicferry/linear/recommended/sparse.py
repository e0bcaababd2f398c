"""The second opinion, for signal that a few features carry: a pooled lasso, and a refit without its shrinkage.

Fits come in *lanes*: lane 0 uses all rows, and lane k leaves out fold k.
"""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn import config_context
from sklearn.linear_model import lasso_path

from omicferry.core.arrays import Floats, Ints, Mask, take_columns
from omicferry.core.parallel import stop_if_interrupted
from omicferry.linear.recommended.cohort import Cohort, error_law
from omicferry.linear.recommended.hierarchy import MIN_SCALE, SCALE_VARIANCE
from omicferry.solver.ridge import ROUNDING, TINY
from omicferry.solver.rotation import RANK_TOLERANCE

PENALTY_STEP, MAX_STEPS, STEPS_AT_ONCE = 0.75, 30, 3
MIN_GAIN = 1e-8  # of the held-out error; less is rounding
MAX_CANDIDATES = 250  # features in a lane, chosen by that lane's own rows
TOLERANCE, MAX_SWEEPS = 1e-3, 100
FREE_STRETCH = 1e3  # an unpenalised feature's column is this much longer, so that its penalty is negligible
STRONG = 2.0  # standard errors, beyond the lasso's own threshold
CLEAR_SLOPE = 3.0  # standard errors
POWERS, REFIT_STEPS = np.arange(4), 15


class SparseFit(NamedTuple):
    lasso: Floats  # lanes x features
    refit: Floats
    source_shares: Floats  # of all rows' weight


class _Pooled(NamedTuple):
    """Weighted, centred rows of all cohorts."""

    X: Floats
    y: Floats
    counts: Floats
    trains: Mask  # lanes x rows
    tests: Mask  # folds x rows

    @classmethod
    def of(cls, cohorts: Sequence[Cohort], scales: Floats, precisions: Floats, columns: Ints) -> "_Pooled":
        model, trains = cohorts[0].model, np.hstack([cohort.trains for cohort in cohorts])
        weights = [
            cohort.working.weight * precision for cohort, precision in zip(cohorts, precisions, strict=True)
        ]
        pairs = list(zip(cohorts, weights, scales, strict=True))
        return cls(
            np.concatenate(
                [model.centred(take_columns(c.X, columns), weight * scale**2) for c, weight, scale in pairs]
            ),
            np.concatenate([model.centred(c.working.response, weight)[:, 0] for c, weight, _ in pairs]),
            np.concatenate([cohort.weight for cohort in cohorts]),
            np.vstack([np.ones(trains.shape[1], bool), trains]),
            np.hstack([cohort.fold for cohort in cohorts]),
        )


def _candidates(cohorts: Sequence[Cohort], coef: Floats) -> Mask:
    """Lanes x features: those in use or unpenalised, and those that best fit what `coef` leaves of a lane's rows."""
    model, products, squares = cohorts[0].model, np.zeros(coef.shape), np.zeros(coef.shape[1])
    used = np.flatnonzero(coef.any(axis=0))
    for cohort in cohorts:
        response, weight = cohort.working
        residuals = model.centred(response - cohort.X[:, used] @ coef[:, used].T, weight).T * np.sqrt(weight)
        residuals[1:] *= cohort.trains
        products += residuals @ cohort.X
        squares += np.einsum("i,ij,ij->j", weight, cohort.X, cohort.X)
    merit = np.square(products) / np.maximum(squares, TINY)
    least = np.sort(merit)[:, -MAX_CANDIDATES:][:, :1]
    return model.free | (coef != 0) | (merit >= least) & (merit > 0)


def _lasso(pooled: _Pooled, allowed: Mask, free: Mask) -> tuple[Floats, float]:
    """Each lane's coefficients at the penalty with the least held-out error, and that mean error."""
    stretch = np.where(free, FREE_STRETCH, 1.0)
    X, y = pooled.X * stretch, pooled.y
    whole, columns = X.T @ X, [np.flatnonzero(own) for own in allowed]
    grams = [
        whole[own].take(own, axis=1) - (left := X[~trains].take(own, axis=1)).T @ left
        for own, trains in zip(columns, pooled.trains, strict=True)
    ]
    products, sizes = (pooled.trains * y) @ X, pooled.trains @ pooled.counts
    tested = [(X[rows], y[rows]) for rows in pooled.tests]
    penalties = (
        np.abs(products[0, ~free]).max(initial=0) / sizes[0] * PENALTY_STEP ** np.arange(1, MAX_STEPS + 1)
    )
    coef, best, best_error = np.zeros(products.shape), np.zeros(products.shape), np.inf
    for stretch_of_path in penalties.reshape(-1, STEPS_AT_ONCE):
        stop_if_interrupted()
        path = np.zeros((STEPS_AT_ONCE, *coef.shape))
        for lane, (own, gram, size) in enumerate(zip(columns, grams, sizes, strict=True)):
            product, start = products[lane, own], coef[lane, own]
            near = np.abs(product - gram @ start) > stretch_of_path[-1] * size
            if len(active := np.flatnonzero(near | (start != 0))):
                problem = gram[active].take(active, axis=1), product[active], y[pooled.trains[lane]]
                path[:, lane, own[active]] = _solve(*problem, stretch_of_path * size, start[active])
        errors = np.zeros(STEPS_AT_ONCE)
        for lane, (rows, response) in enumerate(tested, start=1):
            errors += np.square(response - path[:, lane] @ rows.T).sum(axis=1)
        stalled = errors[-1] > best_error * (1 - MIN_GAIN) or errors[-1] > errors.min() * (1 + MIN_GAIN)
        if errors.min() < best_error:
            best, best_error = path[errors.argmin()], errors.min()
        if stalled:
            break
        coef = path[-1]
    return best * stretch, best_error / (pooled.tests @ pooled.counts).sum() + TINY


def _solve(gram: Floats, product: Floats, y: Floats, penalties: Floats, start: Floats) -> Floats:
    """The lasso from its cross-products, by scikit-learn's coordinate descent. It reads only the shape of X."""
    with config_context(skip_parameter_validation=True), warnings.catch_warnings(action="ignore"):
        _, coef, _ = lasso_path(
            np.broadcast_to(0.0, (len(y), len(product))),
            y,
            alphas=penalties / len(y),
            precompute=np.ascontiguousarray(gram),
            Xy=product,
            coef_init=start,
            copy_X=False,
            check_input=False,
            tol=TOLERANCE,
            max_iter=MAX_SWEEPS,
        )
    return coef.T


def _recalibrated(cohorts: Sequence[Cohort], lanes: Floats) -> tuple[list[Cohort], Floats, Floats]:
    """From the lasso's held-out predictions: new stand-ins, and each cohort's scale and precision.

    Both are relative to the target's, and no source's row counts for more than one of the target's.
    """
    model, family = cohorts[0].model, cohorts[0].model.family
    updated, moments = [], []
    for cohort in cohorts:
        eta = cohort.with_constant(linear := cohort.held_out(lanes[1:, :, None]))
        cohort = cohort.near(eta, error_law(cohort, eta))
        predicted, y = model.centred(linear, cohort.working.weight), model.centred(*cohort.working)
        updated.append(cohort)
        moments.append(
            [np.vdot(predicted, y), np.vdot(predicted, predicted) + TINY, np.vdot(y, y), cohort.size]
        )
    product, squares, total, size = np.array(moments).T
    slope = product / squares
    noise = np.ones(len(size))
    if family.least_dispersion is not None:
        noise = (np.maximum(total - slope * product, ROUNDING * total) / size).clip(family.least_dispersion)
    information = squares / noise
    typical = slope @ information / information.sum()
    scales = np.ones(len(cohorts))
    if typical * np.sqrt(information.sum()) > CLEAR_SLOPE:
        scales = (information * typical * slope + 1 / SCALE_VARIANCE) / (
            information * typical**2 + 1 / SCALE_VARIANCE
        )
        scales = scales.clip(MIN_SCALE) / max(scales[0], MIN_SCALE)
    return updated, scales, np.minimum(noise[0] / noise, scales**-2)


def _refit(X: Floats, y: Floats, start: Floats, free: Mask) -> Floats:
    """Ridge on rows of unit noise, whose prior covariance mixes powers of the features' correlation matrix.

    So correlated features share their effects as far as the marginal likelihood supports.
    """
    on_free = np.linalg.pinv(X[:, free])
    rest = X[:, ~free] - X[:, free] @ (on_free @ X[:, ~free])
    coef = np.zeros(len(free))
    if not free.all():
        values, vectors = np.linalg.eigh(rest.T @ rest)
        values = values.clip(RANK_TOLERANCE * values[-1] + TINY)
        estimate, shapes = vectors.T @ (y @ rest) / values, (values / values.mean()) ** POWERS[:, None]
        sizes = np.mean(start[~free] ** 2) / shapes.mean(axis=1) / len(POWERS)
        for _ in range(REFIT_STEPS):
            variance = sizes @ shapes + 1 / values
            sizes = sizes * (shapes @ (estimate / variance) ** 2) / (shapes @ (1 / variance))
        coef[~free] = vectors @ (estimate * (sizes @ shapes) / (sizes @ shapes + 1 / values))
    coef[free] = on_free @ (y - X @ coef)
    return coef


def fit_sparse(cohorts: Sequence[Cohort]) -> SparseFit:
    """For a family with one output."""
    free = cohorts[0].model.free
    lasso: Floats = np.zeros((1 + len(cohorts[0].fold), len(free)))
    refit = np.zeros(lasso.shape)
    scales: Floats = np.ones(len(cohorts))
    precisions = scales
    for first_pass in (True, False):
        allowed = _candidates(cohorts, lasso)
        columns = np.flatnonzero(allowed.any(axis=0))
        pooled = _Pooled.of(cohorts, scales, precisions, columns)
        lasso[:, columns], noise = _lasso(pooled, allowed[:, columns], free[columns])
        least = cohorts[0].model.family.least_dispersion
        noise = 1.0 if least is None else max(noise, least)
        n_strong = _strong(lasso[0, columns], pooled.X, noise, free[columns]).sum()
        if not first_pass or n_strong == free.sum():
            break
        cohorts, scales, precisions = _recalibrated(cohorts, lasso)
    for lane, trains in enumerate(pooled.trains):
        used = np.flatnonzero((lasso[lane, columns] != 0) | free[columns])
        X, start = pooled.X.take(used, axis=1)[trains], lasso[lane, columns[used]]
        kept = _strong(start, X, noise, free[columns[used]])
        chosen, unit = columns[used[kept]], np.sqrt(noise)
        refit[lane, chosen] = _refit(X[:, kept] / unit, pooled.y[trains] / unit, start[kept], free[chosen])
    weights = precisions * scales**2 * [cohort.working.weight.sum() for cohort in cohorts]
    return SparseFit(lasso, refit, weights[1:] / weights.sum())


def _strong(coef: Floats, X: Floats, noise: float, free: Mask) -> Mask:
    """The features whose lasso coefficient is large against the standard error of a simple regression."""
    return free | (coef**2 * np.einsum("ij,ij->j", X, X) > STRONG**2 * noise)
