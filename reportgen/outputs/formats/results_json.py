"""The Result itself, with a line per row of its long tables."""

from collections.abc import Iterable, Iterator

from pydantic_core import to_json

from reportgen.result import Comparison, MetricValue, Result
from reportgen.result.long_table import LongTable, Row

NAME = "results.json"


def content(result: Result) -> Iterator[bytes]:
    long_tables = {
        "analyses": map(to_json, result.analyses),
        "repeats": map(to_json, result.repeats),
        "gaps": map(to_json, result.gaps),
        "widest_gaps": map(to_json, result.widest_gaps),
        "periods": map(to_json, result.periods),
        "test_sets": map(to_json, result.test_sets),
        "set_outcomes": map(to_json, result.set_outcomes),
        "metrics": _write_lines(MetricValue, result.metrics),
        "comparisons": _write_lines(Comparison, result.comparisons),
    }
    fields = [name for name, field in Result.model_fields.items() if not field.exclude]
    first_long = fields.index("analyses")
    opening = result.model_dump_json(include=set(fields[:first_long]), indent=1)
    yield opening.removesuffix("\n}").encode()
    for name in fields[first_long:]:
        yield f',\n "{name}": '.encode()
        if name not in long_tables:
            yield to_json(getattr(result, name))
            continue
        yield b"["
        for at, line in enumerate(long_tables[name]):
            yield (b",\n  " if at else b"\n  ") + line
        yield b"\n ]" if getattr(result, name) else b"]"
    yield b"\n}\n"


def _write_lines(kind: type[Row], rows: Iterable[Row]) -> Iterator[bytes]:
    for batch in LongTable.of(kind, rows).frame.iter_slices():
        yield from batch.write_ndjson().encode().splitlines()
