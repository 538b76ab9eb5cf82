"""The history as the page shows it: trends, and what changed since the last build and since the gates' references."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise, takewhile

from reportgen.history.changes import changes_in_brief, run_changes, shared_changes
from reportgen.history.entry import HistoryEntry
from reportgen.metrics import Metric
from reportgen.result import History, Key, Result, SinceReference, Trend
from reportgen.result.model import Failing
from reportgen.result.rows import LOGGED

MOST_POINTS = 12_000
_FEWEST_BUILDS = 30
_MOST_CHANGES = 3


def history_of(
    result: Result,
    now: HistoryEntry,
    past: Sequence[HistoryEntry],
    references: Mapping[str, HistoryEntry],
    named: Sequence[str],
    primary: Metric,
) -> History:
    """Give the latest builds, as many as keep the page and the results small.

    `references` holds, by run, the build that its gates were set against. `named` are the metrics that the config names.
    """
    metric = result.primary_metric
    unit = result.test_set.unit
    runs = result.current_runs
    positives = list(dict.fromkeys(result.lookup.scope(metric, name) for name in result.featured)) or [None]
    logged = [name for name in dict.fromkeys(named) if name != metric and name.startswith(LOGGED)]
    # A past day counts by its last build, while all of today's are shown.
    earlier = [build for build, later in pairwise([*past, now]) if build.day != later.day or build.day == now.day]
    points_per_build = (len(positives) + len(logged)) * len(runs)
    builds = [*earlier, now][-max(_FEWEST_BUILDS, MOST_POINTS // points_per_build) :]
    older = {run: entry for run, entry in references.items() if past and _is_older(entry, past[-1], now)}
    keys = [Key(run.name, metric, positive) for positive in positives for run in runs]

    def is_comparable(build: HistoryEntry) -> bool:
        return not build.redefining_key(primary, result.config) and build.variants.get(metric) == now.variants.get(
            metric
        )

    comparable = [build if is_comparable(build) else None for build in builds]
    return History(
        metric=metric,
        dates=[build.day for build in builds],
        passed=[not _has_failed(build) for build in builds],
        new_test_set=[False, *(build.test_set != later.test_set for build, later in pairwise(builds))],
        trends=[_trend(key, comparable, older.get(key.run)) for key in keys],
        changes=list(run_changes(result, past[-1], now, {**past[-1].places, **now.places})) if past else [],
        shared_changes=list(shared_changes(past[-1], now, unit)) if past else [],
        references=list(_since_references(result, now, older)),
        logged={name: [_trend(Key(run.name, name), builds, None) for run in runs] for name in logged},
        failing=_failing(list({build.day: build for build in [*past, now]}.values()), unit),
    )


def _has_failed(build: HistoryEntry) -> bool:
    return not build.passed or bool(build.missing)


def _failing(nights: Sequence[HistoryEntry], unit: str) -> Failing | None:
    """`nights` has the last build of each day."""
    count = len(list(takewhile(_has_failed, reversed(nights))))
    if not count:
        return None
    first = nights[-count]
    last_good = nights[-count - 1] if count < len(nights) else None
    changes = list(changes_in_brief(last_good, first, unit))[:_MOST_CHANGES] if last_good else []
    return Failing(since=first.day, nights=count, follows_a_pass=last_good is not None, changes=changes)


def _is_older(reference: HistoryEntry, last: HistoryEntry, now: HistoryEntry) -> bool:
    return (reference.day, reference.build_id) not in [(last.day, last.build_id), (now.day, now.build_id)]


def _trend(key: Key, builds: Sequence[HistoryEntry | None], reference: HistoryEntry | None) -> Trend:
    rows = [build.row(key) if build else None for build in builds]
    points = [(row.value, row.low, row.high) if row else (None, None, None) for row in rows]
    value, low, high = (
        [number and float(f"{number:.5g}") for number in series] for series in zip(*points, strict=True)
    )
    row = reference and reference.row(key)
    then = (reference.day, row.value) if reference and row and row.value is not None else None
    return Trend(run=key.run, positive=key.positive, value=value, low=low, high=high, reference=then)


def _since_references(
    result: Result, now: HistoryEntry, references: Mapping[str, HistoryEntry]
) -> Iterator[SinceReference]:
    for then in {entry.file_name: entry for entry in references.values()}.values():
        runs = [run for run, entry in references.items() if entry.file_name == then.file_name]
        yield SinceReference(
            day=then.day,
            changes=list(run_changes(result, then, now, runs)),
            shared_changes=list(shared_changes(then, now, result.test_set.unit)),
        )
