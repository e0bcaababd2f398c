"""The solver's working memory.

A *lane* is one fit to a subset of the rows: lane 0 has them all, and each fold adds one. Lanes advance
together, so that one pass over the data serves them all. They share a *working set*: the features that may
be non-zero, kept in the leading rows of `x`.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.experimental import structref

from omicferry.core.arrays import Floats, Ints, Mask
from omicferry.solver.compiling import kernel

TINY = 1e-300  # keeps a sum that will divide from being zero


class Arrays(NamedTuple):
    """The state's arrays, which Python and the kernels both see."""

    x: Floats  # features x rows, each of unit mean square
    order: Ints  # the original place of each row of x
    l1: Floats  # penalties at alpha = 1, by feature
    l2: Floats
    y: Floats
    weight: Floats  # lanes x rows; zero on held-out rows, summing to 1
    eta: Floats  # lanes x rows
    coef: Floats  # lanes x features
    gradient: Floats  # lanes x features; minus the loss's derivative
    scale: Floats  # by lane
    df: Floats
    block_edges: Ints  # runs of rows that belong to the same lanes
    block_lanes: Mask  # blocks x lanes


_VECTOR, _MATRIX = types.float64[::1], types.float64[:, ::1]
_FIELDS = {
    **dict.fromkeys(("x", "weight", "eta", "coef", "gradient", "slopes"), _MATRIX),
    **dict.fromkeys(("last_eta", "last_coef", "last_gradient"), _MATRIX),  # the previous solution
    **dict.fromkeys(("l1", "l2", "y", "scale", "df"), _VECTOR),
    **dict.fromkeys(("order", "block_edges"), types.int64[::1]),
    "block_lanes": types.boolean[:, ::1],
    "gram": types.float32[:, :, ::1],  # lanes x working set x working set; empty past `max_gram_size`
    "model_tau": _MATRIX,  # lanes x rows: the weights behind the quadratic model
    "stiffness": _VECTOR,  # by lane: the true curvature over the model's
    **dict.fromkeys(("n_lanes", "n_working", "max_gram_size", "max_rounds"), types.int64),
    "heavy_tailed": types.boolean,
    "in_sample_noise": types.boolean,  # otherwise held-out residuals set the scale and degrees of freedom
    **dict.fromkeys(("min_df", "max_df", "n_rows", "work", "extra_work"), types.float64),
}


@structref.register
class _StateType(types.StructRef):
    pass


class _StateHandle(structref.StructRefProxy):
    pass


structref.define_boxing(_StateType, _StateHandle)
_STATE = _StateType(list(_FIELDS.items()))
State = Any  # a reference to the fields above, readable only inside kernels


@kernel
def new_state(
    arrays: Arrays,
    n_rows: float,
    heavy_tailed: bool,
    max_gram_size: int,
    min_df: float,
    max_df: float,
    max_rounds: int,
    in_sample_noise: bool,
) -> State:
    state = structref.new(_STATE)
    state.x, state.order, state.l1, state.l2 = arrays.x, arrays.order, arrays.l1, arrays.l2
    state.y, state.weight, state.eta = arrays.y, arrays.weight, arrays.eta
    state.coef, state.gradient, state.scale, state.df = arrays.coef, arrays.gradient, arrays.scale, arrays.df
    state.block_edges, state.block_lanes = arrays.block_edges, arrays.block_lanes
    state.heavy_tailed, state.min_df, state.max_df = heavy_tailed, min_df, max_df
    state.max_gram_size, state.max_rounds = max_gram_size, max_rounds
    state.n_lanes, state.n_working, state.work, state.extra_work = len(arrays.weight), 0, 0.0, 0.0
    state.slopes, state.last_eta = np.zeros(arrays.eta.shape), np.zeros(arrays.eta.shape)
    state.last_coef, state.last_gradient = np.zeros(arrays.coef.shape), np.zeros(arrays.coef.shape)
    state.in_sample_noise, state.n_rows = in_sample_noise, n_rows
    state.gram = np.zeros((0, 0, 0), np.float32)
    state.model_tau = np.zeros(arrays.eta.shape)
    state.stiffness = np.zeros(state.n_lanes)
    return state
