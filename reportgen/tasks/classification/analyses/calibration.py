"""The reliability diagram: what a run claims against how often it comes true."""

import numpy as np

from reportgen.arrays import ratio
from reportgen.metrics import Metric, Share, Sums
from reportgen.result.analyses import Reliability, ReliabilityBin
from reportgen.statistics.intervals import estimate
from reportgen.statistics.jackknife import Sample

_OBSERVED = Metric(
    "observed",
    "",
    "",
    lambda s: ratio(s["hits"], s["weight"]),
    per_class=True,
    cases=lambda s: s["weight"],
    share=Share(),
)


def analyse(run: str, positive: str | None, bins: Sums, whole: Sums, reverse: bool) -> Reliability:
    """With `reverse`, the bins are those of the other of two classes."""
    sizes = {name: whole[name] for name in ("total", "rows", "squares", "groups") if name in whole}
    independent = "groups" not in sizes and np.array_equal(sizes["squares"], sizes["rows"])
    sample = Sample(sizes | {name: values[None] for name, values in bins.items()})
    found = estimate(_OBSERVED, sample, slice(None), independent)
    weight, claimed = bins["weight"].sum(axis=0), bins["claimed"].sum(axis=0)
    rows = []
    for at in np.flatnonzero(weight > 0):
        shares = np.array(
            [claimed[at] / weight[at], found.value[0, at], np.fmax(found.low[0, at], 0), np.fmin(found.high[0, at], 1)]
        )
        said, seen, low, high = (1 - shares[[0, 1, 3, 2]] if reverse else shares).tolist()
        rows.append(ReliabilityBin(claimed=said, observed=seen, low=low, high=high, count=weight[at]))
    return Reliability(run=run, positive=positive, bins=rows[::-1] if reverse else rows)
