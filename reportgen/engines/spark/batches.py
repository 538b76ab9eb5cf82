"""Running Python over every row of a Spark frame, in batches that are Polars frames."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import islice
from typing import Any, TypeVar

import polars as pl
import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import DataFrame

from reportgen.engines.spark.session import persist_if_allowed
from reportgen.errors import InputError
from reportgen.tally import add

S = TypeVar("S")

BATCH_CELLS = 2**22
_PACK_CELLS = 2**19  # Spark holds several copies of a row, so one of many megabytes would fill a small heap
_MERGERS = 4
_FEW_PARTITIONS = 64
_SUMMARY = pl.Schema({"part": pl.Int32(), "summary": pl.Binary()})
_TYPES = {pl.Int32: "int", pl.Int64: "long", pl.Float32: "float", pl.Float64: "double", pl.Binary: "binary"}


@dataclass(frozen=True)
class Packed:
    """Rows that Spark holds in packs: each row of `frame` stands for thousands, with a column of them in each cell.

    Spark hands rows to Python one by one, which takes ten times as long as the work that is done on them. It hands
    bytes over as they are.
    """

    frame: DataFrame
    partitions: int

    def select(self, *columns: str) -> "Packed":
        return replace(self, frame=self.frame.select(*dict.fromkeys(columns)))

    def persisted(self, cleanup: ExitStack) -> "Packed":
        return replace(self, frame=persist_if_allowed(self.frame, cleanup))

    def rows(self, schema: pl.Schema) -> DataFrame:
        """Unpack some columns, for work that Spark does by itself."""
        return map_batches(self.select(*schema), lambda batch: batch, schema)


def pack(batch: pl.DataFrame) -> pl.DataFrame:
    """Make the rows that stand for a batch in a Packed frame."""
    packs = [[as_bytes(column.to_frame()) for column in piece] for piece in small_pieces(batch)]
    return pl.DataFrame(packs, packed_schema(batch.columns), orient="row")


def small_pieces(batch: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Cut a batch into pieces that can each be one of Spark's rows."""
    return batch.iter_slices(max(_PACK_CELLS // batch.width, 1))


def packed_schema(columns: Iterable[str]) -> pl.Schema:
    return pl.Schema(dict.fromkeys(columns, pl.Binary()))


def as_bytes(frame: pl.DataFrame) -> bytes:
    """Write a frame for `pl.read_ipc_stream`. The oldest form leaves out the text of rows that were filtered away."""
    return frame.write_ipc_stream(None, compat_level=pl.CompatLevel.oldest()).getvalue()


def map_batches(
    rows: DataFrame | Packed, convert: Callable[[pl.DataFrame], pl.DataFrame], schema: pl.Schema
) -> DataFrame:
    return _map_partitions(rows, partial(map, convert), schema)


def reduce_batches(
    rows: DataFrame | Packed, summarise: Callable[[pl.DataFrame], S], combine: Callable[[S, S], S] = add
) -> S:
    """Summarise all batches, always in one order. Workers combine the summaries too, unless they are sure to be few."""

    def merge(batches: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        return _combined(_unpickled(summary for batch in batches for summary in batch["summary"]), combine)

    found = _map_partitions(rows, lambda batches: _combined(map(summarise, batches), combine), _SUMMARY)
    if not isinstance(rows, Packed) or rows.partitions > _FEW_PARTITIONS:
        found = _map_partitions(found.repartition(_MERGERS, "part").sortWithinPartitions("part"), merge, _SUMMARY)
    summaries: Iterator[S] = _unpickled(row.summary for row in sorted(found.collect()))
    return reduce(combine, summaries)


def spark_schema(schema: pl.Schema) -> str:
    return ", ".join(f"`{name}` {_TYPES.get(dtype.base_type(), 'string')}" for name, dtype in schema.items())


def to_arrow(frame: pl.DataFrame) -> pa.Table:
    narrow = {pa.large_string(): pa.string(), pa.large_binary(): pa.binary()}
    table = frame.to_arrow(compat_level=pl.CompatLevel.oldest())
    return table.cast(pa.schema((field.name, narrow.get(field.type, field.type)) for field in table.schema))


def _map_partitions(
    rows: DataFrame | Packed, convert: Callable[[Iterator[pl.DataFrame]], Iterable[pl.DataFrame]], schema: pl.Schema
) -> DataFrame:
    frame, read_pieces = (rows.frame, _unpacked) if isinstance(rows, Packed) else (rows, _as_they_come)

    def of_partition(records: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for converted in convert(_gathered(read_pieces(records))):
            yield from to_arrow(converted.cast(schema)).to_batches(2**16)

    return frame.mapInArrow(of_partition, spark_schema(schema))


def _as_they_come(records: Iterable[pa.RecordBatch]) -> Iterator[pl.DataFrame]:
    return map(pl.DataFrame, filter(len, records))


def _unpacked(records: Iterable[pa.RecordBatch]) -> Iterator[pl.DataFrame]:
    for record in records:
        for cells in record.to_pylist():
            yield pl.DataFrame([pl.read_ipc_stream(cell).to_series() for cell in cells.values()])


def _gathered(pieces: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Join small pieces into batches that are worth NumPy's while."""
    held: list[pl.DataFrame] = []
    cells = 0
    for piece in pieces:
        held.append(piece)
        cells += piece.height * piece.width
        if cells >= BATCH_CELLS:
            yield pl.concat(held, how="vertical_relaxed").rechunk()
            held = []
            cells = 0
    if held:
        yield pl.concat(held, how="vertical_relaxed").rechunk()


def _combined(summaries: Iterator[Any], combine: Callable[[Any, Any], Any]) -> Iterator[pl.DataFrame]:
    """An InputError travels as a summary does, since Spark would print a failed task's traceback."""
    context = TaskContext.get()
    assert context is not None
    try:
        found = [reduce(combine, summaries, first) for first in islice(summaries, 1)]
    except InputError as error:
        found = [error]
    for summary in found:
        yield pl.DataFrame({"part": [context.partitionId()], "summary": [pickle.dumps(summary)]})


def _unpickled(summaries: Iterable[bytes]) -> Iterator[Any]:
    for summary in map(pickle.loads, summaries):
        if isinstance(summary, InputError):
            raise summary
        yield summary
