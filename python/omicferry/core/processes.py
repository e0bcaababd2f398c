"""Worker processes that never outlive their parent, for work that threads do not speed up."""

import atexit
import os
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from multiprocessing import Pipe, connection
from queue import SimpleQueue
from typing import Any

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from omicferry.core.errors import first_position, hold_again, holding_warnings
from omicferry.core.parallel import Item, Result, Workers
from omicferry.core.sharing import sharing

IDLE_SECONDS = (
    120  # for which a process waits for the next job, with its libraries loaded and its code compiled
)
TASKS_AHEAD = 3  # for each process, so that it works on while this one is too busy to send more
_ONE_THREAD = {
    f"{library}_THREADS": "1"
    for library in ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "BLIS_NUM", "VECLIB_MAXIMUM", "NUMBA_NUM")
}
_task: Callable[[Any], Any] | None = None  # in a worker process, like the next
_job = ExitStack()
_shown: dict[Any, Any] = {}  # the warnings from workers that were given once already


@contextmanager
def lifeline() -> Iterator[connection.Connection]:
    """A pipe that closes when this block or this process ends, however that happens."""
    followed, held = Pipe(duplex=False)
    with followed, held:
        yield followed


def start_process(line: connection.Connection, idle_seconds: float | None = None) -> ProcessPoolExecutor:
    """A pool of one single-threaded process, which ends when the `lifeline` closes."""
    return ProcessPoolExecutor(
        1, timeout=idle_seconds, initializer=_follow, initargs=(line,), env=_ONE_THREAD
    )


def _follow(line: connection.Connection) -> None:
    def watch() -> None:
        connection.wait([line])
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    atexit.register(os._exit, 0)  # the parent would wait seconds for TensorFlow to be taken apart


@cache
def _reserve(_owner: int) -> tuple[list[ProcessPoolExecutor], tuple[connection.Connection, ...]]:
    """The idle processes of the process with this id, and the two ends of their lifeline."""
    return [], Pipe(duplex=False)


def stop_idle_processes() -> None:
    idle, _ = _reserve(os.getpid())
    while idle:
        idle.pop().shutdown()


@contextmanager
def _borrowed_process(*job: Any) -> Iterator[tuple[ProcessPoolExecutor, Future[None]]]:
    """A process, and its loading of the `job`. It is kept for the next one if all goes well."""
    spare, (line, _) = _reserve(os.getpid())
    try:
        process = spare.pop()
        loading = process.submit(_load, *job)
    except (IndexError, BrokenProcessPool):
        process = start_process(line, IDLE_SECONDS)
        loading = process.submit(_load, *job)
    with ExitStack() as unless_kept:
        unless_kept.callback(process.shutdown, kill_workers=True)
        yield process, loading
        if loading.done() and loading.exception() is None:
            process.submit(_unload)
            spare.append(process)
            unless_kept.pop_all()


class ProcessWorkers(Workers):
    """This process starts on the tasks at once, and each other one joins when it has loaded the task.

    So a short job never waits for them. A task that cannot be sent, such as one that holds a lock, stays here.
    """

    def __init__(
        self,
        n_jobs: int | None,
        progress: bool | None = False,
        title: str = "",
        prepare: Callable[[], Any] | None = None,
        tasks_ahead: int = TASKS_AHEAD,
    ) -> None:
        """Each other process calls `prepare` before it joins."""
        super().__init__(n_jobs, progress, title)
        self._prepare, self._n_processes = prepare, self._n_threads - 1
        self._tasks_ahead, self._n_threads = tasks_ahead, 1 + tasks_ahead * self._n_processes

    def start(self) -> None:
        """Let the other processes prepare while this one still has work to do before the tasks."""
        spare, (line, _) = _reserve(os.getpid())
        while self._prepare is not None and len(spare) < self._n_processes:
            spare.append(process := start_process(line, IDLE_SECONDS))
            process.submit(self._prepare)

    def stream(self, task: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        idle: SimpleQueue[Callable[[Item], Result]] = SimpleQueue()
        idle.put(task)

        def join(process: ProcessPoolExecutor, loading: Future[None]) -> None:
            if loading.exception() is None:
                for _ in range(self._tasks_ahead):
                    idle.put(partial(_run_in, process))

        def run(item: Item) -> Result:
            worker = idle.get()
            try:
                return worker(item)
            finally:
                idle.put(worker)

        with ExitStack() as stack:
            for _ in range(self._n_processes):
                process, loading = stack.enter_context(
                    _borrowed_process(task, self._prepare, first_position.get())
                )
                loading.add_done_callback(partial(join, process))
            yield from super().stream(run, items)


def _run_in(process: ProcessPoolExecutor, item: Any) -> Any:
    result, ours, others = process.submit(_run, item).result()
    hold_again(ours)
    for message, category, file, line in others:
        warnings.warn_explicit(message, category, file, line, registry=_shown)
    return result


def _load(task: Callable[[Any], Any], prepare: Callable[[], Any] | None, first: int) -> None:
    global _task
    _task = task
    first_position.set(first)
    _job.enter_context(sharing())
    if prepare is not None:
        prepare()


def _unload() -> None:
    global _task
    _task = None
    _job.close()


def _run(item: Any) -> tuple[Any, ...]:
    assert _task is not None
    with holding_warnings() as ours, warnings.catch_warnings(record=True) as others:
        result = _task(item)
    return result, ours, [(str(one.message), one.category, one.filename, one.lineno) for one in others]
