"""Regression: a number predicted for each row."""
