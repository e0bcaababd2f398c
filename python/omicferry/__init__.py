"""Transfer learning for small omics cohorts, with an honest check of whether it helped."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Public names load on first use, so that `import omicferry` and `omicferry --help` are instant.
_HOMES = {
    "PNLR": "linear.single",
    "PtLR": "linear.single",
    "TransPNLR": "linear.transfer",
    "TransPtLR": "linear.transfer",
    "TransferRegressor": "linear.recommended",
    "TransferClassifier": "linear.recommended",
    "DNNClassifier": "deep.plain",
    "DeepTransferClassifier": "deep.transfer",
    "prognosis_labels": "outcomes",
    "audit": "evaluation.audit",
    "discrepancy": "evaluation.discrepancy",
    "assemble_tasks": "evaluation.tasks",
    "summarise_audits": "evaluation.across",
    "DivergenceError": "errors",
    "TargetKFold": "folds",
    "compare": "evaluation.compare",
    "sweep": "io.sweeps",
    "write_report": "report.pages",
    "read_table": "io.tables",
    "save": "io.models",
    "load": "io.models",
    "InputError": "errors",
    "DataWarning": "errors",
}
_MODULES = ("simulate", "metrics", "plots")
__all__ = [*_HOMES, *_MODULES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"{__name__}.{name}")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
