"""What a task declares. An engine reads the files and calls these methods; a task has no loop over runs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar, cast

import polars as pl

from reportgen.common.arrays import Array
from reportgen.config import Config, Options
from reportgen.measure.class_views import ClassViews
from reportgen.measure.evaluation import Evaluation, SetEvaluation
from reportgen.measure.tallied import AbsentClasses, AcrossRuns, LeadingMetrics
from reportgen.metrics import Metric
from reportgen.metrics.own.answers import Answers
from reportgen.metrics.own.metrics import own_metrics
from reportgen.metrics.own.sums import OwnMetrics
from reportgen.read.layout import C, Layout, NumberLayout
from reportgen.read.values.classes import Classes
from reportgen.result import Finding, Slice
from reportgen.result.analyses import AnyAnalysis, Cases
from reportgen.sources.job import Job, RunSpec
from reportgen.tally import RunTally, Sums, Units
from reportgen.tally.aligned import AlignedRun, TruthRows
from reportgen.taskkit.cases import Answered, listed_cases

DataCheck = Callable[[SetEvaluation], Iterable[Finding]]

_SECTIONS_BEFORE = ("leaderboard", "trend", "progress", "repeats", "effects", "tradeoff", "training")
_SECTIONS_AFTER = ("slices", "fairness", "cases", "history", "guide", "provenance")
_MOST_COLUMNS = 5


@dataclass(frozen=True)
class RunSummary:
    """What stays of a run, or of one of its repeats, when its rows are gone."""

    tally: RunTally
    analyses: Sequence[AnyAnalysis] = ()
    by_role: Mapping[str, str | None] = field(default_factory=dict)
    """The columns whose roles only the rows could settle."""
    unreadable: float = 0.0
    """The share of its answers that could not be read and count as wrong, if they are many."""
    answered: Sequence[Answered] = ()
    """For each repeat, if the task counts wins and losses or the config has `examples`."""


class Signal(NamedTuple):
    """Something about each of a run's answers whose mean can be followed before any truth has come."""

    label: str
    """It names the mean, as in "average prediction"."""
    value: pl.Expr
    is_share: bool = False


R = TypeVar("R", bound=RunSummary)


class Task(Generic[C, R]):
    """A kind of prediction, and how to measure it. The simplest needs only `metrics_for` and `sums`.

    `C` says which columns of a run's file hold its answers, and `R` is what the task keeps of a run.
    """

    options: ClassVar[Options] = Options()
    """Its config keys."""
    layout: ClassVar[type[Layout[Any]]] = NumberLayout
    """How its files are laid out. By default, each row has a true number and a predicted one."""
    sections: ClassVar[Sequence[str]] = ()
    """Its own sections of the page, each of which is a template."""
    checks: ClassVar[Sequence[DataCheck]] = ()
    """Its own automatic checks."""
    skill: ClassVar[Sequence[str]] = ()
    """The metrics on which any model that has learnt something beats a trivial one."""
    on_request: ClassVar[Sequence[str]] = ()
    """An example of each name that `requested` knows."""
    group_metrics: ClassVar[Sequence[str]] = ()
    """The metrics on which groups are compared, beside the primary one."""
    lists_worst: ClassVar[bool | None] = None
    """Whether `examples` lists each run's worst cases too; by default, only where there is nothing to compare."""

    def __init__(self, job: Job, truth: TruthRows) -> None:
        self.job = job
        self.truth = truth
        self.users_metrics = OwnMetrics(job, truth, self.layout.answer_kind)
        self.metrics = [*self.built_in(job.config), *(users.metric() for users in self.users_metrics.metrics)]
        self.views = ClassViews()
        self.reference = job.baseline
        """The run that single cases are set against. In a sweep it is the leader, once every run has been tallied."""
        self.unit = self.layout.unit
        """What the page calls one row."""

    # What the config alone decides.

    @classmethod
    def metrics_for(cls, config: Config) -> list[Metric]:
        """List the metrics that are always measured."""
        raise NotImplementedError

    @classmethod
    def requested(cls, name: str) -> Metric | None:
        """Give the metric of that name, among those that are measured only if the config names them."""
        return None

    @classmethod
    def built_in(cls, config: Config) -> list[Metric]:
        """List the usual metrics, and then those that the config requests."""
        usual = cls.metrics_for(config)
        taken = {metric.name for metric in usual} | {entry.name for entry in config.own_metrics}
        named = [name for _, name in config.named_metrics()]
        if config.compared_groups:
            named += cls.group_metrics
        requested = (cls.requested(name) for name in dict.fromkeys(named) if name not in taken)
        return [*usual, *filter(None, requested)]

    @classmethod
    def metrics_in(cls, config: Config) -> list[Metric]:
        """List the built-in metrics, and then the config's own."""
        own = own_metrics(config, cls.layout.answer_kind)
        return [*cls.built_in(config), *(users.metric() for users in own)]

    @classmethod
    def all_sections(cls) -> list[str]:
        return [*_SECTIONS_BEFORE, *cls.sections, *_SECTIONS_AFTER]

    @staticmethod
    def hint(name: str) -> str | None:
        """Say how to get a metric that the config names and does not have."""
        return None

    @staticmethod
    def mistaken_limit(metric: str, key: str, limit: float) -> str | None:
        """Say what is wrong with a gate's `min`, `max` or `max_drop`, if it must have been meant on another scale."""
        return None

    @staticmethod
    def local_only(config: Config) -> dict[str, str]:
        """Name, by config key, whatever needs all rows on one machine."""
        return {"examples": "examples"} if config.examples else {}

    # One run at a time.

    @staticmethod
    def sums(rows: pl.DataFrame, units: Units) -> Sums:
        """Sum some rows by bucket. A task that needs more than such sums overrides `summarise` instead."""
        raise NotImplementedError

    def summarise(self, run: AlignedRun[C]) -> R:
        """Reduce the rows of one run, or of one of its repeats, to what is kept."""
        return cast(R, RunSummary(self.with_users_metrics(run.rows.tally(self.sums), run)))

    def tally(self, run: AlignedRun[C]) -> RunTally:
        """Give only the tally, as `time` needs for each period. Overriding this saves the work of the analyses."""
        return self.summarise(run).tally

    def adds_up(self, metric: Metric) -> bool:
        """Say whether two periods' sums add up to those of their rows together, as an AUC's do not. That saves a pass."""
        return False

    @classmethod
    def signs(
        cls, run: RunSpec, columns: C, schema: pl.Schema, classes: Classes, featured: Sequence[str]
    ) -> list[Signal]:
        """Say what to watch in a run's answers, which have that `schema`, while their truth is pending."""
        is_number = "prediction" in schema and schema["prediction"].is_numeric()
        return [Signal("average prediction", pl.col("prediction"))] if is_number else []

    def with_users_metrics(self, tally: RunTally, run: AlignedRun[C]) -> RunTally:
        """Add the sums of the config's formulas and functions, for a task whose truth and prediction are numbers."""
        if not self.users_metrics:
            return tally
        answers = run.rows.map(Answers.of_numbers)
        return self.users_metrics.added(tally, run, answers, lacks={"score": "this task has no scores"})

    def combine(self, name: str, repeats: Sequence[R], tally: RunTally) -> R:
        """Make a run from its repeats, for which `tally` already stands. One repeat's analyses cannot speak for several."""
        return replace(
            repeats[0],
            tally=tally,
            analyses=repeats[0].analyses if len(repeats) == 1 else (),
            unreadable=fmean(repeat.unreadable for repeat in repeats),
            answered=[answers for repeat in repeats for answers in repeat.answered],
        )

    @staticmethod
    def class_weights(s: Sums) -> Array | None:
        """For a task with classes, give each one's weight, on the last axis."""
        return None

    # All runs together.

    def leaderboard(self, runs: Mapping[str, R]) -> LeadingMetrics:
        """Choose the metrics to lead with. By default they are the first that have a better side."""
        names = [metric.name for metric in self.metrics if metric.better]
        return LeadingMetrics(names[0], names[:_MOST_COLUMNS])

    def refine_metrics(self, runs: Mapping[str, R]) -> list[Metric]:
        """Give the metrics with whatever the data has shown of them, such as that one is a share."""
        return self.users_metrics.narrowed(self.metrics, [run.tally for run in runs.values()])

    def trivial_models(self, runs: Mapping[str, R]) -> Mapping[str, RunTally]:
        """Give, by name, the tallies of models that learn nothing. This may pass over the truth."""
        return {}

    def compare(self, runs: Mapping[str, R]) -> AcrossRuns:
        """Set the runs' summaries side by side, with no pass over rows."""
        return AcrossRuns()

    def pair_rows(self, runs: Mapping[str, R]) -> AcrossRuns:
        """Give the analyses and tests that take a pass over all runs at once. It is called only if they share their rows."""
        return AcrossRuns()

    def cases(self, runs: Mapping[str, R]) -> list[Cases]:
        """List the single cases that `examples` asks for."""
        config = self.job.config
        if not config.examples:
            return []
        answered = {name: run.answered for name, run in runs.items() if run.answered}
        can_pair = config.rows != "separate" and self.reference in answered and len(answered) > 1
        baseline = self.reference if can_pair else None
        with_worst = not can_pair if self.lists_worst is None else self.lists_worst
        return list(listed_cases(answered, baseline, len(self.truth.rows), config.examples, with_worst))

    def positives_by_slice(self) -> Mapping[Slice | None, dict[str, int]]:
        """For a task with classes, count the rows of each in every slice."""
        return {}

    def absent_classes(self) -> AbsentClasses:
        """For a task with classes, list those that the config names and this test set lacks."""
        return {}

    @classmethod
    def in_cases(cls, evaluation: Evaluation, run: str, other: str | None, positive: str | None) -> str | None:
        """Say what a run's result means for single cases, against `other` if there is one.

        The text ends in a full stop but starts in lower case, since the verdict may open it with "On average,".
        """
        return None
