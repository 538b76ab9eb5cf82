"""The history folder: one small immutable file per build."""

from collections.abc import Iterable
from datetime import date, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Final, Literal

from pydantic import ValidationError

from reportgen.errors import InputError
from reportgen.result import Finding, Key, MetricValue, Result
from reportgen.result.rows import Record
from reportgen.result.stored import NewerFormat, read_versioned

HISTORY_VERSION: Final = 1

Measured = tuple[float | None, float | None, float | None]
"""A value and the two ends of its interval."""


class PastRun(Record):
    name: str
    sha256: str | None
    params: dict[str, Any]


class HistoryEntry(Record):
    format_version: Literal[1] = HISTORY_VERSION
    built: datetime
    sequence: int
    """How many builds the folder already held for that day."""
    build_id: str
    title: str
    headline: str
    passed: bool
    test_set: str
    rows: int
    report: str | None
    """The page's path, relative to the history folder."""
    runs: list[PastRun]
    metrics: dict[str, tuple[Measured, ...]]
    """Under each `series_name`, an entry per run."""

    @property
    def day(self) -> date:
        return self.built.date()

    @property
    def file_name(self) -> str:
        return f"{self.day}-{self.build_id}.json"

    @cached_property
    def places(self) -> dict[str, int]:
        return {run.name: at for at, run in enumerate(self.runs)}

    def row(self, key: Key) -> MetricValue | None:
        series, at = self.metrics.get(series_name(key)), self.places.get(key.run)
        if series is None or at is None:
            return None
        value, low, high = series[at]
        return MetricValue(**key._asdict(), value=value, low=low, high=high)


def series_name(key: Key) -> str:
    """The key without its run, as history files spell it."""
    positive = [] if key.positive is None and key.slice is None else [key.positive or ""]
    return "\t".join([key.metric, *positive, *((key.slice.column, key.slice.value) if key.slice else ())])


def read_history(folder: Path) -> tuple[list[HistoryEntry], list[Finding]]:
    """The builds, oldest first, and a warning for each file that could not be read."""
    entries, findings = [], []
    try:
        files = sorted(path for path in folder.iterdir() if path.match("[0-9]*.json")) if folder.exists() else []
    except OSError as error:
        raise InputError(f"{folder}: cannot read this history folder ({error.strerror}).\nCheck `history`.") from error
    for file in files:
        name = f"{folder.name}/{file.name}"
        try:
            entry = HistoryEntry.model_validate(read_versioned(file, name, HISTORY_VERSION))
            if any(len(series) != len(entry.runs) for series in entry.metrics.values()):
                raise InputError(name)
            entries.append(entry)
        except NewerFormat as error:
            message = f"{' '.join(str(error).split())} Until then it is left out of the history."
            findings.append(Finding(level="warning", code="newer-history", message=message))
        except (InputError, ValidationError):
            message = f"The history file {name} is damaged. It was skipped and left in place; restore or delete it."
            findings.append(Finding(level="warning", code="damaged-history", message=message))
    entries.sort(key=lambda entry: (entry.day, entry.sequence, entry.built.timestamp(), entry.build_id))
    return entries, findings


def earlier(entries: Iterable[HistoryEntry], day: date, build_id: str) -> list[HistoryEntry]:
    """The builds before this one. A rebuild sees what the first build of the same inputs saw."""
    found = []
    for entry in entries:
        if entry.day > day or (entry.day == day and entry.build_id == build_id):
            break
        found.append(entry)
    return found


def entry_for(result: Result, sequence: int, report: str | None) -> HistoryEntry:
    """Kept: the featured classes' metrics, the primary metric in every slice, and whatever a gate watches."""
    gated = {series_name(gate.key) for gate in result.gates}
    featured = {None, *result.featured}
    metrics: dict[str, list[Measured]] = {}
    for row in result.metrics:
        usual = row.positive in featured and (row.slice is None or row.metric == result.primary_metric)
        if usual or series_name(row.key) in gated:
            low, high = (None if end is None else float(f"{end:.6g}") for end in (row.low, row.high))
            metrics.setdefault(series_name(row.key), []).append((row.value, low, high))
    return HistoryEntry(
        built=result.built,
        sequence=sequence,
        build_id=result.build_id,
        title=result.title,
        headline=result.verdicts[0].headline,
        passed=result.passed,
        test_set=result.test_set.fingerprint,
        rows=result.test_set.rows,
        report=report,
        runs=[PastRun(name=run.name, sha256=run.input.sha256, params=run.params) for run in result.runs],
        metrics={key: tuple(series) for key, series in metrics.items()},
    )
