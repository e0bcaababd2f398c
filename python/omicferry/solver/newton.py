"""Solve every lane at one penalty by proximal Newton steps.

Each round minimises a quadratic model, moves there, updates the noise parameters and takes the exact
gradient. For t errors a round is one cycle of EM (Algorithm 1 of Pan et al.).
"""

import numpy as np

from omicferry.core.arrays import Floats
from omicferry.solver.compiling import kernel
from omicferry.solver.descent import violation
from omicferry.solver.inner import inner
from omicferry.solver.losses import tau, update_noise
from omicferry.solver.products import combine, correlate
from omicferry.solver.quadratic import propose_step
from omicferry.solver.state import TINY, State
from omicferry.solver.working_set import admit_violators, rebuild_cost, rebuild_gram

EXACT_MODEL_ABOVE = 1e-6  # tolerances at which a single-precision Gram matrix gives the Gaussian gradient
# A descent aims at a share of the tolerance. If its model is inexact, it stops at a share of the violation too.
EXACT_AIM, INEXACT_AIM, VIOLATION_LEFT = 0.7, 0.5, 0.1
EXPECTED_ROUNDS = 2
MIN_MEASURABLE_BEND = 1e-24
MAX_OVER_BOUND, MAX_OVER_MODEL, MAX_HALVINGS = 1.9, 1.5, 30  # the loss falls while the first two are under 2
MIN_STIFFNESS, MAX_STIFFNESS, MIN_SHARE_OF_BOUND = 0.2, 10.0, 0.6


@inner
def update_slopes(state: State, lane: int) -> float:
    """Update a lane's noise parameters and row slopes. Returns the parameters' change."""
    heavy_tailed, y, eta, weight = state.heavy_tailed, state.y, state.eta[lane], state.weight[lane]
    scale, df, change = state.scale[lane], state.df[lane], 0.0
    if heavy_tailed and state.in_sample_noise:
        scale, df = update_noise(heavy_tailed, y, eta, weight, scale, df, state.min_df, state.max_df)
        change = max(abs(scale - state.scale[lane]), scale * abs(1.0 / df - 1.0 / state.df[lane]))
        state.scale[lane], state.df[lane] = scale, df
    slopes = state.slopes[lane]
    for i in range(len(y)):
        residual = y[i] - eta[i]
        slopes[i] = weight[i] * residual * tau(heavy_tailed, residual, scale, df)
    return change


@inner
def update_gradient(state: State, start: int, stop: int) -> None:
    correlate(state.slopes[: state.n_lanes], state.x, start, stop, state.gradient)
    state.work += (stop - start) * state.n_rows


@inner
def _step_length(state: State, lane: int, shift: Floats) -> float:
    """Halve the step until the loss bends no more than the model allows, and learn how much it bends."""
    heavy_tailed, y, eta, weight = state.heavy_tailed, state.y, state.eta[lane], state.weight[lane]
    scale, df, model_tau = state.scale[lane], state.df[lane], state.model_tau[lane]
    modelled, bound, before = 0.0, TINY, 0.0
    for i in range(len(y)):
        residual = y[i] - eta[i]
        share = weight[i] * tau(heavy_tailed, residual, scale, df)
        modelled += weight[i] * model_tau[i] * shift[i] ** 2
        bound += share * shift[i] ** 2
        before += share * shift[i] * residual
    if modelled < MIN_MEASURABLE_BEND:
        return 1.0
    # The t loss's slope fades far out and can hide an overshoot, but EM's bound cannot.
    length = min(MAX_OVER_BOUND * state.stiffness[lane] * modelled / bound, 1.0)
    for _ in range(MAX_HALVINGS):
        actual = before
        for i in range(len(y)):
            residual = y[i] - eta[i] - length * shift[i]
            actual -= weight[i] * shift[i] * residual * tau(heavy_tailed, residual, scale, df)
        if actual <= MAX_OVER_MODEL * state.stiffness[lane] * modelled:
            break
        length *= 0.5
    bend = max(actual / length, MIN_SHARE_OF_BOUND * bound)
    state.stiffness[lane] = min(max(bend / modelled, MIN_STIFFNESS), MAX_STIFFNESS)
    return length


@inner
def _worst_violation(state: State, lane: int, alpha: float) -> float:
    gradient, coef, l1, l2, worst = state.gradient[lane], state.coef[lane], state.l1, state.l2, 0.0
    for j in range(state.n_working):
        worst = max(worst, violation(gradient[j], coef[j], alpha * l1[j], alpha * l2[j]))
    return worst


@kernel
def solve(state: State, alpha: float, tolerance: float, max_rounds: int) -> bool:
    """Meet the optimality conditions to `tolerance`, starting from a gradient that may be a forecast."""
    n_lanes, least_squares = state.n_lanes, not state.heavy_tailed
    admit_violators(state, alpha, tolerance)
    unsettled = np.empty(n_lanes)
    for lane in range(n_lanes):
        unsettled[lane] = np.inf
    for round_ in range(max_rounds):
        size = state.n_working
        exact_model = least_squares and state.gram.size > 0 and tolerance > EXACT_MODEL_ABOVE
        # Rebuild the Gram matrices once extra rounds have cost about as much.
        if not least_squares and state.gram.size > 0 and state.extra_work > rebuild_cost(state):
            rebuild_gram(state)
        work_before = state.work
        steps = np.zeros((n_lanes, size))
        for lane in range(n_lanes):
            worst = _worst_violation(state, lane, alpha)
            if worst > tolerance:
                goal = EXACT_AIM * tolerance
                if not exact_model:
                    goal = max(INEXACT_AIM * tolerance, VIOLATION_LEFT * worst)
                propose_step(state, lane, alpha, goal, steps[lane])
                unsettled[lane] = np.inf
        shifts = combine(steps, state.x)
        for lane in range(n_lanes):
            if unsettled[lane] > tolerance:
                coef, eta, step, shift = state.coef[lane], state.eta[lane], steps[lane], shifts[lane]
                length = 1.0 if least_squares else _step_length(state, lane, shift)
                for j in range(size):
                    coef[j] += length * step[j]
                for i in range(len(eta)):
                    eta[i] += length * shift[i]
                unsettled[lane] = update_slopes(state, lane)
        if not exact_model:
            update_gradient(state, np.int64(0), size)
        state.work += size * state.n_rows
        if round_ >= EXPECTED_ROUNDS:
            state.extra_work += state.work - work_before

        worst = 0.0
        for lane in range(n_lanes):
            worst = max(worst, unsettled[lane], _worst_violation(state, lane, alpha))
        if worst <= tolerance or round_ == max_rounds - 1:
            update_gradient(state, size, len(state.x))
            if not admit_violators(state, alpha, tolerance):
                return worst <= tolerance
    return False


@kernel
def restart(state: State, n_lanes: int) -> None:
    """Keep the first `n_lanes` lanes, and bring all that follows from their `eta` up to date."""
    state.n_lanes = n_lanes
    for lane in range(n_lanes):
        update_slopes(state, lane)
        state.stiffness[lane] = 1.0
    update_gradient(state, np.int64(0), len(state.x))
    if state.n_working == 0 or state.heavy_tailed:
        rebuild_gram(state)
