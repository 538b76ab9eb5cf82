"""How `results.json` holds a very long table: by column, with each name written once.

A column of numbers is a list. Any other has its `distinct` values, and each row's place among them in `places`,
which is null if there is only one.
"""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, fields, is_dataclass
from typing import Any

import polars as pl
from pydantic import GetCoreSchemaHandler
from pydantic_core import CoreSchema, core_schema, to_json

MOST_WRITTEN_ROWS = 100_000
"""A longer table is stored by column. As rows, two tables of this length take about 50 MB."""


def numbered(column: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Give a column's distinct values in the order in which they come, and each row's place among them."""
    distinct = column.unique(maintain_order=True)
    places = distinct.to_frame().with_row_index("place")
    return distinct, column.to_frame().join(places, column.name, nulls_equal=True, maintain_order="left")["place"]


def write(table: pl.DataFrame) -> Iterator[bytes]:
    """Yield the table as a JSON object, with a line for each column."""
    for at, column in enumerate(table):
        yield b"%b\n  %b: " % (b"," if at else b"{", to_json(column.name))
        if column.dtype.is_float():
            yield _as_list(column)
        else:
            distinct, places = numbered(column)
            yield b'{"distinct": %b, "places": %b}' % (
                _as_list(distinct),
                _as_list(places) if len(distinct) > 1 else b"null",
            )
    yield b"\n }"


def read(stored: Mapping[str, Any], types: Mapping[str, Any]) -> pl.DataFrame:
    """Make the table from columns that fit `schema`. Raise ValueError if they do not fit each other."""
    rows = max(len(column) for column in stored.values() if isinstance(column, list))
    columns = []
    for name, column in stored.items():
        if isinstance(column, list):
            columns.append(pl.Series(name, column, types[name]))
            continue
        distinct = [asdict(value) if is_dataclass(value) else value for value in column["distinct"]]  # type: ignore[arg-type]
        places = [0] * rows if column["places"] is None and len(distinct) == 1 else column["places"]
        if places is None or max(places, default=-1) >= len(distinct):
            raise ValueError(f"the places of {name} do not fit its distinct values")
        columns.append(pl.Series(name, distinct, types[name]).gather(places))
    if len(set(map(len, columns))) > 1:
        raise ValueError("its columns differ in length")
    return pl.DataFrame(columns)


def schema(row_type: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
    """Describe the columns of a table whose rows are of that dataclass."""

    def record(**parts: CoreSchema) -> CoreSchema:
        return core_schema.typed_dict_schema({name: core_schema.typed_dict_field(part) for name, part in parts.items()})

    def column(cell_type: Any) -> CoreSchema:
        cells = core_schema.list_schema(handler.generate_schema(cell_type))
        places = core_schema.nullable_schema(core_schema.list_schema(core_schema.int_schema(ge=0)))
        return cells if cell_type == float | None else record(distinct=cells, places=places)

    return record(**{field.name: column(field.type) for field in fields(row_type)})


def _as_list(column: pl.Series) -> bytes:
    line = column.alias("").implode().to_frame().write_ndjson().encode()
    return line.removeprefix(b'{"":').removesuffix(b"}\n")
