"""Sources that lend only coefficients, from their files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from omicferry.core.errors import InputError, counted, listing, warn
from omicferry.data.outcomes import words
from omicferry.linear.base import is_fitted_linear
from omicferry.linear.recommended.external import ESTIMATE_NAMES, FEATURE_NAMES, RATIO_NAMES
from omicferry.read.columns import as_numbers, holds_numbers, text_columns
from omicferry.read.formats import open_file
from omicferry.read.orientation import settle_repeats
from omicferry.read.polygenic import is_scoring_file, variant_weights
from omicferry.read.selection import Selection
from omicferry.read.unpacking import unpacked_name
from omicferry.read.workbooks import split_sheet
from omicferry.store.authorship import MODEL_FILE, earlier_files
from omicferry.store.models import load

# These columns are text, though they may look like numbers.
LABELS = (*FEATURE_NAMES, "class", "response", "chr_name", "hm_chr")
FIT_FILES = (MODEL_FILE, "coefficients.csv", "selected.csv", "intervals.csv")


def read_lenders(paths: Sequence[Path] | None, given: Selection, transform: str) -> dict[str, Any] | None:
    """An estimator's `external`, from models, fits' folders and tables. `transform` is that of the `given` data."""
    lenders: dict[str, Any] = {}
    for path in paths or ():
        if (label := _label(path)) in lenders:
            raise InputError(f"Lenders are named after their files, and two in `external` are {label!r}.")
        if path.is_dir() or path.suffix.lower() == ".npz":
            lenders[label] = _checked(load(path), path, given, transform)
            continue
        if path.name in FIT_FILES and {path.name, MODEL_FILE} <= earlier_files(path.parent).keys():
            _checked(load(path.parent), path, given, transform)  # a table does not state its scale
        lenders[label] = _read_coefficients(path, given)
    return lenders or None


def _label(path: Path) -> str:
    file, sheet = split_sheet(path)
    if file.is_dir():
        return file.resolve().name
    return file.resolve().parent.name if file.name in FIT_FILES else sheet or unpacked_name(file).stem


def _checked(model: Any, path: Path, given: Selection, transform: str) -> Any:
    if not is_fitted_linear(model):
        raise InputError(f"{path} holds a {type(model).__name__}, which has no coefficients to lend.")
    if model.preparation is not None and model.preparation.transform != transform:
        raise InputError(
            f"{path} was fitted with `transform` {model.preparation.transform}, and lends coefficients on that "
            f"scale, but this run has {transform}. Use the same one. If the two still give one scale, as when a "
            "file was logged beforehand, lend a copy of its coefficients.csv from another folder."
        )
    details = model.fit_details()
    lent_to_it = [] if details.sources is None else details.sources.source[details.sources.used]
    if shared := [label for label in given.targets if label in (details.target, *lent_to_it)]:
        warn(
            f"{path} learnt from a cohort named {listing(shared)} too. If those are these samples, it will "
            "seem more useful than it is."
        )
    if model.outcome_family.n_outputs == 1 and details.outputs is not None:  # a panel
        return model.models_[model.responses_.index(_own_response(model.responses_, path, given))]
    return model


def _read_coefficients(path: Path, given: Selection) -> pd.DataFrame | pd.Series:
    opened = open_file(path, LABELS)
    if faults := settle_repeats(opened):
        raise InputError(" ".join(faults.values()))
    table = opened.table
    if is_scoring_file(table):
        return variant_weights(opened, path, given.features)
    table = _by_feature(table.dropna(axis=1, how="all"), path)
    if "response" in table:  # a panel's
        table = table[table.response == _own_response(table.response.unique(), path, given)]
    values = [name for name in table if words(name) in (*ESTIMATE_NAMES, *RATIO_NAMES)]
    if not values and given.classes:
        values = list(table.columns[table.columns.isin(given.y)])
    if not values:
        raise InputError(
            f"{path} has no column of coefficients among {listing(table.columns)}. Head it 'estimate' or "
            "'beta'; or 'HR' or 'OR' if it holds ratios."
        )
    numbers = table[values].apply(as_numbers, row=f"the row of {path} for")
    if (empty := numbers.isna().all(axis=1).to_numpy()).any():
        warn(f"{path} has no coefficient for {listing(numbers.index[empty])}.")
    if "class" in table:
        numbers["class"] = table["class"].to_numpy()
    return numbers[~empty]


def _by_feature(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    """The rows that name a feature, indexed by it."""
    texts = text_columns(table)
    for name in texts:  # our own tables mark the text that a spreadsheet would run
        table = table.assign(**{name: table[name].str.replace(r"^'(?=[-=+@])", "", regex=True)})
    headed = [name for heading in FEATURE_NAMES for name in texts if words(name) == heading]
    unheaded = [name for name in texts if not holds_numbers(table[name])]
    if not (candidates := headed or unheaded):
        raise InputError(f"{path} has no column of feature names, such as 'feature' or 'gene'.")
    if n_unnamed := table[candidates[0]].isna().sum():
        warn(f"Left out {counted(n_unnamed, 'row')} of {path} with no {candidates[0]}.")
    return table.dropna(subset=candidates[0]).set_index(candidates[0])


def _own_response(of_panel: Sequence[str], path: Path, given: Selection) -> str:
    """Of a lent panel's responses, the one that this run models."""
    if len(given.responses) != 1 or given.responses[0] not in of_panel:
        raise InputError(
            f"{path} is a panel of {listing(of_panel, 3)}, and lends only to a fit of one of those responses."
        )
    return given.responses[0]
