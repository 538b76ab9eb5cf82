"""A build's numbers in one array. As Python's floats and tuples, ten years of them would take six times the memory."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from math import isnan
from typing import Any

import numpy as np
from pydantic import GetCoreSchemaHandler
from pydantic_core import CoreSchema, core_schema

Measured = tuple[float | None, float | None, float | None]
"""A value and the two ends of its interval."""


@lru_cache(maxsize=64)
def places_of(names: tuple[str, ...]) -> Mapping[str, int]:
    """Number some names. Night after night has the same ones, and so shares one mapping."""
    return {name: at for at, name in enumerate(names)}


class Figures(Mapping[str, tuple[Measured, ...]]):
    """Under each `series_name`, an entry per run."""

    __slots__ = ("_numbers", "_places")

    def __init__(self, by_series: Mapping[str, Sequence[Measured]]) -> None:
        """Raise ValueError unless every series has as many runs."""
        self._places = places_of(tuple(by_series))
        self._numbers = np.array(list(by_series.values()), np.float64)

    def of_run(self, series: str, place: int) -> Measured:
        return _measured(self._numbers[self._places[series], place].tolist())

    def has_runs(self, count: int) -> bool:
        return not self._places or self._numbers.shape[1] == count

    def __getitem__(self, series: str) -> tuple[Measured, ...]:
        return tuple(map(_measured, self._numbers[self._places[series]].tolist()))

    def __contains__(self, series: object) -> bool:
        return series in self._places

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        """Have Pydantic store the figures as the mapping that they read like."""
        stored = handler.generate_schema(dict[str, tuple[Measured, ...]])
        as_stored = core_schema.plain_serializer_function_ser_schema(dict, return_schema=stored)
        return core_schema.no_info_after_validator_function(cls, stored, serialization=as_stored)


def _measured(numbers: Sequence[float]) -> Measured:
    value, low, high = numbers
    return None if isnan(value) else value, None if isnan(low) else low, None if isnan(high) else high
