"""Work out from a text table's first lines its separator, header row and decimal mark."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from omicferry.core.errors import InputError
from omicferry.data.outcomes import words
from omicferry.read.columns import MIN_NUMBERED_ROWS, is_identifier_name, names_features
from omicferry.read.layouts import MERGE
from omicferry.read.marks import NUMBER, decimal_mark
from omicferry.read.unpacking import MAX_LINE_BYTES, open_text

N_LINES = 60
N_LONG_LINES, LONG_LINE = 12, 20_000  # fewer lines are read if they have this many characters
MAX_LEADING_LINES = 100_000  # of comments and blanks
SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
_ADD_HEADER = "Add a row of column names or, if these are names, head the first column 'gene' or 'sample'."
_GEO_FIELDS = ("!Series_", "!Sample_", "!series_matrix_table_begin")
csv.field_size_limit(MAX_LINE_BYTES)


@dataclass
class Head:
    preamble: list[str]  # the lines above the header
    separator: str
    decimal: str
    names: list[str]  # an unnamed column's is empty
    rows: list[list[str]]  # the first few
    n_header_lines: int
    width: int  # cells in most rows

    @cached_property
    def cells_per_byte(self) -> float:
        return sum(map(len, self.rows)) / (sum(len(",".join(row)) for row in self.rows) + 1)


def _split(lines: list[str], separator: str) -> list[list[str]]:
    return [next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in lines]


def _filled(cells: list[str]) -> int:
    return len(list(filter(str.strip, cells)))


def _separator_and_width(lines: list[str]) -> tuple[str, int]:
    """The separator that splits the most lines alike, and into how many cells. A header may be one short."""
    found: dict[tuple[str, int], int] = {}
    for separator in SEPARATORS:
        widths = [len(cells) for cells in _split(lines, separator) if len(cells) > 1]
        if not widths or (separator == " " and found):  # spaces are the last resort
            continue
        width, n_lines = Counter(reversed(widths)).most_common(1)[0]
        found[separator, width] = n_lines + 1 if widths[0] == width - 1 else n_lines
    return max(found, key=found.__getitem__, default=(",", 1))


def _header_row(table: list[list[str]], width: int) -> int:
    """The first row that is about as full as the data's; titles above it are sparser."""
    most = max(map(_filled, table))
    for k, cells in enumerate(table):
        if len(cells) < width - 1:
            continue
        blank_corner = most == 2 and not cells[0]  # of a table with one column of values
        if 2 * (_filled(cells) + (1 if blank_corner else 0)) > most:
            return k
    return len(table) - 1


def _first_lines(path: Path) -> tuple[list[str], list[int]]:
    """The file's first lines, and the positions of those that are neither blank nor leading comments."""
    lines: list[str] = []
    body: list[int] = []
    with open_text(path) as file:
        for line in file:
            if line.lstrip('"').startswith(_GEO_FIELDS):
                body.clear()  # what came before was a field's text, running over several lines
            elif line.strip(' \t\r\n,;"') and (body or not line.lstrip('"').startswith(("#", "!"))):
                body.append(len(lines))
            lines.append(line)
            enough = N_LONG_LINES if len(line) > LONG_LINE else N_LINES
            if len(body) >= enough or len(lines) > MAX_LEADING_LINES:
                break
    if not body:
        within = f" in its first {MAX_LEADING_LINES:,} lines" if len(lines) > MAX_LEADING_LINES else ""
        raise InputError(f"{path} holds no table{within}.")
    return lines, body


def _n_numbers(cells: list[str]) -> int:
    return sum(bool(NUMBER.fullmatch(cell.strip())) for cell in cells)


def read_head(path: Path) -> Head:
    lines, body = _first_lines(path)
    separator, width = _separator_and_width([lines[k] for k in body])
    table = _split([lines[k] for k in body], separator)
    first = _header_row(table, width)
    header, cells, rows = body[first], table[first], table[first + 1 :]
    if header and lines[header - 1].lstrip('"').startswith("#"):
        (above,) = _split([re.sub(r'^("?)[# ]+', r"\1", lines[header - 1])], separator)
        unlike_names = _n_numbers(cells) > _n_numbers(above) or 2 * len(set(cells)) < len(set(above))
        if len(above) == width and _filled(above) > 1 and unlike_names:
            header, cells, rows = header - 1, above, table[first:]  # the header itself starts with "#"
    names = [" ".join(name.split()) for name in cells]
    if len(names) == width - 1:
        names = _completed(names, rows, path)
    headless = _is_data(names, rows)
    if headless or 2 * sum(len(row) < width - 1 or len(row) == 1 for row in rows) > len(rows):
        _refuse_mixed_separators(lines[body[0]], lines[body[-1]], path)
    if headless:
        remedy = MERGE if width == 2 else _ADD_HEADER
        raise InputError(f"{path} has no header: line {header + 1} holds numbers. {remedy}")
    return Head(
        lines[:header], separator, decimal_mark(rows, separator, path), names, rows, header + 1, width
    )


def _shape(cell: str) -> str:
    """A name's runs of capitals, small letters and digits: `Xkr4` gives `Aa9`."""
    return re.sub(r"\d+", "9", re.sub("[a-z]+", "a", re.sub("[A-Z]+", "A", cell.strip())))


def _is_data(names: list[str], rows: list[list[str]]) -> bool:
    """Whether a supposed header is a row of data. Whole numbers may be ids, if a heading stands before them."""
    if 2 * sum(bool(re.fullmatch(r"-?\d*[.,]\d+", name)) for name in names) >= len(names):
        return True
    corner, numbers = names[0], [int(name) for name in names if name.isdecimal()]
    if 2 * len(numbers) < len(names) or is_identifier_name(corner) or names_features(corner):
        return False
    if numbers == list(range(len(names))):  # pandas' default
        return False
    if 0 in numbers[1:] or len(set(numbers)) < len(numbers) or "9" in _shape(corner):
        return True
    ascending = len(numbers) >= MIN_NUMBERED_ROWS and numbers == sorted(numbers)
    return not (ascending or corner.islower()) and _shape(corner) in {_shape(row[0]) for row in rows}


def _refuse_mixed_separators(header: str, row: str, path: Path) -> None:
    """Stop if the two lines have as many cells only when every separator counts."""
    above, below = (
        " and ".join(name for mark, name in SEPARATORS.items() if mark in line.strip())
        for line in (header, row)
    )
    n_names, n_cells = (len(re.split(r"[\t;,| ]+", line.strip())) for line in (header, row))
    if above != below and n_cells > 1 and n_cells - n_names in (0, 1):
        raise InputError(
            f"{path} mixes separators: {above} in its header, but {below} in its rows. Use one throughout."
        )


def _completed(names: list[str], rows: list[list[str]], path: Path) -> list[str]:
    """A header one cell short: R leaves out the row names' heading, and some programs end rows in a separator."""
    if any(len(row) > len(names) and row[-1].strip() for row in rows):
        return ["", *names]
    if is_identifier_name(names[0]) or words(names[0]).startswith("gene"):
        return [*names, ""]
    raise InputError(
        f"The header of {path} is one cell short, and its rows end in an empty cell, so it is unclear which "
        "column has no name. Give every column a name."
    )
