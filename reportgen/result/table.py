"""The Result's two long tables. They can have millions of rows, so they are held by column."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cache, cached_property
from itertools import accumulate, chain, groupby, repeat
from typing import Any, Generic, TypeVar, get_args, overload

import numpy as np
from pydantic import GetCoreSchemaHandler
from pydantic_core import CoreSchema, core_schema

from reportgen.arrays import Array, known
from reportgen.result.rows import Comparison, MetricValue, Slice

Row = TypeVar("Row", bound=MetricValue | Comparison)

Column = Array | tuple[Any, ...] | str | None
"""Floats with NaN for null, or a value per row, or the one value of every row."""


@dataclass(frozen=True, eq=False)
class Block(Generic[Row]):
    """The rows of one run and metric."""

    kind: type[Row]
    columns: dict[str, Any]
    """A Column for each field of a row, in their order. `positive` and `slice` have a value per row."""

    @classmethod
    def of(cls, kind: type[Row], **columns: Column) -> "Block[Row]":
        return cls(kind, {field.name: columns[field.name] for field in fields(kind)})

    def __len__(self) -> int:
        return len(self.columns["positive"])

    def __getitem__(self, at: int) -> Row:
        return self.kind(*[_cell(column, at) for column in self.columns.values()])

    def __iter__(self) -> Iterator[Row]:
        return map(self.kind, *map(_cells, self.columns.values()))


class LongTable(Sequence[Row]):
    """Reads like a list of rows, each of which is made when it is asked for."""

    def __init__(self, blocks: Iterable[Block[Row]]) -> None:
        self._blocks: list[Block[Row]] = list(blocks)
        self._starts = [0, *accumulate(map(len, self._blocks))]

    @classmethod
    def of(cls, rows: Iterable[Row]) -> "LongTable[Row]":
        if isinstance(rows, LongTable):
            return rows
        return cls(_block(list(own)) for _, own in groupby(rows, lambda row: (row.run, row.metric)))

    def find(self, run: str, metric: str, positive: str | None, part: Slice | None) -> Row | None:
        for block, places in self._index.get((run, metric), ()):
            if (at := places.get((positive, part))) is not None:
                return block[at]
        return None

    def as_dicts(self) -> Iterator[dict[str, Any]]:
        """The rows in the form that is quickest to write out."""
        for block in self._blocks:
            for cells in zip(*map(_cells, block.columns.values()), strict=False):
                yield dict(zip(block.columns, cells, strict=True))

    def __len__(self) -> int:
        return self._starts[-1]

    def __iter__(self) -> Iterator[Row]:
        return chain.from_iterable(self._blocks)

    @overload
    def __getitem__(self, at: int) -> Row: ...

    @overload
    def __getitem__(self, at: slice) -> list[Row]: ...

    def __getitem__(self, at: int | slice) -> Row | list[Row]:
        place = range(len(self))[at]
        if isinstance(place, range):
            return [self[one] for one in place]
        block = bisect_right(self._starts, place) - 1
        return self._blocks[block][place - self._starts[block]]

    def __add__(self, rows: Iterable[Row]) -> "LongTable[Row]":
        return LongTable([*self._blocks, *LongTable.of(rows)._blocks])

    def __radd__(self, rows: Iterable[Row]) -> list[Row]:
        return [*rows, *self]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | LongTable) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self))

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        """Stored, and described, as a list."""
        rows = core_schema.list_schema(handler.generate_schema(get_args(source)[0]))
        return core_schema.no_info_wrap_validator_function(
            lambda value, checked: value if isinstance(value, cls) else cls.of(checked(value)),
            rows,
            serialization=core_schema.plain_serializer_function_ser_schema(list, return_schema=rows),
        )

    @cached_property
    def _index(self) -> dict[tuple[str, str], list[tuple[Block[Row], dict[Any, int]]]]:
        """Blocks over the same classes and slices share one table of places."""
        places = cache(lambda *keys: {key: at for at, key in enumerate(zip(*keys, strict=True))})
        index: dict[tuple[str, str], list[tuple[Block[Row], dict[Any, int]]]] = {}
        for block in self._blocks:
            run, metric, *keys = (block.columns[name] for name in ("run", "metric", "positive", "slice"))
            index.setdefault((run, metric), []).append((block, places(*keys)))
        return index


def _block(rows: list[Row]) -> Block[Row]:
    columns = {field.name: tuple(getattr(row, field.name) for row in rows) for field in fields(rows[0])}
    return Block(type(rows[0]), columns | {"run": rows[0].run, "metric": rows[0].metric})


def _cell(column: Column, at: int) -> Any:
    if isinstance(column, np.ndarray):
        return value if math.isfinite(value := column.item(at)) else None
    return column[at] if isinstance(column, tuple) else column


def _cells(column: Column) -> Iterable[Any]:
    if isinstance(column, np.ndarray):
        return known(column)
    return column if isinstance(column, tuple) else repeat(column)
