"""What R may ask for, and results as plain values."""

import gc
import io
import platform
import sys
from collections.abc import Callable, Iterable
from functools import reduce
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd

import omicferry as of
from omicferry.assess.result import Result
from omicferry.audits.wording import plain_names
from omicferry.core.processes import stop_idle_processes
from omicferry.data.estimator import Estimator
from omicferry.data.strata import strata_names
from omicferry.rbridge import fits
from omicferry.rbridge.comparisons import compare
from omicferry.read.columns import names_families, names_people, reason_by_name
from omicferry.read.dataset import Dataset
from omicferry.read.joining import as_text
from omicferry.read.siblings import find_siblings
from omicferry.store.models import write_archive
from omicferry.store.schema import has_schema


def fit(**request: Any) -> dict[str, Any]:
    found = fits.fit(**request)
    return plain(found.pop("model")) | found


def audit(estimator: Any, **arguments: Any) -> Any:
    return of.audit(
        estimator=of.DNNClassifier(**estimator) if isinstance(estimator, dict) else estimator, **arguments
    )


def target_kfold(settings: dict[str, Any], data: dict[str, Any]) -> list[dict[str, Any]]:
    splits = of.TargetKFold(**settings).split(data["sample_domain"], **data)
    return [{"train": train + 1, "test": test + 1} for train, test in splits]


def prognosis_labels(time: Any, time_name: str | None = None, **arguments: Any) -> np.ndarray:
    """The name may state the unit of time."""
    return of.prognosis_labels(pd.Series(np.ravel(time), name=time_name), **arguments)


def read_table(**arguments: Any) -> dict[str, Any]:
    table = of.read_table(**arguments)
    return {"notes": table.attrs.pop("notes"), "table": table}


_ROLES: dict[str, Callable[[list[str]], list[str]]] = {
    "aside": lambda names: list(filter(reason_by_name, names)),
    "people": lambda names: [name for name in names if names_people(name) or names_families(name)],
    "strata": strata_names,
}


def column_roles(names: Iterable[str], wanted: Iterable[str] = tuple(_ROLES)) -> dict[str, list[str]]:
    """The columns that a formula's dot leaves out, and those that may name donors or strata."""
    return {role: _ROLES[role](list(names)) for role in wanted}


def default_groups(table: pd.DataFrame) -> dict[str, Any]:
    """Each row's donor or family, from whichever of these columns the command line would choose."""
    dataset = Dataset(table)
    name = dataset.groups_name(None)
    return {
        "groups": None if name is None else as_text(dataset.table[name]).to_numpy(),
        "notes": dataset.notes,
    }


def other_responses(responses: Iterable[str], names: Iterable[str]) -> list[str]:
    """The columns that a formula's dot leaves out as outcomes of its response's kind."""
    siblings = find_siblings(list(responses), [name for name in names if not reason_by_name(name)])
    return siblings.names if siblings.stand_apart else []


def stop_workers() -> None:
    """R ends without running Python's exit handlers, so idle processes would leave their semaphores behind."""
    stop_idle_processes()
    gc.collect()


def about() -> dict[str, Any]:
    extras = {"deep": "tensorflow", "formats": "pyarrow", "cluster": "distributed"}
    return {
        "python": sys.executable,
        "python_version": platform.python_version(),
        "core": of.__version__,
        "extras": {extra: find_spec(module) is not None for extra, module in extras.items()},
    }


_OF_FITS = (
    fits.predict,
    fits.predict_interval,
    fits.predict_survival,
    fits.summary,
    fits.covariance,
    fits.forest,
    fits.follow_up,
)
_OF_NAMES = (column_roles, default_groups, other_responses, plain_names)
_OF_SESSION = (about, stop_workers)
_ADAPTED: dict[str, Any] = {
    function.__name__: function
    for function in (
        *_OF_FITS,
        *_OF_NAMES,
        *_OF_SESSION,
        fit,
        compare,
        audit,
        target_kfold,
        prognosis_labels,
        read_table,
    )
}


def run(name: str, arguments: dict[str, Any]) -> Any:
    """Call one of the functions above, or a public function by its dotted name."""
    return (_ADAPTED.get(name) or reduce(getattr, name.split("."), of))(**arguments)  # type: ignore[operator]


def plain(value: Any) -> Any:
    """Models and results as dicts. Those that R may send back carry themselves as an archive."""
    if isinstance(value, Estimator):
        fields = fits.model_fields(value)
    elif isinstance(value, Result):
        fields = {name: item for name, item in vars(value).items() if name != "settings"}
        fields["findings"] = value.findings()
    else:
        return value
    if has_schema(value):
        is_panel = "responses" in fields  # R asks a panel nothing that needs its rows
        write_archive(value, archive := io.BytesIO(), rows=not is_panel)
        fields["archive"] = archive.getvalue()
    return fields | {"kind": type(value).__name__}
