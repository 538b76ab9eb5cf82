"""The sums of a regression run."""

import numpy as np

from reportgen.arrays import Array
from reportgen.metrics import Sums
from reportgen.tally.buckets import Units, in_chunks


def row_sums(truth: Array, error: Array, units: Units, centres: tuple[float, float]) -> Sums:
    """`centres` lie near the mean truth and the mean error, which keeps variances exact among huge values."""

    def chunk(rows: slice) -> Sums:
        part, size, scale = units[rows], np.abs(error[rows]), np.abs(truth[rows])
        zero = scale == 0
        counts = zero if part.weight is None else zero & (part.weight > 0)
        sums = {
            "error": part.sum(error[rows]),
            "absolute": part.sum(size),
            "squared": part.sum(size * size),
            "relative": part.sum(size / np.maximum(scale + zero, 1e-100)),
            "zeros": np.bincount(part.bucket[counts], minlength=part.buckets).astype(np.float64),
        }
        for name, values, centre in zip(("centred_truth", "centred_error"), (truth, error), centres, strict=True):
            centred = values[rows] - centre
            sums |= {name: part.sum(centred), f"{name}_squared": part.sum(centred * centred)}
        return sums

    return in_chunks(len(truth), chunk)


def mean(values: Array, weight: Array | None) -> float:
    return float(np.average(values, weights=weight)) if len(values) and (weight is None or weight.any()) else 0.0
