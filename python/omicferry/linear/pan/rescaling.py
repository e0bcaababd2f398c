"""Put the sources in the target's units, as the algorithms assume."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from omicferry.core.arrays import Floats
from omicferry.linear.base import Training
from omicferry.linear.profiles import Profile
from omicferry.linear.units import Conversion, covered_range

BULK_SPREADS = 4.0


def in_target_units(
    data: Training, target: Profile, sources: Mapping[int, tuple[Profile, Conversion]], centre: bool
) -> Training:
    """With the response net of its offset. If `centre`, features get mean 0 and responses the target's mean."""
    X, y = np.zeros(data.X.shape), data.y - data.offset
    for profile, (factor, stretch) in [
        (target, Conversion(np.ones(len(data.features)), 1.0)),
        *sources.values(),
    ]:
        rows, features = profile.rows, profile.features
        X[rows] = (features.X if centre else features.X + features.center) * factor
        if profile is not target:
            theirs, ours = (profile.response_center, target.response_center) if centre else (0.0, 0.0)
            y[rows] = (y[rows] - theirs) * stretch + ours
    X.flags.writeable = False
    return replace(data, X=X, y=y, offset=np.zeros(len(y)))


def trusted_range(target: Profile, sources: Sequence[tuple[Profile, Conversion]]) -> Floats:
    """A range that, once `predict` has widened it, reaches over the bulk of each source but not its outliers.

    The algorithms' last step sizes effects by the target's spread, which is tiny for a nearly silent gene.
    """
    bulks = []
    for source, conversion in sources:
        theirs, reach = source.features, BULK_SPREADS * source.features.spread
        low, high = (
            np.maximum(theirs.low, theirs.center - reach),
            np.minimum(theirs.high, theirs.center + reach),
        )
        bulks.append((source._replace(features=theirs._replace(low=low, high=high)), conversion))
    (low, high), (lowest, highest) = covered_range(target, []), covered_range(target, bulks)
    lowest, highest = np.minimum(lowest, 2 * low - high), np.maximum(highest, 2 * high - low)
    third = (highest - lowest) / 3  # `predict` widens a range by its own width on either side
    return np.array([lowest + third, highest - third])
