"""Cross-validation folds that keep groups whole and strata balanced."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import BaseCrossValidator

from omicferry.arrays import Floats, Ints, Mask
from omicferry.checks import as_generator, encode_cohorts, encode_groups
from omicferry.errors import InputError, counted


class Folds(NamedTuple):
    """Which rows each fold trains and tests on: two arrays of folds x rows."""

    train: Mask
    test: Mask

    def checked(self) -> "Folds":
        if not (self.train.any(axis=1).all() and self.test.any()):
            raise InputError(
                "Cross-validation leaves a fold with no rows to train on. It needs at least two rows, and "
                "two values of `groups` if given. Check `cv` and `groups`."
            )
        return self


def assign_folds(n_folds: int, strata: Ints, groups: Ints | None, rng: np.random.Generator) -> Ints:
    """Deal rows, or whole groups, to folds in random order, one stratum after another."""
    if groups is None:
        unit, unit_strata = np.arange(len(strata)), strata
    else:
        unit = np.unique(groups, return_inverse=True)[1]
        # A group that spans strata counts for its rarest one, which is the hardest to spread.
        rarest_last = np.argsort(-np.bincount(strata)[strata], kind="stable")
        unit_strata = np.empty(unit.max() + 1, int)
        unit_strata[unit[rarest_last]] = strata[rarest_last]
    fold = np.empty(len(unit_strata), int)
    fold[np.lexsort((rng.random(len(fold)), unit_strata))] = np.arange(len(fold)) % n_folds
    return fold[unit]


def count_units(n_rows: int, groups: Ints | None) -> int:
    """How many independent units there are to split."""
    return n_rows if groups is None else len(np.unique(groups))


def training_rows(test: Mask, groups: Ints | None) -> Mask:
    """The rows that are not tested and share no group with one that is."""
    return ~test if groups is None else ~np.isin(groups, groups[test])


def make_folds(
    cv: Any, y: Floats, groups: Ints | None, rng: np.random.Generator, strata: Ints | None = None
) -> Folds:
    """Folds from a count, a scikit-learn splitter or a list of (train, test) positions."""
    if isinstance(cv, TargetKFold):  # the rows here are one cohort, or one pooled fit
        cv = cv.n_splits
    if isinstance(cv, Integral):
        n_folds = min(int(cv), count_units(len(y), groups))
        fold = assign_folds(n_folds, np.zeros(len(y), int) if strata is None else strata, groups, rng)
        test = fold == np.arange(n_folds)[:, None]
        folds = Folds(~test, test)
    else:
        wants_groups = hasattr(cv, "get_metadata_routing") and "groups" in cv.get_metadata_routing().split.requests
        splits = list(cv.split(y[:, None], y, groups if wants_groups else None) if hasattr(cv, "split") else cv)
        folds = Folds(*np.zeros((2, len(splits), len(y)), bool))
        for k, (train, test) in enumerate(splits):
            folds.train[k, train], folds.test[k, test] = True, True
            if groups is not None:
                folds.train[k] &= training_rows(folds.test[k], groups)
    return folds.checked()


class TargetKFold(BaseCrossValidator):
    """Test on the target's rows only, and train on the rest of the target with all sources.

    With `groups`, a tested donor's rows leave the sources too.

    Parameters
    ----------
    n_splits : int
        The number of folds.
    target : label, optional
        The value of `sample_domain` to test on. With neither, every row is the target's.
    stratify : bool
        Keep the classes of `y` balanced across folds.
    random_state : int, optional
        Seeds the shuffle. The default is fixed, so that every candidate meets the same folds.
    """

    __metadata_request__split = {"sample_domain": True, "groups": True}  # noqa: RUF012

    def __init__(
        self, n_splits: int = 5, target: Any = None, *, stratify: bool = False, random_state: Any = 0
    ) -> None:
        if not isinstance(n_splits, Integral) or n_splits < 2:
            raise InputError(f"The number of folds must be a whole number of at least 2, not {n_splits!r}.")
        self.n_splits, self.target, self.stratify, self.random_state = n_splits, target, stratify, random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None, sample_domain: Any = None) -> int:
        return self.n_splits

    def split(
        self, X: Any, y: Any = None, groups: Any = None, sample_domain: Any = None
    ) -> Iterator[tuple[Ints, Ints]]:
        """Yield the training and test positions of each fold."""
        n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
        rows = np.flatnonzero(encode_cohorts(sample_domain, self.target, n_rows)[0] == 0)
        groups = encode_groups(groups, n_rows)
        target_groups = None if groups is None else groups[rows]
        if (n_units := count_units(len(rows), target_groups)) < self.n_splits:
            unit = "row" if groups is None else "group"
            raise InputError(f"The target has {counted(n_units, unit)}, too few for {self.n_splits} folds.")
        strata = np.zeros(len(rows), int)
        if self.stratify:
            strata = np.unique(np.asarray(y)[rows], return_inverse=True)[1]
        fold = np.full(n_rows, -1)
        fold[rows] = assign_folds(self.n_splits, strata, target_groups, as_generator(self.random_state))
        for k in range(self.n_splits):
            yield np.flatnonzero(training_rows(fold == k, groups)), np.flatnonzero(fold == k)
