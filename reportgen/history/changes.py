"""What differs between an earlier build and this one: every cause, and the figures that moved."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from reportgen.common.hiding import hide
from reportgen.common.nested import flatten
from reportgen.common.wording import counted, decimals, figure, listed, named, shortened
from reportgen.history.entry import HistoryEntry, PastFile, PastRun
from reportgen.result import Change, Finding, Key, MetricValue, Result

_MOST_TOLD_IN_BRIEF = 2
"""Runs whose changed settings are spelled out."""


def run_changes(result: Result, then: HistoryEntry, now: HistoryEntry, runs: Iterable[str]) -> Iterator[Change]:
    for name in runs:
        if name not in now.places:
            yield Change(run=name, subject="run", message="is no longer in the report")
        elif name not in then.places:
            yield Change(run=name, subject="run", message="is back" if name in then.missing else "is new")
        else:
            yield from _causes(then.run(name), now.run(name))
            yield from _moves(result, then, now, name)


def shared_changes(then: HistoryEntry, now: HistoryEntry, unit: str) -> Iterator[str]:
    """Yield a sentence for each change that bears on every run."""
    yield from _set_and_config_changes(then, now, unit)
    if then.truth and now.truth and then.truth.sha256 != now.truth.sha256:
        yield f"The truth’s {_file_change(then.truth, now.truth)}."


def changes_in_brief(then: HistoryEntry, now: HistoryEntry, unit: str) -> Iterator[str]:
    """Yield a sentence for each cause of a step from one build to the next, with no hash and no path of a file."""
    yield from _set_and_config_changes(then, now, unit)
    staying = [run for run in now.places if run in then.places]
    altered = [run for run in staying if _has_other_settings(then.run(run), now.run(run))]
    altered.sort(key=lambda run: now.summary is None or run != now.summary.run)
    for run in altered[:_MOST_TOLD_IN_BRIEF]:
        changes = [*_key_changes(then.shown_params(run), now.shown_params(run))]
        changes += _setting_changes(then.run(run), now.run(run))
        yield f"“{run}”: {listed(changes, 3) or 'its settings are recorded differently'}."
    runs_by_news = {
        "Other settings for": altered[_MOST_TOLD_IN_BRIEF:],
        "New predictions for": [run for run in staying if now.run(run).sha256 not in (None, then.run(run).sha256)],
        "New:": [run for run in now.places if run not in then.places],
        "Gone:": [run for run in then.places if run not in now.places and run not in now.missing],
    }
    yield from (f"{news} {named(runs)}." for news, runs in runs_by_news.items() if runs)


def _has_other_settings(then: PastRun, now: PastRun) -> bool:
    return then.params != now.params or any(_setting_changes(then, now))


def _setting_changes(then: PastRun, now: PastRun) -> Iterable[str]:
    """Version 1 did not record a run's own keys."""
    return () if then.settings is None or now.settings is None else _key_changes(then.settings, now.settings)


def _set_and_config_changes(then: HistoryEntry, now: HistoryEntry, unit: str) -> Iterator[str]:
    if then.test_set != now.test_set:
        subject = "test sets are" if then.sets or now.sets else "test set is"
        yield f"The {subject} different: {_test_set_change(then, now, unit)}."
    if then.settings is not None and now.settings is not None:
        yield from (f"{change}." for change in _key_changes(then.settings, now.settings))


def test_set_changed(then: HistoryEntry, now: HistoryEntry, unit: str) -> Iterator[Finding]:
    if then.test_set != now.test_set:
        subject = "test sets have" if then.sets or now.sets else "test set has"
        yield Finding(
            level="warning",
            code="test-set-changed",
            message=f"The {subject} changed since the build of {then.day}: {_test_set_change(then, now, unit)}. "
            "A rise or fall since then may come from the data rather than from the models.",
        )


def unchanged_files(past: Sequence[HistoryEntry], now: HistoryEntry, runs: Iterable[str]) -> Iterator[str]:
    """Yield a sentence on the runs whose files are, byte for byte, those of an earlier day."""
    earlier = [build for build in past if build.day < now.day]
    runs_by_news: dict[str, list[str]] = defaultdict(list)
    for run in runs:
        digest = now.run(run).sha256 if run in now.places else None
        is_same = [bool(digest) and run in build.places and build.run(run).sha256 == digest for build in earlier]
        if any(is_same):
            first = last = max(at for at, same in enumerate(is_same) if same)
            while first and is_same[first - 1]:
                first -= 1
            news = "unchanged since" if last == len(earlier) - 1 else "the same file as on"
            runs_by_news[f"{news} {earlier[first].day}"].append(f"“{run}”")
    if told := [f"{listed(names, 3)} are {news}" for news, names in runs_by_news.items()]:
        yield f"The predictions of {'; those of '.join(told[:3])}."


def _test_set_change(then: HistoryEntry, now: HistoryEntry, unit: str) -> str:
    if then.sets or now.sets:
        return _sets_change(then.sets, now.sets)
    change = _rows_change(then, now, unit)
    if not then.class_rows or not now.class_rows:
        return change
    moved = [
        f"“{name}” from {then.class_rows.get(name, 0):,} to {now.class_rows.get(name, 0):,}"
        for name in then.class_rows | now.class_rows
        if then.class_rows.get(name, 0) != now.class_rows.get(name, 0)
    ]
    return f"{change}, with the {'rows' if unit == 'row' else 'cases'} of {listed(moved, 3)}" if moved else change


def _rows_change(then: HistoryEntry, now: HistoryEntry, unit: str) -> str:
    """Say what differs, as far as the digests tell. Those of two engines cannot be compared."""
    if not then.rows or not now.rows:
        if then.rows or now.rows:
            return "no run has predictions any more" if then.rows else "until now no run had predictions"
        return "the latest runs name another"
    if then.rows != now.rows:
        return f"it had {counted(then.rows, unit)}, and has {now.rows:,}"
    size = counted(now.rows, unit)
    has_other_engine = (then.settings or {}).get("engine") != (now.settings or {}).get("engine")
    if then.digests is None or now.digests is None or has_other_engine:
        return f"it still has {size}"
    if then.digests.truth == now.digests.truth:
        return f"it has the same {size} and truth, but other weights"
    if not then.digests.ids or not now.digests.ids:
        return f"it still has {size}, but another truth or order"
    if then.digests.ids == now.digests.ids:
        return f"it has the same {size}, but another truth for some"
    return f"it still has {size}, but other ids"


def _sets_change(then: Mapping[str, HistoryEntry], now: Mapping[str, HistoryEntry]) -> str:
    if not then or not now:
        return "there was only one" if now else "there is now only one"
    changes = []
    for name in {**then, **now}:
        if name not in then:
            changes.append(f"“{name}” is new")
        elif name not in now:
            changes.append(f"“{name}” is gone")
        elif then[name].test_set != now[name].test_set:
            changes.append(f"“{name}” has other rows or truth")
    return listed(changes, 3) or "they have other weights"


def _causes(then: PastRun, now: PastRun) -> Iterator[Change]:
    if then.settings is not None and (then.file is None) != (now.file is None):
        message = "it now has predictions" if now.file else "it no longer has predictions"
        yield Change(run=now.name, subject="file", message=message)
    elif then.sha256 != now.sha256 or then.file not in (None, now.file):
        files = (PastFile(name=run.file or "", sha256=run.sha256) for run in (then, now))
        yield Change(run=now.name, subject="file", message=f"its {_file_change(*files)}")
    for message in _setting_changes(then, now):
        yield Change(run=now.name, subject="setting", message=message)
    for message in _key_changes(flatten(hide(then.params)), flatten(hide(now.params))):
        yield Change(run=now.name, subject="param", message=message)


def _file_change(then: PastFile, now: PastFile) -> str:
    if then.sha256 == now.sha256:
        return f"file went from {then.name} to {now.name}" + (", with the same content" if now.sha256 else "")
    old, new = (f"SHA-256 {file.sha256[:8]}" if file.sha256 else "no hash" for file in (then, now))
    if then.name in ("", now.name):
        return f"file {now.name} has new content ({old} then, {new} now)"
    return f"file went from {then.name} ({old}) to {now.name} ({new})"


def _key_changes(then: Mapping[str, Any], now: Mapping[str, Any]) -> Iterator[str]:
    for key in {**then, **now}:
        if then.get(key) == now.get(key):
            continue
        old, new = (_written(side.get(key, "unset")) for side in (then, now))
        yield f"{key} has changed" if old == new else f"{key} went from {old} to {new}"


def _written(value: Any) -> str:
    return shortened(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False).replace('"', ""))


def _moves(result: Result, then: HistoryEntry, now: HistoryEntry, run: str) -> Iterator[Change]:
    """Yield the figures that moved on the leaderboard, and wherever a gate of the run has failed."""
    lookup = result.lookup
    shown = [
        lookup.key(run, metric, name) for name in result.featured or [""] for metric in result.appearance.leaderboard
    ]
    failed = [gate.key for gate in result.gates if gate.run == run and not gate.passed and not gate.test_set][:5]
    for key in dict.fromkeys([*failed, *shown]):
        if change := _visible_change(then.row(key), now.row(key)):
            message = f"{_label(result, key)} {change}"
            yield Change(run=run, subject="metric", positive=None if key in failed else key.positive, message=message)


def _label(result: Result, key: Key) -> str:
    return result.lookup.label(key.metric, key.positive) + (f" in “{key.slice}”" if key.slice else "")


def _visible_change(then: MetricValue | None, now: MetricValue | None) -> str | None:
    """Give None if the two are the same to the digits that their intervals support."""
    if then is None or now is None or then.value is None:
        return None
    places = decimals(then.value, then.low, then.high)
    if now.value is None:
        return f"went from {figure(then.value, places)} to undefined"
    places = max(places, decimals(now.value, now.low, now.high))
    old = figure(then.value, places)
    new = figure(now.value, places)
    return None if old == new else f"went from {old} to {new}"
