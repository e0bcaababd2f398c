"""The steps of `fit`: from its options to an estimator, and from a table's columns to a fitted one."""

from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from omicferry.assess.fitting import fit_study, keep_preparation, takes_gaps
from omicferry.assess.methods import RECOMMENDED, REGRESSORS, borrows, named_model
from omicferry.assess.result import Result
from omicferry.cli import options as o
from omicferry.comparisons.outcome import SYNONYMS
from omicferry.core.checks import check_choice
from omicferry.core.errors import InputError, counted, listing
from omicferry.data.missing import MAX_MISSING
from omicferry.data.study import Study, read_study
from omicferry.families import DEFAULT_FAMILY, Binomial, Cox, Family, family_named, family_of_classes
from omicferry.read.columns import is_numeric
from omicferry.read.selection import Selection
from omicferry.report.fit import FitResult
from omicferry.report.network import NetworkResult

NETWORK = "deep"
ALL_ROWS = "all rows"  # the target, if there are no cohorts
N_NAMED_CLASSES = 6


@dataclass(frozen=True)
class Choice:
    """The method, and the family if the options settle it."""

    method: str
    family: Family | None

    @classmethod
    def of(cls, method: str, family: str | None, time: str | None, **of_recommended: Any) -> Self:
        """Check the options before any file is read. `of_recommended` are more that other methods lack."""
        check_choice("method", method, [*REGRESSORS, NETWORK])
        for option, value in {"time": time, **of_recommended}.items():
            if value and method != RECOMMENDED:
                raise InputError(f"`{option}` needs the transfer method.")
        if method == NETWORK:
            implied: Family | None = Binomial()
        elif method != RECOMMENDED:
            implied = family_named(DEFAULT_FAMILY)
        else:
            implied = Cox() if time else None
        stated = None if family is None else family_named(SYNONYMS.get(family, family))
        if stated is not None and stated.censored != bool(time):
            raise InputError(f"`time` and `event` go with `family` {Cox.name}, and with no other.")
        if stated and implied and stated != implied:
            raise InputError(f"`family` belongs to the transfer method; {method} has its own error law.")
        return cls(method, stated or implied)

    @property
    def is_recommended(self) -> bool:
        return self.method == RECOMMENDED

    @property
    def is_network(self) -> bool:
        return self.method == NETWORK

    @property
    def classes(self) -> bool | None:
        """Whether the response holds labels; None if its values decide."""
        return None if self.family is None else self.family.categorical

    @property
    def counts(self) -> bool:
        return self.family is not None and self.family.non_negative

    def family_name(self, given: Selection) -> str | None:
        """For `compare`, which counts the classes itself."""
        if self.family is not None:
            return self.family.name
        return Binomial.name if given.classes else None

    def model(self, given: Selection, **settings: Any) -> Any:
        """The estimator for the `given` outcome, with those of the `settings` that it has."""
        if len(given.responses) > 1 and (self.classes or not self.is_recommended):
            raise InputError("Several responses need the transfer method, and must be numbers.")
        text = [name for name in given.covariates if not is_numeric(given.table[name])]
        if text and not self.is_recommended:
            raise InputError(f"Covariates that hold labels need the transfer method: {listing(text)}.")
        model = self._estimator(self._family(given))
        settings["penalty_factor"] = dict.fromkeys(given.covariates, 0.0) or None
        return model.set_params(**{name: settings[name] for name in settings.keys() & model.get_params()})

    def _family(self, given: Selection) -> Family:
        if not given.classes:
            return self.family or family_named(DEFAULT_FAMILY)
        y = given.y
        if given.sources is not None:
            y = y[pd.Series(given.domain).isin([*given.targets, *given.sources]).to_numpy()]
        labels = sorted(y.dropna().unique())
        found = family_of_classes(len(labels))
        if self.family is not None and self.family.n_outputs == 1 < found.n_outputs:
            asked = f"`method` {self.method}" if self.is_network else f"`family` {self.family.name}"
            raise InputError(
                f"{asked} needs two classes, but {y.name} has {listing(labels, N_NAMED_CLASSES)}."
            )
        return found

    def _estimator(self, family: Family) -> Any:
        if self.is_network:
            from omicferry.deep.transfer import DeepTransferClassifier

            return DeepTransferClassifier()
        return named_model(self.method, family.name)

    def result(self, model: Any, study: Study) -> Result:
        return NetworkResult(model, study) if self.is_network else FitResult(model, study)


def fit_selection(model: Any, given: Selection, transform: str, notes: list[str], quiet: bool) -> Study:
    """Fit the model so that it can prepare new files alike. Adds to the `notes`, and prints them first."""
    (target,) = given.targets or [ALL_ROWS]
    lenders = given.sources if borrows(model) else []
    panel = given.responses if len(given.responses) > 1 else None
    study = read_study(
        given.X,
        given.y,
        [target] * len(given.table) if given.domain is None else given.domain,
        given.groups,
        None if lenders is None else [target, *lenders],
        uneven=takes_gaps(model),
        panel=panel is not None,
    )
    study.warn_of_notes()
    _check_covariates(model, study, given.covariates, target)
    notes.append(f"Usable rows in the target: {study.in_cohort(target).sum():,}.")
    if takes_gaps(model):
        notes.append(_family_note(model, given, study, target))
    o.say_notes(quiet, notes)
    inputs = fit_study(model, study, target, panel)
    keep_preparation(model, inputs, _outcome_name(given), transform, given.measured_in(target))
    return study


def _check_covariates(model: Any, study: Study, covariates: list[str], target: str) -> None:
    """A covariate is never left out unasked."""
    if not covariates:
        return
    missing = study.as_given(study.X[study.in_cohort(target)])[covariates].isna().mean()
    if len(lacking := missing[missing == 1 if takes_gaps(model) else missing > MAX_MISSING]):
        shares = listing(f"{name} from {share:.0%}" for name, share in lacking.items())
        raise InputError(f"Too much of `covariates` is missing: {shares} of the target's rows.")


def _outcome_name(given: Selection) -> str:
    if given.follow_ups:
        return given.follow_ups[0].event
    return given.responses[0] if len(given.responses) == 1 else counted(len(given.responses), "response")


def _family_note(model: Any, given: Selection, study: Study, target: str) -> str:
    name = _outcome_name(given)
    if given.follow_ups:
        _times, events = study.y[study.in_cohort(target)].T
        return f"Fitting family {Cox.name}; the target has {counted(events.sum(), 'event')} of {name}."
    if given.classes:
        n_classes = len(set(study.y))
        return f"Fitting family {family_of_classes(n_classes).name}, as {name} has {n_classes:,} classes."
    note = f"Fitting family {model.family} to {name}."
    if study.y.ndim == 1 and len(set(study.y)) == 2:
        note += " It has two values, but is fitted as a number. For classes, use --family binomial."
    return note
