"""Bring the records of an older model format up to the current one, a version at a time.

A step gets one record. Its arrays and tables are decoded, and the objects inside it are already migrated
and built. The step may rename the record, and put objects of today's classes in its fields.
"""

from collections.abc import Callable

from omicferry.families import Gaussian
from omicferry.families.base import Spread
from omicferry.linear.recommended.inference import Evidence
from omicferry.store.schema import Record

MODEL_VERSION = 2
Step = Callable[[Record], Record]


def _arguments_as_fields(record: Record) -> Record:
    """Format 1 filed a dataclass's fields under its settings."""
    return Record(record.name, fields=record.settings)


def _without_indices(record: Record) -> Record:
    """An audit now reads G and G-tilde from its contrasts."""
    fields = _arguments_as_fields(record).fields
    return Record(record.name, fields={name: fields[name] for name in fields.keys() - {"gap", "reduced_gap"}})


def _one_source_network(record: Record) -> Record:
    """In format 1, only the method "auto" averaged networks."""
    return Record(record.name, record.settings, {"other_networks_": []} | record.fields)


def _blend(record: Record) -> Record:
    """Format 1 kept a triangular factor of the target's features and residuals, and a t law if it had one."""
    fields = dict(record.fields)
    old = fields["evidence_"]
    factor, dispersion, n_rows = old["factor"], old["dispersion"], old["n_rows"]
    features, residuals = factor[:, :-1], factor[:, -1]
    fields["evidence_"] = [Evidence(features, residuals, old["coef"], dispersion, n_rows, old["controls"])]
    fields["n_rows_"] = n_rows
    if "scale_" in fields:
        fields["spread_"] = Spread(fields["scale_"], fields["df_"])
    elif record.settings.get("family") == Gaussian.name:
        fields["spread_"] = Spread(dispersion**0.5)
    return Record(record.name, record.settings, fields)


# By the version that a step reads, and then by class. A class without a step did not change.
STEPS: dict[int, dict[str, Step]] = {
    1: {
        "TransferRegressor": _blend,
        "TransferClassifier": _blend,
        "Preparation": _arguments_as_fields,
        "DeepTransferClassifier": _one_source_network,
        "Comparison": _arguments_as_fields,
        "Audit": _without_indices,
        "Sweep": _arguments_as_fields,
    },
}


def migrated(record: Record, version: int) -> Record:
    for older in range(version, MODEL_VERSION):
        if step := STEPS[older].get(record.name):
            record = step(record)
    return record
