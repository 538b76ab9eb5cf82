"""The work for one test set: its truth, and the files of each of its runs."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Any

from reportgen.config import KeyPath
from reportgen.config.keys import Run
from reportgen.result import Assumption, Finding
from reportgen.sources.lineup import Lineup
from reportgen.sources.source import Source


@dataclass(frozen=True, eq=False)
class RunSpec:
    """One run, or one of its repeats, with the config's top-level keys applied."""

    name: str
    key: KeyPath
    source: Source
    columns: dict[str, Any]
    """Only the roles that the user named; None says that there is no such column."""
    own_columns: frozenset[str]
    """The roles that the run's own entry names."""
    entry: Run
    """As the config has it."""
    params: dict[str, Any]
    where: dict[str, str]
    """The values that its rows must hold, by column: the config's, and then its entry's."""
    repeat: str | None = None
    """Its label. The repeats of a run share its name, and stand together."""


@dataclass(frozen=True)
class Latitude:
    """What may be assumed from the files where the config is silent."""

    kinds: Collection[str] = ("weight", "group", "repeat", "fold", "seeds", "better")
    spared_columns: Collection[str] = ()
    """Those that are never taken, such as a model's features."""
    asks_about_pooling: bool = True
    """Whether a file is refused that holds several models, or training rows beside others."""


@dataclass(frozen=True, kw_only=True)
class Job(Lineup):
    """One test set. Its `config` reads as if the set had a config of its own."""

    runs: list[RunSpec]
    truth: Source | None
    as_of: date
    """The build's date, or else its time, which has a zone."""
    weight: float = 1.0
    """How much the set counts in the mean over several."""
    findings: Sequence[Finding] = ()
    latitude: Latitude = field(default_factory=Latitude)
    assumptions: Sequence[Assumption] = ()

    @cached_property
    def present(self) -> list[str]:
        return list(dict.fromkeys(run.name for run in self.runs))

    @cached_property
    def runs_by_file(self) -> dict[str, list[RunSpec]]:
        """By the name of their source; an unknown name has none."""
        by_file = defaultdict(list)
        for run in self.runs:
            by_file[run.source.name].append(run)
        return by_file

    @cached_property
    def runs_naming_columns(self) -> list[RunSpec]:
        """One run for each way in which the runs name their columns."""
        return list({repr(run.columns): run for run in self.runs}.values())

    @property
    def runs_without_params(self) -> set[str]:
        """The runs whose file of parameters is absent."""
        return {run.name for run in self.runs if run.source.side.lacks_params}
