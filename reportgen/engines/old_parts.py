"""Under `time`: leaving out the partitions that lie before the trend, so that they are never read."""

import re
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import date, timedelta
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np

from reportgen.common.periods import Calendar
from reportgen.config.time_keys import Time
from reportgen.engines import list_files, open_layout
from reportgen.errors import InputError
from reportgen.read.columns import search
from reportgen.read.layout import Layout
from reportgen.read.values.times import Times
from reportgen.sources.job import Job, RunSpec
from reportgen.sources.source import Source
from reportgen.stores.places import common_path
from reportgen.taskkit.task import Task

_WITH_MARKS = r"(20\d\d)(?:[-_/]|/month=)(\d\d?)(?:(?:[-_/]|/day=)(\d\d?))?"
_DATE = re.compile(rf"(?<!\d)(?:{_WITH_MARKS}|(20\d\d)(\d\d)(\d\d))(?!\d)")
_SLACK = timedelta(days=1)  # a partition's day may be that of another zone


class _Part(NamedTuple):
    """A file whose path names a day or a month."""

    path: str
    first_day: date
    last_day: date


def skip_old_parts(task: type[Task[Any, Any]], job: Job) -> Job:
    """Narrow each run's dated files to those that may hold rows of the window."""
    time = job.config.time
    if time is None:
        return job
    with ExitStack() as cleanup:
        layout = open_layout(job, task, cleanup)
        skipped: dict[object, frozenset[str]] = {}
        for run in job.runs:
            if run.source.has_predictions and run.source.identity not in skipped:
                parts = _dated(list_files(job, run.source, cleanup))
                skipped[run.source.identity] = _old_ones(time, layout, run, parts)
    sources = (_without(run.source, skipped.get(run.source.identity, frozenset())) for run in job.runs)
    return replace(job, runs=[replace(run, source=source) for run, source in zip(job.runs, sources, strict=True)])


def _dated(paths: Sequence[str]) -> list[_Part]:
    """Date each file by the last date in its path. Give none unless all have one."""
    parts = []
    for path in paths:
        for found in reversed(list(_DATE.finditer(unquote(path)))):
            year, month, *day = map(int, filter(None, found.groups()))
            with suppress(ValueError):
                first = date(year, month, *(day or [1]))
                last = first if day else (first + timedelta(days=31)).replace(day=1) - timedelta(days=1)
                parts.append(_Part(path, first, last))
                break
    return parts if len(parts) == len(paths) else []


def _old_ones(time: Time, layout: Layout[Any], run: RunSpec, parts: Sequence[_Part]) -> frozenset[str]:
    """A date in a path may be a model's or a cohort's. It is trusted only if the rows of two files bear it out."""
    calendar = time.calendar
    today = calendar.day_of(layout.job.as_of)
    past = sorted((part for part in parts if part.first_day <= today), key=lambda part: part.last_day)
    if len(past) < 2:
        return frozenset()
    start = calendar.first_day_of(calendar.period_of(calendar.tick_at(past[-1].first_day - _SLACK)) - time.span + 1)
    old = frozenset(part.path for part in past if part.last_day + _SLACK < start)
    kept = [part for part in past if part.path not in old]
    is_trusted = bool(old) and len(kept) > 1
    for witness in (kept[0], kept[-1]) if is_trusted else ():
        others = frozenset(part.path for part in parts) - {witness.path}
        is_trusted &= _ends_on_its_day(time, layout, run, witness, _without(run.source, others))
    return old if is_trusted else frozenset()


def _ends_on_its_day(time: Time, layout: Layout[Any], run: RunSpec, part: _Part, alone: Source) -> bool:
    days = Calendar("day", time.zone)
    try:
        table = layout.open_file(alone, run)
        column = search.lookup(table, time.column)
        times = table.distinct(column).drop_nulls() if column else None
        if times is None or not len(times):
            return False
        latest = np.max(Times(days, time.day_first).read(times, "time", table, lambda _: table.name).to_numpy())
    except InputError:  # reading it in earnest will say what is wrong
        return False
    return bool(days.tick_at(part.first_day - _SLACK) <= latest <= days.tick_at(part.last_day + _SLACK))


def _without(source: Source, skipped: frozenset[str]) -> Source:
    if not skipped:
        return source
    files = tuple(file for file in source.files if str(file) not in skipped)
    root = common_path(source.files) if source.files else None
    return replace(source, files=files, skipped=skipped, root=source.root or root)
