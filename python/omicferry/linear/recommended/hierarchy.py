"""The hierarchical model of all cohorts. Cohort k has the coefficients

    c_k mu + d_k,    mu_j ~ N(0, a shape_j),    d_kj ~ N(0, tau_k v_kj),    c_k ~ N(1, SCALE_VARIANCE).

Rotating a cohort's rows turns d_k into independent noise, which leaves one ridge regression for mu. Its
leave-one-out residuals give the marginal likelihood's steps in c_k, tau_k and the noise.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg

from omicferry.core.arrays import Floats, Mask
from omicferry.core.parallel import stop_if_interrupted
from omicferry.linear.recommended.cohort import Cohort
from omicferry.solver.mode import posterior_mode
from omicferry.solver.ridge import TINY
from omicferry.solver.rotation import ScaledRows, UnitRidge, rotated

# Priors, on the scale of standardised features. Each counts as the stated number of observations.
SHARED_SIGNAL, OWN_SIGNAL, SIGNAL_COUNT = 0.3, 0.15, 1.0  # variances of mu and d_k, summed over features
OWN_SHARE, OWN_COUNT = 0.1, 4.0  # d_k's variance over mu's
DEVIATION_COUNT = 4.0  # that a cohort deviates as much as the others
NOISE_COUNT = 2.0
SCALE_VARIANCE, MIN_SCALE = 0.1, 0.02
FREE_VARIANCE, FREE_DEVIATION = 4.0, 0.01  # of an unpenalised feature's mu and d_k
STEPS_PER_SOLVE = 5
MAX_LEVERAGE = 1 - 1e-9
MIN_PRECISION = 1e-6  # of the noisiest direction's; less is the intercept's direction, which holds nothing
MODE_TOLERANCE, MODE_STEPS = 0.05, 12


class Rotation:
    """A cohort's stand-in for its loss, in the basis in which d_k adds `spectrum` times tau_k to the noise."""

    def __init__(self, cohort: Cohort, shape: Floats) -> None:
        self.cohort, model = cohort, cohort.model
        shape = np.where(model.free, FREE_DEVIATION * max(model.n_penalised, 1) / OWN_SIGNAL, shape)
        self.spectrum, self.basis, self.X = rotated(model.centred(cohort.X, cohort.working.weight), shape)
        self._rotate_response()

    def of(self, cohort: Cohort) -> "Rotation":
        """For a `cohort` with the same features and weights, and another response."""
        rotation = copy(self)
        rotation.cohort = cohort
        rotation._rotate_response()
        return rotation

    def _rotate_response(self) -> None:
        cohort, model = self.cohort, self.cohort.model
        self.centred = model.centred(*cohort.working)
        self.y = self.basis.T @ self.centred
        # The directions that no feature reaches hold noise alone.
        self.spare_squares = max(np.square(self.centred).sum() - np.square(self.y).sum(), 0.0)
        self.n_spare = cohort.size - model.fit_intercept - len(self.y)

    def signal_score(self) -> float:
        """In standard errors, whether the features explain any of this cohort's response.

        It is the most powerful test against effects of variance 1 in all, over the noise's.
        """
        weights = self.spectrum / (self.cohort.model.n_penalised + self.spectrum)
        n_directions, n_outputs = max(self.n_spare + len(self.y), 1), self.y.shape[1]
        mean_square = np.square(self.centred).sum() / (n_directions * n_outputs) or 1.0
        explained = weights @ np.square(self.y).mean(axis=1) / mean_square
        variance = weights @ weights - weights.sum() ** 2 / n_directions
        return float((explained - weights.sum()) / np.sqrt(2 * variance / n_outputs)) if variance > 0 else 0.0


@dataclass(frozen=True)
class Variances:
    shared: float  # a
    typical: float  # the cohorts' usual tau
    relative: Floats  # each cohort's tau over that
    scale: Floats  # c_k
    noise: Floats

    @classmethod
    def at_first(cls, cohorts: Sequence[Cohort]) -> "Variances":
        model, ones = cohorts[0].model, np.ones(len(cohorts))
        n_features, noise = max(model.n_penalised, 1), np.array([cohort.expected_noise for cohort in cohorts])
        return cls(SHARED_SIGNAL / n_features, OWN_SIGNAL / n_features, ones, ones, noise)

    def row_weights(self, n_penalised: int) -> Floats:
        """Of each source's rows, against the target's."""
        precision = self.scale**2 / (self.noise + self.deviation * n_penalised)
        return np.minimum(precision[1:] / precision[0], 1.0)

    @property
    def deviation(self) -> Floats:
        return self.typical * self.relative

    def of_sources(self) -> "Variances":
        return replace(self, relative=self.relative[1:], scale=self.scale[1:], noise=self.noise[1:])


class Agreement(NamedTuple):
    """Each cohort's response, regressed on what the other cohorts predict for it."""

    slope: Floats
    information: Floats  # the slope's inverse variance
    correlation: Floats


class HeldOut(NamedTuple):
    """Leave-one-out fits to a cohort's rows."""

    eta: Floats
    spread: Floats  # of each row's residual


class Hierarchy:
    """The posterior of mu, at given variances."""

    def __init__(self, rotations: Sequence[Rotation], shape: Floats, variances: Variances) -> None:
        stop_if_interrupted()
        self.rotations, self.shape, self.variances = rotations, shape, variances
        self.model, sizes = rotations[0].cohort.model, [len(rotation.y) for rotation in rotations]
        self.member = member = np.repeat(np.arange(len(rotations)), sizes)
        self.spectrum = np.concatenate([rotation.spectrum for rotation in rotations])
        self.row_noise = variances.deviation[member] * self.spectrum + variances.noise[member]
        self.row_spread = np.sqrt(self.row_noise)[:, None]
        self.prior_spread = np.sqrt(np.where(self.model.free, FREE_VARIANCE, variances.shared * shape))
        row_scale = variances.scale[member] / self.row_spread[:, 0]
        self.B = ScaledRows([rotation.X for rotation in rotations], row_scale, self.prior_spread)
        self.ridge, self.blocks = UnitRidge(self.B), self.B.slices
        self._solve()

    def of(self, cohorts: Sequence[Cohort]) -> "Hierarchy":
        """For `cohorts` with the same features and weights, and other responses. Nothing is factorised again."""
        fit = copy(self)
        fit.rotations = [
            rotation.of(cohort) for rotation, cohort in zip(self.rotations, cohorts, strict=True)
        ]
        fit._solve()
        return fit

    @property
    def cohorts(self) -> list[Cohort]:
        return [rotation.cohort for rotation in self.rotations]

    def _solve(self) -> None:
        self.y = np.concatenate([rotation.y for rotation in self.rotations]) / self.row_spread
        self.effects = self.ridge.mean(self.y)  # mu over its prior spread
        self.residuals = self.y - self.B.times(self.effects)

    @cached_property
    def leverage(self) -> Floats:
        return self.ridge.leverage.clip(0, MAX_LEVERAGE)

    @property
    def mean(self) -> Floats:
        return self.prior_spread[:, None] * self.effects

    def covariance_times(self, right: Floats) -> Floats:
        return self.prior_spread[:, None] * self.ridge.covariance_times(self.prior_spread[:, None] * right)

    def _by_cohort(self, values: Floats) -> Floats:
        return np.bincount(self.member, values, len(self.rotations)).astype(float)

    def better_variances(self) -> Variances:
        """A step up the marginal likelihood: MacKay's for the variances, and Fisher's for the scales."""
        now, member, total, n_outputs = self.variances, self.member, self._by_cohort, self.y.shape[1]
        first = Variances.at_first(self.cohorts)
        # What the other rows say of each row's x'mu: a mean and a variance.
        scale, leverage = now.scale[member], self.leverage
        y = self.y * self.row_spread
        others = (y - self.residuals * self.row_spread / (1 - leverage)[:, None]) / scale[:, None]
        doubt = self.row_noise * leverage / (1 - leverage) / scale**2
        spare_squares = np.array([rotation.spare_squares for rotation in self.rotations])
        n_spare = np.array([rotation.n_spare for rotation in self.rotations])
        for _ in range(STEPS_PER_SOLVE):
            scale = now.scale[member]
            variance = scale**2 * doubt + now.deviation[member] * self.spectrum + now.noise[member]
            pull = (y - scale[:, None] * others) / variance[:, None]
            seen, expected = np.square(pull).sum(axis=1), n_outputs / variance

            squares, count = (now.deviation * total(self.spectrum * part) for part in (seen, expected))
            typical = (now.typical * squares.sum() + OWN_COUNT * OWN_SHARE * now.shared) / (
                count.sum() + OWN_COUNT
            )
            relative = (now.deviation * squares / typical + DEVIATION_COUNT) / (count + DEVIATION_COUNT)
            noise = now.noise
            if (least := self.model.family.least_dispersion) is not None:
                squares = (
                    noise**2 * total(seen)
                    + spare_squares
                    + NOISE_COUNT * np.minimum(noise.mean(), first.noise)
                )
                noise = squares / (np.maximum(noise * total(expected) + n_spare, 0) + NOISE_COUNT)
                noise = noise.clip(least)

            gradient = total((others * pull).sum(axis=1) + scale * doubt * (seen - expected))
            spread_term = 2 * n_outputs * (scale * doubt / variance) ** 2
            information = total(np.square(others).sum(axis=1) / variance + spread_term)
            scales = (information * now.scale + gradient + 1 / SCALE_VARIANCE) / (
                information + 1 / SCALE_VARIANCE
            )
            now = Variances(now.shared, typical, relative, scales.clip(MIN_SCALE), noise)

        count = max(leverage.sum() - self.model.free.sum(), 0.0) * n_outputs
        squares = np.square(self.effects[~self.model.free]).sum()
        return replace(now, shared=_resized(now.shared, squares, count, first.shared))

    def with_precisions(self) -> "Hierarchy":
        """For a fit whose `agreement` is wanted. Working those out first gives the leverages too."""
        _ = self.ridge.precisions
        return self

    def improved(self) -> "Hierarchy":
        return Hierarchy(self.rotations, self.shape, self.better_variances())

    def agreement(self, by_output: bool = False) -> Agreement:
        """No cohort's own rows enter its prediction."""
        found = []
        for block, precision, scale in zip(
            self.blocks, self.ridge.precisions, self.variances.scale, strict=True
        ):
            y = self.y[block]
            predicted = (y - np.linalg.solve(precision, self.residuals[block])) / scale
            weighted = precision @ predicted
            terms = np.array([weighted * y, weighted * predicted, precision @ y * y])
            found.append(terms.sum(axis=1 if by_output else (1, 2)))
        product, information, squares = np.swapaxes(found, 0, 1)
        information = np.maximum(information, np.finfo(float).eps)
        return Agreement(product / information, information, product / np.sqrt(information * squares + TINY))

    def _errors(self, residuals: Floats, centred: Sequence[Floats]) -> list[Floats]:
        """Each cohort's weighted response less its whole fit, from the rotated rows' residuals."""
        errors = []
        for rotation, block, noise, y in zip(
            self.rotations, self.blocks, self.variances.noise, centred, strict=True
        ):
            left = noise * residuals[block] / self.row_spread[block]
            errors.append(y + rotation.basis @ (left - rotation.basis.T @ y))
        return errors

    def shared_fits(self) -> list[Floats]:
        """Each cohort's c_k X mu."""
        fitted = (self.y - self.residuals) * self.row_spread
        return [
            rotation.basis @ fitted[block] / np.sqrt(rotation.cohort.working.weight)[:, None]
            for rotation, block in zip(self.rotations, self.blocks, strict=True)
        ]

    def held_out(self) -> list[HeldOut]:
        """By cohort. A row's leverage is taken from those of the rotated rows, as if they were unrelated."""
        found = []
        errors = self._errors(self.residuals, [rotation.centred for rotation in self.rotations])
        for rotation, block, noise, error in zip(
            self.rotations, self.blocks, self.variances.noise, errors, strict=True
        ):
            response, weight = rotation.cohort.working
            absorbed = 1 - noise * (1 - self.leverage[block]) / self.row_noise[block]
            leverage = np.square(rotation.basis) @ absorbed + self.model.fit_intercept * weight / weight.sum()
            left = 1 - (leverage / np.maximum(rotation.cohort.weight, 1)).clip(0, MAX_LEVERAGE)
            found.append(HeldOut(response - error / (np.sqrt(weight) * left)[:, None], np.sqrt(noise / left)))
        return found

    def mode(self) -> list[Floats]:
        """Each cohort's linear predictor at the posterior mode, under the true likelihood."""
        cohorts = self.cohorts
        edges = np.cumsum([len(cohort.y) for cohort in cohorts[:-1]])
        weight = np.concatenate([cohort.working.weight for cohort in cohorts])

        noise = np.repeat(self.variances.noise, [len(cohort.y) for cohort in cohorts])

        def smooth(response: Floats) -> Floats:
            parts = zip(np.split(response, edges), np.split(weight, edges), strict=True)
            centred = [self.model.centred(*part) for part in parts]
            y = np.concatenate([r.basis.T @ part for r, part in zip(self.rotations, centred, strict=True)])
            y /= self.row_spread
            errors = self._errors(y - self.B.times(self.ridge.mean(y)), centred)
            return response - np.concatenate(errors) / np.sqrt(weight)[:, None]

        def gradient(eta: Floats) -> Floats:
            return np.concatenate(
                [c.gradient(part) for c, part in zip(cohorts, np.split(eta, edges), strict=True)]
            )

        start = np.concatenate([cohort.null_fit for cohort in cohorts])
        guess = np.concatenate([cohort.working.response for cohort in cohorts])
        eta = posterior_mode(
            lambda eta: gradient(eta) / noise[:, None],
            smooth,
            weight / noise,
            start,
            guess,
            MODE_TOLERANCE,
            MODE_STEPS,
        )
        return np.split(eta, edges)

    def contributions(self) -> Floats:
        """Cohorts x outputs: each cohort's term in the posterior mean, projected on that mean."""
        along = self.B.times(self.ridge.covariance_times(self.prior_spread[:, None] * self.mean))
        return np.array([(along[block] * self.y[block]).sum(axis=0) for block in self.blocks])

    def mean_without(self, left_out: Sequence[Mask]) -> Floats:
        """The posterior mean, had these rows of each cohort not been seen."""
        removed = []
        for number, (rotation, rows) in enumerate(zip(self.rotations, left_out, strict=True)):
            if not rows.any():
                continue
            block, noise = self.blocks[number], self.variances.noise[number]
            basis, weight = rotation.basis[rows], rotation.cohort.working.weight
            constant = self.model.fit_intercept * np.sqrt(weight[rows] / weight.sum())
            spare = np.eye(len(basis)) - np.outer(constant, constant) - basis @ basis.T
            mixing = basis / self.row_spread[block].T
            values, vectors = np.linalg.eigh(mixing @ mixing.T + spare / noise)
            kept = values > MIN_PRECISION / self.row_noise[block].max(initial=noise)
            whiten = (vectors[:, kept] / np.sqrt(values[kept])).T
            y = mixing @ self.y[block] + (rotation.centred[rows] - basis @ rotation.y) / noise
            lost = whiten @ (mixing * self.B.row_scale[block].T) @ rotation.X * self.prior_spread
            removed.append((lost, whiten @ y))
        if not removed:
            return self.mean
        lost, y = map(np.concatenate, zip(*removed, strict=True))
        del removed
        spread = self.ridge.covariance_times(lost.T)
        surprise = linalg.solve(
            np.eye(len(lost)) - lost @ spread, y - lost @ self.effects, check_finite=False
        )
        return self.prior_spread[:, None] * (self.effects - spread @ surprise)


def _resized(size: float, squares: float, count: float, prior: float) -> float:
    return (size * squares + SIGNAL_COUNT * prior) / (count + SIGNAL_COUNT)
