"""Which rows the runs get right together, from one bit per row and run."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Array


@dataclass(frozen=True)
class Agreement:
    """Counts of rows. A run without predictions is never right, and is left out when these are read."""

    both_right: Array
    """Shaped (run, run)."""
    changes: Array
    """Shaped (run, view, fixes or breaks), against the baseline. View 0 is all rows; the rest are classes."""
    all_wrong: Array
    """Per view."""

    def __add__(self, other: "Agreement") -> "Agreement":
        return Agreement(
            self.both_right + other.both_right, self.changes + other.changes, self.all_wrong + other.all_wrong
        )


def packed(flags: Array) -> Array:
    bits = np.packbits(flags)
    return np.pad(bits, (0, -len(bits) % 8)).view(np.uint64)


def agreement(right: Sequence[Array | None], views: Sequence[Array], baseline: int) -> Agreement:
    """`right` and `views` are packed flags: the rows that each run gets right, and those of each view."""
    bits = [np.zeros_like(views[0]) if flags is None else flags for flags in right]
    both = np.zeros((len(bits), len(bits)), np.int64)
    for a, first in enumerate(bits):
        both[a, a:] = both[a:, a] = [_count(first & second) for second in bits[a:]]
    base = bits[baseline]
    changes = [[(_count(run & ~base & view), _count(base & ~run & view)) for view in views] for run in bits]
    nobody = ~np.bitwise_or.reduce(bits)
    return Agreement(both, np.array(changes), np.array([_count(nobody & view) for view in views]))


def _count(bits: Array) -> int:
    return int(np.bitwise_count(bits).sum())
