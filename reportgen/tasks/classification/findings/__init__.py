"""Checks on classification runs."""
