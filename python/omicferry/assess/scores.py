"""How good held-out predictions are, in the measures that are usual for their family."""

import numpy as np
from scipy import optimize
from sklearn.metrics import roc_auc_score

from omicferry.assess.errors import RETRAINING, HeldOut, log_ratio
from omicferry.assess.intervals import Interval, auroc_interval, effective_size
from omicferry.assess.resampling import AS_OBSERVED, bayesian_bootstrap, percentile_interval
from omicferry.core.arrays import Floats
from omicferry.data.survival import concordance
from omicferry.families import Family

MAX_SLOPE, SLOPE_TOLERANCE = 20.0, 1e-4
MAX_BINS, MIN_BINS, ROWS_PER_BIN = 10, 2, 15


def score_name(family: Family) -> str:
    return "concordance" if family.censored else "auroc" if family.categorical else "r2"


def score(rows: HeldOut, level: float, seed: int) -> Interval:
    """R2, AUROC or concordance. Like that of a ratio of errors, its interval allows for retraining."""
    if rows.family.censored:
        return _concordance(rows, level, seed)
    return _auroc(rows, level) if rows.family.categorical else _r2(rows, level)


def _r2(rows: HeldOut, level: float) -> Interval:
    """For counts, the share of the deviance. The model without features keeps the offset."""
    unexplained = log_ratio([rows], [_with_slope(rows, 0.0)]).ratio(level)
    return Interval(1 - unexplained.estimate, 1 - unexplained.high, 1 - unexplained.low)


def _auroc(rows: HeldOut, level: float) -> Interval:
    """With more than two classes, the mean of each against the rest."""
    found, (observed, expected) = [], _observed_and_expected(rows)
    for members, chance in zip(observed.T, expected.T, strict=True):
        if np.ptp(members):
            sizes = (effective_size(rows.weight * part, rows.donors) for part in (members, 1 - members))
            n_in, n_out = (max(size / RETRAINING, 1) for size in sizes)
            area = roc_auc_score(members, chance, sample_weight=rows.weight)
            found.append(auroc_interval(area, n_in, n_out, level))
    return Interval(*np.mean(found, axis=0)) if found else Interval()


def _concordance(rows: HeldOut, level: float, seed: int) -> Interval:
    distinct, donor = np.unique(rows.donors, return_inverse=True)
    draws = bayesian_bootstrap(len(distinct), np.random.default_rng(seed))[donor]
    weights = rows.weight[:, None] * np.insert(draws, AS_OBSERVED, 1.0, axis=1)
    values = concordance(rows.y, rows.eta[:, 0], weights)
    return percentile_interval(values, level).widened(np.sqrt(RETRAINING)).clipped(0, 1)


def _observed_and_expected(rows: HeldOut) -> tuple[Floats, Floats]:
    """Rows x columns: the response, the event, or each class; of two classes, only the second."""
    family = rows.family
    if family.censored:
        events = rows.events[:, None]
        return events, events - family.residuals(rows.y, rows.eta, rows.weight)[:, None]
    expected = family.mean(rows.eta)
    if family.n_outputs > 1:
        return np.eye(expected.shape[1])[rows.y.astype(int)], expected
    return rows.y[:, None], expected


def _with_slope(rows: HeldOut, slope: float) -> HeldOut:
    """The predictions times `slope`, about the intercept that then fits best."""
    eta = rows.offset[:, None] + slope * (rows.eta - rows.offset[:, None])
    return rows._replace(eta=eta + rows.family.best_constant(rows.y, eta, rows.weight))


def calibration_slope(rows: HeldOut) -> float:
    """Of the outcome's regression on the linear predictor. Below 1, the predictions are too extreme."""
    if not np.ptp(rows.eta - rows.offset[:, None], axis=0).any():
        return np.nan

    def loss(slope: float) -> float:
        return rows.mean(_with_slope(rows, slope).losses())

    best = optimize.minimize_scalar(loss, bounds=(-MAX_SLOPE, MAX_SLOPE), options={"xatol": SLOPE_TOLERANCE})
    return float(best.x) if best.fun < min(loss(-MAX_SLOPE), loss(MAX_SLOPE)) else np.nan


def sizes(rows: HeldOut) -> dict[str, float]:
    """The errors in their own units, and how many rows they rest on."""
    if rows.family.censored:
        return {"n": len(rows.y), "events": int(rows.events.sum())}
    observed, expected = _observed_and_expected(rows)
    squared, absolute = (rows.mean(size(expected - observed).sum(axis=1)) for size in (np.square, np.abs))
    if rows.family.categorical:
        return {"log_loss": rows.mean(rows.losses()), "brier": squared, "n": len(rows.y)}
    deviance = {} if rows.family.continuous else {"deviance": 2 * rows.mean(rows.losses())}
    return deviance | {"mse": squared, "mae": absolute, "n": len(rows.y)}


def calibration(rows: HeldOut) -> dict[str, float]:
    """The bias is the mean prediction less the mean outcome. Cox's model and several classes have none."""
    found = {"calibration_slope": calibration_slope(rows)}
    if rows.family.n_outputs == 1 and not rows.family.censored:
        found["calibration_bias"] = rows.mean(rows.family.mean(rows.eta[:, 0]) - rows.y)
    return found


def calibration_bins(rows: HeldOut) -> list[dict[str, float]]:
    """The mean prediction and outcome in equal groups by prediction. For survival, both count events."""
    observed, expected = _observed_and_expected(rows)
    order = np.argsort(rows.eta if rows.family.censored else expected, axis=None, kind="stable")
    weight = rows.weight.repeat(observed.shape[1])
    n_bins = min(max(len(rows.y) // ROWS_PER_BIN, MIN_BINS), MAX_BINS, len(order))
    return [
        {
            "n": len(part),
            "predicted": float(np.average(expected.ravel()[part], weights=weight[part])),
            "observed": float(np.average(observed.ravel()[part], weights=weight[part])),
        }
        for part in np.array_split(order, n_bins)
    ]
