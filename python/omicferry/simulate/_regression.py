"""The simulation design of Pan et al. (2025)."""

from collections.abc import Callable
from typing import Any

import numpy as np

from omicferry.core.arrays import Floats
from omicferry.core.bunch import Bunch
from omicferry.core.checks import as_generator, check_choice, check_range
from omicferry.core.errors import InputError
from omicferry.core.memory import require_memory

ERROR_DF = 5
CONTAMINATED_SHARE = 0.1


def _skew_t(rng: np.random.Generator, n: int) -> Floats:
    """Azzalini's skew t with slant 1."""
    skew_normal = (np.abs(rng.standard_normal(n)) + rng.standard_normal(n)) / np.sqrt(2)
    return skew_normal / np.sqrt(rng.chisquare(ERROR_DF, n) / ERROR_DF)


def _contaminated(variance: float) -> Callable[[np.random.Generator, int], Floats]:
    return lambda rng, n: (
        rng.standard_normal(n) * np.where(rng.random(n) < CONTAMINATED_SHARE, np.sqrt(variance), 1.0)
    )


ERROR_LAWS: dict[str, Callable[[np.random.Generator, int], Floats]] = {
    "normal": lambda rng, n: rng.standard_normal(n),
    "t": lambda rng, n: rng.standard_t(ERROR_DF, n),
    "contaminated": _contaminated(10.0),
    "skew_t": _skew_t,
    "gross": _contaminated(100.0),
}


def autoregressive(rng: np.random.Generator, n_rows: int, n_features: int, rho: float) -> Floats:
    """Standard normal features whose correlation is rho ** |j - k|."""
    columns = rng.standard_normal((n_features, n_rows))
    for j in range(1, n_features):
        columns[j] = rho * columns[j - 1] + np.sqrt(1 - rho**2) * columns[j]
    return np.ascontiguousarray(columns.T)


def regression(
    n_transferable: int = 5,
    h: float = 10.0,
    errors: str = "t",
    *,
    n_target: int = 150,
    n_source: int = 100,
    n_sources: int = 10,
    n_features: int = 500,
    n_informative: int = 16,
    effect: float = 0.5,
    rho: float = 0.7,
    random_state: Any = None,
) -> Bunch:
    """Draw a target cohort and its sources. The defaults are the paper's.

    The target's first `n_informative` coefficients equal `effect`. A transferable source adds +-h/100 to
    a tenth of all features, drawn from the others. Any other source has +-h/100 on two fifths of the
    features and zero elsewhere.

    Parameters
    ----------
    n_transferable : int
        How many of the sources resemble the target.
    h : float
        Heterogeneity: a source's coefficients move by h/100.
    errors : {"normal", "t", "contaminated", "skew_t", "gross"}
        The error law: t has 5 degrees of freedom; a tenth of contaminated errors have variance 10, and a
        tenth of gross ones 100.
    n_target, n_source : int
        Rows in the target and in each source.
    n_sources, n_features, n_informative : int
        Counts of sources, features and the target's non-zero coefficients.
    effect : float
        The size of those coefficients.
    rho : float
        The correlation of neighbouring features.
    random_state : int, optional
        The seed.

    Returns
    -------
    Bunch
        `X`, `y`, `sample_domain` ("target", "source_1", ...), `target` (the target's label), `coef` (the
        target's), `source_coef` (a row per source) and `transferable` (labels).
    """
    check_choice("errors", errors, ERROR_LAWS)
    check_range(1, n_target=n_target, n_source=n_source, n_features=n_features, whole=True)
    check_range(
        0, n_sources=n_sources, n_transferable=n_transferable, n_informative=n_informative, whole=True
    )
    check_range(-1, 1, rho=rho)
    if n_transferable > n_sources or n_informative > n_features:
        raise InputError("`n_transferable` cannot exceed `n_sources`, nor `n_informative` `n_features`.")
    require_memory((n_target + n_sources * n_source) * n_features, 2, "This simulation")
    rng = as_generator(random_state)
    coef = np.where(np.arange(n_features) < n_informative, effect, 0.0)
    transferable = np.sort(rng.choice(n_sources, n_transferable, replace=False))
    source_coef = np.zeros((n_sources, n_features))
    for source, row in enumerate(source_coef):
        if source in transferable:
            row += coef
            moved = n_informative + rng.permutation(n_features - n_informative)[: n_features // 10]
        else:
            moved = rng.permutation(n_features)[: 2 * n_features // 5]
        row[moved] += rng.choice([-1, 1], len(moved)) * h / 100

    labels = np.array(["target", *(f"source_{k + 1}" for k in range(n_sources))])
    cohort = np.repeat(np.arange(n_sources + 1), [n_target] + [n_source] * n_sources)
    X = autoregressive(rng, len(cohort), n_features, rho)
    signal = [X[cohort == k] @ row for k, row in enumerate([coef, *source_coef])]
    return Bunch(
        X=X,
        y=np.concatenate(signal) + ERROR_LAWS[errors](rng, len(X)),
        sample_domain=labels[cohort],
        target="target",
        coef=coef,
        source_coef=source_coef,
        transferable=labels[1 + transferable].tolist(),
    )
