"""Finding the table in a grid of cells, as a text file or a worksheet holds it: its titles, header and units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from statistics import mode
from typing import Literal

import polars as pl

from reportgen.common.wording import counted, quoted
from reportgen.config import ReadOptions
from reportgen.errors import InputError
from reportgen.read.columns import names
from reportgen.read.table import Fetch, Table, check_width, no_rows, positional
from reportgen.read.values.numbers import MISSING, is_number, with_decimal_marks

Record = tuple[int, list[str]]
"""A line number and the cells there."""

COMMENT_MARKS = ("#", "//")
COMMENT_START = rf"^\s*({'|'.join(COMMENT_MARKS)})"
_SEARCH_DEPTH = 60  # records in which a header is looked for
_SEARCH_WIDTH = 500  # cells of each that are looked at
_LONGEST_NAME = 80
_TYPE_SAMPLE_ROWS = 100
_MIN_ROWS_PER_CLASS = 10  # on average, for a lone column to read as classes
_MAPPING_KEY = re.compile(r"""['"]:""")  # as in a cell that holds {'score': 0.9}
_UNIT = re.compile(r"\(\D*\)|\[[^\d'\",]+\]|:?-+:?|%|[(\[]0 ?(-|–|to) ?1[)\]]|<\w+>")


@dataclass(frozen=True)
class HeaderHints:
    """What the config says about how to read a file, and which columns to expect in it."""

    options: ReadOptions
    wanted: frozenset[str] = frozenset()
    ranking: Literal["run", "truth"] | None = None
    """What the file holds, if it is of the ranking task, which has formats of its own."""
    holds_sets: bool = False
    """Whether an empty cell is a value: the empty set."""
    lines: Literal["all", "sentences"] | None = None
    """Which files of text that show no sign of being a table are read as one text to a line."""
    has_ids: bool | None = None
    """Whether such a line holds an id too, if the config says."""
    tagged_text: Literal["expected", "possible"] | None = None
    """How likely tags are, and so CoNLL's format."""

    @cached_property
    def _wanted(self) -> set[str]:
        return set(map(names.plain, self.wanted))

    def knows(self, cell: str) -> bool:
        """Say whether the cell reads like the name of a column that we would use."""
        if len(cell) > _LONGEST_NAME or is_number(cell) or _MAPPING_KEY.search(cell):
            return False
        return names.plain(cell) in self._wanted or names.is_usual(cell)

    def knows_exactly(self, cell: str) -> bool:
        return names.plain(cell) in self._wanted or names.is_listed(cell)


@dataclass(frozen=True)
class Header:
    names: list[str]
    cells: list[str] | None
    """The header as it was written, or None without one."""
    start: int
    """The index of the first record of data."""
    named: int
    """How many cells a row needs to reach the last named column."""
    repeated: frozenset[str]
    notes: list[str]
    body: Sequence[Record]
    """The first records of data."""
    units_line: int | None = None
    may_be_all_empty: bool = False
    """Whether a row of empty cells is data, unless it is at the end, where a workbook cannot show it."""
    maybe_numbered: bool = False
    """Whether its first line of data could be pandas' name for a lone column."""

    @cached_property
    def places(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(self.names)}

    @cached_property
    def numeric(self) -> list[int]:
        """The places of the columns that hold numbers."""
        sample = self.body[:_TYPE_SAMPLE_ROWS]
        rows = [row for _, row in sample if len(row) == len(self.names) and not is_remark(row[0])]
        return [at for at, cells in enumerate(zip(*rows, strict=True)) if all(map(may_be_number, cells)) and any(cells)]


def is_blank(cells: Sequence[str]) -> bool:
    return not "".join(cells).strip()


def is_comment(cells: Sequence[str], width: int, numeric: Sequence[int] = ()) -> bool:
    """A full row is data, however it starts. It is not full if it has words wherever the table has numbers."""
    if not cells[0].lstrip().startswith(COMMENT_MARKS):
        return False
    if len(cells) != width or (width > 1 and is_blank(cells[1:])):
        return True
    return is_remark(cells[0]) and bool(numeric) and not any(may_be_number(cells[at]) for at in numeric)


def usual_width(records: Sequence[Record]) -> int:
    widths = [
        len(cells)
        for _, cells in records
        if cells and (cells[0].isalnum() or not (is_blank(cells) or cells[0].startswith("# ")))
    ]
    return mode(widths[len(widths) // 3 :]) if widths else 0


def known_header(records: Sequence[Record], width: int, hints: HeaderHints) -> tuple[int, int]:
    """Return how many usual column names the likeliest header row has, and its index. `width` is the usual one."""
    best = (0, 0, 0)  # known names, filled cells, and minus the index, so that the earliest wins a tie
    among_words = range(0)
    if width == 1:  # a lone column's header stands first, or else above nothing but numbers
        words = (at for at, (_, row) in reversed(list(enumerate(records))) if row and not is_number(row[0]))
        among_words = range(_first_data(records, 1) + 1, next(words, 0))
    for index, (_, written) in enumerate(records[:_SEARCH_DEPTH]):
        cells = _uncommented(written)
        filled = sum(map(bool, cells))
        if not filled or (width > 1 and len(cells) < 2):
            continue
        if index in among_words:
            break
        known, below = _count_known_names(cells, records, index, width, hints)
        best = max(best, (known, filled, -index))
        if known >= 2 and len(cells) >= width - 1 and not written[0].startswith("#"):
            following = next((row for row in below if not is_blank(row)), [])
            if not any(map(hints.knows, following[:_SEARCH_WIDTH])):
                break
    known, _, minus_index = best
    return known, -minus_index


def _count_known_names(
    cells: Sequence[str], records: Sequence[Record], index: int, width: int, hints: HeaderHints
) -> tuple[int, list[list[str]]]:
    """Count the usual names in the record at `index` that are not values too. Also return the rows under it."""
    usual = [(at, cell) for at, cell in enumerate(cells[:_SEARCH_WIDTH]) if hints.knows(cell)]
    if not usual:
        return 0, []
    _, written = records[index]
    below = [row for _, row in records[index + 1 :] if row and (width == 1 or row != written)]
    above = [row for _, row in records[:index] if row and width > 1]
    if above and _goes_on_with_numbers(above[-1], written):
        return 0, []
    known = 0
    for at, cell in usual:
        others = below + above if cell.casefold() == "true" else below
        if not _recurs(cell, at, others):
            known += 1
    return known, below


def _goes_on_with_numbers(before: Sequence[str], row: Sequence[str]) -> bool:
    """Say whether a row has numbers in two of the places where the row before has, and so is data whatever its words."""
    pairs = zip(before[:_SEARCH_WIDTH], row, strict=False)
    return len(before) == len(row) and sum(is_number(upper) and is_number(lower) for upper, lower in pairs) >= 2


def find_header(name: str, records: Sequence[Record], hints: HeaderHints) -> Header:
    """Find the header among a file's first records. Without one, the columns are named by position."""
    width = usual_width(records)
    if not width:
        raise no_rows(name)
    check_width(name, width)
    known, index = known_header(records, width, hints)
    stated = hints.options.header
    if known and stated is not False:
        return _header_at(records, index, width, hints)

    index = _first_data(records, width)
    _, cells = records[index]
    has_header = stated
    if has_header is None:
        config_names_a_cell = width > 1 and bool(hints.wanted.intersection(map(str.strip, cells)))
        has_header = config_names_a_cell or _reads_as_header(name, records[index:], width)
    if has_header:
        return _header_at(records, index, width, hints)
    return Header(
        names=positional(width),
        cells=None,
        start=index,
        named=width,
        repeated=frozenset(),
        notes=[*_skipped(records[:index]), "No header was recognised, so every line is data."],
        body=records[index:],
        maybe_numbered=stated is None and cells == ["0"] and ".csv" in name.lower(),
    )


def _header_at(records: Sequence[Record], index: int, width: int, hints: HeaderHints) -> Header:
    _, written = records[index]
    cells = _uncommented(written)
    notes = _skipped(records[:index])
    start = index + 1
    units_line = None
    if start < len(records) and width > 1 and _is_units(records[start][1], records[start + 1 :]):
        notes.append("A row of units under the header was left out.")
        units_line = records[start][0]
        start += 1
    if len(cells) == width - 1 and _has_row_names([row for _, row in records[start:] if len(row) == width]):
        cells = ["", *cells]
    columns, repeated = distinct_names(cells)
    return Header(
        names=columns,
        cells=written,
        start=start,
        named=max((at + 1 for at, cell in enumerate(cells) if cell), default=len(cells)),
        repeated=repeated,
        notes=notes,
        body=records[start:],
        units_line=units_line,
        may_be_all_empty=hints.holds_sets and len(columns) == 2 and not any(map(names.ends_in_id, columns)),
    )


def _has_row_names(rows: Sequence[Sequence[str]]) -> bool:
    """R writes no header over its row names. Decimal commas in a comma-separated file also give a cell too many."""
    if not any(row[-1].strip() for row in rows):
        return False
    ends_in_fraction = all(row[-1].isdigit() for row in rows) and any(len(row[-1]) > 1 for row in rows)
    has_decimal_commas = ends_in_fraction and all(row[-2].isdigit() for row in rows)
    return len({row[0].strip() for row in rows}) == len(rows) and not has_decimal_commas


def table_of(
    name: str, format: str, header: Header, sample: Sequence[Record], fetch: Fetch, separator: str = ""
) -> Table:
    """`sample` holds the first records of data."""

    @cache
    def first_cells(column: str) -> pl.Series:
        return text_frame(sample, header, [column]).to_series()

    table = Table(
        name,
        format,
        header.names,
        peek=lambda columns: pl.DataFrame(list(map(first_cells, columns))) if sample else fetch(columns, ()).frame,
        fetch=fetch,
        headerless=header.cells is None,
        may_have_header=header.cells is None,
        repeated=header.repeated,
        notes=list(header.notes),
    )
    if header.maybe_numbered:
        text = (
            "its first line, 0, was read as data. If it is the header that pandas writes, set `read: {header: true}`; "
            "if not, `read: {header: false}`."
        )
        table.warn("header-or-data", text)
    return with_decimal_marks(table, [cells for _, cells in sample], separator)


def text_frame(records: Sequence[Record], header: Header, columns: Sequence[str]) -> pl.DataFrame:
    places = ((column, header.places[column]) for column in columns)
    return pl.DataFrame(
        [pl.Series(column, [cells[at] or None for _, cells in records], pl.String) for column, at in places]
    )


def is_remark(cell: str) -> bool:
    """Say whether the cell starts as a comment does, unlike an id such as #12."""
    return cell.lstrip().startswith(("# ", "##", "//"))


def may_be_number(cell: str) -> bool:
    return is_number(cell) or cell.strip().casefold() in (*MISSING, "-inf")


def _uncommented(cells: Sequence[str]) -> list[str]:
    """NumPy writes `# ` before a header."""
    cells = [cell.strip().lstrip("\ufeff") for cell in cells]
    return [cells[0].removeprefix("# "), *cells[1:]] if cells else []


def _recurs(cell: str, at: int, below: Sequence[Sequence[str]]) -> bool:
    """A header's name does not stand among its own values, but a class called `true` or `target` does."""
    same = {cell.casefold(), "false"} if cell.casefold() == "true" else {cell.casefold()}
    column = [row[at] for row in below if len(row) > at]
    as_one_text = "".join(column).casefold()
    if not any(name in as_one_text for name in same):
        return False
    found = sum(value.strip().casefold() in same for value in column)
    return found > 1 or (found == 1 and len(below[0]) == 1)


def _first_data(records: Sequence[Record], width: int) -> int:
    """Return the index of the first record that is neither a comment nor a title."""

    def filled(cells: Sequence[str]) -> int:
        return sum(bool(cell.strip()) for cell in cells)

    rows = {at: cells for at, (_, cells) in enumerate(records) if not is_blank(cells)}
    usual = mode(map(filled, rows.values()))
    for at, cells in rows.items():
        remark = is_comment(cells, width) or (is_remark(cells[0]) and not any(map(is_number, cells)))
        if not remark and (filled(cells) >= min(usual, 2) or any(map(is_number, cells))):
            return at
    return 0


def _reads_as_header(name: str, records: Sequence[Record], width: int) -> bool:
    """Judge a first record that has no known column name, by how it differs from those below."""
    line, written = records[0]
    cells = [cell.strip() for cell in written]
    below = [row for _, row in records[1:] if len(row) == width and not is_blank(row)]
    numbered = cells[1:] if width > 1 and not cells[0] else cells
    if numbered == [str(at) for at in range(len(numbered))]:  # pandas numbers columns that have no names
        if width == 1:
            return bool(below) and not any(is_number(row[0]) for row in below)
        return not cells[0] or any("." in row[0] for row in below)
    if any(map(is_number, cells)) or cells[0].startswith("[") or cells[0].casefold() in ("na", "nan"):
        return False
    if any(_recurs(cell, at, below) for at, cell in enumerate(cells) if cell):
        return False
    if width > 1 or (below and all(is_number(row[0]) for row in below)):
        return True
    if len({row[0] for row in below}) <= len(below) / _MIN_ROWS_PER_CLASS and "|" not in cells[0]:
        raise InputError(
            f"{name}, line {line:,}: {quoted(cells[0])} could be a header or a label that is rare.\n"
            "Say which: `read: {header: true}` or `read: {header: false}`."
        )
    return False


def _is_units(cells: Sequence[str], below: Sequence[Record]) -> bool:
    filled = [(at, cell.strip()) for at, cell in enumerate(cells) if cell.strip()]
    rows = [row for _, row in below]
    return bool(filled) and all(_UNIT.fullmatch(cell) and not _recurs(cell, at, rows) for at, cell in filled)


def _skipped(records: Sequence[Record]) -> list[str]:
    count = sum(not is_blank(cells) for _, cells in records)
    return [f"Left out: {counted(count, 'line')} above the table."] if count else []


def distinct_names(cells: Sequence[str]) -> tuple[list[str], frozenset[str]]:
    """Return a distinct name for each column, and the names that stand twice."""
    columns: dict[str, None] = {}
    repeated = set()
    for cell, fallback in zip(cells, positional(len(cells)), strict=True):
        if cell in columns:
            repeated.add(cell)
        column = cell if cell and cell not in columns else fallback
        columns[column if column not in columns else f"{fallback} ({len(columns)})"] = None
    return list(columns), frozenset(repeated)
