"""The package's error and warning types, and the wording that their messages share.

Messages put parameter names in backticks and positions through `position`, so that the R package and the
command line can show them in their own terms.
"""

import contextlib
import difflib
import inspect
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import Any

first_position: ContextVar[int] = ContextVar("first_position", default=0)
Held = dict[Any, list[tuple[str, type[Warning]]]]  # warnings, by the line that gave them
_held: ContextVar[Held | None] = ContextVar("held", default=None)


class InputError(ValueError):
    """The data or settings cannot be used. The message names the cause."""


class MissingExtra(ImportError):
    """An optional dependency is not installed."""

    def __init__(self, task: str, package: str = "", extra: str = "") -> None:
        remedy = f"Install omicferry's extra '{extra}': in its source folder, run pip install '.[{extra}]'"
        self.extra = extra
        super().__init__(f"{task} needs {package}, which {sys.executable} lacks. {remedy}" if extra else task)


class DivergenceError(ArithmeticError):
    """A network's training blew up or left it constant, so it has no usable predictions."""


class DataWarning(UserWarning):
    """Part of the data was left out or limited. The message says which."""


def position(index: Any) -> int:
    """A zero-based index as the calling language counts."""
    return int(index) + first_position.get()


def counted(count: Any, noun: str) -> str:
    return f"{int(count):,} {noun}{'' if count == 1 else 's'}"


def listing(items: Iterable[Any], limit: int = 10) -> str:
    names = [str(item) for item in items]
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more


def not_found(what: str, wanted: Any, known: Iterable[Any]) -> InputError:
    """An error that lists the known names and suggests the nearest."""
    names = [str(name) for name in known]
    folded = {name.casefold(): name for name in names}
    key = str(wanted).casefold()
    near = [name for name in folded if name == key] or [name for name in folded if key and key in name]
    near = near or difflib.get_close_matches(key, folded, n=1)
    hint = f" Did you mean {folded[near[0]]!r}?" if near else ""
    return InputError(f"{what} {wanted!r} was not found.{hint} Available: {listing(names, 40)}.")


def warn(message: str, category: type[Warning] = DataWarning) -> None:
    """Warn from the first line outside this package."""
    ours, frame, level = (str(Path(__file__).parents[1]), contextlib.__file__), inspect.currentframe(), 1
    if (held := _held.get()) is not None and frame and (caller := frame.f_back):
        held.setdefault((caller.f_code.co_filename, caller.f_lineno), []).append((message, category))
        return
    while frame is not None and frame.f_code.co_filename.startswith(ours):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


@contextlib.contextmanager
def holding_warnings() -> Iterator[Held]:
    held: Held = {}
    token = _held.set(held)
    try:
        yield held
    finally:
        _held.reset(token)


def hold_again(found: Held) -> None:
    """Take over the warnings that another process held back."""
    with one_warning_per_cause():
        held = _held.get()
        assert held is not None
        for cause, alike in found.items():
            held.setdefault(cause, []).extend(alike)


@contextlib.contextmanager
def one_warning_per_cause(report: Callable[[str, type[Warning]], None] = warn) -> Iterator[None]:
    """Hold back the warnings of many fits, then give one of each kind with its count."""
    if _held.get() is not None:
        yield
        return
    with holding_warnings() as held:
        yield
    for _, alike in sorted(held.items()):
        message, category = min(alike, key=str)
        if n_others := len(alike) - 1:
            message += f" Likewise in {counted(n_others, 'other fit')}."
        report(message, category)
