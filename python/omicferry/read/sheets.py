"""Join a sample sheet to a table of samples."""

import pandas as pd

from omicferry.core.errors import InputError, counted, listing
from omicferry.read.columns import Labels, id_column, names_people, numbered_repeats
from omicferry.read.formats import Opened
from omicferry.read.joining import (
    PERSON_IDS,
    TCGA_NORMAL,
    TCGA_PATIENT_LENGTH,
    Match,
    as_text,
    best_match,
    canonical,
    header_ids,
    key_columns,
)
from omicferry.read.loaded import Loaded
from omicferry.read.orientation import settle_repeats
from omicferry.read.tidying import tidied


def join(loaded: Loaded, sheet: Opened, id: str | None, labels: Labels) -> None:
    """Add the sheet's columns, and leave out the samples that it lacks."""
    own = id_column(loaded.table, id) or loaded.table.columns[0]
    sheet, match = _matched(loaded.table, own, sheet, id, labels)
    faults = settle_repeats(sheet)
    loaded.notes += [
        *sheet.notes,
        f"Joined {counted(match.n_found, 'sample')} to {sheet.name} by {match.rule} ({match.column}).",
    ]
    needed, found = match.theirs.isin(match.ours.dropna()), match.ours.isin(match.theirs.dropna())
    unmatched = sheet.table[~needed].drop_duplicates(match.column)
    loaded.lose(unmatched, match.column, f"of {sheet.name} with no data")
    loaded.keep(found, f"not in {sheet.name}")
    loaded.table.index = pd.RangeIndex(len(loaded.table))

    rows, conflicts = _one_row_each(sheet.table[needed].set_axis(match.theirs[needed]), sheet.name)
    keys = match.ours[found].reset_index(drop=True)
    joined = rows.loc[keys].reset_index(drop=True)
    if match.rule not in PERSON_IDS and match.column in loaded.table:
        del joined[match.column]
    _annotate(loaded, joined, faults | conflicts, sheet.name)
    barcodes = canonical(as_text(loaded.table[own]).fillna(""))
    joined_by_patient = barcodes.str[:TCGA_PATIENT_LENGTH].equals(canonical(keys))
    if joined_by_patient:  # whose outcome belongs to the tumour
        loaded.keep(~barcodes.str.match(TCGA_NORMAL), "of normal tissue")
        loaded.table.index = pd.RangeIndex(len(loaded.table))


def _matched(
    table: pd.DataFrame, own: str, sheet: Opened, id: str | None, labels: Labels
) -> tuple[Opened, Match]:
    """The sheet with a row per sample, and how its rows pair with the table's."""
    match = best_match(table[own], sheet.table)
    if not match.n_found and best_match(table[own], header_ids(sheet.table)).n_found:
        sheet = _turned(sheet, labels)
        match = best_match(table[own], sheet.table)
    if (
        not match.n_found and id is None
    ):  # a sheet of patients may match a column that an earlier sheet brought
        others = (best_match(table[name], sheet.table) for name in key_columns(table))
        match = max(others, key=lambda found: found.n_found)
    if id is None and names_people(match.column) and match.column in table:  # a patient's every sample
        match = max(match, best_match(table[match.column], sheet.table), key=lambda found: found.n_found)
    if not match.n_found:
        raise InputError(
            f"No sample of the data is in {sheet.name}. The data have ids such as {listing(table[own][:2])} "
            f"and columns such as {listing(table.columns[1:3])}; the sheet has {listing(sheet.table.iloc[:2, 0])}."
        )
    if match.rival:
        raise InputError(
            f"Both {match.column!r} and {match.rival!r} in {sheet.name} match the data's {own!r}. "
            f"Name the right one {own!r}."
        )
    return sheet, match


def _turned(sheet: Opened, labels: Labels) -> Opened:
    """A sheet that had its samples in columns, as GTEx's covariates do."""
    cells = sheet.table.set_index(sheet.table.columns[0]).rename(columns=sheet.repeats)
    cells = cells.map(lambda cell: str(cell).removesuffix(".0"), na_action="ignore").astype(object)
    names, repeats = numbered_repeats(["sample", *map(str, cells.index)])
    table = cells.T.reset_index(allow_duplicates=True).set_axis(names, axis=1)
    return Opened(sheet.name, tidied(table, labels), repeats=repeats, notes=sheet.notes)


def _one_row_each(rows: pd.DataFrame, file: str) -> tuple[pd.DataFrame, dict[str, str]]:
    """Merge the rows of each id in the index. Cells that disagree become missing, and are their column's fault."""
    if rows.index.is_unique:
        return rows, {}
    by_id = rows.groupby(level=0)
    differ = by_id.nunique() > 1
    faults = {
        name: f"{file} has several different rows for {listing(differ.index[differ[name]], 3)}, which disagree "
        f"in {name!r}. Keep one for each."
        for name in differ.columns[differ.any()]
    }
    return by_id.first().mask(differ), faults


def _annotate(loaded: Loaded, joined: pd.DataFrame, faults: dict[str, str], file: str) -> None:
    """Add the sheet's columns. One that the table has already is dropped or, if it differs, renamed."""
    for name in joined.columns.intersection(loaded.table.columns):
        column, fault = joined.pop(name), faults.pop(name, None)
        if not as_text(column).equals(as_text(loaded.table[name])):
            joined[other := f"{name} ({file})"] = column
            loaded.notes.append(f"{name} differs between the files; this sheet's is called {other!r}.")
            faults |= {other: fault} if fault else {}
    if faults := {name: fault for name, fault in faults.items() if name in joined}:
        loaded.notes.append(f"Ambiguous in {file}, so not to be used: {listing(faults)}.")
    loaded.annotate(joined)
    loaded.faults |= faults
