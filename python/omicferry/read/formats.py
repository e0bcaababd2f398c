"""Open one file of any supported format, as it is laid out."""

import csv
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from omicferry.core.checks import as_matrix, check_unique
from omicferry.core.errors import InputError, MissingExtra
from omicferry.core.memory import COPIES_TO_READ, require_memory
from omicferry.read.columns import Labels
from omicferry.read.head import read_head
from omicferry.read.layouts import GCT, PLAIN, SERIES_MATRIX, Layout
from omicferry.read.preambles import geo_samples, read_gct, read_series_matrix
from omicferry.read.recognition import cleaned, layout_by_columns, layout_by_start
from omicferry.read.text import read_text
from omicferry.read.tidying import tidied_frame, with_columns
from omicferry.read.workbooks import sheet_as_text, split_sheet

_DAMAGE = (ValueError, KeyError, OSError, RuntimeError, EOFError)
_DAMAGE_IN_PARSING = (csv.Error, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


@dataclass
class Opened:
    name: str
    table: pd.DataFrame
    container: str = ""  # such as Parquet
    layout: Layout = PLAIN
    repeats: dict[str, str] = field(default_factory=dict)  # the names that renamed columns had
    annotations: list[str] = field(default_factory=list)  # columns that describe samples
    sheet: pd.DataFrame | None = None  # sample annotations that came in the same file
    preamble: list[str] = field(default_factory=list)  # the lines above the header
    notes: list[str] = field(default_factory=list)

    @property
    def kind(self) -> str:
        return self.container if self.container and self.layout is PLAIN else self.layout.name


def _optional(module: str, path: Path, extra: str = "formats") -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise MissingExtra(f"Reading {path.name}", module, extra) from None


@contextmanager
def _faults_named(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except UnicodeDecodeError:
        raise InputError(
            f"{path} is not UTF-8 text. Save it with the encoding UTF-8, such as 'CSV UTF-8'."
        ) from None
    except _DAMAGE + _DAMAGE_IN_PARSING as error:
        raise InputError(f"{path} is damaged, cut short, or not what its name says: {error}") from error


def open_file(source: Any, labels: Labels) -> Opened:
    """Open a path, or take a data frame, and clean it as its layout asks."""
    if isinstance(source, pd.DataFrame):
        opened = _from_frame("the data frame", source, labels)
    else:
        opened = _open_path(*split_sheet(source), labels)
    opened.layout = layout_by_columns(opened.table, opened.layout, opened.name)
    opened.table, opened.notes = cleaned(opened.table, opened.layout)
    return opened


def open_sheet(source: Any, labels: Labels) -> Opened:
    """Open a sample sheet. A GEO series matrix serves as one through its header."""
    if not isinstance(source, pd.DataFrame):
        path, _ = split_sheet(source)
        with _faults_named(path):
            if path.is_file() and _reader(path) is _delimited and layout_by_start(path) is SERIES_MATRIX:
                return Opened(path.name, geo_samples(read_head(path), labels))
    return open_file(source, labels)


def _reader(path: Path, sheet: str | None = None) -> Callable[[Path, Labels], Opened]:
    match path.suffix.lower():
        case ".xlsx" | ".xlsm":
            return partial(_excel, sheet=sheet)
        case ".parquet":
            return _parquet
        case ".h5ad":
            return _anndata
        case ".rds" | ".rdata" | ".rda":
            return _r_data
    return _delimited


def _open_path(path: Path, sheet: str | None, labels: Labels) -> Opened:
    if not path.is_file():
        raise InputError(f"There is no file at {path}.")
    with _faults_named(path):
        opened = _reader(path, sheet)(path, labels)
    if opened.table.empty:
        raise InputError(f"{path} has a header but no rows.")
    return opened


def _from_frame(name: str, frame: pd.DataFrame, labels: Labels, container: str = "") -> Opened:
    table, repeats = tidied_frame(frame, labels)
    return Opened(name, table, container, repeats=repeats)


def _delimited(path: Path, labels: Labels) -> Opened:
    layout = layout_by_start(path)
    table, head, repeats = read_text(path, labels)
    opened = Opened(path.name, table, layout=layout, repeats=repeats, preamble=head.preamble)
    if layout is GCT:
        opened.table, opened.sheet = read_gct(path, table, head, labels)
    elif layout is SERIES_MATRIX:
        opened.table, opened.sheet = read_series_matrix(path, table, head, labels)
    return opened


def _excel(path: Path, labels: Labels, sheet: str | None) -> Opened:
    with sheet_as_text(path, sheet, _optional("openpyxl", path)) as (title, text):
        try:
            opened = _delimited(text, labels)
        except InputError as error:
            raise InputError(str(error).replace(str(text), str(path))) from None
    opened.name, opened.container = path.name if sheet is None else f"{path.name}#{title}", f"sheet {title!r}"
    return opened


def _parquet(path: Path, labels: Labels) -> Opened:
    stated = _optional("pyarrow.parquet", path).read_metadata(path)
    require_memory(stated.num_rows * stated.num_columns, COPIES_TO_READ, f"Reading {path}")
    return _from_frame(path.name, pd.read_parquet(path), labels, "Parquet")


def _anndata(path: Path, labels: Labels) -> Opened:
    data = _optional("anndata", path).read_h5ad(path, backed="r")
    require_memory(data.n_obs * data.n_vars, COPIES_TO_READ, f"Reading {path}")
    data = data.to_memory()
    if data.X is None:
        raise InputError(f"{path} has no matrix X.")
    sheet, _ = tidied_frame(data.obs, labels)
    check_unique([*sheet.columns, *data.var_names], f"The names in {path}")
    values = pd.DataFrame(
        np.array(as_matrix(data.X, allow_missing=True)), columns=list(data.var_names), copy=False
    )
    table = with_columns(values, sheet, np.arange(sheet.shape[1]))
    return Opened(path.name, table, "AnnData", annotations=list(sheet))


_READ_IN_R = """function(path, rds) {
  objects <- if (rds) list(readRDS(path)) else mget(load(path, found <- new.env()), found)
  tables <- Filter(function(x) is.data.frame(x) || is.matrix(x), objects)
  if (length(tables) != 1) stop("it must hold one data frame or matrix, but holds ", length(tables))
  table <- as.data.frame(tables[[1]])
  if (is.character(attr(table, "row.names"))) table <- cbind(`Unnamed: 0` = rownames(table), table)
  lapply(table, function(x) {
    if (is.numeric(x) || is.logical(x)) as.double(x) else enc2utf8(ifelse(is.na(x), "", as.character(x)))
  })
}"""


def _r_data(path: Path, labels: Labels) -> Opened:
    try:
        robjects = _optional("rpy2.robjects", path, "r")
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"Reading {path.name} needs R, which rpy2 could not start: {error}") from None
    from rpy2.rinterface_lib.embedded import RRuntimeError

    try:
        columns = robjects.r(_READ_IN_R)(str(path), path.suffix.lower() == ".rds")
    except RRuntimeError as error:
        raise InputError(f"R could not read {path}: {error}") from None
    frame = pd.DataFrame({name: list(column) for name, column in columns.items()})
    return _from_frame(path.name, frame, labels, "R data")
