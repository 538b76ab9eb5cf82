"""What a task declares, and what an engine hands it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any, ClassVar, Generic, TypeVar, cast

import polars as pl

from reportgen.arrays import Array
from reportgen.config import Config, Job, Options, RunSpec
from reportgen.judge.evaluation import Evaluation, GatedClasses
from reportgen.read.layout import C, Layout, NumberLayout, RunFile
from reportgen.read.values.classes import Classes
from reportgen.result import ClassInfo, Digests, Finding, Input
from reportgen.result.analyses import AnyAnalysis
from reportgen.statistics.classical import ClassicalTest
from reportgen.tally import Metric, Rows, RunTally, Sums, Units


@dataclass(frozen=True)
class TruthRows:
    """The test set, before any run is put beside it."""

    rows: Rows[pl.DataFrame]
    """With the one column `truth`."""
    name: str
    classes: Classes
    digests: Digests
    weighted: bool
    input: Input | None
    findings: list[Finding]


@dataclass(frozen=True)
class AlignedRun(Generic[C]):
    spec: RunSpec
    file: RunFile[C]
    rows: Rows[pl.DataFrame]
    """With `truth`, and a column for each of the layout's fields."""
    schema: pl.Schema
    """Of those fields."""
    row_name: Callable[[int], str] = str
    """Of a place among the collected rows."""


@dataclass(frozen=True)
class RunSummary:
    """What stays of a run, or of one of its repeats, when its rows are gone."""

    tally: RunTally
    analyses: Sequence[AnyAnalysis] = ()
    by_role: Mapping[str, str | None] = field(default_factory=dict)
    """The roles that only the rows could settle."""
    unreadable: float = 0.0
    """The share of its answers that could not be read and count as wrong, if they are many."""


@dataclass(frozen=True)
class AcrossRuns:
    """What takes every run to work out."""

    primary: str
    """The metric that ranks the runs unless the config names one."""
    leaderboard: Sequence[str]
    trivial: Mapping[str, RunTally] = field(default_factory=dict)
    """Models that learn nothing, by name."""
    analyses: Sequence[AnyAnalysis] = ()
    classical_tests: Sequence[ClassicalTest] = ()


@dataclass(frozen=True)
class ClassViews:
    """For a task with classes: from which of them the runs are seen."""

    infos: list[ClassInfo] = field(default_factory=list)
    positives: list[str] = field(default_factory=list)
    featured: list[str] = field(default_factory=list)
    """Those that get curves and a verdict of their own."""
    sliced: list[str] = field(default_factory=list)
    gated: GatedClasses = field(default_factory=GatedClasses)


TOP_SECTIONS = ("leaderboard", "repeats", "effects", "tradeoff", "training")
"""The leaderboard, and what an experiment asks."""

R = TypeVar("R", bound=RunSummary)


class Task(Generic[C, R]):
    """A task has no loop over runs, no threads and no files. It needs only `metrics_for` and `sums`."""

    options: ClassVar[Options] = Options()
    layout: ClassVar[type[Layout[Any]]] = NumberLayout
    sections: ClassVar[Sequence[str]] = (*TOP_SECTIONS, "slices", "history", "guide", "provenance")
    """Of the page, in order; each is a template."""
    findings: ClassVar[Sequence[str]] = ()
    """The packages of its own checks."""
    skill: ClassVar[Sequence[str]] = ()
    """Metrics on which any model that has learnt something beats a trivial one."""

    def __init__(self, job: Job, truth: TruthRows) -> None:
        self.job, self.truth = job, truth
        self.metrics, self.views = self.metrics_for(job.config), ClassViews()

    @classmethod
    def metrics_for(cls, config: Config) -> list[Metric]:
        raise NotImplementedError

    @staticmethod
    def sums(rows: pl.DataFrame, units: Units) -> Sums:
        """Some rows' sums by bucket. A task that needs more than such sums overrides `summarise` instead."""
        raise NotImplementedError

    def summarise(self, run: AlignedRun[C]) -> R:
        return cast(R, RunSummary(run.rows.tally(self.sums)))

    def combine(self, name: str, repeats: Sequence[R], tally: RunTally) -> R:
        """A run from its repeats, of which most runs have one. `tally` already stands for them all."""
        return replace(repeats[0], tally=tally, unreadable=fmean(own.unreadable for own in repeats))

    @staticmethod
    def class_weights(s: Sums) -> Array | None:
        """For a task with classes, on the last axis."""
        return None

    def compare(self, runs: Mapping[str, R]) -> AcrossRuns:
        ranking = [metric.name for metric in self.metrics if metric.better]
        return AcrossRuns(ranking[0], ranking[:5])

    def in_cases(self, evaluation: Evaluation, run: str, other: str | None, positive: str | None) -> str | None:
        """What a run's result means for single cases, set against `other` if there is one."""
        return None

    @staticmethod
    def hint(name: str) -> str | None:
        """How to get a metric that the config does not yet have."""
        return None

    @staticmethod
    def local_only(config: Config) -> dict[str, str]:
        """By config key, whatever it asks for that needs all rows on one machine."""
        return {}
