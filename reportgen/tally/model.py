"""What a task hands to the statistics."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np

from reportgen.arrays import Array
from reportgen.metrics import Sums
from reportgen.result import Finding, Input, TestSet


@dataclass(frozen=True)
class RunTally:
    """Sums shaped (part, bucket, ...). `whole` has one part; `sliced` has one per slice.

    Every task supplies `total` (the weight), `rows`, `squares` (of the weights) and, with groups, `groups`.
    """

    name: str
    whole: Sums
    sliced: Sums | None = None
    lacks: dict[str, str] = field(default_factory=dict)
    """Why a sum is absent, by its name."""

    def compact(self, counts: Collection[str]) -> "RunTally":
        """With counts of unweighted rows in the narrowest integers that hold a whole bucket."""

        def narrowed(sums: Sums) -> Sums:
            if not np.array_equal(sums["rows"], sums["total"]):
                return sums
            kind = np.min_scalar_type(int(sums["rows"].max()))
            narrow = {name: sums[name].astype(kind) for name in counts if name in sums}
            return sums | {name: own for name, own in narrow.items() if np.array_equal(own, sums[name])}

        return replace(self, whole=narrowed(self.whole), sliced=self.sliced and narrowed(self.sliced))


@dataclass(frozen=True)
class Exact:
    """A classical test that stands in for the general one: a p-value for each pair of runs."""

    p: Array
    covariance: Array | None = None


@dataclass(frozen=True)
class Tallies:
    runs: list[RunTally]
    trivial: list[RunTally]
    test_set: TestSet
    inputs: list[Input]
    findings: list[Finding]
    classes: list[str] = field(default_factory=list)
    """In the order of the sums' class axis."""
    positives: list[str] = field(default_factory=list)
    featured: list[str] = field(default_factory=list)
    exact: dict[tuple[str, str | None], Exact] = field(default_factory=dict)
    """By metric and positive class."""

    def __post_init__(self) -> None:
        """A real run may be called "random guess" too, and the two must not be mixed up."""
        taken = {run.name for run in self.runs}
        for at in range(len(self.trivial)):
            while self.trivial[at].name in taken:
                self.trivial[at] = replace(self.trivial[at], name=f"{self.trivial[at].name}*")

    @property
    def paired(self) -> bool:
        return self.test_set.mode != "separate"

    @property
    def independent(self) -> bool:
        """Whether rows are unweighted and ungrouped, as the classical methods assume."""
        return not self.test_set.weighted and self.test_set.groups is None
