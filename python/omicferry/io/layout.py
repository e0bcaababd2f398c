"""Work out a text table's layout from its first lines: separator, header row and decimal mark."""

import csv
import gzip
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from omicferry.errors import InputError

N_LINES = 60
SEPARATORS = ("\t", ";", ",", "|", " ")
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
csv.field_size_limit(2**30)


def open_text(path: Path) -> TextIO:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, "rt", encoding="utf-8-sig", newline="")


@dataclass
class Layout:
    preamble: list[str]  # the lines above the header
    separator: str
    decimal: str
    names: list[str]  # an unnamed column's is empty
    rows: list[list[str]]  # the first few
    n_header_lines: int
    width: int  # cells in most rows


def _split(lines: list[str], separator: str) -> list[list[str]]:
    return [next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in lines]


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _separator_and_width(lines: list[str]) -> tuple[str, int]:
    """The first separator that splits most lines into the same number of cells, two at least."""
    for needed in (0.6, 0.0):
        for separator in SEPARATORS:
            widths = Counter(len(cells) for cells in _split(lines[::-1], separator) if _filled(cells) > 1)
            if widths and widths.total() > needed * len(lines):
                width, count = widths.most_common(1)[0]
                if count + 1 > needed * len(lines):
                    return separator, width
    return ",", 1


def _decimal_mark(rows: list[list[str]]) -> str:
    """A comma, if numbers have commas that cannot all be thousands separators and none has a point."""
    with_comma = [cell for row in rows for cell in row if "," in cell and NUMBER.fullmatch(cell.strip())]
    if all(_THOUSANDS.fullmatch(cell.strip()) for cell in with_comma):
        return "."
    return "." if any("." in cell and NUMBER.fullmatch(cell.strip()) for row in rows for cell in row) else ","


def read_layout(path: Path) -> Layout:
    lines: list[str] = []
    body: list[int] = []
    with open_text(path) as file:
        for line in file:
            if line.strip(' \t\r\n,;"') and not (line.lstrip('"').startswith(("#", "!")) and not body):
                body.append(len(lines))
            lines.append(line)
            if len(body) == N_LINES or (len(body) >= 12 and len(line) > 20_000):
                break
    if lines and lines[0].startswith("version https://git-lfs"):
        raise InputError(
            f"{path} is a Git LFS pointer, not the data. Run git lfs pull, or download the file itself."
        )
    if not body:
        raise InputError(f"{path} holds no table.")
    if lines[body[0]].lstrip().lower().startswith(("<!doctype", "<html")):
        raise InputError(f"{path} is a web page, not a table. Download the file itself.")
    separator, width = _separator_and_width([lines[k] for k in body])
    table = _split([lines[k] for k in body], separator)
    most = max(map(_filled, table))
    first = next(
        k
        for k, cells in enumerate(table)
        if (len(cells) >= width - 1 and 2 * _filled(cells) > most - (most == 2 and not cells[0]))
        or k == len(table) - 1
    )
    names, rows = [" ".join(name.split()) for name in table[first]], table[first + 1 :]
    if len(names) == width - 1:  # R leaves out the row names' heading; otherwise rows end in a separator
        names = ["", *names] if any(len(row) == width and row[-1].strip() for row in rows) else [*names, ""]
    if 2 * sum(bool(re.fullmatch(r"-?\d*[.,]\d+", name)) for name in names) >= len(names):
        raise InputError(
            f"{path} has no header: line {body[first] + 1} holds numbers. Add a row of column names."
        )
    return Layout(lines[: body[first]], separator, _decimal_mark(rows), names, rows, body[first] + 1, width)
