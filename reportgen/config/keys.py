"""The config keys that every task has. A docstring here is the key's help text in the JSON Schema."""

import codecs
import math
import os
from itertools import pairwise
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    WithJsonSchema,
    field_validator,
    model_validator,
)


def _text(value: Any) -> Any:
    value = value.item() if hasattr(value, "item") and getattr(value, "ndim", 1) == 0 else value
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float) else value


def _path(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _is_frame(value: Any) -> bool:
    return hasattr(type(value), "dtypes") or hasattr(type(value), "dtype") or hasattr(type(value), "columns")


def _data(value: Any) -> Any:
    if not isinstance(value := _path(value), str) and not _is_frame(value):
        raise ValueError("must be the path of a file or, from Python, a data frame")
    return value


def several(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _sources(value: Any) -> Any:
    if isinstance(value, list) and value:
        return list(map(_data, value))
    if not isinstance(value := _path(value), str) or not value:
        raise ValueError("must be a pattern such as seed-*.csv, or a list of files")
    return value


def _side_input(value: Any) -> Any:
    items = [as_param(item) if isinstance(item, dict) else _path(item) for item in several(value)]
    if not all(isinstance(item, dict) or (isinstance(item, str) and item) for item in items):
        raise ValueError("must be keys with values, such as {a: 1}, a file that holds some, or a list of those")
    return items if isinstance(value, list | tuple) else items[0]


def _column_names(value: Any) -> Any:
    names = [_text(name) for name in several(value)]
    if not names or not all(isinstance(name, str) for name in names) or len(set(names)) < len(names):
        raise ValueError("must be a column's name, or a list of different ones")
    return names if names[1:] else names[0]


def as_param(value: Any) -> Any:
    """YAML hands over text; a value that reads back the same as a number or a flag becomes one."""
    if isinstance(value, dict):
        return {str(key): as_param(item) for key, item in value.items()}
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return [as_param(item) for item in value]
    if value is None or isinstance(value, bool):
        return value
    text = str(_text(value))
    for kind in (int, float):
        try:
            if str(kind(text)) == text and math.isfinite(kind(text)):
                return kind(text)
        except (ValueError, OverflowError):
            continue
    return {"true": True, "false": False}.get(text, text)


_SCALAR = {"type": ["string", "number", "boolean"]}
Text = Annotated[str, BeforeValidator(_text), WithJsonSchema(_SCALAR)]
PathText = Annotated[str, BeforeValidator(_path), Field(min_length=1)]
Data = Annotated[Any, AfterValidator(_data), WithJsonSchema({"type": "string"})]
Sources = Annotated[
    Any,
    AfterValidator(_sources),
    WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]}),
]
SideInput = Annotated[Any, AfterValidator(_side_input), WithJsonSchema({"type": ["object", "string", "array"]})]
Texts = Annotated[
    list[Text],
    Field(min_length=1),
    BeforeValidator(several),
    WithJsonSchema({"anyOf": [_SCALAR, {"type": "array", "items": _SCALAR}]}),
]
ColumnNames = Annotated[
    Any, AfterValidator(_column_names), WithJsonSchema({"anyOf": [_SCALAR, {"type": "array", "items": _SCALAR}]})
]

K = TypeVar("K", bound="Keys")


class Keys(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    def given(self) -> dict[str, Any]:
        """The keys that the user wrote."""
        return {key: getattr(self, key) for key in type(self).model_fields if key in self.model_fields_set}

    def of(self, kind: type[K]) -> K:
        """The same keys, typed as those of the task that they were checked for."""
        assert isinstance(self, kind)
        return self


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

    def overridden_by(self, own: Self) -> dict[str, Any]:
        """The roles that are named for a run, whose entry has `own`."""
        return self.given() | own.given()


def answer_roles(named: dict[str, Any]) -> dict[str, Any]:
    """Of the named columns, those whose roles a task has added."""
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


class Mlflow(Keys):
    """A run per MLflow run that matches."""

    experiment: Text
    artifact: PathText
    """The prediction file among each run's artifacts."""
    filter: str = ""
    tracking_uri: str | None = None
    latest: bool = False
    """Of the runs that share a name, take only the newest."""


class Run(Keys):
    name: Annotated[Text, Field(min_length=1)] | None = None
    predictions: Data | None = None
    """A file, or a folder or glob of parts."""
    each: PathText | None = None
    """A glob: a run per match. Named parts, as in {model}, match like * and become parameters."""
    repeats: Sources | None = None
    """A glob or a list: one recipe, trained several times."""
    mlflow: Mlflow | None = None
    columns: Columns = Field(default_factory=Columns)
    read: ReadOptions = Field(default_factory=ReadOptions)
    params: SideInput = {}
    """Keys with values, or files beside the predictions that hold them."""
    logged: SideInput = {}
    """Numbers that came from no rows, such as a latency or a loss curve; or files that hold them."""
    notes: Text | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare_path(cls, value: Any) -> Any:
        return {"predictions": value} if isinstance(value, str | os.PathLike) else value

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(source is not None for source in (self.predictions, self.each, self.repeats, self.mlflow)) != 1:
            raise ValueError("needs exactly one of `predictions`, `each`, `repeats` and `mlflow`")
        return self

    @property
    def is_one_run(self) -> bool:
        """Unlike a pattern or a search, whose runs may differ from night to night."""
        return self.each is None and self.mlflow is None

    def qualifier(self) -> str | None:
        """What can tell this run from another of the same file and columns, in a name."""
        return None


class _ByColumn(Keys):
    column: Text

    @model_validator(mode="before")
    @classmethod
    def _bare_name(cls, value: Any) -> Any:
        return {"column": value} if isinstance(value, str | int) else value


class SliceSpec(_ByColumn):
    bins: Annotated[list[float], Field(min_length=1, max_length=100)] | None = None
    """Edges for a column of numbers; a value on an edge belongs above it."""
    top: Annotated[int, Field(ge=1, le=500)] = 40
    """How many values get a slice of their own; rarer ones are lumped together."""

    @field_validator("bins")
    @classmethod
    def _rising(cls, bins: list[float] | None) -> list[float] | None:
        if any(a >= b for a, b in pairwise(bins or [])):
            raise ValueError("must rise from left to right")
        return bins


class GateSlice(_ByColumn):
    value: Text | None = None
    """Left out, the gate holds for every slice of the column."""


class Gate(Keys):
    metric: str
    positive: Text | None = None
    run: Text | None = None
    slice: GateSlice | None = None
    min: float | None = None
    max: float | None = None
    max_drop: Annotated[float, Field(ge=0)] | None = None
    """The largest worsening allowed, in the metric's own direction and units."""
    against: Literal["baseline", "previous"] = "baseline"
    only_if_clear: bool = False
    """Fail only when the shortfall is statistically clear."""
    across_test_sets: bool = False
    """Compare with the previous build even if it had another test set."""
    if_not_judged: Literal["pass", "fail"] = "pass"
    """What to do when a limit has nothing to be set against."""

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if self.min is None and self.max is None and self.max_drop is None:
            raise ValueError("needs `min`, `max` or `max_drop`")
        if self.max_drop is None and "against" in self.model_fields_set:
            raise ValueError("has `against`, which goes with `max_drop`")
        if self.across_test_sets and self.against != "previous":
            raise ValueError("has `across_test_sets`, which goes with `against: previous`")
        return self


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


class LoggedMetric(Keys):
    """Says what a logged number is."""

    name: Annotated[str, Field(pattern=r"^logged\..")]
    better: Literal["higher", "lower"] | None = None
    unit: Text | None = None
    label: Text | None = None
    meaning: Text | None = None


class Page(Keys):
    logo: PathText | None = None
    """A PNG, JPEG, GIF, WebP or SVG file."""
    accent: Annotated[str, Field(pattern=r"^#([0-9a-fA-F]{3}){1,2}$")] | None = None
    """A colour such as "#0b6e4f", in quotes."""
    sections: Texts | None = None
    """Which sections to show, in order."""
    metrics: Texts | None = None
    """The leaderboard's columns."""
    templates: PathText | None = None
    """A folder of templates, each named after the block it overrides."""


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
    rows: Literal["same", "common", "separate"] = "same"
    runs: Annotated[list[Run], Field(min_length=1)]
    repeat_over: Texts | None = None
    """Runs whose parameters differ only in these are repeats of one run."""
    matched_repeats: bool = False
    """Whether repeats with one label share a split or a data order."""
    baseline: Text | None = None
    """By default the first run."""
    primary_metric: str | None = None
    metrics: list[LoggedMetric] = []
    prefer: Prefer | None = None
    slices: Annotated[list[SliceSpec], Field(max_length=50), BeforeValidator(several)] = []
    statistics: bool = True
    """Intervals and comparisons."""
    gates: list[Gate] = []
    if_missing: Literal["stop", "report"] = "stop"
    """With `report`, a run whose file is absent or unreadable is left out, and the build fails."""
    history: PathText | None = None
    """A folder that gets one small file per build."""
    page: Page = Field(default_factory=Page)
    output: PathText = "report"

    def named_metrics(self) -> list[tuple[tuple[str | int, ...], str]]:
        """Each with the place of its key."""
        named: list[tuple[tuple[str | int, ...], str | None]] = [(("primary_metric",), self.primary_metric)]
        named += [(("prefer",), self.prefer.metric if self.prefer else None)]
        named += [(("gates", index, "metric"), gate.metric) for index, gate in enumerate(self.gates)]
        named += [(("page", "metrics", index), name) for index, name in enumerate(self.page.metrics or [])]
        named += [(("metrics", index, "name"), own.name) for index, own in enumerate(self.metrics)]
        return [(place, name) for place, name in named if name is not None]

    def named_runs(self) -> list[str]:
        """Those that the baseline and the gates name."""
        return list(dict.fromkeys(filter(None, [self.baseline, *(gate.run for gate in self.gates)])))
