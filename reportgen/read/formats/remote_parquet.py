"""A Parquet file in a store or on the web, of which only the needed columns are downloaded."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import polars as pl

from reportgen.errors import Unreachable, how_to_install
from reportgen.read.formats import columnar
from reportgen.read.table import SAMPLE_ROWS, Loaded, Table, damaged
from reportgen.stores.download import Download


class _Chunk(NamedTuple):
    """One column's values in one group of rows."""

    first_row: int
    span: range
    """Its bytes in the file."""


def read(name: str, download: Download, footer: bytes) -> Table:
    """The usual reader opens the copy, in which each column is filled in just before it is read."""
    table = columnar.read(name, download.path, footer[-4:])
    chunks = _chunks_by_column(name, download)

    def peek(columns: Sequence[str]) -> pl.DataFrame:
        download.fill(chunk.span for column in columns for chunk in chunks[column] if chunk.first_row < SAMPLE_ROWS)
        return table.peek(columns)

    def fetch(columns: Sequence[str], numeric: Collection[str]) -> Loaded:
        download.fill(chunk.span for column in columns for chunk in chunks[column])
        return table.fetch(columns, numeric)

    digest = hashlib.sha256(footer + download.version.tag.encode()).hexdigest()
    note = "Only the needed columns were downloaded, so the hash is of the file’s footer and its version in the store."
    return replace(table, peek=peek, fetch=fetch, sha256=digest, notes=[note])


def _chunks_by_column(name: str, download: Download) -> dict[str, list[_Chunk]]:
    try:
        from pyarrow import ArrowException, parquet
    except ImportError:
        fix = how_to_install("cloud")
        raise Unreachable(f"{name}: reading this takes pyarrow, which is not installed.\n{fix}") from None
    chunks = defaultdict(list)
    try:
        with parquet.ParquetFile(download.path) as file:
            first_row = 0
            for group in map(file.metadata.row_group, range(file.metadata.num_row_groups)):
                for place, (column, *_) in enumerate(file.reader.column_paths):  # a nested column has several leaves
                    chunks[column].append(_Chunk(first_row, _span_of(group.column(place), download.version.size)))
                first_row += group.num_rows
    except (ArrowException, OSError) as error:
        raise damaged(name, "Parquet file", error) from error
    return chunks


def _span_of(chunk: Any, file_size: int) -> range:
    start = chunk.dictionary_page_offset or chunk.data_page_offset
    return range(max(start, 0), min(start + chunk.total_compressed_size, file_size))
