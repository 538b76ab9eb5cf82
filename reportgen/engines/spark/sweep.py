"""Sweeping a score column that no machine could sort alone.

The scores are cut into bands at fixed edges, so a tie never spans two. The first pass weighs each band. In the
second, each band is sorted and swept where it lands, knowing only the weight above it.
"""

import math
import pickle
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from reportgen.common.arrays import Array, take
from reportgen.engines.spark.batches import Packed, map_batches, spark_schema, to_arrow
from reportgen.tally import Axis, BucketedRows, Rows, RunTally, T
from reportgen.tally.scores.sort import SortedChunk, descending
from reportgen.tally.scores.sweep import ChunkSums, ScoreColumn, ScoreSweep, SweepPlan, join_chunks, sweep_chunk

BAND_ROWS = 1_000_000
_SCHEMA = pl.Schema({"column": pl.Int32(), "band": pl.Int32(), "by_part": pl.Binary()})


class _Banded(NamedTuple):
    column: ScoreColumn[Any]
    edges: Array
    """Rising. They need not be exact: they only share out the work."""

    def bands(self, score: Array) -> Array:
        """Band 0 holds the highest scores."""
        return np.asarray(len(self.edges) - np.searchsorted(self.edges, score, side="right"))

    def weights(self, batch: Any, rows: BucketedRows) -> Array:
        """Weigh the batch's rows, shaped (part, band, negative or positive)."""
        score, hit = self.column.values(batch)
        cell = self.bands(score) * 2 + hit
        size = 2 * (len(self.edges) + 1)
        return np.array([np.bincount(cell[at], units.weight, size).reshape(-1, 2) for at, units in rows.parts()], float)


class _BandRows(NamedTuple):
    score: Array
    cell: Array
    weight: Array


def sweep_in_bands(
    rows: Rows[T],
    columns: Sequence[ScoreColumn[T]],
    packed: Packed,
    load: Callable[[pl.DataFrame], tuple[T, BucketedRows]],
) -> list[list[ScoreSweep]]:
    """`packed` holds the same rows, and `load` makes a batch of it ready."""
    if not columns:
        return []
    banded = list(map(_Banded, columns, _edges(rows, columns)))
    weights = rows.reduce(lambda batch, bucketed: tuple(column.weights(batch, bucketed) for column in banded))
    plans = [_plans(column, of_column, rows.sizes) for column, of_column in zip(columns, weights, strict=True)]
    cut = map_batches(packed, lambda batch: _cut(banded, *load(batch)), _SCHEMA)
    bands = cut.repartition(sum(len(column.edges) + 1 for column in banded), "column", "band").groupBy("column", "band")
    swept = bands.applyInArrow(lambda table: _sweep_band(plans, weights, pl.DataFrame(table)), spark_schema(_SCHEMA))
    chunks: dict[tuple[int, int], list[ChunkSums]] = defaultdict(list)
    for at, _, by_part in sorted(swept.collect()):
        for part, chunk in pickle.loads(by_part).items():
            chunks[at, part].append(chunk)
    return [
        [join_chunks(chunks[at, part], plan) for part, plan in enumerate(of_column)]
        for at, of_column in enumerate(plans)
    ]


def _edges(rows: Rows[T], columns: Sequence[ScoreColumn[T]]) -> list[Array]:
    """Place each column's edges by a sample of about 200 scores a band."""
    count = math.ceil(len(rows) / BAND_ROWS)
    step = max(BAND_ROWS // 200, 1)
    if count == 1:
        return [np.zeros(0) for _ in columns]
    samples = rows.total(lambda batch, _: tuple(column.values(batch)[0][::step].tolist() for column in columns))
    return [np.unique(np.quantile(sample, np.arange(1, count) / count, method="lower")) for sample in samples]


def _plans(column: ScoreColumn[T], weights: Array, sizes: RunTally) -> list[SweepPlan]:
    """Plan the sweep of the whole, and then of each slice."""
    whole, *slices = weights.sum(axis=1).tolist()
    buckets = [tally.sums["rows"].shape[Axis.BUCKET] for tally in (sizes.whole, sizes.sliced) if tally]
    return [
        SweepPlan(whole[0], whole[1], buckets[0], column.reverse, column.goals, column.criteria),
        *(SweepPlan(negatives, positives, buckets[1], column.reverse, column.goals) for negatives, positives in slices),
    ]


def _cut(columns: Sequence[_Banded], batch: Any, rows: BucketedRows) -> pl.DataFrame:
    """Cut a batch into a row for each column and band, which holds that band's rows of every part."""
    found: dict[tuple[int, int], dict[int, _BandRows]] = defaultdict(dict)
    for at, banded in enumerate(columns):
        scores, hit = banded.column.values(batch)
        for part, (places, units) in enumerate(rows.parts()):
            order = descending(scores[places]).order
            if units.weight is not None:
                order = order[units.weight[order] > 0]
            score = scores[places][order]
            cell = (units.bucket * np.uint16(2) + hit[places])[order]
            bands, starts = np.unique(banded.bands(score), return_index=True)
            for band, start, end in zip(bands.tolist(), starts, [*starts[1:], len(score)], strict=False):
                found[at, band][part] = _without_ties(
                    score[start:end], cell[start:end], take(units.weight, order[start:end])
                )
    return pl.DataFrame([(*key, pickle.dumps(by_part)) for key, by_part in found.items()], _SCHEMA, orient="row")


def _without_ties(score: Array, cell: Array, weight: Array | None) -> _BandRows:
    """Rows with one score and cell become one heavier row, so that even a constant score fills no partition."""
    level = np.cumsum(np.append(0, score[1:] != score[:-1]))
    if level[-1] >= len(score) // 2:
        return _BandRows(score, cell, np.ones(len(score), np.uint8) if weight is None else weight)
    _, first, place = np.unique(level << 16 | cell, return_index=True, return_inverse=True)
    return _BandRows(score[first], cell[first], np.bincount(place, weight))


def _sweep_band(plans: Sequence[Sequence[SweepPlan]], weights: Sequence[Array], arrived: pl.DataFrame) -> pa.Table:
    at, band, _ = arrived.row(0)
    # Sorted, so that the order in which they arrived cannot change a sum's last digit.
    batches = [pickle.loads(by_part) for by_part in sorted(arrived["by_part"])]
    chunks = {}
    for part in sorted({part for by_part in batches for part in by_part}):
        pieces = [by_part[part] for by_part in batches if part in by_part]
        score, cell, weight = map(np.concatenate, zip(*pieces, strict=True))
        scores = descending(score)
        plan = plans[at][part]
        above = weights[at][part, :band].sum(axis=0)
        chunk = SortedChunk(scores, cell[scores.order], weight[scores.order].astype(np.float64), plan.buckets, above)
        chunks[part] = sweep_chunk(chunk, plan)
    return to_arrow(pl.DataFrame([(at, band, pickle.dumps(chunks))], _SCHEMA, orient="row"))
