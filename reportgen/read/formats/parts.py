"""A folder or glob of parts, read as one table."""

import bisect
import hashlib
import os
from collections.abc import Callable, Collection, Sequence
from itertools import accumulate
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from reportgen.config import Source
from reportgen.errors import InputError
from reportgen.read.table import SAMPLE_ROWS, NoRows, Rows, Table, no_rows
from reportgen.wording import counted, listed, quoted


def read(source: Source, open_part: Callable[[Path, str], Table]) -> Table:
    root = Path(os.path.commonpath(source.files))
    folder = source.name.split("*")[0].rpartition("/")[0] if "*" in source.name else source.name
    parts: list[tuple[Table, dict[str, str | None]]] = []
    for path in source.files:
        inner = path.relative_to(root)
        try:
            parts.append((open_part(path, (Path(folder) / inner).as_posix()), _partition(inner)))
        except NoRows:
            continue  # a job writes a part even for a partition that holds nothing
    if not parts:
        raise no_rows(source.name)
    first, keys = parts[0]
    for part, own in parts:
        if odd := {*part.columns, *own} ^ {*first.columns, *keys}:
            raise InputError(
                f"{part.name}: its columns differ from those of {first.name} in "
                f"{listed(map(quoted, sorted(odd)))}.\n"
                "Keep only parts of one table here. For a run per file, use `each` instead of `predictions`."
            )

    empty = len(source.files) - len(parts)
    notes = [f"Left out: {counted(empty, 'empty part')}."] if empty else []

    def gather(columns: Sequence[str], load: Callable[[Table, list[str]], pl.DataFrame]) -> list[pl.DataFrame]:
        stored = [column for column in columns if column in first.columns] or first.columns[:1]
        return [
            load(part, stored).with_columns(pl.lit(v, pl.String).alias(k) for k, v in own.items() if k not in stored)[
                list(columns)
            ]
            for part, own in parts
        ]

    def fetch(columns: Sequence[str], numeric: Collection[str]) -> Rows:
        loaded: list[Rows] = []

        def load(part: Table, stored: list[str]) -> pl.DataFrame:
            loaded.append(part.fetch(stored, numeric))
            return loaded[-1].frame

        frames = gather(columns, load)
        starts = [0, *accumulate(frame.height for frame in frames)]
        notes[:] = dict.fromkeys([*notes, *(note for part, _ in parts for note in part.notes)])

        def place(row: int) -> str:
            at = bisect.bisect_right(starts, row) - 1
            return loaded[at].place(row - starts[at])

        return Rows(_stacked(frames, source.name), place)

    return Table(
        source.name,
        f"{first.format}, {counted(len(source.files), 'part')}",
        list(dict.fromkeys([*first.columns, *keys])),
        peek=lambda c: _stacked(gather(c, lambda part, stored: part.peek(stored)), source.name).head(SAMPLE_ROWS),
        fetch=fetch,
        headerless=first.headerless,
        decimal="either" if any(part.decimal for part, _ in parts) else None,
        marks="".join(mark for mark in ".," if any(mark in part.marks for part, _ in parts)),
        repeated=first.repeated,
        sha256=hashlib.sha256("".join(part.sha256 or "" for part, _ in parts).encode()).hexdigest(),
        notes=notes,
    )


def _partition(path: Path) -> dict[str, str | None]:
    """The columns that folders such as country=FR stand for."""
    pairs = (unquote(step).partition("=") for step in path.parts[:-1] if "=" in step)
    return {key: None if value == "__HIVE_DEFAULT_PARTITION__" else value for key, _, value in pairs}


def _stacked(frames: list[pl.DataFrame], name: str) -> pl.DataFrame:
    try:
        return pl.concat(frames, how="vertical_relaxed")
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{name}: its parts hold different types in one column.\nWrite them alike.") from error
