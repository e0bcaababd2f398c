"""Screening features into the working set, and keeping its Gram matrices.

The Gram matrices only shape the steps, so single precision is enough: the gradients, which decide where
the solver stops, are in double precision. Past `max_gram_size` there are none, and lanes descend on rows.
"""

import math

import numpy as np

from omicferry.core.arrays import Floats
from omicferry.solver.inner import inner
from omicferry.solver.losses import tau
from omicferry.solver.state import State

GRAM_BYTES = 2**28  # or the data's own size, if that is larger
CHUNK_ROWS = 1024
SINGLE_BYTES = 4
# With t errors the row weights keep moving. Past this many features a row, fresh rows beat stale matrices.
T_GRAM_FEATURES_PER_ROW = 0.5
PRODUCT_COST, ENTRY_COST, CALL_COST = 0.1, 20.0, 2e4  # of a Gram matrix, in the units of `state.work`
MIN_GROWTH, MIN_GROWTH_SHARE, MAX_GROWTH_SHARE = 16, 0.125, 0.5
MAX_EXCESS, MAX_BISECTIONS = 1e6, 60


def max_gram_size(x: Floats, n_lanes: int, rough_t: bool) -> int:
    """The largest working set whose Gram matrices fit in memory and pay for themselves.

    For t errors they pay less, unless the fit needs their exact steps to reach many digits.
    """
    fitting = math.isqrt(max(GRAM_BYTES, x.nbytes) // (SINGLE_BYTES * n_lanes))
    return min(fitting, int(T_GRAM_FEATURES_PER_ROW * x.shape[1])) if rough_t else fitting


@inner
def rebuild_cost(state: State) -> float:
    return CALL_COST + state.n_working**2 * (PRODUCT_COST * state.n_rows + ENTRY_COST)


@inner
def _swap(values: Floats, a: int, b: int) -> None:
    values[a], values[b] = values[b], values[a]


@inner
def _move_to(state: State, feature: int, place: int) -> None:
    here, there = state.x[feature], state.x[place]
    for i in range(len(here)):
        here[i], there[i] = there[i], here[i]
    state.order[feature], state.order[place] = state.order[place], state.order[feature]
    _swap(state.l1, feature, place)
    _swap(state.l2, feature, place)
    for lane in range(state.n_lanes):  # coefficients outside the working set are all zero
        _swap(state.gradient[lane], feature, place)
        _swap(state.last_gradient[lane], feature, place)


@inner
def _extend_gram(state: State, known: int) -> None:
    """Add the working set's rows from `known` on. Each block of samples is multiplied once for all lanes."""
    size, n_lanes, x, old = state.n_working, state.n_lanes, state.x, state.gram
    if size > state.max_gram_size:
        state.gram = np.zeros((0, 0, 0), np.float32)
        return
    gram = np.zeros((n_lanes, size, size), np.float32)
    root = np.empty(x.shape[1])
    for i in range(len(root)):
        root[i] = math.sqrt(state.weight[0, i] * state.model_tau[0, i])
    for block in range(len(state.block_lanes)):
        for start in range(state.block_edges[block], state.block_edges[block + 1], CHUNK_ROWS):
            stop = min(start + CHUNK_ROWS, state.block_edges[block + 1])
            chunk = np.empty((size, stop - start), np.float32)
            factor = root[start:stop]
            for j in range(size):
                source, scaled = x[j, start:stop], chunk[j]
                for i in range(len(scaled)):
                    scaled[i] = source[i] * factor[i]
            products = np.dot(chunk[known:], chunk.T).ravel()
            for lane in range(n_lanes):
                if state.block_lanes[block, lane]:
                    share = np.float32(state.weight[lane, start] / state.weight[0, start])
                    total = gram[lane].ravel()[known * size :]
                    for k in range(len(total)):
                        total[k] += share * products[k]
    for lane in range(n_lanes):
        for j in range(known):
            row, previous, column = gram[lane, j], old[lane, j], gram[lane, known:, j]
            for k in range(known):
                row[k] = previous[k]
            rest = row[known:]
            for k in range(len(rest)):
                rest[k] = column[k]
    state.gram = gram
    state.work += PRODUCT_COST * (size - known) * size * state.n_rows


@inner
def rebuild_gram(state: State) -> None:
    """Recompute the Gram matrices with each row's largest curvature in any lane, so that steps are safe."""
    y, largest = state.y, np.zeros(len(state.y))
    for lane in range(state.n_lanes):
        eta, weight, scale, df = state.eta[lane], state.weight[lane], state.scale[lane], state.df[lane]
        for i in range(len(y)):
            if weight[i] > 0.0:
                largest[i] = max(largest[i], tau(state.heavy_tailed, y[i] - eta[i], scale, df))
    for lane in range(state.n_lanes):
        for i in range(len(y)):
            state.model_tau[lane, i] = largest[i]
    state.extra_work = 0.0
    _extend_gram(state, np.int64(0))


@inner
def admit_violators(state: State, alpha: float, tolerance: float) -> bool:
    """If a feature outside the working set breaks its optimality condition, admit the worst ones."""
    size = state.n_working
    l1 = state.l1[size:]
    excess = np.empty(len(l1))
    lowest = 0.0
    for j in range(len(l1)):
        excess[j] = -alpha * l1[j]
        lowest = min(lowest, excess[j])
    for lane in range(state.n_lanes):
        gradient = state.gradient[lane, size:]
        for j in range(len(l1)):
            excess[j] = max(excess[j], abs(gradient[j]) - alpha * l1[j])
    n_violators = n_free = 0
    for j in range(len(l1)):
        if excess[j] > tolerance:
            n_violators += 1
        if l1[j] == 0.0:
            n_free += 1
            excess[j] = math.inf
    if n_violators + n_free == 0:
        return False

    # Growing in proportion keeps the total cost near that of one Gram matrix of the final size.
    count = min(max(n_violators, int(MIN_GROWTH_SHARE * size)), max(MIN_GROWTH, int(MAX_GROWTH_SHARE * size)))
    count = min(max(count, n_free), len(l1))
    # Bisect for the cut that leaves `count` features above it.
    low, high = lowest - 1.0, MAX_EXCESS
    for _ in range(MAX_BISECTIONS):
        cut, above = 0.5 * (low + high), 0
        for j in range(len(l1)):
            if excess[j] > cut:
                above += 1
        if above >= count:
            low = cut
        else:
            high = cut
        if above == count:
            break
    place = size
    for j in range(len(l1)):
        if excess[j] > low:
            _move_to(state, size + j, place)
            place += 1
    state.n_working = place
    _extend_gram(state, size)
    return True
