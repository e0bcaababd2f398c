"""Decide which of a table's columns are features, and which one names the samples."""

import fnmatch
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from omicferry.core.errors import InputError, counted, listing, not_found
from omicferry.data.outcomes import is_outcome_name, words
from omicferry.read.layouts import FEATURE_NAME

Labels = Sequence[str | None]  # the columns that the user named as ids, cohorts or groups
_IDENTIFIER = re.compile(
    r"(unnamed \d+|index|row ?names?|row|barcode|geo accession|(.* )?(id|identifier|barcode)"
    r"|(sample|patient|donor|subject|case|individual|participant) ?(id|name|no|number)?|sampid|subjid|iid)?"
)
_PEOPLE = re.compile(
    r"(bcr )?(patient|donor|subject|individual|participant) ?(id|identifier|barcode|name|no|number)?"
    r"|cases? ?(case |submitter )?id|u?subjid"
)
_SAMPLES = re.compile(r"(sample|specimen|aliquot) ?(id|name|no|number|barcode)?|sampid|i?id|barcode")
_FEATURES = re.compile(FEATURE_NAME)
_BOOKKEEPING = re.compile(r"repeat sample|fold|replicate|batch|fid")
N_LEADING = 5  # row numbers are looked for in this many columns
MIN_NUMBERED_ROWS = 5  # fewer may be consecutive by chance
N_LISTED = 20
N_JUDGED = 2000  # evenly spaced cells tell numbers from text
_LIKE_A_NUMBER = r"[-+<>(\u2212]?[\d.,\s']*\d[\d.,]*(?:[eE][-+]?\d+)?[%)]?"


def is_identifier_name(name: Any) -> bool:
    return bool(_IDENTIFIER.fullmatch(words(name)))


def reason_by_name(name: Any) -> str | None:
    """Why a column of this name is no feature unless asked for, if it is none."""
    if is_outcome_name(name):
        return "outcomes"
    if is_identifier_name(name) or _BOOKKEEPING.fullmatch(words(name)):
        return "identifiers or flags"
    return None


def names_people(name: Any) -> bool:
    return bool(_PEOPLE.fullmatch(words(name)))


def names_families(name: Any) -> bool:
    return words(name) == "fid"


def names_samples(name: Any) -> bool:
    return bool(_SAMPLES.fullmatch(words(name)))


def names_features(name: Any) -> bool:
    return bool(_FEATURES.fullmatch(words(name)))


def holds_ancestry(name: Any) -> bool:
    return bool(re.search(r"ancestry|ethnic|\brace\b|population|eigenstrat", words(name)))


def holds_labels(name: Any, labels: Labels) -> bool:
    """Whether a column is text even if it looks like numbers, so that 1.1 and 1.10 stay apart."""
    asked = any(label and label.strip().casefold() == str(name).casefold() for label in labels)
    return asked or is_identifier_name(name) or holds_ancestry(name)


def is_numeric(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column.dtype)


def text_columns(table: pd.DataFrame) -> list[str]:
    return [name for name, dtype in table.dtypes.items() if dtype.kind == "O"]


def find_column(table: pd.DataFrame, name: str, what: str = "The column") -> str:
    """The column of that name, or the only one that differs from it just in letter case."""
    if name in table.columns:
        return name
    alike = [column for column in table.columns if str(column).casefold() == name.strip().casefold()]
    if len(alike) != 1:
        raise not_found(what, name, table.columns)
    return alike[0]


def numbered_repeats(names: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """The names made unique, the second `A` as `A (2)`; and the name that each such repeat had."""
    taken, seen = set(names), set()
    unique, repeats = [], {}
    for name in names:
        own = name
        if name in seen:
            own = next(free for k in count(2) if (free := f"{name} ({k})") not in taken)
            taken.add(own)
            repeats[own] = name
        seen.add(name)
        unique.append(own)
    return unique, repeats


def counts_rows(column: pd.Series) -> bool:
    """Whether a column just numbers the rows."""
    return len(column) >= MIN_NUMBERED_ROWS and bool(
        (np.diff(np.sort(pd.to_numeric(column, errors="coerce"))) == 1).all()
    )


def id_column(table: pd.DataFrame, asked: str | None = None) -> str | None:
    """The column that names the samples: the first that is an identifier and never repeats."""
    if asked is not None:
        return find_column(table, asked, "The `id` column")
    named = [name for name, dtype in table.dtypes.items() if dtype.kind != "f" and is_identifier_name(name)]
    text = [name for name in table.columns[:1] if not holds_numbers(table[name])]
    candidates = sorted(named + text, key=lambda name: counts_rows(table[name]))
    return next((name for name in candidates if table[name].is_unique), named[0] if named else None)


def stray_cells(column: pd.Series, numbers: pd.Series) -> pd.Series:
    """Which cells are not missing, and yet gave none of the `numbers`."""
    return numbers.isna() & column.notna() & (column != "NA")


def as_numbers(column: pd.Series, row: str = "sample") -> pd.Series:
    """A column as floats, or an error that names its first stray cell, and the `row` by its index."""
    numbers = pd.to_numeric(column, errors="coerce")
    stray = column[stray_cells(column, numbers)]
    if len(stray):
        marks = stray.astype(str).str.fullmatch(r"-?\d[\d., ']*\d").all()
        remedy = "Save the numbers with one decimal mark and no thousands separators."
        raise InputError(
            f"Column {column.name!r} holds {stray.iloc[0]!r} in {row} {stray.index[0]}, which is not a "
            f"number ({counted(len(stray), 'such cell')}). "
            + (remedy if marks else "Correct it, or leave it empty if it is missing.")
        )
    return numbers.astype(float)


def matching(table: pd.DataFrame, patterns: Iterable[str], what: str) -> list[str]:
    """The columns that have these names or fit these wildcard patterns, in the table's order."""
    found: set[str] = set()
    for pattern in patterns:
        fits = [] if pattern in table.columns else fnmatch.filter(map(str, table.columns), pattern)
        found.update(fits or [find_column(table, pattern, f"In `{what}`, the column")])
    return [name for name in table.columns if name in found]


def holds_numbers(column: pd.Series) -> bool:
    """Whether a column is numeric, stray cells aside."""
    return is_numeric(column) or mostly_numbers(column)


def holds_classes(column: pd.Series) -> bool:
    """Whether a response is text, or coded 0 and 1."""
    return not holds_numbers(column) or set(as_numbers(column).dropna()) == {0, 1}


def choose_features(
    table: pd.DataFrame,
    roles: Iterable[str | None],
    set_aside: Mapping[str, str],
    features: Sequence[str] = (),
    exclude: Sequence[str] = (),
    required: bool = True,
) -> tuple[list[str], list[str]]:
    """The feature columns, and a note on each kind left out. `roles` are the columns in other use.

    By default features are the numeric columns, less identifiers, outcomes and those `set_aside`. A
    column named in `features` is used whatever it is; a pattern picks among the defaults.
    """
    taken, excluded = set(roles), set(matching(table, exclude, "exclude"))
    asked = set(matching(table, features, "features")) if features else None
    named = {name.casefold() for name in features}
    chosen, left_out = [], defaultdict(list)
    reason: str | None
    leading = set(table.columns[:N_LEADING])
    for name, dtype in table.dtypes.items():
        if name in taken:
            continue
        if name in excluded or (asked is not None and name not in asked):
            reason = "not asked for"
        elif str(name).casefold() in named:
            reason = None
        elif by_name := reason_by_name(name):
            reason = by_name
        elif name in set_aside:
            reason = set_aside[name]
        elif name in leading and counts_rows(table[name]):
            reason = "row numbers"
        elif dtype.kind not in "fiub" and not mostly_numbers(table[name]):
            reason = "text"
        else:
            reason = None
        if reason:
            left_out[reason].append(name)
        else:
            chosen.append(name)
            if dtype.kind not in "fiub":
                table[name] = as_numbers(table[name])
    notes = [
        f"Left out {counted(len(names), 'column')} ({why}): {listing(names, N_LISTED)}."
        for why, names in left_out.items()
    ]
    if required and not chosen:
        raise InputError(" ".join(["No feature columns remain.", *notes]))
    return chosen, notes


def mostly_numbers(column: pd.Series) -> bool:
    cells = column[column != "NA"].dropna()
    judged = cells.iloc[:: 1 + len(cells) // N_JUDGED].astype(str)
    return 2 * judged.str.fullmatch(_LIKE_A_NUMBER).sum() >= max(len(judged), 1)
