"""What `against: previous` compares with. It follows from the stored numbers and tonight's gate, and nothing else."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

from reportgen.common.wording import counted
from reportgen.config import Gate
from reportgen.history import HistoryEntry, Past
from reportgen.history.entry import series_name
from reportgen.judge.gates.checks import clearly_apart, is_short, worst_of
from reportgen.metrics import Metric
from reportgen.read.columns.names import plain
from reportgen.result import Key, MetricValue
from reportgen.statistics.doubts import Span

_ROLES = ("weight", "group", "fold")
_OTHER_SCALE = 3


class Reading(NamedTuple):
    """One number of one build, which was not in doubt."""

    build: HistoryEntry
    row: MetricValue
    value: float
    worst: float
    """Were its missing scores all to go against it."""
    is_accepted: bool = False


class References(NamedTuple):
    standard: Reading
    """The latest accepted build, or a later one that was clearly better."""
    last_good: Reading
    """The latest night that met the limit against both references as they then stood."""
    unread: list[str]
    """The history files that cannot be read, and might hold a better reference."""


@dataclass(frozen=True)
class ReferenceFinder:
    """Follows one number through the history."""

    gate: Gate
    key: Key
    metric: Metric
    tonight: HistoryEntry
    config: Mapping[str, Any]
    """Tonight's, as it is recorded."""

    def find(self, past: Past) -> References | None:
        """Replay the nights since the run was last accepted. Return None if there is no build to start from."""
        builds = past.builds
        start = self._place_of_acceptance(builds)
        if start is None or (accepted := self._read(builds[start])) is None:
            return None
        standard = last_good = accepted._replace(is_accepted=True)
        last_of_day = {build.day: build for build in builds[start + 1 :] if build.day < self.tonight.day}
        for night in filter(None, map(self._read, last_of_day.values())):
            if self.why_not_comparable(standard.build, night.build) or self.why_other_scale(standard, night.value):
                continue
            if self._meets_the_limit(night, standard) and self._meets_the_limit(night, last_good):
                last_good = night
            if night.build.day > accepted.build.day and self._is_clearly_better(night, standard):
                standard = night
        since = str(accepted.build.day)
        unread = [name for name in past.unread if name[:10] >= since and name not in accepted.build.overrules]
        return References(standard, last_good, unread)

    def why_not_comparable(self, standard: HistoryEntry, build: HistoryEntry) -> str | None:
        """Say why a build's number cannot be set against the standard's, if it cannot."""
        since = f"since the build of {standard.day}"
        if key := standard.redefining_key(self.metric, self.config) or build.redefining_key(self.metric, self.config):
            return f"`{key}` has changed {since}"
        before, after = (entry.variants.get(self.metric.name) for entry in (standard, build))
        if before and after and before != after:
            return f"it rests on {after}, and in the build of {standard.day} on {before}"
        if reason := _why_read_otherwise(standard, build, self.key) or why_fewer_repeats(standard, build, self.key.run):
            return reason
        if standard.test_set_of(self.key.run) == build.test_set_of(self.key.run):
            return None
        if not self.gate.across_test_sets:
            return f"the test set has changed {since}, and `across_test_sets` is false"
        if standard.sets.keys() != build.sets.keys():
            return f"the list of test sets has changed {since}"
        for then, now in [(standard, build), *((standard.sets[name], build.sets[name]) for name in build.sets)]:
            if self.metric.is_total and now.rows != then.rows:
                return f"it is a total, and a test set has gone from {then.rows:,} to {now.rows:,} cases {since}"
            if 2 * now.rows < then.rows:
                return f"a test set has shrunk from {then.rows:,} to {now.rows:,} {since}"
        return None

    def why_other_scale(self, standard: Reading, value: float) -> str | None:
        """Say so if a mean of scores was a share and is now in points, or the other way round."""
        smaller, larger = sorted([standard.value, value])
        if self.key.metric == "mean" and 0 < smaller <= 1 < larger and larger > _OTHER_SCALE * smaller:
            return f"its scores seem to be on another scale than on {standard.build.day}"
        return None

    def can_be_accepted(self, row: MetricValue, worst: float) -> bool:
        """Say whether missing scores could move a number by no more than the limit allows, or than chance does."""
        return abs((row.value or 0.0) - worst) <= max(self.gate.max_drop or 0.0, row.margin_of_error)

    def _place_of_acceptance(self, builds: Sequence[HistoryEntry]) -> int | None:
        first_eligible = 0
        for at, build in reversed(list(enumerate(builds))):
            if self.key.run in build.places and build.accepts(self.key.run):
                if build.row(self.key) is None:  # an older standard may be one that this build was meant to replace
                    first_eligible = at
                    break
                if self._is_fit_to_start(build):
                    return at
        if self.gate.if_not_judged == "fail":
            return None
        earlier = (at for at in range(first_eligible, len(builds)) if not self._is_tonight(builds[at]))
        return next((at for at in earlier if self._is_fit_to_start(builds[at])), None)

    def _is_tonight(self, build: HistoryEntry) -> bool:
        return (build.day, build.build_id) == (self.tonight.day, self.tonight.build_id)

    def _is_fit_to_start(self, build: HistoryEntry) -> bool:
        reading = self._read(build)
        return reading is not None and self.can_be_accepted(reading.row, reading.worst)

    def _read(self, build: HistoryEntry) -> Reading | None:
        """Return None if the build lacks the number, or it was in doubt."""
        row = build.row(self.key)
        if row is None or row.value is None or self.key.metric in build.run(self.key.run).doubted:
            return None
        lowest, highest = build.run(self.key.run).spans.get(series_name(self.key), (row.value, row.value))
        span = Span(-math.inf if lowest is None else lowest, math.inf if highest is None else highest)
        return Reading(build, row, row.value, worst_of(self.metric, row.value, span))

    def _meets_the_limit(self, night: Reading, reference: Reading) -> bool:
        drop = self.metric.merit(reference.value) - self.metric.merit(night.worst)
        return not is_short((self.gate.max_drop or 0.0) - drop, night.value)

    def _is_clearly_better(self, night: Reading, standard: Reading) -> bool:
        """Go by the two intervals. Where there are none, a gain counts if it is larger than the limit."""
        gain = self.metric.merit(night.worst) - self.metric.merit(standard.value)
        if night.row.low is None or standard.row.low is None:
            return gain > (self.gate.max_drop or 0.0)
        return gain > 0 and clearly_apart(night.row, standard.row, gain)


def why_fewer_repeats(standard: HistoryEntry, build: HistoryEntry, run: str) -> str | None:
    then = standard.run(run).trainings
    now = build.run(run).trainings
    return f"it has {counted(now, 'training')}, and had {then:,} on {standard.day}" if now < then else None


def latest_accepted(past: Past, run: str) -> HistoryEntry | None:
    return next((build for build in reversed(past.builds) if run in build.places and build.accepts(run)), None)


def expected_runs(past: Past, gate: Gate) -> dict[str, date]:
    """List the runs that have a standard and whose absence nobody has accepted, each with the day it was last seen."""
    have_a_standard: set[str] = set()
    last_seen: dict[str, date] = {}
    for build in past.builds:
        last_seen = {run: day for run, day in last_seen.items() if not build.accepts(run)}
        have_a_standard.update(run for run in build.places if build.accepts(run) or gate.if_not_judged == "pass")
        last_seen |= {run: build.day for run in build.places if run in have_a_standard}
    return last_seen


def _why_read_otherwise(standard: HistoryEntry, build: HistoryEntry, key: Key) -> str | None:
    """Say which column has changed its role, in any test set."""
    for name in standard.sets.keys() & build.sets.keys():
        if reason := _why_read_otherwise(standard.sets[name], build.sets[name], key):
            return reason
    if key.run not in standard.places or key.run not in build.places:
        return None
    if standard.settings is None:  # version 1 stored no columns, but its fingerprint shows that it had no weights
        gained_weights = build.digests and standard.test_set == build.digests.truth != build.test_set
        return f"the rows were not weighted on {standard.day}" if gained_weights else None
    for role in (*_ROLES, "score") if key.metric == "mean" else _ROLES:
        then, now = (entry.setting(key.run, f"columns.{role}") for entry in (standard, build))
        if plain(then or "") != plain(now or ""):
            was, is_now = (f"“{column}”" if column else "none" for column in (then, now))
            return f"the {role} column is {is_now}, and was {was} on {standard.day}"
    return None
