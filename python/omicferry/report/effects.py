"""The tables behind a fitted model's figures of effects. R draws from them too, so no Matplotlib is needed."""

from typing import Any

import numpy as np
import pandas as pd

from omicferry.core.arrays import Floats
from omicferry.core.errors import InputError
from omicferry.linear.base import is_fitted_linear

N_FOREST_ROWS = 12
INTERVAL = ["estimate", "low", "high"]


def nothing_to_plot(model: Any, what: str) -> InputError:
    return InputError(f"This {type(model).__name__} has no {what} to plot.")


def effects_across_range(model: Any) -> Floats:
    """Outputs x features: the change in prediction across each feature's training range."""
    return np.atleast_2d(model.coef_) * np.ptp(model.feature_range_, axis=0)


def forest_table(model: Any, features: Any = None) -> pd.DataFrame:
    """`summary`'s rows, as ratios if the family has them. By default, for the selected and largest features."""
    if not is_fitted_linear(model) or model.fit_details().summarise is None:
        raise nothing_to_plot(model, "intervals")
    table = model.summary(features=features)[[*INTERVAL, "p_value", "q_value"]].dropna()
    if features is None:
        table = table.iloc[_leading_rows(model, table.index.get_level_values("feature"))]
    if (ratio := model.outcome_family.ratio_name) is None:
        return table
    with np.errstate(over="ignore"):
        return table.assign(**np.exp(table[INTERVAL])).rename(columns={"estimate": ratio})


def _leading_rows(model: Any, features: pd.Index) -> np.ndarray:
    """The places of the selected `features`, and then of the largest, in their own order."""
    size = pd.Series(np.abs(effects_across_range(model)).max(axis=0), model.terms_)[features].to_numpy()
    selected_first = np.lexsort((-size, ~features.isin(model.selected_features_)))
    return np.sort(selected_first[:N_FOREST_ROWS])
