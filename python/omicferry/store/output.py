"""An output folder holds one run, whole, and the user's own files stay as they are."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from omicferry.core.errors import InputError, listing
from omicferry.store.authorship import MANIFEST, earlier_files, write_manifest
from omicferry.store.claims import locked, refuse_inputs
from omicferry.store.swap import Swap
from omicferry.store.writing import N_NAMED, refuse_to_overwrite

LOCK_FILE = ".omicferry.lock"


def edited_error(paths: Iterable[Path]) -> InputError:
    return InputError(
        f"This would replace {listing(paths, N_NAMED)}, which was edited after the run that wrote it. "
        "Move it away, or write elsewhere."
    )


@dataclass
class OutputFolder:
    """A folder that this run alone may write to."""

    path: Path
    inputs: Sequence[Path]
    overwrite: bool
    continues: bool = False  # the earlier run is this one, resumed: its files stay unless written again

    @property
    def has_manifest(self) -> bool:
        return (self.path / MANIFEST).exists()

    def check(self, names: Iterable[str]) -> list[str]:
        """Stop unless files of these names can be written. Returns the earlier ones that must make way."""
        names, earlier = list(names), earlier_files(self.path)
        if self.continues:
            earlier = {name: intact for name, intact in earlier.items() if name in names}
        refuse_inputs([self.path / name for name in [*names, *earlier]], self.inputs)
        foreign = [self.path / name for name in names if name not in earlier]
        if foreign := list(filter(os.path.lexists, foreign)):
            raise InputError(
                f"This would replace {listing(foreign, N_NAMED)}, which no earlier run wrote. "
                "Move it away, or write elsewhere."
            )
        if edited := [self.path / name for name, intact in earlier.items() if not intact]:
            raise edited_error(edited)
        refuse_to_overwrite([self.path / name for name in earlier], self.overwrite or self.continues)
        return list(earlier)

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield a scratch folder. Once all is written, its files take the place of the earlier run's."""
        swap = Swap(self.path)
        with swap.staging() as scratch:
            yield scratch
            outgoing = self.check(path.name for path in scratch.iterdir())  # much may have happened meanwhile
            write_manifest(scratch)
            swap.commit([*outgoing, MANIFEST] if self.has_manifest else outgoing)


@contextmanager
def claim_folder(path: Path, inputs: Sequence[Path], overwrite: bool) -> Iterator[OutputFolder]:
    """Reserve a folder for the length of a run. Call its `check` before any work."""
    if path.exists() and not path.is_dir():
        raise InputError(f"`out` must be a folder, but {path} is a file.")
    with locked(path / LOCK_FILE, path):
        Swap(path).undo()
        yield OutputFolder(path, inputs, overwrite)
