"""Sums per bucket of rows: all that the metrics and the statistics ever see."""
