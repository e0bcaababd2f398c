"""GCT and GEO's series matrix, which describe their tables in the lines above the header."""

import csv
import re
from itertools import dropwhile, islice
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from omicferry.core.errors import InputError
from omicferry.read.columns import Labels
from omicferry.read.head import Head
from omicferry.read.tidying import tidied, tidied_frame


class Described(NamedTuple):
    table: pd.DataFrame
    sheet: pd.DataFrame | None  # the samples' annotations


class _Dimensions(NamedTuple):
    n_features: int
    n_samples: int
    n_feature_notes: int  # columns after the first
    n_sample_notes: int  # rows after the header


def _stated_dimensions(path: Path, table: pd.DataFrame, head: Head) -> _Dimensions:
    after_version = islice((line for line in head.preamble if re.search(r"\d", line)), 1, None)
    match [int(number) for number in re.findall(r"\d+", next(after_version, ""))]:
        case [n_features, n_samples]:  # version 1.2 describes features up to its column Description
            return _Dimensions(n_features, n_samples, 2 if "Description" in table.columns[2:3] else 1, 0)
        case [n_features, n_samples, n_feature_notes, *others]:
            return _Dimensions(n_features, n_samples, n_feature_notes, next(iter(others), 0))
    raise InputError(
        f"{path} starts as a GCT file does, so line 2 must give its numbers of genes and samples."
    )


def read_gct(path: Path, table: pd.DataFrame, head: Head, labels: Labels) -> Described:
    """The matrix, checked against its stated size."""
    stated = _stated_dimensions(path, table, head)
    first_sample = 1 + stated.n_feature_notes
    n_features, n_samples = len(table) - stated.n_sample_notes, table.shape[1] - first_sample
    if (n_features, n_samples) != (stated.n_features, stated.n_samples):
        raise InputError(
            f"Line 2 of {path} promises {stated.n_features} genes and {stated.n_samples} samples, but the file holds "
            f"{n_features} and {n_samples}. If it was cut on purpose, correct that line; otherwise download it again."
        )
    sheet = None
    if stated.n_sample_notes:  # version 1.3
        notes = (
            table.head(stated.n_sample_notes).set_index(table.columns[0]).iloc[:, stated.n_feature_notes :]
        )
        sheet, _ = tidied_frame(notes.T.rename_axis(index="sample", columns=None), labels)
        table = tidied(table.iloc[stated.n_sample_notes :].reset_index(drop=True).replace("na", None), ())
    if "Description" not in table.columns[first_sample:]:  # else the columns were moved
        for name in table.iloc[:, 1:first_sample].select_dtypes("number"):  # these describe the features
            del table[name]
    return Described(table, sheet)


def read_series_matrix(path: Path, table: pd.DataFrame, head: Head, labels: Labels) -> Described:
    is_end_mark = table.iloc[:, 0] == "!series_matrix_table_end"  # which a spreadsheet pads to a row
    if is_end_mark.any():
        table = table.drop(index=table.index[is_end_mark])
    if table.empty:
        raise InputError(
            f"{path} is a GEO series matrix with an empty table, as sequencing studies have. Download the "
            "counts from the series' supplementary files; this file can still be their sample sheet."
        )
    return Described(table, geo_samples(head, labels))


def geo_samples(head: Head, labels: Labels) -> pd.DataFrame:
    """The sample sheet in a series matrix's header: accessions, titles and `key: value` characteristics."""
    columns: dict[str, dict[int, str]] = {}
    lines = dropwhile(lambda line: not line.lstrip('"').startswith("!Sample_"), head.preamble)
    for key, *cells in filter(None, csv.reader(lines, delimiter=head.separator)):
        key = key.strip().removeprefix("!Sample_")
        for k, cell in enumerate(cells):
            name, value = (
                cell.split(": ", 1) if key.startswith("characteristics") and ": " in cell else (key, cell)
            )
            if name != key or key in ("geo_accession", "title", "source_name_ch1"):
                columns.setdefault(f"{name} (ch2)" if key.endswith("_ch2") else name, {})[k] = value
    if not columns:
        raise ValueError("it has no !Sample_ lines")
    return tidied(pd.DataFrame(columns), labels)
