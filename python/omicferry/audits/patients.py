"""Who is audited: each row's group, class, stratum and weight."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from omicferry.audits.labels import LabelColumns
from omicferry.core.arrays import Floats, Ints, Mask
from omicferry.core.checks import as_labels, check_aligned
from omicferry.core.errors import InputError, counted, listing
from omicferry.data.censoring import Horizon, censoring_weights, is_follow_up, read_prognosis
from omicferry.data.leaks import refuse_outcome_copies, without_outcomes
from omicferry.data.missing import by_cohort
from omicferry.data.repeats import with_repeats_grouped
from omicferry.data.strata import choose_strata, read_strata
from omicferry.data.study import Study, read_groups, two_classes

NEGATIVE, POSITIVE, CENSORED = 0, 1, 2
N_OUTCOMES = 3


@dataclass(frozen=True)
class Patients:
    study: Study  # its `y` is NaN for those censored before the horizon
    targets: list[Any]
    reference: Any
    stratum: Ints
    strata_name: Any  # None if the rows are pooled
    time: Floats | None  # of follow-up, if censoring is to be weighted for
    label_columns: LabelColumns

    @cached_property
    def known(self) -> Mask:
        return ~np.isnan(self.study.y)

    @cached_property
    def group(self) -> Ints:
        """0 for the reference, then the targets in turn."""
        return pd.Index([self.reference, *self.targets]).get_indexer(self.study.labels)[self.study.cohort]

    @cached_property
    def group_and_class(self) -> Ints:
        return N_OUTCOMES * self.group + np.nan_to_num(self.study.y, nan=CENSORED).astype(int)

    @property
    def n_strata(self) -> int:
        return int(self.stratum.max()) + 1

    @cached_property
    def weight(self) -> Floats:
        return self.weights_among(np.arange(len(self.group)))

    def weights_among(self, rows: Ints) -> Floats:
        """The censoring weights that these rows alone give, within each group and stratum."""
        if self.time is None:
            return np.ones(len(rows))
        cells = self.n_strata * self.group + self.stratum
        return censoring_weights(self.time[rows], self.study.y[rows], cells[rows])

    def members(self, label: Any) -> Mask:
        """The group's rows whose class is known."""
        return self.study.in_cohort(label) & self.known

    def subset(self, rows: Mask) -> Self:
        time = None if self.time is None else self.time[rows]
        return replace(self, study=self.study.subset(rows), stratum=self.stratum[rows], time=time)

    def screened(self, allowed: list[str]) -> Self:
        """Without the features named like outcomes. Stops at any other that gives the outcome away."""
        study, outcomes = without_outcomes(self.study, allowed), {"y": self.study.y}
        if self.time is not None:
            outcomes["time"] = self.time
            table = pd.DataFrame(study.X, columns=study.features)
            refuse_outcome_copies(table, {"time": self.time}, allowed, "allow")
        if self.label_columns.among(study):
            for name, outcome in outcomes.items():
                medians = self.label_columns.as_medians(study, outcome)
                refuse_outcome_copies(medians, {name: outcome}, allowed, "allow")
        return replace(self, study=study)

    def counts(self, minimum: int) -> pd.DataFrame:
        """Rows by group and class. Stops if a class that a group has holds fewer than `minimum` patients."""
        study, labels = self.study, [*self.targets, self.reference]
        cells = [[self.members(label) & (study.y == k) for k in (POSITIVE, NEGATIVE)] for label in labels]
        sizes = np.array([[len(np.unique(study.donors[cell])) for cell in row] for row in cells])
        lacks_class_or_group = not (sizes.any(axis=0).all() and sizes.any(axis=1).all())
        if lacks_class_or_group or ((sizes > 0) & (sizes < minimum)).any():
            found = "; ".join(
                f"{label} has {n_positive} positive and {n_negative} negative"
                for label, (n_positive, n_negative) in zip(labels, sizes, strict=True)
            )
            raise InputError(
                f"Too few cases for an audit: {found} patients. Each class of each group needs at least "
                f"{minimum}; the paper asks for 5. {' '.join(study.notes)}"
            )
        counts = pd.DataFrame(np.sum(cells, axis=2), pd.Index(labels, name="group"), ["positive", "negative"])
        if self.time is not None:
            counts["censored"] = [(study.in_cohort(label) & ~self.known).sum() for label in labels]
        return counts


def read_patients(
    X: Any,
    y: Any,
    *,
    sample_domain: Any,
    target: Any,
    reference: Any,
    groups: Any,
    strata: Any,
    horizon: Horizon | None = None,
) -> tuple[Patients, Ints]:
    """The usable rows of the groups, and their positions in the input. The arguments are `audit`'s."""
    targets = list(dict.fromkeys(np.atleast_1d(np.asarray(target, dtype=object)).tolist()))
    n_rows = np.shape(X)[0] if np.ndim(X) else 0
    all_columns = _columns(X)
    X, strata_columns, strata_asked = read_strata(X, strata, n_rows)
    X, label_columns = LabelColumns.encode(X)
    check_aligned(X, y=y.iloc[:, 0] if isinstance(y, pd.DataFrame) else y)
    prognosis = read_prognosis(y, horizon) if horizon and is_follow_up(y) else None
    given = as_labels("y", y if prognosis is None else prognosis.time, n_rows)
    # Standing in for `y`, the positions show which rows the study keeps.
    positions = np.where(pd.isna(given), np.nan, np.arange(n_rows))
    study = read_groups(X, positions, sample_domain, targets, reference, groups)
    rows, time = study.y.astype(int), None
    if prognosis is None:
        study = replace(study, y=two_classes(given[rows]).astype(float))
    else:
        study = replace(study, y=prognosis.label[rows], notes=[*study.notes, prognosis.meaning])
        if (censored := np.isnan(study.y)).any():
            study.notes.append(_censoring_note(study.domain[censored], prognosis.horizon))
        if prognosis.horizon.censoring == "drop":
            study, rows = study.subset(~censored), rows[~censored]
        else:
            time = prognosis.time[rows]
    name, stratum, notes = choose_strata(strata_columns.iloc[rows], strata_asked, study)
    if set_aside := all_columns.difference([*_columns(X), name], sort=False).tolist():
        notes.append(f"Text named like strata is not used as a feature: {listing(set_aside)}.")
    study = with_repeats_grouped(replace(study, notes=[*study.notes, *notes]))
    return Patients(study, targets, reference, stratum, name, time, label_columns), rows


def _columns(X: Any) -> pd.Index:
    return X.columns if isinstance(X, pd.DataFrame) else pd.Index([])


def _censoring_note(cohorts: np.ndarray, horizon: Horizon) -> str:
    who = f"{counted(len(cohorts), 'sample')} censored before {horizon.years:g} years{by_cohort(cohorts)}"
    if horizon.censoring == "drop":
        return f"Left out {who}, which overstates the share of events."
    return f"No class is known for {who}. The rest of each group are weighted to stand for them."
