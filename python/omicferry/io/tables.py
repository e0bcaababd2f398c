"""Read a table with one row per sample."""

from pathlib import Path
from typing import Any

import pandas as pd


def read_table(path: Any) -> pd.DataFrame:
    path = Path(path)
    table = pd.read_csv(path, sep="," if ".csv" in path.suffixes else "\t")
    table.attrs = {"notes": [f"Read {path.name}: {len(table):,} rows."], "annotations": []}
    return table
