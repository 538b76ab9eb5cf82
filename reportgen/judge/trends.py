"""The history as the page shows it: trends, and what changed since the last build."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product

from reportgen.judge.history import HistoryEntry, entry_for
from reportgen.result import Change, Finding, History, Key, MetricValue, Result, TestSet, Trend
from reportgen.wording import counted, decimals, figure, shortened

MOST_POINTS = 12_000


def history_of(result: Result, past: Sequence[HistoryEntry]) -> History:
    """The latest builds, as many as keep the page and the results small."""
    metric, now = result.primary_metric, entry_for(result, 0, None)
    positives = list(dict.fromkeys(result.lookup.scope(metric, name) for name in result.featured)) or [None]
    builds = [*past, now][-max(30, MOST_POINTS // (len(positives) * len(result.runs))) :]
    trends = [_trend(Key(run.name, metric, positive), builds) for positive in positives for run in result.runs]
    return History(
        metric=metric,
        dates=[build.day for build in builds],
        passed=[build.passed for build in builds],
        new_test_set=[False, *(a.test_set != b.test_set for a, b in pairwise(builds))],
        trends=trends,
        changes=list(_changes(result, past[-1], now, positives)) if past else [],
    )


def _trend(key: Key, builds: Sequence[HistoryEntry]) -> Trend:
    rows = [build.row(key) for build in builds]
    points = [(row.value, row.low, row.high) if row else (None, None, None) for row in rows]
    value, low, high = ([x and float(f"{x:.5g}") for x in xs] for xs in zip(*points, strict=True))
    return Trend(run=key.run, positive=key.positive, value=value, low=low, high=high)


def test_set_changed(test_set: TestSet, last: HistoryEntry) -> Iterator[Finding]:
    if last.test_set != test_set.fingerprint:
        yield Finding(
            level="warning",
            code="test-set-changed",
            message=f"The test set has changed since the build of {last.day} (then "
            f"{counted(last.rows, test_set.unit)}, now {test_set.rows:,}). A rise or fall since "
            "then may come from the data rather than from the models.",
        )


def _changes(result: Result, last: HistoryEntry, now: HistoryEntry, positives: list[str | None]) -> Iterator[Change]:
    for name in [run.name for run in last.runs if run.name not in now.places]:
        yield Change(run=name, subject="run", message="is no longer in the report")
    for run in now.runs:
        if run.name not in last.places:
            yield Change(run=run.name, subject="run", message="is new")
            continue
        before = last.runs[last.places[run.name]]
        if before.sha256 != run.sha256:
            yield Change(run=run.name, subject="file", message="has a new prediction file")
        for key in before.params | run.params:
            if before.params.get(key) != run.params.get(key):
                old, new = (shortened(str(side.params.get(key, "unset"))) for side in (before, run))
                yield Change(run=run.name, subject="param", message=f"{key} went from {old} to {new}")
        for positive, metric in product(positives, result.appearance.leaderboard):
            number = result.lookup.key(run.name, metric, positive)
            if change := _visible_change(last.row(number), now.row(number)):
                message = f"{result.lookup.label(metric)} {change}"
                yield Change(run=run.name, subject="metric", positive=positive, message=message)


def _visible_change(then: MetricValue | None, now: MetricValue | None) -> str | None:
    """None if the two are the same to the digits that their intervals support."""
    if then is None or now is None or then.value is None or now.value is None:
        return None
    places = max(decimals(then.value, then.low, then.high), decimals(now.value, now.low, now.high))
    old, new = figure(then.value, places), figure(now.value, places)
    return None if old == new else f"went from {old} to {new}"
