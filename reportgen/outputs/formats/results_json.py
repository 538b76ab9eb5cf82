"""The Result itself, with a line per row of its long tables."""

from collections.abc import Iterator

from pydantic_core import to_json

from reportgen.result import Result

NAME = "results.json"
_LONG = ("analyses", "metrics", "comparisons")
_BATCH = 10_000


def content(result: Result) -> Iterator[bytes]:
    yield result.model_dump_json(exclude=set(_LONG), indent=1).encode().removesuffix(b"\n}")
    for name in _LONG:
        rows = getattr(result, name)
        yield f',\n "{name}": ['.encode()
        for start in range(0, len(rows), _BATCH):
            yield (b",\n  " if start else b"\n  ") + b",\n  ".join(map(to_json, rows[start : start + _BATCH]))
        yield b"\n ]"
    yield b"\n}\n"
