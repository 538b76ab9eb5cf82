"""What a history file holds. The fields that have a default are absent from version 1."""

from collections.abc import Mapping
from datetime import date, datetime
from functools import cached_property
from typing import Annotated, Any, Final, Literal

from pydantic import AfterValidator, Field

from reportgen.config.secrets import masked
from reportgen.judge.history.packed_sums import unpacked
from reportgen.nested import flat
from reportgen.result import Digests, GateState, Key, MetricValue, Slice
from reportgen.result.rows import Record, omit_if_empty
from reportgen.tally import Metric, RunTally

HISTORY_VERSION: Final = 2

Measured = tuple[float | None, float | None, float | None]
"""A value and the two ends of its interval."""


class PastFile(Record):
    name: str
    sha256: str | None


class PastRun(Record):
    name: str
    sha256: str | None
    params: Annotated[dict[str, Any], AfterValidator(masked)]
    """Masked on reading too, since version 1 stored secrets."""
    file: str | None = None
    settings: dict[str, Any] | None = None
    """Its own config keys, and the columns that were read."""
    sums: dict[str, str] = Field(default_factory=dict)
    """By slice, or "" for the whole: the `packed` bucket sums that let a later gate pair with this build."""


class GateRecord(Record):
    counts: dict[GateState, int]
    messages: list[str]
    """Of the first few that did not pass, failures first."""
    runs: list[str]
    classes: list[str]
    """Those judged by the gates that name none."""
    excused: list[str] = Field(default_factory=list)
    """The runs that were past a limit, and passed only since that could be chance."""


class HistoryEntry(Record):
    format_version: Literal[1, 2] = HISTORY_VERSION
    built: datetime
    sequence: int
    """Its place among the builds of its day."""
    build_id: str
    title: str
    headline: str
    passed: bool
    """Whether no gate failed."""
    test_set: str
    rows: int
    report: str | None
    """The page's path, relative to the history folder."""
    runs: list[PastRun]
    metrics: dict[str, tuple[Measured, ...]]
    """Under each `series_name`, an entry per run."""
    baseline: str | None = None
    missing: list[str] = Field(default_factory=list)
    gates: GateRecord | None = None
    accepted: bool = False
    """Whether the user made it a reference, whatever its gates said."""
    unread: list[str] = Field(default_factory=list)
    """The history files that might have been its gates' reference, had they been readable."""
    settings: dict[str, Any] | None = None
    truth: PastFile | None = None
    digests: Digests | None = None
    class_rows: dict[str, int] = Field(default_factory=dict)
    sets: dict[str, "HistoryEntry"] = Field(default_factory=dict)
    """By name, if the build had several test sets. The rest is then about their mean."""

    _serialize = omit_if_empty("sets")

    def of_set(self, name: str) -> "HistoryEntry":
        """It is as good a reference as the whole build."""
        own = self.sets[name]
        unread = [] if self.accepted else own.unread
        return own.model_copy(update={"passed": self.passed, "accepted": self.accepted, "unread": unread})

    @property
    def day(self) -> date:
        return self.built.date()

    @property
    def file_name(self) -> str:
        return f"{self.day}-{self.build_id}{f'-{self.sequence}' if self.sequence else ''}.json"

    @cached_property
    def places(self) -> dict[str, int]:
        return {run.name: at for at, run in enumerate(self.runs)}

    @property
    def candidates(self) -> list[str]:
        """Every run but the baseline."""
        return [name for name in self.places if name != (self.baseline or self.runs[0].name)]

    @property
    def gated_classes(self) -> list[str]:
        """Version 1 judged the first positive class, whose numbers it stored first."""
        if self.format_version == 1:
            return [name for name in next(iter(self.metrics), "").split("\t")[1:2] if name]
        return self.gates.classes if self.gates else []

    def holds(self, run: str) -> bool:
        """On every test set, if it has several."""
        return all(run in own.places for own in (self, *self.sets.values()))

    def vouches_for(self, run: str) -> bool:
        """Given that the build passed: whether its gates held the run to their limits."""
        if self.accepted or self.format_version == 1:
            return True
        return self.gates is not None and run in self.gates.runs and run not in self.gates.excused

    def redefining_key(self, metric: Metric, config: Mapping[str, Any]) -> str | None:
        """The key by which a recorded config defines the metric otherwise than this build did."""
        for key in metric.settings if self.settings is not None else ():
            then = {name: value for name, value in (self.settings or {}).items() if name.partition(".")[0] == key}
            if _definition(then, metric.name) != _definition(flat({key: config.get(key)}), metric.name):
                return key
        return None

    def slices_of(self, key: Key, column: str) -> list[Slice]:
        """Those in which it measured that number."""
        start = series_name(key._replace(slice=Slice(column, "")))
        return [Slice(column, name.removeprefix(start)) for name in self.metrics if name.startswith(start)]

    def row(self, key: Key) -> MetricValue | None:
        series, at = self.metrics.get(series_name(key)), self.places.get(key.run)
        if series is None or at is None:
            return None
        value, low, high = series[at]
        return MetricValue(**key._asdict(), value=value, low=low, high=high)

    def tally(self, key: Key) -> RunTally | None:
        """None if the sums were not kept, or are damaged."""
        text = self.runs[self.places[key.run]].sums.get(str(key.slice or "")) if key.run in self.places else None
        return unpacked(text, key.slice) if text else None


def series_name(key: Key) -> str:
    """The key without its run, as history files spell it."""
    positive = [] if key.positive is None and key.slice is None else [key.positive or ""]
    return "\t".join([key.metric, *positive, *((key.slice.column, key.slice.value) if key.slice else ())])


def _definition(settings: Mapping[str, Any], metric: str) -> object:
    """Of a list of users' metrics, only what computes this one counts."""
    if "metrics" not in settings:
        return {key: value for key, value in settings.items() if value is not None}
    own = (entry for entry in settings["metrics"] if entry["name"] == metric)
    return [[entry.get(key) for key in ("mean", "over", "function")] for entry in own]
