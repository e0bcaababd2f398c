"""Array type names, and a choice of columns that spares a copy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


def take_columns(X: Floats, columns: Ints) -> Floats:
    """The `columns`, which are in order. `X` is not copied if they are all of it."""
    return X if len(columns) == X.shape[1] else np.take(X, columns, axis=1)
