"""The Result itself, with a line per row of its long tables."""

from collections.abc import Iterable, Iterator

from pydantic_core import to_json

from reportgen.result import Result
from reportgen.result.table import LongTable

NAME = "results.json"


def content(result: Result) -> Iterator[bytes]:
    long: dict[str, Iterable[object]] = {
        "analyses": result.analyses,
        "metrics": LongTable.of(result.metrics).as_dicts(),
        "comparisons": LongTable.of(result.comparisons).as_dicts(),
    }
    yield result.model_dump_json(exclude=set(long), indent=1).encode().removesuffix(b"\n}")
    for name, rows in long.items():
        yield f',\n "{name}": ['.encode()
        for at, row in enumerate(rows):
            yield (b",\n  " if at else b"\n  ") + to_json(row)
        yield b"\n ]"
    yield b"\n}\n"
