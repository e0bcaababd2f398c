"""Ridge regression for many responses on one design, in which each response tunes a prior of its own.

In y = B @ u + e, with e ~ N(0, noise), the prior is u_j ~ N(0, noise * (level + spike_j)). Few features have
a spike. In the eigenbasis of B'B, a step up the marginal likelihood needs no new factorisation.
"""

from collections.abc import Callable

import numpy as np

from omicferry.core.arrays import Floats, Ints, Mask
from omicferry.solver.ridge import ROUNDING
from omicferry.solver.rotation import PIECE, ScaledRows

N_ROUNDS, SPIKES_PER_ROUND, STEPS_PER_ROUND = 3, 15, 4
LEVEL_COUNT = 1.0  # the observations that a level of 1 counts as
MIN_NOISE_SHARE = 1e-3  # of the noise without spikes


class _Tuned:
    """One response's prior. Vectors over all features are held in the eigenbasis."""

    def __init__(self, ridge: "SpikedRidge", products: Floats, misfit: float, noise: float) -> None:
        self.values, self.vectors, self.products = ridge.values, ridge.vectors, products
        self.level, self.noise, self.first_noise = 1.0, noise, noise
        # The unpenalised features keep the variance 1, however far the level falls.
        self.features, self.n_free = np.flatnonzero(ridge.free), int(ridge.free.sum())
        self.spikes: Floats = np.ones(self.n_free)
        self.misfit, self.first_explained = misfit, products @ (products / (1 + self.values))
        self._factorise()

    def _factorise(self) -> None:
        self.damping, self.rows = 1 / (1 + self.level * self.values), self.vectors[self.features]
        self.information = self.values * self.damping
        gram = (self.rows * self.information) @ self.rows.T
        self.covariance = np.linalg.inv(gram + np.diag(1 / self.spikes))

    def solve(self, products: Floats) -> tuple[Floats, Floats]:
        """For these B'y: B' times the residuals, and the spikes' part of their features' effects."""
        extra = self.covariance @ (self.rows @ (self.damping * products))
        return self.damping * (products - self.values * (extra @ self.rows)), extra

    def retune(self) -> None:
        """MacKay's steps."""
        for _ in range(STEPS_PER_ROUND):
            pull, extra = self.solve(self.products)
            explained = self.products @ (self.level * pull + extra @ self.rows)
            share = 1 - (explained - self.first_explained) / self.misfit
            self.noise = self.first_noise * max(float(share), MIN_NOISE_SHARE)
            reach = self.rows * self.information
            count = self.level * (self.information.sum() - np.vdot(self.covariance, reach @ reach.T))
            self.level = (self.level**2 * (pull @ pull) / self.noise + LEVEL_COUNT) / (count + LEVEL_COUNT)
            counts = np.maximum(1 - self.covariance.diagonal() / self.spikes, ROUNDING)
            self.spikes[self.n_free :] = np.maximum(extra**2 / self.noise / counts, ROUNDING)[self.n_free :]
            self._factorise()

    def add(self, features: Ints, spikes: Floats) -> None:
        self.features, self.spikes = np.append(self.features, features), np.append(self.spikes, spikes)
        self._factorise()


class SpikedRidge:
    def __init__(self, B: ScaledRows, free: Mask) -> None:
        (self.values, self.vectors), self.free = B.spectrum(), free

    def refit(
        self, effects: Floats, misfit: Floats, noise: Floats, strongest: Callable[[Floats, int], Ints]
    ) -> tuple[Floats, Floats, list[Ints]]:
        """The `effects` and the `noise` under each response's own prior, and the features with spikes.

        `effects` is lanes x features x responses, at level 1 without spikes. The first lane tunes the prior,
        and `misfit` is its penalised sum of squares. Given each feature's score in standard errors,
        `strongest` picks at most so many.
        """
        products = np.moveaxis((1 + self.values)[:, None] * (self.vectors.T @ effects), -1, 0)
        fits = [_Tuned(self, lanes[0], *own) for lanes, *own in zip(products, misfit, noise, strict=True)]
        for fit in fits:
            fit.retune()
        for _ in range(N_ROUNDS):
            pulls = np.array([fit.solve(fit.products)[0] for fit in fits]) @ self.vectors.T
            for fit, pull, information in zip(fits, pulls, self._information(fits), strict=True):
                scores = pull / np.sqrt(information * fit.noise)
                scores[fit.features] = 0.0
                if len(new := strongest(scores, SPIKES_PER_ROUND)):
                    fit.add(new, scores[new] ** 2 / information[new])
                fit.retune()
        refitted = [self._effects(fit, lanes) for fit, lanes in zip(fits, products, strict=True)]
        return np.stack(refitted, -1), np.array([fit.noise for fit in fits]), [fit.features for fit in fits]

    def _information(self, fits: list[_Tuned]) -> Floats:
        """Responses x features: the precision of each feature's spike, were it the only one."""
        weights, starts = np.array([fit.information for fit in fits]), range(0, len(self.vectors), PIECE)
        found = [weights @ np.square(self.vectors[start : start + PIECE]).T for start in starts]
        return np.hstack(found).clip(ROUNDING)

    def _effects(self, fit: _Tuned, lanes: Floats) -> Floats:
        pulls, extras = map(np.array, zip(*map(fit.solve, lanes), strict=True))
        effects = fit.level * pulls @ self.vectors.T
        effects[:, fit.features] += extras
        return effects
