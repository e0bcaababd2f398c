"""Reserve a place for results before the work begins."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from omicferry.core.errors import InputError
from omicferry.store.writing import refuse_to_overwrite


@contextmanager
def locked(lock_path: Path, place: Path) -> Iterator[None]:
    """Keep other runs from `place`. The system drops the lock if this one is killed.

    Folders made for the lock are removed again if they stay empty.
    """
    made = [folder for folder in lock_path.parents if not folder.exists()]
    lock = FileLock(lock_path, blocking=False)
    try:
        lock_path.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"Another run is writing to {place}. Wait for it, or write elsewhere.") from None
    except OSError as error:
        raise InputError(f"`out` is {place}, where nothing can be written: {error}") from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows cannot remove an open file, and removes it on release
            lock_path.unlink()
        lock.release()
        with suppress(OSError):
            for folder in made:
                folder.rmdir()


def refuse_inputs(paths: Iterable[Path], inputs: Sequence[Path]) -> None:
    """Stop if any of `paths` is an input, under whatever name or link."""
    for path in filter(Path.exists, paths):
        if any(source.exists() and path.samefile(source) for source in inputs):
            raise InputError(f"{path} is an input of this run, and is never replaced. Write elsewhere.")


@contextmanager
def claim_files(paths: Sequence[Path], inputs: Sequence[Path], overwrite: bool) -> Iterator[None]:
    """Reserve files that the user named. The first stands for them all."""
    first = paths[0]
    for path in paths:
        if path.is_dir():
            raise InputError(f"`out` must name a file, but {path} is a folder.")
    with locked(first.with_name(f".{first.name}.lock"), first):
        refuse_inputs(paths, inputs)
        refuse_to_overwrite(paths, overwrite)
        yield
