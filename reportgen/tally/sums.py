"""Tallies: named sums over rows, by part of the test set and by bucket. They add up over batches of rows."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from reportgen.common.arrays import Array
from reportgen.result import Slice

S = TypeVar("S")

Sums = dict[str, Array]
"""Sums by name. Each metric says which it needs."""
ON_A_GRID = "rows on a grid"
"""A tally has this sum if its buckets form a grid of groups and periods."""


class Axis(IntEnum):
    """The axes of every array in a Tally."""

    PART = 0
    BUCKET = 1
    CLASS = 2
    """Only some sums have it. A few have bins there instead."""


class Part(NamedTuple):
    """A place on the part axis. Each part is estimated on its own, over the same buckets."""

    slice: Slice | None = None
    fold: str | None = None
    lumped: bool = False
    """A slice that the page lumps into `(other)`, and that only a gate looks at."""


@dataclass(frozen=True)
class Tally:
    """Every tally has `rows`, `total` (their weight), `squares` (of the weights) and, with groups, `groups`."""

    parts: tuple[Part, ...]
    sums: Sums

    @classmethod
    def stack(cls, parts: Sequence[Part], sums: Sequence[Sums]) -> "Tally":
        """Make a tally from each part's sums by bucket."""
        return cls(tuple(parts), {name: np.stack([of_part[name] for of_part in sums], Axis.PART) for name in sums[0]})

    def __contains__(self, name: str) -> bool:
        return name in self.sums

    def __or__(self, more: Sums) -> "Tally":
        return Tally(self.parts, self.sums | more)

    def only(self, places: Sequence[int]) -> "Tally":
        """Keep the parts at those places."""
        if list(places) == list(range(len(self.parts))):
            return self
        return Tally(tuple(self.parts[at] for at in places), {name: array[places] for name, array in self.sums.items()})

    def as_whole(self) -> "Tally":
        """Take the one part of this tally for a whole test set."""
        return Tally((Part(),), self.sums)

    def total(self, name: str) -> Array:
        """Sum over all buckets, in a tally with one part."""
        return np.asarray(self.sums[name].squeeze(Axis.PART).sum(axis=0))

    def compact(self, counts: Collection[str]) -> "Tally":
        """Store counts of unweighted rows in the narrowest integers that hold a whole bucket."""
        if not np.array_equal(self.sums["rows"], self.sums["total"]):
            return self
        kind = np.min_scalar_type(int(self.sums["rows"].max()))
        narrow = {name: self.sums[name].astype(kind) for name in counts if name in self}
        return self | {name: array for name, array in narrow.items() if np.array_equal(array, self.sums[name])}


class Folds(NamedTuple):
    labels: tuple[str, ...]
    tally: "RunTally"
    """With the folds in place of the buckets. Its sum `complete` is 0 where a fold lacks one of the part's classes."""
    digest: str
    """The same for two runs whose folds hold the same rows."""


class Repeat(NamedTuple):
    label: str | None
    tally: "RunTally"
    """Of all its rows, whatever their folds."""
    folds: Folds | None = None


@dataclass(frozen=True)
class RunTally:
    """The whole test set and its slices stand apart, since slices have fewer buckets."""

    whole: Tally
    sliced: Tally | None = None
    lacks: Mapping[str, str] = field(default_factory=dict)
    """Why a sum is absent, by its name."""
    repeats: tuple[Repeat, ...] = ()
    """If the run has some, its own sums are their mean."""

    @property
    def trainings(self) -> int:
        """How many models were trained: one for each repeat, or for each of its folds."""
        return sum(len(repeat.folds.labels) if repeat.folds else 1 for repeat in self.repeats) or 1

    @property
    def fold_count(self) -> float:
        """The number of folds in each repeat; 1 without folds."""
        return self.trainings / (len(self.repeats) or 1)

    def each(self, change: Callable[["RunTally"], "RunTally"]) -> "RunTally":
        """Apply one change to the run's sums, its repeats' and their folds'."""
        repeats = (
            Repeat(label, change(tally), folds and folds._replace(tally=change(folds.tally)))
            for label, tally, folds in self.repeats
        )
        return replace(change(self), repeats=tuple(repeats))

    @classmethod
    def of(cls, parts: Sequence[Part], sums: Sequence[Sums]) -> "RunTally":
        """Make a tally from the sums of the whole, and then of each slice."""
        sliced = Tally.stack(parts[1:], sums[1:]) if len(parts) > 1 else None
        return cls(Tally.stack(parts[:1], sums[:1]), sliced)

    def with_sums(self, sums: Sequence[Sums]) -> "RunTally":
        """Add more sums: those of the whole, and then of each slice."""
        return self.beside(RunTally.of([*self.whole.parts, *(self.sliced.parts if self.sliced else ())], sums))

    def beside(self, more: "RunTally") -> "RunTally":
        """Add the sums of another tally of the same rows."""
        sliced = self.sliced | more.sliced.sums if self.sliced and more.sliced else None
        return replace(self, whole=self.whole | more.whole.sums, sliced=sliced)

    def with_totals(self, totals: Mapping[str, Any], lacks: Mapping[str, str] | None = None) -> "RunTally":
        """Put the same rows in one bucket and no slices, with more sums. That gives values, but no intervals."""
        sizes = {name: self.whole.total(name) for name in self.whole.sums if name != ON_A_GRID}
        sums = {name: np.asarray(total)[None] for name, total in {**sizes, **totals}.items()}
        return RunTally(Tally.stack([Part()], [sums]), None, lacks or {})

    def of_slice(self, wanted: Slice | None) -> "RunTally":
        """Make that slice the whole. None keeps the whole, and drops the slices."""
        if wanted is None or self.sliced is None:
            return self.each(lambda run: RunTally(run.whole))
        at = [part.slice for part in self.sliced.parts].index(wanted)
        return self.each(lambda run: RunTally((run.sliced or run.whole).only([at])))

    def with_slices(self, lumped: bool) -> "RunTally":
        """Keep only the lumped slices, or only the others."""
        places = [at for at, part in enumerate(self.sliced.parts if self.sliced else ()) if part.lumped == lumped]
        return self.only_slices(places)

    def only_slices(self, places: Sequence[int]) -> "RunTally":
        return self.each(lambda run: replace(run, sliced=run.sliced.only(places) if run.sliced and places else None))

    def compact(self, counts: Collection[str]) -> "RunTally":
        return replace(self, whole=self.whole.compact(counts), sliced=self.sliced and self.sliced.compact(counts))


def add(a: S, b: S) -> S:
    """Add the summaries of two batches of rows. Dicts and tuples add item by item, and None is nothing."""
    if a is None or b is None:
        return b if a is None else a
    if isinstance(a, dict) and isinstance(b, dict):
        return cast(S, a | {key: add(a.get(key), value) for key, value in b.items()})
    if isinstance(a, tuple) and isinstance(b, tuple):
        return cast(S, getattr(a, "_make", tuple)(map(add, a, b)))
    return cast(S, cast(Any, a) + b)
