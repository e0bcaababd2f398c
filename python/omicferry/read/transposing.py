"""Turn a table with features in rows into one with a row per sample."""

import re

import numpy as np
import pandas as pd

from omicferry.core.errors import InputError, counted, listing
from omicferry.core.names import date_hint
from omicferry.read.columns import (
    counts_rows,
    is_numeric,
    mostly_numbers,
    numbered_repeats,
    stray_cells,
    text_columns,
)
from omicferry.read.formats import Opened
from omicferry.read.joining import as_text, n_known
from omicferry.read.layouts import FEATURE_NAME, FEATURE_NOTE, WIDEN, Layout
from omicferry.read.loaded import REPEAT, Loaded
from omicferry.read.recognition import fitting, quantity_columns

SAMPLE_ID = re.compile(r"TCGA[-.]\w\w[-.]\w{4}|GTEX[-.]\w+|GSM\d+$|MMRF_\d+|.*\.[bs]am$", re.IGNORECASE)


def _is_sample(name: str, sheets: list[pd.DataFrame]) -> bool:
    return bool(SAMPLE_ID.match(name) or n_known(pd.Series([name]), sheets))


def _sample_columns(opened: Opened, sheets: list[pd.DataFrame]) -> dict[str, str]:
    """The columns that hold samples, and each one's id."""
    table, layout = opened.table, opened.layout
    if layout.quantities:
        ids = quantity_columns(table, layout)
        in_full, alone = (n_known(pd.Series(list(names)), sheets) for names in (ids, ids.values()))
        return {name: name for name in ids} if in_full > alone else ids
    others = set(fitting(f"{FEATURE_NAME}|{FEATURE_NOTE}|{layout.not_data}", table))
    others |= {name for name in text_columns(table) if not mostly_numbers(table[name])}
    others.add(table.columns[0])
    others -= {name for name in others if is_numeric(table[name]) and _is_sample(name, sheets)}
    others |= {repeat for repeat, name in opened.repeats.items() if name in others}
    twice = [name for repeat, name in opened.repeats.items() if repeat not in others]
    if twice and (not sheets or n_known(pd.Series(twice), sheets)):
        raise InputError(f"Sample ids repeat in {opened.name}: {listing(twice)}. Keep one column for each.")
    return {name: name for name in table.columns if name not in others}


def transposed(opened: Opened, sheets: list[pd.DataFrame]) -> Loaded:
    table, samples = opened.table, _sample_columns(opened, sheets)
    described = [name for name in table.columns if name not in samples]
    if not samples or not described:
        lacking = "samples' values" if described else "their names"
        raise InputError(
            f"{opened.name} is {opened.kind} with features in rows, but has no column of {lacking}."
        )
    given, ids = _feature_names(table[described], opened.layout)
    nameless = given.isna().to_numpy()
    if given.duplicated(keep=False).all() and given.nunique() > 1:
        raise InputError(f"Every feature of {opened.name} has several rows. {WIDEN}")
    (id_name, *names), repeats = numbered_repeats(["sample", *given.dropna()])
    for name in described:
        del table[name]
    values, strays = _numbers_by_sample(table[~nameless].copy() if nameless.any() else table, names)
    values.insert(0, id_name, np.array(list(samples.values()), dtype=object))

    size = f"{counted(len(samples), 'sample')} in columns and {counted(len(names), 'feature')} in rows"
    skipped = [name for name in described if name != ids.name]
    aside = f" Not samples: {listing(skipped)}." if skipped else ""
    loaded = Loaded(values, [f"Read {opened.name} as {opened.kind}: {size}.{aside}"], strays=strays)
    loaded.aliases = {
        id_: name
        for id_, name in zip(ids[~nameless], names, strict=True)
        if isinstance(id_, str) and id_ != name and name not in repeats
    }
    if nameless.any():
        rows = listing(np.flatnonzero(nameless) + 1)
        loaded.alert(
            f"Left out {counted(nameless.sum(), 'feature')} of {opened.name} with no name: number {rows}."
        )
    if repeats:
        _set_aside_repeats(loaded, repeats, opened.name)
    return loaded


def _numbers_by_sample(table: pd.DataFrame, names: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """The transpose, and the features that hold a stray word. Those keep it, for a run that uses them to name."""
    strays = []
    for sample in text_columns(table):
        cells = table[sample]
        table[sample] = pd.to_numeric(cells, errors="coerce")
        stray = stray_cells(cells, table[sample])
        strays += [(table.columns.get_loc(sample), names[k], cells.iloc[k]) for k in np.flatnonzero(stray)]
    values = pd.DataFrame(table.to_numpy(float).T, columns=names, copy=False)
    features = list(dict.fromkeys(feature for _, feature, _ in strays))
    for feature in features:
        values[feature] = values[feature].astype(object)
    for row, feature, cell in strays:
        values.at[row, feature] = cell
    return values, features


def _set_aside_repeats(loaded: Loaded, repeats: dict[str, str], file: str) -> None:
    """The first row of a name is the feature, as in cBioPortal. Genes that became the same date are not one gene."""
    loaded.set_aside |= dict.fromkeys(repeats, REPEAT)
    for name in repeats.values():
        if hint := date_hint([name]):
            loaded.faults[name] = f"Several features of {file} are named {name!r}.{hint}"
    loaded.alert(
        f"Feature names repeat in {file}. The first row of each keeps its name; the later ones are called "
        f"{listing(repeats)}, and are features only if asked for."
    )


def _feature_names(described: pd.DataFrame, layout: Layout) -> tuple[pd.Series, pd.Series]:
    """The features' names and ids. A name is the symbol, or the id where that tells two of one symbol apart."""
    unfit = fitting(layout.not_data, described)
    if any(dtype.kind == "O" for dtype in described.dtypes.iloc[1:]) and counts_rows(described.iloc[:, 0]):
        unfit += fitting(r"unnamed \d+|index|id|row|x", described.iloc[:, :1])
    if len(set(unfit)) == described.shape[1]:
        raise InputError(f"In {layout.name}, no column names the features. Add one, headed 'gene'.")
    described = described.drop(columns=unfit)
    symbol = min(fitting(layout.symbol, described), key=lambda name: name != "Description", default=None)
    naming = [name for name in [described.columns[0], *fitting(FEATURE_NAME, described)] if name != symbol]
    ids = as_text(described[next(iter(naming), symbol)])
    if symbol is None:
        return ids, ids
    symbols = as_text(described[symbol]).where(~described[symbol].isin(["na", "NA"]))
    told_apart = symbols.duplicated(keep=False) & ids.notna() & ~ids.duplicated(keep=False)
    return symbols.mask(told_apart | symbols.isna(), ids), ids
