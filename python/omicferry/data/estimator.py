"""The base of every estimator: features are learnt at fit and matched by name afterwards."""

from copy import copy
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, is_classifier
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted

from omicferry.core.arrays import Floats, Ints
from omicferry.core.checks import (
    as_column,
    as_matrix,
    check_aligned,
    check_apart,
    check_complete,
    column_names,
    name_or_number,
    names_in,
    select_features,
)
from omicferry.core.errors import InputError, counted, listing, warn
from omicferry.core.moments import coarse_range
from omicferry.data.categories import Coding
from omicferry.data.leaks import warn_of_other_outcomes
from omicferry.data.outcomes import is_clinical_outcome
from omicferry.data.preparation import Preparation

MAX_CLASSES = 50


class Estimator(BaseEstimator):
    feature_range_: Floats
    _takes_tables: ClassVar = False  # with missing cells and columns of labels

    def _store(self, arguments: dict[str, Any]) -> None:
        """Keep the constructor's arguments unchanged under their own names, as scikit-learn requires."""
        self.__dict__.update((name, value) for name, value in arguments.items() if name != "self")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse, tags.input_tags.allow_nan = True, self._takes_tables
        return tags

    def _learn_features(self, X: Any, y: Any, **by_row: Any) -> Floats:
        """Forget any earlier fit, and record the features of `X`."""
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        check_aligned(X, y=y, **by_row)
        check_apart(X, y)
        is_clinical = is_clinical_outcome(y) or (is_classifier(self) and isinstance(y, pd.Series))
        if (names := column_names(X)) is not None and is_clinical:
            warn_of_other_outcomes(names, names_in(self.get_params(deep=False).get("penalty_factor")))
        for fitted in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, fitted)
        if names is not None:
            self.feature_names_in_ = names
            if self._takes_tables and (coding := Coding.learn(X)):
                self.coding_, X = coding, coding.apply(X)
        matrix = as_matrix(X, allow_missing=self._takes_tables)
        self.n_features_in_ = matrix.shape[1] if names is None else len(names)
        return matrix

    @property
    def coding(self) -> Coding | None:
        return vars(self).get("coding_")

    def to_store(self, rows: bool) -> Self:
        """A copy to save. Without `rows`, summaries stand in for the attributes that describe single samples."""
        model = copy(self)
        if not rows:
            model.feature_range_ = coarse_range(self.feature_range_)
        return model

    @property
    def _feature_labels(self) -> np.ndarray:
        """The names of the model's terms: its features, with a column of labels as its levels."""
        names = name_or_number(getattr(self, "feature_names_in_", None), self.n_features_in_)
        return names if self.coding is None else self.coding.terms(names)

    @property
    def preparation(self) -> Preparation | None:
        """What the command line did to a file's columns before this fit, if it made the model."""
        return vars(self).get("preparation_")

    def _limited(self, X: Floats, used: Ints) -> Floats:
        """The `used` columns, kept within the training range widened by its own width on either side."""
        values = X[:, used]
        if not self.clip:
            return values
        low, high = self.feature_range_[:, used]
        limited = np.clip(values, 2 * low - high, 2 * high - low)
        if (changed := (np.abs(limited - values) > 0).any(axis=0)).any():
            warn(
                f"Values far outside the training range were limited in {counted(changed.sum(), 'feature')}: "
                f"{listing(self._feature_labels[used[changed]])}."
            )
        return limited

    def _match_features(self, X: Any) -> Floats:
        check_is_fitted(self)
        if isinstance(X, pd.Series) and X.index.inferred_type == "string":  # one row of a table
            X = X.to_frame().T.infer_objects()
        if self.preparation is not None:
            X = self.preparation.apply(X)
        X = select_features(X, getattr(self, "feature_names_in_", None))
        if self.coding is not None:
            if column_names(X) is None:
                raise InputError(
                    f"`X` must have named columns, as {listing(self.coding.levels)} holds labels."
                )
            return as_matrix(self.coding.apply(X), allow_missing=True)
        matrix = as_matrix(X, allow_missing=self._takes_tables)
        if matrix.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {matrix.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return matrix


class Classifier(ClassifierMixin):
    """Classes under any labels. `decision_function` gives the second one's log odds, or else each one's logit."""

    _takes_many_classes: ClassVar = False

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self._takes_many_classes
        return tags

    def _read_response(self, y: Any, n_rows: int) -> Floats:
        labels = as_column("y", y, n_rows)
        check_complete("y", pd.isna(labels), "NaN or missing")
        if labels.dtype == object:
            labels = pd.Series(labels).infer_objects().to_numpy()
        kind = type_of_target(labels, input_name="y")
        if kind not in ("binary", "multiclass"):
            raise InputError(f"`y` must hold classes, but it is {kind}. Unknown label type.")
        if kind == "multiclass" and not self._takes_many_classes:
            raise InputError("Only binary classification is supported, but `y` has more classes.")
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError(f"`y` has one class, {self.classes_[0]}, so there is nothing to predict.")
        if len(self.classes_) > MAX_CLASSES:
            raise InputError(
                f"`y` has {len(self.classes_):,} different labels, such as {listing(self.classes_, 3)}. "
                f"A classifier takes at most {MAX_CLASSES}."
            )
        return codes.astype(float)

    def _logits(self, X: Any, **extra: Any) -> Floats:
        scores = self.decision_function(X, **extra)
        return np.column_stack([np.zeros(len(scores)), scores]) if scores.ndim == 1 else scores

    def predict_proba(self, X: Any, **extra: Any) -> Floats:
        """Each row's probabilities, in the order of `classes_`."""
        return softmax(self._logits(X, **extra), axis=1)

    def predict(self, X: Any, **extra: Any) -> np.ndarray:
        """The likeliest class of each row."""
        likeliest = self._logits(X, **extra).argmax(axis=1)
        return self.classes_[likeliest]
