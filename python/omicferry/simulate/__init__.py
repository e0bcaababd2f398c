"""Generators for the papers' synthetic data."""

from omicferry.simulate._cohort import cohort, estimate_cohort
from omicferry.simulate._counts import counts
from omicferry.simulate._regression import regression

__all__ = ["cohort", "counts", "estimate_cohort", "regression"]
