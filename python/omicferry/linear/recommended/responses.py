"""A batch of a panel's responses, read one cohort at a time, so that no copy of all the features is held."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from omicferry.core.arrays import Floats, Mask
from omicferry.families import Family
from omicferry.linear.base import Training
from omicferry.linear.profiles import Profile
from omicferry.linear.recommended.shared import SharedFeatures
from omicferry.linear.units import conversion


class Response(NamedTuple):
    data: Training  # rows that lack the response have weight 0
    family: Family
    target: Profile
    sources: list[int]  # the codes of those to consider
    reasons: dict[int, str]  # why each other source is left out


class Columns(NamedTuple):
    """One cohort's rows x responses: centred, in the target's units, and 0 where they are not `seen`."""

    raw: Floats
    tamed: Floats  # under t errors, with outliers pulled in
    seen: Mask
    factors: Floats  # that give its features the target's units, as most responses chose them


def read_columns(responses: Sequence[Response], shared: SharedFeatures, code: int, rescale: bool) -> Columns:
    rows, features = shared.rows[code], shared.features[code].held()
    raw, tamed = np.zeros((2, len(rows), len(responses)))
    seen, factors = np.zeros(raw.shape, bool), []
    for column, (data, family, target, sources, _) in enumerate(responses):
        if code and code not in sources:
            continue
        seen[:, column] = has = data.weight[rows] > 0
        profile = Profile.of(data, rows[has], family, features.held(has)) if code else target
        units = conversion(target, profile, rescale and code > 0)
        raw[has, column] = units.response * ((data.y - data.offset)[profile.rows] - profile.response_center)
        tamed[has, column] = units.response * profile.response[:, 0]
        factors.append(units.features)
    return Columns(raw, tamed, seen, np.median(factors or [np.ones(len(features.spread))], axis=0))
