"""Fit a family's scale and degrees of freedom to given residuals."""

from dataclasses import replace

import numpy as np

from omicferry.core.arrays import Floats
from omicferry.core.moments import location_and_spread
from omicferry.families import Family
from omicferry.families.base import Working
from omicferry.families.limits import MAX_DF, MIN_DF

START_DF = 8.0
MAX_TIED_SHARE = 0.25
MIN_UNTIED_SHARE = 1e-9
TIE_MARGIN = 10  # times the degrees of freedom at which the likelihood would collapse


def _tied_share(y: Floats, weight: Floats) -> float:
    return float(np.bincount(np.searchsorted(np.sort(y), y), weight).max() / weight.sum())


def is_lumped(y: Floats, weight: Floats) -> bool:
    """Whether so many rows share one value, such as zero, that a t fit would take the others for outliers."""
    return _tied_share(y, weight) > MAX_TIED_SHARE


def df_bounds(family: Family, y: Floats, weight: Floats, df: float | None) -> tuple[float, float]:
    """A t likelihood collapses onto a value that over df / (df + 1) of the rows share; stay well clear."""
    if not family.heavy_tailed:
        return MAX_DF, MAX_DF
    if df is not None:
        return float(df), float(df)
    tied = _tied_share(y, weight)
    return min(max(TIE_MARGIN * tied / max(1 - tied, MIN_UNTIED_SHARE), MIN_DF), MAX_DF), MAX_DF


def standardised_noise(
    family: Family, y: Floats, eta: Floats, shares: Floats, bounds: tuple[float, float]
) -> tuple[float, float]:
    """The scale and degrees of freedom of residuals whose size is about 1. The rows' `shares` sum to 1."""
    from omicferry.solver.losses import fit_noise  # numba loads only if it will run

    low, high = bounds
    return fit_noise(family.heavy_tailed, y, eta, shares, 1.0, min(max(START_DF, low), high), low, high)


def with_noise(family: Family, y: Floats, eta: Floats, weight: Floats, df: float | None = None) -> Family:
    """The family with the maximum-likelihood scale and, unless given, degrees of freedom."""
    if family.least_dispersion is None:
        return family
    if not family.continuous:
        response, precision = family.working(y, eta[:, None], weight)
        dispersion = Working(response - eta[:, None], precision).dispersion(weight)
        return replace(family, scale=max(dispersion, family.least_dispersion) ** 0.5)
    unit = np.hypot(*location_and_spread(y - eta, weight, robust=True)) or 1.0
    bounds = df_bounds(family, y, weight, df)
    scale, df = standardised_noise(family, y / unit, eta / unit, weight / weight.sum(), bounds)
    return replace(family, scale=float(scale * unit), df=df)
