"""Sorting scores exactly, several times faster than `argsort`."""

from collections.abc import Sequence

import numpy as np

from reportgen.arrays import Array
from reportgen.tally.buckets import chunks

_ALL_BUT_SIGN = np.int64(2**63 - 1)


def descending(scores: Array) -> tuple[Array, Array]:
    """The order that sorts the scores from high to low, and the sorted scores.

    NumPy sorts plain integers far faster than it finds an order. So each row's number replaces the last
    bits of its score, the integers are sorted, and the few scores that differed only there are put right.
    """
    count = len(scores)
    row_bits = np.int64((1 << max(count - 1, 1).bit_length()) - 1)
    keys = np.empty(count, np.int64)
    for rows in chunks(count):
        bits = (0.0 - scores[rows].astype(np.float64, copy=False)).view(np.int64)
        bits ^= (bits >> 63) & _ALL_BUT_SIGN  # now they compare as the floats do
        keys[rows] = (bits & ~row_bits) | np.arange(rows.start, rows.stop)
    keys.sort()
    close = np.zeros(count + 1, bool)
    for rows in chunks(count - 1):
        following = slice(rows.start + 1, rows.stop + 1)
        close[following] = (keys[rows] ^ keys[following]).view(np.uint64) <= np.uint64(row_bits)
    order = np.bitwise_and(keys, row_bits, out=keys)
    ordered = scores.take(order)
    if (ordered[1:] > ordered[:-1]).any():
        unsure = np.flatnonzero(close[1:] | close[:-1])
        mended = unsure[np.argsort(-ordered[unsure], kind="stable")]
        order[unsure], ordered[unsure] = order[mended], ordered[mended]
    return order, ordered


def quantiles(values: Array, weight: Array | None, shares: Sequence[float]) -> Array:
    """For each share, the smallest value with at least that share of the weight at or below it."""
    if weight is None:
        places = np.ceil(np.array(shares) * len(values) * (1 - 1e-12)).astype(np.intp) - 1
        return np.asarray(np.sort(values)[places.clip(0)])
    order, ordered = descending(-values[weight > 0])
    reached = np.cumsum(weight[weight > 0][order])
    return np.asarray(0.0 - ordered[np.searchsorted(reached, np.array(shares) * reached[-1] * (1 - 1e-12))])
