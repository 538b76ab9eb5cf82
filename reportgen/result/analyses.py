"""What the analyses add to the Result. `kind` tells them apart."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import ConfigDict, Discriminator, Field, SerializeAsAny, Tag

from reportgen.result.rows import Record, omit_if_empty

MOST_REPEATS = 10
"""As many of a run's repeats as a chart draws."""
LONGEST_TEXT = 500
"""In characters, of an input or an output that `examples` lists."""


class Analysis(Record):
    """Of a run with repeats or folds, counts are per training."""

    charted: ClassVar[bool] = False  # whether the page carries it for its scripts to draw
    kind: str
    run: str | None = None
    positive: str | None = None


class ConfusedPair(Record):
    truth: str
    predicted: str
    count: float
    share: float
    """Of the rows whose truth is `truth`."""


class Confusion(Analysis):
    """`cells[t][p]`: truth `classes[t]`, predicted `classes[p]`. An extra last column holds other answers."""

    kind: Literal["confusion"] = "confusion"
    classes: list[str]
    cells: list[list[float]]
    pairs: list[ConfusedPair]


class Curve(Analysis):
    """Real operating points, from flagging no row to flagging all. They include the ROC convex hull."""

    charted = True
    kind: Literal["curve"] = "curve"
    score_class: str
    flags_below: bool
    """Whether the positive class is predicted below the threshold, as when the score points to the other."""
    probabilities: bool
    thresholds: list[float]
    tp: list[float]
    fp: list[float]
    repeats: list[tuple[list[float], list[float]]] = Field(default_factory=list)
    """For some of the run's repeats, their own `tp` and `fp` at fewer points."""

    _serialize = omit_if_empty("repeats")


class TunedThreshold(Record):
    goal: str
    metric: str
    threshold: float
    value: float
    honest: float | None
    """The value on rows that had no say in the threshold."""
    honest_constraint: float | None
    """Likewise, the required precision or recall."""
    tp: float
    fp: float
    fn: float
    tn: float
    config: str
    spread: tuple[float, float] | None = None
    """The lowest and the highest value among the run's repeats."""

    _serialize = omit_if_empty("spread")


class Thresholds(Analysis):
    kind: Literal["thresholds"] = "thresholds"
    tuned: list[TunedThreshold]
    unreachable: list[str]


class CostSpan(Record):
    """The runs that are cheapest while a miss costs from `start` to `end` false alarms."""

    runs: list[str]
    start: float
    end: float | None


class Costs(Analysis):
    kind: Literal["costs"] = "costs"
    fp: float | None
    fn: float | None
    as_run: list[CostSpan]
    at_best_threshold: list[CostSpan]


class ReliabilityBin(Record):
    claimed: float
    observed: float
    low: float
    high: float
    count: float


class Reliability(Analysis):
    """Without `positive`, the confidence in the top class against how often that class is right."""

    charted = True
    kind: Literal["reliability"] = "reliability"
    bins: list[ReliabilityBin]


class ScoreDistribution(Analysis):
    charted = True
    kind: Literal["distribution"] = "distribution"
    score_class: str
    edges: list[float]
    positives: list[float]
    negatives: list[float]


class Disagreement(Analysis):
    """Rows that the run gets right and the baseline wrong, and the reverse; `positive` narrows the truth."""

    kind: Literal["disagreement"] = "disagreement"
    fixes: int
    breaks: int


class HardRows(Analysis):
    """How many rows every run gets wrong."""

    kind: Literal["hard_rows"] = "hard_rows"
    count: int
    of: int


class Mistake(Record):
    id: str
    truth: str
    predicted: str
    confidence: float | None


class Mistakes(Analysis):
    kind: Literal["mistakes"] = "mistakes"
    rows: list[Mistake]


class Residuals(Analysis):
    """A regression run's errors. `density[p][t]` counts rows by prediction and truth between `edges`."""

    charted = True
    kind: Literal["residuals"] = "residuals"
    edges: list[float]
    density: list[list[float]]
    error_edges: list[float]
    error_counts: list[float]
    band_truth: list[float]
    band_mae: list[float]
    band_bias: list[float]
    quantiles: dict[str, float]
    """Of the absolute error, by percentage."""
    repeats: list[dict[str, list[float]]] = Field(default_factory=list)
    """For some of the run's repeats, their own `band_mae` and `band_bias`."""

    _serialize = omit_if_empty("repeats")


class Cutoffs(Analysis):
    charted = True
    kind: Literal["cutoffs"] = "cutoffs"
    cutoffs: list[int]
    values: dict[str, list[float]]
    repeats: list[dict[str, list[float]]] = Field(default_factory=list)
    """For some of the run's repeats, their own `values`."""

    _serialize = omit_if_empty("repeats")


class Sizes(Record):
    mean: float
    median: float
    largest: float


class WinsAndLosses(Analysis):
    """Cases won, tied and lost against the baseline, and by how much."""

    metric: str
    won: int
    tied: int
    lost: int
    win_sizes: Sizes | None = None
    loss_sizes: Sizes | None = None


class QueryRecord(WinsAndLosses):
    kind: Literal["query_record"] = "query_record"


class ExampleRecord(WinsAndLosses):
    kind: Literal["example_record"] = "example_record"


class MarkSpread(Analysis):
    """The share of examples from each start up to, but for the last without, its end; or at it, if they are equal."""

    kind: Literal["mark_spread"] = "mark_spread"
    starts: list[float]
    ends: list[float]
    shares: list[float]


class Edit(Record):
    """A stretch of an answer, beside what should have stood there. The two are equal where the answer is right."""

    wanted: str
    given: str


class CaseAnswer(Record):
    text: str | None
    value: float | None
    """The mark, the size of the error, or the query's figure: the mean over the answers."""
    of: int
    """How many answers the case has, through tries and trainings. `text` is one of them."""
    edits: list[Edit] = Field(default_factory=list)
    """The text again, stretch by stretch, where the task can show how it differs from the truth."""

    _omit = omit_if_empty("edits")


class Case(Record):
    id: str
    about: str | None
    """The truth, or the input."""
    answer: CaseAnswer
    baseline: CaseAnswer | None


class Cases(Analysis):
    """What `examples` lists, the largest first."""

    kind: Literal["cases"] = "cases"
    lost: list[Case]
    won: list[Case]
    worst: list[Case]
    counts: tuple[int, int] | None
    """Of all that were lost and won; None for a run that is not set against the baseline."""


class LearningCurve(Analysis):
    """A logged series, thinned. With repeats it is their mean, between the `low`est and the `high`est."""

    charted = True
    kind: Literal["learning_curve"] = "learning_curve"
    metric: str
    axis: str
    steps: list[float]
    values: list[float | None]
    low: list[float | None] = Field(default_factory=list)
    high: list[float | None] = Field(default_factory=list)

    _serialize = omit_if_empty("low", "high")


class TaskAnalysis(Analysis):
    """An analysis of another package's task. Loaded from a file it is plain data, so the package is not needed.

    Its `kind` holds a dot, as in "counts.bands", which keeps it apart from ours.
    """

    model_config = ConfigDict(extra="allow", validate_default=True)
    charted = True

    kind: str = Field(pattern=r"\.")


_BuiltIn = Annotated[
    Confusion
    | Curve
    | Thresholds
    | Costs
    | Reliability
    | ScoreDistribution
    | Disagreement
    | HardRows
    | Mistakes
    | Residuals
    | Cutoffs
    | QueryRecord
    | ExampleRecord
    | MarkSpread
    | Cases
    | LearningCurve,
    Field(discriminator="kind"),
]


def _origin(analysis: Any) -> str:
    """Tell by its kind who made an analysis, so that a damaged one of ours is not taken for another package's."""
    if isinstance(analysis, dict):
        return "task" if "." in str(analysis.get("kind")) else "built in"
    return "task" if isinstance(analysis, TaskAnalysis) else "built in"


AnyAnalysis = Annotated[
    Annotated[_BuiltIn, Tag("built in")] | Annotated[SerializeAsAny[TaskAnalysis], Tag("task")], Discriminator(_origin)
]
