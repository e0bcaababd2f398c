"""Figures. Each function draws on `ax` if given, and returns the Matplotlib figure."""

from omicferry.plots.disparity import audit, tasks
from omicferry.plots.regression import coefficients, comparison, cv_curve, relative_errors, residuals, sources

__all__ = [
    "audit",
    "coefficients",
    "comparison",
    "cv_curve",
    "relative_errors",
    "residuals",
    "sources",
    "tasks",
]
