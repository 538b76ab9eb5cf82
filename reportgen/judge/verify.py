"""Whether a rerun reproduces stored results."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

from reportgen.result import Comparison, Differences, Input, MetricValue, Result
from reportgen.result.long_table import Row

_FIELDS = ("value", "difference", "low", "high", "p", "p_adjusted", "verdict")
_COUNTS = ("tp", "fp", "fn", "tn")
_NO_BEARING = ("output", "outputs", "email", "history", "page", "title", "description")


def verify(stored: Result, fresh: Result) -> Differences:
    """Numbers count as equal to nine digits, which allows for another processor or library version."""
    values = _row_differences((_within_rows(row, stored, fresh) for row in stored.metrics), fresh.metrics)
    comparisons = _row_differences(stored.comparisons, fresh.comparisons)
    inputs = (
        _set_differences(stored, fresh) if stored.test_sets or fresh.test_sets else _file_differences(stored, fresh)
    )
    keys = (key for key in stored.config | fresh.config if stored.config.get(key) != fresh.config.get(key))
    config = [f"the config's `{key}` has changed" for key in keys if key not in _NO_BEARING]
    return Differences([*inputs, *config], [*values, *comparisons])


def _within_rows(row: MetricValue, stored: Result, fresh: Result) -> MetricValue:
    """Earlier releases let the interval of a count pass the number of cases."""
    if row.metric not in _COUNTS or row.high is None:
        return row
    cases = sum(stored.lookup.value(*row.key._replace(metric=name)) or 0.0 for name in _COUNTS)
    now = fresh.lookup.row(*row.key)
    return replace(row, high=cases) if row.high > cases and now and _same(now.high, cases) else row


def _set_differences(stored: Result, fresh: Result) -> Iterator[str]:
    then, now = ({own.name: own.report for own in result.test_sets} for result in (stored, fresh))
    for name in then | now:
        if name in then and name in now:
            yield from (f"on “{name}”, {change}" for change in _file_differences(then[name], now[name]))
        else:
            yield f"the test set “{name}” is {'new' if name in now else 'gone'}"


def _file_differences(stored: Result, fresh: Result) -> Iterator[str]:
    def inputs(result: Result) -> dict[str, Input]:
        truth = {"the truth": result.test_set.input} if result.test_set.input else {}
        return truth | {f"“{run.name}”": run.input for run in result.runs}

    then, now = inputs(stored), inputs(fresh)
    for owner, file in (then | now).items():
        if owner not in then or owner not in now:
            yield f"{file.name} ({owner}) is {'new' if owner in now else 'gone'}"
        elif then[owner].sha256 != now[owner].sha256:
            yield f"{file.name} ({owner}) has changed"
    old, new = ({file.name: file.sha256 for run in own.runs for file in run.side_files} for own in (stored, fresh))
    for name in (name for name in old | new if old.get(name) != new.get(name)):
        yield f"{name} {'has changed' if name in old and name in new else 'is new' if name in new else 'is gone'}"
    if stored.test_set.fingerprint != fresh.test_set.fingerprint:
        yield "the test set has other rows, truth or weights"


def _row_differences(stored: Iterable[Row], fresh: Iterable[Row]) -> Iterator[str]:
    now = {row.key: row for row in fresh}
    for old in stored:
        name = f"{old.key} against “{old.against}”" if isinstance(old, Comparison) else str(old.key)
        new = now.get(old.key)
        if new is None or getattr(old, "against", None) != getattr(new, "against", None):
            yield f"{name} is gone"
        elif field := next((f for f in _FIELDS if not _same(getattr(old, f, None), getattr(new, f, None))), None):
            yield f"{name}: {field} was {getattr(old, field)}, and is {getattr(new, field)}"


def _same(a: object, b: object) -> bool:
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-12)
    return a == b
