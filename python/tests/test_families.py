"""Each family against SciPy, its own derivatives, and the solver's kernels."""

from dataclasses import replace

import numpy as np
import omicferry as of
import pytest
from omicferry.families import FAMILIES, Multinomial
from omicferry.solver import losses
from scipy import stats
from scipy.special import expit

SCALE, DF, STEP = 1.7, 4.0, 1e-5
ETA = np.linspace(-3, 3, 41)
LAWS = {
    "gaussian": stats.norm(ETA, SCALE),
    "t": stats.t(DF, ETA, SCALE),
    "binomial": stats.bernoulli(expit(ETA)),
    "poisson": stats.poisson(np.exp(ETA)),
}


@pytest.fixture(params=[FAMILIES[name] for name in LAWS], ids=list(LAWS))
def family(request):
    return replace(request.param, scale=SCALE, df=DF) if request.param.continuous else request.param


@pytest.fixture
def y(family):
    return LAWS[family.name].rvs(random_state=0).astype(float)


def at(function, y, eta=ETA):
    return function(y, eta[:, None], np.ones(len(y))).ravel()


def derivative(function, y):
    return (at(function, y, ETA + STEP) - at(function, y, ETA - STEP)) / (2 * STEP)


def test_loss_and_mean_match_scipy(family, y):
    law = LAWS[family.name]
    expected = -(law.logpdf(y) if family.continuous else law.logpmf(y))
    saturated = stats.poisson.logpmf(y, y) if family.name == "poisson" else 0
    np.testing.assert_allclose(at(family.loss, y), expected + saturated, atol=1e-12)
    np.testing.assert_allclose(family.mean(ETA), law.mean(), atol=1e-12)


def test_gradient_and_curvature_belong_to_the_loss(family, y):
    np.testing.assert_allclose(
        at(family.gradient, y), derivative(family.loss, y) * family.scale**2, atol=1e-7
    )
    excess = at(family.curvature, y) - derivative(family.gradient, y)
    assert excess.min() > -1e-7
    assert family.heavy_tailed or excess.max() < 1e-7


@pytest.mark.parametrize(
    "family", [FAMILIES["gaussian"], FAMILIES["t"]], indirect=True, ids=["gaussian", "t"]
)
def test_the_kernels_agree(family, y):
    misfit, tau = (
        np.array([function(family.heavy_tailed, residual, SCALE, DF) for residual in y - ETA])
        for function in (losses.misfit, losses.tau)
    )
    np.testing.assert_allclose(misfit, at(family.loss, y) - at(family.loss, ETA), atol=1e-12)
    np.testing.assert_allclose(tau, at(family.curvature, y))
    np.testing.assert_allclose(tau * (ETA - y), at(family.gradient, y))


@pytest.mark.parametrize(("name", "message"), [("poisson", "negative"), ("binomial", "neither 0 nor 1")])
def test_an_impossible_response_is_located(name, message):
    with pytest.raises(of.InputError, match=f"{message}.*first at row 2"):
        FAMILIES[name].check(np.array([0.0, 1.0, -1.0]))


@pytest.mark.parametrize("family", [FAMILIES["cox"], Multinomial(n_classes=4)], ids=["cox", "multinomial"])
def test_gradients_that_span_rows_or_outputs_belong_to_the_loss(family):
    rng = np.random.default_rng(0)
    y = np.c_[rng.random(30), rng.random(30) < 0.7] if family.censored else np.arange(30.0) % 4
    eta, direction = rng.standard_normal((2, 30, family.n_outputs))
    weight = rng.uniform(0.5, 2, 30)
    above, below = (weight @ family.loss(y, eta + step * direction, weight) for step in (STEP, -STEP))
    assert np.vdot(family.gradient(y, eta, weight), direction) == pytest.approx((above - below) / (2 * STEP))
