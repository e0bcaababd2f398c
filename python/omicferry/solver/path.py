"""Advance all lanes down the penalty path, and stop once the held-out loss has clearly turned up."""

import math
from typing import NamedTuple

from omicferry.core.arrays import Floats, Ints
from omicferry.solver.compiling import kernel
from omicferry.solver.inner import inner
from omicferry.solver.losses import fit_noise, misfit, tau
from omicferry.solver.newton import solve
from omicferry.solver.state import TINY, State

WORK_PER_CALL = 1e8  # a kernel cannot see Ctrl-C, so it returns to Python after about this many operations
RISEN_STEPS, FLAT_STEPS = 3, 10
ROUNDS_PER_STEP = 12  # a lane that needs more is in a flat valley, and goes on from there at the next step
RISEN_ERRORS = 1.0
WORTHWHILE_GAIN = 1e-3  # in mean log-likelihood
JUMP = 0.05  # a mean squared move, as a share of df * scale^2
LOG_STEPS = 200.0


class HeldOut(NamedTuple):
    """One entry for each row of each fold's test set."""

    lane: Ints
    row: Ints
    y: Floats
    weight: Floats  # summing to 1


class Trace(NamedTuple):
    """What is recorded at each penalty."""

    alphas: Floats
    tolerances: Floats
    coef: Floats  # steps x features, of lane 0
    used_alpha: Floats  # by step, as are the next three: those of lane 0
    used_scale: Floats
    used_df: Floats
    n_nonzero: Ints
    held_eta: Floats  # steps x held-out entries
    best_noise: Floats  # of the best held-out residuals, indexed by SCALE and DF
    counters: Ints  # indexed by the names below


N_COUNTERS = 4
DONE, BEST, LAST_GAIN, UNCONVERGED = range(N_COUNTERS)
SCALE, DF = range(2)


@inner
def _extend(now: Floats, last: Floats, ratio: float) -> None:
    for k in range(len(now)):
        now[k], last[k] = now[k] + ratio * (now[k] - last[k]), now[k]


@inner
def _forecast(state: State, lane: int, ratio: float) -> None:
    """The path is linear in the penalty between changes of support, so start the next solve further on."""
    eta, last_eta, weight, moved = state.eta[lane], state.last_eta[lane], state.weight[lane], 0.0
    for i in range(len(eta)):
        moved += weight[i] * (eta[i] - last_eta[i]) ** 2
    if state.heavy_tailed and moved > JUMP * state.df[lane] * state.scale[lane] ** 2:
        ratio = 0.0  # the t loss is not convex, and going on from a jump can land in another basin
    _extend(eta, last_eta, ratio)
    _extend(state.coef[lane], state.last_coef[lane], ratio)
    _extend(state.gradient[lane], state.last_gradient[lane], ratio)


@inner
def _rounded(value: float) -> float:
    """To half a percent, so that the rough path's rounding errors never reach the final fit."""
    return math.exp(round(LOG_STEPS * math.log(value)) / LOG_STEPS)


@inner
def _adopt_noise(state: State, scale: float, df: float) -> float:
    """Give every lane these noise parameters. Returns the factor by which that shrinks the gradient.

    The penalty must shrink alike, or a smaller scale would push the path back towards the null model.
    """
    scale, df = _rounded(scale), min(max(_rounded(df), state.min_df), state.max_df)
    y, eta, weight, before, after = state.y, state.eta[0], state.weight[0], TINY, TINY
    for i in range(len(y)):
        residual = y[i] - eta[i]
        before += weight[i] * (residual * tau(state.heavy_tailed, residual, state.scale[0], state.df[0])) ** 2
        after += weight[i] * (residual * tau(state.heavy_tailed, residual, scale, df)) ** 2
    factor = math.sqrt(after / before)
    gradient, last_gradient = state.gradient, state.last_gradient
    for lane in range(state.n_lanes):
        state.scale[lane], state.df[lane] = scale, df
        for j in range(gradient.shape[1]):
            gradient[lane, j] *= factor
            last_gradient[lane, j] *= factor
    return min(_rounded(factor), 1.0)


@inner
def _has_turned(state: State, held: HeldOut, trace: Trace, step: int) -> bool:
    """Compare a step with the best so far, under the best one's noise parameters."""
    heavy_tailed, counters = state.heavy_tailed, trace.counters
    scale, df = trace.best_noise[SCALE], trace.best_noise[DF]
    eta, best_eta = trace.held_eta[step], trace.held_eta[counters[BEST]]
    rise = squares = 0.0
    for k in range(len(eta)):
        change = misfit(heavy_tailed, held.y[k] - eta[k], scale, df)
        change -= misfit(heavy_tailed, held.y[k] - best_eta[k], scale, df)
        rise += held.weight[k] * change
        squares += held.weight[k] * change**2
    variance = max(squares - rise**2, 0.0)
    if rise <= 0.0:
        counters[BEST] = step
        if rise < -WORTHWHILE_GAIN:
            counters[LAST_GAIN] = step
        trace.best_noise[SCALE], trace.best_noise[DF] = fit_noise(
            heavy_tailed, held.y, eta, held.weight, scale, df, state.min_df, state.max_df
        )
    risen = step - counters[BEST] >= RISEN_STEPS and rise > RISEN_ERRORS * math.sqrt(variance / state.n_rows)
    risen = risen and trace.n_nonzero[step] >= trace.n_nonzero[counters[BEST]]
    return risen or step - counters[LAST_GAIN] >= FLAT_STEPS


@kernel
def advance(state: State, held: HeldOut, trace: Trace, stop_early: bool) -> bool:
    """Take further steps along the path. Returns whether it is finished."""
    alphas, counters = trace.alphas, trace.counters
    state.work = 0.0
    while counters[DONE] < len(alphas):
        if state.work > WORK_PER_CALL:
            return False
        step, ratio = counters[DONE], 0.0
        drift = trace.used_alpha[step - 1] / alphas[step - 1] if step and alphas[step - 1] else 1.0
        if state.heavy_tailed and not state.in_sample_noise:
            drift *= _adopt_noise(state, trace.best_noise[SCALE], trace.best_noise[DF])
        if step >= 2:
            ratio = min((alphas[step] - alphas[step - 1]) / (alphas[step - 1] - alphas[step - 2]), 1.0)
        for lane in range(state.n_lanes):
            _forecast(state, lane, ratio)
        alpha, tolerance = drift * alphas[step], drift * trace.tolerances[step]
        solved = solve(state, alpha, tolerance, min(state.max_rounds, ROUNDS_PER_STEP))
        if not solved and state.max_rounds < ROUNDS_PER_STEP:
            counters[UNCONVERGED] += 1
        trace.used_alpha[step] = alpha
        trace.used_scale[step], trace.used_df[step] = state.scale[0], state.df[0]

        for j in range(state.n_working):
            trace.coef[step, state.order[j]] = state.coef[0, j]
            if state.coef[0, j] != 0.0:
                trace.n_nonzero[step] += 1
        eta = state.eta
        for k in range(len(held.y)):
            trace.held_eta[step, k] = eta[held.lane[k], held.row[k]]
        counters[DONE] += 1
        if len(held.y) > 0 and _has_turned(state, held, trace, step) and stop_early:
            break
    return True
