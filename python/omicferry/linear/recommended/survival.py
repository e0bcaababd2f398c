"""TransferSurvival: the recommended estimator for censored times."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from omicferry.core.arrays import Floats
from omicferry.core.checks import as_weights
from omicferry.core.errors import InputError, listing, warn
from omicferry.core.folds import count_units
from omicferry.data.outcomes import as_survival
from omicferry.data.survival import coarse_times, concordance, risk_group_curves
from omicferry.families import Cox, Family
from omicferry.linear.base import Training
from omicferry.linear.details import FitDetails
from omicferry.linear.recommended.base import RecommendedModel
from omicferry.linear.recommended.record import TargetRows

MIN_EVENTS = 2


class TransferSurvival(RecommendedModel):
    """`TransferRegressor`'s method for censored times: Cox regression, with a baseline hazard for each cohort.

    `y` has the columns time and event, or is scikit-survival's array. Ties are Efron's. The parameters and
    attributes are `TransferRegressor`'s, without `family` and `fit_intercept`. Coefficients are log hazard
    ratios, and `residuals_` are martingale residuals.

    Attributes
    ----------
    baseline_ : DataFrame
        The target's `cumulative_hazard` at each event `time`, for a row whose prediction is 0.
    coarse_baseline_ : DataFrame
        The same at round times. A model that was saved without its rows interpolates this.
    risk_curves_ : DataFrame
        At those times, the Kaplan-Meier `survival` of the target's rows in each `risk` group, by their
        out-of-fold predictions.
    """

    fit_intercept = True

    def __init__(
        self,
        target: Any = None,
        *,
        sources: Any = "detect",
        external: Any = None,
        penalty_factor: Any = None,
        standardize: bool = True,
        cv: Any = 5,
        clip: bool = True,
        random_state: Any = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self._store(locals())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    @property
    def outcome_family(self) -> Family:
        return Cox()

    def _read_response(self, y: Any, n_rows: int) -> Floats:
        return as_survival(y, n_rows)

    def _working_family(self, data: Training) -> Family:
        rows = data.rows_of(0)
        events = rows[data.y[rows, 1] > 0]
        if (count := count_units(len(events), data.groups_of(events))) < MIN_EVENTS:
            raise InputError(f"The target has {count} event. Cross-validation needs at least {MIN_EVENTS}.")
        return self.outcome_family

    def _record_rows(self, rows: TargetRows) -> None:
        super()._record_rows(rows)
        times, cumulative, _ = Cox().hazard(rows.y, rows.fitted, rows.weight)
        jumps, grid = np.diff(cumulative, prepend=0.0) > 0, coarse_times(times[-1])
        self.baseline_ = pd.DataFrame({"time": times[jumps], "cumulative_hazard": cumulative[jumps]})
        self.coarse_baseline_ = pd.DataFrame(
            {"time": grid, "cumulative_hazard": self._cumulative_hazard(grid)}
        )
        self.risk_curves_ = risk_group_curves(
            rows.y[rows.tested], rows.held_out[:, 0], rows.weight[rows.tested], grid
        )

    def fit_details(self) -> FitDetails:
        return replace(super().fit_details(), risk_curves=self.risk_curves_)

    def _cumulative_hazard(self, times: Floats) -> Floats:
        if (exact := vars(self).get("baseline_")) is None:
            return np.interp(times, self.coarse_baseline_.time, self.coarse_baseline_.cumulative_hazard)
        return np.append(0.0, exact.cumulative_hazard)[np.searchsorted(exact.time, times, "right")]

    def predict(self, X: Any, offset: Any = None) -> Floats:
        """The log hazard of target rows, relative to the average training row's. Higher is worse."""
        return self._linear_predictor(X, offset)

    def predict_survival(self, X: Any, times: Any, offset: Any = None) -> Floats:
        """Rows x times: the probability of no event by each time, given in the units of the training times.

        Past the target's follow-up nothing is known, and the result is NaN.
        """
        risk, times = Cox().mean(self.predict(X, offset)), pd.to_numeric(np.ravel(times), errors="coerce")
        if not (times >= 0).all():
            raise InputError("`times` must be numbers of at least 0.")
        if (late := times > (end := self.coarse_baseline_.time.max())).any():
            warn(f"The target's follow-up ends by {end:g}, so survival at {listing(times[late])} is unknown.")
        return np.exp(-np.outer(risk, np.where(late, np.nan, self._cumulative_hazard(times))))

    def score(self, X: Any, y: Any, sample_weight: Any = None, offset: Any = None) -> float:
        """Harrell's concordance: the share of comparable pairs in which the earlier event had the higher risk."""
        risk = self.predict(X, offset)
        weight = as_weights(sample_weight, len(risk))
        return float(concordance(as_survival(y, len(risk)), risk, weight[:, None])[0])

    def summary(self, level: float = 0.95, features: Any = None) -> pd.DataFrame:
        """`TransferRegressor.summary`'s table of log hazard ratios, then each `hazard_ratio` with its limits."""
        table = super().summary(level, features)
        with np.errstate(over="ignore"):
            ratios = np.exp(table[["estimate", "low", "high"]])
        return table.join(ratios.set_axis(["hazard_ratio", "hazard_low", "hazard_high"], axis=1))
