"""The rows of the Result's two long tables, which are plain dataclasses for speed, and of its glossary."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from reportgen.result.key import Keyed, Slice

Outcome = Literal["better", "worse", "unclear"]
Direction = Literal["higher", "lower", "zero"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class MetricInfo(Record):
    name: str
    label: str
    meaning: str
    better: Direction | None
    per_class: bool
    term: str | None = Field(default=None, exclude_if=lambda term: term is None)
    """The label within a sentence, where that is not just the label with a small first letter."""

    def merit(self, value: float) -> float:
        """The value on a scale where more is always better."""
        return -abs(value) if self.better == "zero" else -value if self.better == "lower" else value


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
