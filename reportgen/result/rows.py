"""The rows of the Result's two long tables. They are plain dataclasses, which are quick to make."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict

Outcome = Literal["better", "worse", "unclear"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


@dataclass(frozen=True, slots=True)
class Slice:
    column: str
    value: str

    def __str__(self) -> str:
        return f"{self.column}: {self.value}"


@dataclass(frozen=True, slots=True)
class MetricValue:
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
class Comparison:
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
