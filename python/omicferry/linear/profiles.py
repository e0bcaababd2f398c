"""One cohort's rows, cleaned, centred and measured, before they meet any other cohort's."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from omicferry.core.arrays import Floats, Ints, Mask
from omicferry.core.errors import counted, listing, warn
from omicferry.core.moments import location_and_spread, winsorised
from omicferry.data.study import Study
from omicferry.data.wild import wild_cells
from omicferry.families import Family
from omicferry.families.base import Working

MAX_CODES = 10  # whole numbers within so narrow a range are categories, genotypes or grades


class Features(NamedTuple):
    """Some `rows` of a `table`, and their summaries."""

    table: Floats
    rows: Ints
    gaps: Mask | None  # their missing and wild cells, if any
    center: Floats
    spread: Floats  # 0 if the feature is constant or was not measured
    low: Floats  # NaN if it was not measured
    high: Floats
    coded: Mask  # codes mean the same in every cohort
    wild: Ints  # the features that had wild cells
    centred: Floats | None  # `X`, if it is held

    @classmethod
    def of(cls, table: Floats, rows: Ints, weight: Floats, hold: bool = True) -> "Features":
        """`table` may hold NaN. Wild cells count as missing. Without `hold`, `X` is worked out at each use."""
        X = table[rows]
        low, high, center, spread, _ = found = _measured(X, weight)
        score = np.fmax(high - center, center - low) / np.where(spread > 0, spread, np.inf)
        columns, wild = wild_cells(X, score, high - low)
        if len(columns):
            X[:, columns] = tamed = np.where(wild, np.nan, X[:, columns])
            for whole, part in zip(found, _measured(tamed, weight), strict=True):
                whole[columns] = part
        gaps = np.isnan(X) if np.isnan(X.sum()) else None
        centred = _centred(X, center, gaps) if hold else None
        return cls(table, rows, gaps, center, spread, low, high, found.coded, columns, centred)

    @property
    def X(self) -> Floats:
        """Centred, with 0 for the gaps."""
        return (
            _centred(self.table[self.rows], self.center, self.gaps) if self.centred is None else self.centred
        )

    def held(self, rows: Mask | None = None) -> "Features":
        """With a copy of `X`, or of these rows of it."""
        return self._replace(centred=self.X if rows is None or rows.all() else self.X[rows])


class _Measures(NamedTuple):
    low: Floats
    high: Floats
    center: Floats
    spread: Floats
    coded: Mask


def _measured(X: Floats, weight: Floats) -> _Measures:
    low, high = np.fmin.reduce(X), np.fmax.reduce(X)
    coded = (high - low <= MAX_CODES) & (low == low.round()) & (high == high.round())
    coded[coded] = ~(X[:, coded] % 1 > 0).any(axis=0)
    origin = np.nan_to_num(low)  # measuring from a real value keeps a constant's spread exactly 0
    centred, total = X - origin, weight.sum()
    missing = np.isnan(centred) if np.isnan(centred.sum()) else None
    if missing is not None:
        centred[missing], total = 0.0, np.maximum(weight @ ~missing, np.finfo(float).tiny)
    mean = weight @ centred / total
    centred = _centred(centred, mean, missing)
    spread = np.sqrt(np.einsum("i,ij,ij->j", weight, centred, centred) / total)
    return _Measures(low, high, origin + mean, spread, coded)


def _centred(X: Floats, center: Floats, gaps: Mask | None) -> Floats:
    """In place."""
    X -= center
    if gaps is not None:
        X[gaps] = 0.0
    return X


class Profile(NamedTuple):
    rows: Ints
    features: Features
    response: Floats  # rows x outputs: a centred least-squares stand-in, near the fit without features
    weight: Floats  # the stand-in's
    size: float
    dispersion: float
    response_center: float  # 0 and 1, unless the response has units
    response_spread: float

    @classmethod
    def of(cls, data: Study, rows: Ints, family: Family, features: Features | None = None) -> "Profile":
        y, offset, weight = data.y[rows], data.offset[rows, None], data.weight[rows]
        center, spread, size = 0.0, 1.0, float(weight.sum())
        features = features or Features.of(data.X, rows, weight, hold=data.cohort[rows[0]] == 0)
        if family.continuous:
            y = y - offset[:, 0]
            center, spread = location_and_spread(y, weight, family.heavy_tailed)
            response = (winsorised(y, weight) if family.heavy_tailed else y)[:, None]
        else:
            offset = np.tile(offset, family.n_outputs)
            eta = offset + family.best_constant(y, offset, weight)
            response, weight = family.working(y, eta, weight)
            response = response - offset
        dispersion = Working(response, weight).dispersion(data.weight[rows])
        response = response - weight @ response / weight.sum()
        return cls(rows, features, response, weight, size, dispersion, center, spread or 1.0)


def warn_of_wild_cells(profiles: Sequence[Profile], names: np.ndarray) -> None:
    if len(wild := np.unique(np.concatenate([profile.features.wild for profile in profiles]))):
        warn(
            f"Cells far beyond all others of their cohort count as missing in {counted(len(wild), 'feature')}: "
            f"{listing(names[wild])}."
        )
