"""The config keys that cut the test set into slices, and compare groups."""

from itertools import pairwise
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator, model_validator

from reportgen.config.key_types import Keys, Text, several
from reportgen.result.rows import CROSS


def _crossed(names: Any) -> Any:
    if not isinstance(names, list | tuple):
        return names
    return CROSS.join(str(name.get("column") if isinstance(name, dict) else name) for name in names)


class SliceColumn(Keys):
    column: Text
    bins: Annotated[list[float], Field(min_length=1, max_length=100)] | None = None
    """Edges for a column of numbers; a value on an edge belongs above it."""
    top: Annotated[int, Field(ge=1, le=500)] = 40
    """How many values get a slice of their own; rarer ones are lumped together."""

    @model_validator(mode="before")
    @classmethod
    def _bare_name(cls, value: Any) -> Any:
        return {"column": value} if isinstance(value, str | int) else value

    @field_validator("bins")
    @classmethod
    def _rising(cls, bins: list[float] | None) -> list[float] | None:
        if any(a >= b for a, b in pairwise(bins or [])):
            raise ValueError("must rise from left to right")
        return bins


class SliceSpec(SliceColumn):
    cross: Annotated[list[SliceColumn], Field(min_length=2, max_length=4)] | None = None
    """Columns whose combinations are the slices. A bare list says the same."""

    @model_validator(mode="before")
    @classmethod
    def _bare_list(cls, value: Any) -> Any:
        if isinstance(value, list | tuple):
            value = value[0] if len(value) == 1 else {"cross": list(value)}
        if isinstance(value, dict) and value.get("cross"):
            return {"column": _crossed(value["cross"])} | value
        return value


Slices = Annotated[list[SliceSpec], Field(max_length=50), BeforeValidator(several)]


class GateSlice(Keys):
    column: Annotated[Text, BeforeValidator(_crossed)]
    value: Annotated[Text, BeforeValidator(_crossed)] | None = None
    """Left out, the gate holds for every slice of the column."""

    @model_validator(mode="before")
    @classmethod
    def _bare_name(cls, value: Any) -> Any:
        return {"column": value} if isinstance(value, str | int | list) else value


class Fairness(Keys):
    by: Annotated[Slices, Field(min_length=1)]
    """The columns whose groups are compared. A list crosses columns."""
    reference: dict[Text, Text] = {}
    """By column, the group that the others are set against; by default the largest."""
