"""Minimise one lane's penalised quadratic model over the working set."""

import numpy as np

from omicferry.core.arrays import Floats
from omicferry.solver.compiling import kernel
from omicferry.solver.state import State

MAX_SWEEPS = 200


@kernel
def violation(gradient: float, coef: float, l1: float, l2: float) -> float:
    """How far one coefficient is from its optimality condition."""
    if coef == 0.0:
        return abs(gradient) - l1
    return abs(gradient - l2 * coef - (l1 if coef > 0.0 else -l1))


@kernel
def _newton_step(gram: Floats, pull: Floats, change: Floats, coef: Floats, l1: Floats, l2: Floats) -> None:
    """Solve exactly on the non-zero coefficients, stopping where the first would change sign."""
    active = np.flatnonzero(coef)
    hessian, right = np.empty((len(active), len(active))), np.empty(len(active))
    for a, j in enumerate(active):
        for b, k in enumerate(active):
            hessian[a, b] = gram[j, k]
        hessian[a, a] += l2[j] + 2e-6 * gram[j, j]  # the Gram matrix's rounding error
        right[a] = pull[j] - change[j] - l2[j] * coef[j] - (l1[j] if coef[j] > 0.0 else -l1[j])
    step = np.linalg.solve(hessian, right)
    length, gain, bend = 1.0, 0.0, 0.0
    for a, j in enumerate(active):
        gain += step[a] * right[a]
        bend += step[a] ** 2
        if l1[j] > 0.0 and step[a] * coef[j] < 0.0:
            length = min(length, -coef[j] / step[a])
    if not (gain > 0.0 and bend < np.inf):
        return
    for a, j in enumerate(active):
        coef[j] += length * step[a]
        move, row = np.float32(length * step[a]), gram[j]
        for i in range(len(change)):
            change[i] += move * row[i]


@kernel
def _descend_on_gram(
    gram: Floats, pull: Floats, coef: Floats, l1: Floats, l2: Floats, tol: float
) -> tuple[Floats, int]:
    """Coordinate descent with covariance updates. Returns the gradient's fall, and the number of updates."""
    size = len(coef)
    change = np.zeros(size, np.float32)
    inverse = np.empty(size)
    for j in range(size):
        inverse[j] = 1.0 / (gram[j, j] + l2[j] + 1e-12)
    visit = np.empty(size, np.uint32)
    seed, since_newton, n_updates = np.uint64(1), 0, 0
    for _ in range(MAX_SWEEPS):
        # Visit in a shuffled order: a fixed one crawls when the features share a dominant factor.
        worst, count = 0.0, 0
        for j in range(size):
            gap = violation(pull[j] - change[j], coef[j], l1[j], l2[j])
            worst = max(worst, gap)
            if coef[j] != 0.0 or gap > 0.0:
                seed = seed * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                other = ((seed >> np.uint64(32)) * np.uint64(count + 1)) >> np.uint64(32)
                visit[count] = visit[other]
                visit[other] = j
                count += 1
        if worst <= tol:
            break
        since_newton += 1
        n_updates += count + 10
        if since_newton > 8 + count**2 // (2 * size):  # the sweeps have cost as much as an exact solve
            _newton_step(gram, pull, change, coef, l1, l2)
            since_newton = 0
        for j in visit[:count]:
            free = pull[j] - change[j] + gram[j, j] * coef[j]
            new = (free - min(max(free, -l1[j]), l1[j])) * inverse[j]
            if new != coef[j]:
                move = np.float32(new - coef[j])
                coef[j] = new
                for k in range(size):
                    change[k] += move * gram[j, k]
    return change, n_updates


@kernel
def _descend_on_rows(
    x: Floats, weight: Floats, pull: Floats, coef: Floats, l1: Floats, l2: Floats, tol: float
) -> None:
    """Coordinate descent with residual updates, for a working set too large for Gram matrices."""
    moved = np.zeros(len(weight))
    for _ in range(10):
        worst = 0.0
        for j in range(len(coef)):
            column, gradient, norm = x[j], pull[j], 1e-12
            for i in range(len(weight)):
                gradient -= column[i] * moved[i]
                norm += weight[i] * column[i] ** 2
            worst = max(worst, violation(gradient, coef[j], l1[j], l2[j]))
            free = gradient + norm * coef[j]
            move = (free - min(max(free, -l1[j]), l1[j])) / (norm + l2[j]) - coef[j]
            if move != 0.0:
                coef[j] += move
                for i in range(len(weight)):
                    moved[i] += move * weight[i] * column[i]
        if worst <= tol:
            break


@kernel
def propose_step(state: State, lane: int, alpha: float, tolerance: float, step: Floats) -> None:
    """Write the move to the model's minimum into `step`, and the model's gradient there into the state."""
    size, stiffness = state.n_working, state.stiffness[lane]
    gradient, start = state.gradient[lane], state.coef[lane]
    pull, l1, l2, coef = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
    for j in range(size):
        pull[j], coef[j] = gradient[j] / stiffness, start[j]
        l1[j], l2[j] = state.l1[j] * alpha / stiffness, state.l2[j] * alpha / stiffness
    if state.gram.size:
        change, n_updates = _descend_on_gram(state.gram[lane], pull, coef, l1, l2, tolerance / stiffness)
        state.work += 0.25 * n_updates * size
        for j in range(size):
            gradient[j] -= stiffness * change[j]
    else:
        weight = state.weight[lane] * state.row_curvature
        _descend_on_rows(state.x, weight, pull, coef, l1, l2, tolerance / stiffness)
    for j in range(size):
        step[j] = coef[j] - start[j]
