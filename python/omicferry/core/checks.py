"""Turn what users pass into clean arrays, or say what is wrong with it."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from omicferry.core.arrays import Floats, Ints
from omicferry.core.errors import InputError, counted, listing, not_found, position
from omicferry.core.memory import require_memory
from omicferry.core.names import date_hint, near_misses

SEED_LIMIT = 2**31


def as_generator(random_state: Any) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(SEED_LIMIT)
    try:
        return np.random.default_rng(random_state)
    except (TypeError, ValueError):
        raise InputError(f"`random_state` must be a whole number from 0 up, not {random_state!r}.") from None


def as_seed(random_state: Any) -> int:
    """One number from which independent tasks derive their own streams."""
    return int(as_generator(random_state).integers(SEED_LIMIT))


def recorded_seed(random_state: Any) -> int:
    """`random_state` as a number that a report can state, so that the run can be repeated."""
    return int(random_state) if isinstance(random_state, int | np.integer) else as_seed(random_state)


def check_choice(name: str, value: Any, choices: Any) -> None:
    if value not in list(choices):
        raise not_found(f"`{name}`", value, choices)


def check_range(low: float, high: float = np.inf, *, whole: bool = False, **settings: Any) -> None:
    """Each named setting must be a finite number from `low` to `high`."""
    kind: Any = Integral if whole else Real
    for name, value in settings.items():
        if not (isinstance(value, kind) and np.isfinite(value) and low <= value <= high):
            span = f"of at least {low:g}" if high == np.inf else f"from {low:g} to {high:g}"
            raise InputError(f"`{name}` must be a {'whole ' if whole else ''}number {span}, not {value!r}.")


def check_unique(names: Sequence[Any], what: str) -> None:
    if len(set(names)) < len(names):
        index = pd.Index(names)
        repeated = index[index.duplicated()].unique()
        raise InputError(
            f"{what} must be unique, but these repeat: {listing(repeated)}.{date_hint(repeated)}"
        )


def column_names(X: Any) -> np.ndarray | None:
    """A table's column names, if they are text."""
    names = np.array(getattr(X, "columns", []), dtype=object)
    if pd.api.types.infer_dtype(names, skipna=False) != "string" or not len(names):
        return None
    check_unique(names.tolist(), "Feature names")
    return names


def names_in(by_feature: Any) -> list[str]:
    """The features that a dict or series names. A vector names none."""
    keys = by_feature.keys() if isinstance(by_feature, dict | pd.Series) else ()
    return [key for key in keys if isinstance(key, str)]


def name_or_number(names: np.ndarray | None, n_features: int) -> np.ndarray:
    return np.array([f"x{position(j)}" for j in range(n_features)], dtype=object) if names is None else names


def as_matrix(X: Any, allow_missing: bool = False) -> Floats:
    """`X` as a read-only, C-ordered float64 array. It is copied only if it is something else."""
    from sklearn.utils import check_array  # slow to import, and the simulators never need it

    table = X if isinstance(X, pd.DataFrame) else None
    if table is not None:
        for dtype in table.dtypes.unique():
            if not pd.api.types.is_numeric_dtype(dtype):
                _check_numbers(table.loc[:, (table.dtypes == dtype).to_numpy()])
        X = table.to_numpy(dtype=float, na_value=np.nan)
    elif sparse.issparse(X):
        require_memory(X.shape[0] * X.shape[1], 2, "Making this sparse `X` dense")
        X = X.toarray()
    matrix = check_array(X, dtype=np.float64, order="C", ensure_all_finite=False, input_name="X").view()
    matrix.flags.writeable = False  # one array type for the kernels, and the caller's data stay untouched
    if not np.isfinite(matrix.sum()):
        bad = np.isinf(matrix) if allow_missing else ~np.isfinite(matrix)
        if bad.any():
            i, j = np.unravel_index(bad.argmax(), bad.shape)
            row = position(i) if table is None or table.index.dtype.kind in "iu" else repr(table.index[i])
            column = position(j) if table is None else repr(table.columns[j])
            raise InputError(
                f"`X` has {'NaN' if np.isnan(matrix[i, j]) else 'infinity'} at row {row}, column {column} "
                f"({counted(bad.sum(), 'such cell')} in all). Impute them from the training rows, "
                "or drop those rows or columns."
            )
    return matrix


def _check_numbers(table: pd.DataFrame) -> None:
    for name, column in table.items():
        stray = column[pd.to_numeric(column.astype(object), errors="coerce").isna() & column.notna()]
        if len(stray):
            raise InputError(
                f"Column {name!r} of `X` holds {stray.iloc[0]!r}, which is not a number. "
                "Leave the column out, or encode it as numbers."
            )


def select_features(X: Any, names: Any) -> Any:
    """The columns of a table that a model was fitted on, in the model's order."""
    given = np.array(getattr(X, "columns", []), dtype=object).tolist()
    if names is None or not any(isinstance(name, str) for name in given) or given == list(names):
        return X
    present = set(given)
    if missing := [name for name in names if name not in present]:
        raise InputError(
            f"The data lack {counted(len(missing), 'feature')} of the model: {listing(missing)}."
            + near_misses(missing, present - set(names))
        )
    X = X[list(names)]
    column_names(X)
    return X


def check_length(name: str, values: Any, n_rows: int) -> None:
    if np.ndim(values) != 1 or len(values) != n_rows:
        shape = " x ".join(map(str, np.shape(values))) or "a single value"
        raise InputError(f"`{name}` needs one value for each of the {n_rows:,} rows of `X`, but has {shape}.")


def _numbers_rows(index: pd.Index) -> bool:
    """Whether an index only counts the rows, from 0 or 1."""
    return any(index.equals(pd.RangeIndex(first, first + len(index))) for first in (0, 1))


def check_aligned(X: Any, **vectors: Any) -> None:
    """Rows are paired by position, so a series may not list `X`'s sample ids in another order."""
    if not isinstance(X, pd.DataFrame) or _numbers_rows(X.index):
        return
    for name, values in vectors.items():
        if (
            isinstance(values, pd.Series | pd.DataFrame)
            and not values.index.equals(X.index)
            and not _numbers_rows(values.index)
            and set(values.index) == set(X.index)
        ):
            raise InputError(
                f"`{name}` has the samples of `X` in another order. Align it with .loc[X.index]."
            )


def check_apart(X: Any, y: Any) -> None:
    """Stop if a column of `y` is still in `X`, under its own name and with its own values."""
    if not isinstance(X, pd.DataFrame) or not isinstance(y, pd.Series | pd.DataFrame):
        return
    for name, column in pd.DataFrame(y).items():
        if (
            isinstance(name, str)
            and name in X
            and column.reset_index(drop=True).equals(X[name].reset_index(drop=True))
        ):
            raise InputError(f"The feature {name} is the response itself. Leave it out.")


def check_complete(name: str, missing: np.ndarray, what: str = "missing") -> None:
    if missing.any():
        raise InputError(
            f"`{name}` is {what} in {counted(missing.sum(), 'row')}, first at row "
            f"{position(missing.argmax())}. Drop those rows."
        )


def as_column(name: str, values: Any, n_rows: int) -> np.ndarray:
    """One value of any type for each row."""
    if isinstance(values, pd.Series) and values.hasnans:
        values = values.to_numpy(dtype=object, na_value=np.nan)
    values = np.asarray(values)
    if values.ndim == 2 and values.shape[1] == 1:
        from sklearn.utils import column_or_1d

        values = column_or_1d(values, warn=True)
    check_length(name, values, n_rows)
    return values


def as_vector(name: str, values: Any, n_rows: int, allow_missing: bool = False) -> Floats:
    """One finite number for each row."""
    values = as_column(name, values, n_rows)
    if values.dtype.kind == "c":
        raise InputError(f"Complex data not supported in `{name}`.")
    try:
        vector = values.astype(float)
    except (TypeError, ValueError) as error:
        hint = " Cohort labels go by name, as `sample_domain`." if name == "sample_weight" else ""
        raise InputError(f"`{name}` must hold numbers: {error}.{hint}") from None
    if allow_missing:
        check_complete(name, np.isinf(vector), "infinite")
    else:
        check_complete(name, ~np.isfinite(vector), "NaN or infinite")
    return vector


def as_weights(sample_weight: Any, n_rows: int) -> Floats:
    """Whole numbers count as repeated rows. Other weights are relative, and are scaled to average 1."""
    if sample_weight is None:
        return np.ones(n_rows)
    weight = as_vector("sample_weight", sample_weight, n_rows)
    if (weight < 0).any() or not weight.any():
        raise InputError("`sample_weight` must not be negative, and the weights must not all be zero.")
    return weight if (weight == weight.round()).all() else weight / weight[weight > 0].mean()


def as_labels(name: str, values: Any, n_rows: int) -> np.ndarray:
    labels = np.asarray(values, dtype=object)
    check_length(name, labels, n_rows)
    return labels


def encode_labels(name: str, values: Any, n_rows: int) -> tuple[Ints, list[Any]]:
    """Each row's code, and the labels in order of appearance."""
    codes, found = pd.factorize(as_labels(name, values, n_rows))
    check_complete(name, codes < 0)
    return codes, [label.item() if isinstance(label, np.generic) else label for label in found]


def encode_groups(groups: Any, n_rows: int) -> Ints | None:
    if groups is None:
        return None
    codes, _ = encode_labels("groups", groups, n_rows)
    return codes


def find_label(what: str, wanted: Any, labels: Sequence[Any]) -> int:
    if np.ndim(wanted) or wanted not in labels:
        raise not_found(what, wanted, labels)
    return labels.index(wanted)


def encode_cohorts(sample_domain: Any, target: Any, n_rows: int) -> tuple[Ints, list[Any]]:
    """Each row's cohort code, and the labels: the target is 0, and sources follow in order of appearance."""
    if sample_domain is None and target is None:
        return np.zeros(n_rows, int), ["target"]
    if sample_domain is None:
        raise InputError(
            f"`target` is {target!r} but no `sample_domain` arrived. Pass each row's cohort label. Inside "
            "scikit-learn's tools, use sklearn.config_context(enable_metadata_routing=True)."
        )
    codes, labels = encode_labels("sample_domain", sample_domain, n_rows)
    if target is None:
        raise InputError(
            f"`sample_domain` was given without a `target`. Choose one of: {listing(labels, 40)}."
        )
    first = find_label("The target", target, labels)
    labels.insert(0, labels.pop(first))
    return np.select([codes == first, codes < first], [0, codes + 1], codes), labels
