"""Delimited text. The first lines give the dialect and the header, and Polars parses the body."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from reportgen import limits
from reportgen.arrays import Array
from reportgen.read.formats import dialect, grid, text
from reportgen.read.table import SAMPLE_ROWS, Fetch, Loaded, Table, no_rows
from reportgen.read.values.numbers import with_decimal_marks

_QUOTE, _NEWLINE = ord('"'), ord("\n")


class Head(NamedTuple):
    """What a file's first lines show."""

    separator: str
    header: grid.Header
    records: list[grid.Record]
    """Those under the header."""


def read(name: str, data: bytes, hints: grid.HeaderHints) -> Table:
    text.check_line_length(data, name)
    head = read_head(name, data[: _line_start(data, SAMPLE_ROWS, most=2 * limits.MB)].decode(), hints)
    return table_of(name, head, _Body(name, data, head).load)


def read_head(name: str, start: str, hints: grid.HeaderHints) -> Head:
    separator = dialect.find_separator(name, start, hints)
    records = list(dialect.split(start, separator))
    header = grid.find_header(name, records, hints)
    if not records[header.start :]:
        raise no_rows(name)
    return Head(separator, header, records[header.start :])


def table_of(name: str, head: Head, fetch: Fetch) -> Table:
    separator, header, records = head
    width = len(header.names)
    sample = [(line, [*cells, *[""] * (width - len(cells))]) for line, cells in records if len(cells) >= header.named]
    sample = [(line, cells) for line, cells in sample if not grid.why_not_data(cells, header)]
    if len(sample) > 1 and grid.is_total(sample[-1][1], (cells for _, cells in sample[:-1])):
        sample.pop()
    table = Table(
        name,
        dialect.NAMES.get(separator, f"text separated by {separator}"),
        header.names,
        peek=lambda columns: grid.text_frame(sample, header, columns) if sample else fetch(columns, ()).frame,
        fetch=fetch,
        headerless=header.cells is None,
        repeated=header.repeated,
        notes=list(header.notes),
    )
    return with_decimal_marks(table, [cells for _, cells in sample], separator)


class _Body:
    """The records under the header. Polars pads a short one and cuts a long one without a word, so they are counted."""

    def __init__(self, name: str, data: bytes, head: Head) -> None:
        self.name, self.separator, self.header = name, head.separator, head.header
        first_line = head.records[0][0]
        body = dialect.standardised(data[_line_start(data, first_line - 1) :], self.separator, name, first_line)
        numbers = self.separator.join(map(str, range(len(self.header.names)))).encode()
        self.text = b"".join([numbers, b"\n", body, b"" if body.endswith(b"\n") else b"\n"])
        signs = np.frombuffer(_only(self.text, f'\n"{self.separator}'), np.uint8)
        breaks = np.flatnonzero(np.frombuffer(self.text, np.uint8) == _NEWLINE)
        ends = np.arange(len(breaks))
        if b'"' in body:  # a quoted value can hold separators and span lines
            unquoted = np.cumsum(signs == _QUOTE, dtype=np.uint8) % 2 == 0
            ends, signs = ends[unquoted[signs == _NEWLINE]], signs[unquoted & (signs != _QUOTE)]
        self.starts, self.lines = breaks[ends] + 1, ends[:-1] + first_line
        self.ragged = np.diff(np.flatnonzero(signs == _NEWLINE)) != len(self.header.names)

    def load(self, columns: Sequence[str], numeric: Collection[str]) -> Loaded:
        first = self.header.names[0]
        frame = self._parse(list(dict.fromkeys([first, *columns])), set(numeric) - {first})
        places = np.flatnonzero(self.ragged | _may_not_be_data(frame, self.header))
        suspects = dict(zip(places.tolist(), self._records(places), strict=True))
        left_out, notes = grid.rows_to_leave_out(
            f"{self.name}, line", self.header, suspects, frame.height, self._records
        )
        name, lines = self.name, self.lines
        if left_out:
            kept = np.delete(np.arange(frame.height), left_out)
            frame, lines = frame[kept], lines[kept]
        return Loaded(frame[list(columns)], lambda row: f"{name}, line {lines[row]:,}", tuple(notes))

    def _parse(self, columns: Sequence[str], numeric: Collection[str]) -> pl.DataFrame:
        places = {column: str(at) for at, column in enumerate(self.header.names)}
        schema = {at: pl.Float64() if column in numeric else pl.String() for column, at in places.items()}
        scan = pl.scan_csv(self.text, separator=self.separator, schema=schema, truncate_ragged_lines=True)
        try:
            frame = scan.select(pl.col(places[column]).alias(column) for column in columns).collect()
        except pl.exceptions.ComputeError:
            if not numeric:
                raise
            return self._parse(columns, ())  # numbers that are not written plainly are read from their text
        assert frame.height == len(self.lines)
        return frame

    def _records(self, places: Array | range) -> Iterator[grid.Record]:
        chosen = b"".join(self.text[self.starts[at] : self.starts[at + 1]] for at in places)
        for at, (_, cells) in zip(places, dialect.split(chosen.decode(), self.separator), strict=True):
            yield int(self.lines[at]), cells


def _may_not_be_data(frame: pl.DataFrame, header: grid.Header) -> Array:
    """By the first column, which is text: whether each row could be blank, a comment or the header again."""
    first = frame.to_series().fill_null("")
    suspect = first == (header.cells or ["#"])[0]
    if str(first.min()) < "0":  # as spaces and comment marks are
        suspect = suspect | first.str.contains(grid.COMMENT_START)
        if (first.str.strip_chars() == "").any():
            empty = pl.all().cast(pl.String).str.strip_chars().fill_null("") == ""
            suspect = suspect | frame.select(pl.all_horizontal(empty)).to_series()
    return suspect.to_numpy()


def _line_start(data: bytes, lines: int, most: int | None = None) -> int:
    """The offset after some lines; with `most`, fewer lines if they are long."""
    offset = 0
    for count in range(lines):
        offset = data.find(b"\n", offset) + 1
        if not offset:
            return len(data)
        if most and offset > most and count >= 3:
            break
    return offset


def _only(data: bytes, signs: str) -> bytes:
    return data.translate(None, bytes(set(range(256)) - set(signs.encode())))
