"""Parse delimited text into a table of numbers and trimmed labels."""

import csv
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from omicferry.core.errors import InputError
from omicferry.core.memory import COPIES_TO_READ, require_memory
from omicferry.read.columns import Labels, holds_labels, numbered_repeats
from omicferry.read.head import Head, read_head
from omicferry.read.marks import NUMBER
from omicferry.read.tidying import MISSING_NUMBER, tidied, with_columns
from omicferry.read.unpacking import is_packed, open_text, unpacked_chunks, unpacked_size

LARGE_FILE_BYTES = 2**20
BLOCK_BYTES = 2**25  # which pyarrow parses at once; a longer line is irregular
WIDE_TABLE, N_WIDE_ROWS = 500, 3  # with more columns than that, so few rows tell their types


def read_text(path: Path, labels: Labels) -> tuple[pd.DataFrame, Head, dict[str, str]]:
    """The table, what its first lines showed, and the columns that were renamed because their names repeat."""
    size, head = unpacked_size(path), read_head(path)
    names, repeats = numbered_repeats([name or f"Unnamed: {k}" for k, name in enumerate(head.names)])
    is_text = _holds_text(head, labels)
    _check_memory(path, head, size)
    large = size > LARGE_FILE_BYTES and find_spec("pyarrow")
    table = _parse_regular(path, head, names, is_text) if large else None
    if table is None:
        table = _parse_any(path, head, names, is_text)
    return tidied(table, labels, head.decimal), head, repeats


def _check_memory(path: Path, head: Head, n_bytes: float) -> None:
    require_memory(n_bytes * head.cells_per_byte, COPIES_TO_READ, f"Reading {path}")


def _holds_text(head: Head, labels: Labels) -> list[bool]:
    """Which columns hold labels or ids, going by their names and first cells."""
    known, width = set(MISSING_NUMBER), len(head.names)
    rows = [
        row for row in (head.rows[:N_WIDE_ROWS] if width > WIDE_TABLE else head.rows) if len(row) == width
    ]
    return [
        holds_labels(name, labels)
        or any((cell := row[k].strip()) not in known and not NUMBER.fullmatch(cell) for row in rows)
        for k, name in enumerate(head.names)
    ]


def _unpacked_whole(path: Path, head: Head) -> bytearray:
    """The text in memory, so that every limit is checked before it grows into numbers."""
    text = bytearray()
    with path.open("rb") as file:
        for chunk in unpacked_chunks(path, file):
            text += chunk
            _check_memory(path, head, len(text))
    return text


def _parse_regular(path: Path, head: Head, names: list[str], is_text: list[bool]) -> pd.DataFrame | None:
    """Read a large file fast, into one block of numbers. None if any line is irregular."""
    import pyarrow as pa
    from pyarrow import csv as arrow

    types = {name: pa.string() if text else pa.float64() for name, text in zip(names, is_text, strict=True)}
    try:
        parsed = arrow.read_csv(
            pa.BufferReader(_unpacked_whole(path, head)) if is_packed(path) else path,
            arrow.ReadOptions(skip_rows=head.n_header_lines, column_names=names, block_size=BLOCK_BYTES),
            arrow.ParseOptions(
                delimiter=head.separator,
                invalid_row_handler=lambda row: "skip" if row.text.startswith("!") else "error",
            ),
            arrow.ConvertOptions(column_types=types, null_values=MISSING_NUMBER, decimal_point=head.decimal),
        )
    except pa.ArrowInvalid:
        return None
    columns, n_rows = parsed.columns, parsed.num_rows
    del parsed
    pa.default_memory_pool().release_unused()
    numeric = np.flatnonzero(~np.array(is_text))
    values = np.empty((len(numeric), n_rows))
    for row, k in zip(values, numeric, strict=True):
        row[:], columns[k] = columns[k].to_numpy(), None
    table = pd.DataFrame(values.T, columns=np.array(names, dtype=object)[numeric], copy=False)
    labels = pd.DataFrame({names[k]: columns[k].to_numpy() for k in np.flatnonzero(is_text)}, table.index)
    pa.default_memory_pool().release_unused()
    return with_columns(table, labels, np.flatnonzero(is_text))


def _is_prose(line: str) -> bool:
    """Whether a line is a footnote, and not a row with other separators."""
    parts = line.split()
    return len(parts) > 1 and 2 * sum(bool(NUMBER.fullmatch(part)) for part in parts) <= len(parts)


def _parse_any(path: Path, head: Head, names: list[str], is_text: list[bool]) -> pd.DataFrame:
    """Read any file, skipping comments and footnotes, and stopping at a row of the wrong length."""
    skipped = set()
    with open_text(path) as file:
        records = csv.reader(
            islice(file, head.n_header_lines, None), delimiter=head.separator, skipinitialspace=True
        )
        for k, cells in enumerate(records):
            filled = [place for place, cell in enumerate(cells) if cell.strip()]
            remark = 0 < len(cells) < len(names) and cells[0].startswith(("#", "!"))
            if not filled or remark or (len(cells) == 1 and len(names) > 1 and _is_prose(cells[0])):
                skipped.add(k)
            elif (
                filled[-1] >= len(names)
                or len(cells) > max(len(names), head.width)
                or any(head.names[len(cells) :])
            ):
                raise InputError(
                    f"Line {head.n_header_lines + records.line_num} of {path} has {len(cells):,} cells, but the "
                    f"header has {len(names):,}. Look there for a lost or extra separator, or a file cut short."
                )
    with open_text(path) as file:
        for _ in islice(file, head.n_header_lines):
            pass
        return pd.read_csv(
            file,
            sep=head.separator,
            decimal=head.decimal,
            names=names,
            usecols=range(len(names)) if any(len(row) > len(names) for row in head.rows) else None,
            index_col=False,
            skiprows=skipped,
            skipinitialspace=True,
            dtype={name: object for name, text in zip(names, is_text, strict=True) if text},
            na_values={
                name: [""] if text else MISSING_NUMBER for name, text in zip(names, is_text, strict=True)
            },
            keep_default_na=False,
            low_memory=False,
        )
