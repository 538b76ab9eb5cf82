"""The Result itself, with a line per row of its long tables."""

from collections.abc import Iterator

from pydantic_core import to_json

from reportgen.result import Result

NAME = "results.json"
_LONG = ("analyses", "metrics", "comparisons")


def content(result: Result) -> Iterator[bytes]:
    yield result.model_dump_json(exclude=set(_LONG), indent=1).encode().removesuffix(b"\n}")
    for name in _LONG:
        yield f',\n "{name}": ['.encode()
        for at, row in enumerate(getattr(result, name)):
            yield (b",\n  " if at else b"\n  ") + to_json(row)
        yield b"\n ]"
    yield b"\n}\n"
