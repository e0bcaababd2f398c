"""Assemble prognosis tasks over cancers, endpoints, years and minority groups."""

from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from omicferry.core.arrays import Floats
from omicferry.core.errors import not_found
from omicferry.data.outcomes import prognosis_labels, time_unit_of, words

ENDPOINTS = ("OS", "DSS", "PFI", "DFI")
GROUPINGS = {  # TCGA's pan-cancer cohorts
    "GBMLGG": ("GBM", "LGG"),
    "KIPAN": ("KICH", "KIRC", "KIRP"),
    "COADREAD": ("COAD", "READ"),
    "STES": ("ESCA", "STAD"),
    "PanGI": ("COAD", "ESCA", "READ", "STAD"),
    "PanGyn": ("CESC", "OV", "UCEC", "UCS"),
    "PanSCCs": ("BLCA", "CESC", "ESCA", "HNSC", "LUSC"),
}
ALL_ROWS = "all"
INITIALS = 2  # letters that rule out most of a wide table's columns before their names are parsed


def endpoint_columns(table: pd.DataFrame, endpoint: str) -> tuple[str, str] | None:
    """An endpoint's time and event columns: `OS_time` and `OS`, or `OS_MONTHS` and `OS_STATUS`."""
    start = words(endpoint)
    initials = start[:INITIALS]
    by_words = {words(name): name for name in table.columns if str(name).lower().startswith(initials)}
    time = [
        by_words[key]
        for form in ("time", "days", "months", "years")
        if (key := f"{start} {form}") in by_words
    ]
    event = [by_words[key] for key in (f"{start} status", f"{start} event", start) if key in by_words]
    return (time[0], event[0]) if time and event else None


def usual_endpoints(table: pd.DataFrame) -> list[str]:
    return [name for name in ENDPOINTS if endpoint_columns(table, name)]


def chosen_endpoints(table: pd.DataFrame, asked: Any) -> dict[str, tuple[str, str]]:
    """The columns of each endpoint asked for or, by default, of the usual ones that the table has."""
    names = (usual_endpoints(table) or ENDPOINTS) if asked is None else np.atleast_1d(asked).tolist()
    found = {}
    for name in names:
        if (columns := endpoint_columns(table, name)) is None:
            raise not_found("The endpoint", name, usual_endpoints(table))
        found[name] = columns
    return found


def task_labels(table: pd.DataFrame, endpoint: str, years: float) -> Floats:
    time, event = chosen_endpoints(table, endpoint)[endpoint]
    return prognosis_labels(table[time], table[event], years, time_unit_of(time))


def cancer_rows(table: pd.DataFrame, cancer: str | None, cancers: Any) -> dict[str, np.ndarray]:
    """A mask of rows for each cancer or grouping. By default: all found, and groupings of several found."""
    if cancer is None:
        return {ALL_ROWS: np.ones(len(table), bool)}
    found = sorted(table[cancer].dropna().unique())
    known: dict[str, tuple[str, ...]] = {name: (name,) for name in found}
    known |= {
        name: parts for name, parts in GROUPINGS.items() if set(parts) <= set(found) and name not in known
    }
    if cancers is None:
        cancers = known
    elif not isinstance(cancers, Mapping):
        known = GROUPINGS | known | {ALL_ROWS: tuple(found)}
        cancers = {name: known.get(name, (name,)) for name in np.atleast_1d(cancers).tolist()}
    for name, parts in cancers.items():
        if not set(np.atleast_1d(parts)) & set(found):
            raise not_found("The cancer", name, found)
    return {name: table[cancer].isin(np.atleast_1d(parts)).to_numpy() for name, parts in cancers.items()}


def assemble_tasks(
    table: pd.DataFrame,
    *,
    domain: str = "ancestry",
    targets: Any = "AA",
    reference: Any = "EA",
    cancer: str | None = "cancer",
    cancers: Any = None,
    endpoints: Any = None,
    years: Any = (1, 2, 3, 4, 5),
    min_cases: int = 5,
) -> pd.DataFrame:
    """List prognosis tasks with their class counts, and whether they pass the paper's filter.

    Parameters
    ----------
    table : DataFrame
        A row per sample, with columns such as `OS` and `OS_time` for each endpoint.
    domain, cancer : str
        The columns of groups and of cancer types. With `cancer=None`, all rows are one cohort.
    targets, reference : labels, label
        The minority groups, and the group that each is compared with.
    cancers : list or dict, optional
        Cancer types or TCGA groupings such as "KIPAN"; a dict names groupings of your own. By default all.
    endpoints, years : list
        By default those of OS, DSS, PFI and DFI that the table has, at one to five years.
    min_cases : int
        A task is `eligible` with this many rows in each class of both groups.
    """
    for name in (domain, cancer):
        if name is not None and name not in table:
            raise not_found("The column", name, table.columns)
    targets = np.atleast_1d(targets).tolist()
    members = {label: (table[domain] == label).to_numpy() for label in (*targets, reference)}
    for label, rows in members.items():
        if not rows.any():
            raise not_found("The group", label, table[domain].dropna().unique())
    outcomes = product(chosen_endpoints(table, endpoints), np.atleast_1d(years).tolist())
    labels = {outcome: task_labels(table, *outcome) for outcome in outcomes}
    tasks = []
    for (name, rows), (outcome, y), target in product(
        cancer_rows(table, cancer, cancers).items(), labels.items(), targets
    ):
        counts = [int((y[rows & members[group]] == k).sum()) for group in (target, reference) for k in (1, 0)]
        tasks.append((name, *outcome, target, *counts, min(counts) >= min_cases))
    sizes = [f"{group}_{kind}" for group in ("target", "reference") for kind in ("positive", "negative")]
    return pd.DataFrame(tasks, columns=["cancer", "endpoint", "years", "target", *sizes, "eligible"])
