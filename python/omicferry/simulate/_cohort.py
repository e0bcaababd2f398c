"""The synthetic cohorts of Gao & Cui (2020)."""

from typing import Any

import numpy as np

from omicferry.core.bunch import Bunch
from omicferry.core.checks import as_generator, check_choice, check_range
from omicferry.core.errors import InputError
from omicferry.data.differences import logistic_coefficients, permutation_t_tests, standardised
from omicferry.data.study import read_two_groups
from omicferry.simulate._counts import counts

N_PERMUTATIONS, SIGNIFICANCE = 1000, 0.05
EFFECTS = {"n_neg_neg": (-1, -1), "n_neg_pos": (-1, 1), "n_pos_neg": (1, -1), "n_pos_pos": (1, 1)}
_UNEQUAL = {"n1": 218, "n2": 43, "positive_share": (83 / 218, 18 / 43)}
_EQUAL = {"n1": 260, "n2": 260, "positive_share": (0.5, 0.5)}
_DIFFERENT = {"n_de": 20, "n_neg_neg": 64, "n_neg_pos": 37, "n_pos_neg": 37, "n_pos_pos": 62}
_ALIKE = {"n_de": 0, "n_neg_neg": 100, "n_neg_pos": 0, "n_pos_neg": 0, "n_pos_pos": 100}
PRESETS: dict[int, dict[str, Any]] = {
    1: _UNEQUAL | _DIFFERENT,
    2: _UNEQUAL | _ALIKE,
    3: _EQUAL | _DIFFERENT,
    4: _EQUAL | _ALIKE,
}


def cohort(
    preset: int = 1,
    *,
    n1: int | None = None,
    n2: int | None = None,
    n_de: int | None = None,
    n_neg_neg: int | None = None,
    n_neg_pos: int | None = None,
    n_pos_neg: int | None = None,
    n_pos_pos: int | None = None,
    positive_share: Any = None,
    random_state: Any = None,
) -> Bunch:
    """Draw a cohort of two ancestry groups, EA and AA, with a binary outcome.

    Parameters
    ----------
    preset : {1, 2, 3, 4}
        A row of the paper's Table 3, which fills in the parameters not given. Sets 1 and 2 have few AA
        rows; in sets 1 and 3 the groups differ.
    n1, n2 : int
        Rows of EA and of AA.
    n_de : int
        Features whose mean differs between the groups.
    n_neg_neg, n_neg_pos, n_pos_neg, n_pos_pos : int
        Features by the sign of their effect in EA, then in AA. Together they are all the features.
    positive_share : float or pair of float
        The share of positive labels in EA and AA.
    random_state : int, optional
        The seed.

    Returns
    -------
    Bunch
        `X` (standardised counts), `y`, `sample_domain`, `coef` (a row for EA and one for AA) and
        `direction` (of each feature's mean in AA).
    """
    given = {name: value for name, value in locals().items() if name in PRESETS[1] and value is not None}
    check_choice("preset", preset, PRESETS)
    design, rng = PRESETS[preset] | given, as_generator(random_state)
    check_range(2, n1=design["n1"], n2=design["n2"], whole=True)
    check_range(0, whole=True, **{name: design[name] for name in EFFECTS})
    coef = rng.permutation(np.repeat([*EFFECTS.values()], [design[name] for name in EFFECTS], axis=0)).T
    if not coef.size:
        raise InputError("The four counts of features must not all be zero.")
    check_range(0, coef.shape[1], n_de=design["n_de"], whole=True)

    sizes = design["n1"], design["n2"]
    drawn = counts(coef.shape[1], sizes, pi0=1 - design["n_de"] / coef.shape[1], random_state=rng)
    X, y = standardised(drawn.counts.astype(float)), np.zeros(sum(sizes), int)
    for k, share in enumerate(np.resize(design["positive_share"], 2).tolist()):
        check_range(0, 1, positive_share=share)
        rows = np.flatnonzero(drawn.group == k + 1)
        y[rows[np.argsort(-X[rows] @ coef[k], kind="stable")[: round(share * len(rows))]]] = 1
    return Bunch(X=X, y=y, sample_domain=np.repeat(["EA", "AA"], sizes), coef=coef, direction=drawn.direction)


def estimate_cohort(
    X: Any, y: Any, *, sample_domain: Any, target: Any, reference: Any, random_state: Any = None
) -> Bunch:
    """Estimate `cohort`'s parameters from real data, for use as `cohort(**parameters)`.

    As in the paper, `n_de` counts permutation t-tests with p < 0.05, and an effect is positive if the
    group's logistic coefficient is above its median.

    Parameters
    ----------
    X, y, sample_domain
        Features, binary labels and each row's group.
    target, reference : label
        The small group, which becomes AA, and the large one, which becomes EA.
    random_state : int, optional
        Seeds the permutations.
    """
    study = read_two_groups(X, y, sample_domain, target, reference, None).imputed()
    in_target, Z = study.domain == target, standardised(study.X)
    _, p_values = permutation_t_tests(Z, in_target, N_PERMUTATIONS, as_generator(random_state))
    coef = np.array([logistic_coefficients(Z[rows], study.y[rows]) for rows in (~in_target, in_target)])
    if np.isnan(coef).any():
        raise InputError("Each group needs rows of both classes.")
    signs = np.where(coef > np.median(coef, axis=1, keepdims=True), 1, -1).T
    return Bunch(
        n1=int((~in_target).sum()),
        n2=int(in_target.sum()),
        n_de=int((p_values < SIGNIFICANCE).sum()),
        **{name: int((signs == pair).all(axis=1).sum()) for name, pair in EFFECTS.items()},
        positive_share=(float(study.y[~in_target].mean()), float(study.y[in_target].mean())),
    )
