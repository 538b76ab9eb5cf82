"""Sums per bucket of rows: all that the metrics and the statistics ever see."""

from reportgen.tally.buckets import FEW_UNITS, PERIODS, Units, bucket_count, slice_bucket_count
from reportgen.tally.parts import BucketedRows, part_labels
from reportgen.tally.rows import Rows, T, U
from reportgen.tally.sums import ON_A_GRID, Axis, Folds, Part, Repeat, RunTally, Sums, Tally, add
