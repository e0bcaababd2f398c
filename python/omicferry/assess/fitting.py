"""Fit any estimator to a study, so that it gets the cohorts and donors if it can use them."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import is_classifier
from sklearn.utils.validation import has_fit_parameter

from omicferry.assess.methods import borrowers, borrows
from omicferry.core.arrays import Floats, Mask
from omicferry.core.checks import as_vector
from omicferry.core.errors import InputError, counted, listing, warn
from omicferry.data.categories import Coding
from omicferry.data.missing import MAX_MISSING, Imputer, by_cohort, impute_by_cohort
from omicferry.data.preparation import Preparation
from omicferry.data.study import Study
from omicferry.linear.base import LinearModel
from omicferry.linear.recommended.base import RecommendedModel


class Inputs(NamedTuple):
    """Turns rows of a study's `X` into the table that a fitted model predicts from."""

    study: Study
    imputer: Imputer | None = None  # none for a model that takes missing cells and labels
    coding: Coding | None = None  # the labels that it has met; any other counts as missing

    def __call__(self, X: Floats) -> pd.DataFrame:
        if self.imputer is not None:
            return self.study.table(self.imputer(X), self.imputer.usable)
        table = self.study.as_given(X)
        for name, levels in self.coding.levels.items() if self.coding else ():
            table[name] = table[name].cat.set_categories(levels)
        return table


def takes_gaps(model: Any) -> bool:
    """Whether a model takes missing cells, columns of labels, and features that some cohorts lack."""
    return isinstance(model, RecommendedModel)


def aim(model: Any, target: Any) -> None:
    for part in borrowers(model):
        part.target = target


def fit_with_sources(model: Any, X: pd.DataFrame, y: Any, study: Study, target: Any, **by_row: Any) -> None:
    """Fit a model that borrows to `X` and `y`, which hold the study's rows."""
    aim(model, target)
    with config_context(enable_metadata_routing=True):  # carries the labels into a Pipeline or a search
        model.fit(X, y, sample_domain=study.domain, groups=study.groups, **by_row)


def fit_study(model: Any, study: Study, target: Any, responses: list[str] | None = None) -> Inputs:
    """Fit a transfer estimator to all cohorts, and any other to the target's rows.

    The recommended estimators get missing cells and labels as they are. Others get indicators, and the
    features that pass the 20% rule, imputed. `responses` names the columns of a panel.
    """
    if not (with_sources := borrows(model)):
        study = study.subset(study.in_cohort(target))
    if takes_gaps(model):
        X, imputer = _measured_in_target(study.as_given(study.X), study.in_cohort(target)), None
    else:
        study = _without_narrow_sources(study, target)
        values, imputer = impute_by_cohort(study.X, study.cohort, study.in_cohort(target))
        X = study.table(values, imputer.usable)
    y: Any = study.y
    if responses is not None:
        y = pd.DataFrame(y, columns=pd.Index(responses, dtype=object))
    elif y.ndim == 1 and not is_classifier(model):
        y = as_vector("y", y, len(X))
    by_row = _weights_and_offset(model, study)
    if with_sources:
        fit_with_sources(model, X, y, study, target, **by_row)
    elif isinstance(model, LinearModel):
        model.fit(X, y, groups=study.groups, **by_row)
    else:
        model.fit(X, y, **by_row)
    return Inputs(study, imputer, model.coding if takes_gaps(model) else None)


def keep_preparation(model: Any, inputs: Inputs, response: str, transform: str, measured: list[str]) -> None:
    """Let a fitted model treat new tables as its own was treated. `measured` are the columns transformed."""
    features = list(model.feature_names_in_)
    if inputs.imputer is None:
        means = pd.Series(model.feature_means_, model.terms_).reindex(features).to_numpy()
    else:
        means = inputs.imputer.means
    model.preparation_ = Preparation(response, transform, measured, features, means)


def _measured_in_target(X: pd.DataFrame, in_target: Mask) -> pd.DataFrame:
    """Leave out the features that the target lacks, so that prediction does not ask for them."""
    if not (absent := X[in_target].isna().all()).any():
        return X
    if absent.all():
        raise InputError("The target has no value of any feature.")
    warn(f"The target has no value of {counted(absent.sum(), 'feature')}: {listing(X.columns[absent])}.")
    return X.loc[:, ~absent]


def _weights_and_offset(model: Any, study: Study) -> dict[str, Floats]:
    """Those that the study has. A model that would ignore one is refused."""
    given = {"sample_weight": study.weight} if (study.weight != 1).any() else {}
    if study.offset.any():
        given["offset"] = study.offset
    for name in given:
        if not has_fit_parameter(model, name):
            raise InputError(f"{type(model).__name__} takes no `{name}`.")
    return given


def _without_narrow_sources(study: Study, target: Any) -> Study:
    """Leave out the sources' rows that lack over 20% of the features that the target can use."""
    if not np.isnan(study.X.sum()):
        return study
    in_target = study.in_cohort(target)
    missing = np.isnan(study.X[:, Imputer.learn(study.X[in_target]).usable])
    if not (narrow := ~in_target & (missing.sum(axis=1) > MAX_MISSING * missing.shape[1])).any():
        return study
    warn(
        f"Only the transfer method can use the {counted(narrow.sum(), 'row')} that lack over {MAX_MISSING:.0%} of the "
        f"target's features{by_cohort(study.domain[narrow])}."
    )
    return study.subset(~narrow)
