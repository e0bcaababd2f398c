"""Trans-PNLR and Trans-PtLR: the transfer estimators of Pan et al. (2025)."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import RegressorMixin

from omicferry.core.checks import as_seed, check_range
from omicferry.core.folds import count_units
from omicferry.core.moments import coarse_range
from omicferry.core.parallel import Workers
from omicferry.families.limits import MAX_DF
from omicferry.linear.cohorts import screen_sources, source_report
from omicferry.linear.details import FitDetails, LossChange
from omicferry.linear.pan.algorithms import Fitter, loss_changes, transfer
from omicferry.linear.pan.base import PenalisedModel
from omicferry.linear.pan.rescaling import in_target_units, trusted_range
from omicferry.linear.profiles import Profile, warn_of_wild_cells
from omicferry.linear.units import conversion
from omicferry.solver.noise import is_lumped

MIN_ROWS_TO_DETECT = 8


class TransPNLR(RegressorMixin, PenalisedModel):
    """Three-step transfer for the lasso with normal errors (Algorithms 2 and 3 of Pan et al. 2025).

    Parameters
    ----------
    target : label, optional
        The value of `sample_domain` to build the model for. With neither, every row is the target's.
    sources : "detect", "all" or list of labels
        Use the sources that lower the target's held-out loss, all of them, or those named.
    threshold : float
        Detection keeps a source whose loss change is below this many standard errors.
    standardize : bool
        Convert a source that is in other units to the target's, and penalise on the scale of unit
        variance. If false, all cohorts must share their units. Their means may differ either way.
    n_jobs : int, optional
        Threads over independent fits. The result does not depend on it.
    progress : bool, optional
        Show a progress bar. By default one appears for long work in a terminal. The other parameters are
        `PNLR`'s, and apply to every step.

    Attributes
    ----------
    sources_ : list
        The labels of the sources used.
    source_report_ : DataFrame
        For each source: `rows`, `loss_change` (negative if it helped), `std_error`, `used` and `reason`.
    coef_, intercept_, alpha_, cv_results_, residuals_
        As in `PNLR`, for the joint fit. Rows that it did not use have a NaN residual.
    """

    __metadata_request__fit: ClassVar = {"sample_domain": True, "groups": True}
    _family = "gaussian"

    def __init__(
        self,
        target: Any = None,
        sources: Any = "detect",
        *,
        threshold: float = 0.1,
        alpha: float | None = None,
        rule: str = "min",
        l1_ratio: float = 1.0,
        penalty_factor: Any = None,
        standardize: bool = True,
        fit_intercept: bool = True,
        cv: Any = 5,
        clip: bool = True,
        tol: float = 1e-10,
        max_iter: int = 1000,
        random_state: Any = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self._store(locals())

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        sample_domain: Any = None,
        groups: Any = None,
        offset: Any = None,
    ) -> Self:
        """Fit to stacked cohorts, labelled by `sample_domain`. A `groups` value never crosses a split."""
        search = self._read_search()
        check_range(-np.inf, threshold=self.threshold)
        data = self._read_training(X, y, sample_domain, groups, sample_weight, offset)
        objective = self._read_objective(data)
        candidates, reasons = screen_sources(data, self.sources, objective.family)
        target, *others = (
            Profile.of(data, data.rows_of(code), objective.family) for code in (0, *candidates)
        )
        warn_of_wild_cells([target, *others], data.features)
        lenders = {
            code: (source, conversion(target, source, self.standardize))
            for code, source in zip(candidates, others, strict=True)
        }
        if objective.df is None and is_lumped(data.y[target.rows], data.weight[target.rows]):
            objective = replace(objective, df=MAX_DF)  # later steps fit residuals, which hide the ties
        data = in_target_units(data, target, lenders, self.fit_intercept)
        origin = target.features.center if self.fit_intercept else np.zeros(len(data.features))
        fit = Fitter(data, objective, search, as_seed(self.random_state))

        with Workers(self.n_jobs, self.progress, f"Fitting {type(self).__name__}") as workers:
            used, changes = self._choose(fit, candidates, reasons, workers)
            source_rows = [data.rows_of(code) for code in used]
            joint, rows, response = transfer(fit, data.rows_of(0), source_rows, workers.map, final=True)

        residuals = np.full(len(data.y), np.nan)
        intercepts = joint.intercepts[np.searchsorted([0, *used], data.cohort[rows])]
        residuals[rows] = response - fit.linear(rows, joint.coef) - intercepts
        self._record_fit(joint, residuals)
        self._record_coefficients(joint.coef, joint.intercepts[0] - origin @ joint.coef, sum(fit.unconverged))
        self.feature_range_ = coarse_range(trusted_range(target, [lenders[code] for code in used]))
        self.sources_ = [data.labels[code] for code in used]
        self.source_report_ = source_report(
            data,
            used,
            reasons,
            loss_change={code: found.change for code, found in changes.items()},
            std_error={code: found.std_error for code, found in changes.items()},
        )
        return self

    def fit_details(self) -> FitDetails:
        report, change = self.source_report_, None
        if np.isfinite(changes := report.loss_change.to_numpy()).any():
            best = np.nanargmin(changes)
            change = LossChange(changes[best], report.std_error.iat[best], report.source.iat[best])
        return replace(super().fit_details(), target=self.target, sources=report, loss_change=change)

    def _choose(
        self, fit: Fitter, sources: list[int], reasons: dict[int, str], workers: Workers
    ) -> tuple[list[int], dict[int, LossChange]]:
        """The sources to use and their loss changes. Adds each decision to `reasons`."""
        target = fit.data.rows_of(0)
        if not (isinstance(self.sources, str) and self.sources == "detect" and sources):
            reasons.update(dict.fromkeys(sources, "asked for"))
            return sources, {}
        if count_units(len(target), fit.data.groups_of(target)) < MIN_ROWS_TO_DETECT:
            reasons.update(
                dict.fromkeys(sources, f"the target has fewer than {MIN_ROWS_TO_DETECT} rows to test on")
            )
            return [], {}
        source_rows = [fit.data.rows_of(code) for code in sources]
        changes = dict(zip(sources, loss_changes(fit, source_rows, workers.map), strict=True))
        used = [code for code, found in changes.items() if found.change < self.threshold * found.std_error]
        for code, found in changes.items():
            kept = "lowered the held-out loss" if found.change < 0 else "within the threshold"
            reasons[code] = kept if code in used else "did not lower the held-out loss"
        return used, changes


class TransPtLR(TransPNLR):
    """Three-step transfer with Student-t errors: `TransPNLR` with `PtLR` at every step.

    Parameters
    ----------
    df : float, optional
        The degrees of freedom. By default each step estimates its own. The other parameters are
        `TransPNLR`'s.

    Attributes
    ----------
    scale_, df_, weights_
        As in `PtLR`, for the joint fit. Rows that it did not use have a NaN weight.
    """

    _family = "t"

    def __init__(
        self,
        target: Any = None,
        sources: Any = "detect",
        *,
        df: float | None = None,
        threshold: float = 0.1,
        alpha: float | None = None,
        rule: str = "min",
        l1_ratio: float = 1.0,
        penalty_factor: Any = None,
        standardize: bool = True,
        fit_intercept: bool = True,
        cv: Any = 5,
        clip: bool = True,
        tol: float = 1e-10,
        max_iter: int = 1000,
        random_state: Any = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self._store(locals())
