"""A table of samples whose columns are found by the names that a user gives."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from omicferry.core.errors import InputError, counted, listing, not_found
from omicferry.core.names import check_spelling
from omicferry.read.columns import (
    Labels,
    as_numbers,
    choose_features,
    find_column,
    holds_ancestry,
    holds_numbers,
    id_column,
    is_numeric,
    matching,
    names_families,
    names_people,
)
from omicferry.read.joining import TCGA_NORMAL, as_text, canonical
from omicferry.read.loaded import Loaded
from omicferry.read.tables import load_table

UNKNOWN_FAMILY = "0"  # in PLINK's files
MAX_USUAL_FAMILY = 10  # members; where most have more, the column names populations


@dataclass
class Dataset(Loaded):
    """A table indexed by sample, from which an analysis picks its columns."""

    id_name: str | None = None
    id_was_named: bool = False

    @classmethod
    def read(
        cls,
        paths: Any,
        samples: Any = None,
        id: str | None = None,
        labels: Labels = (),
        features: Collection[str] = (),
        uneven: bool = False,
    ) -> "Dataset":
        loaded = load_table(paths, samples, id, labels, features, uneven)
        dataset = cls(**vars(loaded), id_was_named=id is not None)
        table = dataset.table
        dataset.id_name = name = id_column(table, id)
        table.index = pd.RangeIndex(1, len(table) + 1) if name is None else pd.Index(table[name].to_numpy())
        return dataset

    def name(self, column: str | None, option: str) -> Any:
        """The table's own name for a column that the user gave, and that the run will use."""
        if column is None:
            return None
        self.check_sound(name := self._find(column, option))
        return name

    def _find(self, column: str, option: str) -> str:
        if column in self.table:
            return column
        if column in self.table.index:
            raise InputError(
                f"{column!r} is a row of the data, so its features seem to be in rows. Give a sample sheet in "
                "`samples`, or name the first column 'gene'."
            )
        unversioned = {
            id_.split(".")[0]: name for id_, name in self.aliases.items() if not id_.endswith("_PAR_Y")
        }
        return (unversioned | self.aliases).get(column) or find_column(
            self.table, column, f"The `{option}` column"
        )

    def domain_name(self, column: str | None) -> str | None:
        """The column of cohorts: the one asked for, or the one that names each row's file."""
        if self.file_column and (
            column is None or column.casefold() not in self.table.columns.str.casefold()
        ):
            return self.file_column
        return self.name(column, "domain")

    def groups_name(self, column: str | None) -> str | None:
        """The column of groups. By default, one of patients, donors or families, since ignoring it would leak."""
        if column is not None:
            return self.name(column, "groups")
        for name in [*filter(names_people, self.table), *filter(names_families, self.table)]:
            self.check_sound(name)
            groups = _known_groups(self.table[name])
            if groups.dropna().is_unique:
                continue
            if groups.hasnans:  # an unknown donor is a group of one
                own = [f"row {k + 1}" for k in range(len(groups))]
                self.table[name] = np.where(groups.isna(), own, groups)
            self.notes.append(f"Rows that share a {name} stay in one fold.")
            return name
        return None

    def labels(self, name: str | None, keep: Sequence[str | None] = ()) -> np.ndarray | None:
        """A column as text. `NA` means missing, unless it is among the labels to `keep`."""
        if name is None:
            return None
        column = self.table[name]
        text = as_text(column).where(column.notna(), None)
        if "NA" not in keep:
            text = text.where(text != "NA", None)
        check_spelling(name, text.dropna().unique())
        return text.to_numpy(dtype=object)

    def covariates(self, asked: Sequence[str], roles: Sequence[str | None]) -> list[str]:
        """The columns of these names or wildcards, each made numbers or labels."""
        names = matching(self.table, asked, "covariates")
        if taken := [name for name in names if name in (self.id_name, *roles)]:
            raise InputError(
                f"`covariates` names {listing(taken)}, which is in use as the outcome, ids, cohorts or groups."
            )
        for name in names:
            self.check_sound(name)
            self.table[name] = self.numbers(name) if holds_numbers(self.table[name]) else self._levels(name)
        if names:
            kinds = (f"{name} ({'numbers' if is_numeric(self.table[name]) else 'labels'})" for name in names)
            self.notes.append(f"Using {counted(len(names), 'covariate')}: {listing(kinds)}.")
        return names

    def _levels(self, name: str) -> np.ndarray | None:
        return self.labels(name, keep=["NA"] if holds_ancestry(name) else [])

    def features(
        self,
        roles: Sequence[str | None],
        features: Sequence[str],
        exclude: Sequence[str],
        required: bool = True,
    ) -> list[str]:
        taken = [self.id_name, *roles]
        chosen, notes = choose_features(self.table, taken, self.set_aside, features, exclude, required)
        for name in chosen:
            self.check_sound(name)
        self.notes += [*notes, f"Using {counted(len(chosen), 'feature')}."]
        return chosen

    def for_model(self, features: Collection[str], labelled: Collection[str] = ()) -> pd.DataFrame:
        """The table with a fitted model's `features` as numbers, but for the `labelled` ones.

        For a model without names, the default features.
        """
        self.report_losses(self.file_column)
        if not len(features):
            return self.table[self.features([], [], [])]
        wanted = set(features)
        # A gene whose symbol repeated in the training file goes by its id, though here it may not repeat.
        by_id = {name: id_ for id_, name in self.aliases.items() if id_ in wanted and id_ not in self.table}
        self.table.columns = [
            name if name in wanted else by_id.get(name, name) for name in self.table.columns
        ]
        for name in wanted.intersection(self.faults):
            self.check_sound(name)
        for name in wanted.intersection(self.table.select_dtypes(exclude=np.number)):
            self.table[name] = self._levels(name) if name in labelled else self.numbers(name)
        return self.table

    def keep_tumours(self) -> None:
        """Leave out TCGA's normal tissue, for analyses of a patient's outcome."""
        normal = canonical(self.table.index.astype(str).to_series()).str.match(TCGA_NORMAL).to_numpy()
        self.keep(~normal, "of normal tissue")

    def numbers(self, name: str) -> pd.Series:
        return as_numbers(self.table[name])


def _known_groups(column: pd.Series) -> pd.Series:
    """Donors or families as text, and missing where they are unknown."""
    groups = as_text(column).mask(lambda text: text == "NA")
    if not names_families(column.name):
        return groups
    families = groups.mask(groups == UNKNOWN_FAMILY)
    if families.value_counts().median() > MAX_USUAL_FAMILY:
        return pd.Series(None, column.index, dtype=object)
    return families


def find_cohort(wanted: str, labels: Any, what: str = "The target") -> str:
    """The label that is `wanted`, letter case aside."""
    known = pd.Series(labels).dropna().unique()
    for label in known:
        if label.casefold() == wanted.strip().casefold():
            return label
    raise not_found(what, wanted, known)
