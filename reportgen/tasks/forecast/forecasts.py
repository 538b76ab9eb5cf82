"""Reading a run's lines into a row per forecast, which is one series' value at one time, as seen from one origin."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from reportgen.extend import (
    Array,
    InputError,
    Lines,
    MomentKind,
    as_yaml,
    counted,
    listed,
    moment_name,
    plain_name,
    quoted,
)
from reportgen.tasks.forecast.columns import POINT_KINDS, QUANTILE_ROLE
from reportgen.tasks.forecast.quantile_names import rounded

KEYS = ("series", "origin", "time")


class Forecasts(NamedTuple):
    rows: pl.DataFrame
    """With the KEYS, and the file's own `truth` and `horizon`. What the file lacks is null, and a series' name is ""."""
    time_kind: MomentKind
    unit_of_line: pl.Series
    point: pl.Series
    quantiles: dict[float, pl.Series]
    has_own_point: bool

    def names(self) -> pl.Series:
        """Name each forecast, as in "item0, 2026-02-19, from 2026-02-18"."""
        series = pl.col("series").cast(pl.String).replace("", None)
        origin = "from " + time_names(self.rows["origin"], self.time_kind)
        parts = pl.concat_str(
            series, time_names(self.rows["time"], self.time_kind), origin, separator=", ", ignore_nulls=True
        )
        return self.rows.select(parts).to_series()


def time_names(times: pl.Series, kind: MomentKind) -> pl.Series:
    distinct = times.drop_nulls().unique()
    names = pl.Series([moment_name(time, kind) for time in distinct], dtype=pl.String)
    return times.replace_strict(distinct, names, default=None, return_dtype=pl.String)


def series_and_times(lines: Lines) -> tuple[pl.DataFrame, MomentKind]:
    times, kind = lines.moments("time")
    frame = lines.require("time", times).alias("time").to_frame()
    series = lines.require("series", lines.names("series")) if "series" in lines else pl.lit("", pl.Categorical)
    return frame.with_columns(series=series), kind


def stands_twice(lines: Lines, first: int, second: int, what: str) -> InputError:
    """Make the error for two lines that are about the same thing."""
    fix = "Remove one."
    others = lines.telling_apart([first, second])
    for column in others[:1]:
        series = [*lines.table.stored([lines.columns.get("series")]), column]
        line = f"{{series: {as_yaml(series if len(series) > 1 else column)}}}"
        value = lines.table.load([column]).frame[column][int(first)]
        fix = (
            f"They differ in {listed(map(quoted, others))}. If {quoted(column)} tells series apart, set `columns: {line}`. "
            f"To keep one kind of row, set `where: {as_yaml({column: str(value)})}`."
        )
    if "origin" not in lines and what != "truth":
        fix += " If they were made at different times, name the column of those: `columns: {origin: …}`."
    earlier = lines.place(first).rpartition(", ")[2]
    return InputError(
        f"{lines.place(second)}: this {what} is for the same series and time as that on {earlier}.\n{fix}"
    )


def first_repeat(keys: pl.DataFrame) -> tuple[int, int] | None:
    """Find the first row that repeats another, and that other before it."""
    if keys.hash_rows().n_unique() == keys.height:  # far quicker than comparing them
        return None
    rows = keys.to_struct()
    repeats = (~rows.is_first_distinct()).arg_true()
    return (rows.eq_missing(rows.slice(repeats[0], 1)).arg_true()[0], repeats[0]) if len(repeats) else None


def read_forecasts(lines: Lines) -> Forecasts:
    frame, kind = series_and_times(lines)
    given = {role: lines.numbers(role) if role in lines else pl.lit(None, pl.Float64) for role in ("truth", "horizon")}
    frame = frame.with_columns(origin=_origins(lines, frame["time"], kind), **given)
    if "quantile" in lines or "kind" in lines:
        forecasts = _of_a_row_per_quantile(lines, frame, kind)
    else:
        forecasts = _of_a_row_per_forecast(lines, frame, kind)
    _warn_of_crossing(lines, forecasts)
    return forecasts


def _origins(lines: Lines, times: pl.Series, time_kind: MomentKind) -> pl.Series | pl.Expr:
    if "origin" not in lines:
        return pl.lit(None, pl.Float64)
    origins, kind = lines.moments("origin")
    origin_column, time_column = (quoted(lines.columns[role]) for role in ("origin", "time"))
    if kind != time_kind:
        raise InputError(
            f"{lines.table.name}: {origin_column} holds {kind}, and {time_column} holds {time_kind}.\nWrite both alike."
        )
    if (lines.require("origin", origins) > times).sum() > len(times) / 2:
        raise InputError(
            f"{lines.table.name}: the origin {origin_column} is mostly later than the time {time_column} that is forecast."
            "\nName the right ones: `columns: {time: …, origin: …}`."
        )
    if plain_name(lines.columns["origin"]) == "cutoff" and len(seen := (origins >= times).arg_true()):
        lines.table.warn(
            "seen-in-training",
            f"on {counted(len(seen), 'line')}, first on {lines.place(seen[0]).rpartition(', ')[2]}, the time is not after "
            "the cutoff. A model that has seen a value only fits it, which flatters every figure. Remove those lines.",
            "serious",
        )
    return origins


def _of_a_row_per_forecast(lines: Lines, frame: pl.DataFrame, kind: MomentKind) -> Forecasts:
    if repeat := first_repeat(frame.select(KEYS)):
        raise stands_twice(lines, *repeat, "forecast")
    roles = [role for role in lines.columns if role.startswith(QUANTILE_ROLE)]
    quantiles = {float(role.removeprefix(QUANTILE_ROLE)): lines.numbers(role) for role in roles}
    point = lines.numbers("prediction") if "prediction" in lines else _median(lines, quantiles)
    return Forecasts(frame, kind, pl.int_range(frame.height, eager=True), point, quantiles, "prediction" in lines)


def _combinations(columns: pl.DataFrame) -> tuple[Array, Array]:
    """Number the combinations of the columns' values. Give the first row of each, and each row's number.

    A table of all combinations takes a third of the time and the memory of a join, unless most of them never occur.
    """
    number = np.zeros(columns.height, np.int64)
    count = 1
    for column in (column for column in columns if column.count()):
        values = column if column.dtype.is_numeric() else column.cast(pl.Categorical).to_physical()
        distinct = values.unique().sort()
        number *= len(distinct)
        number += distinct.search_sorted(values).to_numpy()
        count *= len(distinct)
        if count > columns.height:
            occurring, number = np.unique(number, return_inverse=True)
            count = len(occurring)
    first_rows = np.full(count, columns.height)
    np.minimum.at(first_rows, number, np.arange(columns.height))
    occurs = first_rows < columns.height
    return first_rows[occurs], (np.cumsum(occurs, dtype=np.uint32) - 1)[number]


def _of_a_row_per_quantile(lines: Lines, frame: pl.DataFrame, kind: MomentKind) -> Forecasts:
    slot_of_line, slots = _slots(lines)
    counted_lines = slot_of_line.is_not_null().arg_true()
    frame = frame.with_columns(value=lines.numbers("prediction"), slot=slot_of_line)
    if left_out := len(lines) - len(counted_lines):
        lines.table.note(
            f"It has {counted(left_out, 'row')} of other kinds than quantiles and points, which do not count."
        )
        frame = frame[counted_lines]
    first_rows, unit = _combinations(frame.select(KEYS))
    rows = frame.drop("value", "slot")[first_rows]
    if "truth" in lines:
        _require_one_truth(lines, frame["truth"], rows["truth"].gather(unit), counted_lines)

    cell = frame["slot"].to_numpy().astype(np.int64) * rows.height + unit
    if np.bincount(cell).max() > 1:
        first, second = first_repeat(pl.DataFrame({"cell": cell})) or (0, 0)
        raise stands_twice(lines, counted_lines[first], counted_lines[second], "quantile")
    values = np.full((len(slots), rows.height), np.nan)
    values.ravel()[cell] = frame["value"].to_numpy()
    by_slot = {
        slot: pl.Series(f"{lines.columns['prediction']} at {slot}", values[at], nan_to_null=True)
        for at, slot in enumerate(slots)
    }
    quantiles = {slot: series for slot, series in by_slot.items() if isinstance(slot, float)}
    own_point = next((point_kind for point_kind in POINT_KINDS if point_kind in by_slot), None)
    if own_point:
        lines.table.note(f"The point forecasts are its rows of the kind {quoted(own_point)}.")
    point = by_slot[own_point] if own_point else _median(lines, quantiles)
    unit_of_line = pl.repeat(None, len(lines), dtype=pl.UInt32, eager=True).scatter(counted_lines, unit)
    return Forecasts(rows, kind, unit_of_line, point, quantiles, own_point is not None)


def _slots(lines: Lines) -> tuple[pl.Series, list[float | str]]:
    """List the levels and the kinds of point that the file has, and give each line's place among them, if any."""
    written = pl.DataFrame({role: lines.cells(role) for role in ("kind", "quantile") if role in lines})
    first_lines, combination = _combinations(written)
    distinct = written[first_lines]
    found = [
        _slot(lines, line, **cells) for line, cells in zip(first_lines, distinct.iter_rows(named=True), strict=True)
    ]
    levels = [slot for slot in found if isinstance(slot, float)]
    divisor = 100 if levels and max(levels) > 1 else 1
    found = [rounded(slot / divisor) if isinstance(slot, float) else slot for slot in found]
    for line, slot in zip(first_lines, found, strict=True):
        if isinstance(slot, float) and not 0 < slot < 1:
            raise _no_level(lines, line)
    slots: list[float | str] = [
        *sorted({slot for slot in found if isinstance(slot, float)}),
        *(kind for kind in POINT_KINDS if kind in found),
    ]
    if not slots:
        raise InputError(f"{lines.table.name}: no row holds a quantile, a median or a mean.\nSave one of those.")
    return pl.Series([slots.index(slot) if slot else None for slot in found], dtype=pl.Int16).gather(combination), slots


def _slot(lines: Lines, line: int, kind: str | None = None, quantile: object = None) -> float | str | None:
    """A row without a level holds a point forecast."""
    text = "" if quantile is None else str(quantile).strip().lower()
    if kind not in (None, "quantile"):
        return kind if kind in POINT_KINDS else None
    if text in POINT_KINDS:
        return text
    if text in ("", "na", "nan") and kind is None:
        return "point"
    try:
        return float(text.replace(",", ".").removesuffix("%"))
    except ValueError:
        raise _no_level(lines, line) from None


def _no_level(lines: Lines, line: int) -> InputError:
    cell = quoted(lines.cells("quantile")[int(line)]) if "quantile" in lines else "missing"
    return InputError(f"{lines.place(line)}: the quantile’s level is {cell}.\nGive one between 0 and 1, such as 0.9.")


def _require_one_truth(lines: Lines, truth: pl.Series, on_first_line: pl.Series, places: pl.Series) -> None:
    if len(odd := truth.ne_missing(on_first_line).arg_true()):
        raise InputError(
            f"{lines.place(places[odd[0]])}: the truth differs from that beside this forecast’s other quantiles.\n"
            "Give each forecast one truth."
        )


def _median(lines: Lines, quantiles: dict[float, pl.Series]) -> pl.Series:
    if 0.5 not in quantiles:
        raise InputError(
            f"{lines.table.name}: it has the quantiles {listed(f'{level:g}' for level in quantiles)}, but neither a median "
            "nor a point forecast.\nAdd the quantile 0.5, or name the point forecast: `columns: {prediction: …}`."
        )
    lines.table.note("With no point forecast, the median is taken as one.")
    return quantiles[0.5]


def _warn_of_crossing(lines: Lines, forecasts: Forecasts) -> None:
    rising: list[Array] = [forecasts.quantiles[level].to_numpy() for level in sorted(forecasts.quantiles)]
    is_crossed = np.zeros(forecasts.rows.height, bool)
    for lower, higher in pairwise(rising):
        is_crossed |= lower - higher > 1e-9 * np.abs(lower)
    if is_crossed.any():
        line = (forecasts.unit_of_line == int(is_crossed.argmax())).arg_true()[0]
        lines.table.warn(
            "crossed-quantiles",
            f"in {counted(int(is_crossed.sum()), 'forecast')} a lower quantile lies above a higher one, first on "
            f"{lines.place(line).rpartition(', ')[2]}. They are scored as they stand. Sort each forecast’s quantiles.",
        )
