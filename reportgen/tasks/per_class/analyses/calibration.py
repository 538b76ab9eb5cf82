"""The reliability diagram: what a run claims against how often it comes true."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from reportgen.arrays import Array, chunks, ratio
from reportgen.result.analyses import Reliability, ReliabilityBin
from reportgen.statistics.intervals import estimate, interval
from reportgen.statistics.jackknife import Sample, standard_error
from reportgen.statistics.repeats import Trainings
from reportgen.tally import Metric, Share, Tally, Units, add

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
        """Ten bins of equal width, each including its upper edge."""

        def of_chunk(rows: slice) -> CalibrationBins:
            claimed, own = np.clip(probability[rows].astype(np.float64, copy=False), 0, 1), units[rows]
            place = (np.ceil(claimed * BINS).astype(np.int8) - 1).clip(0, BINS)
            split = own.sum(None, place * 2 + hit[rows], 2 * BINS).reshape(-1, BINS, 2)
            return cls(split[..., 0] + split[..., 1], split[..., 1], own.sum(claimed, place, BINS))

        return reduce(add, map(of_chunk, chunks(len(hit))))


BinsByClass = dict[int | None, CalibrationBins]
"""By the class that a column scores; under None, of the confidence in the top class."""


def analyse(
    run: str, positive: str | None, repeats: Sequence[CalibrationBins], whole: Tally, reverse: bool
) -> Reliability:
    """With `reverse`, the bins are those of the other of two classes."""
    bins = CalibrationBins(*(total / len(repeats) for total in reduce(add, repeats)))
    sizes = {name: whole.sums[name] for name in ("total", "rows", "squares", "groups") if name in whole}
    independent = "groups" not in sizes and np.array_equal(sizes["squares"], sizes["rows"])
    sample = Sample(sizes | {"hits": bins.hits[None], "weight": bins.weight[None]})
    found = estimate(_OBSERVED, sample, slice(None), independent)
    weight, claimed = bins.weight.sum(axis=0), bins.claimed.sum(axis=0)
    if repeats[1:]:
        pulls = np.array(
            [ratio(own.hits.sum(axis=0) - found.value * own.weight.sum(axis=0), weight) for own in repeats]
        )
        rows_alone = standard_error(found.influence, found.occupied)
        spread = Trainings(pulls, rows_alone.error**2, None).luck(rows_alone).spread
        low, high = interval(_OBSERVED, sample, slice(None), found.value, spread)
        found = replace(found, low=low, high=high)
    rows = []
    for at in np.flatnonzero(weight > 0):
        shares = np.array(
            [claimed[at] / weight[at], found.value[0, at], np.fmax(found.low[0, at], 0), np.fmin(found.high[0, at], 1)]
        )
        stated, seen, least, most = (1 - shares[[0, 1, 3, 2]] if reverse else shares).tolist()
        rows.append(ReliabilityBin(claimed=stated, observed=seen, low=least, high=most, count=weight[at]))
    return Reliability(run=run, positive=positive, bins=rows[::-1] if reverse else rows)
