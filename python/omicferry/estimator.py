"""The base of every estimator: features are learnt at fit and matched by name afterwards."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from omicferry.arrays import Floats
from omicferry.checks import as_matrix, column_names, name_or_number, select_features
from omicferry.errors import InputError


class Estimator(BaseEstimator):
    def _store(self, arguments: dict[str, Any]) -> None:
        """Keep the constructor's arguments unchanged under their own names, as scikit-learn requires."""
        self.__dict__.update((name, value) for name, value in arguments.items() if name != "self")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _learn_features(self, X: Any, y: Any) -> Floats:
        """Forget any earlier fit, and record the features of `X`."""
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        for fitted in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, fitted)
        names, matrix = column_names(X), as_matrix(X)
        self.n_features_in_ = matrix.shape[1]
        if names is not None:
            self.feature_names_in_ = names
        return matrix

    @property
    def _feature_labels(self) -> np.ndarray:
        return name_or_number(getattr(self, "feature_names_in_", None), self.n_features_in_)

    def _match_features(self, X: Any) -> Floats:
        check_is_fitted(self)
        if hasattr(self, "preparation_"):  # a model from the command line takes files as they were at fit
            X = self.preparation_.apply(X)
        matrix = as_matrix(select_features(X, getattr(self, "feature_names_in_", None)))
        if matrix.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {matrix.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return matrix
