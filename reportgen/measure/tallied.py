"""What is left of a test set once its rows are gone. Measuring needs nothing else, and never sees the task."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from reportgen.common.arrays import Array
from reportgen.config import KeyPath
from reportgen.errors import InputError
from reportgen.measure.class_views import ClassViews
from reportgen.measure.logged import RunLogs
from reportgen.measure.pairing import Field
from reportgen.measure.schedule import Schedule
from reportgen.metrics import Metric
from reportgen.read.table import joint_digest
from reportgen.result import Finding, Input, Key, RunInfo, Slice, TestSet
from reportgen.result.analyses import AnyAnalysis
from reportgen.sources.job import Job
from reportgen.sources.patterns import covering
from reportgen.statistics.classical import ClassicalTest
from reportgen.statistics.doubts import Span
from reportgen.tally import RunTally
from reportgen.tally.periods import SliceList

AbsentClasses = dict[tuple[KeyPath, str], InputError]
"""The classes that the config names and a test set lacks, by key and name, each with what to say if every set does."""


@dataclass(frozen=True)
class TalliedRun:
    """One run, with its repeats merged."""

    info: RunInfo
    tally: RunTally
    analyses: Sequence[AnyAnalysis]
    findings: Sequence[Finding]
    """What was noticed while its files were read."""
    logs: RunLogs
    listed_units: int
    """How many rows, queries or examples it could have been judged on."""
    unreadable: float
    """The share of its answers that could not be read and count as wrong, if they are many."""


class LoggedRun(NamedTuple):
    """A run that kept no predictions, with its repeats merged."""

    info: RunInfo
    logs: RunLogs


class LeadingMetrics(NamedTuple):
    """A task's choice of metrics, which the config may override."""

    primary: str
    """The metric that ranks the runs."""
    columns: Sequence[str]


@dataclass(frozen=True)
class AcrossRuns:
    """What a task learns from setting the runs side by side."""

    analyses: Sequence[AnyAnalysis] = ()
    classical_tests: Sequence[ClassicalTest] = ()
    """Exact tests, such as McNemar's, which take the jackknife's place where they apply."""
    unlike: Mapping[str, str] = field(default_factory=dict)
    """The runs whose numbers cannot be set against the others', each with the reason."""
    spans: Mapping[Key, Span] = field(default_factory=dict)
    """How far missing answers could move a number."""
    uncounted: Mapping[Key, float] = field(default_factory=dict)
    """Under a key of `spans`, the share of units that are left out there, which bears on every other metric."""
    findings: Sequence[Finding] = ()


class TrivialTally(NamedTuple):
    """A model that learns nothing."""

    name: str
    tally: RunTally
    metrics: Sequence[Metric]
    """Those that mean something for it."""


class SignSums(NamedTuple):
    """By period, the sums of something that a run's answers show without any truth."""

    run: str
    label: str
    is_share: bool
    total: Array
    squares: Array
    rows: Array


@dataclass(frozen=True, kw_only=True)
class TalliedPeriods:
    """What `time` adds. Each tally is cut by a Grid."""

    schedule: Schedule
    field: Field | None
    """None if no row has a truth yet."""
    slicings: Sequence[SliceList]
    own: Mapping[str, RunTally]
    """By run, on all of its rows."""
    pairs: Mapping[str, tuple[RunTally, RunTally]]
    """For each run that shares periods with the baseline: its own tally and the baseline's, on what they share."""
    apart: Sequence[RunInfo]
    signs: Sequence[SignSums]
    not_additive: Collection[str] = ()
    """The metrics whose figure for the earlier periods is exact only where the Grid pooled their rows."""


@dataclass(frozen=True, kw_only=True)
class TalliedSet:
    job: Job
    """As it was read: without the runs that are missing, and with whatever was assumed from the files."""
    test_set: TestSet
    runs: Sequence[TalliedRun]
    trivial: Sequence[TrivialTally]
    metrics: Sequence[Metric]
    leaderboard: LeadingMetrics | None
    """None if no run has predictions."""
    skill: Sequence[str]
    """The metrics on which any model that has learnt something beats a trivial one."""
    group_metrics: Sequence[str]
    """The metrics on which groups are compared, beside the primary one."""
    views: ClassViews
    absent_classes: AbsentClasses
    lumped: Sequence[Slice]
    """The rare slices that only gates look at."""
    mostly_unlabelled: Sequence[Slice]
    across_runs: AcrossRuns
    findings: Sequence[Finding]
    """What was noticed while the truth was read."""
    logged_runs: Sequence[LoggedRun] = ()
    called: str | None = None
    """What the test set is called, if it changed along the way."""
    periods: TalliedPeriods | None = None
    cases_against: str | None = None
    """In a sweep, the leader, against which single cases were set in place of the baseline."""

    @cached_property
    def every_run(self) -> list[TalliedRun | LoggedRun]:
        """Those with predictions and those without, in the config's order."""
        places = {name: place for place, name in enumerate(self.job.names)}
        runs: list[TalliedRun | LoggedRun] = [*self.runs, *self.logged_runs]
        return sorted(runs, key=lambda run: places[run.info.name])


def merge_inputs(inputs: Sequence[Input]) -> Input:
    """Describe the files of several repeats or test sets as one."""
    if len(inputs) == 1:
        return inputs[0]
    names = list(dict.fromkeys(read.name.rpartition(", repeat ")[0] or read.name for read in inputs))
    update = {
        "name": covering(names),
        "sha256": inputs[0].sha256 if len(names) == 1 else joint_digest([read.sha256 for read in inputs]),
        "rows": sum(read.rows for read in inputs),
        "notes": list(dict.fromkeys(note for read in inputs for note in read.notes)),
    }
    return inputs[0].model_copy(update=update)
