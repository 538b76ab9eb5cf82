"""The times of a series, exactly: as numbers of steps, as quarters or weeks, or to the millisecond."""

from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

import polars as pl

from reportgen.common.periods import Calendar
from reportgen.common.wording import quoted
from reportgen.errors import InputError, Question
from reportgen.read.table import Place, Table, first_true
from reportgen.read.values.numbers import as_numbers
from reportgen.read.values.spelling import as_text
from reportgen.read.values.times import Times

MomentKind = Literal["numbers", "quarters", "weeks", "dates", "times with a zone"]

_NUMBER = r"^-?\d+([.,]\d+)?([eE][-+]?\d+)?$"
_PARTS_OF_A_YEAR: dict[MomentKind, str] = {"quarters": "Q", "weeks": "W"}
_ZONE = r":\d\d(\.\d+)? ?(Z|UTC|[-+]\d\d(:?\d\d)?)$"


class Moments(NamedTuple):
    values: pl.Series
    """Floats, which rise with time. They can be compared only with those of the same kind."""
    kind: MomentKind


class _Milliseconds(Times):
    tick_type = pl.Int64()

    def _ticks(self, times: pl.Series) -> pl.Series:
        return times.dt.epoch("ms")


def read_moments(cells: pl.Series, role: str, table: Table, place: Place) -> Moments:
    """An empty cell gives null."""
    if cells.dtype == pl.Date or isinstance(cells.dtype, pl.Datetime):
        has_zone = isinstance(cells.dtype, pl.Datetime) and cells.dtype.time_zone
        return Moments(cells.dt.epoch("ms").cast(pl.Float64), "times with a zone" if has_zone else "dates")
    if cells.dtype.is_numeric():
        return Moments(as_numbers(cells, role, table, place).cast(pl.Float64), "numbers")
    text = as_text(cells)
    distinct = text.drop_nulls().unique(maintain_order=True)
    values, kind = _of_text(distinct, role, table, lambda at: place(first_true(text == distinct[at])))
    return Moments(values.cast(pl.Float64).gather(text.cast(pl.Enum(distinct)).to_physical()), kind)


def moment_name(value: float, kind: MomentKind) -> str:
    """Spell a moment in one way, whatever the file's."""
    if kind == "numbers":
        return f"{value:.15g}"
    if kind in _PARTS_OF_A_YEAR:
        year, part = divmod(int(value), 100)
        return f"{year}-{_PARTS_OF_A_YEAR[kind]}{part:0{2 if kind == 'weeks' else 1}}"
    moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=value)
    return moment.isoformat(" ").removesuffix("+00:00").removesuffix(" 00:00:00")


def _of_text(written: pl.Series, role: str, table: Table, place: Place) -> Moments:
    text = written.str.strip_chars().replace(["", "NA", "NaT"], None)
    if text.str.contains(_NUMBER).all():
        return Moments(as_numbers(text, role, table, place), "numbers")
    for kind, letter in _PARTS_OF_A_YEAR.items():
        pattern = rf"^(\d{{4}})[- ]?{letter}(\d\d?)$"
        if text.str.contains(pattern).all():
            year, part = text.str.extract_groups(pattern).struct.unnest().cast(pl.Int64)
            return Moments(100 * year + part, kind)
    try:
        milliseconds = _Milliseconds(Calendar("hour", "UTC")).read(text, role, table, place)
    except Question as doubt:  # whose answer is a key under `time`
        cause = str(doubt).partition("\n")[0]
        raise InputError(f"{cause}\nWrite the dates of {quoted(written.name)} as in 2026-02-09.") from None
    return Moments(milliseconds, "times with a zone" if text.str.contains(_ZONE).any() else "dates")
