"""A folder or glob of parts, read as one table."""

import bisect
import contextlib
import posixpath
from collections.abc import Callable, Collection, Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import polars as pl

from reportgen.common.wording import counted, listed, quoted
from reportgen.errors import InputError
from reportgen.read.table import SAMPLE_ROWS, Loaded, NoRows, Table, joint_digest, no_rows
from reportgen.sources.source import FOLD, Source
from reportgen.stores.places import common_path
from reportgen.stores.remote_path import RemotePath
from reportgen.stores.session import each_at_once


class _Part(NamedTuple):
    table: Table
    keys: dict[str, str | None]
    """The columns that its folders stand for."""

    def stored(self, columns: Sequence[str]) -> list[str]:
        """Return those of the columns that the file holds; at least one, which gives the number of rows."""
        return [column for column in columns if column in self.table.columns] or self.table.columns[:1]

    def completed(self, frame: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
        keys = (pl.lit(value, pl.String).alias(key) for key, value in self.keys.items() if key not in frame.columns)
        return frame.with_columns(keys)[list(columns)]


def read(source: Source, open_part: Callable[[Path, str], Table]) -> Table:
    parts = _opened(source, open_part)
    empty = len(source.files) - len(parts)
    notes = [f"Left out: {counted(empty, 'empty part')}."] if empty else []
    if source.skipped:
        notes.append(f"Not read: {counted(len(source.skipped), 'part')} from before the trend.")
    return _as_one(source, parts, notes)


def of_folds(source: Source, open_fold: Callable[[Source], Table]) -> Table:
    return _as_one(source, [_Part(open_fold(fold), {FOLD: label}) for label, fold in source.folds.items()], [])


def _as_one(source: Source, parts: Sequence[_Part], notes: Sequence[str]) -> Table:
    first = parts[0].table
    tables = [part.table for part in parts]
    _refuse_other_columns(parts)
    are_remote = any(isinstance(file, RemotePath) for file in source.files)

    def peek(columns: Sequence[str]) -> pl.DataFrame:
        frames = each_at_once(
            lambda part: part.completed(part.table.peek(part.stored(columns)), columns), parts, are_remote
        )
        return _stacked(frames, source.name).head(SAMPLE_ROWS)

    def fetch(columns: Sequence[str], numeric: Collection[str]) -> Loaded:
        loaded = each_at_once(lambda part: part.table.fetch(part.stored(columns), numeric), parts, are_remote)
        starts = [0, *accumulate(rows.frame.height for rows in loaded)]

        def place(row: int) -> str:
            at = bisect.bisect_right(starts, row) - 1
            return loaded[at].place(row - starts[at])

        frames = [part.completed(rows.frame, columns) for part, rows in zip(parts, loaded, strict=True)]
        left_out = tuple(note for rows in loaded for note in rows.notes)
        findings = tuple(finding for rows in loaded for finding in rows.findings)
        return Loaded(_stacked(frames, source.name), place, left_out, findings)

    return Table(
        source.name,
        f"{first.format}, {counted(len(source.files) or len(parts), 'part')}",
        list(dict.fromkeys([*first.columns, *parts[0].keys])),
        peek,
        fetch,
        headerless=first.headerless,
        may_have_header=first.may_have_header,
        by_column=first.by_column,
        decimal="either" if any(table.decimal for table in tables) else None,
        marks="".join(mark for mark in ".," if any(mark in table.marks for table in tables)),
        repeated=frozenset().union(*(table.repeated for table in tables)),
        sha256=joint_digest([table.sha256 for table in tables]),
        notes=list(dict.fromkeys([*notes, *(note for table in tables for note in table.notes)])),
        findings=[finding for table in tables for finding in table.findings],
    )


def _opened(source: Source, open_part: Callable[[Path, str], Table]) -> list[_Part]:
    """Open the parts that hold rows."""
    root = source.root or common_path(source.files)
    parts = []
    for path in source.files:
        inner = path.relative_to(root)
        with contextlib.suppress(NoRows):  # a job writes a part even for a partition that holds nothing
            name = posixpath.join(source.folder_name, inner.as_posix())
            parts.append(_Part(open_part(path, name), _partition(inner)))
    if not parts:
        raise no_rows(source.name)
    return parts


def _refuse_other_columns(parts: Sequence[_Part]) -> None:
    first = parts[0]
    for table, keys in parts:
        if odd := {*table.columns, *keys} ^ {*first.table.columns, *first.keys}:
            raise InputError(
                f"{table.name}: its columns differ from those of {first.table.name} in "
                f"{listed(map(quoted, sorted(odd)))}.\n"
                "Keep only parts of one table here. For a run per file, use `each` instead of `predictions`."
            )


def _partition(path: Path) -> dict[str, str | None]:
    """Return the columns that folders such as country=FR stand for."""
    pairs = (unquote(step).partition("=") for step in path.parts[:-1] if "=" in step)
    return {key: None if value == "__HIVE_DEFAULT_PARTITION__" else value for key, _, value in pairs}


def _stacked(frames: list[pl.DataFrame], name: str) -> pl.DataFrame:
    try:
        return pl.concat(frames, how="vertical_relaxed")
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{name}: its parts hold different types in one column.\nWrite them alike.") from error
