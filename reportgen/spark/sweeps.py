"""Sweeping a score column that no machine could sort alone.

The scores are cut into bands at fixed edges, so a tie never spans two. The first pass weighs each band. In the
second, each band is sorted and swept where it lands, knowing only the weight above it.
"""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from reportgen.arrays import Array, take
from reportgen.spark.population import Dealing, parts
from reportgen.spark.sums import Batch, batches
from reportgen.tally.buckets import Units
from reportgen.tally.order import descending
from reportgen.tasks.classification.ladder import Wanted
from reportgen.tasks.classification.sides import Stretch
from reportgen.tasks.classification.sweep import Piece, Plan, Swept, joined, piece

BAND_ROWS = 1_000_000

Scores = Callable[[Batch], dict[int, Array]]
"""A batch's score for each class."""


@dataclass(frozen=True)
class Banded:
    """A score column: the class it scores, and the rising edges between its bands."""

    code: int
    edges: Array

    def bands(self, score: Array) -> Array:
        """Band 0 holds the highest scores."""
        return np.asarray(len(self.edges) - np.searchsorted(self.edges, score, side="right"))

    def weights(self, score: Array, truth: Array, sets: Sequence[tuple[Array | slice, Units]]) -> Array:
        """Shaped (part, band, negative or positive)."""
        cell, size = self.bands(score) * 2 + (truth == self.code), 2 * (len(self.edges) + 1)
        return np.array(
            [np.bincount(cell[rows], units.weight, size).reshape(-1, 2) for rows, units in sets], np.float64
        )


@dataclass(frozen=True)
class Weighed:
    column: Banded
    weights: Array
    reverse: bool
    wanted: Wanted | None

    def plan(self, part: int, dealing: Dealing) -> Plan:
        negatives, positives = self.weights[part].sum(axis=0)
        return Plan(
            positives,
            negatives,
            dealing.slice_buckets if part else dealing.buckets,
            self.reverse,
            None if part else self.wanted,
        )


def edges(frame: DataFrame, rows: int) -> Array:
    """For the frame's one column. They need not be exact: they only share out the work."""
    count = -(-rows // BAND_ROWS)
    if count == 1:
        return np.zeros(0)
    shares = (np.arange(1, count) / count).tolist()
    return np.unique(frame.approxQuantile(frame.columns[0], shares, 0.1 / count))


def swept(frame: DataFrame, dealing: Dealing, columns: Sequence[Weighed], scores: Scores) -> list[list[Swept]]:
    """For each column, the sweep of the whole and then of each slice."""
    cut = frame.mapInArrow(partial(_cut, dealing, columns, scores), "score int, band int, rows binary")
    bands = sum(len(one.column.edges) + 1 for one in columns)
    done = cut.repartition(bands, "score", "band").groupBy("score", "band")
    found = done.applyInArrow(lambda table: _sweep_band(dealing, columns, table), "score int, band int, rows binary")
    pieces: list[list[list[Piece]]] = [[[] for _ in one.weights] for one in columns]
    for at, _, packed in sorted(found.collect()):
        for part, one in pickle.loads(packed).items():
            pieces[at][part].append(one)
    return [
        [joined(own, one.plan(part, dealing)) for part, own in enumerate(pieces[at])] for at, one in enumerate(columns)
    ]


def _cut(
    dealing: Dealing, columns: Sequence[Weighed], scores: Scores, records: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    for batch in batches(records):
        sets, own = list(parts(dealing.population(batch))), scores(batch)
        for at, column in enumerate(one.column for one in columns):
            found: dict[int, dict[int, tuple[Array, Array, Array | None]]] = {}
            for part, (rows, units) in enumerate(sets):
                ranked = descending(own[column.code][rows])
                order = ranked.order if units.weight is None else ranked.order[units.weight[ranked.order] > 0]
                score = ranked.scores[order]
                cell = (units.bucket * np.uint16(2) + (batch["truth"][rows] == column.code))[order]
                weight = take(units.weight, order)
                bands, starts = np.unique(column.bands(score), return_index=True)
                for band, start, end in zip(bands.tolist(), starts, [*starts[1:], len(score)], strict=False):
                    found.setdefault(band, {})[part] = _without_ties(
                        score[start:end], cell[start:end], take(weight, slice(start, end))
                    )
            yield from _rows(at, {band: pickle.dumps(rows) for band, rows in found.items()}).to_batches()


def _without_ties(score: Array, cell: Array, weight: Array | None) -> tuple[Array, Array, Array | None]:
    """Rows with one score and cell become one heavier row, so that even a constant score fills no partition."""
    level = np.cumsum(np.append(0, score[1:] != score[:-1]))
    if level[-1] >= len(score) // 2:
        return score, cell, weight
    _, first, place = np.unique(level << 16 | cell, return_index=True, return_inverse=True)
    return score[first], cell[first], np.bincount(place, weight).astype(np.float64)


def _sweep_band(dealing: Dealing, columns: Sequence[Weighed], table: pa.Table) -> pa.Table:
    at, band = table["score"][0].as_py(), table["band"][0].as_py()
    # Sorted, so that the order in which they arrived cannot change a sum's last digit.
    arrived = [pickle.loads(rows) for rows in sorted(table["rows"].to_pylist())]
    pieces = {}
    for part in sorted({part for rows in arrived for part in rows}):
        scores, cells, weights = zip(*(rows[part] for rows in arrived if part in rows), strict=True)
        ranked = descending(np.concatenate(scores))
        weight = np.concatenate([np.ones(len(c)) if w is None else w for c, w in zip(cells, weights, strict=True)])
        plan, above = columns[at].plan(part, dealing), columns[at].weights[part, :band].sum(axis=0)
        cell = np.concatenate(cells)[ranked.order]
        pieces[part] = piece(Stretch(ranked, cell, weight[ranked.order], plan.buckets, above), plan)
    return _rows(at, {band: pickle.dumps(pieces)})


def _rows(at: int, packed: dict[int, bytes]) -> pa.Table:
    keys = {"score": [at] * len(packed), "band": list(packed)}
    return pa.table(
        {name: pa.array(key, pa.int32()) for name, key in keys.items()}
        | {"rows": pa.array(packed.values(), pa.binary())}
    )
