"""What the papers' estimators share: a penalised objective, its search, and the record of one fit."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from omicferry.core.arrays import Floats
from omicferry.core.checks import check_choice, check_range
from omicferry.core.errors import InputError, counted, warn
from omicferry.families import Family, Student, family_named
from omicferry.families.limits import MAX_DF
from omicferry.linear.base import LinearModel, Training, repeated_columns
from omicferry.linear.details import FitDetails

if TYPE_CHECKING:  # the solver loads with the first fit, so that a saved model predicts without numba
    from omicferry.solver.design import Objective
    from omicferry.solver.fit import Fit, Search

MIN_GIVEN_DF = 0.1


class PenalisedModel(LinearModel):
    """The papers' estimators, whose result is one penalised fit."""

    _family: ClassVar[str]
    alphas: Any = None
    df: float | None = None

    @property
    def outcome_family(self) -> Family:
        return family_named(self._family)

    def fit_details(self) -> FitDetails:
        return FitDetails(penalty_curve=vars(self).get("cv_results_"))  # a given `alpha` has no curve

    def _read_search(self) -> Search:
        from omicferry.solver.fit import Search

        check_choice("rule", self.rule, ("min", "1se"))
        check_range(0, tol=self.tol)
        check_range(1, max_iter=self.max_iter, whole=True)
        if self.alpha is not None:
            check_range(0, alpha=self.alpha)
        alphas = self.alphas
        if alphas is not None:
            alphas = np.asarray(alphas, dtype=float)
            if alphas.ndim != 1 or not len(alphas) or not (np.isfinite(alphas) & (alphas >= 0)).all():
                raise InputError("`alphas` must be a list of non-negative penalties.")
        return Search(self.alpha, alphas, self.rule, self.tol, self.max_iter)

    def _read_objective(self, data: Training) -> Objective:
        """The settings as an objective, in which unusable features have an infinite penalty."""
        from omicferry.solver.columns import column_range
        from omicferry.solver.design import Objective

        check_range(0, 1, l1_ratio=self.l1_ratio)
        if self.df is not None:
            check_range(MIN_GIVEN_DF, MAX_DF, df=self.df)
        factor = self._read_penalty_factor(data.features)
        self.feature_range_ = low, high = np.array(column_range(data.X, data.rows_of(0)))
        constant = (low == high) & (self.fit_intercept | (low == 0))
        repeated = np.zeros(len(factor), bool)
        if self.l1_ratio == 1:  # any split between twins is a lasso solution; give it all to one
            repeated = repeated_columns(data.X, np.where(constant, np.inf, factor))
        self._note_unused(data.features, constant, repeated)
        factor[constant | repeated] = np.inf
        return Objective(
            self.outcome_family, self.df, self.l1_ratio, factor, self.standardize, self.fit_intercept
        )

    def _record_coefficients(self, coef: Floats, intercept: float, n_unconverged: int) -> None:
        self.coef_, self.intercept_ = coef, float(intercept)
        if n_unconverged:
            warn(
                f"The iteration cap was hit in {counted(n_unconverged, 'solve')}. "
                "Raise `max_iter`, or use a larger `alpha`.",
                ConvergenceWarning,
            )

    def _record_fit(self, fit: Fit, residuals: Floats) -> None:
        self.alpha_, self.n_iter_, self.residuals_ = fit.alpha, fit.n_steps, residuals
        if self.outcome_family.heavy_tailed:
            self.scale_, self.df_ = fit.scale, fit.df
            noise = Student(fit.scale, fit.df)
            self.weights_ = noise.tau(residuals)
        if (path := fit.validation) is not None:
            self.alphas_, self.coef_path_ = path.alphas, path.coef
            self.alpha_min_, self.alpha_1se_ = path.alpha_min, path.alpha_1se
            self.cv_results_ = pd.DataFrame(
                {
                    "alpha": path.alphas,
                    "loss": path.loss,
                    "std_error": path.std_error,
                    "n_nonzero": np.count_nonzero(path.coef, axis=1),
                }
            )

    def predict(self, X: Any, offset: Any = None) -> Floats:
        """Predict the response of target rows. An `offset` is added if given."""
        return self._linear_predictor(X, offset)
