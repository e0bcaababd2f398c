"""Generators for the papers' synthetic data."""

from omicferry.simulate._regression import regression

__all__ = ["regression"]
