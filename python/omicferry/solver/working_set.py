"""Screening features into the working set, and keeping its Gram matrices.

The Gram matrices only shape the steps, so single precision is enough: the gradients, which decide where
the solver stops, are in double precision.
"""

import math

import numpy as np

from omicferry.core.arrays import Floats
from omicferry.solver.compiling import kernel
from omicferry.solver.losses import curvature
from omicferry.solver.state import State

GRAM_BYTES = 2**28  # or the data's own size, if that is larger
CHUNK_ROWS = 1024
MIN_GROWTH = 16


@kernel
def _swap(values: Floats, a: int, b: int) -> None:
    values[a], values[b] = values[b], values[a]


@kernel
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


@kernel
def _extend_gram(state: State, known: int) -> None:
    """Add the working set's rows from `known` on. Each block of samples is multiplied once for all lanes."""
    size, n_lanes, x, old = state.n_working, state.n_lanes, state.x, state.gram
    if 4 * n_lanes * size**2 > max(GRAM_BYTES, 8 * x.size) or (known > 0 and old.size == 0):
        state.gram = np.zeros((0, 0, 0), np.float32)
        return
    gram = np.zeros((n_lanes, size, size), np.float32)
    root = np.sqrt(state.weight[0] * state.row_curvature)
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
    state.work += 0.1 * (size - known) * size * state.n_rows


@kernel
def rebuild_gram(state: State) -> None:
    """Recompute the Gram matrices with each row's largest curvature in any lane, so that steps are safe."""
    y, largest = state.y, np.zeros(len(state.y))
    for lane in range(state.n_lanes):
        eta, weight, scale, df = state.eta[lane], state.weight[lane], state.scale[lane], state.df[lane]
        for i in range(len(y)):
            if weight[i] > 0.0:
                largest[i] = max(largest[i], curvature(state.family, y[i], eta[i], scale, df))
    state.row_curvature = largest
    state.extra_work = 0.0
    _extend_gram(state, np.int64(0))


@kernel
def admit_violators(state: State, alpha: float, tolerance: float) -> bool:
    """If a feature outside the working set breaks its optimality condition, admit the worst ones."""
    size = state.n_working
    l1 = state.l1[size:]
    excess = np.full(len(l1), -math.inf)
    for lane in range(state.n_lanes):
        gradient = state.gradient[lane, size:]
        for j in range(len(l1)):
            excess[j] = max(excess[j], abs(gradient[j]) - alpha * l1[j])
    n_violators = n_free = 0
    for j in range(len(l1)):
        n_violators += excess[j] > tolerance
        if l1[j] == 0.0:
            n_free += 1
            excess[j] = math.inf
    if n_violators + n_free == 0:
        return False

    # Growing in proportion keeps the total cost near that of one Gram matrix of the final size.
    count = min(max(n_violators, size // 8), max(MIN_GROWTH, size // 2))
    count = min(max(count, n_free), len(l1))
    # Bisect for the cut that leaves `count` features above it.
    low, high = -alpha * np.max(l1) - 1.0, 1e6
    for _ in range(60):
        cut, above = 0.5 * (low + high), 0
        for j in range(len(l1)):
            above += excess[j] > cut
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
