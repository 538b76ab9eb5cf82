"""TREC run and qrels files: fields separated by white space, with no header."""

import re

import polars as pl

from reportgen.errors import InputError
from reportgen.read.table import Table, first_true, in_memory

_NUMBER = rb"[-+]?[\d.]+([eE][-+]?\d+)?"
_KINDS = {
    "TREC run": (rb"\S+\s+(Q0|q0|0|\d+)\s+\S+\s+\d+\s+" + _NUMBER + rb"\s+\S+", {"query": 0, "id": 2, "score": 4}, 6),
    "TREC qrels": (rb"\S+\s+(Q0|q0|0|[\d.]+)\s+\S+\s+" + _NUMBER, {"query": 0, "id": 2, "truth": 3}, 4),
}


def read(name: str, data: bytes) -> Table | None:
    """None if the first line of data is not of either kind."""
    first = re.search(rb"(?m)^[ \t]*([^#\s].*?)[ \t]*$", data[:100_000])
    for kind, (pattern, places, width) in _KINDS.items():
        if first and re.fullmatch(pattern, first[1]):
            frame = _regular(data, "\t" if b"\t" in first[1] else " ", width)
            frame = _irregular(name, data, kind, width) if frame is None else frame
            lines = frame["line"]
            chosen = frame.select(**{role: str(at) for role, at in places.items()})
            return in_memory(name, kind, chosen, lambda row, lines=lines: f"{name}, line {lines[row]:,}")  # type: ignore[misc]
    return None


def _regular(data: bytes, separator: str, width: int) -> pl.DataFrame | None:
    if data.startswith(b"#") or b"\n#" in data or (b" " if separator == "\t" else b"\t") in data:
        return None
    schema = {str(at): pl.String() for at in range(width)}
    try:
        frame = pl.read_csv(data, has_header=False, separator=separator, quote_char=None, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    return None if any(column.null_count() for column in frame) else frame.with_row_index("line", 1)


def _irregular(name: str, data: bytes, kind: str, width: int) -> pl.DataFrame:
    lines = (
        pl.Series("text", [data.decode()])
        .str.split("\n")
        .explode(empty_as_null=True)
        .to_frame()
        .with_row_index("line", 1)
    )
    rows = lines.filter(pl.col("text").str.contains(r"^\s*[^#\s]")).select(
        "line", cells=pl.col("text").str.extract_all(r"\S+")
    )
    if (odd := rows["cells"].list.len() != width).any():
        line, cells = rows.row(first_true(odd))
        raise InputError(
            f"{name}, line {line:,}: this line has {len(cells)} fields, and a {kind} file has {width}.\n"
            "Ids cannot hold spaces; if the file was cut off, write it again."
        )
    return rows.select("line", *(pl.col("cells").list.get(at).alias(str(at)) for at in range(width)))
