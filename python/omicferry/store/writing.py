"""Write files whole or not at all, and never over earlier results unasked."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pandas as pd

from omicferry.core.errors import InputError, MissingExtra, listing

N_NAMED = 3  # files in a message


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path, which replaces `path` once it has been written."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{secrets.token_hex(6)}.{path.name}")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def refuse_to_overwrite(paths: Iterable[Path], overwrite: bool) -> None:
    if not overwrite and (existing := [path for path in paths if path.exists()]):
        raise InputError(
            f"This would replace {listing(existing, N_NAMED)}. Write elsewhere, or set `overwrite`."
        )


def write_text(text: str, path: Path) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, "utf-8")


def _defused(cell: Any) -> Any:
    """A leading apostrophe stops a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write CSV, or TSV or Parquet if the name says so. A named index is written too."""
    table = table.reset_index() if any(table.index.names) else table.copy(deep=False)
    if path.suffix == ".parquet":
        if not find_spec("pyarrow"):
            raise MissingExtra("Writing Parquet", "pyarrow", "formats")
        with atomic(path) as scratch:
            table.to_parquet(scratch, index=False)
        return
    for name in table.select_dtypes(exclude=["number", "bool"]):
        table[name] = table[name].astype(object).map(_defused)
    with atomic(path) as scratch:
        table.rename(columns=_defused).to_csv(
            scratch, sep="\t" if ".tsv" in path.suffixes else ",", index=False
        )
