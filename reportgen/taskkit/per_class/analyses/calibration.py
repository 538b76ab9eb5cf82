"""The reliability diagram: what a run claims against how often it comes true."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from reportgen.common.arrays import Array, chunks, ratio
from reportgen.common.cores import on_idle_cores
from reportgen.metrics import Metric, Share
from reportgen.result.analyses import ReliabilityBin
from reportgen.statistics.intervals import estimate, interval
from reportgen.statistics.jackknife import Sample, standard_error
from reportgen.statistics.repeats import Trainings
from reportgen.tally import Tally, Units, add

BINS = 10
_OBSERVED = Metric(
    "observed",
    "",
    "",
    lambda s: ratio(s["hits"], s["weight"]),
    per_class=True,
    cases=lambda s: s["weight"],
    share=Share(),
)


class CalibrationBins(NamedTuple):
    """Shaped (bucket, bin): the weight, the weight that came true, and the probability claimed."""

    weight: Array
    hits: Array
    claimed: Array

    @classmethod
    def of(cls, hit: Array, probability: Array, units: Units) -> "CalibrationBins":
        """Sum the rows into ten bins of equal width, each including its upper edge."""

        def sum_chunk(rows: slice) -> CalibrationBins:
            chunk_units = units[rows]
            claimed = np.clip(probability[rows].astype(np.float64, copy=False), 0, 1)
            bin_of_row = (np.ceil(claimed * BINS).astype(np.int8) - 1).clip(0, BINS)
            by_outcome = chunk_units.sum(None, bin_of_row * 2 + hit[rows], 2 * BINS).reshape(-1, BINS, 2)
            misses = by_outcome[..., 0]
            hits = by_outcome[..., 1]
            return cls(misses + hits, hits, chunk_units.sum(claimed, bin_of_row, BINS))

        return reduce(add, on_idle_cores(sum_chunk, list(chunks(len(hit))), len(hit)))


BinsByClass = dict[int | None, CalibrationBins]
"""By the class that a column scores; under None, of the confidence in the top class."""


def reliability(repeats: Sequence[CalibrationBins], whole: Tally) -> list[ReliabilityBin]:
    """Give each bin's claimed and observed share, with an interval that allows for the spread between repeats."""
    bins = CalibrationBins(*(total / len(repeats) for total in reduce(add, repeats)))
    sizes = {name: whole.sums[name] for name in ("total", "rows", "squares", "groups") if name in whole}
    independent = "groups" not in sizes and np.array_equal(sizes["squares"], sizes["rows"])
    sample = Sample(sizes | {"hits": bins.hits[None], "weight": bins.weight[None]})
    observed = estimate(_OBSERVED, sample, slice(None), independent)
    weight = bins.weight.sum(axis=0)
    claimed = bins.claimed.sum(axis=0)
    if len(repeats) > 1:
        pulls = np.array(
            [ratio(repeat.hits.sum(axis=0) - observed.value * repeat.weight.sum(axis=0), weight) for repeat in repeats]
        )
        rows_alone = standard_error(observed.influence, observed)
        spread = Trainings(pulls, rows_alone.error**2, None).luck(rows_alone).spread
        low, high = interval(_OBSERVED, sample, slice(None), observed.value, spread)
        observed = replace(observed, low=low, high=high)
    low = np.fmax(observed.low[0], 0)
    high = np.fmin(observed.high[0], 1)
    return [
        ReliabilityBin(
            claimed=claimed[at] / weight[at],
            observed=observed.value[0, at],
            low=low[at],
            high=high[at],
            count=weight[at],
        )
        for at in np.flatnonzero(weight > 0)
    ]


def mirrored(bins: Sequence[ReliabilityBin]) -> list[ReliabilityBin]:
    """Turn the bins of one of two classes into those of the other."""
    return [
        ReliabilityBin(
            claimed=1 - original.claimed,
            observed=1 - original.observed,
            low=1 - original.high,
            high=1 - original.low,
            count=original.count,
        )
        for original in reversed(bins)
    ]
