"""Sweeping a run's score columns, for the whole test set and for each slice, with one sort a column."""

from dataclasses import dataclass, field, replace

import numpy as np

from reportgen.arrays import Array, take
from reportgen.config import Config
from reportgen.metrics import Sums
from reportgen.tally import RunTally
from reportgen.tally.order import Ranked, descending
from reportgen.tally.population import Population
from reportgen.tasks.classification.ladder import Ladder, Wanted
from reportgen.tasks.classification.sweep import Plan, Swept, sweep

DELONG_ROWS = 100_000
"""Up to here each row's placement is kept for DeLong's method; beyond, the buckets give the same to about 2%."""


@dataclass(frozen=True)
class Scored:
    """A class's view of a score column."""

    ladder: Ladder
    column: int
    """The class that the column scores: this one, or the other of two."""
    probabilities: bool


@dataclass
class Scoring:
    """Collects the sweeps of a run. A class without a score keeps NaN, so its metrics are undefined."""

    counted: RunTally
    """The run's other sums, whose parts and buckets these share."""
    classes: int
    probabilities: bool
    reverse: bool = False
    whole: Sums = field(default_factory=dict)
    sliced: Sums = field(default_factory=dict)
    views: dict[int, Scored] = field(default_factory=dict)
    placements: dict[int, Array] = field(default_factory=dict)

    def add(self, code: int, part: int | None, swept: Swept) -> None:
        """`part` is the slice, or None for the whole."""
        own, others = (self.whole, self.counted.whole) if part is None else (self.sliced, self.counted.sliced)
        assert others is not None
        for view, sums in zip((code, 1 - code), swept.sums, strict=False):
            for name, values in sums.items():
                if name not in own:
                    own[name] = np.full((*others["total"].shape, self.classes), np.nan)
                own[name][part or 0, :, view] = values
            if swept.ladder:
                self.views[view] = Scored(swept.ladder, code, self.probabilities)

    def tally(self) -> RunTally:
        counted = self.counted
        return replace(
            counted, whole=counted.whole | self.whole, sliced=counted.sliced and counted.sliced | self.sliced
        )


def wanted_points(config: Config, threshold: float | None, score: Array, probabilities: bool, rows: int) -> Wanted:
    """Of `score`, only the lowest and the highest matter."""
    own = 0.5 if threshold is None and probabilities else threshold
    span = (0.0, 1.0) if probabilities else (float(score.min()), float(score.max()))
    return Wanted(config.targets.precision, config.targets.recall, own, span, every_level=rows <= 2000)


def sweep_column(
    scoring: Scoring,
    code: int,
    score: Array,
    hit: Array,
    population: Population,
    wanted: Wanted | None,
    keep_placements: bool = False,
) -> None:
    units, ranked, reverse = population.units, descending(score), scoring.reverse
    cell, weight = (units.bucket * np.uint16(2) + hit).take(ranked.order), take(units.weight, ranked.order)
    placements: list[Array] | None = [] if keep_placements else None
    whole = _swept(ranked, cell, weight, units.buckets, reverse, wanted, placements)
    scoring.add(code, None, whole)
    if placements:
        in_row_order = np.empty(len(ranked), np.int32)
        in_row_order[ranked.order] = np.concatenate(placements)
        scoring.placements |= dict.fromkeys((code, 1 - code)[: 1 + reverse], in_row_order)
    buckets = population.slice_buckets
    for part, rows in enumerate(population.slice_rows(ranked.order)):
        folded = cell[rows] % np.uint16(2 * buckets)
        swept = _swept(ranked.only(rows), folded, take(weight, rows), buckets, reverse)
        scoring.add(code, part, swept)


def _swept(
    ranked: Ranked,
    cell: Array,
    weight: Array | None,
    buckets: int,
    reverse: bool,
    wanted: Wanted | None = None,
    placements: list[Array] | None = None,
) -> Swept:
    if weight is not None and not weight.all():  # a row that counts for nothing is no operating point
        kept = np.flatnonzero(weight)
        ranked, cell, weight = ranked.only(kept), cell[kept], weight[kept]
    hit = (cell & 1).astype(bool)
    if weight is None:
        positives, negatives = float(np.count_nonzero(hit)), float(len(hit) - np.count_nonzero(hit))
    else:
        positives, negatives = float(weight[hit].sum()), float(weight[~hit].sum())
    return sweep(ranked, cell, weight, Plan(positives, negatives, buckets, reverse, wanted), placements)
