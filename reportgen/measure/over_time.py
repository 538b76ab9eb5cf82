"""What the tallies by period say, for the verdict and the gates to ask."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from reportgen.common.periods import in_words
from reportgen.measure.pairing import Pairing
from reportgen.measure.schedule import Schedule, has_far_fewer
from reportgen.measure.tallied import TalliedPeriods
from reportgen.metrics import Metric
from reportgen.result import Comparison, Key, MetricValue, Slice, TestSet
from reportgen.result.long_table import LongTable
from reportgen.statistics.course import Course
from reportgen.statistics.grid_view import GridView
from reportgen.statistics.leads import Leads, Pair
from reportgen.statistics.measure import measure
from reportgen.statistics.scope import Scope
from reportgen.tally import FEW_UNITS, RunTally
from reportgen.tally.periods import EARLIER, RECENT

Measured = tuple[LongTable[MetricValue], LongTable[Comparison]]


@dataclass(frozen=True)
class OverTime:
    tallied: TalliedPeriods
    test_set: TestSet
    definitions: Mapping[str, Metric]
    """Of the metrics that come from rows."""
    _courses: dict[tuple[str, str, str | None, bool], Course] = field(default_factory=dict)

    @property
    def schedule(self) -> Schedule:
        return self.tallied.schedule

    @property
    def pairings(self) -> Sequence[Pairing]:
        """Of the runs that share a period with the baseline."""
        return [each for each in self.tallied.field.pairings if each.is_common.any()] if self.tallied.field else []

    @cached_property
    def parts(self) -> dict[Slice | None, int]:
        """The place of the whole and of each slice in the views."""
        slices = [part for slicing in self.tallied.slicings for part in slicing.slices]
        return {part: place for place, part in enumerate([None, *slices])}

    @cached_property
    def own(self) -> dict[str, GridView]:
        return {run: self._view(tally) for run, tally in self.tallied.own.items()}

    @cached_property
    def pairs(self) -> dict[str, Pair]:
        views = {id(view.tally): view for view in self.own.values()}
        return {
            run: Pair(*(views.get(id(tally)) or self._view(tally) for tally in tallies))
            for run, tallies in self.tallied.pairs.items()
        }

    @cached_property
    def leads(self) -> Leads | None:
        """Among the runs that are ranked together."""
        field = self.tallied.field
        return Leads(self.pairs, self.parts, self.schedule.is_complete, field.ranked.periods) if field else None

    def course(self, key: Key) -> Course:
        """Follow a run's metric, in the whole alone or else in every slice too. `parts` says which entry is the key's."""
        name = (key.run, key.metric, key.positive, key.slice is None)
        if name not in self._courses:
            view = self.own[key.run] if key.slice else self.own[key.run].whole
            every = self.schedule.window.time.every
            self._courses[name] = Course(view, self.definitions[key.metric], key.positive, self.schedule.grid, every)
        return self._courses[name]

    def own_row(self, key: Key) -> MetricValue | None:
        """Give a number on all the recent rows that its run has. Give None if it has none there."""
        course = self.course(key) if key.run in self.own and key.slice in self.parts else None
        if course is None or not course.view.rows[self.parts[key.slice], RECENT]:
            return None
        value, low, high = (_or_none(level[self.parts[key.slice], RECENT]) for level in course.levels)
        reason = None if value is not None else course.view.scope(()).why_undefined("", course.metric)
        reason = reason and reason.replace("{positive}", f"“{key.positive}”")
        return MetricValue(key.run, key.positive, key.slice, key.metric, value, low, high, reason)

    def slices_of(self, run: str, with_those_just_gone: bool) -> list[Slice]:
        """List the slices in which a run has recent rows. One has just gone if it had many in as long a time before."""
        rows = self.own[run].rows
        just_before = rows[:, :EARLIER][:, self.schedule.latest_of(self.schedule.grid.is_earlier)].sum(axis=1)
        is_listed = (rows[:, RECENT] > 0) | (with_those_just_gone & (just_before >= FEW_UNITS))
        return [part for part, place in self.parts.items() if part and is_listed[place]]

    def is_ranked_on_its_own_rows(self, run: str, rows: int) -> bool:
        """Say whether the report's figures for a run, which rest on so many rows, are from all of its recent ones."""
        return rows == int(self.schedule.census.labelled(run)[self.schedule.is_recent].sum())

    def against_baseline(self, pairing: Pairing, metrics: Sequence[Metric], positives: Sequence[str]) -> Measured:
        """Measure a run and the baseline on what they share."""
        assert self.tallied.field is not None
        baseline = self.tallied.field.baseline
        pair = self.pairs[pairing.run]
        scope = Scope(
            self.test_set.model_copy(update={"mode": "common" if pairing.is_paired else "separate"}),
            {baseline: pair.baseline.as_whole(RECENT), pairing.run: pair.run.as_whole(RECENT)},
            positives,
            over_periods=Leads({pairing.run: pair}, self.parts, self.schedule.is_complete, pairing.is_compared),
        )
        return measure(scope, metrics, baseline)

    def of_runs_apart(self, scope: Scope) -> Iterator[Measured]:
        """Measure the runs that have recent rows and are not ranked, each on what it shares with the baseline."""
        metrics = list(self.definitions.values())
        pairings = {each.run: each for each in self.pairings if each.is_compared[self.schedule.is_recent].any()}
        for run in (info.name for info in self.tallied.apart if info.rows):
            if run in pairings and scope.intervals:
                values, comparisons = self.against_baseline(pairings[run], metrics, scope.positives)
                yield LongTable.of(MetricValue, [row for row in values if row.run == run]), comparisons
            else:
                alone = replace(scope, runs={run: self.own[run].as_whole(RECENT)}, classical=(), over_periods=None)
                yield measure(alone, metrics, run)

    def last_period_of_stopped(self, runs: Sequence[str]) -> dict[str, str | None]:
        """Find the runs that have stopped while others go on. One with no row in the window has no last period."""
        schedule = self.schedule
        if schedule.halt and schedule.halt.cause == "rows stopped":
            return {}
        rows = {run: schedule.census.rows(run) for run in runs}
        return {
            run: next(reversed(schedule.window.named(by_period > 0)), None)
            for run, by_period in rows.items()
            if schedule.has_stopped(by_period)
        }

    def doubts(self, runs: Sequence[str]) -> Iterator[tuple[str, str]]:
        """Yield each run whose figures may not be about now, with a clause that says why."""
        schedule = self.schedule
        census = schedule.census
        every = schedule.window.time.every
        stopped = self.last_period_of_stopped(runs)
        usual_share = census.labelled()[schedule.is_recent].sum() / max(census.rows()[schedule.is_recent].sum(), 1)
        for run in runs:
            labelled, rows = (int(count(run)[schedule.is_recent].sum()) for count in (census.labelled, census.rows))
            if schedule.halt:
                yield run, "the report is not about now"
            elif run in stopped:
                last = stopped[run]
                when = f" after {in_words(last, every, schedule.window.as_of.year)}" if last else ""
                yield (
                    run,
                    f"its rows have stopped{when}. If it is retired, name the runs to judge with the gate’s `run`",
                )
            elif not rows:
                yield run, f"it has no rows in the recent complete {every}s"
            elif not labelled or has_far_fewer(labelled, rows, usual_share):
                yield run, f"only {labelled:,} of its {rows:,} recent rows have a truth, far fewer than of the others"

    def _view(self, tally: RunTally) -> GridView:
        sizes = [len(slicing.slices) for slicing in self.tallied.slicings]
        return GridView(self.test_set, tally, self.schedule.grid.places(sizes))


def _or_none(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
