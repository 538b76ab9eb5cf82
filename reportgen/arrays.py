"""The array type, and the arithmetic helpers that every layer needs."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
CHUNK = 2**17  # rows at a time: few enough to stay in the processor's cache, enough to keep threads busy
CORES = min(os.cpu_count() or 1, 4)
_T = TypeVar("_T")
_U = TypeVar("_U")


def ratio(top: ArrayLike, bottom: ArrayLike) -> Array:
    """top / bottom, and NaN, which stands for undefined, where the bottom is 0."""
    with np.errstate(all="ignore"):
        quotient, undefined = np.asarray(np.divide(top, bottom)), np.equal(bottom, 0)
    np.copyto(quotient, np.nan, where=undefined)
    return quotient


def chunks(rows: int, size: int = CHUNK) -> Iterator[slice]:
    return (slice(start, min(start + size, rows)) for start in range(0, max(rows, 1), size))


def on_all_cores(work: Callable[[_T], _U], items: Iterable[_T], rows: int) -> Iterator[_U]:
    """As `map`, for the chunks of so many rows. Without it, cores stand idle beside a lone or a last run."""
    if rows <= 2 * CHUNK:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(CORES) as pool:
        yield from pool.map(work, items)


def take(values: Array | None, rows: Array | slice) -> Array | None:
    return None if values is None else values[rows]
