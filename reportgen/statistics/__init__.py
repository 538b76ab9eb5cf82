"""Intervals and tests, from tallies alone. docs/methods/statistics.md gives the reasons and the simulations."""
