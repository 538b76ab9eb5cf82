"""Where one run's rows and side files are. It is all that later stages know of where the run came from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from reportgen.common.run_facts import RunFacts
from reportgen.config import ReadOptions
from reportgen.result import SideFile
from reportgen.sources.sql.queries import BoundQuery

FOLD = "fold of the file"


class SidePath(NamedTuple):
    path: Path
    name: str
    """As reports show it."""
    prefix: str = ""
    """For the names of its numbers."""
    is_beside_predictions: bool = False


@dataclass(frozen=True, eq=False)
class SideInputs:
    """What a training left beside its predictions."""

    param_files: Sequence[tuple[SidePath, str]] = ()
    """Each with its SHA-256; they have been read."""
    logs: Sequence[SidePath | Mapping[str, Any]] = ()
    """In a mapping, a series is a list of values or a pair of arrays: its steps and its values."""
    lacking: Sequence[str] = ()
    lacks_params: bool = False
    run_name: str | None = None
    """What the tracker calls the run."""
    listed_in: SideFile | None = None
    """The table of which the run is a row."""
    objectives: Mapping[str, Literal["higher", "lower"] | None] = field(default_factory=dict)
    """The logged numbers that a search aimed at, each with its better side if that is known."""


@dataclass(frozen=True, eq=False)
class Source:
    """Where rows come from: files, a query, a data frame, or paths for another engine to open."""

    name: str
    options: ReadOptions
    files: tuple[Path, ...] = ()
    frame: Any = None
    query: BoundQuery | None = None
    address: str | None = None
    absent: str | None = None
    """Why there is nothing to read, under `if_missing: report`."""
    stale: str | None = None
    """If it stands in for newer predictions that cannot be used, a clause that says so."""
    folds: Mapping[str, "Source"] = field(default_factory=dict)
    """By label, if each fold has a file of its own. Together they are one table, with the column FOLD."""
    side: SideInputs = field(default_factory=SideInputs)
    opened: Callable[[], Any] | None = None
    """Gives the table, if its rows are one repeat's share of a larger file."""
    table: Any = None
    """The whole table, if it is already open since it holds several runs."""
    has_predictions: bool = True
    """False for a run that kept only its numbers."""
    skipped: frozenset[str] = frozenset()
    """The paths of the parts that are not read, since they lie before the trend."""
    root: Path | None = None
    """If some parts are skipped, the folder that holds them all."""
    facts: RunFacts = field(default_factory=RunFacts)

    @classmethod
    def without_predictions(cls, name: str, options: ReadOptions, **known: Any) -> "Source":
        return cls(name, options, has_predictions=False, **known)

    @property
    def identity(self) -> object:
        """What is equal for two sources that give the same table."""
        return self.opened or (self.files or self.query or self.address or id(self.frame), self.options)

    @property
    def folder_name(self) -> str:
        """What reports call the folder that holds its several files."""
        return self.name.split("*")[0].rpartition("/")[0] if "*" in self.name else self.name

    @property
    def trainings(self) -> list["Source"]:
        """The sources that may have side inputs: this one, and that of each fold."""
        return [self, *self.folds.values()]
