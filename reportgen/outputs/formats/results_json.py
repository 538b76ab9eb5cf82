"""The Result itself, with a line per row of its long tables, unless they are very long."""

from collections.abc import Iterable, Iterator

import polars as pl
from pydantic_core import to_json

from reportgen.result import Comparison, MetricValue, Result, by_column
from reportgen.result.long_table import LongTable

NAME = "results.json"
_LISTS = (
    "standings",
    "findings",
    "gates",
    "analyses",
    "repeats",
    "gaps",
    "widest_gaps",
    "periods",
    "test_sets",
    "set_outcomes",
)


def content(result: Result) -> Iterator[bytes]:
    long_parts = {name: _as_lines(map(to_json, getattr(result, name))) for name in _LISTS}
    long_parts["metrics"] = _as_table(LongTable.of(MetricValue, result.metrics).frame)
    long_parts["comparisons"] = _as_table(LongTable.of(Comparison, result.comparisons).frame)
    fields = [name for name, field in Result.model_fields.items() if not field.exclude]
    first_long = fields.index("standings")
    opening = result.model_dump_json(include=set(fields[:first_long]), indent=1)
    yield opening.removesuffix("\n}").encode()
    for name in fields[first_long:]:
        yield f',\n "{name}": '.encode()
        yield from long_parts.get(name) or [to_json(getattr(result, name))]
    yield b"\n}\n"


def _as_table(frame: pl.DataFrame) -> Iterator[bytes]:
    if frame.height > by_column.MOST_WRITTEN_ROWS:
        return by_column.write(frame)
    return _as_lines(line for batch in frame.iter_slices() for line in batch.write_ndjson().encode().splitlines())


def _as_lines(items: Iterable[bytes]) -> Iterator[bytes]:
    """Yield a JSON list with an item to a line."""
    count = 0
    for count, item in enumerate(items, 1):
        yield (b"[\n  " if count == 1 else b",\n  ") + item
    yield b"\n ]" if count else b"[]"
