"""Decide which way a table lies, and give it a row per sample."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from omicferry.core.errors import counted, listing
from omicferry.core.names import date_hint
from omicferry.read.columns import counts_rows, id_column, names_features, text_columns
from omicferry.read.formats import Opened
from omicferry.read.joining import as_text, header_ids, n_known
from omicferry.read.loaded import ANNOTATION, REPEAT, Loaded
from omicferry.read.recognition import fitting, summaries
from omicferry.read.transposing import SAMPLE_ID, transposed


def by_sample(opened: Opened, sheets: list[pd.DataFrame], features: Collection[str]) -> Loaded:
    """The file with a row per sample, less a counter's summaries. `features` are a fitted model's, if any."""
    if opened.layout.features_in_rows is not False:
        _put_names_first(opened.table)
    loaded = (
        transposed(opened, sheets) if _features_are_in_rows(opened, sheets, features) else _as_it_lies(opened)
    )
    loaded.notes += opened.notes
    for kind, names in summaries(loaded.table.columns[loaded.table.dtypes != "O"]).items():
        loaded.notes.append(f"Not features, but {kind}: {listing(names)}.")
        for name in names:
            del loaded.table[name]
    return loaded


def _put_names_first(table: pd.DataFrame) -> None:
    """Move a column of gene names to the front, if numbers stand there."""
    names = list(filter(names_features, text_columns(table)))
    first = table.iloc[:, 0]
    numbers_first = first.dtype.kind in "fiu" or (first.name == "Unnamed: 0" and counts_rows(first))
    if names and numbers_first and table[names[0]].is_unique:
        table.insert(0, names[0], table.pop(names[0]))


def _features_are_in_rows(opened: Opened, sheets: list[pd.DataFrame], features: Collection[str]) -> bool:
    """By the layout; else by the side that has the model's features or the sheets' samples; else by the names."""
    table = opened.table
    header, first = pd.Series(table.columns[1:], dtype=object), table.iloc[:, 0].astype(str)
    if opened.layout.features_in_rows is not None or opened.annotations or header.empty:
        return bool(opened.layout.features_in_rows)
    if len(features):
        naming = [table.columns[0], *table.select_dtypes(exclude=np.number)]
        down = max(as_text(table[name]).isin(features).sum() for name in naming)
        if down != (across := table.columns.isin(features).sum()):
            return bool(down > across)
    across, down = n_known(header, sheets), n_known(first, sheets)
    if sheets and max(across, down) <= 1 and not n_known(table[id_column(table) or first.name], sheets):
        headers = [header_ids(sheet) for sheet in sheets]  # a sheet may have its samples in columns
        across, down = n_known(header, headers), n_known(first, headers)
    if max(across, down) > 1:
        return across > down
    samples_across = header.map(SAMPLE_ID.match).notna().mean() > 0.5
    genes_down = first.str.match(r"ENS[A-Z]*[GT]\d").mean() > 0.5
    return bool(samples_across or genes_down or names_features(table.columns[0]) or summaries(first))


def _as_it_lies(opened: Opened) -> Loaded:
    table = opened.table
    size = f"{counted(len(table), 'row')} and {counted(table.shape[1], 'column')}"
    loaded = Loaded(table, [f"Read {opened.name} as {opened.kind}: {size}."], faults=settle_repeats(opened))
    loaded.set_aside = dict.fromkeys(opened.repeats, REPEAT)
    loaded.set_aside |= dict.fromkeys(
        [*opened.annotations, *fitting(opened.layout.not_data, table)], ANNOTATION
    )
    return loaded


def settle_repeats(opened: Opened) -> dict[str, str]:
    """Drop the columns that repeat an earlier one's name and cells. Returns the faults of those that differ."""
    faults = {}
    for repeat, name in opened.repeats.items():
        if repeat in opened.table and as_text(opened.table[repeat]).equals(as_text(opened.table[name])):
            del opened.table[repeat]
        else:
            faults[name] = (
                f"{opened.name} has several columns named {name!r}, which differ. Rename or remove one."
                + date_hint([name])
            )
    return faults
