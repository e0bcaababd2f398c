"""The posterior mode of a model with a normal prior and any likelihood."""

from collections.abc import Callable
from functools import partial

import numpy as np

from omicferry.core.arrays import Floats

WEAK_PRIOR = 2.5  # in log odds or log hazard, across a feature's spread
MAX_DRIFT = 100.0
MAX_TRIES = 20  # of a step's length
NEAR_FLAT = 0.1  # a length will do once the slope along the step has shrunk to this share
GROWTH, MARGIN = 4.0, 0.1  # a length grows at most so much, and keeps this far inside its bracket


def _step_length(slope_at: Callable[[float], float], first_slope: float) -> float:
    """Where a convex function that falls at 0 is nearly flat, by bracketed secants."""
    (short, falling), (long, rising), length = (0.0, first_slope), (np.inf, np.inf), 1.0
    for _ in range(MAX_TRIES):
        slope = slope_at(length)
        if abs(slope) < -NEAR_FLAT * first_slope:
            return length
        if slope < 0:
            short, falling = length, slope
        else:
            long, rising = length, slope
        if long == np.inf:
            length *= first_slope / min(first_slope - slope, first_slope / GROWTH)
        else:
            length = short + (long - short) * float(np.clip(falling / (falling - rising), MARGIN, 1 - MARGIN))
    return short


def weak_prior_spread(X: Floats) -> Floats:
    """For each feature, the spread of a prior that keeps its effect finite if it separates the outcome."""
    # A yes-or-no feature's spread is the gap between its two values.
    spread = np.maximum(X.std(axis=0), np.diff(np.sort(X, axis=0), axis=0).max(axis=0, initial=0))
    return WEAK_PRIOR / np.where(spread > 0, spread, 1.0)


def posterior_mode(
    gradient: Callable[[Floats], Floats],
    smooth: Callable[[Floats], Floats],
    weight: Floats,
    start: Floats,
    guess: Floats,
    tolerance: float,
    max_steps: int,
) -> Floats:
    """The linear predictor at the mode, by conjugate gradients with a ridge fit as the preconditioner.

    `smooth` gives the fitted values, under the prior, of a response whose rows have precision `weight`.
    `start` holds unpenalised terms alone, and `guess` is a response whose fit is the first step.
    """

    def slope_at(eta: Floats, pull: Floats, step: Floats, pull_step: Floats, length: float) -> float:
        return float(np.vdot(gradient(eta + length * step) + pull + length * pull_step, step))

    precision, eta, wanted = weight[:, None], start, guess - start
    pull, slopes = np.zeros(eta.shape), gradient(eta)  # the gradients of the prior and of the loss
    step, pull_step, last_descent, last_decrement = 0 * eta, 0 * eta, 0 * eta, np.inf
    for number in range(max_steps):
        descent, total = smooth(wanted), slopes + pull
        decrement = -float(np.vdot(total, descent))
        if number and decrement < tolerance:
            break
        momentum = max((decrement + np.vdot(total, last_descent)) / last_decrement, 0.0)
        # Long steps inflate the part of `pull` that no feature reaches. A plain step removes it.
        drifted = np.abs(pull).max() > MAX_DRIFT * np.abs(slopes).max()
        if drifted or momentum * np.vdot(total, step) > decrement / 2:  # or it would hardly descend
            momentum = 0.0
        step = descent + momentum * step
        pull_step = precision * (wanted - descent) + momentum * pull_step
        if (slope := float(np.vdot(total, step))) < 0:
            length = _step_length(partial(slope_at, eta, pull, step, pull_step), slope)
            length = min(length, 1.0) if drifted else length
            eta, pull = eta + length * step, pull + length * pull_step
            slopes = gradient(eta)
        if number:
            last_descent, last_decrement = descent, decrement
        wanted = -(slopes + pull) / precision
    return eta
