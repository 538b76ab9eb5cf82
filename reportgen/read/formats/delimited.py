"""Delimited text. The first lines give the dialect and the header, and Polars parses the body."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from reportgen import limits
from reportgen.common.arrays import Array, chunks
from reportgen.read.formats import dialect, grid, stray_rows, totals, utf8
from reportgen.read.table import SAMPLE_ROWS, Fetch, Loaded, Table, no_rows

ANY_WIDTH: dict[str, Any] = {
    "has_header": False,
    "truncate_ragged_lines": True,
    "missing_columns": "insert",
    "extra_columns": "ignore",
}
"""With these options, Polars gives a row for every record. It marks the last two unstable, so its version is capped."""
_MIN_HEAD_LINES = 4  # enough for a header and some rows, however long they are
_QUOTE = ord('"')
_NEWLINE = ord("\n")


class Head(NamedTuple):
    """What a file's first lines show."""

    separator: str
    header: grid.Header
    records: list[grid.Record]
    """The records under the header."""


def read(name: str, data: bytes, hints: grid.HeaderHints) -> Table:
    utf8.check_line_length(data, name)
    head_end = _line_start(data, SAMPLE_ROWS, most=2 * limits.MB)
    head = read_head(name, data[:head_end].decode(), hints)
    first_line, _ = head.records[0]
    if head.separator == "\t" and dialect.has_bare_quotes(data, _line_start(data, first_line - 1)):
        table = read(name, dialect.with_quotes_as_text(data), hints)
        table.note("Its quotes were read as text, since every line is a full row.")
        return table
    return table_of(name, head, _Body(name, data, head).load)


def read_head(name: str, start: str, hints: grid.HeaderHints) -> Head:
    separator = dialect.find_separator(name, start, hints)
    records = dialect.split(start, separator)
    header = grid.find_header(name, records, hints)
    if header.start >= len(records):
        raise no_rows(name)
    return Head(separator, header, records[header.start :])


def table_of(name: str, head: Head, fetch: Fetch) -> Table:
    separator, header, records = head
    width = len(header.names)
    sample = []
    for line, cells in records:
        padded = cells if len(cells) >= width else cells + [""] * (width - len(cells))
        if len(cells) >= header.named and not stray_rows.why_not_data(padded, header):
            sample.append((line, padded))
    if len(sample) > 1 and totals.says_total(sample[-1][1]):
        sample.pop()
    while len(sample) > 1 and totals.says_total(sample[0][1]):
        sample.pop(0)
    format = dialect.NAMES.get(separator, f"text separated by {separator}")
    return grid.table_of(name, format, header, sample, fetch, separator)


class _Index(NamedTuple):
    """For each record: where it starts, its line, and whether it has another width than the header."""

    starts: Array
    lines: Array
    ragged: Array


class _Body:
    """The records under the header. Polars pads a short one and cuts a long one without a word, so they are counted."""

    def __init__(self, name: str, data: bytes, head: Head) -> None:
        self.name = name
        self.separator = head.separator
        self.header = head.header
        self.first_line, self.first_cells = head.records[0]
        self.text = data
        self.offset = _line_start(data, self.first_line - 1)
        if not dialect.is_standard(data, self.offset, self.separator, len(self.header.names)):
            blank_lines = b"\n" * (self.first_line - 1)  # in place of the header, to keep the line numbers
            self.text = dialect.standardise(blank_lines + data[self.offset :], self.separator, name)
            self.offset = len(blank_lines)
        self.body = np.frombuffer(self.text, np.uint8)[self.offset :]

    def load(self, columns: Sequence[str], numeric: Collection[str]) -> Loaded:
        """Parse the columns, and leave out the rows that hold no data."""
        # The results name a row's place through these, since holding on to `self` would keep the whole text alive.
        name = self.name
        first_line = self.first_line

        has_quotes = self.text.find(b'"', self.offset) >= 0
        index = self._index() if has_quotes else None  # now, so that its memory is free again before the parse
        frame, flags = self._parse(columns, set(numeric) - {self.header.names[0]})
        suspects = _may_not_be_data(frame, flags)
        if not has_quotes and not suspects.any() and not flags["short"].any() and self._is_plain(frame.height):
            return Loaded(frame, lambda row: f"{name}, line {first_line + row:,}")

        if index is None:
            index = self._index()
        records_at = partial(self._records, index)
        places = np.flatnonzero(index.ragged | suspects)
        suspect_records = dict(zip(places.tolist(), records_at(places), strict=True))
        left_out, notes, findings = stray_rows.rows_to_leave_out(
            f"{name}, line", self.header, suspect_records, frame.height, records_at
        )
        kept = np.ones(frame.height, bool)
        kept[left_out] = False
        lines = index.lines[kept]
        return Loaded(frame.filter(kept), lambda row: f"{name}, line {lines[row]:,}", notes, findings)

    def _is_plain(self, rows: int) -> bool:
        """Without quotes, if every row reaches the last column and the separators add up, none is too long."""
        blocks = (self.body[block] for block in chunks(len(self.body), 2**18))
        separators = sum(np.count_nonzero(block == ord(self.separator)) for block in blocks)
        last_line = self.text[self.text.rfind(b"\n", 0, -1) + 1 :]
        ((_, last_cells),) = dialect.split(last_line.decode(), self.separator)
        may_have_totals = totals.says_total(self.first_cells) or totals.says_total(last_cells)
        return bool(separators == rows * (len(self.header.names) - 1)) and not may_have_totals

    def _index(self) -> _Index:
        """Find the records from the line ends, quotes and separators alone."""
        other_bytes = bytes(set(range(256)) - set(f'\n"{self.separator}'.encode()))
        last_end = b"" if self.text.endswith(b"\n") else b"\n"
        kept = (self.body[block].tobytes().translate(None, other_bytes) for block in chunks(len(self.body), 2**18))
        signs = np.frombuffer(b"".join([*kept, last_end]), np.uint8)
        line_ends = np.append(dialect.places_of(_NEWLINE, self.body), len(self.body))
        unquoted = ~np.logical_xor.accumulate(signs == _QUOTE)  # a quoted value can span lines
        last_lines = np.flatnonzero(unquoted[signs == _NEWLINE])  # of each record
        signs = signs[unquoted & (signs != _QUOTE)]  # one sign is left after each cell
        return _Index(
            starts=np.append(0, line_ends[last_lines] + 1) + self.offset,
            lines=np.append(0, last_lines[:-1] + 1) + self.first_line,
            ragged=np.diff(np.flatnonzero(signs == _NEWLINE), prepend=-1) != len(self.header.names),
        )

    def _parse(self, columns: Sequence[str], numeric: Collection[str]) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Return the columns, and the `_row_flags` of each row. Other columns stream by, and are never held."""
        places = {column: str(at) for at, column in enumerate(self.header.names)}
        schema = {at: pl.Float64() if column in numeric else pl.String() for column, at in places.items()}
        scan = pl.scan_csv(
            self.text, separator=self.separator, skip_lines=self.first_line - 1, schema=schema, **ANY_WIDTH
        )
        try:
            parsed = scan.select(*(places[column] for column in columns), **_row_flags(self.header)).collect()
        except pl.exceptions.ComputeError:
            if not numeric:
                raise
            return self._parse(columns, ())  # numbers that are not written plainly are read from their text
        frame = pl.DataFrame([parsed[places[column]].alias(column) for column in columns])
        return frame, parsed[:, len(columns) :]

    def _records(self, index: _Index, places: Array | range) -> Iterator[grid.Record]:
        chosen = b"".join(self.text[index.starts[at] : index.starts[at + 1]] for at in places)
        for at, (_, cells) in zip(places, dialect.split(chosen.decode(), self.separator), strict=True):
            yield int(index.lines[at]), cells


def _row_flags(header: grid.Header) -> dict[str, pl.Expr]:
    """Flag what its first and its last cell suggest of a row."""
    first = pl.first().fill_null("").str.strip_chars_start()
    first_name = (header.cells or ["#"])[0].lstrip()
    return {
        "comment_or_header": pl.any_horizontal(first == first_name, *map(first.str.starts_with, grid.COMMENT_MARKS)),
        "starts_blank": first == "",
        "short": pl.last().is_null(),
    }


def _may_not_be_data(frame: pl.DataFrame, flags: pl.DataFrame) -> Array:
    """Flag each row that could be blank, a comment or the header again."""
    suspect = flags["comment_or_header"]
    if flags["starts_blank"].any():
        empty = pl.all().cast(pl.String).str.strip_chars().fill_null("") == ""
        suspect = suspect | (flags["starts_blank"] & frame.select(pl.all_horizontal(empty)).to_series())
    return suspect.to_numpy()


def _line_start(data: bytes, lines: int, most: int | None = None) -> int:
    """Return the offset after some lines. Long lines end the count early, once it is past `most` bytes."""
    offset = 0
    for count in range(1, lines + 1):
        offset = data.find(b"\n", offset) + 1
        if not offset:
            return len(data)
        if most and offset > most and count >= _MIN_HEAD_LINES:
            break
    return offset
