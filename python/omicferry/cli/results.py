"""An analysis's output folder: reserved before the work, and filled from its result."""

import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from omicferry.assess.result import Result
from omicferry.cli.messages import warned
from omicferry.report.pages import page
from omicferry.store.authorship import MODEL_FILE, REPORT_FILE
from omicferry.store.models import save
from omicferry.store.output import OutputFolder, claim_folder
from omicferry.store.writing import write_table, write_text


def file_names(tables: str, report: bool = True) -> list[str]:
    """The files of the tables named, with spaces between, and that of the report."""
    names = [f"{name}.csv" for name in tables.split()]
    return [REPORT_FILE, *names] if report else names


def where_to_look(out: Path, report: bool = True) -> str:
    return f"The report is {out / REPORT_FILE}." if report else f"The results are in {out}."


@contextmanager
def claim(out: Path, names: Iterable[str], inputs: Sequence[Path], overwrite: bool) -> Iterator[OutputFolder]:
    with claim_folder(out, inputs, overwrite) as output:
        output.check(names)
        yield output


def report_page(result: Result, notes: Iterable[str] = (), **beside: Result) -> str:
    """The result's page, with this run's warnings and the command that made it."""
    _program, *arguments = sys.argv
    return page(result, [*notes, *warned], {"command": shlex.join(["omicferry", *arguments])}, **beside)


def write_results(
    output: OutputFolder,
    tables: dict[str, pd.DataFrame],
    html: str | None,
    model: Any = None,
    rows: bool = False,
) -> None:
    with output.writing() as scratch:
        if model is not None:
            save(model, scratch / MODEL_FILE, rows=rows)
        for name, table in tables.items():
            write_table(table, scratch / f"{name}.csv")
        if html is not None:
            write_text(html, scratch / REPORT_FILE)
