"""The Result's two long tables. They can have millions of rows, so Polars holds them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import fields
from functools import cached_property
from typing import Any, TypeVar, get_args, overload

import numpy as np
import polars as pl
from pydantic import GetCoreSchemaHandler
from pydantic_core import CoreSchema, core_schema

from reportgen.common.arrays import Array
from reportgen.result import by_column
from reportgen.result.rows import Comparison, Key, MetricValue, Slice

Row = TypeVar("Row", bound=MetricValue | Comparison)

SLICE = pl.Struct({"column": pl.Categorical, "value": pl.Categorical})


class LongTable(Sequence[Row]):
    """Reads like a list of rows, each of which is made when it is asked for."""

    def __init__(self, kind: type[Row], frame: pl.DataFrame) -> None:
        """`frame` has a column for each field of `kind`. A number that is not finite becomes null."""
        schema = _schema(kind)
        number = pl.col(pl.Float64)
        typed = frame.select(pl.col(name).cast(dtype) for name, dtype in schema.items())
        self.kind = kind
        self.frame = typed.with_columns(pl.when(number.is_finite()).then(number)).rechunk()
        self._slice_at = list(schema).index("slice")
        self._found: dict[Key, Row | None] = {}

    @classmethod
    def of(cls, kind: type[Row], rows: Iterable[Row]) -> "LongTable[Row]":
        if isinstance(rows, LongTable):
            return rows
        listed = list(rows)
        schema = _schema(kind)
        columns = {name: [getattr(row, name) for row in listed] for name in schema}
        return cls(kind, pl.DataFrame(columns | {"slice": slice_column(columns["slice"])}, schema))

    def extended(self, *more: "LongTable[Row]") -> "LongTable[Row]":
        return LongTable(self.kind, pl.concat([self.frame, *(table.frame for table in more)]))

    def marked(self, test_set: str) -> "LongTable[Row]":
        """Copy the table with every row marked as that test set's."""
        return LongTable(self.kind, self.frame.with_columns(test_set=pl.lit(test_set)))

    def of_set(self, test_set: str | None) -> "LongTable[Row]":
        """Give that set's rows, or for None the mean's, as a build of one set has them."""
        rows = self.frame.filter(pl.col("test_set").eq_missing(test_set))
        return LongTable(self.kind, rows.with_columns(test_set=None))

    def find(self, key: Key) -> Row | None:
        """Rows that were found are kept, since a report of thousands of runs asks for each a dozen times."""
        if key not in self._found:
            self._found[key] = self._search(key)
        return self._found[key]

    def _search(self, key: Key) -> Row | None:
        levels, numbers, order = self._index
        number = 0
        for level, value in zip(levels, key, strict=True):
            if value not in level:
                return None
            number = number * len(level) + level[value]
        at = int(numbers.searchsorted(number))
        return self._row(self.frame.row(order.item(at))) if at < len(numbers) and numbers.item(at) == number else None

    def __len__(self) -> int:
        return self.frame.height

    def __iter__(self) -> Iterator[Row]:
        return map(self._row, self.frame.iter_rows())

    @overload
    def __getitem__(self, at: int) -> Row: ...

    @overload
    def __getitem__(self, at: slice) -> list[Row]: ...

    def __getitem__(self, at: int | slice) -> Row | list[Row]:
        place = range(len(self))[at]
        return [self[row] for row in place] if isinstance(place, range) else self._row(self.frame.row(place))

    def __add__(self, rows: Iterable[Row]) -> list[Row]:
        return [*self, *rows]

    def __radd__(self, rows: Iterable[Row]) -> list[Row]:
        return [*rows, *self]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | LongTable) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self)) if len(self) <= 5 else f"[{self[0]!r}, … {len(self) - 1:,} more]"

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        """Have Pydantic store and describe the table as a list of rows, and read it `by_column` too."""
        (kind,) = get_args(source)
        rows = core_schema.list_schema(handler.generate_schema(kind))
        forms = {"rows": rows, "columns": by_column.schema(kind, handler)}

        def as_table(value: Any, checked: Callable[[Any], Any]) -> "LongTable[Any]":
            if isinstance(value, dict):
                return cls(kind, by_column.read(checked(value), _schema(kind)))
            return value if isinstance(value, cls) else cls.of(kind, checked(value))

        return core_schema.no_info_wrap_validator_function(
            as_table,
            core_schema.tagged_union_schema(forms, lambda value: "columns" if isinstance(value, dict) else "rows"),
            serialization=core_schema.plain_serializer_function_ser_schema(list, return_schema=rows),
        )

    def _row(self, cells: tuple[Any, ...]) -> Row:
        values = list(cells)
        values[self._slice_at] = _from_cell(cells[self._slice_at])
        return self.kind(*values)

    @cached_property
    def _index(self) -> tuple[list[dict[Any, int]], Array, Array]:
        """Number the values of each field of a Key, which makes every row's key one number.

        Give those numberings, the rows' numbers in sorted order, and the row that each of them belongs to.
        """
        levels = []
        numbers = np.zeros(len(self), np.int64)
        for name in Key._fields:
            distinct, by_row = by_column.numbered(self.frame[name])
            levels.append({_from_cell(value): number for number, value in enumerate(distinct)})
            numbers = numbers * len(distinct) + by_row.to_numpy()
        order = np.argsort(numbers, kind="stable")
        return levels, numbers[order], order


def slice_column(slices: Iterable[Slice | None]) -> pl.Series:
    return pl.Series("slice", [part and {"column": part.column, "value": part.value} for part in slices], SLICE)


def _from_cell(cell: Any) -> Any:
    return Slice(**cell) if isinstance(cell, dict) else cell


def _schema(kind: type[Row]) -> dict[str, Any]:
    types: dict[object, Any] = {float | None: pl.Float64, Slice | None: SLICE}
    return {field.name: types.get(field.type, pl.Categorical) for field in fields(kind)}
