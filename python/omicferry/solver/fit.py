"""Fit one penalised model, at a given penalty or at the one that cross-validation picks."""

from dataclasses import dataclass, replace

import numpy as np

from omicferry.core.arrays import Floats
from omicferry.core.folds import Folds
from omicferry.core.parallel import stop_if_interrupted
from omicferry.solver.design import Design, Objective, Sample
from omicferry.solver.newton import restart, solve
from omicferry.solver.path import DONE, N_COUNTERS, UNCONVERGED, WORK_PER_CALL, Trace, advance
from omicferry.solver.state import State, new_state
from omicferry.solver.working_set import max_gram_size

GRID = 0.85 ** np.arange(58)  # of the largest useful penalty, down to 1e-4 of it
# Optimality along the path, as a share of the penalty. The chosen penalty is then solved to `tol`.
PATH_TOLERANCE, ROUGH_TOLERANCE = 0.02, 0.05
MIN_L1_RATIO = 1e-3  # ridge never zeroes a coefficient, so its path starts where this mix would
NULL_ALPHA, NULL_TOLERANCE, NULL_ROUNDS = 1e100, 1e-4, 50  # for the fit that no penalised feature enters
WARM_START_STRIDE = 4
FLAT_ALPHA, FLAT_GRADIENT = 1.0, 1e-3  # stand-ins for the top of a path on which no feature pulls
MIN_PATH_TOLERANCE = 1e-10
MIN_SPELL, MAX_SPELL = 4, 100  # rounds between looks for Ctrl-C
TIED_LOSS = 1e-12


@dataclass(frozen=True)
class Search:
    """How to choose the penalty, and how exactly to solve."""

    alpha: float | None = None
    alphas: Floats | None = None
    rule: str = "min"
    tol: float | None = 1e-10  # None keeps the path's rough solution
    max_iter: int = 1000


@dataclass(frozen=True)
class Validation:
    """The cross-validated path, in the user's units."""

    alphas: Floats
    coef: Floats
    loss: Floats  # squared error for Gaussian errors, otherwise the negative log-likelihood
    std_error: Floats
    alpha_min: float
    alpha_1se: float


@dataclass(frozen=True)
class Fit:
    coef: Floats
    intercepts: Floats  # by cohort
    alpha: float
    scale: float  # of out-of-fold residuals if there are folds: in-sample ones understate it
    df: float
    n_steps: int
    n_unconverged: int
    validation: Validation | None


def fit_penalised(sample: Sample, objective: Objective, search: Search, folds: Folds | None) -> Fit:
    """Follow the path from the null model. `folds` are needed when `search.alpha` is None."""
    design = Design(sample, objective, folds if search.alpha is None else None)
    arrays = design.arrays
    in_sample_noise = search.alpha is not None or search.alphas is not None
    state = new_state(
        arrays,
        float(sample.weight.sum()),
        objective.family.heavy_tailed,
        max_gram_size(arrays.x, len(arrays.weight), objective.family.heavy_tailed and search.tol is None),
        *design.df_bounds,
        search.max_iter,
        in_sample_noise,
    )
    trace = _new_trace(design, search, *_fit_null_model(state, design))
    while not advance(state, design.held, trace, search.alphas is None):
        stop_if_interrupted()
    n_steps, n_unconverged = int(trace.counters[DONE]), int(trace.counters[UNCONVERGED])

    step, validation = n_steps - 1, None
    if search.alpha is None:
        step, validation = _validate(design, trace, search.rule)
    alpha = trace.used_alpha[step]
    arrays.scale[0], arrays.df[0] = trace.used_scale[step], trace.used_df[step]
    solution = trace.coef[step]
    if search.tol is not None:
        arrays.coef[0] = solution[arrays.order]
        used = np.flatnonzero(arrays.coef[0]).max(initial=0) + 1
        arrays.eta[0] = arrays.coef[0, :used] @ arrays.x[:used]
        restart(state, 1)
        tolerance = search.tol * max(1.0, float(np.abs(arrays.weight[0] @ arrays.y)))
        n_unconverged += not _solve_in_spells(state, design, alpha, tolerance, search.max_iter)
        solution[arrays.order] = arrays.coef[0]
    coef, intercepts = design.in_user_units(solution)
    scale = float(arrays.scale[0] * design.y_unit)
    return Fit(coef, intercepts, float(alpha), scale, float(arrays.df[0]), n_steps, n_unconverged, validation)


def _solve_in_spells(state: State, design: Design, alpha: float, tolerance: float, max_rounds: int) -> bool:
    spell = int(np.clip(WORK_PER_CALL / design.arrays.x.size, MIN_SPELL, MAX_SPELL))
    for done in range(0, max_rounds, spell):
        if solve(state, float(alpha), tolerance, min(spell, max_rounds - done)):
            return True
        stop_if_interrupted()
    return False


def _fit_null_model(state: State, design: Design) -> tuple[float, float]:
    """Fit the unpenalised terms. Returns the penalty at which the first other enters, and its gradient."""
    arrays = design.arrays
    restart(state, len(arrays.weight))
    solve(state, NULL_ALPHA, NULL_TOLERANCE, NULL_ROUNDS)
    floor = MIN_L1_RATIO / design.y_unit
    bound = np.maximum(arrays.l1, floor * arrays.l2 if design.objective.l1_ratio < MIN_L1_RATIO else 0.0)
    pull = np.abs(arrays.gradient[0, bound > 0])
    if not pull.any():
        return FLAT_ALPHA, FLAT_GRADIENT
    return float((pull / bound[bound > 0]).max()), float(pull.max())


def _new_trace(design: Design, search: Search, top_alpha: float, top_gradient: float) -> Trace:
    alphas = top_alpha * GRID
    if search.alpha is not None:  # warm starts need fewer stops than a search does
        stops = alphas[::WARM_START_STRIDE]
        alphas = np.append(stops[stops > search.alpha], search.alpha)
    elif search.alphas is not None:
        alphas = np.unique(search.alphas)[::-1].copy()
    closeness = ROUGH_TOLERANCE if search.tol is None else PATH_TOLERANCE
    closeness *= max(design.objective.l1_ratio, MIN_L1_RATIO)
    gradients = top_gradient * np.maximum(alphas / top_alpha, GRID[-1])
    return Trace(
        alphas=alphas,
        tolerances=np.maximum(closeness * gradients, MIN_PATH_TOLERANCE),
        coef=np.zeros((len(alphas), len(design.arrays.x))),
        used_alpha=np.empty(len(alphas)),
        used_scale=np.empty(len(alphas)),
        used_df=np.empty(len(alphas)),
        held_eta=np.empty((len(alphas), len(design.held.y))),
        n_nonzero=np.zeros(len(alphas), np.int64),
        best_noise=np.array([design.arrays.scale[0], design.arrays.df[0]]),
        counters=np.zeros(N_COUNTERS, np.int64),
    )


def _validate(design: Design, trace: Trace, rule: str) -> tuple[int, Validation]:
    """Score every step's held-out rows under one scale, and pick a step."""
    held, family, n_steps = design.held, design.objective.family, trace.counters[DONE]
    scale, df = trace.best_noise
    row_loss: Floats
    if family.least_squares:
        row_loss, unit, shift = (held.y - trace.held_eta[:n_steps]) ** 2, design.y_unit**2, 0.0
    else:
        residuals = (held.y - trace.held_eta[:n_steps]).ravel()
        law = replace(family, scale=scale, df=df)
        row_loss = law.loss(residuals, np.zeros((len(residuals), 1)), np.ones(len(residuals)))
        unit, shift = 1.0, np.log(design.y_unit)
    in_fold = (held.lane[:, None] == np.unique(held.lane)) * held.weight[:, None]
    fold_weight = in_fold.sum(axis=0)
    fold_loss = row_loss.reshape(n_steps, -1) @ in_fold / fold_weight
    loss = fold_loss @ fold_weight
    std_error = np.sqrt((fold_loss - loss[:, None]) ** 2 @ fold_weight / max(len(fold_weight) - 1, 1))
    best = int(np.argmax(loss <= loss.min() + TIED_LOSS))
    simplest = int(np.argmax(loss <= loss[best] + std_error[best]))
    validation = Validation(
        alphas=trace.used_alpha[:n_steps],
        coef=design.in_user_units(trace.coef[:n_steps])[0],
        loss=loss * unit + shift,
        std_error=std_error * unit,
        alpha_min=float(trace.used_alpha[best]),
        alpha_1se=float(trace.used_alpha[simplest]),
    )
    return (simplest if rule == "1se" else best), validation
