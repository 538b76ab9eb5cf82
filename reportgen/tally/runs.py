"""Working through the runs, and finding the rows that all of them answer."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol, TypeVar

import numpy as np

from reportgen.arrays import Array
from reportgen.config import RunSpec
from reportgen.read import faults
from reportgen.read.dataset import Dataset

T = TypeVar("T")

Progress = Callable[[int, int], None]
"""Told how many runs are done, and of how many."""


class HasRows(Protocol):
    @property
    def rows(self) -> Array | None: ...


def each_run(runs: Sequence[RunSpec], work: Callable[[RunSpec], T], progress: Progress) -> Iterator[T]:
    """The results in order, a few runs at a time, so that memory does not grow with their number."""
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 4))
    try:
        progress(0, len(runs))
        for done, result in enumerate(pool.map(work, runs), 1):
            progress(done, len(runs))
            yield result
    finally:
        pool.shutdown(cancel_futures=True)


def settled(dataset: Dataset, read: Callable[[Dataset, RunSpec], HasRows], progress: Progress) -> Dataset:
    """Under `rows: common`, the dataset cut to the rows that every run answers."""
    if dataset.job.config.rows != "common":
        return dataset
    shared = np.ones(len(dataset), bool)
    for rows in each_run(dataset.job.runs, lambda run: read(dataset, run).rows, progress):
        if rows is not None:
            shared &= np.bincount(rows, minlength=len(dataset)) > 0
    if not shared.any():
        raise faults.no_common_rows()
    if dropped := int((~shared).sum()):
        dataset.findings.append(faults.only_common_rows(int(shared.sum()), dropped))
    return dataset.narrowed(np.flatnonzero(shared))
