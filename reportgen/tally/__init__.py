"""Sums per bucket of rows: all that the metrics and the statistics ever see."""

from reportgen.tally.model import Exact, RunTally, Tallies

__all__ = ["Exact", "RunTally", "Tallies"]
