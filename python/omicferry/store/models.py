"""Saved models: a NumPy archive of arrays, with a JSON entry that says how they fit together."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from sklearn.utils.validation import check_is_fitted

from omicferry import __version__
from omicferry.core.errors import InputError
from omicferry.data.estimator import Estimator
from omicferry.store.authorship import MODEL_FILE, SWEEP_FILE
from omicferry.store.encoding import decode, encode
from omicferry.store.migrations import MODEL_VERSION
from omicferry.store.schema import stored_class, to_record
from omicferry.store.writing import atomic, refuse_to_overwrite

FORMAT = "omicferry-model"
_DAMAGE = (ValueError, KeyError, TypeError, EOFError, OSError, RuntimeError, zipfile.BadZipFile, zlib.error)


def save(model: Any, path: str | Path, *, rows: bool = False, overwrite: bool = False) -> None:
    """Write a fitted model to `path`, whole or not at all. An existing file stays unless `overwrite`.

    The file says nothing of single samples, and so can be handed to others. With `rows` it also holds their
    residuals and weights, exact event times, and for the recommended estimators the target's features.
    """
    if not isinstance(model, Estimator):
        raise InputError(f"`model` must be one of omicferry's estimators, not a {type(model).__name__}.")
    check_is_fitted(model)
    path = Path(path).expanduser()
    refuse_to_overwrite([path], overwrite)
    with atomic(path) as scratch, scratch.open("wb") as file:
        write_archive(model, file, rows)


def write_archive(value: Any, file: BinaryIO, rows: bool = True) -> None:
    if isinstance(value, Estimator):
        value = to_record(value.to_store(rows), rows)
    arrays: dict[str, Any] = {}
    header = {
        "format": FORMAT,
        "version": MODEL_VERSION,
        "written_by": __version__,
        "model": encode(value, arrays),
    }
    np.savez(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)


def load(path: str | Path) -> Any:
    """Read a model saved from Python, R or the command line, or a sweep's folder. No stored code is run.

    A model from the command line repeats its `--transform` and imputation, so it takes untransformed data.
    """
    path = Path(path).expanduser()
    if (path / MODEL_FILE).exists():
        path = path / MODEL_FILE
    if (path / SWEEP_FILE).exists():
        return stored_class("Sweep").from_folder(path)
    if not path.is_file():
        raise InputError(f"There is no model file or sweep at {path}.")
    with path.open("rb") as file:
        return read_archive(file, str(path))


def read_archive(file: BinaryIO, name: str) -> Any:
    try:
        with np.load(file, allow_pickle=False) as archive:
            header = json.loads(archive["header"].tobytes())
            if header["format"] != FORMAT:
                raise KeyError("format")
            if header["version"] <= MODEL_VERSION:
                return decode(header["model"], archive, header["version"])
    except _DAMAGE as error:
        raise InputError(f"{name} is damaged, or is not an omicferry model.") from error
    raise InputError(
        f"{name} is in model format {header['version']}, from a newer omicferry. "
        f"This one reads up to format {MODEL_VERSION}: upgrade it."
    )
