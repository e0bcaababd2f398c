"""Refuse at once a job that cannot fit in memory."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

from omicferry.core.errors import InputError

BYTES_PER_CELL = 8
COPIES_TO_READ = 2.5  # of a file's matrix in double precision, at the peak
SMALL_BYTES = 2**26  # always fit, so the limit is not looked up
_PROCESS = Path("/proc/self")
_LIMIT_FILES = {"cgroup": "memory.limit_in_bytes", "cgroup2": "memory.max"}  # by type of file system


def _own_cgroups() -> dict[str, PurePosixPath]:
    """This process's memory cgroup, by type of file system."""
    found = {}
    for line in (_PROCESS / "cgroup").read_text(errors="replace").splitlines():
        _, controllers, path = line.split(":", maxsplit=2)
        if not controllers:
            found["cgroup2"] = PurePosixPath(path)
        elif "memory" in controllers.split(","):
            found["cgroup"] = PurePosixPath(path)
    return found


def _limit_files() -> Iterator[Path]:
    """Where a limit may stand: in this process's cgroup, or in any above it, as a SLURM job's does."""
    cgroups = _own_cgroups()
    for line in (_PROCESS / "mountinfo").read_text(errors="replace").splitlines():
        mount, _, file_system = line.partition(" - ")
        kind, *_ = file_system.split()
        if kind in cgroups:
            _id, _parent, _device, root, folder, *_ = mount.split()
            for cgroup in (cgroups[kind], *cgroups[kind].parents):
                if cgroup.is_relative_to(root):  # a container mounts only its own branch
                    yield Path(folder, cgroup.relative_to(root), _LIMIT_FILES[kind])


def _address_space() -> int:
    """The cap that `ulimit -v` sets, as Grid Engine does for a job."""
    _, _, after = (_PROCESS / "limits").read_text().partition("Max address space")
    soft_limit, *_ = after.split()
    return int(soft_limit)


@cache
def memory_limit() -> int:
    """The bytes that this process may use: the machine's, or the tightest limit of its job or container."""
    import psutil

    limits = [psutil.virtual_memory().total]
    with suppress(OSError):  # only Linux has cgroups
        for path in _limit_files():
            with suppress(OSError, ValueError):  # no such file, or "max"
                limits.append(int(path.read_text()))
    with suppress(OSError, ValueError):  # no such file, or "unlimited"
        limits.append(_address_space())
    return min(limits)


def require_memory(n_cells: float, copies: float, task: str) -> None:
    """Stop if `copies` of that many double-precision numbers exceed the memory limit."""
    needed = BYTES_PER_CELL * n_cells * copies
    if needed > SMALL_BYTES and needed > memory_limit():
        raise InputError(
            f"{task} needs about {needed / 1e9:,.1f} GB of memory, but this machine or job has "
            f"{memory_limit() / 1e9:,.1f} GB. Use fewer features or samples, or more memory."
        )
