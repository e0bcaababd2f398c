"""Coordinate descent on a penalised quadratic model, through its Gram matrix or through its rows."""

import math
from typing import NamedTuple

import numpy as np

from omicferry.core.arrays import Floats, Ints
from omicferry.solver.inner import inner

GRAM_SWEEPS, ROW_SWEEPS = 200, 12
SWEEPS_BEFORE_EXACT = 8
SWEEP_OVERHEAD = 10  # in updates
GRAM_ROUNDING = 2e-6  # relative, of single precision
MIN_BEND = 1e-12  # for a feature that is zero in all of a lane's rows
RANDOM_MULTIPLIER, RANDOM_INCREMENT = np.uint64(6364136223846793005), np.uint64(1442695040888963407)
HALF_WORD = np.uint64(32)


class Model(NamedTuple):
    """By feature. A descent moves `coef`."""

    coef: Floats
    pull: Floats  # minus the derivative of the quadratic part
    l1: Floats
    l2: Floats


@inner
def violation(pull: float, coef: float, l1: float, l2: float) -> float:
    """How far one coefficient is from its optimality condition."""
    if coef == 0.0:
        return abs(pull) - l1
    return abs(pull - l2 * coef - math.copysign(l1, coef))


@inner
def _soft_threshold(value: float, limit: float) -> float:
    return value - min(max(value, -limit), limit)


@inner
def _shuffle_in(visit: Ints, count: int, feature: int, seed: np.uint64) -> np.uint64:
    """Add `feature` at a random place among the `count` in `visit`. Returns the next seed.

    A fixed order crawls when the features share a dominant factor.
    """
    seed = seed * RANDOM_MULTIPLIER + RANDOM_INCREMENT
    place = ((seed >> HALF_WORD) * np.uint64(count + 1)) >> HALF_WORD
    visit[count] = visit[place]
    visit[place] = feature
    return seed


@inner
def _cholesky_solve(matrix: Floats, vector: Floats) -> None:
    """Overwrite `vector` with the solution. Numba's `linalg.solve` takes seconds to compile."""
    for a in range(len(vector)):
        for b in range(a + 1):
            rest = matrix[a, b]
            for k in range(b):
                rest -= matrix[a, k] * matrix[b, k]
            matrix[a, b] = rest / matrix[b, b] if b < a else math.sqrt(rest)
        rest = vector[a]
        for k in range(a):
            rest -= matrix[a, k] * vector[k]
        vector[a] = rest / matrix[a, a]
    for a in range(len(vector) - 1, -1, -1):
        solved = vector[a] = vector[a] / matrix[a, a]
        for k in range(a):
            vector[k] -= matrix[a, k] * solved


@inner
def _exact_step(gram: Floats, model: Model, fall: Floats) -> None:
    """Solve on the non-zero coefficients, stopping where the first would change sign."""
    coef, pull, l1, l2 = model
    active, count = np.empty(len(coef), np.uint64), 0
    for j in range(len(coef)):
        if coef[j] != 0.0:
            active[count] = j
            count += 1
    hessian, right, step = np.empty((count, count)), np.empty(count), np.empty(count)
    for a in range(count):
        j = active[a]
        for b in range(a + 1):
            hessian[a, b] = gram[j, active[b]]
        hessian[a, a] += l2[j] + GRAM_ROUNDING * gram[j, j]
        step[a] = right[a] = pull[j] - fall[j] - l2[j] * coef[j] - math.copysign(l1[j], coef[j])
    _cholesky_solve(hessian, step)
    length, gain = 1.0, 0.0
    for a in range(count):
        j = active[a]
        gain += step[a] * right[a]
        if l1[j] > 0.0 and step[a] * coef[j] < 0.0:
            length = min(length, -coef[j] / step[a])
    if not 0.0 < gain < math.inf:  # the matrix was singular
        return
    for a in range(count):
        j, move = active[a], length * step[a]
        coef[j] += move
        for k in range(len(fall)):
            fall[k] += np.float32(move) * gram[j, k]


@inner
def descend_on_gram(gram: Floats, model: Model, tolerance: float) -> int:
    """With covariance updates, which move `pull` too. Returns about how many it took."""
    coef, pull, l1, l2 = model
    size = len(coef)
    fall, inverse, visit = np.zeros(size, np.float32), np.empty(size), np.empty(size, np.uint64)
    for j in range(size):
        inverse[j] = 1.0 / (gram[j, j] + l2[j] + MIN_BEND)
    seed, since_exact, n_updates = np.uint64(1), 0, 0
    for _ in range(GRAM_SWEEPS):
        worst, count = 0.0, 0
        for j in range(size):
            gap = violation(pull[j] - fall[j], coef[j], l1[j], l2[j])
            worst = max(worst, gap)
            if coef[j] != 0.0 or gap > 0.0:
                seed = _shuffle_in(visit, count, j, seed)
                count += 1
        if worst <= tolerance:
            break
        since_exact += 1
        n_updates += count + SWEEP_OVERHEAD
        if since_exact > SWEEPS_BEFORE_EXACT + count**2 // (2 * size):  # the sweeps have cost as much
            _exact_step(gram, model, fall)
            since_exact = 0
        for j in visit[:count]:
            new = _soft_threshold(pull[j] - fall[j] + gram[j, j] * coef[j], l1[j]) * inverse[j]
            if new != coef[j]:
                move = np.float32(new - coef[j])
                coef[j] = new
                for k in range(size):
                    fall[k] += move * gram[j, k]
    for j in range(size):
        pull[j] -= fall[j]
    return n_updates


@inner
def _product(x: Floats, feature: int, vector: Floats) -> np.float32:
    total = np.float32(0.0)
    for i in range(len(vector)):
        total += x[feature, i] * vector[i]
    return total


@inner
def descend_on_rows(x: Floats, model: Model, tolerance: float) -> None:
    """With residual updates, where the Gram matrix is `x @ x.T`."""
    coef, pull, l1, l2 = model
    size, n_rows = x.shape
    moved, bend = np.zeros(n_rows, np.float32), np.empty(size)
    visit = np.empty(size, np.uint64)
    for k in range(size):
        bend[k] = _product(x, k, x[k])
    seed = np.uint64(1)
    for _ in range(ROW_SWEEPS):
        for k in range(size):
            seed = _shuffle_in(visit, k, k, seed)
        worst = 0.0
        for j in visit:
            left, inverse = pull[j] - _product(x, j, moved), 1.0 / (bend[j] + l2[j] + MIN_BEND)
            worst = max(worst, violation(left, coef[j], l1[j], l2[j]))
            new = _soft_threshold(left + bend[j] * coef[j], l1[j]) * inverse
            if new != coef[j]:
                move = np.float32(new - coef[j])
                coef[j] = new
                for i in range(n_rows):
                    moved[i] += move * x[j, i]
        if worst <= tolerance:
            break
