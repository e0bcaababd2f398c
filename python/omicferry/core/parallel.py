"""Threads over independent fits, with a progress bar and a prompt stop on Ctrl-C."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from importlib.util import find_spec
from typing import Any, Self, TypeVar

import scipy.linalg  # noqa: F401  (the kernels use SciPy's BLAS, which must be loaded to be limited)
from joblib import effective_n_jobs
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

SECONDS_BEFORE_BAR = 1.0
_stop: ContextVar[threading.Event | None] = ContextVar("stop", default=None)

# A host such as R sets this to draw progress itself. It receives (description, done, total).
progress_listener: ContextVar[Callable[[str, int, int], None] | None] = ContextVar("listener", default=None)


def stop_if_interrupted() -> None:
    """Let a worker thread follow the main thread out of an interrupted job."""
    stop = _stop.get()
    if stop is not None and stop.is_set():
        raise KeyboardInterrupt


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def blas_threads(n_jobs: int | None) -> Iterator[None]:
    """Limit BLAS, whose own threads slow small products and fight with ours."""
    if _stop.get() is not None:  # The limit is process-wide, and the enclosing `Workers` owns it.
        yield
        return
    with _thread_pools().limit(limits=effective_n_jobs(n_jobs), user_api="blas"):
        yield


class Progress:
    """A bar that appears in a terminal once work has lasted a second. `show` forces it on or off."""

    def __init__(self, description: str, show: bool | None) -> None:
        self.description, self.show = description, show
        self.done = self.total = 0
        self._due = time.monotonic() + (0 if show else SECONDS_BEFORE_BAR)
        self._bar: Any = None

    def advance(self) -> None:
        self.done += 1
        if self.show is False or time.monotonic() < self._due:
            return
        if listener := progress_listener.get():
            listener(self.description, self.done, self.total)
            return
        if self._bar is None:
            from rich import console, progress

            screen = console.Console(stderr=True)
            in_notebook = screen.is_jupyter and find_spec("ipywidgets")  # which rich draws with there
            hidden = not (self.show or screen.is_terminal or in_notebook)
            self._bar = progress.Progress(console=screen, transient=not self.show, disable=hidden)
            self._bar.add_task(self.description)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=self.done, total=self.total)

    def close(self) -> None:
        if self._bar is not None and not self._bar.disable:
            self._bar.stop()


class Workers:
    """Run tasks on `n_jobs` threads, each with one BLAS thread. Results keep the tasks' order."""

    def __init__(self, n_jobs: int | None = None, progress: bool | None = False, title: str = "") -> None:
        self._n_threads = effective_n_jobs(n_jobs)
        self._progress = Progress(title, progress if _stop.get() is None else False)

    def __enter__(self) -> Self:
        self._limit = blas_threads(1)
        self._limit.__enter__()
        self._interrupted = _stop.get() or threading.Event()
        self._token = _stop.set(self._interrupted)
        self._pool = ThreadPoolExecutor(self._n_threads) if self._n_threads > 1 else None
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if error_type is KeyboardInterrupt:
            self._interrupted.set()
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)
        self._progress.close()
        _stop.reset(self._token)
        self._limit.__exit__(None, None, None)

    def submit(self, task: Callable[..., Result], *arguments: Any) -> Callable[[], Result]:
        """Start a task beside the calling thread. Calling the return value waits for its result."""
        if self._pool is not None:
            return self._pool.submit(copy_context().run, task, *arguments).result
        result = task(*arguments)
        return lambda: result

    def map(self, task: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        return list(self.stream(task, items))

    def stream(self, task: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Each result as soon as it is due."""
        todo = list(items)
        self._progress.total += len(todo)
        if self._pool is None:
            outcomes: Iterable[Result] = map(task, todo)
        else:
            contexts = [copy_context() for _ in todo]
            outcomes = self._pool.map(lambda context, item: context.run(task, item), contexts, todo)
        for outcome in outcomes:
            yield outcome
            self._progress.advance()
            stop_if_interrupted()
