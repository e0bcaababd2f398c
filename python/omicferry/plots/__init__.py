"""Figures. Each function draws on `ax` if given, and returns the Matplotlib figure."""

from omicferry.plots.regression import coefficients, comparison, cv_curve, residuals, sources

__all__ = ["coefficients", "comparison", "cv_curve", "residuals", "sources"]
