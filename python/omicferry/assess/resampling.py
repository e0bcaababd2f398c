"""Resample donors, so that the rows of one person rise and fall together."""

import numpy as np
import pandas as pd

from omicferry.assess.intervals import Interval
from omicferry.core.arrays import Floats, Ints

N_RESAMPLES = 2000
MIN_LEVEL, MAX_LEVEL = 0.5, 0.999  # of an interval
AS_OBSERVED = 0  # the resample in which every donor counts once


def bayesian_bootstrap(n_donors: int, rng: np.random.Generator) -> Floats:
    """Donors x resamples of exponential weights. None is 0, so no resample loses every event."""
    return rng.standard_exponential((n_donors, N_RESAMPLES), np.float32)


def _stratified_bootstrap(strata: Ints, rng: np.random.Generator) -> Floats:
    """Donors x resamples: how often each is drawn, with replacement within its stratum."""
    counts = np.empty((len(strata), N_RESAMPLES), np.float32)
    for stratum in np.unique(strata):
        members = np.flatnonzero(strata == stratum)
        # Drawing n - 1 of n undoes the bootstrap's understatement of variance in small strata.
        size = max(len(members) - 1, 1)
        counts[members] = rng.multinomial(size, np.full(len(members), 1 / len(members)), N_RESAMPLES).T
    return counts


def resample_donors(donors: Ints, strata: Ints, seed: int) -> Floats:
    """Rows x resamples of weights, `AS_OBSERVED` included. A donor's stratum is its first row's."""
    _, first_row, donor = np.unique(donors, return_index=True, return_inverse=True)
    drawn = _stratified_bootstrap(strata[first_row], np.random.default_rng(seed))
    return np.insert(drawn, AS_OBSERVED, 1.0, axis=1)[donor]


def percentile_interval(resampled: Floats, level: float) -> Interval:
    """From a measure's value in each resample, `AS_OBSERVED` included. Those in which it is NaN are skipped."""
    low, high = pd.Series(np.delete(resampled, AS_OBSERVED)).quantile([(1 - level) / 2, (1 + level) / 2])
    return Interval(resampled[AS_OBSERVED], low, high)
