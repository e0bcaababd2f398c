"""Ridge regression on rows that are never held whole, against the dense formulas."""

import numpy as np
import pytest
from omicferry.solver import rotation
from omicferry.solver.spikes import SpikedRidge


def scaled_rows(sizes, n_columns):
    rng = np.random.default_rng(0)
    blocks = [rng.standard_normal((size, n_columns)) for size in sizes]
    scales = rng.uniform(0.5, 2, sum(sizes)), rng.uniform(0.1, 0.3, n_columns)
    return rotation.ScaledRows(blocks, *scales), np.vstack(blocks) * np.outer(*scales)


@pytest.mark.parametrize("n_columns", [9, 70])
def test_ridge_in_pieces_is_ridge_on_the_whole_matrix(monkeypatch, n_columns):
    monkeypatch.setattr(rotation, "PIECE", 8)
    B, whole = scaled_rows([3, 0, 12, 2, 2, 9], n_columns)
    y, precision = np.cos(np.arange(28))[:, None], np.linalg.inv(np.eye(28) + whole @ whole.T)
    ridge = rotation.UnitRidge(B)
    np.testing.assert_allclose(ridge.mean(y), whole.T @ precision @ y)
    np.testing.assert_allclose(ridge.leverage, 1 - precision.diagonal())
    for rows, block in zip(B.slices, ridge.precisions, strict=True):
        np.testing.assert_allclose(block, precision[rows, rows])
    values, vectors = B.spectrum()
    np.testing.assert_allclose((vectors * values) @ vectors.T, whole.T @ whole, atol=1e-12)


@pytest.mark.parametrize("n_columns", [30, 120])
def test_a_spiked_fit_is_a_ridge_fit_that_spares_the_strong_features(n_columns):
    B, whole = scaled_rows([40, 40], n_columns)
    y = whole[:, [2, 7]] @ [[30.0], [-20.0]] + np.random.default_rng(1).standard_normal((80, 1))
    flat = rotation.UnitRidge(B).mean(y)
    misfit = (y * (y - whole @ flat)).sum(axis=0)
    (effects,), noise, (strong,) = SpikedRidge(B, np.zeros(n_columns, bool)).refit(
        flat[None], misfit, misfit / 80, lambda scores, most: np.flatnonzero(np.abs(scores) > 4)[:most]
    )
    assert strong.tolist() == [2, 7]
    np.testing.assert_allclose(effects[strong, 0], [30, -20], rtol=0.1)
    assert 1 / 3 < noise[0] < 3 < misfit[0] / 80
    # At a ridge fit, a coefficient is its prior variance times its feature's product with the residuals.
    variances = (effects / (whole.T @ (y - whole @ effects)))[:, 0]
    np.testing.assert_allclose(np.delete(variances, strong), variances[0])
    assert variances[strong].min() > 100 * variances[0]
