"""The transport for an R that runs inside Python, through rpy2."""

from typing import Any

import numpy as np

from omicferry.core.errors import MissingExtra

_alive: list[Any] = []  # R holds no reference of its own to the Python function


def use_in_r() -> None:
    """Make `library(omicferry)` work in rpy2's R, and so in Jupyter's `%%R` cells, with this Python."""
    try:
        from rpy2 import rinterface, robjects
    except ImportError:
        raise MissingExtra("Using R from Python", "rpy2", "r") from None
    from omicferry.rbridge import call

    def from_sexp(value: Any) -> Any:
        match value.typeof.name:
            case "VECSXP":
                return [from_sexp(item) for item in value]
            case "STRSXP":
                return list(value) if len(value) != 1 else value[0]
        return np.asarray(value)

    def to_sexp(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            vector = rinterface.FloatSexpVector(np.ravel(value, "F") if value.size else [])
            vector.do_slot_assign("dim", rinterface.IntSexpVector(value.shape))
            return vector
        if isinstance(value, str) or all(isinstance(item, str) for item in value):
            return rinterface.StrSexpVector([value] if isinstance(value, str) else value)
        return rinterface.ListSexpVector([to_sexp(item) for item in value])

    def entry(request: Any, show_progress: Any) -> Any:
        def listener(title: str, done: int, total: int) -> None:
            show_progress(to_sexp(title), *(rinterface.IntSexpVector([count]) for count in (done, total)))

        try:
            return to_sexp(call(from_sexp(request), listener))
        except KeyboardInterrupt:  # it cannot cross R's stack
            return rinterface.NULL

    r_function = rinterface.rternalize(entry)
    _alive[:] = entry, r_function
    robjects.r["options"](**{"omicferry.bridge": r_function})
