import numpy as np
import omicferry as of
import pytest
from scipy import stats


def test_regression_design_is_the_papers():
    data = of.simulate.regression(4, 20, random_state=0)
    assert data.X.shape == (1150, 500)
    assert data.coef.tolist() == [0.5] * 16 + [0] * 484
    assert np.mean(data.X[:, 1:] * data.X[:, :-1]) == pytest.approx(0.7, abs=0.02)
    assert len(data.transferable) == 4
    for k, coef in enumerate(data.source_coef):
        close = f"source_{k + 1}" in data.transferable
        moved = coef - data.coef * close
        assert np.abs(moved[moved != 0]).tolist() == [0.2] * (50 if close else 200)
        assert not (close and moved[:16].any())


def mixture(variance):
    return lambda x: 0.9 * stats.norm.cdf(x) + 0.1 * stats.norm.cdf(x / np.sqrt(variance))


def skew_t_cdf(x):
    grid = np.linspace(-60, 60, 120_001)
    density = 2 * stats.t.pdf(grid, 5) * stats.t.cdf(grid * np.sqrt(6 / (5 + grid**2)), 6)
    return np.interp(x, grid, np.cumsum(density) * 0.001)


LAWS = {"normal": stats.norm.cdf, "t": stats.t(5).cdf, "contaminated": mixture(10), "gross": mixture(100)}


@pytest.mark.parametrize(("errors", "cdf"), (LAWS | {"skew_t": skew_t_cdf}).items())
def test_error_laws(errors, cdf):
    sizes = {"n_target": 50_000, "n_sources": 0, "n_features": 1, "n_informative": 0}
    assert stats.kstest(of.simulate.regression(0, 10, errors, random_state=1, **sizes).y, cdf).pvalue > 0.01


def test_metrics():
    true, estimate = [1, 1, 0, 0, 0], [0.5, 0, 2, 1, 0]
    assert of.metrics.estimation_error(true, estimate) == 6.25
    assert (of.metrics.precision(true, estimate), of.metrics.recall(true, estimate)) == (1 / 3, 1 / 2)
