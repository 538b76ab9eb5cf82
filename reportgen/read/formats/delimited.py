"""Delimited text. Polars parses a regular body; any other goes through the csv module, line by line."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import islice

import numpy as np
import polars as pl

from reportgen import limits
from reportgen.arrays import Array
from reportgen.read import dialect, grid, text
from reportgen.read.numbers import settle_marks
from reportgen.read.table import SAMPLE_ROWS, Rows, Table, no_rows

_QUOTE, _NEWLINE = ord('"'), ord("\n")
_BLOCK = 2**18


def read(name: str, data: bytes, hints: grid.Hints) -> Table:
    text.check_line_length(data, name)
    return _Delimited(name, data, hints).as_table()


class _Delimited:
    def __init__(self, name: str, data: bytes, hints: grid.Hints) -> None:
        self.name, self.data = name, data
        start = data[: _line_start(data, SAMPLE_ROWS, most=2 * limits.MB)].decode()
        self.separator = dialect.find_separator(name, start, hints)
        records = list(dialect.split(start, self.separator))
        self.head = head = grid.find_head(name, records, hints)
        self.notes = list(head.notes)
        body = records[head.start :]
        if not body:
            raise no_rows(name)
        self.first_line = body[0][0]
        self.offset = _line_start(data, self.first_line - 1)
        width = len(head.names)
        whole = [(line, [*cells, *[""] * (width - len(cells))]) for line, cells in body if len(cells) >= head.named]
        whole = [r for r in whole if r[1] != head.cells and not grid.is_comment(r[1], width)]
        if len(whole) > 1 and grid.is_total(whole[-1][1], (cells for _, cells in whole[:-1])):
            whole.pop()
        self.sample = whole

    def as_table(self) -> Table:
        head = self.head
        table = Table(
            self.name,
            dialect.NAMES.get(self.separator, f"text separated by {self.separator}"),
            head.names,
            peek=self._peek,
            fetch=self._fetch,
            headerless=head.cells is None,
            decimal="either" if self.separator == ";" else None,
            repeated=head.repeated,
            notes=self.notes,
        )
        return settle_marks(table, [cells for _, cells in self.sample])

    def _peek(self, columns: Sequence[str]) -> pl.DataFrame:
        return grid.text_frame(self.sample or self._records, self.head, columns)

    def _fetch(self, columns: Sequence[str], numeric: Collection[str]) -> Rows:
        last = self.head.names[-1]
        frame = self._parse(list(dict.fromkeys([*columns, last])), numeric) if self._counted_rows else None
        # If the separators add up and every row reaches the last column, none can have too many.
        if frame is None or (frame[last].null_count() and not self._is_even):
            records = self._records
            lines = np.array([line for line, _ in records])
            return Rows(grid.text_frame(records, self.head, columns), lambda row: self._at(lines[row]))
        return Rows(frame[list(columns)], self._place)

    def _parse(self, columns: Sequence[str], numeric: Collection[str]) -> pl.DataFrame | None:
        places = {column: f"c{at}" for at, column in enumerate(self.head.names)}
        for typed in (numeric, []):
            schema = {places[c]: pl.Float64() if c in typed else pl.String() for c in self.head.names}
            scan = pl.scan_csv(
                self.data, has_header=False, separator=self.separator, skip_lines=self.first_line - 1, schema=schema
            )
            try:
                frame = scan.select(pl.col(places[c]).alias(c) for c in columns).collect().head(self._counted_rows)
            except pl.exceptions.PolarsError:
                continue
            return frame if frame.height == self._counted_rows and not self._may_be_blank(frame) else None
        return None

    def _may_be_blank(self, frame: pl.DataFrame) -> bool:
        """Whether some row holds separators and nothing else."""
        if any(column.dtype == pl.Float64 and not column.null_count() for column in frame):
            return False
        first = frame.to_series()
        starts_low = first.dtype == pl.String and str(first.min()) < "!"
        gaps = first.null_count() or (starts_low and (first.str.strip_chars() == "").any())
        if not gaps or len(self.head.names) == 1:
            return False
        bare = self.data[self.offset :].rstrip(b"\n").translate(None, f' "{self.separator}'.encode())
        return b"\n\n" in b"\n" + bare + b"\n"

    @cached_property
    def _end(self) -> int:
        tail = self.data[-4096:]
        return len(self.data) - len(tail) + len(tail.rstrip(b"\n"))

    @cached_property
    def _body(self) -> Array:
        """The rows' bytes, without whatever stands in quotes."""
        body = np.frombuffer(self.data, np.uint8)[self.offset : self._end]
        if self.data.find(b'"', self.offset) < 0:
            return body
        if not _quotes_are_regular(body, ord(self.separator)):
            return body[:0]
        marks = np.frombuffer(_only(body.tobytes(), f'\n"{self.separator}'), np.uint8)
        return marks.compress(np.cumsum(marks == _QUOTE, dtype=np.uint8) % 2 == 0)

    @cached_property
    def _is_even(self) -> bool:
        row = self.separator.encode() * (len(self.head.names) - 1) + b"\n"
        return _only(self._body.tobytes(), f"\n{self.separator}") + b"\n" == row * self._counted_rows

    @cached_property
    def _counted_rows(self) -> int:
        """The number of rows, if nothing else stands among them and their separators add up; else 0."""
        data, end = self.data, self._end
        last = data[data.rfind(b"\n", 0, end) + 1 : end].decode()
        if not last.strip() or any(grid.is_total(cells, ()) for _, cells in dialect.split(last, self.separator)):
            return 0
        if self.head.cells is not None:
            header = data[: self.offset].rstrip(b"\n").rpartition(b"\n")[2]
            # Looking for single letters is far faster, and a body of numbers lacks most of them.
            could_recur = all(data.find(letter, self.offset) >= 0 for letter in set(header[:50]))
            if could_recur and data.find(b"\n" + header + b"\n", self.offset - 1) >= 0:
                return 0
        if self.separator == dialect.SPACES and b"\t" in data:
            return 0
        for sign in (b"#", b"//"):
            if sign[:1] in data and data.find(b"\n" + sign, max(self.offset - 1, 0)) >= 0:
                return 0
        breaks, separators = (_count(self._body, sign) for sign in (_NEWLINE, ord(self.separator)))
        return breaks + 1 if len(self._body) and separators == (breaks + 1) * (len(self.head.names) - 1) else 0

    @cached_property
    def _records(self) -> list[grid.Record]:
        records, notes = grid.data_records(self.name, self._split(), self.head, "line")
        self.notes += notes
        return records

    def _split(self) -> Iterator[grid.Record]:
        body = "\n" * (self.first_line - 1) + self.data[self.offset :].decode()
        return islice(dialect.split(body, self.separator, self.name), self.first_line - 1, None)

    def _place(self, row: int) -> str:
        if self.data.find(b'"', self.offset) < 0:
            return self._at(self.first_line + row)
        return self._at(next(islice(self._split(), row, None))[0])  # a quoted value can span lines

    def _at(self, line: int) -> str:
        return f"{self.name}, line {line:,}"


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


def _count(body: Array, sign: int) -> int:
    return sum(int(np.count_nonzero(body[at : at + _BLOCK] == sign)) for at in range(0, len(body), _BLOCK))


def _quotes_are_regular(body: Array, separator: int) -> bool:
    """Whether quotes open and close only at the ends of cells."""
    quotes = np.flatnonzero(body == _QUOTE)
    before, after = quotes[0::2] - 1, quotes[1::2] + 1
    beside = np.concatenate([body[before[before >= 0]], body[after[after < len(body)]]])
    return len(quotes) % 2 == 0 and bool(np.isin(beside, (separator, _NEWLINE, _QUOTE)).all())
