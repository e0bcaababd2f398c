"""Analyses that test the estimators on held-out rows."""
