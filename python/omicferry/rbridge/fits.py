"""Fitting a model for R and asking it questions, under R's names for its terms and classes."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

import omicferry as of
from omicferry.core.errors import one_warning_per_cause
from omicferry.data.categories import Coding
from omicferry.data.estimator import Estimator
from omicferry.data.outcomes import as_survival
from omicferry.families import Family, family_of_classes
from omicferry.linear.base import LinearModel
from omicferry.linear.recommended.external import Coefficients
from omicferry.rbridge.terms import codable, python_names, r_names, renamed, with_labels
from omicferry.report.effects import forest_table
from omicferry.store.schema import has_schema, to_record

# Attributes that R does not show. It has an `n_rows` of its own.
_UNSENT = [
    "evidence_",
    "estimates_",
    "layers_",
    "other_networks_",
    "center_",
    "factor_",
    "selected_",
    "by_response_",
    "target_table_",
    "n_rows_",
    "feature_means_",
    "feature_spreads_",
]


def fit(
    estimator: str,
    settings: dict[str, Any],
    data: dict[str, Any],
    levels: dict[str, Any] | None = None,
    classes: Any = None,
) -> dict[str, Any]:
    """A fitted `model`, with its predictions for the target's training rows.

    `levels` are those of a formula's factors. Text `classes` are in R's order, and `y` holds their positions.
    """
    data["X"] = with_factors(data["X"], levels, settings)
    model = getattr(of, estimator)(**settings)
    if "external" in settings:
        model.external = lenders_of(settings["external"])
    if classes is None:
        model.fit(**data)
    else:
        _fit_classifier(model, data, classes)

    rows = data["sample_domain"] == model.target if "sample_domain" in data else np.ones(len(data["y"]), bool)
    offset = {"offset": data["offset"][rows]} if "offset" in data else {}
    with one_warning_per_cause(lambda *_: None):  # a row of weight 0 may lie outside the training range
        fitted = predict(model, data["X"][rows], "response", **offset)
    times = follow_up(data["y"]) if _family_of(model).censored else None
    return {"model": model, "fitted": fitted, "in_target": rows, "follow_up": times}


def with_factors(X: Any, levels: dict[str, Any] | None, settings: dict[str, Any]) -> Any:
    """`X` with a formula's factors as labels. The `settings`' penalties get those terms' names."""
    if levels:
        X = with_labels(X, codable(X, {name: its_levels.tolist() for name, its_levels in levels.items()}))
    if isinstance(penalties := settings.get("penalty_factor"), dict):
        settings["penalty_factor"] = _penalties_by_term(penalties, Coding.learn(X))
    return X


def follow_up(y: Any) -> np.ndarray:
    """Times and events as the model reads them, from columns in either order or with events in words."""
    return as_survival(y, len(y))


def _penalties_by_term(penalties: dict[str, float], coding: Coding | None) -> dict[str, float]:
    """Single levels come last, so that they override their factor."""
    terms = python_names(coding)
    return {terms.get(name, name): penalties[name] for name in sorted(penalties, key=terms.__contains__)}


def lenders_of(external: dict[str, Any]) -> dict[str, Coefficients]:
    return {label: _lender(lent, label) for label, lent in external.items()}


def _lender(lent: Any, label: str) -> Coefficients:
    """R sends the coefficients of its own models as a dict."""
    if not isinstance(lent, dict):
        return Coefficients.of(lent, label)
    classes = None if lent["classes"] is None else lent["classes"].tolist()
    return Coefficients(lent["values"], lent["features"], classes)


def _as_r_prints(label: Any) -> str:
    if isinstance(label, bool | np.bool_):
        return str(label).upper()
    return label if isinstance(label, str) else f"{label:.15g}"


def with_r_classes(lenders: dict[str, Coefficients], classes: np.ndarray) -> dict[str, Coefficients]:
    """The lenders, with their classes under the values that stand for them in `y`."""
    in_y = np.arange(len(classes), dtype=float) if classes.dtype == object else classes
    known = dict(zip(map(_as_r_prints, classes), in_y.tolist(), strict=True))

    def matched(lent: Coefficients) -> Coefficients:
        labels = [known.get(text, f'"{text}"') for text in map(_as_r_prints, lent.classes or ())]
        return replace(lent, classes=labels or None)

    return {label: matched(lent) for label, lent in lenders.items()}


def _fit_classifier(model: Any, data: dict[str, Any], classes: np.ndarray) -> None:
    if lenders := model.get_params(deep=False).get("external"):
        model.external = with_r_classes(lenders, classes)
    model.fit(**data)
    if lenders:
        model.external = lenders
    if classes.dtype == object:
        model.classes_ = classes


def _features(model: Any, X: Any) -> Any:
    """R may send a factor as its labels, or as the columns of its model matrix."""
    if model.coding is None:
        return X
    if isinstance(X, np.ndarray) and X.shape[1] == len(model.terms_):
        X = pd.DataFrame(X, columns=renamed(model.terms_, r_names(model.coding)))
    return with_labels(X, model.coding.levels)


def predict(model: Any, X: Any, type: str, **offset: Any) -> np.ndarray:
    X = _features(model, X)
    if not is_classifier(model):
        return (
            model._linear_predictor(X, offset.get("offset")) if type == "link" else model.predict(X, **offset)
        )
    if type == "link":
        return model.decision_function(X, **offset)
    probabilities = model.predict_proba(X, **offset)
    return probabilities if len(model.classes_) > 2 else probabilities[:, -1]


def predict_interval(model: Any, X: Any, level: float, offset: Any = None) -> np.ndarray:
    """The last axis has the prediction and then its limits."""
    X = _features(model, X)
    limits = model.predict_interval(X, level, offset)
    return np.concatenate([model.predict(X, offset)[..., None], limits], axis=-1)


def predict_survival(model: Any, X: Any, **arguments: Any) -> np.ndarray:
    return model.predict_survival(_features(model, X), **arguments)


def _terms(model: Any, features: list[str] | None) -> list[str] | None:
    return None if features is None else renamed(features, python_names(model.coding))


def _by_r_names(model: Any, table: pd.DataFrame) -> pd.DataFrame:
    return table.rename(index=r_names(model.coding), level="feature")


def summary(model: Any, level: float, features: list[str] | None) -> pd.DataFrame:
    return _by_r_names(model, model.summary(level, _terms(model, features)))


def covariance(model: Any, features: list[str]) -> np.ndarray:
    return model.covariance(_terms(model, features)).to_numpy()


def forest(model: Any) -> dict[str, Any]:
    ratio = model.outcome_family.ratio_name
    table = forest_table(model).rename(columns={ratio: "estimate"})
    return {"table": _by_r_names(model, table), "ratio": ratio}


def _family_of(model: Any) -> Family:
    return model.outcome_family if isinstance(model, LinearModel) else family_of_classes(len(model.classes_))


def model_fields(model: Estimator) -> dict[str, Any]:
    """What R may list in a fit."""
    record, names = to_record(model), r_names(model.coding)
    fields = {
        name.removesuffix("_"): item
        for name, item in record.fields.items()
        if name not in _UNSENT and not has_schema(item)
    }
    if isinstance(model, LinearModel):
        fields["selected_features"] = np.array(renamed(model.selected_features_, names), object)
        fields["unused_features"] = np.array(renamed(model.unused_features_, names), object)
        fields["source_summary"] = model.fit_details().sources if "responses" in fields else None
    family = _family_of(model)
    has_names = fields.pop("feature_names_in", None) is not None
    features = np.array(renamed(model._feature_labels, names), object)
    return fields | {
        "has_names": has_names,
        "features": features,
        "n_features_in": len(features),
        "levels": None if model.coding is None else model.coding.levels,
        "target": record.settings.get("target"),
        "family": family.name,
        "censored": family.censored,
        "heavy_tailed": family.heavy_tailed,
    }
