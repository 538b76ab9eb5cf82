"""Rows as a task sees them, wherever they are: the passes over them that every engine offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from reportgen.common.arrays import Array
from reportgen.tally.buckets import Units
from reportgen.tally.parts import BucketedRows
from reportgen.tally.scores.sweep import ScoreColumn, ScoreSweep
from reportgen.tally.sums import RunTally, Sums

T = TypeVar("T")
U = TypeVar("U")


class Rows(ABC, Generic[T]):
    """Rows in batches, each of which is a T: at first a Polars frame, and then whatever `map` makes of it.

    The functions given here may be sent to other machines, so they must hold no Job and no Table.
    """

    sizes: RunTally
    """The sums that every tally has."""

    def __len__(self) -> int:
        return int(self.sizes.whole.total("rows"))

    def tally(self, sums: Callable[[T, Units], Sums]) -> RunTally:
        """Tally the whole and each slice, given how to sum some rows by bucket. `batch[places]` must pick rows."""
        return self.tally_and_total(sums, lambda batch, units: None)[0]

    def tally_and_total(
        self, sums: Callable[[T, Units], Sums], summarise: Callable[[T, Units], U]
    ) -> tuple[RunTally, U]:
        """Do `tally` and `total` in one pass, since on a cluster a pass costs more than the work done in it."""
        parts, total = self.reduce(lambda batch, rows: (rows.sum(sums, batch), summarise(batch, rows.units)))
        return self.sizes.with_sums(parts), total

    def total(self, summarise: Callable[[T, Units], U]) -> U:
        """Summarise each batch, and add the summaries up as `sums.add` does."""
        return self.reduce(lambda batch, rows: summarise(batch, rows.units))

    @abstractmethod
    def reduce(self, summarise: Callable[[T, BucketedRows], U]) -> U:
        """Do as `total` does, for a summary that needs the slices."""

    @abstractmethod
    def map(self, convert: Callable[[T], U]) -> "Rows[U]":
        """Give the same rows in another form. Nothing of the old form is held, so a small one can outlive its run."""

    @abstractmethod
    def beside(self, others: Sequence["Rows[U]"]) -> "Rows[tuple[T, list[U]]]":
        """Pair each batch with other forms of the same rows, such as what each run gets right."""

    @abstractmethod
    def quantiles(self, values: Callable[[T], Array], shares: Sequence[float]) -> Array:
        """For each share, find the smallest value with at least that share of the weight at or below it."""

    @abstractmethod
    def sweep(self, columns: Sequence[ScoreColumn[T]]) -> list[list[ScoreSweep]]:
        """For each score, sweep the whole and then each slice."""

    @abstractmethod
    def collect(self) -> tuple[T, Units]:
        """Return all rows as one batch. A task that needs them says so in `local_only`."""
