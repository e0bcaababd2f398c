"""TransferRegressor: the estimator to reach for first, for a continuous or count response."""

from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score

from omicferry.core.arrays import Floats
from omicferry.core.checks import as_weights, check_choice, check_range, select_features
from omicferry.core.errors import InputError, one_warning_per_cause
from omicferry.core.names import only
from omicferry.families import FAMILIES, REGRESSION_FAMILIES, Family, Gaussian
from omicferry.families.base import Spread
from omicferry.linear.base import Training
from omicferry.linear.details import FitDetails
from omicferry.linear.recommended import panel
from omicferry.linear.recommended.base import RecommendedModel
from omicferry.linear.recommended.panel_fitter import PanelFitter
from omicferry.linear.recommended.record import TargetRows
from omicferry.linear.recommended.shared import SharedFeatures
from omicferry.solver.noise import is_lumped


class TransferRegressor(RegressorMixin, RecommendedModel):
    """A linear model for a small target cohort that borrows from sources as far as they help.

    Each cohort's coefficients are a shared part plus its own deviation, and the marginal likelihood of all
    cohorts says how large each is. A sparse fit is mixed in if the target's held-out rows clearly favour it.
    `X` may have missing cells and, as a data frame, columns of labels. A table `y` is a panel of responses, in
    which NaN leaves a row out of that response.

    Parameters
    ----------
    target : label, optional
        The value of `sample_domain` to build the model for. With neither, every row is the target's.
    family : {"t", "gaussian", "poisson"}
        The error law. "t" resists outliers, and costs little when there are none.
    sources : "detect" or list of labels
        The sources to consider. Each is still weighed by its usefulness.
    external : dict, optional
        Sources that lend only coefficients, by name. Each is a fitted linear model of omicferry or
        scikit-learn, or coefficients by feature name: a dict, a series, or a table with a column `estimate`.
    penalty_factor : array or dict, optional
        Multiplies each feature's penalty. 0 leaves a covariate unpenalised; infinity leaves it out. The name
        of a column of labels stands for all its levels.
    standardize : bool
        Convert a source that is in other units to the target's. If false, all cohorts must share their units.
    fit_intercept : bool
        Fit an intercept for each cohort.
    cv : int, splitter or list of (train, test) positions
        The folds of the target's rows.
    clip : bool
        In `predict`, limit each feature to the range of the cohorts used, widened by its width on either side.
    random_state, n_jobs, progress
        The seed, the number of threads (for a panel, of processes), and whether to show a progress bar.

    Attributes
    ----------
    coef_, intercept_, terms_, selected_features_, unused_features_
        The model, in the target's own units. `terms_` names the coefficients.
    sources_, source_report_
        The sources used. By source: `rows`; `agreement`, its correlation with what the others predict for it;
        the `weight` of its rows against the target's; its `share` of the model; `used` and `reason`.
    loss_change_, loss_change_error_ : float
        What the sources did to the out-of-fold loss, and its standard error. The same rows tuned the
        model, so this flatters it; `compare` gives an unbiased test.
    member_weights_ : dict
        The weights of the hierarchical fit and of the two sparse ones.
    responses_, models_
        A panel's response names, and a single-response model for each. Its `coef_` has a row for each, and its
        `source_report_` a column `response`.
    residuals_, weights_, scale_, df_
        The target rows' residuals (NaN for sources). For t errors, also their weights and the error law,
        from out-of-fold residuals; an outlier's weight is near 0.
    """

    by_response_: list[dict[str, Any]]

    def __init__(
        self,
        target: Any = None,
        family: str = "t",
        *,
        sources: Any = "detect",
        external: Any = None,
        penalty_factor: Any = None,
        standardize: bool = True,
        fit_intercept: bool = True,
        cv: Any = 5,
        clip: bool = True,
        random_state: Any = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self._store(locals())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = (
            self.family in REGRESSION_FAMILIES and self.outcome_family.non_negative
        )
        tags.target_tags.multi_output = not tags.target_tags.positive_only  # its check draws negative values
        return tags

    @property
    def outcome_family(self) -> Family:
        check_choice("family", self.family, REGRESSION_FAMILIES)
        return FAMILIES[self.family]

    def _read_response(self, y: Any, n_rows: int) -> Floats:
        if not panel.is_panel(y):
            return super()._read_response(y, n_rows)
        self.responses_, Y = panel.read_panel(y, n_rows)
        return Y

    @property
    def _is_panel(self) -> bool:
        return "responses_" in vars(self)

    def _check_training(self, data: Training, where: str) -> None:
        if self._is_panel:
            panel.check_panel(data, self.responses_, self.outcome_family)
        else:
            super()._check_training(data, where)

    def _fit(self, data: Training, shared: SharedFeatures, seed: int) -> None:
        if not self._is_panel:
            super()._fit(data, shared, seed)
            return
        if self.external is not None:
            raise InputError("`external` coefficients belong to one response, so a panel cannot borrow them.")

        fitter = PanelFitter(self._without_responses(), self.responses_, data, shared, seed)
        with one_warning_per_cause():
            self.__dict__.update(panel.gathered(self.responses_, data.X.shape[1], fitter.fit()))
        self.target_table_ = shared.target_table

    def _without_responses(self) -> Self:
        model = copy(self)
        for name in panel.PANEL_ONLY:
            model.__dict__.pop(name, None)
        return model

    @property
    def models_(self) -> list[Self]:
        """A panel's single-response models, in the order of `responses_`."""
        models = [self._without_responses() for _ in self.responses_]
        for model, fitted in zip(models, panel.scattered(self.__dict__), strict=True):
            model.__dict__.update(fitted)
            if "target_rows_" in fitted:
                model._record_rows(model.target_rows_)
        return models

    def _summary_sets(self) -> pd.Index | None:
        return pd.Index(self.responses_, name="response") if self._is_panel else None

    def _estimates(self) -> pd.DataFrame:
        if self._is_panel and "estimates_" not in vars(self):
            self.estimates_ = pd.concat([model._estimates() for model in self.models_], ignore_index=True)
        return super()._estimates()

    def to_store(self, rows: bool) -> Self:
        model = super().to_store(rows)
        if self._is_panel and not rows:
            model.by_response_ = [only(panel.OWN_SUMMARIES, own) for own in self.by_response_]
        return model

    def fit_details(self) -> FitDetails:
        details = super().fit_details()
        if not self._is_panel:
            return details
        return replace(
            details,
            sources=panel.overall_report(self.source_report_, len(self.responses_)),
            outputs=self._summary_sets(),
            selected_by_output=[model.selected_features_ for model in self.models_],
            sources_by_output=self.source_report_,
        )

    def _working_family(self, data: Training) -> Family:
        rows, family = data.rows_of(0), self.outcome_family
        return Gaussian() if family.heavy_tailed and is_lumped(data.y[rows], data.weight[rows]) else family

    def _record_rows(self, rows: TargetRows) -> None:
        super()._record_rows(rows)
        family, y, weight = rows.family, rows.y[rows.tested], rows.weight[rows.tested]
        self.spread_ = family.spread(y, rows.held_out, weight)
        if self.outcome_family.heavy_tailed:
            self.scale_, self.df_, self.weights_ = family.scale, family.df, np.full(rows.n_study_rows, np.nan)
            self.weights_[rows.positions[rows.tested]] = family.curvature(y, rows.held_out, weight)

    def predict(self, X: Any, offset: Any = None) -> Floats:
        """Predict the mean response of target rows. A model that was fitted with an `offset` needs one."""
        return self.outcome_family.mean(self._linear_predictor(X, offset))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R squared. A panel's is the mean over its responses, each on the rows that have it."""
        if not self._is_panel:
            return super().score(X, y, sample_weight)
        predicted = self.predict(X)
        _, Y = panel.read_panel(select_features(y, np.array(self.responses_, object)), len(predicted))
        weight = as_weights(sample_weight, len(Y))
        scores = [
            r2_score(values[seen], ours[seen], sample_weight=weight[seen])
            for values, ours, seen in zip(Y.T, predicted.T, ~np.isnan(Y.T), strict=True)
            if seen.sum() > 1
        ]
        return float(np.mean(scores))

    def predict_interval(self, X: Any, level: float = 0.9, offset: Any = None) -> Floats:
        """Limits that hold a new row's response with probability `level`: rows x 2, or rows x responses x 2.

        They come from the target's out-of-fold residuals, so they include the model's own error.
        """
        check_range(0.001, 0.999999, level=level)
        mean, tail = self.predict(X, offset), (1 - level) / 2
        if self._is_panel:
            return np.stack(
                [
                    self._limits(own, fitted["spread_"], tail)
                    for own, fitted in zip(mean.T, self.by_response_, strict=True)
                ],
                axis=1,
            )
        if "spread_" not in vars(self):
            raise InputError("This model was saved without its prediction error. Fit it again.")
        return self._limits(mean, self.spread_, tail)

    def _limits(self, mean: Floats, spread: Spread, tail: float) -> Floats:
        return np.column_stack([self.outcome_family.quantile(mean, spread, at) for at in (tail, 1 - tail)])
