"""The methods of a comparison, and the settings that they all get."""

from collections.abc import Mapping
from dataclasses import replace
from enum import Enum
from typing import Any, NamedTuple

from sklearn.base import clone, is_classifier

from omicferry.assess.methods import BASELINE, RECOMMENDED, REGRESSORS, borrows, named_model
from omicferry.comparisons.outcome import Outcome
from omicferry.core.arrays import Floats
from omicferry.core.checks import check_choice
from omicferry.core.errors import InputError
from omicferry.data.study import Study
from omicferry.families import Family
from omicferry.linear.recommended.external import Coefficients
from omicferry.linear.recommended.regressor import TransferRegressor


class Baseline(Enum):
    """Plain ridge regression, by the rows that it learns from."""

    TARGET = "target-only"
    SOURCES = "sources-only"
    POOLED = "pooled"


BASELINES = {baseline.value: baseline for baseline in Baseline}
METHODS = [*(name for name in REGRESSORS if name != RECOMMENDED), *BASELINES, RECOMMENDED]
JUDGED_FIRST = (RECOMMENDED, "trans-ptlr", "trans-pnlr")


class Lineup(NamedTuple):
    methods: dict[str, Any]  # estimators and baselines by name, the reference first
    outcome: Outcome
    external: dict[Any, Coefficients]
    penalty_factor: Any  # as given
    factor: Floats  # the same, for each of the study's features

    @property
    def borrowing(self) -> list[str]:
        """The methods that use both the target and the sources, and so can be run without the sources."""
        return [
            name
            for name, method in self.methods.items()
            if method is Baseline.POOLED or (not isinstance(method, Baseline) and borrows(method))
        ]


def reference_method(family: Family) -> str:
    """The method on the target alone that every comparison runs, and measures the others against."""
    return BASELINE if family.continuous else Baseline.TARGET.value


def judged_method(borrowing: list[str]) -> str | None:
    """The method to judge by, fixed in advance because the best of several would be picked on test rows."""
    others = [name for name in reversed(borrowing) if name not in BASELINES]
    return next((name for name in (*JUDGED_FIRST, *others, *BASELINES) if name in borrowing), None)


def _usual_methods(family: Family, has_rows: bool, has_external: bool) -> list[str]:
    """Every method that suits the family, less those with nothing that they could borrow from."""
    pans = [name for name in REGRESSORS if name != RECOMMENDED] if family.continuous else []
    if has_external and not has_rows:
        pans = [name for name in pans if not borrows(REGRESSORS[name])]
    possible = {Baseline.TARGET: True, Baseline.SOURCES: has_rows or has_external, Baseline.POOLED: has_rows}
    return [*pans, *(baseline.value for baseline in Baseline if possible[baseline]), RECOMMENDED]


def _named_method(name: str, outcome: Outcome) -> Any:
    check_choice("method", name, METHODS)
    if name in BASELINES:
        return BASELINES[name]
    if name == RECOMMENDED:
        return named_model(name, outcome.name)
    if not outcome.family.continuous:
        raise InputError(
            f"The method {name} needs a continuous response, but the family is {outcome.name}. "
            "To treat `y` as a number, set `family` to t or gaussian."
        )
    return named_model(name)


def _own_method(name: str, estimator: Any, outcome: Outcome) -> Any:
    if outcome.family.categorical and not hasattr(estimator, "predict_proba"):
        raise InputError(
            f"`y` holds classes, so the method {name} must have predict_proba. "
            "To treat `y` as a number, set `family` to t or gaussian."
        )
    if is_classifier(estimator) and not outcome.family.categorical:
        raise InputError(f"The method {name} is a classifier, so `family` must be binomial or multinomial.")
    return clone(estimator)


def _lenders_and_factors(
    study: Study, has_names: bool, external: Any, penalty_factor: Any
) -> tuple[dict[Any, Coefficients], Floats]:
    """Both as the recommended estimators read them. A lender without feature names gets the study's."""
    reader = TransferRegressor(external=external, penalty_factor=penalty_factor)
    if penalty_factor is not None:
        reader._learn_features(study.as_given(study.X), study.y)
    lent = reader._lent(study.labels)
    for label, coefficients in lent.items():
        coefficients.positions(study.features, has_names, label)
        if not has_names:
            lent[label] = replace(coefficients, features=study.features)
    return lent, reader._read_penalty_factor(study.features)


def read_lineup(
    study: Study,
    outcome: Outcome,
    methods: Any,
    external: Any = None,
    penalty_factor: Any = None,
    has_names: bool = True,
) -> Lineup:
    """`methods` are names, or a mapping from names to estimators or to other names."""
    lent, factor = _lenders_and_factors(study, has_names, external, penalty_factor)
    if methods is None:
        methods = _usual_methods(outcome.family, len(study.labels) > 1, bool(lent))
    if not isinstance(methods, Mapping):
        methods = {name: name for name in ([methods] if isinstance(methods, str) else methods)}
    reference = reference_method(outcome.family)
    chosen = {
        name: _named_method(method, outcome)
        if isinstance(method, str)
        else _own_method(name, method, outcome)
        for name, method in {reference: reference, **methods}.items()
    }
    return Lineup(chosen, outcome, lent, penalty_factor, factor)
