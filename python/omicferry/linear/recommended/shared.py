"""The work on a study's features that is the same for every response."""

from typing import Any

import numpy as np

from omicferry.core.arrays import Floats
from omicferry.core.parallel import Workers
from omicferry.families import Family
from omicferry.linear.base import Training, repeated_columns
from omicferry.linear.cohorts import eligible_sources
from omicferry.linear.profiles import Features, Profile


class SharedFeatures:
    def __init__(self, data: Training, sources: Any, penalty_factor: Floats, workers: Workers) -> None:
        self.rows = {code: data.rows_of(code) for code in (0, *eligible_sources(data, sources)[0])}

        def measure(code: int) -> Features:
            return Features.of(data.X, self.rows[code], data.weight[self.rows[code]], hold=code == 0)

        self.features = dict(zip(self.rows, workers.map(measure, self.rows), strict=True))
        self.repeated = repeated_columns(
            data.X, np.where(self.features[0].spread > 0, penalty_factor, np.inf)
        )
        self.penalty_factor = np.where(self.repeated, np.inf, penalty_factor)
        self.target_table = data.X[self.rows[0]]

    def profile(self, data: Training, code: int, family: Family) -> Profile:
        """Of one cohort, for one response. If that is missing in some rows, the others are measured afresh."""
        rows = data.rows_of(code)
        return Profile.of(
            data, rows, family, self.features[code] if len(rows) == len(self.rows[code]) else None
        )
