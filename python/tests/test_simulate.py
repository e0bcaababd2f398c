import numpy as np
import omicferry as of
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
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


@given(st.floats(0.5, 50), st.floats(0, 2), st.integers(0, 100))
def test_counts_have_negative_binomial_moments(mean, dispersion, seed):
    data = of.simulate.counts(
        100, (600, 300), pi0=0.6, mean=mean, dispersion=dispersion, up=0.25, random_state=seed
    )
    first, second = data.counts[data.group == 1], data.counts[data.group == 2]
    assert (len(second), *np.bincount(data.direction + 1)) == (300, 30, 60, 10)
    assert first.mean() == pytest.approx(mean, rel=0.05)
    assert first.var() == pytest.approx(mean + dispersion * mean**2, rel=0.1)
    assert (second / 2**data.log2_fold_change).mean() == pytest.approx(mean, rel=0.05)


def test_counts_draw_from_a_reference_and_give_up_on_silent_genes():
    means = np.arange(1.0, 31)
    data = of.simulate.counts(
        30, mean=means, dispersion=1 / means, replace=False, fold_change=lambda n: [4] * n
    )
    np.testing.assert_allclose([np.sort(data.mean), data.dispersion], [means, 1 / data.mean])
    np.testing.assert_allclose(data.log2_fold_change, 2 * data.direction)
    with pytest.raises(of.InputError, match="Raise `mean`"):
        of.simulate.counts(5, 3, mean=1e-9)


def test_counts_match_ssizerna(shared):
    theirs = pd.read_csv(shared / "data/ssizerna_counts.csv.gz")
    direction = theirs.columns[1:].str.split("_").str[0].map({"down": -1, "null": 0, "up": 1}).to_numpy()
    ours = of.simulate.counts(200, 1000, pi0=np.mean(direction == 0), random_state=0)

    def features(counts, group, direction):
        first, second = counts[group == 1], counts[group == 2]
        changes = [second[:, direction == k].mean() / first.mean() for k in (1, -1)]
        return np.array([first.mean(), first.var(), (first == 0).mean(), *changes])

    ratio = features(ours.counts, ours.group, ours.direction) / features(
        theirs.to_numpy()[:, 1:], theirs.group, direction
    )
    assert (np.abs(ratio - 1) < [0.03, 0.03, 0.003, 0.12, 0.12]).all()


@pytest.mark.parametrize(
    ("preset", "sizes", "positives", "n_de", "n_opposed"),
    [(1, (218, 43), (83, 18), 20, 74), (2, (218, 43), (83, 18), 0, 0), (3, (260, 260), (130, 130), 20, 74)],
)
def test_cohort_presets_are_table_3(preset, sizes, positives, n_de, n_opposed):
    data = of.simulate.cohort(preset, random_state=0)
    for k, group in enumerate(["EA", "AA"]):
        y, score = data.y[data.sample_domain == group], data.X[data.sample_domain == group] @ data.coef[k]
        assert (len(y), y.sum()) == (sizes[k], positives[k])
        assert score[y == 1].min() >= score[y == 0].max()
    assert (np.count_nonzero(data.direction), (data.coef[0] != data.coef[1]).sum()) == (n_de, n_opposed)


def test_estimate_cohort_recovers_the_design():
    design = {"n_neg_neg": 7, "n_neg_pos": 3, "n_pos_neg": 3, "n_pos_pos": 7}
    data = of.simulate.cohort(n1=6000, n2=5000, n_de=8, random_state=0, **design)
    found = of.simulate.estimate_cohort(
        data.X, data.y, sample_domain=data.sample_domain, target="AA", reference="EA", random_state=0
    )
    assert (design | {"n1": 6000, "n2": 5000}).items() <= found.items()
    assert 7 <= found.n_de <= 10
    assert of.simulate.cohort(**found).X.shape == data.X.shape
