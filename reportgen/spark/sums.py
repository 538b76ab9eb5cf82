"""Running NumPy over every row of a frame, and adding up what it finds."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import Column, DataFrame

from reportgen.arrays import Array

Batch = dict[str, Array]
_BATCH_CELLS = 2**22
_MERGERS = 4
_DIGIT = 16  # bits of a float settled in one pass


def batches(records: Iterable[pa.RecordBatch]) -> Iterator[Batch]:
    """Spark's small batches, joined into ones that are worth NumPy's while."""
    held: list[pa.RecordBatch] = []

    def flushed() -> Batch:
        table = pa.Table.from_batches(held)
        held.clear()
        return {name: table[name].to_numpy() for name in table.column_names}

    for record in filter(len, records):
        held.append(record)
        if sum(map(len, held)) * record.num_columns >= _BATCH_CELLS:
            yield flushed()
    if held:
        yield flushed()


def summed(frame: DataFrame, tally: Callable[[Batch], dict[Any, Any]]) -> dict[Any, Any]:
    """The sum of `tally` over all batches. Workers add the partitions' sums too, always in one order."""
    schema = "part int, sums binary"
    found = frame.mapInArrow(lambda records: _packed(map(tally, batches(records))), schema)
    merged = found.repartition(_MERGERS, "part").sortWithinPartitions("part").mapInArrow(_merged, schema)
    return reduce(_added, (pickle.loads(row.sums) for row in sorted(merged.collect())), {})


def quantiles(
    frame: DataFrame, columns: Sequence[tuple[Column, Sequence[float]]], weight: Column | None
) -> list[Array]:
    """For each column and share, what `tally.order.quantiles` gives, exactly and with no sort. Nulls are skipped.

    A float's bits, read as an integer, keep its order. Each pass counts one more digit of each quantile.
    """
    chosen = [column.cast("double").alias(str(at)) for at, (column, _) in enumerate(columns)]
    frame = frame.select(*chosen, *([] if weight is None else [weight.alias("weight")]))
    found = {(at, share): 0 for at, (_, shares) in enumerate(columns) for share in shares}
    left: dict[tuple[int, float], float] = {}
    for shift in range(64 - _DIGIT, -1, -_DIGIT):
        counts = summed(frame, partial(_digits, {(at, start) for (at, _), start in found.items()}, shift))
        for (at, share), start in found.items():
            weights = counts[at, start]
            reached = np.cumsum(weights)
            wanted = left.get((at, share), share * reached[-1] * (1 - 1e-12))
            digit = int(np.searchsorted(reached, min(wanted, reached[-1])))
            found[at, share], left[at, share] = (start << _DIGIT | digit, wanted - reached[digit] + weights[digit])
    keys = [np.array([found[at, share] for share in shares], np.uint64) for at, (_, shares) in enumerate(columns)]
    return [np.where(key >> 63, key ^ 2**63, ~key).view(np.float64) for key in keys]


def _digits(starts: set[tuple[int, int]], shift: int, batch: Batch) -> dict[tuple[int, int], Array]:
    counts = {}
    for at in {at for at, _ in starts}:
        known = ~np.isnan(batch[str(at)])
        bits = (batch[str(at)][known] + 0.0).view(np.uint64)
        keys = np.where(bits >> 63, ~bits, bits | 2**63) >> shift
        for start in (start for column, start in starts if column == at):
            here = keys >> _DIGIT == start
            weight = batch["weight"][known][here] if "weight" in batch else None
            counts[at, start] = np.bincount((keys[here] % 2**_DIGIT).astype(np.intp), weight, 2**_DIGIT)
    return counts


def _merged(records: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    return _packed(pickle.loads(sums.as_py()) for record in records for sums in record["sums"])


def _packed(parts: Iterable[dict[Any, Any]]) -> Iterator[pa.RecordBatch]:
    context = TaskContext.get()
    assert context is not None
    sums: dict[Any, Any] = reduce(_added, parts, {})
    if sums:
        yield pa.record_batch({"part": pa.array([context.partitionId()], pa.int32()), "sums": [pickle.dumps(sums)]})


def _added(a: Any, b: Any) -> Any:
    if isinstance(a, dict):
        return a | {key: _added(a[key], value) if key in a else value for key, value in b.items()}
    return None if a is None else a + b
