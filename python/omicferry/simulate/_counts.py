"""Negative-binomial RNA-seq counts for two groups, after the model of the R package ssizeRNA."""

from typing import Any

import numpy as np

from omicferry.core.bunch import Bunch
from omicferry.core.checks import as_generator, check_range
from omicferry.core.errors import InputError, counted
from omicferry.core.memory import require_memory

MIN_CPM, MIN_SAMPLES, MAX_REDRAWS = 2, 3, 1000
MIN_DISPERSION = 1e-12  # as good as Poisson's law


def counts(
    n_genes: int = 200,
    n_samples: Any = 100,
    *,
    pi0: float = 0.9,
    mean: Any = 0.1,
    dispersion: Any = 1.242,
    fold_change: Any = 1.5,
    up: float = 0.5,
    replace: bool = True,
    random_state: Any = None,
) -> Bunch:
    """Draw counts with variance mu + dispersion * mu^2. Redraw a gene until 3 samples exceed 2 CPM.

    Parameters
    ----------
    n_genes : int
        The number of genes.
    n_samples : int or pair of int
        Samples in each group.
    pi0 : float
        The share of genes that do not differ.
    mean, dispersion : float or vector
        Group 1's parameters. Vectors are a reference, from which each gene draws a pair.
    fold_change : float, vector or callable
        Multiplies or divides a differing gene's mean in group 2. A vector is drawn from; a function is
        called with the number of values wanted.
    up : float
        The share of differing genes that are higher in group 2.
    replace : bool
        Draw from the reference with replacement.
    random_state : int, optional
        The seed.

    Returns
    -------
    Bunch
        `counts` (samples x genes), `group` (1 or 2), and by gene `mean`, `dispersion`, `direction` (-1, 0
        or 1) and `log2_fold_change`.
    """
    sizes = np.atleast_1d(n_samples).tolist()
    for size in sizes if len(sizes) in (1, 2) else [n_samples]:
        check_range(2, n_samples=size, whole=True)
    check_range(1, n_genes=n_genes, whole=True)
    check_range(0, 1, pi0=pi0, up=up)
    require_memory(2 * np.mean(sizes) * n_genes, 4, "This simulation")
    rng, group = as_generator(random_state), np.repeat([1, 2], sizes)
    reference = _reference(mean, dispersion)

    n_differing = n_genes - round(n_genes * pi0)
    n_up = round(n_differing * up)
    direction = rng.permutation(np.repeat([1, -1, 0], [n_up, n_differing - n_up, n_genes - n_differing]))
    ratio = np.ones(n_genes)
    drawn = (
        fold_change(n_differing) if callable(fold_change) else rng.choice(np.ravel(fold_change), n_differing)
    )
    if not (np.asarray(drawn) > 0).all():
        raise InputError("`fold_change` must be positive.")
    ratio[direction != 0] = drawn
    ratio **= direction

    values, pair = np.zeros((len(group), n_genes), np.int64), np.full(n_genes, -1)
    redraw = np.ones(n_genes, bool)
    for _ in range(MAX_REDRAWS):
        pair[redraw] = _draw_pairs(reference.shape[1], pair[~redraw], redraw.sum(), replace, rng)
        mu, phi = reference[:, pair[redraw]]
        mu = np.where(group[:, None] == 2, mu * ratio[redraw], mu)
        phi = np.maximum(phi, MIN_DISPERSION)
        values[:, redraw] = rng.poisson(rng.gamma(1 / phi, mu * phi))
        redraw = (values * 1e6 > MIN_CPM * values.sum(axis=1, keepdims=True)).sum(axis=0) < MIN_SAMPLES
        if not redraw.any():
            mu, phi = reference[:, pair]
            return Bunch(
                counts=values,
                group=group,
                mean=mu,
                dispersion=phi,
                direction=direction,
                log2_fold_change=np.log2(ratio),
            )
    raise InputError(
        f"After {MAX_REDRAWS} draws, {counted(redraw.sum(), 'gene')} still had fewer than "
        f"{MIN_SAMPLES} samples above {MIN_CPM} counts per million. Raise `mean` or `n_samples`."
    )


def _reference(mean: Any, dispersion: Any) -> np.ndarray:
    try:
        pairs = np.array(np.broadcast_arrays(np.ravel(mean), np.ravel(dispersion)), float)
    except ValueError:
        raise InputError("`mean` and `dispersion` must be numbers, or vectors of one length.") from None
    if not (np.isfinite(pairs) & (pairs >= 0)).all():
        raise InputError("`mean` and `dispersion` must be finite and not negative.")
    return pairs


def _draw_pairs(
    n_pairs: int, taken: np.ndarray, count: int, replace: bool, rng: np.random.Generator
) -> np.ndarray:
    if replace or n_pairs == 1:
        return rng.integers(n_pairs, size=count)
    free = np.setdiff1d(np.arange(n_pairs), taken)
    if len(free) < count:
        raise InputError(
            f"Without `replace`, the reference needs a pair for each gene, but it has {n_pairs:,}."
        )
    return rng.choice(free, count, replace=False)
