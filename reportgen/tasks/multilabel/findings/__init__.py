"""Checks on multi-label runs."""
