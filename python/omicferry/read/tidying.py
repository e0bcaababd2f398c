"""Tidy a table's cells, whatever file it came from."""

import re
import warnings

import numpy as np
import pandas as pd

from omicferry.read.columns import Labels, holds_labels, mostly_numbers, numbered_repeats, text_columns
from omicferry.read.marks import with_points

# What TCGA, cBioPortal and the GDC write for a missing value, in any letter case.
PORTAL_MISSING = [
    "[Not Available]",
    "[Not Applicable]",
    "[Not Evaluated]",
    "[Not Reported]",
    "[Unknown]",
    "[Null]",
    "[Discrepancy]",
    "[Pending]",
    "[Completed]",
    "Not Reported",
    "'--",
    "--",
]
MISSING = ["", "NaN", "nan", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", *PORTAL_MISSING]
MISSING_NUMBER = [*MISSING, "NA"]  # as a label, it may be Native American ancestry
_TOTAL = r"(grand )?totals?:?|sum|mean|average"
TOTAL_TOLERANCE = 0.01  # both relative and absolute, since totals are rounded


def tidied(table: pd.DataFrame, labels: Labels, decimal: str = ".") -> pd.DataFrame:
    """Trim labels, read padded numbers, and drop blank rows, a row of totals and empty unnamed columns."""
    for name in text_columns(table):
        cells = table[name].astype(object)
        text = pd.Series([" ".join(str(cell).split()) for cell in cells], cells.index, dtype=object)
        text = text.where(cells.notna() & ~text.isin(MISSING) & ~text.str.title().isin(PORTAL_MISSING))
        table[name] = text if holds_labels(name, labels) else _numbers_or_text(text, decimal)
    for name in table.columns[table.columns.str.startswith("Unnamed: ")]:
        if table[name].isna().all():
            del table[name]
    if table.empty:
        return table
    unnamed = table[table.iloc[:, 0].isna()]
    dropped = list(unnamed.index[unnamed.isna().all(axis=1)])
    if _ends_in_totals(table):
        dropped.append(table.index[-1])
    return table.drop(index=dropped).reset_index(drop=True) if dropped else table


def tidied_frame(frame: pd.DataFrame, labels: Labels) -> tuple[pd.DataFrame, dict[str, str]]:
    """A data frame with its row names as a column; and the columns that were renamed because their names repeat."""
    names, repeats = numbered_repeats([str(column).strip() for column in frame.columns])
    table = frame.set_axis(names, axis=1)
    named = table.index.name is not None or table.index.dtype.kind not in "iu"
    ids = table.index.name or "sample"
    table = table.reset_index(names=ids) if named and ids not in table else table.reset_index(drop=True)
    return tidied(table, labels), repeats


def _numbers_or_text(text: pd.Series, decimal: str) -> pd.Series:
    digits = text.str.replace("\N{MINUS SIGN}", "-").where(text != "NA")
    if decimal == ",":
        digits = with_points(digits)
    if pd.to_numeric(digits, errors="coerce").count() == digits.count():
        return digits.astype(float)
    # Among numbers, only the stray cells must fail when the column is used.
    return digits if decimal == "," and mostly_numbers(text) else text


def _ends_in_totals(table: pd.DataFrame) -> bool:
    """Whether the last row is headed like the others' sums or means, and holds them."""
    if not re.fullmatch(_TOTAL, str(table.iloc[-1, 0]).lower()):
        return False
    numbers = table.select_dtypes("number")
    others, last = numbers.iloc[:-1], numbers.iloc[-1]
    return any(
        (np.isclose(last, summary, rtol=TOTAL_TOLERANCE, atol=TOTAL_TOLERANCE) | last.isna()).all()
        for summary in (others.sum(), others.mean())
    )


def with_columns(table: pd.DataFrame, extra: pd.DataFrame, places: np.ndarray) -> pd.DataFrame:
    """Insert columns into a large table without copying its block of numbers."""
    with warnings.catch_warnings(action="ignore", category=pd.errors.PerformanceWarning):
        for place, (name, column) in zip(places.tolist(), extra.items(), strict=True):
            table.insert(place, name, column.array)
    return table
