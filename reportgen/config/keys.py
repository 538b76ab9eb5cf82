"""The config keys that every task has. A docstring here is the key's help text in the JSON Schema."""

import codecs
import os
import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema, field_validator, model_validator

from reportgen.common.wording import listed
from reportgen.config.email_keys import Email
from reportgen.config.key_types import (
    Author,
    ColumnNames,
    Commit,
    Data,
    Keys,
    Moment,
    PathText,
    SideInput,
    Sources,
    Text,
    Texts,
    several,
)
from reportgen.config.slice_keys import Fairness, GateSlice, SliceColumn, Slices, SliceSpec
from reportgen.config.source_keys import Mlflow, Optuna, RunTable
from reportgen.config.time_keys import Time
from reportgen.result.model import WEB_ADDRESS

MEAN = "mean"
"""What a gate calls the mean over the test sets."""
RECOMMENDED = "recommended"
"""What a gate calls the run that `prefer` picks."""
SOURCE_KEYS = ("folders", "each", "repeats", "table", "optuna", "mlflow", "predictions")
"""The keys of an entry under `runs` that say where its runs come from."""
DESCRIBING_KEYS = ("name", "params", "logged", "notes", "date", "author", "commit", "tags", "tested_on")
"""The keys that describe a run, and do not change how its predictions are read."""


class Columns(Keys):
    """Columns are found by their usual names when left out; `null` says that there is none."""

    id: ColumnNames | None = None
    """One column, or several that identify a row together."""
    position: Text | None = None
    """Row numbers, by which a file is put back in order before rows are matched by position."""
    truth: ColumnNames | None = None
    """One column, or a column of 0s and 1s for each class."""
    weight: Text | None = None
    group: Text | None = None
    """Rows of one group are not independent."""
    repeat: Text | None = None
    """Tells apart the trainings that one file holds, as a seed does."""
    fold: Text | None = None
    """The fold of a cross-validation in which each row was predicted."""

    def overridden_by(self, of_run: Self) -> dict[str, Any]:
        """Give the roles that are named for a run, whose own entry has the columns `of_run`."""
        return self.given() | of_run.given()


def answer_roles(named: dict[str, Any]) -> dict[str, Any]:
    """Pick, from the named columns, those whose roles a task has added."""
    return {role: column for role, column in named.items() if role not in Columns.model_fields}


class ReadOptions(Keys):
    """Settles what a file leaves open."""

    separator: Annotated[str, Field(pattern=r"^[\t !#-/:-@\[-`{-~]$")] | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    header: bool | None = None
    sheet: Text | None = None

    @field_validator("encoding")
    @classmethod
    def _known(cls, name: str | None) -> str | None:
        try:
            "a".encode(codecs.lookup(name or "utf-8").name)
        except (LookupError, ValueError):
            raise ValueError("is not a known encoding, such as utf-8, cp1251 or shift_jis") from None
        return name


class Run(Keys):
    name: Annotated[Text, Field(min_length=1)] | None = None
    predictions: Data | None = None
    """A file, or a folder or glob of parts. With `folders`, the file in each."""
    each: PathText | None = None
    """A glob: a run per match. Named parts, as in {model}, match like * and become parameters."""
    repeats: Sources | None = None
    """A glob or a list: one recipe, trained several times."""
    folders: PathText | None = None
    """A glob: a run per folder, in which `predictions`, `params` and `logged` are looked for."""
    table: RunTable | None = None
    optuna: Optuna | None = None
    mlflow: Mlflow | None = None
    run_per_value: Text | None = None
    """The column that names the run of each row, in a long table."""
    run_per_column: Texts | None = None
    """The columns that each hold a run's answers, in a wide table. A `*` matches anything."""
    columns: Columns = Field(default_factory=Columns)
    read: ReadOptions = Field(default_factory=ReadOptions)
    where: dict[Text, Text] = {}
    """Only the rows with these values, of a file that holds several runs. It adds to the config's `where`."""
    params: SideInput = {}
    """Keys with values, or files beside the predictions that hold them."""
    logged: SideInput = {}
    """Numbers that came from no rows, such as a latency or a loss curve; or files that hold them."""
    notes: Text | None = None
    date: Moment | None = None
    """When it was trained. A time without a zone counts as UTC."""
    author: Author | None = None
    commit: Commit | None = None
    tags: Annotated[list[Text], BeforeValidator(several)] = []
    tested_on: Text | None = None
    """What its test set is called, if that changed along the way. `null` ignores what a tracker says."""

    @model_validator(mode="before")
    @classmethod
    def _bare_path(cls, value: Any) -> Any:
        return {"predictions": value} if isinstance(value, str | os.PathLike) else value

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        named = [f"`{key}`" for key in SOURCE_KEYS if getattr(self, key) is not None]
        if self.folders and isinstance(self.predictions, str):
            named.remove("`predictions`")
        if len(named) > 1:
            raise ValueError(f"has {listed(named)}, and takes only one of them")
        if not named and not self.logged:
            raise ValueError(f"needs {listed((f'`{key}`' for key in (*SOURCE_KEYS, 'logged')), 10, 'or')}")
        return self

    @model_validator(mode="after")
    def _fitting_keys(self) -> Self:
        if self.run_per_value and self.run_per_column:
            raise ValueError("takes `run_per_value` or `run_per_column`, not both")
        if self.is_split and self.source_key in ("table", "optuna", "logged"):
            raise ValueError("has no predictions for `run_per_value` or `run_per_column` to split")
        if self.where and self.source_key in ("optuna", "logged"):
            raise ValueError("has no rows for `where` to pick")
        return self

    @property
    def source_key(self) -> str:
        """The key that says where its runs come from."""
        return next((key for key in SOURCE_KEYS if getattr(self, key) is not None), "logged")

    @property
    def is_split(self) -> bool:
        """Whether each of its files holds several runs."""
        return bool(self.run_per_value or self.run_per_column)

    @property
    def finds_one(self) -> bool:
        """Whether it names its files or numbers outright, where others list whatever they find."""
        return self.source_key in ("predictions", "repeats", "logged")

    @property
    def is_one_run(self) -> bool:
        """Whether the entry is neither a pattern nor a search, whose runs may differ from night to night."""
        return self.finds_one and not self.is_split


class Gate(Keys):
    metric: str
    positive: Text | None = None
    run: Text | None = None
    """By default every run. With `recommended`, the gate only narrows what `prefer` may pick."""
    slice: GateSlice | None = None
    min: float | None = None
    max: float | None = None
    max_drop: Annotated[float, Field(ge=0)] | None = None
    """The largest worsening allowed, in the metric's own direction and units."""
    max_gap: Annotated[float, Field(ge=0)] | None = None
    """The widest gap allowed between two groups, or from the `reference` if `fairness` names one."""
    against: Literal["baseline", "previous", "earlier"] = "baseline"
    """`previous` is an earlier build, and `earlier` the periods before the recent ones."""
    only_if_clear: bool = False
    """Fail only when the shortfall is statistically clear."""
    across_test_sets: bool = True
    """Compare with the previous build even if it had another test set."""
    if_not_judged: Literal["pass", "fail"] = "fail"
    """What to do when the gate cannot be judged."""
    test_set: Text | None = None
    """The test set to judge, or `mean` for the mean over them; by default, each."""

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if not self.limits_value and self.max_gap is None:
            raise ValueError("needs `min`, `max`, `max_drop` or `max_gap`")
        if self.max_drop is None and "against" in self.model_fields_set:
            raise ValueError("has `against`, which goes with `max_drop`")
        if self.given().get("across_test_sets") and self.against != "previous":
            raise ValueError("has `across_test_sets`, which goes with `against: previous`")
        return self

    @property
    def is_against_previous(self) -> bool:
        return self.max_drop is not None and self.against == "previous"

    @property
    def is_against_earlier(self) -> bool:
        return self.max_drop is not None and self.against == "earlier"

    @property
    def is_against_baseline(self) -> bool:
        return self.max_drop is not None and self.against == "baseline"

    @property
    def limits_value(self) -> bool:
        """Whether it has a limit on the value itself, as against one on gaps alone."""
        return self.min is not None or self.max is not None or self.max_drop is not None


class TestSetEntry(Keys):
    """Its name fills `${test_set}` in paths and columns. Its other keys override the config's."""

    name: Annotated[Text, Field(min_length=1, max_length=200)]
    weight: Annotated[float, Field(gt=0, le=1e15)] = 1.0
    """How much it counts in the mean over the sets."""

    @model_validator(mode="before")
    @classmethod
    def _bare_name(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str | int | float) else value


class Prefer(Keys):
    """Among the runs that are good enough, the one with the lowest or the highest of some number."""

    lowest: str | None = None
    highest: str | None = None
    within: Annotated[float, Field(ge=0)] | None = None
    """How far behind the leader a run may be; left out, as far as cannot be told from it."""

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if (self.lowest is None) == (self.highest is None):
            raise ValueError("needs exactly one of `lowest` and `highest`")
        return self

    @property
    def metric(self) -> str:
        return self.lowest or self.highest or ""


class MetricEntry(Keys):
    """A built-in name, what a logged number is, or a metric of your own."""

    name: Annotated[Text, Field(min_length=1, max_length=100)]
    mean: Text | None = None
    """A SQL expression on one row, which is averaged."""
    sum: Text | None = None
    """The same, added up over the test set."""
    over: Text | None = None
    """A second expression for `mean`; the metric is then the ratio of the two means."""
    function: Annotated[Any, WithJsonSchema({"not": {}})] = None
    """From Python: a function of the truth and the prediction."""
    better: Literal["higher", "lower"] | None = None
    unit: Text | None = None
    label: Text | None = None
    meaning: Text | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare_name(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _one_definition(self) -> Self:
        if self.function is not None and not callable(self.function):
            raise ValueError("has a `function`, which only Python can give. Write it in SQL, under `mean`")
        if sum(definition is not None for definition in (self.mean, self.sum, self.function)) > 1:
            raise ValueError("takes only one of `mean`, `sum` and `function`")
        if self.over is not None and self.mean is None:
            raise ValueError("has `over`, which goes with `mean`")
        if self.is_own and self.better is None:
            raise ValueError("needs `better: higher` or `better: lower`")
        return self

    @property
    def is_own(self) -> bool:
        return self.formula is not None or self.function is not None

    @property
    def formula(self) -> str | None:
        return self.sum if self.mean is None else self.mean


def _web_address(text: str) -> str:
    if not re.fullmatch(WEB_ADDRESS, text):
        raise ValueError("must be an address such as https://example.org/report.html, with no user, query or space")
    return text


class Page(Keys):
    logo: PathText | None = None
    """A PNG, JPEG, GIF, WebP or SVG file."""
    accent: Annotated[str, Field(pattern=r"^#([0-9a-fA-F]{3}){1,2}$")] | None = None
    """A colour such as "#0b6e4f", in quotes."""
    sections: Texts | None = None
    """Which sections to show, in order."""
    metrics: Texts | None = None
    """The leaderboard's columns."""
    params_in_full: Annotated[list[Text], BeforeValidator(several)] = []
    """Parameters to show as they are, even if they would be hidden. `*` matches any part of a name."""
    templates: PathText | None = None
    """A folder of templates, each named after the block it overrides."""
    url: Annotated[str, AfterValidator(_web_address)] | None = None
    """Where report.html is published, for the e-mail, Slack and the summary to link to. It may hold `${date}`."""


class Config(Keys):
    """A reportgen config. Only `runs` is required, and paths are relative to the file."""

    extends: PathText | None = None
    """Another config, whose keys this one adds to or replaces."""
    title: Text = "Model comparison"
    description: Text | None = None
    task: str = "classification"
    engine: Literal["local", "spark"] = "local"
    truth: Data | None = None
    """A file with the truth; otherwise each run's file carries it."""
    columns: Columns = Field(default_factory=Columns)
    read: ReadOptions = Field(default_factory=ReadOptions)
    where: dict[Text, Text] = {}
    """Only the rows with these values, in every file that has the column."""
    rows: Literal["same", "common", "separate"] = "same"
    runs: Annotated[list[Run], Field(min_length=1)]
    time: Time | None = None
    test_sets: list[TestSetEntry] = []
    """Each is evaluated on its own, and the report opens on their mean."""
    repeat_over: (
        Annotated[list[Text], BeforeValidator(several), WithJsonSchema({"type": ["string", "array"]})] | None
    ) = None
    """Runs whose parameters differ only in these are repeats of one run. By default, a pattern's seeds are."""
    matched_repeats: bool = False
    """Whether repeats with one label share a split or a data order."""
    baseline: Text | None = None
    """By default the first run."""
    primary_metric: str | None = None
    better: Literal["higher", "lower"] | None = None
    """Which way is better for the logged number that ranks the runs; under `task: scores`, for a mark.

    By default it goes by the number's name, such as loss or wer, or by the tracker or harness.
    """
    metrics: Annotated[list[MetricEntry], Field(max_length=100)] = []
    """Added to the usual ones."""
    prefer: Prefer | None = None
    slices: Slices = []
    fairness: Fairness | None = None
    statistics: bool = True
    """Intervals and comparisons."""
    gates: list[Gate] = []
    if_missing: Literal["stop", "report"] = "stop"
    """With `report`, a run whose file is absent or unreadable is left out, and the build fails."""
    history: PathText | None = None
    """A folder that gets one small file per build."""
    examples: Annotated[int, Field(ge=0, le=1000)] = 0
    """Lists this many of the cases that each run loses and wins against the baseline."""
    page: Page = Field(default_factory=Page)
    output: PathText = "report"
    outputs: Annotated[list[Literal["email", "static", "pdf", "slack"]], BeforeValidator(several)] = []
    """Files to send on, beside the usual ones."""
    email: Email = Field(default_factory=Email)

    def named_metrics(self) -> list[tuple[tuple[str | int, ...], str]]:
        """List every metric that the config names, each with the place of its key."""
        named: list[tuple[tuple[str | int, ...], str | None]] = [(("primary_metric",), self.primary_metric)]
        named += [(("prefer",), self.prefer.metric if self.prefer else None)]
        named += [(("gates", index, "metric"), gate.metric) for index, gate in enumerate(self.gates)]
        named += [(("page", "metrics", index), name) for index, name in enumerate(self.page.metrics or [])]
        named += [(("metrics", index, "name"), entry.name) for index, entry in enumerate(self.metrics)]
        return [(place, name) for place, name in named if name is not None]

    @property
    def own_metrics(self) -> list[MetricEntry]:
        return [entry for entry in self.metrics if entry.is_own]

    @property
    def slicings(self) -> list[SliceSpec]:
        """The columns of `slices` and of `fairness`. One that stands twice is cut as its fuller entry says."""
        by_column: dict[str, SliceSpec] = {}
        for spec in (*self.slices, *self._fairness_columns):
            earlier = by_column.get(spec.column)
            if earlier is None or len(spec.given()) > len(earlier.given()):
                by_column[spec.column] = spec
        return list(by_column.values())

    @property
    def _fairness_columns(self) -> list[SliceSpec]:
        return self.fairness.by if self.fairness else []

    def columns_of(self, spec: SliceSpec) -> list[SliceColumn]:
        """List the columns that a slicing crosses, or just its own. One with no keys of its own is cut as it is alone."""
        alone = {slicing.column: slicing for slicing in self.slicings}
        return [part if len(part.given()) > 1 else alone.get(part.column, part) for part in spec.cross or [spec]]

    @property
    def slice_columns(self) -> list[str]:
        return list(dict.fromkeys(part.column for spec in self.slicings for part in spec.cross or [spec]))

    @property
    def context_columns(self) -> list[str]:
        """The columns that say where or when a row is from."""
        return [*self.slice_columns, *([self.time.column] if self.time else ())]

    @property
    def compared_groups(self) -> list[str]:
        """The slicings whose groups are set against a reference."""
        gated = (gate.slice.column for gate in self.gates if gate.slice and gate.max_gap is not None)
        return list(dict.fromkeys([*(spec.column for spec in self._fairness_columns), *gated]))

    def gates_on(self, test_set: str | None) -> list[tuple[int, Gate]]:
        """List the gates that judge a test set, each with its place in the config. A lone set has no name."""
        return [(index, gate) for index, gate in enumerate(self.gates) if gate.test_set in (None, test_set)]

    @property
    def gated_slicings(self) -> list[SliceSpec]:
        gated = {wanted.column for gate in self.gates for wanted in self.slices_of(gate)}
        return [spec for spec in self.slicings if spec.column in gated]

    def slices_of(self, gate: Gate) -> list[GateSlice]:
        """A limit on gaps that names no column holds for all of `fairness`."""
        if gate.slice or gate.max_gap is None or not self.fairness:
            return [gate.slice] if gate.slice else []
        return [GateSlice(column=spec.column) for spec in self.fairness.by]

    def named_runs(self) -> list[str]:
        """List the runs that the baseline and the gates name."""
        gated = (gate.run for gate in self.gates if not (self.prefer and gate.run == RECOMMENDED))
        return list(dict.fromkeys(filter(None, [self.baseline, *gated])))
