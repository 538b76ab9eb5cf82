"""Which runs are compared, and which of them is the baseline, on one test set or on the mean over several."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from reportgen.common.wording import quoted
from reportgen.config import Config, Gate, KeyPath
from reportgen.config.keys import MEAN, RECOMMENDED
from reportgen.config.yaml_document import Document
from reportgen.errors import InputError
from reportgen.result.model import SWEEP_RUNS
from reportgen.result.rows import LOGGED


@dataclass(frozen=True, kw_only=True)
class Lineup(ABC):
    config: Config
    document: Document
    """It knows on which line each key of the config stands."""
    names: list[str]
    """Every run of the build, with those that are missing here."""
    test_set: str | None = None
    """The name of the test set, if this is one of several."""
    gated_classes: Sequence[str] = ()
    """The classes that earlier builds judged for the gates that name none."""
    earlier_baseline: str | None = None
    """The baseline of the last good build."""
    without_predictions: frozenset[str] = frozenset()
    """The runs that kept only their numbers."""
    on_earlier_sets: frozenset[str] = frozenset()
    """The runs that were tested before the test set changed, and so are not ranked with those that are present."""
    apart: frozenset[str] = frozenset()
    """Under `time`, the runs that share too few of the recent rows or periods with the others to be ranked with them."""

    @property
    @abstractmethod
    def present(self) -> list[str]:
        """The runs that are not missing."""

    @property
    def missing(self) -> list[str]:
        accounted_for = {*self.present, *self.without_predictions, *self.on_earlier_sets, *self.apart}
        return [name for name in self.names if name not in accounted_for]

    @property
    def gates(self) -> list[tuple[int, Gate]]:
        """The gates to be judged here, each with its place in the config."""
        return self.config.gates_on(self.test_set)

    @cached_property
    def baseline(self) -> str:
        """The run that the others are compared with. The first stands in for one that cannot be ranked with them."""
        rankable = self._rankable(self.present)
        return self.intended_baseline if self.intended_baseline in rankable else rankable[0]

    @cached_property
    def intended_baseline(self) -> str:
        """Which match of a pattern comes first can change overnight, and must not move the gates."""
        kept = self._remembered_baseline if self._remembered_baseline in self.names else None
        return self.config.baseline or kept or self.first_rankable

    @cached_property
    def first_rankable(self) -> str:
        return self._rankable(self.names)[0]

    @property
    def lost_baseline(self) -> str | None:
        """The baseline of earlier builds, if a pattern no longer finds it and some other match has its place."""
        return None if self._remembered_baseline in self.names else self._remembered_baseline

    @property
    def is_sweep(self) -> bool:
        """Whether the baseline is merely the first of many matches, so that beating it means nothing."""
        return len(self.names) >= SWEEP_RUNS and self._baseline_is_first_match and not self._has_gate_against_baseline

    def is_about_the_pick(self, gate: Gate) -> bool:
        """Say whether the gate covers whichever run `prefer` picks, and not one that happens to have that name."""
        return gate.run == RECOMMENDED and RECOMMENDED not in self.names

    def fault(self, key: KeyPath, message: str) -> InputError:
        """Make an error about a key that could not be checked before the files were read."""
        return self.document.fault(key, message)

    @contextlib.contextmanager
    def naming_the_set(self) -> Iterator[None]:
        """Add to the first line of an error which of several test sets it arose in."""
        try:
            yield
        except InputError as error:
            if self.test_set:
                first_line, line_break, rest = str(error).partition("\n")
                error.args = (f"{first_line} (Test set {quoted(self.test_set)}.){line_break}{rest}",)
            raise

    def _rankable(self, names: Sequence[str]) -> list[str]:
        """Keep the runs on the latest test set; and unless a logged number ranks them, those with predictions."""
        current = [name for name in names if name not in self.on_earlier_sets and name not in self.apart] or list(names)
        if (self.config.primary_metric or "").startswith(LOGGED):
            return current
        return [name for name in current if name not in self.without_predictions] or current

    @property
    def _baseline_is_first_match(self) -> bool:
        return not self.config.baseline and not self.config.runs[0].is_one_run

    @property
    def _has_gate_against_baseline(self) -> bool:
        return any(gate.is_against_baseline for gate in self.config.gates)

    @property
    def _remembered_baseline(self) -> str | None:
        return self.earlier_baseline if self._baseline_is_first_match and self._has_gate_against_baseline else None


@dataclass(frozen=True, kw_only=True)
class MeanLineup(Lineup):
    """The runs of the mean over several test sets."""

    sets: Sequence[Lineup]

    @cached_property
    def present(self) -> list[str]:
        """The runs that at least one test set has."""
        in_some_set = {name for test_set in self.sets for name in test_set.present}
        return [name for name in self.names if name in in_some_set]

    @property
    def gates(self) -> list[tuple[int, Gate]]:
        return [(index, gate) for index, gate in enumerate(self.config.gates) if gate.test_set == MEAN]
