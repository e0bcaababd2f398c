"""Times and events, from the columns that a user named."""

from typing import NamedTuple

import numpy as np

from omicferry.core.arrays import Floats, Mask
from omicferry.core.errors import InputError, counted, listing
from omicferry.data.missing import by_cohort
from omicferry.data.outcomes import PER_YEAR, as_events, endpoint_of, is_unknown, time_unit_of
from omicferry.read.columns import as_numbers
from omicferry.read.dataset import Dataset
from omicferry.read.recognition import fitting

_UNIT = "(days?|months?|years?)"
_SEEN = "(last (follow ?up|contact|known alive)|follow ?up)"
_LAST_SEEN = f"(.* )?({_UNIT} (to |of )?{_SEEN}|{_SEEN} {_UNIT}( to)?)|follow ?up time"
_DIED = f"(.* )?({_UNIT} to death|death {_UNIT}( to)?)"
_VITAL = "(.* )?(vital status|death|dead|deceased)|os( status| event)?"


class FollowUp(NamedTuple):
    """The two columns of a survival endpoint."""

    time: str
    event: str


class Survival(NamedTuple):
    """Times in their column's unit, and 1 for an event or 0 for censoring. Both are NaN if either is unknown."""

    times: Floats
    events: Floats


def follow_ups_of(response: object, time: str | None, event: str | None) -> list[FollowUp]:
    """A command's endpoint, if it was given one in place of a response."""
    if (response is None) == (time is None) or (time is None) != (event is None):
        raise InputError("Give either `response`, or both `time` and `event`.")
    return [] if time is None or event is None else [FollowUp(time, event)]


def read_survival(dataset: Dataset, columns: FollowUp, cohorts: np.ndarray | None = None) -> Survival:
    """Read an endpoint, and warn of the rows that have none, by cause and by cohort."""
    time, event = columns
    endpoints = {endpoint_of(time), endpoint_of(event)} - {None}
    if len(endpoints) > 1 and endpoints != {"OS", "DSS"}:  # those two share their follow-up
        raise InputError(f"{time} and {event} belong to different endpoints.")
    times, events = _times(dataset, time), as_events(dataset.table[event])
    censored, seen = events == 0, events == 1

    # The GDC and TCGA keep the times of the dead and of the living in two columns.
    if _mostly_missing(times[censored]):
        _take_times(dataset, time, _LAST_SEEN, times, censored & np.isnan(times), "without the event")
    if fitting(_LAST_SEEN, dataset.table[[time]]) and fitting(_VITAL, dataset.table[[event]]):
        _take_times(dataset, time, _DIED, times, seen, "that died")
    for rows, which in ((censored, "without"), (seen, "with")):
        if _mostly_missing(times[rows]):
            raise InputError(
                f"{time} is missing for {np.isnan(times[rows]).sum():,} of the {counted(rows.sum(), 'sample')} "
                f"{which} the event in {event}, and leaving them out would bias the result. `time` must hold the "
                "time to the event or else to the last follow-up; or add both days_to_death and days_to_last_follow_up."
            )

    unknown = np.zeros(len(times), bool)
    causes = {
        f"no {event}": np.isnan(events),
        f"no {time}": ~np.isfinite(times),
        f"a negative {time}": times < 0,
    }
    for cause, rows in causes.items():
        _warn_of_no_outcome(dataset, rows & ~unknown, f"with {cause}", cohorts)
        unknown |= rows
    return Survival(np.where(unknown, np.nan, times), np.where(unknown, np.nan, events))


def _warn_of_no_outcome(dataset: Dataset, rows: Mask, cause: str, cohorts: np.ndarray | None) -> None:
    if rows.any():
        counts = by_cohort(None if cohorts is None else cohorts[rows])
        ids = listing(dataset.table.index[rows], 5)
        dataset.alert(f"No response for {counted(rows.sum(), 'sample')} {cause}{counts}: {ids}.")


def _times(dataset: Dataset, name: str) -> Floats:
    column = dataset.table[name]
    return as_numbers(column.mask(is_unknown(column))).to_numpy(copy=True)


def _mostly_missing(times: Floats) -> bool:
    return bool(2 * np.isnan(times).sum() > len(times))


def _take_times(dataset: Dataset, time: str, pattern: str, times: Floats, rows: Mask, which: str) -> None:
    """Set these rows' `times` to the latest in the columns that fit the pattern, in the unit of `time`."""
    names = [dataset.name(name, "time") for name in fitting(pattern, dataset.table) if name != time]
    if not names:
        return
    per_year = PER_YEAR[time_unit_of(time)]
    latest = np.fmax.reduce([_times(dataset, n) * (per_year / PER_YEAR[time_unit_of(n)]) for n in names])
    taken = rows & ~np.isnan(latest)
    times[taken] = latest[taken]
    dataset.notes.append(f"Took the times of {counted(taken.sum(), 'sample')} {which} from {listing(names)}.")
