"""A comparison's outcome: its family, and the response as that family's numbers."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from omicferry.core.arrays import Mask
from omicferry.core.checks import as_vector
from omicferry.core.errors import InputError, counted, listing
from omicferry.core.folds import count_units
from omicferry.data.estimator import MAX_CLASSES
from omicferry.data.study import Study
from omicferry.families import (
    DEFAULT_FAMILY,
    Binomial,
    Cox,
    Family,
    Gaussian,
    family_named,
    family_of_classes,
)

MIN_CASES = 3  # of a class, or events: one to test, and two for the fit's own folds
N_NAMED = 3
SYNONYMS = {"survival": Cox.name}  # of families


class Outcome(NamedTuple):
    name: str  # of the family that the recommended method fits
    family: Family  # that measures the predictions, and fits the baselines
    classes: np.ndarray | None = None


def implied_family(y: Any) -> str:
    """Text, categories and 0/1 are classes. Other numbers are continuous, even with some text among them."""
    if np.asarray(y).dtype.names is not None or np.size(y) > len(np.atleast_1d(y)):
        raise InputError(
            "`y` has several columns. If they are time and event, set `family` to cox. For many responses, use a sweep."
        )
    if isinstance(y, pd.Categorical) or (isinstance(y, pd.Series) and y.dtype == "category"):
        return Binomial.name
    values = pd.Series(np.ravel(np.asarray(y, dtype=object))).dropna()
    numbers = pd.to_numeric(values, errors="coerce").dropna()
    is_text = 2 * len(numbers) < len(values)
    return Binomial.name if is_text or set(numbers) == {0, 1} else DEFAULT_FAMILY


def read_outcome(study: Study, name: str) -> tuple[Study, Outcome]:
    """The study with its response as numbers; for classes, their positions in sorted order."""
    name = SYNONYMS.get(name, name)
    family = family_named(name)
    if family.censored != (study.y.ndim == 2):
        wanted = "two columns, time and event" if family.censored else "one column"
        raise InputError(f"With the `family` {name}, `y` must have {wanted}.")
    if family.categorical:
        codes, classes = pd.factorize(pd.Series(study.y).infer_objects().to_numpy(), sort=True)
        if not 2 <= len(classes) <= MAX_CLASSES:
            raise InputError(
                f"`y` must have 2 to {MAX_CLASSES} classes, but it has {len(classes):,}: {listing(classes, N_NAMED)}."
            )
        family = family_of_classes(len(classes))
        return replace(study, y=codes.astype(float)), Outcome(family.name, family, classes)
    y = study.y if family.censored else as_vector("y", study.y, len(study.y))
    family.check(y)
    return replace(study, y=y), Outcome(name, Gaussian() if family.continuous else family)


def doubts(y: np.ndarray) -> list[str]:
    """Notes on a response that was taken for continuous, but may be something else."""
    if len(np.unique(y)) == 2:
        return [
            "The response has two values, but is taken for a number. For classes, set the family binomial."
        ]
    if np.ptp(y) > 0 and (y == np.abs(y).round()).all():
        return ["The response is taken for continuous. If it holds counts, set the family poisson."]
    return []


def check_cases(study: Study, outcome: Outcome, in_target: Mask, target: Any) -> None:
    """Stop before any fit if some fold would have too few events, or rows of a class, to train on."""
    if not (outcome.family.censored or outcome.family.categorical):
        return
    kinds = outcome.family.strata(study.y)

    def count(kind: int) -> int:
        rows = np.flatnonzero(in_target & (kinds == kind))
        return count_units(len(rows), study.groups_of(rows))

    if outcome.classes is None:
        if (n_events := count(kind=1)) < MIN_CASES:
            raise InputError(
                f"The target {target!r} has {counted(n_events, 'event')}. A comparison needs at least {MIN_CASES}."
            )
        return
    counts = [count(code) for code in range(len(outcome.classes))]
    if sum(n >= MIN_CASES for n in counts) < 2:
        found = listing(f"{n} of class {label}" for n, label in zip(counts, outcome.classes, strict=True))
        raise InputError(
            f"The target {target!r} has {found}. A comparison needs at least {MIN_CASES} of each of two classes."
        )
