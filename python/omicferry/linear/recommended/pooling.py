"""From a study's rows to cohorts in common units, under one set of folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from omicferry.core.arrays import Floats, Ints, Mask, take_columns
from omicferry.core.folds import Folds, assign_folds
from omicferry.families import Family
from omicferry.linear.base import Training
from omicferry.linear.profiles import Profile
from omicferry.linear.recommended.cohort import Cohort, Model
from omicferry.linear.units import Conversion


class Member(NamedTuple):
    """One cohort, in a form that owes nothing to any other source."""

    code: int
    profile: Profile
    conversion: Conversion
    folds: Folds


def source_folds(data: Training, rows: Ints, target: Member, family: Family, seed: int) -> Folds:
    """A donor of the target has the target's fold here too. Any other donor's fold is the same in every source."""
    n_folds, rng = len(target.folds.test), np.random.default_rng(seed)
    numbers = np.arange(n_folds)[:, None]
    if data.groups is None:
        test = assign_folds(max(n_folds, 2), family.strata(data.y[rows]), None, rng) == numbers
        return Folds(~test, test)
    donors, own = data.groups[rows], data.groups[target.profile.rows]
    test = rng.integers(max(n_folds, 2), size=donors.max() + 1)[donors] == numbers
    test = np.where(
        np.isin(donors, own), [np.isin(donors, own[tested]) for tested in target.folds.test], test
    )
    return Folds(~test, test)


def independent_weight(profile: Profile, weight: Floats, donors: Ints) -> Floats:
    """`weight` over the design effect: m rows of a donor count as m / (1 + (m - 1) r), for a correlation r."""
    _, donor, sizes = np.unique(donors, return_inverse=True, return_counts=True)
    if len(sizes) == len(donors):
        return weight
    values = profile.response * np.sqrt(profile.weight)[:, None]
    sums = np.array([np.bincount(donor, column) for column in values.T])
    squares, n_pairs = np.square(values).sum(), sizes @ (sizes - 1)
    correlation = (np.square(sums).sum() - squares) / n_pairs / (squares / len(donors))
    return weight / (1 + (sizes[donor] - 1) * np.clip(correlation, 0, 1))


@dataclass(frozen=True)
class Layout:
    """The features that some cohorts have in use, and the units that they share."""

    columns: Ints
    unit: Floats  # of each of those
    free: Mask  # those that are unpenalised
    constant: Mask  # of all the study's features, those that nothing can be learnt of
    fit_intercept: bool
    plain: bool  # maximum likelihood on one cohort, which weighs a donor's rows like any others

    @classmethod
    def of(cls, members: Sequence[Member], penalty_factor: Floats, fit_intercept: bool) -> "Layout":
        target, *sources = (member.profile.features for member in members)
        varies = target.spread > 0
        if not fit_intercept:
            varies |= target.center != 0
        for source in sources:
            # A code that the target happens to lack, such as a rare allele, can be borrowed.
            varies |= target.coded & source.coded & (source.spread > 0)
        columns = np.flatnonzero(varies & np.isfinite(penalty_factor))
        free = penalty_factor[columns] == 0
        unit = _pooled_spread(members, fit_intercept)[columns] * np.where(free, 1.0, penalty_factor[columns])
        return cls(columns, unit, free, ~varies, fit_intercept, plain=bool(free.all()) and not sources)

    def cohort(self, data: Training, member: Member, family: Family, response_unit: float) -> Cohort:
        _, profile, conversion, folds = member
        rows, features = profile.rows, profile.features
        X = features.X if self.fit_intercept else features.X + features.center
        X = take_columns(X, self.columns) * (conversion.features[self.columns] / self.unit)
        y, weight, donors = data.y[rows], data.weight[rows], data.donors[rows]
        offset = np.tile(data.offset[rows, None], family.n_outputs)
        if family.continuous:
            y = (y - data.offset[rows] - self.fit_intercept * profile.response_center) * conversion.response
            y, offset = y / response_unit, np.zeros(offset.shape)
        if not self.plain:
            weight = independent_weight(profile, weight, donors)
        model = Model(family, self.free, self.fit_intercept)
        return Cohort(model, X, y, weight, offset, donors, folds.test, folds.train)


@dataclass(frozen=True)
class Pool:
    """The cohorts of one fit, the target first, and the way back to the target's units."""

    cohorts: list[Cohort]
    layout: Layout
    response_unit: float

    @classmethod
    def of(cls, data: Training, members: Sequence[Member], layout: Layout, family: Family) -> "Pool":
        """`members` may be fewer than those that the `layout` was made for."""
        response_unit = members[0].profile.response_spread
        return cls(
            [layout.cohort(data, member, family, response_unit) for member in members], layout, response_unit
        )

    @property
    def target(self) -> Cohort:
        return self.cohorts[0]

    def in_common_units(self, coef: Floats) -> Floats:
        return coef[self.layout.columns] * self.layout.unit[:, None] / self.response_unit

    def in_own_units(self, coef: Floats) -> Floats:
        """Features x outputs, for all the study's features."""
        result = np.zeros((len(self.layout.constant), coef.shape[1]))
        result[self.layout.columns] = coef * self.response_unit / self.layout.unit[:, None]
        return result


def _pooled_spread(members: Sequence[Member], centred: bool) -> Floats:
    """Each feature's spread within the cohorts that measured it."""
    squares, sizes = np.zeros((2, len(members[0].conversion.features)))
    for _, profile, conversion, _ in members:
        features = profile.features
        spread = features.spread if centred else np.hypot(features.spread, features.center)
        squares += profile.size * (spread * conversion.features) ** 2
        sizes += profile.size * ~np.isnan(features.low)
    return np.sqrt(squares / np.maximum(sizes, 1.0))
