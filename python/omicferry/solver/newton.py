"""Solve every lane at one penalty by proximal Newton steps.

Each round minimises a quadratic model, moves there, updates the noise parameters and takes the exact
gradient. For t errors a round is one cycle of EM (Algorithm 1 of Pan et al.).
"""

import numpy as np

from omicferry.core.arrays import Floats
from omicferry.solver.compiling import kernel
from omicferry.solver.losses import curvature, is_heavy_tailed, is_least_squares, slope, update_noise
from omicferry.solver.products import combine, correlate
from omicferry.solver.quadratic import propose_step, violation
from omicferry.solver.state import State
from omicferry.solver.working_set import admit_violators, rebuild_gram

EXACT_MODEL_ABOVE = 1e-6  # tolerances at which a single-precision Gram matrix gives the Gaussian gradient


@kernel
def update_slopes(state: State, lane: int) -> float:
    """Update a lane's noise parameters and row slopes. Returns the parameters' change."""
    family, y, eta, weight = state.family, state.y, state.eta[lane], state.weight[lane]
    scale, df, change = state.scale[lane], state.df[lane], 0.0
    if is_heavy_tailed(family) and state.in_sample_noise:
        scale, df = update_noise(family, y, eta, weight, scale, df, state.min_df, state.max_df)
        change = max(abs(scale - state.scale[lane]), scale * abs(1.0 / df - 1.0 / state.df[lane]))
        state.scale[lane], state.df[lane] = scale, df
    slopes = state.slopes[lane]
    for i in range(len(y)):
        slopes[i] = weight[i] * slope(family, y[i], eta[i], scale, df)
    return change


@kernel
def update_gradient(state: State, start: int, stop: int) -> None:
    correlate(state.slopes[: state.n_lanes], state.x, start, stop, state.gradient)
    state.work += (stop - start) * state.n_rows


@kernel
def _step_length(state: State, lane: int, shift: Floats) -> float:
    """Halve the step until the loss bends no more than the model allows, and learn how much it bends."""
    family, y, eta, weight = state.family, state.y, state.eta[lane], state.weight[lane]
    scale, df, row_curvature = state.scale[lane], state.df[lane], state.row_curvature
    modelled, bound, before, length = 1e-300, 1e-300, 0.0, 1.0
    for i in range(len(y)):
        modelled += weight[i] * row_curvature[i] * shift[i] ** 2
        before += weight[i] * shift[i] * slope(family, y[i], eta[i], scale, df)
    if modelled < 1e-24:  # too short to measure
        return length
    if is_heavy_tailed(family):  # its slope fades far out and can hide an overshoot, but EM's bound cannot
        for i in range(len(y)):
            bound += weight[i] * curvature(family, y[i], eta[i], scale, df) * shift[i] ** 2
        length = min(1.9 * state.stiffness[lane] * modelled / bound, 1.0)
    for _ in range(30):
        actual = before
        for i in range(len(y)):
            actual -= weight[i] * shift[i] * slope(family, y[i], eta[i] + length * shift[i], scale, df)
        if actual <= 1.5 * state.stiffness[lane] * modelled:
            break
        length *= 0.5
    state.stiffness[lane] = min(max(actual / length, 0.6 * bound, 0.2 * modelled) / modelled, 10.0)
    return length


@kernel
def _worst_violation(state: State, lane: int, alpha: float) -> float:
    gradient, coef, l1, l2, worst = state.gradient[lane], state.coef[lane], state.l1, state.l2, 0.0
    for j in range(state.n_working):
        worst = max(worst, violation(gradient[j], coef[j], alpha * l1[j], alpha * l2[j]))
    return worst


@kernel
def solve(state: State, alpha: float, tolerance: float, max_rounds: int) -> bool:
    """Meet the optimality conditions to `tolerance`, starting from a gradient that may be a forecast."""
    n_lanes, least_squares = state.n_lanes, is_least_squares(state.family)
    admit_violators(state, alpha, tolerance)
    unsettled = np.full(n_lanes, np.inf)
    for round_ in range(max_rounds):
        size = state.n_working
        exact_model = least_squares and state.gram.size > 0 and tolerance > EXACT_MODEL_ABOVE
        # Rebuild the Gram matrices once extra rounds have cost about as much.
        if not least_squares and state.extra_work > 2e4 + size**2 * (0.1 * state.n_rows + 20.0):
            rebuild_gram(state)
        work_before = state.work
        steps = np.zeros((n_lanes, size))
        for lane in range(n_lanes):
            worst = _worst_violation(state, lane, alpha)
            if worst > tolerance:
                goal = 0.7 * tolerance if exact_model else max(0.5 * tolerance, 0.1 * worst)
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
        state.extra_work += (round_ > 1) * (state.work - work_before)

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
    if state.n_working == 0 or not is_least_squares(state.family):
        rebuild_gram(state)
