"""Set up one lane's penalised quadratic model over the working set, and minimise it."""

import math

import numpy as np

from omicferry.core.arrays import Floats, Ints
from omicferry.solver.descent import ROW_SWEEPS, Model, descend_on_gram, descend_on_rows
from omicferry.solver.inner import inner
from omicferry.solver.losses import tau
from omicferry.solver.state import State

NEAR_ENTRY = 0.9  # of its penalty: the gradient at which a zero coefficient joins a descent on rows
VECTOR_ROWS = 32  # zeros pad the rows to a multiple, so that loops have no slow remainder
UPDATE_COST = 0.25  # of a single-precision operation, in the units of `state.work`


@inner
def _weighted_features(state: State, lane: int, chosen: Ints) -> Floats:
    """Times the root of the lane's present row weights, which become its `model_tau`."""
    x, y, eta, weight = state.x, state.y, state.eta[lane], state.weight[lane]
    heavy_tailed, scale, df = state.heavy_tailed, state.scale[lane], state.df[lane]
    model_tau, root = state.model_tau[lane], np.empty(len(y))
    for i in range(len(y)):
        model_tau[i] = tau(heavy_tailed, y[i] - eta[i], scale, df)
        root[i] = math.sqrt(weight[i] * model_tau[i])
    weighted = np.zeros((len(chosen), math.ceil(len(y) / VECTOR_ROWS) * VECTOR_ROWS), np.float32)
    for a in range(len(chosen)):
        j = chosen[a]
        for i in range(len(y)):
            weighted[a, i] = x[j, i] * root[i]
    return weighted


@inner
def propose_step(state: State, lane: int, alpha: float, tolerance: float, step: Floats) -> None:
    """Write the move to the model's minimum into `step`, which holds zeros.

    With shared Gram matrices, the state's gradient becomes the model's at that minimum.
    """
    size, stiffness, shared = state.n_working, state.stiffness[lane], state.gram.size > 0
    gradient, start, l1, l2 = state.gradient[lane], state.coef[lane], state.l1, state.l2
    chosen, count = np.empty(size, np.uint64), 0
    for j in range(size):
        if shared or start[j] != 0.0 or abs(gradient[j]) >= NEAR_ENTRY * alpha * l1[j]:
            chosen[count] = j
            count += 1
    model = Model(np.empty(count), np.empty(count), np.empty(count), np.empty(count))
    for a in range(count):
        j = chosen[a]
        model.coef[a], model.pull[a] = start[j], gradient[j] / stiffness
        model.l1[a], model.l2[a] = l1[j] * alpha / stiffness, l2[j] * alpha / stiffness
    tolerance /= stiffness
    if shared:
        state.work += UPDATE_COST * size * descend_on_gram(state.gram[lane], model, tolerance)
        for j in range(size):
            gradient[j] = stiffness * model.pull[j]
    else:
        x = _weighted_features(state, lane, chosen[:count])
        state.work += UPDATE_COST * ROW_SWEEPS * x.size
        descend_on_rows(x, model, tolerance)
    for a in range(count):
        step[chosen[a]] = model.coef[a] - start[chosen[a]]
