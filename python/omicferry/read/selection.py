"""From a table and its columns' roles to an analysis's data. The commands and plans all choose columns here."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from omicferry.core.checks import check_choice
from omicferry.core.errors import InputError, counted, listing, warn
from omicferry.data.leaks import refuse_outcome_copies
from omicferry.data.missing import varying_responses
from omicferry.data.outcomes import endpoint_of, is_outcome_name
from omicferry.data.preparation import TRANSFORMS, transformed
from omicferry.read.columns import (
    choose_features,
    holds_classes,
    holds_numbers,
    is_numeric,
    matching,
    reason_by_name,
)
from omicferry.read.dataset import Dataset, find_cohort
from omicferry.read.guards import refuse_logged_cohorts, refuse_repeated_samples
from omicferry.read.loaded import ANNOTATION
from omicferry.read.siblings import find_siblings
from omicferry.read.survival import FollowUp, read_survival

WILDCARDS = set("*?[")


@dataclass(frozen=True, kw_only=True)
class Roles:
    """What the user said of a table's columns and cohorts, in the user's own spelling."""

    domain: str | None = None
    groups: str | None = None
    cancer: str | None = None
    targets: Sequence[str] = ()
    sources: Sequence[str] | None = None
    reference: str | None = None  # makes it an audit, whose features are screened against the outcomes
    response: str | None = None  # never a feature
    responses: Sequence[str] = ()  # names or wildcards; each may be a feature for the others
    panel: bool = False  # none of the `responses` is a feature
    follow_ups: Sequence[FollowUp] = ()
    classes: bool | None = False  # the response holds labels; None: if it is text, or 0 and 1
    raw_response: bool = False  # the transform leaves it alone
    covariates: Sequence[str] = ()  # features that may be text, and are never transformed
    features: Sequence[str] = ()
    exclude: Sequence[str] = ()
    transform: str = "none"


@dataclass(frozen=True, kw_only=True)
class Selection:
    """The roles as found in the table."""

    table: pd.DataFrame  # transformed
    raw: pd.DataFrame | None  # as read; kept only where each response has its own counts per million
    features: list[str]  # the covariates first
    covariates: list[str]
    responses: list[str]
    classes: bool
    measured: list[str]  # the features that are transformed or, for log-cpm, all that count in a row's total
    scaled: list[str]  # the responses that are transformed
    outcomes: dict[str, np.ndarray]  # times, events and classes as numbers, by column
    follow_ups: list[FollowUp]
    cancer: str | None
    domain: np.ndarray | None
    groups: np.ndarray | None
    targets: list[str]
    sources: list[str] | None
    reference: str | None

    @property
    def X(self) -> pd.DataFrame:
        return self.table[self.features]

    @property
    def y(self) -> Any:
        """A series; or a table, of times and events or of a panel's responses."""
        if self.follow_ups and not self.responses:
            return pd.DataFrame(self.outcomes, self.table.index)
        return self.table[self.responses].squeeze("columns")

    def _of_target(self, columns: list[str], target: str | None) -> pd.DataFrame:
        return self.table[columns] if self.domain is None else self.table.loc[self.domain == target, columns]

    def measured_in(self, target: str) -> list[str]:
        """Those of the `measured` columns that the target has, and that its new samples must have."""
        rows = self._of_target(self.measured, target)
        return list(rows.columns[rows.notna().any()])

    def without_flat_responses(self) -> Self:
        """So that a panel does not stop at a response with nothing to predict in the one target."""
        if len(self.responses) <= 1:
            return self
        values = self._of_target(self.responses, next(iter(self.targets), None)).to_numpy(float)
        return replace(self, responses=varying_responses(values, self.responses))


def select(dataset: Dataset, roles: Roles) -> Selection:
    """Find each role's columns and rows, choose the features, and transform them. Adds to the dataset's notes."""
    check_choice("transform", roles.transform, TRANSFORMS)
    if roles.follow_ups:
        dataset.keep_tumours()
    own, cancer = _own_responses(dataset, roles), dataset.name(roles.cancer, "cancer")
    follow_ups = [
        FollowUp(dataset.name(time, "time"), dataset.name(event, "event")) for time, event in roles.follow_ups
    ]
    domain, groups = dataset.domain_name(roles.domain), dataset.groups_name(roles.groups)
    if bool(roles.targets) != (domain is not None):
        raise InputError(
            "`domain` and `target` go together: `domain` names the column of cohorts or groups, such as tissue "
            "or ancestry, and `target` one of its values."
        )
    labels = dataset.labels(domain, [*roles.targets, *(roles.sources or ()), roles.reference])
    dataset.report_losses(domain)
    refuse_repeated_samples(dataset, labels, [domain, *own, cancer, groups if roles.groups else None])

    classes = len(own) == 1 and (
        holds_classes(dataset.table[own[0]]) if roles.classes is None else roles.classes
    )
    if len(own) == 1 and is_outcome_name(own[0]) and (endpoint := endpoint_of(own[0])):
        has_times = sum(endpoint_of(name) == endpoint for name in dataset.table.columns) > 1
        if has_times or not classes:
            fault = (
                "ignores how long each patient was followed" if classes else "counts censored times as events"
            )
            warn(f"As a response, {own[0]} {fault}. For survival, give `time` and `event`.")
    outcomes = _outcomes(dataset, follow_ups, own[0] if classes else None, labels)
    taken = [*own, domain, groups, cancer, *outcomes]
    covariates = dataset.covariates(roles.covariates, taken)
    taken += covariates
    taken += _other_responses(dataset, roles, own, taken)
    features = dataset.features(taken, roles.features, roles.exclude, required=not covariates)
    responses = own or _find_responses(dataset, roles.responses, features, "responses")
    for name in set(responses).difference(features):
        if classes or not is_numeric(dataset.table[name]):
            dataset.table[name] = dataset.labels(name) if classes else dataset.numbers(name)
    if roles.reference is not None or follow_ups:
        refuse_outcome_copies(dataset.table[features], outcomes, roles.features)

    raw = dataset.table if roles.responses and not own and roles.transform == "log-cpm" else None
    to_scale = [] if roles.raw_response or classes else responses
    measured, scaled = _transform(dataset, roles.transform, features, to_scale, taken, _in_use(labels, roles))
    return Selection(
        table=dataset.table,
        raw=raw,
        features=[*covariates, *features],
        covariates=covariates,
        responses=responses,
        classes=classes,
        measured=measured,
        scaled=scaled,
        outcomes=outcomes,
        follow_ups=follow_ups,
        cancer=cancer,
        domain=labels,
        groups=dataset.labels(groups),
        targets=list(dict.fromkeys(find_cohort(label, labels) for label in roles.targets)),
        sources=None
        if roles.sources is None
        else [find_cohort(label, labels, "The source") for label in roles.sources],
        reference=None if roles.reference is None else find_cohort(roles.reference, labels, "The reference"),
    )


def _in_use(labels: np.ndarray | None, roles: Roles) -> pd.Series:
    """Each row's cohort, or nothing if the run leaves that cohort out."""
    cohorts = pd.Series(labels, dtype=object)
    others = roles.sources if roles.reference is None else [roles.reference]
    if others is None:
        return cohorts
    return cohorts.where(
        cohorts.str.casefold().isin([label.casefold() for label in (*roles.targets, *others)])
    )


def _outcomes(
    dataset: Dataset, follow_ups: list[FollowUp], classes: str | None, cohorts: np.ndarray | None
) -> dict[str, np.ndarray]:
    outcomes: dict[str, np.ndarray] = {}
    for columns in follow_ups:
        outcomes[columns.time], outcomes[columns.event] = read_survival(dataset, columns, cohorts)
    if classes is not None:
        codes, _ = pd.factorize(dataset.labels(classes), sort=True)
        outcomes[classes] = np.where(codes < 0, np.nan, codes)
    return outcomes


def _own_responses(dataset: Dataset, roles: Roles) -> list[str]:
    """The responses that are never features."""
    if roles.response is not None:
        return [dataset.name(roles.response, "response")]
    if not roles.panel:
        return _block_of_outcomes(dataset, roles)
    for name in dataset.table:  # a name may have commas of its own
        if "," in name and [part.strip() for part in name.split(",")] == list(roles.responses):
            return [dataset.name(name, "response")]
    table, others = dataset.table, (dataset.id_name, roles.domain, roles.groups, *roles.covariates)
    numeric = (name for name in table if name not in others and holds_numbers(table[name]))
    return _find_responses(dataset, roles.responses, numeric, "response")


def _candidates(dataset: Dataset, taken: Iterable[str | None]) -> list[str]:
    """The columns that would be features by default."""
    table = dataset.table
    text = (name for name in table.select_dtypes(exclude=np.number) if not holds_numbers(table[name]))
    unused = {dataset.id_name, *taken, *dataset.set_aside, *text}
    return [name for name in table if name not in unused and not reason_by_name(name)]


def _block_of_outcomes(dataset: Dataset, roles: Roles) -> list[str]:
    """A sweep's responses if they are outcomes of one kind, as drugs are and genes are not."""
    if roles.features or not roles.responses:
        return []
    candidates = _candidates(dataset, [roles.domain, roles.groups])
    responses = _find_responses(dataset, roles.responses, candidates, "responses")
    siblings = find_siblings(responses, candidates)
    if not (siblings.stand_apart and len(siblings.names) > 1 and set(responses) <= set(siblings.names)):
        return []
    if len(responses) > 1:
        warn(
            f"The responses seem to be outcomes of one kind, so none is a feature for another: {listing(responses)}. "
            "If new samples will have the others, set `features` to '*'."
        )
    return responses


def _other_responses(
    dataset: Dataset, roles: Roles, responses: list[str], taken: list[str | None]
) -> list[str]:
    """Columns that seem to be outcomes of the `responses`' kind, which new samples would lack."""
    if roles.features:
        return []
    siblings = find_siblings(responses, _candidates(dataset, taken))
    excluded = set(matching(dataset.table, roles.exclude, "exclude"))
    if not (names := [name for name in siblings.names if name not in excluded]):
        return []
    found = f"{counted(len(names), 'column')} named like the response: {listing(names)}"
    if siblings.stand_apart:
        warn(f"Left out {found}. If new samples will have them, set `features` to '*'.")
        return names
    warn(f"The features include {found}. If new samples will lack them, name them in `exclude`.")
    return []


def _find_responses(dataset: Dataset, asked: Sequence[str], among: Iterable[str], option: str) -> list[str]:
    """The named columns, then those `among` the candidates that fit a wildcard."""
    patterns = [name for name in asked if name not in dataset.table and WILDCARDS & set(name)]
    named = [name for name in asked if name not in patterns]
    fitting = matching(dataset.table[list(among)], patterns, option) if patterns else []
    return list(dict.fromkeys(dataset.name(name, option) for name in [*named, *fitting]))


def _transform(
    dataset: Dataset,
    transform: str,
    features: list[str],
    responses: list[str],
    taken: list[str | None],
    cohorts: pd.Series,
) -> tuple[list[str], list[str]]:
    """Transform the features and responses, sample annotations aside. Returns the columns of each kind.

    Counts per million are of all the file's measurements, chosen or not.
    """
    if transform == "none":
        return [], []
    annotations = {name for name, why in dataset.set_aside.items() if why == ANNOTATION}
    measured = [name for name in features if name not in annotations]
    if len(cohorts):
        refuse_logged_cohorts(dataset.table, measured, cohorts, transform)
    if transform == "log-cpm":
        by_default, _ = choose_features(dataset.table, [dataset.id_name, *taken], dataset.set_aside)
        measured = list(dict.fromkeys([*by_default, *measured]))
    scaled = [name for name in responses if name not in annotations]
    others = sorted(set(scaled).difference(measured))
    dataset.table = transformed(dataset.table, transform, measured, others)
    also = f" and to {listing(others)}, so predictions are on that scale" if others else ""
    dataset.notes.append(f"Applied {transform} to {counted(len(measured), 'column')}{also}.")
    return measured, scaled
