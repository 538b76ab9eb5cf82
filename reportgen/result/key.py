"""What names a number. Lookup, history, gates and `--verify` all use it."""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True, slots=True)
class Slice:
    column: str
    value: str

    def __str__(self) -> str:
        return f"{self.column}: {self.value}"


class Key(NamedTuple):
    run: str
    metric: str
    positive: str | None = None
    """None for a metric of the whole run."""
    slice: Slice | None = None
    """None for the whole test set."""

    def __str__(self) -> str:
        scope = "".join(f" {word} “{what}”" for word, what in (("for", self.positive), ("in", self.slice)) if what)
        return f"{self.metric} of “{self.run}”{scope}"


class Keyed:
    """A row that has an attribute for each field of a Key."""

    __slots__ = ()

    @property
    def key(self) -> Key:
        return Key._make(getattr(self, name) for name in Key._fields)
