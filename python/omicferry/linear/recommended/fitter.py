"""One fit to one pool of cohorts: the hierarchy, the target's update of it, and the sparse second opinion."""

from dataclasses import replace

import numpy as np

from omicferry.core.arrays import Floats
from omicferry.core.parallel import Workers
from omicferry.linear.recommended.blend import Blend, blend, unblended
from omicferry.linear.recommended.cohort import Cohort
from omicferry.linear.recommended.condensing import Condenser, is_too_large
from omicferry.linear.recommended.hierarchy import Hierarchy
from omicferry.linear.recommended.lending import Offer, with_offers
from omicferry.linear.recommended.pooling import Pool
from omicferry.linear.recommended.relevance import Correlations
from omicferry.linear.recommended.screening import first_fit
from omicferry.linear.recommended.sources import lend, relinearised
from omicferry.linear.recommended.sparse import fit_sparse
from omicferry.linear.recommended.target import Prior, TargetFit, fit_target


class Fitter:
    """It starts with the `first` hierarchy, which screens the sources; `fit` does the rest, once."""

    def __init__(self, pool: Pool, offers: list[Offer], workers: Workers) -> None:
        self.pool, self.offers, self.workers = pool, offers, workers
        self.condenser: Condenser | None = None
        self.first: Hierarchy | None = None
        self.row_weights: Floats = np.zeros(0)
        if len(pool.cohorts) > 1:
            self.first = self._first_fit(pool.cohorts)
            self.row_weights = self.first.variances.row_weights(self.first.model.n_penalised)

    def _first_fit(self, cohorts: list[Cohort]) -> Hierarchy:
        if is_too_large(cohorts):
            condenser = Condenser(cohorts)
            first = first_fit(self.workers.map(condenser.condense, cohorts), self.workers)
            if condenser.will_do(cohorts, first):
                self.condenser = condenser
                return first
        return first_fit(cohorts, self.workers)

    def fit(self) -> tuple[Blend, Floats]:
        """The fit, and the share in it of each source and then of each offer."""
        cohorts, model = self.pool.cohorts, self.pool.target.model
        prior = Prior.vague(cohorts[0])
        parts: Floats = np.zeros(0)
        if self.first is not None:
            cohorts, variances = relinearised(self.first), self.first.variances
            self.first = None  # before its successor takes as much memory again
            prior, parts = lend(cohorts, variances, self.workers)
        if self.condenser is not None:
            pairs = zip(self.pool.cohorts, cohorts, strict=True)
            cohorts = [replace(whole, linearised=condensed.working) for whole, condensed in pairs]
            prior = self.condenser.expanded(prior, self.pool.cohorts[1:])
        if self.offers:
            own_weight = sum(np.sqrt(source.size) for source in cohorts[1:])
            prior, (own_part, *lent_parts) = with_offers(
                prior, own_weight, self.offers, cohorts[0].model.free
            )
            parts = np.concatenate([_fractions(parts) * own_part, lent_parts])
        dense = fit_target(cohorts[0], prior)
        shares, cohorts = lent_shares(prior, dense, parts), [dense.cohort, *cohorts[1:]]
        if model.family.n_outputs > 1 or model.free.all():
            beyond_chance = Correlations.pooled(cohorts).excess(~model.free) > 0
            return unblended(dense, np.flatnonzero(model.free | beyond_chance)), shares
        sparse = fit_sparse(cohorts)
        fit = blend(dense, sparse)
        sparse_shares = np.pad(sparse.source_shares, (0, len(self.offers)))
        return fit, fit.weights[0] * shares + (1 - fit.weights[0]) * sparse_shares


def lent_shares(prior: Prior, fit: TargetFit, parts: Floats) -> Floats:
    """The share of the coefficients' sum of squares that lies along what was lent, split among its `parts`."""
    lengths = np.linalg.norm(prior.mean) * np.linalg.norm(fit.coef)
    return (max(float(np.vdot(prior.mean, fit.coef)), 0.0) / (lengths or 1.0)) ** 2 * _fractions(parts)


def _fractions(parts: Floats) -> Floats:
    parts = np.maximum(parts, 0)
    return parts / (parts.sum() or 1.0)
