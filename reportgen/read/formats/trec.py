"""Ranking files with no header, whose fields are separated by white space: TREC's, and MS MARCO's."""

import re
from itertools import islice
from typing import NamedTuple

import polars as pl

from reportgen.errors import InputError
from reportgen.read.formats.delimited import ANY_WIDTH
from reportgen.read.formats.grid import rows_left_out
from reportgen.read.table import Table, first_true, in_memory


class _Kind(NamedTuple):
    name: str
    fields: list[str | None]
    """What each holds; None if it is ignored."""
    open_ended: bool = False

    def fits(self, line: list[bytes]) -> bool:
        if len(line) < len(self.fields) or (len(line) > len(self.fields) and not self.open_ended):
            return False
        numbers = (cell for cell, role in zip(line, self.fields, strict=False) if role in ("score", "truth"))
        return not re.search(rb"[,;]$", line[0]) and all(re.fullmatch(_NUMBER, cell) for cell in numbers)


_NUMBER = rb"(?i)[-+]?([\d.]+(e[-+]?\d+)?|inf(inity)?)"
_RUN = _Kind("TREC run", ["query", None, "id", "rank", "score", None], open_ended=True)
_QRELS = _Kind("TREC qrels", ["query", None, "id", "truth"])
_KINDS = {
    "run": [
        _RUN,
        _Kind("headerless run", ["query", "id", "rank", "score"]),
        _Kind("headerless run", ["query", "id", "score"]),
    ],
    "truth": [_QRELS, _Kind("headerless qrels", ["query", "id", "truth"]), _RUN],
}


def read(name: str, data: bytes, holds: str) -> Table | None:
    """None if the first lines of data are of no such kind."""
    lines = (found[0].split() for found in re.finditer(rb"(?m)^[ \t]*[^#\s].*", data[:100_000]))
    first = list(islice(lines, 2))  # a title above a table could fit by chance
    if first[1:] and first[0][1:2] == first[1][1:2] and len(first[1]) < len(first[0]):
        first.pop()  # it is cut off, which is said below
    kind = next((kind for kind in _KINDS[holds] if first and all(map(kind.fits, first))), None)
    if kind is None:
        return None
    width = len(kind.fields)
    fields, comments = _fields(data, width + (not kind.open_ended))
    numbers, odd = fields["line"], fields[str(width - 1)].is_null()
    if (odd := odd if kind.open_ended else odd | fields[str(width)].is_not_null()).any():
        line = numbers[first_true(odd)]
        count = len(data.split(b"\n", line)[line - 1].split())
        raise InputError(
            f"{name}, line {line:,}: this line has {count} fields, and a {kind.name} file has {width}.\n"
            "Ids cannot hold spaces; if the file was cut off, write it again."
        )
    frame = fields.select(**{role: str(at) for at, role in enumerate(kind.fields) if role})
    table = in_memory(name, kind.name, frame, lambda row: f"{name}, line {numbers[row]:,}")
    table.headerless = True
    if len(inside := comments.filter(comments > numbers[0])):
        table.findings.append(rows_left_out(f"{name}, line {inside[0]:,}", "comment", len(inside)))
    return table


def _fields(data: bytes, most: int) -> tuple[pl.DataFrame, pl.Series]:
    """The number and the first fields of every line that is neither blank nor a comment; and the comments' numbers."""
    data = data.replace(b"\t", b" ")
    if pl.Series([data]).bin.contains(b"  ").item() or data.startswith(b" ") or b"\n " in data:
        data = re.sub(rb"(?<![^ \n]) +", b"", data)
    schema = {str(at): pl.String() for at in range(most)}
    scan = pl.scan_csv(data, separator=" ", quote_char=None, schema=schema, **ANY_WIDTH)
    lines, comment = scan.with_row_index("line", 1).collect(), pl.col("0").str.starts_with("#")
    return lines.filter(~comment), lines.filter(comment)["line"]
