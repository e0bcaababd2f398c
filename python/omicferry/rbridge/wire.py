"""Values as they cross to and from R: nested lists of text and arrays of doubles.

These are the only types that rpy2 and reticulate convert alike. Each node is a list that starts with its kind.
"""

import io
from typing import Any

import numpy as np
import pandas as pd

from omicferry.store.models import read_archive

Node = list[Any]
BYTES_PER_DOUBLE = 8


def _listed(values: Any) -> list[Any]:
    """R sends one string bare."""
    return [values] if isinstance(values, str) else list(values)


def _without(values: Any, missing: np.ndarray) -> np.ndarray:
    cells = np.array(values, dtype=object)
    cells[missing] = None
    return cells


def from_r(node: Node) -> Any:
    match _listed(node):
        case ["null"]:
            return None
        case ["number", values]:
            return np.asarray(values)
        case ["whole", values]:
            return np.asarray(values).astype(int)
        case ["flag", values]:
            flags, missing = np.asarray(values) == 1, np.isnan(values)
            return _without(flags, missing) if missing.any() else flags
        case ["text", values, missing]:
            return _without(_listed(values), np.asarray(missing) == 1)
        case ["scalar", vector]:
            (value,) = from_r(vector).tolist()
            return int(value) if isinstance(value, float) and value.is_integer() else value
        case ["matrix", values, rows, columns]:
            cells, names = from_r(values), from_r(rows)
            index = pd.RangeIndex(1, len(cells) + 1) if names is None else names  # as R numbers rows
            return pd.DataFrame(cells, index, from_r(columns), copy=False)
        case ["factor", codes, levels]:
            from_zero = np.nan_to_num(from_r(codes) - 1, nan=-1).astype(int)
            return pd.Categorical.from_codes(from_zero, from_r(levels))
        case ["labelled", numbers, labels]:
            features = from_r(numbers).copy(deep=False)
            for name, column in from_r(labels).items():
                features[name] = column
            return features
        case ["table", names, columns]:
            return pd.DataFrame(dict(enumerate(from_r(columns)))).set_axis(list(from_r(names)), axis=1)
        case ["dict", names, values]:
            return dict(zip(from_r(names), from_r(values), strict=True))
        case ["list", *items]:
            return [from_r(item) for item in items]
        case ["archive", doubles]:
            return read_archive(io.BytesIO(np.asarray(doubles).tobytes()), "The object")
    raise ValueError("R sent a value of no known kind.")


def to_r(value: Any) -> Node:
    if value is None:
        return ["null"]
    if isinstance(value, bytes):
        padded = bytearray(value + bytes(-len(value) % BYTES_PER_DOUBLE))
        return ["archive", np.frombuffer(padded)]
    if isinstance(value, dict):
        return ["dict", to_r(np.array(list(value), dtype=str)), ["list", *map(to_r, value.values())]]
    if isinstance(value, pd.DataFrame):
        table = value.reset_index() if any(value.index.names) else value
        columns = (to_r(column.to_numpy()) for _, column in table.items())
        return ["table", to_r(np.array(table.columns, dtype=str)), ["list", *columns]]
    if isinstance(value, list | tuple) and not all(np.isscalar(item) for item in value):
        return ["list", *map(to_r, value)]
    array = np.array(
        value, ndmin=1, copy=None, dtype=object if isinstance(value, list) and not value else None
    )
    if array.dtype == object and pd.api.types.infer_dtype(array) in ("integer", "floating", "boolean"):
        array = pd.Series(array).infer_objects().to_numpy()
    if array.dtype.kind in "fiub":
        kind = {"f": "number", "b": "flag"}.get(array.dtype.kind, "whole")
        return [kind, np.asfortranarray(array, float)]
    missing = pd.isna(array)
    return ["text", [str(item) for item in np.where(missing, "", array)], missing.astype(float)]
