"""The method's outcome in the user's own units: what it says of the target's rows, and of each source."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from omicferry.core.arrays import Floats, Ints, Mask
from omicferry.core.checks import as_matrix
from omicferry.families import Family
from omicferry.linear.base import Training
from omicferry.linear.cohorts import source_report
from omicferry.linear.profiles import Features
from omicferry.linear.recommended.cohort import Cohort
from omicferry.linear.recommended.inference import Evidence
from omicferry.linear.recommended.level import intercept_shift
from omicferry.linear.recommended.method import Outcome, Verdict, held_out_predictor
from omicferry.linear.recommended.pooling import Member
from omicferry.linear.recommended.shared import SharedFeatures
from omicferry.solver.noise import with_noise

# Residuals count in full up to here, so that the intercept gives a skewed response's mean.
OUTLIER_SCALES = 5.0
MIN_ROWS_PER_TERM = 3  # with fewer, a t likelihood can collapse onto an exact fit to some rows


@dataclass(frozen=True)
class TargetRows:
    """Linear predictors include the offset. `family` has the error law of the held-out residuals."""

    family: Family
    positions: Ints  # in the study
    n_study_rows: int
    table: Floats | None  # the target's features; a panel holds them once for all its responses
    table_rows: Ints
    y: Floats
    weight: Floats
    donors: Ints
    coef: Floats  # features x outputs
    intercept: Floats
    fitted: Floats
    tested: Mask
    held_out: Floats  # of the tested rows
    fold_coef: Floats  # the folds' mean
    controls: Ints
    n_free: int
    centred: bool
    plain: bool  # maximum likelihood on one cohort, whose own residuals need no holding out

    @classmethod
    def of(cls, data: Training, members: Sequence[Member], outcome: Outcome, shared: SharedFeatures) -> Self:
        """`members` are the target and the sources that were used."""
        profile = members[0].profile
        pool, fit, rows = outcome.pool, outcome.fit, profile.rows
        target, model, features = pool.target, pool.target.model, profile.features
        family, y, weight, offset = model.family, data.y[rows], data.weight[rows], data.offset[rows, None]
        tested, centre = target.tested, model.fit_intercept * features.center
        shift = model.fit_intercept * profile.response_center
        held_out = held_out_predictor(target, fit)[1] * pool.response_unit + shift + offset[tested]
        family = with_noise(family, y[tested], held_out[:, 0], weight[tested])
        plain = bool(
            model.free.all() and not any(v.used for v in (*outcome.sources.values(), *outcome.loans.values()))
        )
        linear = target.X @ fit.coef * pool.response_unit + offset
        constant = model.constant(y, linear, weight)
        if family.heavy_tailed and plain and target.size > MIN_ROWS_PER_TERM * len(model.free) > 0:
            common, level = _student_likelihood(target)
            fit = fit._replace(coef=common)
            linear, constant = (
                target.X @ common * pool.response_unit + offset,
                level * pool.response_unit + shift,
            )
        elif family.heavy_tailed and model.fit_intercept:
            limit = OUTLIER_SCALES * family.scale
            constant += np.average((y - linear[:, 0] - constant).clip(-limit, limit), weights=weight)
        coef, free = pool.in_own_units(fit.coef), model.free[fit.strong]
        if family.categorical and family.n_outputs == 1 and model.fit_intercept:
            constant = constant + intercept_shift(data, members[0], members[1:], model, coef)
        return cls(
            family=family,
            positions=rows,
            n_study_rows=len(data.y),
            table=shared.target_table,
            table_rows=np.searchsorted(shared.rows[0], rows),
            y=y,
            weight=weight,
            donors=data.donors[rows],
            coef=coef,
            intercept=constant - centre @ coef,
            fitted=linear + constant,
            tested=tested,
            held_out=held_out,
            fold_coef=pool.in_own_units(fit.fold_coef.mean(axis=0)),
            controls=pool.layout.columns[
                fit.strong[np.lexsort((-np.abs(fit.coef[fit.strong]).max(axis=1), ~free))]
            ],
            n_free=int(free.sum()),
            centred=model.fit_intercept,
            plain=plain,
        )

    def evidence(self) -> list[Evidence]:
        rows, eta, coef = self.tested, self.held_out, self.fold_coef
        if self.plain:
            rows, eta, coef = np.ones(len(self.y), bool), self.fitted, self.coef
        assert self.table is not None
        features = Features.of(self.table, self.table_rows, self.weight)
        X = features.X if self.centred else features.X + features.center
        found = [
            Evidence.of(X[rows], scores, coef, self.controls, self.n_free, self.donors[rows], self.centred)
            for scores in self.family.scores(self.y[rows], eta, self.weight[rows])
        ]
        if not self.plain:
            return found
        n_fitted = self.n_free + self.centred
        return [
            replace(part, dispersion=part.dispersion * part.n_rows / max(part.n_rows - n_fitted, 1))
            for part in found
        ]


def _student_likelihood(target: Cohort) -> tuple[Floats, Floats]:
    """The coefficients and intercept of plain t regression."""
    from omicferry.solver.design import Objective, Sample
    from omicferry.solver.fit import Search, fit_penalised

    X, model = as_matrix(target.X), target.model
    sample = Sample(X, np.arange(len(X)), target.y, target.weight, np.zeros(len(X)))
    fit = fit_penalised(sample, Objective(model.family, fit_intercept=model.fit_intercept), Search(0.0), None)
    return fit.coef[:, None], fit.intercepts


def _in_words(verdict: Verdict) -> str:
    if verdict.used:
        return f"supplies {verdict.share:.0%} of the model"
    return "has no varying feature in common" if np.isnan(verdict.agreement) else "does not help the target"


def source_table(data: Training, reasons: dict[int, str], outcome: Outcome) -> pd.DataFrame:
    """A row for every source with rows, and then for every lender of coefficients."""
    verdicts = {code: Verdict(np.nan) for code in reasons} | outcome.sources
    table = source_report(
        data,
        [code for code, verdict in verdicts.items() if verdict.used],
        {code: _in_words(verdict) for code, verdict in verdicts.items()} | reasons,
        agreement={code: verdict.agreement for code, verdict in verdicts.items()},
        weight={code: verdict.weight for code, verdict in verdicts.items()},
        share={code: verdict.share for code, verdict in verdicts.items()},
    )
    for label, verdict in outcome.loans.items():
        row = {"source": label, "rows": 0, "reason": f"lends coefficients only; {_in_words(verdict)}"}
        table.loc[len(table)] = row | verdict._asdict()
    return table.astype({"source": object, "rows": int, "used": bool, "reason": object})
