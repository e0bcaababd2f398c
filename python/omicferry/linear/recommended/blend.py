"""Average the hierarchical fit with the sparse ones, as far as the target's held-out rows clearly favour those."""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from omicferry.core.arrays import Floats, Ints
from omicferry.linear.recommended.cohort import Cohort, error_law
from omicferry.linear.recommended.sparse import SparseFit
from omicferry.linear.recommended.target import TargetFit

MEMBERS = ("hierarchical", "lasso", "refit")
N_STEPS = 6
MIXTURES = (
    np.array([mix for mix in product(range(N_STEPS + 1), repeat=len(MEMBERS)) if sum(mix) == N_STEPS])
    / N_STEPS
)
# Log prior odds against any one mixture: the hierarchical fit alone is favoured, and then the refit alone.
LOG_PRIOR = (MIXTURES == 1) @ np.array([6.0, 0.0, 1.5])
# A feature that fits a few rows by chance does so in every fold. So the first odds rise by this over the rows.
FEW_ROWS = 100
TEMPER = 0.8  # folds share their training rows, so their held-out losses are not independent


class Blend(NamedTuple):
    coef: Floats  # features x outputs
    fold_coef: Floats
    weights: Floats  # of the `MEMBERS`
    strong: Ints


def tested_rows(target: Cohort) -> Cohort:
    return target if target.tested.all() else target.subset(target.tested)


def unblended(dense: TargetFit, strong: Ints) -> Blend:
    """The hierarchical fit alone."""
    return Blend(dense.coef, dense.fold_coef, np.eye(len(MEMBERS))[0], strong)


def blend(dense: TargetFit, sparse: SparseFit) -> Blend:
    """The posterior mean of the members' weights, with the held-out likelihood as the evidence."""
    target = tested_rows(dense.cohort)
    lanes = np.array([[dense.coef, *dense.fold_coef], sparse.lasso[..., None], sparse.refit[..., None]])
    held_out = np.array([target.with_constant(target.held_out(member[1:])) for member in lanes])
    law = min((error_law(target, eta) for eta in held_out), key=lambda found: found.scale)
    losses = [target.weight @ target.losses(eta, law) for eta in np.tensordot(MIXTURES, held_out, 1)]
    caution = FEW_ROWS / target.size * (MIXTURES[:, 0] == 1)
    weights = softmax(LOG_PRIOR + caution - TEMPER * np.array(losses)) @ MIXTURES
    mixed = np.tensordot(weights, lanes, 1)
    return Blend(mixed[0], mixed[1:], weights, np.flatnonzero(sparse.refit[0]))
