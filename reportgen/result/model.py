"""The Result and its parts."""

from collections.abc import Collection
from dataclasses import replace
from datetime import date, datetime
from functools import cached_property
from typing import Any, Final, Literal, NamedTuple

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from reportgen.common.nested import flatten
from reportgen.common.wording import counted, one_line, shortened
from reportgen.result.analyses import AnyAnalysis
from reportgen.result.long_table import LongTable
from reportgen.result.lookup import Lookup
from reportgen.result.rows import (
    Comparison,
    Gap,
    Key,
    Keyed,
    MetricInfo,
    MetricValue,
    Outcome,
    Record,
    Slice,
    omit_if_empty,
)
from reportgen.result.timeline import PeriodValue, Timeline

FORMAT_VERSION: Final = 3

SWEEP_RUNS = 5
"""From this many runs on, parameters and the winner's luck are worth a word."""
GATE_SLACK = 1e-12  # a value at the limit passes, whatever the last bit of the arithmetic says
RowsMode = Literal["same", "common", "separate"]
GateState = Literal["failed", "not judged", "let through", "excused", "accepted", "passed"]
"""From the worst to the best. The first two fail the build, and the next three are exceptions that the user asked for."""


WEB_ADDRESS = r"^https?://[\w.:/%~+=,#${}-]+$"
"""It has no user and no query, either of which could hold a secret."""
SECTIONS_WITHOUT_ROWS = (
    "trend",
    "leaderboard",
    "progress",
    "repeats",
    "effects",
    "tradeoff",
    "training",
    "history",
    "guide",
    "provenance",
)
"""Those that need nothing of a task's, and so also serve the mean over test sets and runs without predictions."""
OUTPUTS = {
    "email": ("report.eml", "brief.html"),
    "static": ("report-static.html",),
    "pdf": ("report.pdf",),
    "slack": ("slack.json",),
}
"""What can be asked for beside the usual files."""
ATTACHABLE = {"pdf": "report.pdf", "static": "report-static.html"} | {
    file: file
    for file in ("report.pdf", "report-static.html", "report.html", "metrics.csv", "summary.md", "results.json")
}


class Input(Record):
    """A file, and how it was understood."""

    name: str
    format: str
    sha256: str | None
    rows: int
    columns: dict[str, str]
    notes: list[str]


class SideFile(Record):
    name: str
    sha256: str


class RepeatInfo(Record):
    label: str | None
    input: Input | None
    folds: list[str]


class RunInfo(Record):
    name: str
    rows: int
    input: Input | None
    """None for a run that kept no predictions. Its `rows` are then 0."""
    params: dict[str, Any]
    notes: str | None
    repeats: list[RepeatInfo] = Field(default_factory=list)
    """Empty for a run that was trained once. Otherwise `input` stands for all of their files."""
    side_files: list[SideFile] = Field(default_factory=list)
    """Those of its parameters and its logged numbers."""
    entry: int | None = None
    """Its place under the config's `runs`."""
    date: datetime | None = None
    """When it was trained, in UTC."""
    author: str | None = None
    commit: str | None = None
    tags: list[str] = Field(default_factory=list)
    tested_on: str | None = None
    """What its test set is called. Every run has one if the test set changed along the way."""

    @property
    def trainings(self) -> list[str]:
        """What each is called: every fold of every repeat."""
        pairs = ((repeat.label, fold) for repeat in self.repeats for fold in repeat.folds or [""])
        return [", ".join(filter(None, [label, fold and _named_fold(fold)])) for label, fold in pairs]

    @property
    def flat_params(self) -> dict[str, Any]:
        return flatten(self.params)

    @property
    def has_folds(self) -> bool:
        return any(repeat.folds for repeat in self.repeats)


def _named_fold(label: str) -> str:
    return label if "fold" in label.lower() else f"fold {label}"


def measured_baseline(baseline: str, with_predictions: Collection[str]) -> str:
    """Name the run that measured numbers are set against: the baseline, or else the first that has predictions."""
    return baseline if baseline in with_predictions else next(iter(with_predictions), baseline)


class RepeatValues(Record):
    """A metric on the whole test set, for each of the run's `trainings` in turn."""

    run: str
    positive: str | None
    metric: str
    values: list[float | None]


class Trivial(Record):
    """A model that learns nothing, for scale. It takes no part in gates, comparisons or corrections."""

    name: str
    metrics: list[MetricValue]


class ClassInfo(Record):
    name: str
    rows: int
    share: float


class SliceInfo(Record):
    slice: Slice
    rows: int
    small: bool
    positives: dict[str, int] = Field(default_factory=dict)
    """By positive class, its rows here."""
    date: str | None = None
    """If its column holds dates, one that sorts it among the others."""

    _serialize = omit_if_empty("date")


class Digests(NamedTuple):
    """Of a test set. Each covers what the one before it does, so the first that differs says what changed."""

    ids: str | None
    truth: str
    weights: str


class TestSet(Record):
    rows: int
    unit: str
    """What one row is called."""
    fingerprint: str
    mode: RowsMode
    weighted: bool
    groups: int | None
    input: Input | None
    classes: list[ClassInfo]
    slices: list[SliceInfo]
    digests: Digests | None = None

    @property
    def paired(self) -> bool:
        return self.mode != "separate"

    @property
    def independent(self) -> bool:
        """Whether rows are unweighted and ungrouped, as the classical methods assume."""
        return not self.weighted and self.groups is None


class Doubt(Record):
    """Where runs were trained several times: what makes the lead uncertain, and what would settle it."""

    training: float
    """The share of its variance that more repeats would remove."""
    repeats_needed: int | None = None
    needs_both: bool = False
    """Whether it takes `repeats_needed` and `rows_needed` together. Otherwise either would do."""


class Standing(Record):
    """All pairs of runs on the primary metric. `grid[i][j]` is how `order[i]` fares against `order[j]`."""

    positive: str | None
    metric: str
    order: list[str]
    grid: list[list[Outcome]]
    contenders: list[str]
    """The runs that cannot be told from the first."""
    detectable: float | None
    """The gap to the closest contender that this test set would show four times in five."""
    rows_needed: int | None
    powerless: bool = False
    """Whether no gap that the metric can have would be shown that often."""
    doubt: Doubt | None = None
    """Against the closest contender, or else the runner-up; of a lone run, about its own value."""
    honest: float | None = None
    """What picking the leader achieves on rows that had no say in the pick."""

    def outcome(self, run: str, other: str) -> Outcome:
        """Say how one of the ranked runs fares against another."""
        return self.grid[self.order.index(run)][self.order.index(other)]


class Effect(Record):
    """How the primary metric goes with one parameter, over the runs."""

    param: str
    verdict: Literal["matters", "unclear", "untested"]
    """Untested where there are too few runs for its number of values."""
    share: float | None = None
    """Of the variation in the runs' ranks that it explains, beyond the parameters that matter more."""
    p_adjusted: float | None = None
    best: Any = None
    """The value that did best."""
    edge: Literal["lowest", "highest"] | None = None
    """If it matters, and its best value is at that end of the range that was tried."""
    moves_with: str | None = None
    """A parameter from which it cannot be separated."""


class Verdict(Record):
    positive: str | None
    clear: bool
    headline: str
    sentences: list[str]
    caveats: list[str]
    recommended: str | None = None


class GapSummary(Record):
    """In words: a run's largest clear gap between groups, and then the largest on each other metric."""

    run: str
    positive: str | None
    sentences: list[str]
    widest_unclear: str | None = None
    """The widest gap of all, if that one is not clear."""


class Finding(Record):
    level: Literal["serious", "warning", "note"]
    code: str
    message: str
    run: str | None = None
    test_set: str | None = None


class Assumption(Record):
    """A setting that the files made plain, although the config does not name it."""

    kind: str
    """A role under `columns`, a key of the config, or `seeds` for runs that were joined as repeats."""
    value: str
    message: str


class GateResult(Record, Keyed):
    run: str
    metric: str
    positive: str | None
    slice: Slice | None
    rule: str
    passed: bool
    value: float | None
    margin: float | None
    """Room left before the limit; negative past it."""
    message: str
    judged: bool
    """False if a limit could not be applied, or was waived. It has then `passed` only in that the build goes on."""
    test_set: str | None = None
    accepted: bool = False
    """Whether `--accept` waived its limit against the previous build."""
    gaps_in: str | None = None
    """For a limit on gaps, the column. `slice` is then one of the two groups that are furthest apart."""
    skipped: list[str] = Field(default_factory=list)
    """For a limit on gaps, the groups in which the metric is undefined."""

    @property
    def state(self) -> GateState:
        if not self.judged and not self.accepted:
            return "let through" if self.passed else "not judged"
        if not self.passed:
            return "failed"
        if (self.margin or 0) < -GATE_SLACK * max(abs(self.value or 0), 1.0):
            return "excused"
        return "accepted" if self.accepted else "passed"


class Trend(Record):
    """One value per build of `History.dates`."""

    run: str
    positive: str | None
    value: list[float | None]
    low: list[float | None]
    high: list[float | None]
    reference: tuple[date, float] | None = None
    """The day and the value of the build that the run's gates were set against, if that is not the last one."""


class Change(Record):
    run: str
    subject: Literal["run", "file", "param", "setting", "metric"]
    positive: str | None = None
    message: str


class SinceReference(Record):
    """What changed since a build that gates were set against, where that is not the last one."""

    day: date
    changes: list[Change]
    shared_changes: list[str]


class Failing(Record):
    """The nights in a row, up to this one, whose builds have failed."""

    since: date
    nights: int
    follows_a_pass: bool
    changes: list[str]
    """From the last build that passed to the first that failed."""


class History(Record):
    """Earlier builds and, last in each list, this one."""

    metric: str
    dates: list[date]
    passed: list[bool]
    new_test_set: list[bool]
    trends: list[Trend]
    changes: list[Change]
    shared_changes: list[str] = Field(default_factory=list)
    """In the test set and in the settings of all runs, since the last build."""
    references: list[SinceReference] = Field(default_factory=list)
    logged: dict[str, list[Trend]] = Field(default_factory=dict)
    """For each logged number that the config names."""
    index: str | None = None
    """The path from the report to the list of builds."""
    failing: Failing | None = None

    _serialize = omit_if_empty("failing")


class Differences(NamedTuple):
    """Between stored results and a rerun."""

    inputs: list[str]
    numbers: list[str]


class Appearance(Record):
    sections: list[str]
    leaderboard: list[str]
    accent: str | None = Field(default=None, pattern=r"^#[0-9a-fA-F]{6}$")
    logo: str | None = Field(default=None, pattern=r"^data:image/[a-z+]+;base64,[A-Za-z0-9+/=]*$")
    templates: dict[str, str] = Field(default_factory=dict)
    url: str | None = Field(default=None, pattern=WEB_ADDRESS)
    """Where the report is published."""

    _serialize = omit_if_empty("url")


class SetOutcome(Record):
    """A run on one test set against the baseline, or in a sweep the leader; corrected over all runs and sets."""

    run: str
    test_set: str
    positive: str | None
    verdict: Outcome


class SetReport(Record):
    name: str
    weight: float
    """Its share of the mean."""
    report: "Result"
    """Without its config, long tables, gates and gaps, which stand in the whole. `Result.of_set` restores them."""


class Envelope(NamedTuple):
    """The addresses of the e-mail."""

    sender: str | None = None
    recipients: tuple[str, ...] = ()


class Result(Record):
    """A model comparison. With several test sets it is about their mean, and holds each set's own."""

    format_version: Literal[3] = FORMAT_VERSION
    title: str
    description: str | None
    task: str
    built: datetime
    build_id: str
    """The same for the same config and inputs."""
    versions: dict[str, str]
    config: dict[str, Any]
    test_set: TestSet
    runs: list[RunInfo]
    baseline: str
    primary_metric: str
    positives: list[str]
    featured: list[str]
    """The positive classes that get curves, slices and a verdict of their own."""
    glossary: list[MetricInfo]
    verdicts: list[Verdict]
    standings: list[Standing]
    findings: list[Finding]
    gates: list[GateResult]
    history: History | None
    appearance: Appearance
    trivial: list[Trivial]
    analyses: list[AnyAnalysis]
    metrics: LongTable[MetricValue]
    comparisons: LongTable[Comparison]
    missing: list[str] = Field(default_factory=list)
    """The runs that `if_missing: report` left out."""
    repeats: list[RepeatValues] = Field(default_factory=list)
    is_sweep: bool = False
    """Whether the baseline is merely the first of many runs, so that the page sets them against the leader."""
    cases_against: str | None = None
    """In a sweep, the leader, against which the analyses set single cases in place of the baseline."""
    recommended: str | None = None
    """The run that `prefer` picks, for the first positive class."""
    effects: list[Effect] = Field(default_factory=list)
    """For the first positive class; the most important first."""
    gaps: list[Gap] = Field(default_factory=list)
    gap_summaries: list[GapSummary] = Field(default_factory=list)
    test_sets: list[SetReport] = Field(default_factory=list)
    set_outcomes: list[SetOutcome] = Field(default_factory=list)
    """On the primary metric."""
    assumptions: list[Assumption] = Field(default_factory=list)
    accepted: list[str] = Field(default_factory=list)
    """The runs for which `--accept` or `--accept-run` made this build the standard."""
    widest_gaps: list[Gap] = Field(default_factory=list)
    """For each run, column, metric and class: the two groups furthest apart, and the widest clear gap if that is not."""
    earlier_sets: list[str] = Field(default_factory=list)
    """The test sets before the present one, oldest first. Their runs' rows in `metrics` bear that `test_set`."""
    periods: list[PeriodValue] = Field(default_factory=list)
    """Under `time`, every metric of every run in each period in which it has rows."""
    timeline: Timeline | None = None
    envelope: SkipJsonSchema[Envelope] = Field(default=Envelope(), exclude=True)
    """It is never stored, since results get forwarded."""

    @property
    def passed(self) -> bool:
        """Whether no gate failed and no run is missing. A gate that was not judged counts as its config says."""
        return all(gate.passed for gate in self.gates) and not self.missing

    @property
    def as_of(self) -> date:
        """The date for a rerun; or under `time`, the date or the very time from which periods were counted back."""
        if self.timeline is None:
            return self.built.date()
        return self.built if "T" in self.timeline.as_of else date.fromisoformat(self.timeline.as_of)

    @cached_property
    def current_runs(self) -> list[RunInfo]:
        """The runs that were tested on the present test set, and so are ranked together."""
        apart = self.timeline.apart if self.timeline else ()
        return [run for run in self.runs if run.tested_on not in self.earlier_sets and run.name not in apart]

    @property
    def has_predictions(self) -> bool:
        return any(run.input for run in self.current_runs)

    def earlier_set_of(self, run: RunInfo) -> str | None:
        """Give the `test_set` under which a run's rows stand, which is None for a current run."""
        return run.tested_on if run.tested_on in self.earlier_sets else None

    @cached_property
    def lookup(self) -> Lookup:
        trivial = [row for model in self.trivial for row in model.metrics]
        of_sets = (info for test_set in self.test_sets for info in test_set.report.glossary)
        return Lookup([*self.glossary, *of_sets], self.metrics, self.comparisons, trivial)

    def of_set(self, name: str) -> "Result":
        """Give one test set's report, as a build of that set alone would."""
        report = next((test_set.report for test_set in self.test_sets if test_set.name == name), None)
        if report is None:
            raise KeyError(f"no test set {name!r}")
        return report.replaced(
            config=self.config,
            appearance=report.appearance.model_copy(update=self.appearance.model_dump(include={"logo", "templates"})),
            metrics=self.metrics.of_set(name),
            comparisons=self.comparisons.of_set(name),
            gates=[gate.model_copy(update={"test_set": None}) for gate in self.gates if gate.test_set == name],
            gaps=[replace(gap, test_set=None) for gap in self.gaps if gap.test_set == name],
            widest_gaps=[replace(gap, test_set=None) for gap in self.widest_gaps if gap.test_set == name],
        )

    def replaced(self, **fields: Any) -> "Result":
        """Copy with other fields. Unlike `model_copy`, this keeps nothing that was worked out from the old ones."""
        return type(self).model_construct(**{name: getattr(self, name) for name in Result.model_fields} | fields)

    def over_trainings(self, run: str, metric: str, positive: str | None = None) -> list[float | None]:
        """List a metric's value for each training of a run. It is empty for a run that was trained once."""
        return self._by_training.get(self.lookup.key(run, metric, positive or next(iter(self.positives), None)), [])

    @cached_property
    def _by_training(self) -> dict[Key, list[float | None]]:
        return {Key(row.run, row.metric, row.positive): row.values for row in self.repeats}

    def __repr__(self) -> str:
        size = counted(len(self.runs), "run")
        if self.has_predictions:
            size += f", {counted(self.test_set.rows, self.test_set.unit)}"
        return f"<Result: {shortened(one_line(self.verdicts[0].headline), 160)} ({size})>"

    __str__ = __repr__

    def __rich_repr__(self) -> Any:
        return [self.verdicts[0].headline]


# It names Result before that exists. Until it is rebuilt, pydantic 2.9 cannot write one that was only loaded.
SetReport.model_rebuild()
