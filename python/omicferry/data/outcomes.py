"""Clinical outcomes: recognising their columns, and turning follow-up into prognosis labels."""

import re
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from omicferry.core.arrays import Floats
from omicferry.core.checks import as_vector, check_choice, check_complete, check_range
from omicferry.core.errors import InputError, listing, position

PER_YEAR = {"days": 365.0, "months": 12.0, "years": 1.0}
_EVENT_WORDS = {
    **dict.fromkeys(("1", "1.0", "true", "yes", "dead", "deceased", "recurred", "recurred/progressed"), 1.0),
    **dict.fromkeys(("0", "0.0", "false", "no", "alive", "living", "censored", "diseasefree"), 0.0),
}
_UNKNOWN = r"(na|unknown|not reported|not available|'?--|\[.*\])?"  # cBioPortal's are in brackets

_ENDPOINT = r"(os|dss|pfi|dfi|pfs|dfs|rfs|dmfs|(efs|ttp)(?=.))"  # EFS and TTP alone are gene names
_FORM = r"(time|status|months?|days?|years?|event|ind|indicator|censor|censored|cr)"
_OUTCOME = re.compile(
    rf"({_FORM} ?)*{_ENDPOINT}( ?{_FORM}| [12])*"
    r"|.*(days ?to|months ?to|time ?to|vital ?status|follow ?up|survival|last ?contact).*"
    r"|(.* )?(death|dead|deceased|alive|relapse|recurrence|progression|censored|tumou?r status)( .*)?"
    r"|(disease|progression) free.*|time|event|status|futime|fustat"
)


@lru_cache(2**17, typed=True)  # a wide table's names are each looked at many times
def words(name: Any) -> str:
    """A name in lower case, with single spaces for its separators."""
    return re.sub(r"[\W_]+", " ", str(name)).strip().lower()


def is_outcome_name(name: Any) -> bool:
    return bool(_OUTCOME.fullmatch(words(name)))


def endpoint_of(name: str) -> str | None:
    """The endpoint, such as OS, with which a column's name starts."""
    found = re.match(rf"{_ENDPOINT}\b", words(name))
    return found[0].upper() if found else None


def time_unit_of(name: str) -> str:
    """The unit that a time column's name states; days if it states none."""
    return next((unit for unit in PER_YEAR if unit.removesuffix("s") in name.lower()), "days")


def is_unknown(cells: pd.Series) -> pd.Series:
    """Which cells of an outcome are empty, or say in words that it is not known."""
    return cells.isna() | cells.astype(str).str.strip().str.lower().str.fullmatch(_UNKNOWN)


def as_events(event: Any) -> Floats:
    """1 for an event and 0 for censoring, from numbers, booleans, words or cBioPortal's `1:DECEASED`."""
    given = pd.Series(np.asarray(event, dtype=object))
    text = given.astype(str).str.strip().str.lower().str.split(":").str[0]
    events = text.map(_EVENT_WORDS)
    if (unknown := events.isna() & ~is_unknown(given)).any():
        raise InputError(
            f"`event` must be 1 for an event and 0 for censoring, but it holds "
            f"{listing(given[unknown].unique(), 4)}, first at row {position(unknown.argmax())}."
        )
    return events.to_numpy(float)


def survival_columns(y: Any) -> tuple[pd.Series, pd.Series]:
    """The times and events of a table or array with those two columns, or of scikit-survival's array."""
    table = pd.DataFrame(y)
    if table.shape[1] != 2:
        raise InputError(f"`y` must have two columns, time and event, but it has {table.shape[1]}.")
    (_, first), (_, second) = table.items()
    if _holds_events(first) and not _holds_events(second):
        return second, first
    return first, second


def _holds_events(column: pd.Series) -> bool:
    numbers = pd.to_numeric(column.dropna(), errors="coerce")
    return bool(numbers.isna().all() or numbers.isin([0, 1]).all())


def is_clinical_outcome(y: Any) -> bool:
    """Whether `y` is a series named like an outcome, or has a named column of events beside one of times."""
    if isinstance(y, pd.DataFrame):
        return y.shape[1] == 2 and any(_holds_events(column) for _, column in y.items())
    if isinstance(y, np.ndarray):
        return y.dtype.names is not None
    return isinstance(y, pd.Series) and is_outcome_name(y.name)


def as_survival(y: Any, n_rows: int) -> Floats:
    """Rows x 2: each row's time, and 1 for an event or 0 for censoring."""
    time, event = survival_columns(y)
    time, event = as_vector("y", time, n_rows), as_events(event)
    check_complete("y", np.isnan(event), "without an event status")
    return np.column_stack([time, event])


def prognosis_labels(time: Any, event: Any, years: float = 3, time_unit: str | None = None) -> Floats:
    """Label each patient 1 if event-free for `years`, 0 if the event came sooner, and NaN if unknown.

    Parameters
    ----------
    time : vector
        Time to the event or to the last follow-up.
    event : vector
        Whether the event was seen: 1 or 0, booleans, or text such as "1:DECEASED" and "Alive".
    years : float
        The threshold. A year is 365 days.
    time_unit : {"days", "months", "years"}, optional
        The unit of `time`. By default the one that a series' name states, as OS_MONTHS does, or else days.
    """
    if time_unit is None:
        time_unit = time_unit_of(str(time.name) if isinstance(time, pd.Series) else "")
    check_choice("time_unit", time_unit, PER_YEAR)
    check_range(0, years=years)
    events = as_events(event)
    if np.size(time) != len(events):
        raise InputError(f"`time` has {np.size(time):,} values but `event` has {len(events):,}.")
    time, threshold = as_vector("time", time, len(events), allow_missing=True), years * PER_YEAR[time_unit]
    known = ~np.isnan(events) & (time >= 0)
    return np.select([known & (time >= threshold), known & (events == 1)], [1.0, 0.0], np.nan)
