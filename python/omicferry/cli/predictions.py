"""The steps of `predict`: open the models, and lay out what each predicts."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from omicferry.core.errors import InputError
from omicferry.data.estimator import Estimator
from omicferry.linear.base import LinearModel
from omicferry.linear.recommended.regressor import TransferRegressor
from omicferry.store.authorship import MODEL_FILE, SWEEP_FILE
from omicferry.store.models import load


def open_models(path: Path, target: str | None, method: str | None) -> Mapping[Any, Any]:
    """The model at `path`, under None; or a sweep's models for one target and method, by response."""
    if (path / SWEEP_FILE).exists():
        from omicferry.sweeps.models import models_in

        return models_in(path, target, method)
    if target is not None or method is not None:
        raise InputError(f"`target` and `method` choose among a sweep's models, but {path} is no sweep.")
    if not isinstance(model := load(path), Estimator):
        raise InputError(
            f"{path} holds the results of a {type(model).__name__.lower()}, not a model. "
            f"omicferry fit writes one, as {MODEL_FILE}."
        )
    return {None: model}


def text_features(model: Any) -> list[str]:
    """The columns to read as text. Labels that are whole numbers are read as such, since 2 may be saved as 2.0."""
    levels = {} if model.coding is None else model.coding.levels
    return [name for name, labels in levels.items() if not all(map(str.isdecimal, labels))]


class Asked(NamedTuple):
    """What to write beside the predictions."""

    level: float | None  # of the intervals
    times: dict[str, float]  # by their spelling

    @classmethod
    def of(cls, level: float | None, times: list[str]) -> Self:
        return cls(level, dict(zip(times, pd.to_numeric(times, errors="coerce"), strict=True)))

    def check(self, model: Any) -> None:
        kind = type(model).__name__
        if self.level is not None and not isinstance(model, TransferRegressor):
            raise InputError(f"`interval` needs a regression by the transfer method, but this is a {kind}.")
        if self.times and not (isinstance(model, LinearModel) and model.outcome_family.censored):
            raise InputError(f"`times` needs a model of survival, but this is a {kind}.")

    def columns(self, model: Any, X: pd.DataFrame, response: str | None, **offset: Any) -> pd.DataFrame:
        """A panel's columns, and those of a named `response`, go by their responses' names."""
        if offset and not isinstance(model, LinearModel):
            raise InputError("A network takes no `offset`.")
        predicted = model.predict(X, **offset)
        names = list(model.responses_) if predicted.ndim > 1 else [response]
        table = {}
        limits = None
        if self.level is not None:
            limits = model.predict_interval(X, self.level, **offset).reshape(len(X), len(names), 2)
        for place, name in enumerate(names):
            table[name or "prediction"] = predicted.reshape(len(X), -1)[:, place]
            if limits is not None:
                prefix = "" if name is None else f"{name}_"
                table[f"{prefix}low"], table[f"{prefix}high"] = limits[:, place].T
        if is_classifier(model):
            table |= _probabilities(model.classes_, model.predict_proba(X, **offset))
        if self.times:
            survival = model.predict_survival(X, list(self.times.values()), **offset)
            table |= {f"survival_{time}": column for time, column in zip(self.times, survival.T, strict=True)}
        return pd.DataFrame(table)


def _probabilities(classes: np.ndarray, probabilities: np.ndarray) -> dict[str, np.ndarray]:
    """Of two classes, the second is the one modelled, and its column comes first as `probability`."""
    columns = {f"probability_{label}": column for label, column in zip(classes, probabilities.T, strict=True)}
    _first, second, *others = probabilities.T
    return columns if others else {"probability": second, **columns}
