"""What a history file holds. The fields that have a default are absent from earlier versions.

These are dataclasses with slots, which take a tenth of the memory of Pydantic's models.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import cache
from typing import Annotated, Any, Final, Literal, NamedTuple

from pydantic import ConfigDict, Field, TypeAdapter

from reportgen.common.hiding import hide
from reportgen.common.nested import flatten
from reportgen.history.figures import Figures, Measured, places_of
from reportgen.history.packed_sums import unpacked
from reportgen.metrics import Metric
from reportgen.result import Digests, GateState, Key, MetricInfo, MetricValue, Slice
from reportgen.result.rows import omit_if_empty
from reportgen.statistics.pulls import Pulls
from reportgen.tally import RunTally

HISTORY_VERSION: Final = 3

NOT_MEASURED: Measured = (None, None, None)


class Acceptance(NamedTuple):
    """What the user asks to have taken as the standard: the whole build, or some runs."""

    everything: bool = False
    runs: Collection[str] = ()


NOTHING = Acceptance()


@dataclass(frozen=True, slots=True, kw_only=True)
class PastFile:
    name: str
    sha256: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class PastRun:
    name: str
    sha256: str | None
    params: dict[str, Any]
    """Versions 1 and 2 may hold secrets here, so they must be hidden before they are shown."""
    file: str | None = None
    settings: dict[str, Any] | None = None
    """Its own config keys, and the columns that were read."""
    sums: Mapping[str, str] = field(default_factory=dict)
    """By slice, or "" for the whole: the `packed` bucket sums that let a later gate pair with this build."""
    doubted: list[str] = field(default_factory=list)
    """The metrics whose numbers were in doubt."""
    spans: dict[str, tuple[float | None, float | None]] = field(default_factory=dict)
    """Under each `series_name` that missing scores could move: how far, with null for no limit."""
    test_set: str | None = None
    """The fingerprint of its test set, if that is an earlier one than the build's."""
    pulls: Pulls | None = None
    """On the primary metric, with which a project's page tests it against a run of any other night."""

    _serialize = omit_if_empty("doubted", "spans", "test_set", "pulls")

    @property
    def own_keys(self) -> dict[str, Any]:
        """The settings that bear on its answers, such as `threshold`, as against those on how its file is read."""
        return {key: value for key, value in (self.settings or {}).items() if not key.startswith(("columns.", "read."))}

    @property
    def trainings(self) -> int:
        return int((self.settings or {}).get("trainings", 1))


@dataclass(frozen=True, slots=True, kw_only=True)
class GateRecord:
    counts: dict[GateState, int]
    messages: list[str]
    """Of the first few that did not simply pass, the worst first."""
    classes: list[str]
    """Those judged by the gates that name none."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Summary:
    """What a project's page needs to know of a build, besides its numbers."""

    metric: MetricInfo
    positive: str | None
    defined_by: list[str]
    """The config keys that define the metric."""
    unit: str
    """What one row is called."""
    run: str | None
    """The one whose figure stands for the build."""
    labels: dict[str, str]
    """Under each `series_name` that the leaderboard shows or that has `limits`."""
    limits: dict[str, list[float]]
    """Under a `series_name`, where that run's gates drew the line."""

    @property
    def series(self) -> str:
        return series_name(Key("", self.metric.name, self.positive))


@dataclass(frozen=True, slots=True, kw_only=True)
class HistoryEntry:
    format_version: Literal[1, 2, 3] = HISTORY_VERSION
    built: datetime
    sequence: int
    """Its place among the builds of its day."""
    build_id: str
    title: str
    headline: str
    passed: bool
    """Whether no gate failed the build."""
    test_set: str
    rows: int
    report: str | None
    """The page's path, relative to the history folder."""
    runs: list[PastRun]
    metrics: Figures
    baseline: str | None = None
    missing: list[str] = field(default_factory=list)
    gates: GateRecord | None = None
    accepted: bool = False
    """Whether it was built with `--accept`."""
    accepted_runs: list[str] = field(default_factory=list)
    """Those that `--accept-run` named."""
    overrules: list[str] = field(default_factory=list)
    """If it accepted anything: the history files that could not be read at the time, and so no longer count."""
    standards: list[str] = field(default_factory=list)
    """The files that held its gates' standards. Were one lost unnoticed, an older standard would come back."""
    is_old_standard: Annotated[bool, Field(exclude=True)] = False
    """Before version 3, a pass made a build the standard. Reading the folder works this out."""
    settings: dict[str, Any] | None = None
    truth: PastFile | None = None
    digests: Digests | None = None
    class_rows: dict[str, int] = field(default_factory=dict)
    sets: dict[str, "HistoryEntry"] = field(default_factory=dict)
    """By name, if the build had several test sets. The rest is then about their mean."""
    variants: dict[str, str] = field(default_factory=dict)
    """By metric, what the files settled of its definition."""
    summary: Summary | None = None
    places: Annotated[Mapping[str, int], Field(exclude=True)] = field(default_factory=dict, init=False)
    """Each run's place, by its name."""

    __pydantic_config__ = ConfigDict(allow_inf_nan=False)
    _serialize = omit_if_empty("sets", "variants", "summary")

    def __post_init__(self) -> None:
        object.__setattr__(self, "places", places_of(tuple(run.name for run in self.runs)))

    @staticmethod
    def from_stored(stored: dict[str, Any]) -> "HistoryEntry":
        """Check the content of a file of any version. Raise ValidationError if it is damaged."""
        return _format().validate_python(_migrated(stored))

    def to_json(self) -> bytes:
        return _format().dump_json(self)

    def of_set(self, name: str) -> "HistoryEntry":
        """Return one test set's entry, which has passed or been accepted only if the whole build has."""
        return replace(
            self.sets[name], passed=self.passed, accepted=self.accepted, is_old_standard=self.is_old_standard
        )

    @property
    def day(self) -> date:
        return self.built.date()

    @property
    def file_name(self) -> str:
        return f"{self.day}-{self.build_id}{f'-{self.sequence}' if self.sequence else ''}.json"

    def run(self, name: str) -> PastRun:
        return self.runs[self.places[name]]

    def test_set_of(self, run: str) -> str:
        return self.run(run).test_set or self.test_set

    @property
    def accepts_any(self) -> bool:
        return self.accepted or bool(self.accepted_runs)

    def accepts(self, run: str) -> bool:
        """Say whether the build is the run's standard, or agrees to its absence."""
        return self.accepted or run in self.accepted_runs or self.is_old_standard

    @property
    def gated_classes(self) -> list[str]:
        """Version 1 judged the first positive class, whose numbers it stored first."""
        if self.format_version == 1:
            return [name for name in next(iter(self.metrics), "").split("\t")[1:2] if name]
        return self.gates.classes if self.gates else []

    def setting(self, run: str, key: str) -> Any:
        """Look a key such as `columns.weight` up for a run, and else for the whole build."""
        return (self.run(run).settings or {}).get(key) or (self.settings or {}).get(key)

    def redefining_key(self, metric: Metric, config: Mapping[str, Any]) -> str | None:
        """Find the key by which a recorded config defines the metric otherwise than this build did."""
        for key in metric.settings if self.settings is not None else ():
            if self._defined_by(key, metric.name) != _definition(flatten({key: config.get(key)}), metric.name):
                return key
        return None

    def definition(self, metric: str, keys: Collection[str]) -> object:
        """Give something that is equal for two builds that define a metric alike, by these keys and by their files."""
        return [self._defined_by(key, metric) for key in keys], self.variants.get(metric)

    def _defined_by(self, key: str, metric: str) -> object:
        settings = {name: value for name, value in (self.settings or {}).items() if name.partition(".")[0] == key}
        return _definition(settings, metric)

    def shown_params(self, run: str) -> dict[str, Any]:
        """Give a run's parameters by their dotted names, with any secret that an earlier version kept hidden."""
        params = self.run(run).params
        return flatten(hide(params) if params and self.format_version < 3 else params)

    def slices_of(self, key: Key, column: str) -> list[Slice]:
        """List the slices of a column in which the build measured that number."""
        start = series_name(key._replace(slice=Slice(column, "")))
        return [Slice(column, name.removeprefix(start)) for name in self.metrics if name.startswith(start)]

    def row(self, key: Key) -> MetricValue | None:
        series = series_name(key)
        if series not in self.metrics or key.run not in self.places:
            return None
        return MetricValue(key.run, key.positive, key.slice, key.metric, *self.measured(series, key.run))

    def measured(self, series: str, run: str) -> Measured:
        is_there = series in self.metrics and run in self.places
        return self.metrics.of_run(series, self.places[run]) if is_there else NOT_MEASURED

    def tally(self, key: Key) -> RunTally | None:
        """Restore a number's sums, or give None if they were not kept or are damaged."""
        text = self.run(key.run).sums.get(str(key.slice or "")) if key.run in self.places else None
        return unpacked(text, key.slice) if text else None


def series_name(key: Key) -> str:
    """Spell a key without its run, as history files do."""
    positive = [] if key.positive is None and key.slice is None else [key.positive or ""]
    return "\t".join([key.metric, *positive, *((key.slice.column, key.slice.value) if key.slice else ())])


@cache
def _format() -> TypeAdapter[HistoryEntry]:
    return TypeAdapter(HistoryEntry)


def _migrated(stored: dict[str, Any]) -> dict[str, Any]:
    """Give a file of version 2 the present names for its gates' states."""
    gates = stored.get("gates")
    if stored["format_version"] == 2 and isinstance(gates, dict) and isinstance(counts := gates.get("counts"), dict):
        counts = {"let through" if state == "not judged" else state: count for state, count in counts.items()}
        # It listed the runs that had a gate excused, each of which stands for at least one.
        gates["counts"] = counts | ({"excused": len(gates["excused"])} if gates.get("excused") else {})
    return stored


def _definition(settings: Mapping[str, Any], metric: str) -> object:
    """Of a list of users' metrics, only what computes this one counts."""
    if "metrics" not in settings:
        return {key: value for key, value in settings.items() if value is not None}
    entries = (entry for entry in settings["metrics"] if entry["name"] == metric)
    return [[entry.get(key) for key in ("mean", "sum", "over", "function")] for entry in entries]
