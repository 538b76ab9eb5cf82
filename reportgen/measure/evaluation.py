"""Everything that was measured: what the verdict, the findings and the gates are drawn from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from reportgen.common.wording import decimals, places_to_show, with_unit
from reportgen.measure.class_views import GatedClasses
from reportgen.measure.over_time import OverTime
from reportgen.metrics import Metric
from reportgen.result import (
    Assumption,
    Comparison,
    Effect,
    Finding,
    Gap,
    Key,
    Lookup,
    MetricValue,
    RepeatValues,
    RunInfo,
    Slice,
    Standing,
    TestSet,
    Trivial,
)
from reportgen.result.analyses import AnyAnalysis
from reportgen.result.long_table import LongTable
from reportgen.result.model import measured_baseline
from reportgen.result.timeline import PeriodValue, Timeline
from reportgen.sources.lineup import Lineup
from reportgen.statistics.doubts import Doubts
from reportgen.statistics.scope import Scope
from reportgen.statistics.single import Single
from reportgen.tally import RunTally


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """What one test set and the mean over several both have. No field has a default, so each kind must fill in all."""

    lineup: Lineup
    test_set: TestSet
    infos: Mapping[str, RunInfo]
    """By run. In a mean, this includes the runs that lack a test set."""
    tallies: Mapping[str, RunTally]
    """By run, for those that have predictions; in a mean, on every test set."""
    runs: list[str]
    """Those that have figures, whether measured or logged."""
    earlier: Mapping[str, "SetEvaluation"]
    """By name, the test sets that came before this one, each with its own runs."""
    baseline: str
    cases_against: str | None
    """In a sweep, the leader, against which single cases were set in place of the baseline."""
    positives: list[str]
    featured: list[str]
    """The positive classes that get a verdict of their own."""
    gated: GatedClasses
    definitions: Mapping[str, Metric]
    primary: str
    leaderboard: Sequence[str]
    """The metrics that stand beside the primary one, unless `page.metrics` names others."""
    metrics: LongTable[MetricValue]
    comparisons: LongTable[Comparison]
    repeats: Sequence[RepeatValues]
    trivial: list[Trivial]
    lookup: Lookup
    """It finds a row of `metrics`, `comparisons` or `trivial`."""
    standings: list[Standing]
    effects: list[Effect]
    analyses: list[AnyAnalysis]
    unreadable: Mapping[str, float]
    """For the runs with many answers that could not be read, their share."""
    doubts: Doubts
    findings: Sequence[Finding]
    """What was noticed while reading and measuring."""
    assumptions: Sequence[Assumption]
    scope: Scope
    """It estimates and contrasts any metric on the whole test set."""
    over_time: OverTime | None
    timeline: Timeline | None
    """Both are None without `time`."""

    @property
    def sets(self) -> Mapping[str, "SetEvaluation"]:
        """The test sets by name, if this is their mean; and otherwise none."""
        return {}

    @cached_property
    def measured(self) -> Self:
        """This evaluation as a task sees it, with only the runs that have predictions."""
        if len(self.tallies) == len(self.runs):
            return self
        return replace(
            self,
            runs=list(self.tallies),
            infos={run: self.infos[run] for run in self.tallies},
            baseline=measured_baseline(self.baseline, self.tallies),
        )

    @property
    def every_info(self) -> list[RunInfo]:
        """The runs of this test set and of earlier ones, in the config's order."""
        infos = {run: info for evaluation in (*self.earlier.values(), self) for run, info in evaluation.infos.items()}
        infos |= {info.name: info for info in self.over_time.tallied.apart} if self.over_time else {}
        return [infos[run] for run in self.lineup.names if run in infos]

    def home_of(self, run: str) -> "Evaluation":
        """Give the evaluation of the test set that the run was tested on."""
        return next((earlier for earlier in self.earlier.values() if run in earlier.infos), self)

    def trainings(self, run: str) -> int:
        return len(self.infos[run].trainings) or 1

    @property
    def classes(self) -> list[str]:
        return [info.name for info in self.test_set.classes]

    @property
    def positive(self) -> str | None:
        return next(iter(self.positives), None)

    @property
    def ranks_by_logged(self) -> bool:
        return self.definitions[self.primary].is_logged

    @property
    def is_sweep(self) -> bool:
        return self.lineup.is_sweep

    @property
    def matched(self) -> bool:
        """Whether repeats with one label belong together."""
        return self.scope.matched

    def as_one_set(self) -> "SetEvaluation":
        """Return this evaluation, for a question that a mean is never asked, such as one about slices."""
        assert isinstance(self, SetEvaluation)
        return self

    def standing(self, positive: str | None) -> Standing | None:
        scope = self.lookup.scope(self.primary, positive)
        return next((standing for standing in self.standings if standing.positive == scope), None)

    def values(self, runs: Sequence[str | None], metric: str, positive: str | None = None) -> list[float | None]:
        """Give each run's value, with None where it is undefined or there is no run."""
        return [self.lookup.value(run, metric, positive) if run else None for run in runs]

    def shown(self, run: str, metric: str, positive: str | None = None) -> str:
        """Write a value with its unit, and with the digits that its interval supports."""
        row = self.lookup.row(run, metric, positive)
        if row is None or row.value is None:
            return "undefined"
        info = self.lookup.info[metric]
        places = None if info.is_logged else places_to_show(row.value, decimals(row.value, row.low, row.high))
        return with_unit(row.value, info.unit, places)


@dataclass(frozen=True, kw_only=True)
class SetEvaluation(Evaluation):
    """Only a single test set has slices and groups, and sums that a check can look into."""

    watched: Sequence[str]
    """The metrics that the leaderboard shows or a gate names."""
    skill: Sequence[str]
    """The metrics on which any model that has learnt something beats a trivial one."""
    lumped: Sequence[Slice]
    """The rare slices that only gates look at."""
    references: Mapping[str, Slice]
    """By column, the group that the others are set against."""
    gaps: Sequence[Gap]
    widest_gaps: Sequence[Gap]
    periods: Sequence[PeriodValue]

    def single(self, key: Key) -> Single:
        """Give one number with its sums, for the questions that gates and findings ask of it."""
        tally = self.tallies[key.run].of_slice(key.slice)
        return Single(self.test_set, self.definitions[key.metric], key.positive, tally, self.matched)


@dataclass(frozen=True, kw_only=True)
class MeanEvaluation(Evaluation):
    """The mean over several test sets, for the runs that have them all."""

    by_set: Mapping[str, SetEvaluation]
    weights: Sequence[float]
    """Each set's share of the mean."""

    @property
    def sets(self) -> Mapping[str, SetEvaluation]:
        return self.by_set


def sets_lacked(infos: Mapping[str, RunInfo], sets: Mapping[str, SetEvaluation]) -> dict[str, list[str]]:
    """List, for each run that lacks some test sets, their names."""
    by_run = {run: [name for name, of_set in sets.items() if run not in of_set.infos] for run in infos}
    return {run: names for run, names in by_run.items() if names}
