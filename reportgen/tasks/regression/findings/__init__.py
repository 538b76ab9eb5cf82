"""Checks on regression runs."""
