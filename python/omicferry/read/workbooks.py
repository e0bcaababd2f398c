"""Pick a workbook's sheet, and hand it on as text."""

import csv
import re
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from omicferry.core.errors import InputError, listing, not_found
from omicferry.core.memory import BYTES_PER_CELL, require_memory
from omicferry.read.unpacking import check_size

RIVAL_SHARE = 0.25  # a sheet with this share of the largest one's cells is a table too
MAX_SHEET_CELLS = 200 * 10**6
Rows = list[list[Any]]


def split_sheet(source: Any) -> tuple[Path, str | None]:
    """The file and the sheet in `book.xlsx#sheet`."""
    path = Path(source).expanduser()
    named = re.fullmatch(r"(.*\.xls[xm])#(.+)", str(path), re.IGNORECASE)
    return (Path(named[1]), named[2]) if named and not path.is_file() else (path, None)


def _rows(sheet: Any, path: Path) -> Rows:
    """A sheet's values, without each row's trailing blanks. A formula's error is missing."""
    sheet.reset_dimensions()  # the stated ones are often wrong
    rows, width = [], 0
    for cells in sheet.rows:
        row = [None if cell.data_type == "e" else cell.value for cell in cells]
        while row and row[-1] is None:
            row.pop()
        rows.append(row)
        width = max(width, len(row))
        if len(rows) * width > MAX_SHEET_CELLS:
            raise InputError(
                f"Sheet {sheet.title!r} of {path} spans over {MAX_SHEET_CELLS:,} cells, which is the limit. "
                "Delete any stray cell far from the table, or save it as .csv."
            )
    return rows


def _only_table(sheets: dict[str, Rows], path: Path) -> str:
    sizes = {title: sum(map(len, rows)) for title, rows in sheets.items()}
    largest = max(sizes, key=sizes.__getitem__)
    if len(tables := [title for title in sizes if sizes[title] > RIVAL_SHARE * sizes[largest]]) > 1:
        raise InputError(
            f"{path} has several tables ({listing(tables)}). Name one after the file, as in '{path}#{tables[0]}'."
        )
    return largest


@contextmanager
def sheet_as_text(path: Path, asked: str | None, openpyxl: Any) -> Iterator[tuple[str, Path]]:
    """The title of the sheet asked for, or of the only table, and a temporary file of its cells."""
    with zipfile.ZipFile(path) as archive:  # no member is ever unpacked past its stated size
        size = sum(member.file_size for member in archive.infolist())
    check_size(path, size, path.stat().st_size)
    require_memory(
        size / BYTES_PER_CELL, 2, f"Reading {path}"
    )  # Python's objects take about twice the XML's bytes
    with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
        wanted = [
            sheet for sheet in book.worksheets if asked is None or sheet.title.casefold() == asked.casefold()
        ]
        if not wanted:
            raise not_found(f"In {path}, the sheet", asked, book.sheetnames)
        sheets = {sheet.title: _rows(sheet, path) for sheet in wanted}
    title = _only_table(sheets, path)
    width = max(map(len, sheets[title]), default=0)
    with tempfile.TemporaryDirectory() as folder:
        with (text := Path(folder, "sheet.tsv")).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter="\t").writerows(
                row + [None] * (width - len(row)) for row in sheets[title]
            )
        yield title, text
