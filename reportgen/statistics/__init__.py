"""Intervals and tests, from tallies alone. docs/methods.md gives the reasons and the simulations."""
