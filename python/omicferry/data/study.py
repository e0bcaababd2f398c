"""Stacked cohorts, checked and encoded: what every estimator and analysis works on."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from omicferry.core.arrays import Floats, Ints, Mask
from omicferry.core.checks import (
    as_labels,
    as_matrix,
    as_vector,
    as_weights,
    check_aligned,
    column_names,
    encode_groups,
    encode_labels,
    find_label,
    name_or_number,
)
from omicferry.core.errors import InputError, counted, listing, position, warn
from omicferry.data.categories import Coding
from omicferry.data.missing import Imputer, usable_rows
from omicferry.data.outcomes import as_events, survival_columns


@dataclass(frozen=True)
class Study:
    """Each vector but `features` has an entry for each row of `X`."""

    X: Floats  # in an analysis it may hold NaN, which each fold imputes for itself
    y: np.ndarray
    cohort: Ints  # positions in `labels`
    labels: list[Any]
    groups: Ints | None  # the donors' codes
    weight: Floats
    offset: Floats
    samples: np.ndarray  # a table's index, or positions in the input
    features: np.ndarray
    notes: list[str] = field(default_factory=list)
    coding: Coding | None = None  # of the columns of labels, whose indicators are among the `features`

    @classmethod
    def encode(
        cls,
        X: Floats,
        y: np.ndarray,
        cohorts: tuple[Ints, list[Any]],
        features: np.ndarray,
        *,
        groups: Any = None,
        sample_weight: Any = None,
        offset: Any = None,
        samples: np.ndarray | None = None,
        **others: Any,
    ) -> Self:
        """Check the vectors that describe the rows of `X`. `cohorts` are their codes and labels.

        The `others` are further fields, which need no check.
        """
        n_rows, (cohort, labels) = len(X), cohorts
        return cls(
            X=X,
            y=y,
            cohort=cohort,
            labels=labels,
            groups=encode_groups(groups, n_rows),
            weight=as_weights(sample_weight, n_rows),
            offset=np.zeros(n_rows) if offset is None else as_vector("offset", offset, n_rows),
            features=features,
            samples=_positions(n_rows) if samples is None else samples,
            **others,
        )

    @property
    def domain(self) -> np.ndarray:
        """Each row's cohort label."""
        return np.array(self.labels, dtype=object)[self.cohort]

    @property
    def donors(self) -> Ints:
        """Each row's independent unit: its group, or else the row itself."""
        return np.arange(len(self.y)) if self.groups is None else self.groups

    def in_cohort(self, label: Any, role: str = "The target") -> Mask:
        """The rows of a cohort. An unknown label is an error that names its `role`."""
        return self.cohort == find_label(role, label, self.labels)

    def groups_of(self, rows: np.ndarray) -> Ints | None:
        return None if self.groups is None else self.groups[rows]

    def subset(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            X=self.X[rows],
            y=self.y[rows],
            cohort=self.cohort[rows],
            groups=self.groups_of(rows),
            weight=self.weight[rows],
            offset=self.offset[rows],
            samples=self.samples[rows],
        )

    def table(self, values: Floats, columns: np.ndarray) -> pd.DataFrame:
        """`values` under the names of these `columns` of the study."""
        return pd.DataFrame(values, columns=pd.Index(self.features[columns], dtype=object), copy=False)

    def as_given(self, values: Floats) -> pd.DataFrame:
        """Rows of `X` as a table that has its columns of labels again."""
        table = self.table(values, np.arange(len(self.features)))
        if self.coding is None:
            return table
        labels, spare = {}, []
        for name, levels in self.coding.levels.items():
            first, *others = terms = self.coding.terms_of(name)
            codes = table[terms].to_numpy() @ np.arange(len(levels) - len(terms), len(levels))
            labels[first] = pd.Categorical.from_codes(np.nan_to_num(codes, nan=-1).astype(int), levels)
            spare += others
        names = dict(zip(labels, self.coding.levels, strict=True))
        return table.drop(columns=spare).assign(**labels).rename(columns=names)

    def warn_of_notes(self) -> None:
        if self.notes:
            warn(" ".join(self.notes))

    def imputed(self) -> Self:
        """With column means for missing cells, for descriptions that hold no rows out."""
        imputer = Imputer.learn(self.X)
        return replace(self, X=imputer(self.X), features=self.features[imputer.usable])


def _positions(n_rows: int) -> Ints:
    return np.arange(n_rows) + position(0)


def _rows(values: Any, keep: Mask) -> Any:
    return values if values is None or keep.all() else values[keep]


def _read_outcome(y: Any, n_rows: int) -> np.ndarray:
    """Labels; or, from two columns or scikit-survival's array, times and events with NaN where unknown."""
    values = np.asarray(y)
    if values.dtype.names is None and values.shape != (n_rows, 2):
        return as_labels("y", y, n_rows)
    time, event = survival_columns(y)
    survival = np.column_stack([as_vector("y", time, n_rows, allow_missing=True), as_events(event)])
    return np.where(np.isnan(survival).any(axis=1, keepdims=True), np.nan, survival)


def _one_term_each(matrix: Floats, names: np.ndarray | None, coding: Coding | None) -> Floats:
    """So that a missing label counts as one missing cell."""
    if coding is None or names is None:
        return matrix
    return matrix[:, np.cumsum([len(coding.terms_of(name)) for name in names]) - 1]


def read_study(
    X: Any,
    y: Any,
    sample_domain: Any,
    groups: Any,
    cohorts: Any = None,
    *,
    sample_weight: Any = None,
    offset: Any = None,
    uneven: bool = True,
    panel: bool = False,
) -> Study:
    """Keep the usable rows, of the listed `cohorts` if given.

    `y` is left as labels. Two columns are times and events, unless `y` is a `panel` of responses. If `uneven`,
    cohorts may have measured different features, and columns of labels become indicators.
    """
    by_row = {"groups": groups, "sample_weight": sample_weight, "offset": offset}
    check_aligned(X, y=y, sample_domain=sample_domain, **by_row)
    names = column_names(X)
    coding = Coding.learn(X) if uneven and names is not None else None
    matrix = as_matrix(X if coding is None else coding.apply(X), allow_missing=True)
    n_rows, n_features = matrix.shape
    y = np.asarray(y, dtype=float) if panel else _read_outcome(y, n_rows)
    domain = as_labels("sample_domain", sample_domain, n_rows)
    by_row = {name: as_labels(name, values, n_rows) for name, values in by_row.items() if values is not None}
    samples = X.index.to_numpy() if isinstance(X, pd.DataFrame) else _positions(n_rows)

    keep = np.ones(n_rows, bool)
    if cohorts is not None:
        keep &= pd.Series(domain).isin(cohorts).to_numpy() | pd.isna(domain)
    usable, notes = usable_rows(
        _rows(_one_term_each(matrix, names, coding), keep),
        uneven,
        response=_rows(y if y.ndim == 1 else np.fmax.reduce(y, axis=1), keep),  # NaN if all its columns are
        cohort=_rows(domain, keep),
        group=_rows(by_row.get("groups"), keep),
    )
    keep[np.flatnonzero(keep)] = usable
    return Study.encode(
        _rows(matrix, keep),
        y[keep],
        encode_labels("sample_domain", domain[keep], int(keep.sum())),
        name_or_number(names, n_features) if coding is None else coding.terms(names),
        samples=samples[keep],
        notes=notes,
        coding=coding,
        **{name: values[keep] for name, values in by_row.items()},
    )


def read_groups(X: Any, y: Any, sample_domain: Any, targets: list[Any], reference: Any, groups: Any) -> Study:
    """The usable rows of the targets and the reference. `y` is left as labels."""
    labels = pd.Series(np.ravel(np.asarray(sample_domain, dtype=object))).dropna()
    named = [*targets, reference]
    if not targets:
        raise InputError("`target` must name at least one group.")
    known = labels.unique().tolist()
    for label in targets:
        find_label("The target", label, known)
    find_label("The reference", reference, known)
    if reference in targets:
        raise InputError("`target` and `reference` must be different groups.")
    study = read_study(X, y, sample_domain, groups, named, uneven=False)
    if n_others := (~labels.isin(named)).sum():
        study.notes.insert(0, f"Left out {counted(n_others, 'row')} of other groups.")
    return replace(study, labels=[*study.labels, *(label for label in named if label not in study.labels)])


def two_classes(labels: np.ndarray) -> Ints:
    """0 and 1, in the labels' sorted order."""
    codes, classes = pd.factorize(labels, sort=True)
    if len(classes) > 2:
        raise InputError(f"`y` must have two classes, but it has {len(classes):,}: {listing(classes, 5)}.")
    return np.ones_like(codes) if list(classes) == [1] else codes  # a lone class that is positive stays so


def read_two_groups(X: Any, y: Any, sample_domain: Any, target: Any, reference: Any, groups: Any) -> Study:
    """The usable rows of two groups, with `y` as 0 and 1."""
    study = read_groups(X, y, sample_domain, [target], reference, groups)
    return replace(study, y=two_classes(study.y))
