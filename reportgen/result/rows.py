"""The Key that names a number, and the rows of the Result's long tables and glossary."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, SerializerFunctionWrapHandler, model_serializer

from reportgen.common.arrays import Array

EMPTY = "(empty)"
"""The slice of the rows without a value."""
OTHER = "(other)"
"""The slice of the rarer values."""
CROSS = " × "
"""Stands between the names, and between the values, of crossed columns."""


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
    test_set: str | None = None
    """None for the mean over the sets, and where there is only one."""

    def __str__(self) -> str:
        parts = (("for", self.positive), ("in", self.slice), ("on", self.test_set))
        scope = "".join(f" {word} “{what}”" for word, what in parts if what)
        return f"{self.metric} of “{self.run}”{scope}"


class Keyed:
    """A row that has an attribute for each field of a Key."""

    __slots__ = ()

    @property
    def key(self) -> Key:
        return Key._make(getattr(self, name) for name in Key._fields)


LOGGED = "logged."
"""How the name of a logged number starts."""
NOT_FINITE = "its last value is not a finite number"
ENDS_EARLY = "its log ends in empty cells"

Outcome = Literal["better", "worse", "unclear"]
Direction = Literal["higher", "lower", "zero", "target"]
Values = TypeVar("Values", float, Array)


class Directed:
    """What follows from a metric's `better` and its `target`."""

    __slots__ = ()
    if TYPE_CHECKING:

        @property
        def better(self) -> Direction | None: ...

        @property
        def target(self) -> float | None: ...

    @property
    def best_at(self) -> float | None:
        """The value to come close to, if one can miss it on either side."""
        return 0.0 if self.better == "zero" else self.target

    @property
    def better_side(self) -> str | None:
        """What stands before "is better"."""
        return self.better if self.best_at is None else f"nearer {self.best_at:g}"

    def merit(self, value: Values) -> Values:
        """Put values on a scale where more is always better."""
        if self.best_at is not None:
            return -abs(value - self.best_at)
        return -value if self.better == "lower" else value

    def merit_for_ranking(self, value: float) -> float:
        """Give a merit on which values that differ only in their last bits are level."""
        return float(f"{self.merit(value):.12g}")


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


def omit_if_empty(*names: str) -> Any:
    """A serializer that leaves these fields out while they are None, False or empty.

    It calls Python for each record, so it is not for the rows of long tables. `exclude_if` needs Pydantic 2.12.
    """

    # Pydantic would put a return type in place of the record's own schema.
    def serialize(self: Record, handler: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        empty = [name for name in names if getattr(self, name) in (None, False, [], {})]
        return {name: value for name, value in handler(self).items() if name not in empty}

    return model_serializer(mode="wrap")(serialize)


class MetricInfo(Directed, Record):
    name: str
    label: str
    meaning: str
    better: Direction | None
    per_class: bool
    term: str | None = None
    """The label within a sentence, where that is not just the label with a small first letter."""
    unit: str | None = None
    neutral: bool = False
    """Whether it has no better side although it is no count."""
    target: float | None = None
    """The best value, where `better` is "target"."""

    _serialize = omit_if_empty("term", "unit", "neutral", "target")

    @property
    def is_logged(self) -> bool:
        return self.name.startswith(LOGGED)

    @property
    def term_in_a_sentence(self) -> str:
        if not self.label[1:2].islower() or self.is_logged:
            return self.label
        return self.term or self.label[0].lower() + self.label[1:]


@dataclass(frozen=True, slots=True)
class MetricValue(Keyed):
    """A metric with its 95% interval. An undefined value is null, and `reason` says why."""

    run: str
    positive: str | None
    slice: Slice | None
    metric: str
    value: float | None
    low: float | None
    high: float | None
    reason: str | None = None
    method: str | None = None
    """What made the interval."""
    test_set: str | None = None

    @property
    def margin_of_error(self) -> float:
        """Half the width of the interval, or 0 without one."""
        return 0.0 if self.low is None or self.high is None else (self.high - self.low) / 2


@dataclass(frozen=True, slots=True)
class Comparison(Keyed):
    """`run` minus `against`, with a 95% interval, a p-value and Holm's adjustment of it."""

    run: str
    against: str
    positive: str | None
    slice: Slice | None
    metric: str
    difference: float | None
    low: float | None
    high: float | None
    p: float | None
    p_adjusted: float | None
    verdict: Outcome
    method: str | None = None
    """The test that gave `p`."""
    test_set: str | None = None


@dataclass(frozen=True, slots=True)
class Gap(Keyed):
    """A group minus its reference, with a 95% interval; and their ratio, if neither is negative."""

    run: str
    positive: str | None
    metric: str
    slice: Slice
    reference: Slice
    difference: float | None
    low: float | None
    high: float | None
    ratio: float | None
    p: float | None
    p_adjusted: float | None
    """Holm's, over every two groups of the column, on all of the run's compared metrics and classes."""
    ratio_low: float | None
    ratio_high: float | None
    test_set: str | None = None

    @property
    def is_clear(self) -> bool:
        return self.p_adjusted is not None and self.p_adjusted < 0.05
