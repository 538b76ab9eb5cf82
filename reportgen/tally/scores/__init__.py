"""Metrics of a ranked score: one sort, one sweep down it, and the operating points kept on the way."""
