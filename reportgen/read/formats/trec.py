"""TREC run and qrels files: fields separated by white space, with no header."""

import re
from typing import NamedTuple

import polars as pl

from reportgen.errors import InputError
from reportgen.read.formats.delimited import ANY_WIDTH
from reportgen.read.table import Table, first_true, in_memory


class _Kind(NamedTuple):
    name: str
    pattern: bytes
    places: dict[str, int]
    width: int


_NUMBER = rb"[-+]?[\d.]+([eE][-+]?\d+)?"
_KINDS = (
    _Kind("TREC run", rb"\S+\s+(Q0|q0|0|\d+)\s+\S+\s+\d+\s+%b\s+\S+" % _NUMBER, {"query": 0, "id": 2, "score": 4}, 6),
    _Kind("TREC qrels", rb"\S+\s+(Q0|q0|0|[\d.]+)\s+\S+\s+%b" % _NUMBER, {"query": 0, "id": 2, "truth": 3}, 4),
)


def read(name: str, data: bytes) -> Table | None:
    """None if the first line of data is not of either kind."""
    first = re.search(rb"(?m)^[ \t]*([^#\s].*?)[ \t]*$", data[:100_000])
    kind = next((kind for kind in _KINDS if first and re.fullmatch(kind.pattern, first[1])), None)
    if kind is None:
        return None
    fields = _fields(data, kind.width + 1)
    lines = fields["line"]
    if (odd := fields[str(kind.width - 1)].is_null() | fields[str(kind.width)].is_not_null()).any():
        line = lines[first_true(odd)]
        count = len(data.split(b"\n", line)[line - 1].split())
        raise InputError(
            f"{name}, line {line:,}: this line has {count} fields, and a {kind.name} file has {kind.width}.\n"
            "Ids cannot hold spaces; if the file was cut off, write it again."
        )
    frame = fields.select(**{role: str(at) for role, at in kind.places.items()})
    return in_memory(name, kind.name, frame, lambda row: f"{name}, line {lines[row]:,}")


def _fields(data: bytes, most: int) -> pl.DataFrame:
    """The first fields of every line that is neither blank nor a comment, and its number."""
    data = data.replace(b"\t", b" ")
    if pl.Series([data]).bin.contains(b"  ").item() or data.startswith(b" ") or b"\n " in data:
        data = re.sub(rb"(?<![^ \n]) +", b"", data)
    schema = {str(at): pl.String() for at in range(most)}
    scan = pl.scan_csv(data, separator=" ", quote_char=None, schema=schema, **ANY_WIDTH)
    return scan.with_row_index("line", 1).filter(~pl.col("0").str.starts_with("#")).collect()
