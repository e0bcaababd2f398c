"""The decorator that compiles every numeric kernel."""

import zlib
from pathlib import Path
from typing import Any

import numba

# Reordering sums lets loops vectorise. NaN and infinity keep their meaning.
_compile = numba.njit(
    cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz", "arcp"}
)
_PACKAGE = Path(__file__).parents[1]
_SOURCES = [_PACKAGE / "families" / "limits.py", *sorted(_PACKAGE.glob("solver/*.py"))]
_EDITION = zlib.crc32(b"".join(path.read_bytes() for path in _SOURCES))


def kernel(function: Any) -> Any:
    """Compile and cache. Numba's cache misses changes in a callee's file, so its key gains their checksum."""
    function.__qualname__ += f"_{_EDITION:x}"
    return _compile(function)
