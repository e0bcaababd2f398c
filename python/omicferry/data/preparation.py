"""Transforms of a file's columns, and the record by which a saved model repeats them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from omicferry.core.arrays import Floats
from omicferry.core.checks import as_matrix, select_features
from omicferry.core.errors import InputError, counted, warn
from omicferry.data.missing import MAX_MISSING, fill

MIN_FEATURES_TO_JUDGE_SCALE = 20
MIN_TOTAL = 1e-300  # so that a row of zeros stays zero
TRANSFORMS = ("none", "log2", "log-cpm")


def transformed(
    table: pd.DataFrame, transform: str, measured: list[str], responses: Any = ()
) -> pd.DataFrame:
    """The table with log2(x + 1) of the `measured` columns, or of their counts per million in each row.

    `responses` are treated alike, but add nothing to a row's total, which prediction must do without them.
    """
    columns = [*measured, *responses]
    values = as_matrix(select_features(table, columns), allow_missing=True)
    if (negative := values < 0).any():
        i, j = np.unravel_index(negative.argmax(), values.shape)
        raise InputError(
            f"`transform` {transform} needs values of at least 0, but {columns[j]!r} is {values[i, j]:g} in "
            f"sample {table.index[i]}. The data may be on a log scale already."
        )
    if transform == "log-cpm":
        totals = np.nansum(values[:, : len(measured)], axis=1, keepdims=True)
        values = values * (1e6 / np.maximum(totals, MIN_TOTAL))
    logged = pd.DataFrame(np.log2(values + 1), table.index, columns, copy=False)
    return pd.concat([table.drop(columns=columns), logged], axis=1)


@dataclass
class Preparation:
    """What was done to a file's columns before a fit, so that prediction can do the same."""

    response: str
    transform: str
    measured: list[str]  # the columns that the transform reads
    features: list[str]
    means: Floats  # NaN for a column of labels, which is passed on as it is

    def apply(self, X: Any) -> pd.DataFrame:
        if not isinstance(X, pd.DataFrame):
            X = pd.DataFrame(as_matrix(X, allow_missing=True))
            if X.shape[1] != len(self.features):
                raise InputError(
                    f"The model has {len(self.features):,} features, but `X` has {X.shape[1]:,}."
                )
            X.columns = self.features
        given, labelled = select_features(X, self.features), np.isnan(self.means)
        if labelled.all():
            return given
        names, means = pd.Index(self.features)[~labelled], self.means[~labelled]
        values = as_matrix(given.loc[:, ~labelled], allow_missing=True)
        if self.measured:
            logged = as_matrix(transformed(X, self.transform, self.measured)[names], allow_missing=True)
            self._refuse_logged(values, logged, means)
            values = logged
        if (missing := np.isnan(values)).any():
            sparse = (missing.mean(axis=1) > MAX_MISSING).sum()
            warn(
                f"Imputed {counted(missing.sum(), 'missing cell')} with the training means."
                + (f" {counted(sparse, 'row')} lacked over 20% of the features." if sparse else "")
            )
        filled = pd.DataFrame(fill(values, means), X.index, names, copy=False)
        return pd.concat([given.loc[:, labelled], filled], axis=1) if labelled.any() else filled

    def _refuse_logged(self, given: Floats, logged: Floats, means: Floats) -> None:
        before, after = (np.nanmedian(np.abs(form - means)) for form in (given, logged))
        if len(means) >= MIN_FEATURES_TO_JUDGE_SCALE and 2 * before < after:
            raise InputError(
                f"These values seem to be logged already, but the model applies {self.transform} itself. "
                "Give it data as they were given to omicferry fit."
            )
