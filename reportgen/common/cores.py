"""Sharing out NumPy's work among the processor's cores, so that the last of the runs does not leave them idle."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from reportgen.common.arrays import CHUNK

T = TypeVar("T")
U = TypeVar("U")

CORES = min(os.cpu_count() or 1, 4)
"""Python runs one thread at a time between NumPy's calls, so more would mostly wait."""

_busy_threads: set[int] = set()


@contextlib.contextmanager
def taking_a_core() -> Iterator[None]:
    """Mark this thread as busy, so that others do not spread their work to its core."""
    _busy_threads.add(threading.get_ident())
    try:
        yield
    finally:
        _busy_threads.discard(threading.get_ident())


def on_idle_cores(work: Callable[[T], U], items: Sequence[T], rows: int) -> Iterator[U]:
    """Yield the results in order, and so alike however many cores helped. `rows` counts those of all items together."""
    idle = CORES - len(_busy_threads - {threading.get_ident()})
    if idle < 2 or len(items) < 2 or rows <= CHUNK:
        yield from map(work, items)
        return

    def on_a_core(item: T) -> U:
        with taking_a_core():
            return work(item)

    with ThreadPoolExecutor(idle) as pool:
        yield from pool.map(on_a_core, items)
