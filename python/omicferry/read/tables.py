"""From the files that people download to one table with a row per sample."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from omicferry.core.errors import InputError, counted, listing, warn
from omicferry.core.names import near_misses
from omicferry.read.columns import Labels, as_numbers, holds_ancestry, id_column, text_columns
from omicferry.read.formats import Opened, open_file, open_sheet
from omicferry.read.joining import PERSON_IDS, as_text, canonical
from omicferry.read.loaded import ANNOTATION, Loaded
from omicferry.read.orientation import by_sample
from omicferry.read.sheets import join
from omicferry.read.unpacking import unpacked_name
from omicferry.read.workbooks import split_sheet


def read_table(path: Any, samples: Any = None, *, id: str | None = None) -> pd.DataFrame:
    """Read omics data into a table with one row per sample. `attrs["notes"]` says what was done.

    Parameters
    ----------
    path : path, or list of paths
        Delimited text, compressed or not, in a plain or a known layout such as GCT, cBioPortal's or GEO's; xlsx,
        with a sheet as `book.xlsx#sheet`; Parquet; AnnData; `.rds` or `.RData`. Several files are stacked, with
        their names in a column `cohort`.
    samples : path, or list of paths, optional
        Sample sheets to join. Samples that a sheet lacks are left out with a warning; the rest keep their order.
    id : str, optional
        The data's column of sample ids, if it is not recognised.
    """
    loaded = load_table(path, samples, id)
    loaded.report_losses(loaded.file_column)
    table = loaded.table
    for name, fault in loaded.faults.items():  # every feature is asked for here, but no annotation
        if name in table and loaded.set_aside.get(name) != ANNOTATION and table[name].dtype.kind != "O":
            raise InputError(fault)
    if loaded.faults:
        warn(" ".join(loaded.faults.values()))
    for name in table.columns.intersection(loaded.strays):
        table[name] = as_numbers(table[name].set_axis(table.iloc[:, 0])).to_numpy()
    for name in text_columns(table):
        if not holds_ancestry(name):
            table[name] = table[name].where(table[name] != "NA").infer_objects()
    table.attrs["notes"] = loaded.notes
    return table


def several(sources: Any) -> list[Any]:
    """No source, one or many, as a list."""
    if sources is None:
        return []
    return list(sources) if isinstance(sources, list | tuple | np.ndarray) else [sources]


def load_table(
    paths: Any,
    samples: Any = None,
    id: str | None = None,
    labels: Labels = (),
    features: Collection[str] = (),
    uneven: bool = False,
) -> Loaded:
    """Read, stack and join. `labels` are the columns to read as text, and `features` those of a fitted model.

    A column that some files lack is set aside, unless the cohorts may be `uneven`.
    """
    labels = [id, *labels]
    sheets = [open_sheet(source, labels) for source in several(samples)]
    parts = []
    for source in several(paths):
        opened = open_file(source, labels)
        parts.append(part := by_sample(opened, [sheet.table for sheet in sheets], features))
        if opened.sheet is not None:
            join(part, Opened("its header", opened.sheet), None, labels)
    if not parts:
        raise InputError("No data file was given.")
    loaded = parts[0] if len(parts) == 1 else _stacked(parts, _cohort_names(several(paths)), uneven)
    for sheet in sheets:
        join(loaded, sheet, id, labels)
    _add_donors(loaded, id)
    return loaded


def _cohort_names(sources: list[Any]) -> list[str]:
    """The names of the sheets asked for or of the files without endings, or their folders' if those are alike."""
    files = [
        split_sheet(source if isinstance(source, str | Path) else f"table_{k + 1}")
        for k, source in enumerate(sources)
    ]
    for names in (
        [sheet or unpacked_name(path).stem for path, sheet in files],
        [unpacked_name(path).stem for path, _ in files],
        [path.resolve().parent.name for path, _ in files],
    ):
        if len(set(names)) == len(names):
            return names
    raise InputError("Cohorts are named after their files, so each file needs its own name.")


def _stacked(parts: list[Loaded], names: list[str], uneven: bool) -> Loaded:
    """One file per cohort, matched by column name."""
    first_id = id_column(parts[0].table)
    for part in parts[1:]:
        if first_id and (own := id_column(part.table)) and first_id not in part.table:
            part.table = part.table.rename(columns={own: first_id})
    loaded = Loaded(pd.concat([part.table for part in parts], ignore_index=True))
    for part in parts:
        loaded.notes += part.notes
        loaded.set_aside |= part.set_aside
        loaded.aliases |= part.aliases
        loaded.faults |= part.faults
        loaded.strays += part.strays
        loaded.losses += part.losses
    _note_partial_columns(loaded, [part.table.columns for part in parts], uneven)
    loaded.file_column = "cohort" if "cohort" not in loaded.table else "cohort_file"
    loaded.annotate(
        pd.DataFrame(
            {loaded.file_column: np.repeat(names, [len(part.table) for part in parts]).astype(object)}
        )
    )
    return loaded


def _note_partial_columns(loaded: Loaded, files: list[pd.Index], uneven: bool) -> None:
    """Report the columns that some of the `files` lack. Stops if there is too little in common to stack them."""
    columns = loaded.table.columns
    present = np.array([columns.isin(own) for own in files])
    if not len(partial := columns[~present.all(axis=0)]):
        return
    in_first = partial.isin(files[0])
    message = (
        f"Not in every file, so {'used only where measured' if uneven else 'not used'}: "
        f"{counted(len(partial), 'column')} ({listing(partial)})."
        + near_misses(list(partial[in_first]), list(partial[~in_first]))
    )
    numeric = np.array([dtype.kind in "fiu" for dtype in loaded.table.dtypes])
    shared = numeric & (present.sum(axis=0) > 1 if uneven else present.all(axis=0))
    if not present[:, shared].any(axis=1).all():
        raise InputError(f"The files share no feature. {message} A sample sheet belongs in `samples`.")
    loaded.alert(message)
    if not uneven:
        loaded.set_aside |= dict.fromkeys(partial, "not in every file")


def _add_donors(loaded: Loaded, id: str | None) -> None:
    """TCGA's and GTEx's sample ids name their patient or donor."""
    if (own := id_column(loaded.table, id)) is None:
        return
    ids = canonical(as_text(loaded.table[own]).fillna(""))
    for name, pattern in PERSON_IDS.items():
        found = ids.str.extract(pattern)[0]
        if name not in loaded.table and found.notna().mean() > 0.5 and not found.fillna(ids).equals(ids):
            loaded.annotate(found.fillna(ids).to_frame(name))
