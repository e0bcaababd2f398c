"""The measures of Pan et al. (2025). `compare` gives their relative prediction error."""

from typing import Any

import numpy as np

from omicferry.core.errors import InputError


def _paired(true_coef: Any, coef: Any) -> tuple[np.ndarray, np.ndarray]:
    true_coef, coef = np.asarray(true_coef, float), np.asarray(coef, float)
    if true_coef.shape != coef.shape:
        raise InputError(f"`true_coef` has {true_coef.size} values but `coef` has {coef.size}.")
    return true_coef, coef


def _share_not_zero(values: np.ndarray) -> float:
    return float(np.mean(values != 0)) if len(values) else float("nan")


def estimation_error(true_coef: Any, coef: Any) -> float:
    """The squared l2 distance between true and estimated coefficients."""
    true_coef, coef = _paired(true_coef, coef)
    return float(np.sum((true_coef - coef) ** 2))


def precision(true_coef: Any, coef: Any) -> float:
    """The share of selected features that are truly non-zero; NaN if none is selected."""
    true_coef, coef = _paired(true_coef, coef)
    return _share_not_zero(true_coef[coef != 0])


def recall(true_coef: Any, coef: Any) -> float:
    """The share of truly non-zero features that are selected; NaN if there is none."""
    true_coef, coef = _paired(true_coef, coef)
    return _share_not_zero(coef[true_coef != 0])
