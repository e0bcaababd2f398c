"""The recommended estimator's method: several fits, blended by their out-of-fold predictions."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from omicferry.arrays import Floats, Ints
from omicferry.linear.dense import advised_ridge, summarise
from omicferry.linear.pool import Pool
from omicferry.linear.sparse import refit, strong_features
from omicferry.linear.usefulness import agreement, first_weights, recalibrated
from omicferry.moments import mean_and_error
from omicferry.parallel import Workers
from omicferry.solver.losses import STUDENT

EVEN_PULL = 2.0  # the precision of a prior that the members' weights are equal
TARGET_ONLY = ("target lasso", "target refit", "target ridge")


class Blend(NamedTuple):
    coef: Floats  # lanes x features
    member_weights: dict[str, float]
    agreements: Floats  # by source
    cohort_weights: Floats  # by cohort code
    selected: Ints
    loss_change: tuple[float, float]  # against a blend of the target-only members, with its standard error


def blend(pool: Pool, sources: list[int], workers: Workers) -> Blend:
    data = pool.data
    # 1. Each cohort alone, and how well each source agrees with the target.
    alone = workers.submit(pool.lasso, pool.target)
    target, *lent = workers.map(lambda code: summarise(pool, data.rows_of(code)), [0, *sources])
    lanes = [target, *(summarise(pool, pool.in_lane(k, pool.target)) for k in range(1, pool.n_lanes))]
    agreements, n_rows = np.reshape([agreement(pool, target, source) for source in lent], (-1, 2)).T
    weights: Floats = np.zeros(len(data.labels))
    weights[0] = 1.0
    if sources:
        weights[sources] = first_weights(agreements, n_rows)
    own_members = workers.submit(
        lambda: [refit(pool, pool.target, alone()), advised_ridge(pool, lanes, [], weights[:0])]
    )

    # 2. With a continuous response, a pooled fit shows each source's scale and noise more exactly.
    scaled = pool
    if weights[1:].any() and pool.family <= STUDENT:
        scaled, weights = recalibrated(pool, sources, pool.lasso(_rows_with(pool, weights), weights))

    # 3. The members.
    members = dict(zip(TARGET_ONLY, [alone().coef, *own_members()], strict=True))
    selected = own_selected = members["target refit"][0] != 0
    if weights[1:].any():
        rows, used = _rows_with(pool, weights), weights[sources] > 0
        helpful = [source for source, kept in zip(lent, used, strict=True) if kept]
        advised = workers.submit(advised_ridge, pool, lanes, helpful, weights[sources][used])
        pooled = scaled.lasso(rows, weights)
        corrected = workers.submit(pool.lasso, pool.target, None, pooled.coef)
        members["pooled lasso"] = pooled.coef
        members["pooled refit"] = refit(scaled, rows, pooled, weights)
        members["corrected lasso"] = pooled.coef + corrected().coef
        members["advised ridge"] = advised()
        selected = members["pooled refit"][0] != 0
        selected[strong_features(pool, corrected().coef[0], target.weight, corrected())] = True

    # 4. Blend them.
    found, coef = stack(pool, list(members.values()))
    shares, change = dict(zip(members, found.tolist(), strict=True)), (0.0, 0.0)
    if any(share for name, share in shares.items() if name not in TARGET_ONLY):
        change = _loss_change(pool, coef, stack(pool, [members[name] for name in TARGET_ONLY])[1])
    else:
        weights[1:], selected = 0.0, own_selected
    return Blend(coef, shares, agreements, weights, np.flatnonzero(selected & (coef[0] != 0)), change)


def _loss_change(pool: Pool, coef: Floats, baseline: Floats) -> tuple[float, float]:
    (rows, ours), (_, theirs) = pool.out_of_fold(coef), pool.out_of_fold(baseline)
    noise, y, offset = pool.working(rows, theirs)[2], pool.data.y[rows], pool.data.offset[rows]
    groups = pool.data.groups_of(rows)
    change = noise.loss(y, offset + ours) - noise.loss(y, offset + theirs)
    return mean_and_error(change, pool.data.weight[rows], rows if groups is None else groups)


def _rows_with(pool: Pool, cohort_weights: Floats) -> Ints:
    return np.flatnonzero(cohort_weights[pool.data.cohort] * pool.data.weight > 0)


def stack(pool: Pool, members: list[Floats]) -> tuple[Floats, Floats]:
    """Non-negative weights that minimise the target's out-of-fold loss, pulled towards equal ones.

    Also returns each lane's blend, in which the unpenalised coefficients are fitted afresh.
    """
    penalised = np.array(members)
    penalised[..., pool.free] = 0.0
    rows = pool.held_out(pool.target, penalised[0])[0]
    predicted = np.column_stack([pool.held_out(pool.target, coef)[1] for coef in penalised])
    shares = even = np.full(len(members), 1 / len(members))
    prior = np.sqrt(EVEN_PULL) * np.column_stack([np.eye(len(members)), even])
    for _ in range(20):
        response, weight, noise = pool.working(rows, pool.fit_fixed_terms(rows, predicted @ shares)[1])
        root = np.sqrt(weight * len(np.unique(rows)) / len(rows))[:, None] / noise.scale
        table, fixed = np.column_stack([predicted, response]) * root, pool.fixed_terms(rows) * root
        system = np.vstack([table - fixed @ (np.linalg.pinv(fixed) @ table), prior])
        shares, previous = nnls(system[:, :-1], system[:, -1])[0], shares
        if np.abs(shares - previous).max() < 1e-9:
            break
    coef = np.tensordot(shares, penalised, 1)
    for lane in range(pool.n_lanes if len(pool.free) else 0):
        own = pool.in_lane(lane, pool.target)
        coef[lane, pool.free] = pool.fit_fixed_terms(own, pool.linear(own, coef[lane]))[0]
    return shares, coef
