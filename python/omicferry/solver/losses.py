"""The families as the kernels see them: functions of one row's response `y` and linear predictor `eta`.

This is the only place that tells families apart by number. A test holds each branch to its file in `families`.
"""

import math

import numpy as np

from omicferry.core.arrays import Floats
from omicferry.families import Binomial, Family, Gaussian, Poisson, Student
from omicferry.families.limits import MAX_ETA, MIN_CURVATURE
from omicferry.solver.compiling import kernel

GAUSSIAN, STUDENT, BINOMIAL, POISSON = range(4)
FIRST_WITHOUT_NOISE = BINOMIAL  # the families before it have a scale
_CODES: dict[type[Family], int] = {Gaussian: GAUSSIAN, Student: STUDENT, Binomial: BINOMIAL, Poisson: POISSON}
MIN_SCALE = 1e-7  # of the response's spread; reached only by an exact fit
MAX_LOG_DF_STEP = 0.7
NOISE_ROUNDS, NOISE_TOLERANCE = 100, 1e-3


def kernel_code(family: Family) -> int:
    return _CODES[type(family)]


@kernel
def is_least_squares(family: int) -> bool:
    return family == GAUSSIAN


@kernel
def is_heavy_tailed(family: int) -> bool:
    return family == STUDENT


@kernel
def mean_of(family: int, eta: float) -> float:
    """The inverse link."""
    if family == BINOMIAL:
        return 1.0 / (1.0 + math.exp(-max(eta, -MAX_ETA)))
    if family == POISSON:
        return math.exp(min(eta, MAX_ETA))
    return eta


@kernel
def curvature(family: int, y: float, eta: float, scale: float, df: float) -> float:
    """The row's weight in reweighted least squares. For t errors it is the E-step's tau."""
    if family == GAUSSIAN:
        return 1.0
    if family == STUDENT:
        return (df + 1.0) * scale**2 / (df * scale**2 + (y - eta) ** 2)
    mean = mean_of(family, eta)
    return max(mean * (1.0 - mean) if family == BINOMIAL else mean, MIN_CURVATURE)


@kernel
def slope(family: int, y: float, eta: float, scale: float, df: float) -> float:
    """Minus the derivative in `eta`, on the scale of least squares."""
    if family == STUDENT:
        return (y - eta) * curvature(STUDENT, y, eta, scale, df)
    return y - mean_of(family, eta)


@kernel
def log_loss(family: int, y: Floats, eta: Floats, scale: float, df: float) -> Floats:
    """Each row's negative log-likelihood; for counts, relative to the saturated model."""
    loss = np.empty(len(y))
    constant = math.log(scale) + 0.5 * math.log(2.0 * math.pi)
    if family == STUDENT:
        constant += math.lgamma(df / 2.0) - math.lgamma((df + 1.0) / 2.0) + 0.5 * math.log(df / 2.0)
    for i in range(len(y)):
        squared = ((y[i] - eta[i]) / scale) ** 2
        if family == GAUSSIAN:
            loss[i] = constant + 0.5 * squared
        elif family == STUDENT:
            loss[i] = constant + 0.5 * (df + 1.0) * math.log(1.0 + squared / df)
        elif family == BINOMIAL:
            loss[i] = max(eta[i], 0.0) + math.log1p(math.exp(-abs(eta[i]))) - y[i] * eta[i]
        else:
            saturated = y[i] * (math.log(y[i]) - 1.0) if y[i] > 0 else 0.0
            loss[i] = mean_of(POISSON, eta[i]) - y[i] * eta[i] + saturated
    return loss


@kernel
def _polygamma(x: float) -> tuple[float, float]:
    """Digamma and trigamma, by recurrence and the asymptotic series."""
    first = second = 0.0
    while x < 10.0:
        first -= 1.0 / x
        second += 1.0 / x**2
        x += 1.0
    z = 1.0 / x**2
    first += math.log(x) - 0.5 / x - z * (1 / 12 - z * (1 / 120 - z * (1 / 252 - z * (1 / 240 - z / 132))))
    second += (1.0 + 0.5 / x + z * (1 / 6 - z * (1 / 30 - z * (1 / 42 - z / 30)))) / x
    return first, second


@kernel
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
    upper, lower = _polygamma((df + 1.0) / 2.0), _polygamma(df / 2.0)
    first = df * (upper[0] - lower[0] - mean_log) - 1.0 + (df + 1.0) * mean_share
    second = first + 0.5 * df**2 * (upper[1] - lower[1]) + 1.0 - 2.0 * mean_share + (df + 1.0) * mean_square
    step = -first / second if second < 0.0 else math.copysign(1.0, first)
    return df * math.exp(min(max(step, -MAX_LOG_DF_STEP), MAX_LOG_DF_STEP))


@kernel
def update_noise(
    family: int, y: Floats, eta: Floats, weight: Floats, scale: float, df: float, low: float, high: float
) -> tuple[float, float]:
    """One M-step for the scale, and for the degrees of freedom within [low, high]. Weights sum to 1."""
    if family >= FIRST_WITHOUT_NOISE:
        return scale, df
    total = squares = 0.0
    for i in range(len(y)):
        tau = weight[i] * curvature(family, y[i], eta[i], scale, df)
        total += tau
        squares += tau * (y[i] - eta[i]) ** 2
    # Tau averages 1 at the solution, so dividing by its total only speeds convergence.
    scale = max(math.sqrt(squares / total), MIN_SCALE)
    if family == STUDENT and low < high:
        df = min(max(_update_df(y, eta, weight, scale, df), low), high)
    return scale, df


@kernel
def fit_noise(
    family: int, y: Floats, eta: Floats, weight: Floats, scale: float, df: float, low: float, high: float
) -> tuple[float, float]:
    """The maximum-likelihood scale and degrees of freedom of given residuals, to about three digits."""
    for _ in range(NOISE_ROUNDS):
        new_scale, new_df = update_noise(family, y, eta, weight, scale, df, low, high)
        change = abs(new_scale / scale - 1.0) + abs(1.0 / new_df - 1.0 / df)
        scale, df = new_scale, new_df
        if change < NOISE_TOLERANCE:
            break
    return scale, df
