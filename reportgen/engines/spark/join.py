"""Joining the truth and every run by id, in one shuffle.

Each batch of each file is read and then dealt into shares by its ids. A share's pieces meet on one worker, which joins
them. So Spark moves a few large pieces, and never sorts or compares single rows.
"""

import math
from collections.abc import Sequence
from functools import partial, reduce

import numpy as np
import polars as pl
import pyarrow as pa

from reportgen.engines.spark import batches
from reportgen.engines.spark.batches import (
    Packed,
    as_bytes,
    map_batches,
    pack,
    packed_schema,
    small_pieces,
    spark_schema,
    to_arrow,
)
from reportgen.engines.spark.hashing import hash_as_text
from reportgen.engines.spark.parse import StoredFile, parse, written_columns
from reportgen.engines.spark.tables import SparkTable
from reportgen.tally.buckets import mix

_SHARES_IN_A_PARTITION = 3  # each partition costs a task, and so a tenth of a second, in every later pass
_PIECES = pl.Schema({"share": pl.Int32(), "file": pl.Int32(), "rows": pl.Binary()})


def join(files: Sequence[StoredFile], tables: Sequence[SparkTable]) -> Packed:
    """Make a row per id of any file.

    Beside its columns, each file gets a `count` of its rows with that id, which is null if it lacks the id, and a
    `fault`, which is the message for a cell that could not be read.
    """
    shares = _share_count(files, tables)
    partitions = math.ceil(shares / _SHARES_IN_A_PARTITION)
    dealt = (
        map_batches(written_columns(table, file), partial(_deal, file, at, shares), _PIECES)
        for at, (file, table) in enumerate(zip(files, tables, strict=True))
    )
    by_share = reduce(lambda pieces, more: pieces.union(more), dealt).repartition(partitions, "share").groupBy("share")
    columns = [*schema(files), *(file.column("fault") for file in files)]
    joined = by_share.applyInArrow(lambda pieces: _join_share(files, pieces), spark_schema(packed_schema(columns)))
    return Packed(joined, partitions)


def schema(files: Sequence[StoredFile]) -> pl.Schema:
    """List the joined columns, all but the faults."""
    return pl.Schema({name: dtype for file in files for name, dtype in file.schema.items()})


def _share_count(files: Sequence[StoredFile], tables: Sequence[SparkTable]) -> int:
    """Make a share about as large as a batch."""
    rows = reduce(lambda rows, more: rows.union(more), (table.frame.select() for table in tables)).count()
    return math.ceil(rows / len(files) * len(schema(files)) / batches.BATCH_CELLS)


def _deal(file: StoredFile, place: int, shares: int, batch: pl.DataFrame) -> pl.DataFrame:
    """Cut a batch into pieces by share. A repeated id goes once, so it fills no worker."""
    rows = _once_per_id(file, parse(file, batch))
    ids = rows["id"]
    # Polars' own hash may differ between versions, and so between workers.
    hashes = mix(ids.fill_null(0).to_numpy()) if ids.dtype.is_integer() else hash_as_text(ids)
    by_share = rows.with_columns(share=hashes % np.uint64(shares)).partition_by(
        "share", as_dict=True, include_key=False
    )
    pieces = [
        (share, place, as_bytes(piece)) for (share,), of_share in by_share.items() for piece in small_pieces(of_share)
    ]
    return pl.DataFrame(pieces, _PIECES, orient="row")


def _join_share(files: Sequence[StoredFile], arrived: pa.Table) -> pa.Table:
    pieces = pl.DataFrame(arrived)

    def rows_of(place: int, file: StoredFile) -> pl.DataFrame:
        read = map(pl.read_ipc_stream, pieces.filter(file=place)["rows"])
        return _once_per_id(file, pl.concat([file.no_rows(), *read], how="vertical_relaxed"))

    by_file = (rows_of(place, file) for place, file in enumerate(files))
    joined = reduce(lambda wide, rows: wide.join(rows, "id", "full", coalesce=True), by_file)
    return to_arrow(pack(joined.sort("id")))  # so that the order in which the pieces arrived changes no digit


def _once_per_id(file: StoredFile, rows: pl.DataFrame) -> pl.DataFrame:
    if rows["id"].n_unique() == rows.height:
        return rows
    count = file.column("count")
    fault = file.column("fault")
    faults_first = rows.sort(pl.col(fault).cast(pl.String), nulls_last=True)
    once = faults_first.group_by("id").agg(pl.exclude(count).first(), pl.col(count).sum())
    return once.select(rows.columns)
