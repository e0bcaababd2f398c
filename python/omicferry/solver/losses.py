"""Normal and t errors as the kernels see them: functions of one row's residual.

A test holds each to its file in `families`.
"""

import math

from omicferry.core.arrays import Floats
from omicferry.solver.compiling import kernel
from omicferry.solver.inner import inner

MIN_SCALE = 1e-7  # of the response's spread; reached only by an exact fit
MAX_LOG_DF_STEP = 0.7
SERIES_FROM = 10.0  # where the asymptotic series of the polygamma functions are accurate
NOISE_ROUNDS, NOISE_TOLERANCE = 100, 1e-3


@inner
def tau(heavy_tailed: bool, residual: float, scale: float, df: float) -> float:
    """The row's weight in the E-step. Times the residual, it is the loss's slope."""
    return (df + 1.0) * scale**2 / (df * scale**2 + residual**2) if heavy_tailed else 1.0


@inner
def misfit(heavy_tailed: bool, residual: float, scale: float, df: float) -> float:
    """The row's negative log-likelihood, less that of a zero residual."""
    squared = (residual / scale) ** 2
    return 0.5 * (df + 1.0) * math.log(1.0 + squared / df) if heavy_tailed else 0.5 * squared


@inner
def _polygamma(x: float) -> tuple[float, float]:
    """Digamma and trigamma, by recurrence and the asymptotic series."""
    first = second = 0.0
    while x < SERIES_FROM:
        first -= 1.0 / x
        second += 1.0 / x**2
        x += 1.0
    z = 1.0 / x**2
    first += math.log(x) - 0.5 / x - z * (1 / 12 - z * (1 / 120 - z * (1 / 252 - z * (1 / 240 - z / 132))))
    second += (1.0 + 0.5 / x + z * (1 / 6 - z * (1 / 30 - z * (1 / 42 - z / 30)))) / x
    return first, second


@inner
def _update_df(y: Floats, eta: Floats, weight: Floats, scale: float, df: float) -> float:
    """One bounded Newton step in log(df) on the observed t likelihood."""
    mean_log = mean_share = mean_square = 0.0
    for i in range(len(y)):
        if weight[i] > 0.0:
            ratio = 1.0 + (y[i] - eta[i]) ** 2 / (df * scale**2)
            share = 1.0 - 1.0 / ratio
            mean_log += weight[i] * math.log(ratio)
            mean_share += weight[i] * share
            mean_square += weight[i] * share**2
    upper_digamma, upper_trigamma = _polygamma((df + 1.0) / 2.0)
    lower_digamma, lower_trigamma = _polygamma(df / 2.0)
    first = df * (upper_digamma - lower_digamma - mean_log) - 1.0 + (df + 1.0) * mean_share
    second = first + 0.5 * df**2 * (upper_trigamma - lower_trigamma) + 1.0
    second += (df + 1.0) * mean_square - 2.0 * mean_share
    step = -first / second if second < 0.0 else math.copysign(1.0, first)
    return df * math.exp(min(max(step, -MAX_LOG_DF_STEP), MAX_LOG_DF_STEP))


@inner
def update_noise(
    heavy_tailed: bool,
    y: Floats,
    eta: Floats,
    weight: Floats,
    scale: float,
    df: float,
    low: float,
    high: float,
) -> tuple[float, float]:
    """One M-step for the scale, and for the degrees of freedom within [low, high]. Weights sum to 1."""
    total = squares = 0.0
    for i in range(len(y)):
        share = weight[i] * tau(heavy_tailed, y[i] - eta[i], scale, df)
        total += share
        squares += share * (y[i] - eta[i]) ** 2
    # Tau averages 1 at the solution, so dividing by its total only speeds convergence.
    scale = max(math.sqrt(squares / total), MIN_SCALE)
    if heavy_tailed and low < high:
        df = min(max(_update_df(y, eta, weight, scale, df), low), high)
    return scale, df


@kernel
def fit_noise(
    heavy_tailed: bool,
    y: Floats,
    eta: Floats,
    weight: Floats,
    scale: float,
    df: float,
    low: float,
    high: float,
) -> tuple[float, float]:
    """The maximum-likelihood scale and degrees of freedom of given residuals, to about three digits."""
    for _ in range(NOISE_ROUNDS):
        new_scale, new_df = update_noise(heavy_tailed, y, eta, weight, scale, df, low, high)
        change = abs(new_scale / scale - 1.0) + abs(1.0 / new_df - 1.0 / df)
        scale, df = new_scale, new_df
        if change < NOISE_TOLERANCE:
            break
    return scale, df
