"""A task whose metrics can be seen from each positive class in turn."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import ClassVar

import polars as pl

from reportgen.common.arrays import Array
from reportgen.config import KeyPath
from reportgen.measure.tallied import AbsentClasses
from reportgen.read.layout import C
from reportgen.result import Slice
from reportgen.sources.job import Job
from reportgen.tally import BucketedRows, Units
from reportgen.tally.aligned import TruthRows
from reportgen.taskkit.per_class.class_codes import no_such_class
from reportgen.taskkit.per_class.options import ClassConfig
from reportgen.taskkit.per_class.positive_classes import PositiveClasses
from reportgen.taskkit.task import R, Task


class ClassTask(Task[C, R]):
    """Its layout names the classes, and its config is a ClassConfig. A `per_class` metric's sums have a class axis."""

    exclusive: ClassVar[bool] = False
    """Whether a row has exactly one class."""
    classes_count_alike: ClassVar[bool] = False
    """If so, the commonest class comes first, and a gate that names none must hold for each. Otherwise the rarest leads."""

    def __init__(self, job: Job, truth: TruthRows) -> None:
        super().__init__(job, truth)
        self.classes = truth.classes
        rows, self.actual = truth.rows.total(partial(self.class_sizes, len(self.classes)))
        shares = self.actual / self.measured_weight()
        is_mirrored = self.exclusive and len(self.classes) == 2
        self.positives = PositiveClasses.of(job, self.classes, rows, shares, is_mirrored, self.classes_count_alike)
        self.views = self.positives.views

    def class_sizes(self, classes: int, rows: pl.DataFrame, units: Units) -> tuple[Array, Array]:
        """Give each class's number of cases, and their weight."""
        raise NotImplementedError

    def measured_weight(self) -> Array:
        """Give the weight of which each class has a share: one figure, or one for each class."""
        return self.truth.rows.sizes.whole.total("total")

    def positives_by_slice(self) -> dict[Slice | None, dict[str, int]]:
        rows = self.truth.rows
        class_sizes = partial(self.class_sizes, len(self.classes))

        def count_in_each_slice(batch: pl.DataFrame, bucketed: BucketedRows) -> tuple[Array, ...]:
            return tuple(class_sizes(batch[places], units)[0] for places, units in islice(bucketed.parts(), 1, None))

        counts = rows.reduce(count_in_each_slice) if rows.sizes.sliced else ()
        codes = {name: self.classes.names.index(name) for name in self.views.sliced}
        parts = zip(rows.sizes.sliced.parts if rows.sizes.sliced else (), counts, strict=True)
        return {part.slice: {name: int(by_class[code]) for name, code in codes.items()} for part, by_class in parts}

    def absent_classes(self) -> AbsentClasses:
        return {
            (key, name): no_such_class(self.job, key, name, self.classes)
            for key, name in self.named_classes()
            if self.classes.code(name) is None
        }

    def named_classes(self) -> Iterator[tuple[KeyPath, str]]:
        """Yield each class that the config names, with its key."""
        config = self.job.config.of(ClassConfig)
        for at, name in enumerate(config.positive or []):
            yield ("positive", at), name
        for at, gate in enumerate(config.gates):
            if gate.positive:
                yield ("gates", at, "positive"), gate.positive
