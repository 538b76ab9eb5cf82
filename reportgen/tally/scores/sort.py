"""Sorting scores exactly, several times faster than `argsort`."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from reportgen.arrays import CHUNK, Array, chunks

_ALL_BUT_SIGN = np.int64(2**63 - 1)


@dataclass(frozen=True)
class SortedScores:
    """Rows from the highest score to the lowest. Few of the scores are ever needed, so they stay where they are."""

    scores: Array
    order: Array
    tied: Array
    """Whether each place has the score of the one before; then a last False."""

    def __len__(self) -> int:
        return len(self.order)

    def at(self, places: Array | slice) -> Array:
        return self.scores.take(self.order[places])

    def reaching(self, threshold: np.floating) -> int:
        """How many scores are at or above the threshold."""
        return bisect_right(self.order, -threshold, key=lambda row: -self.scores[row])

    def only(self, places: Array) -> "SortedScores":
        tied = np.zeros(len(places) + 1, bool)
        if self._levels is not None:
            levels = self._levels[places]
            tied[1:-1] = levels[1:] == levels[:-1]
        return SortedScores(self.scores, self.order[places], tied)

    def chunks(self) -> Iterator[tuple[slice, "SortedScores"]]:
        """Chunks of about the usual size that split no tie."""
        start = 0
        while start < len(self):
            end = min(start + CHUNK, len(self))
            end += int(self.tied[end:].argmin())
            yield slice(start, end), SortedScores(self.scores, self.order[start:end], self.tied[start : end + 1])
            start = end

    @cached_property
    def _levels(self) -> Array | None:
        return np.cumsum(~self.tied[:-1]) if self.tied.any() else None


def descending(scores: Array) -> SortedScores:
    """Sorting plain integers is far faster than finding an order.

    So each row's number replaces the last bits of its score, the integers are sorted, and the few scores that
    differed only there are put right.
    """
    count = len(scores)
    row_bits = np.int64((1 << max(count - 1, 1).bit_length()) - 1)
    keys, tied = np.empty(count, np.int64), np.zeros(count + 1, bool)
    for rows in chunks(count):
        bits = np.subtract(0.0, scores[rows], out=keys[rows].view(np.float64)).view(np.int64)
        bits ^= (bits >> 63) & _ALL_BUT_SIGN  # now they compare as the floats do
        bits &= ~row_bits
        bits |= np.arange(rows.start, rows.stop)
    keys[:] = pl.Series(keys).sort(multithreaded=False).to_numpy()  # on some processors, three times NumPy's speed
    start = 0
    while start < count:
        rest = keys[start:]
        end = start + int(rest.searchsorted(rest[:CHUNK][-1] | row_bits, "right"))
        _mend(scores, keys[start:end], tied[start:end], row_bits)
        start = end
    return SortedScores(scores, keys, tied)


def _mend(scores: Array, keys: Array, tied: Array, row_bits: np.int64) -> None:
    """Turn sorted keys into row numbers, in place, and settle the order and the ties of those that look alike."""
    close = np.zeros(len(keys) + 1, bool)
    close[1:-1] = (keys[1:] ^ keys[:-1]).view(np.uint64) <= np.uint64(row_bits)
    keys &= row_bits
    unsure = np.flatnonzero(close[1:] | close[:-1])
    rows = keys.take(unsure)
    exact = scores.take(rows)
    if (exact[1:] > exact[:-1]).any():
        mended = np.argsort(-exact, kind="stable")
        keys[unsure], exact = rows[mended], exact[mended]
    tied[unsure[1:]] = exact[1:] == exact[:-1]


def quantiles(values: Array, weight: Array | None, shares: Sequence[float]) -> Array:
    """For each share, the smallest value with at least that share of the weight at or below it."""
    if weight is None:
        places = np.ceil(np.array(shares) * len(values) * (1 - 1e-12)).astype(np.intp) - 1
        return np.asarray(np.sort(values)[places.clip(0)])
    rising = descending(-values[weight > 0])
    reached = np.cumsum(weight[weight > 0][rising.order])
    return 0.0 - rising.at(np.searchsorted(reached, np.array(shares) * reached[-1] * (1 - 1e-12)))
