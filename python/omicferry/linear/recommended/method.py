"""The recommended estimators' method, step by step."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from omicferry.core.arrays import Floats
from omicferry.core.moments import mean_and_error
from omicferry.core.parallel import Workers
from omicferry.linear.recommended.blend import Blend, tested_rows, unblended
from omicferry.linear.recommended.cohort import Cohort, error_law
from omicferry.linear.recommended.fitter import Fitter, lent_shares
from omicferry.linear.recommended.joint import Lent
from omicferry.linear.recommended.lending import Loan, offer
from omicferry.linear.recommended.pooling import Member, Pool
from omicferry.linear.recommended.screening import Likeness, has_signal, rejected
from omicferry.linear.recommended.target import fit_target

CLEAR_HARM, CLEAR_LOSS = 2.5, 15.0  # in standard errors of the held-out loss, and in log-likelihood


class Verdict(NamedTuple):
    """On one source."""

    agreement: float
    used: bool = False
    weight: float = 0.0  # of a row, against one of the target's
    share: float = 0.0  # of the coefficients


class Outcome(NamedTuple):
    pool: Pool
    fit: Blend
    sources: dict[int, Verdict]  # by cohort code
    loans: dict[Any, Verdict]  # by the lender's name
    loss_change: tuple[float, float] = (0.0, 0.0)  # against the target alone, with its standard error


def fit_model(
    members: Sequence[Member],
    loans: dict[Any, Loan],
    pool_of: Callable[[Sequence[Member]], Pool],
    rescale: bool,
    workers: Workers,
) -> Outcome:
    """`members` are the target and then the sources with rows."""
    # 1. The target alone.
    target, *sources = members
    own_pool = pool_of([target])
    alone, _ = Fitter(own_pool, [], workers).fit()
    own_coef, gain = own_pool.in_own_units(alone.coef), _gain(own_pool.target, alone)

    # 2. Screen the sources. After a rejection the fit starts afresh, so that the source leaves no trace.
    verdicts = {source.code: Verdict(np.nan) for source in sources}
    sources = [source for source in sources if source.profile.features.spread[own_pool.layout.columns].any()]
    while True:
        pool = pool_of([target, *sources]) if sources else own_pool
        offers = {label: offer(loan, pool, target.profile, rescale) for label, loan in loans.items()}
        accepted = {label: found for label, found in offers.items() if found.accepted}
        fitter = Fitter(pool, list(accepted.values()), workers)
        if fitter.first is None:
            break
        agreement = fitter.first.agreement()
        for source, correlation in zip(sources, agreement.correlation[1:], strict=True):
            verdicts[source.code] = Verdict(correlation)
        likeness = Likeness.of(pool.cohorts[1:], pool.in_common_units(own_coef), gain)
        rejections = rejected(agreement, likeness, has_signal(fitter.first))
        if not rejections.any():
            break
        sources = [source for source, out in zip(sources, rejections, strict=True) if not out]
        del pool, fitter  # before their successors take as much memory again
    loan_verdicts = {label: Verdict(found.correlation) for label, found in offers.items()}
    unaided = Outcome(own_pool, alone, dict(verdicts), dict(loan_verdicts))
    if not (sources or accepted):
        return unaided

    # 3. Borrow from those that remain, unless that clearly does harm.
    fit, shares = fitter.fit()
    source_shares, loan_shares = np.split(shares, [len(sources)])
    for source, weight, share in zip(sources, fitter.row_weights, source_shares, strict=True):
        verdicts[source.code] = Verdict(verdicts[source.code].agreement, True, weight, share)
    for (label, found), share in zip(accepted.items(), loan_shares, strict=True):
        loan_verdicts[label] = Verdict(found.correlation, True, np.nan, share)
    return _unless_harmful(Outcome(pool, fit, verdicts, loan_verdicts), unaided)


def fit_lent(own_pool: Pool, pool: Pool, lent: Lent, codes: Sequence[int], workers: Workers) -> Outcome:
    """The same steps for one response of a panel, whose sources were screened and fitted with the others'.

    Both pools hold the target alone: in its own units, and in those that it shares with the sources.
    """
    alone, _ = Fitter(own_pool, [], workers).fit()
    dense = fit_target(pool.target, lent.prior)
    shares = lent_shares(lent.prior, dense, lent.parts * (lent.weights > 0))
    verdicts = {
        code: Verdict(agreement, bool(weight), weight, share)
        for code, agreement, weight, share in zip(codes, lent.agreement, lent.weights, shares, strict=True)
    }
    unused = {code: Verdict(verdict.agreement) for code, verdict in verdicts.items()}
    borrowed = Outcome(pool, unblended(dense, lent.strong), verdicts, {})
    return _unless_harmful(borrowed, Outcome(own_pool, alone, unused, {}))


def _unless_harmful(borrowed: Outcome, unaided: Outcome) -> Outcome:
    tested, ours = held_out_predictor(borrowed.pool.target, borrowed.fit)
    _, theirs = held_out_predictor(unaided.pool.target, unaided.fit)
    law = error_law(tested, theirs)
    change, error = mean_and_error(
        tested.losses(ours, law) - tested.losses(theirs, law), tested.weight, tested.donors
    )
    if change > CLEAR_HARM * error and change * borrowed.pool.target.size > CLEAR_LOSS:
        return unaided
    return borrowed._replace(loss_change=(change, error))


def _gain(target: Cohort, fit: Blend) -> float:
    """In held-out log-likelihood, over the fit without features."""
    tested, eta = held_out_predictor(target, fit)
    null_law = error_law(tested, tested.null_fit)
    law = error_law(tested, eta) if null_law.continuous else null_law
    null, ours = tested.losses(tested.null_fit, null_law), tested.losses(eta, law)
    return float(tested.weight @ (null - ours))


def held_out_predictor(target: Cohort, fit: Blend) -> tuple[Cohort, Floats]:
    """The target's tested rows, and their linear predictor from the folds that left them out."""
    tested = tested_rows(target)
    return tested, tested.with_constant(tested.held_out(fit.fold_coef))
