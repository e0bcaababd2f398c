"""Run tasks on a Dask cluster, whose workers may come, go and die."""

import secrets
import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any

from omicferry.core.errors import InputError, MissingExtra
from omicferry.sweeps.jobs import Job, Outcome, run_task, without_tasks
from omicferry.sweeps.pace import Pace

CONNECT_SECONDS = 20
POLL_SECONDS = 5.0
TASKS_PER_THREAD = 8  # sent ahead, so that no worker idles and the scheduler never holds a million
WORKERS_DIED = "Each Dask worker that ran it died (KilledWorker), as when a worker runs out of memory."
WORKERS_PAUSED = (
    "Dask has paused workers that are near their memory limit. Waiting for them, or for larger ones."
)
_RESUME = "With `out`, a rerun resumes."


def run_on_cluster(job: Job, numbers: list[int], address: str, pace: Pace) -> Iterator[tuple[int, Outcome]]:
    with _connect(address) as client:
        try:
            cluster, suspects = _Cluster(client, job, pace), []
            for number, outcome in cluster.run(numbers):
                if outcome is None:
                    suspects.append(number)
                else:
                    yield number, outcome
            # Dask blames every task that a dead worker had been given, so each gets a try on its own.
            for suspect in suspects:
                for number, outcome in cluster.run([suspect]):
                    yield number, outcome or Outcome.failure(job.tasks[number], WORKERS_DIED)
        except (CancelledError, OSError) as error:
            raise InputError(f"The Dask scheduler at {address} dropped the sweep. {_RESUME}") from error


class _Cluster:
    def __init__(self, client: Any, job: Job, pace: Pace) -> None:
        self._client, self._tasks, self._pace = client, job.tasks, pace
        self._n_threads: int | None = None
        self._was_paused = False
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            # Scattered data die with their worker. The scheduler keeps a task's arguments, and can run it again.
            self._job = client.submit(without_tasks, without_tasks(job), pure=False)

    def run(self, numbers: Iterable[int]) -> Iterator[tuple[int, Outcome | None]]:
        """Yield outcomes as they finish, and None for a task that Dask gave up on."""
        waiting, group = iter(numbers), f"sweep-{secrets.token_hex(16)}"
        running: dict[Any, int] = {}
        finished: SimpleQueue[Any] = SimpleQueue()
        while True:
            room = TASKS_PER_THREAD * self._count_threads() - len(running)
            for number in islice(waiting, max(room, 0)):
                future = self._client.submit(run_task, self._job, self._tasks[number], key=(group, number))
                running[future] = number
                future.add_done_callback(finished.put)
            if not running:
                return
            try:
                ready = [finished.get(timeout=POLL_SECONDS)]
            except Empty:
                self._say_if_paused()
                continue
            ready += [finished.get() for _ in range(finished.qsize())]
            for future in ready:
                yield running.pop(future), self._outcome(future)

    def _count_threads(self) -> int:
        """The workers' threads, or 1 while there are none: they may be in a queue, or restarting."""
        n_threads = sum(self._client.nthreads().values())
        if n_threads == 0 and self._n_threads != 0:
            self._pace.say("The Dask cluster has no workers. Waiting for one.")
        self._n_threads, self._pace.n_workers = n_threads, max(n_threads, 1)
        return self._pace.n_workers

    def _say_if_paused(self) -> None:
        """Dask pauses a worker that nears its memory limit, and one that only holds the data never goes on."""
        workers = self._client.scheduler_info()["workers"].values()
        paused = any(worker["status"] == "paused" for worker in workers)
        if paused and not self._was_paused:
            self._pace.say(WORKERS_PAUSED)
        self._was_paused = paused

    def _outcome(self, future: Any) -> Outcome | None:
        from distributed import KilledWorker

        try:
            return future.result()
        except KilledWorker as error:
            if error.task == self._job.key:
                raise InputError(
                    f"Dask's workers keep dying as they load the data, and may need more memory. {_RESUME}"
                ) from error
            return None


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise MissingExtra("A `scheduler`", "dask.distributed", "cluster") from None
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None
