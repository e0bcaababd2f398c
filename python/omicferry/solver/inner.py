"""The decorator of functions that only kernels call."""

from collections.abc import Callable
from typing import Any

from numba.extending import register_jitable

# Each is compiled and cached as part of its callers, with their arithmetic. An entry point for Python would
# take longer to compile than most of these functions do.
inner: Callable[[Any], Any] = register_jitable(error_model="numpy", no_cfunc_wrapper=True)
