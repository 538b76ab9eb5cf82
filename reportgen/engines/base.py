"""What an engine supplies, and working through the runs."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol, TypeVar

import numpy as np
import polars as pl

from reportgen.common.arrays import Array
from reportgen.common.cores import taking_a_core
from reportgen.errors import InputError
from reportgen.measure.schedule import Window
from reportgen.read.layout import RunFile
from reportgen.read.values.classes import Classes
from reportgen.sources.job import Job, RunSpec
from reportgen.tally.aligned import AlignedRun, TruthRows
from reportgen.tally.periods import Census, Selection, SliceList

T = TypeVar("T")

Progress = Callable[[int, int], None]
"""It is told how many runs are done, and of how many."""


class Engine(Protocol):
    job: Job
    """The job, with a run for each repeat that a file holds."""
    workers: int
    """How many runs it can work on at a time."""

    @property
    def truth(self) -> TruthRows:
        """The test set."""

    def align(self, run: RunSpec) -> AlignedRun[Any]:
        """Put the run's answers beside the truth."""


class Traffic(Protocol):
    """Under `time`: every row that any run has within the window, with or without its truth."""

    job: Job
    """The job, with a run for each repeat that a file holds."""
    window: Window
    census: Census
    classes: Classes
    slicings: Sequence[SliceList]

    def select(self, selection: Selection, job: Job) -> Engine:
        """Give an engine over some of the rows that have a truth. `job` has the selection's runs."""

    def file_of(self, run: RunSpec) -> tuple[RunFile[Any], pl.Schema]:
        """Give the run's file, and the types of its answers."""

    def sum_by_period(self, run: RunSpec, values: Sequence[pl.Expr]) -> Array:
        """Sum expressions on the run's answers over all of its rows. The result is shaped (expression, period)."""


def sum_by_period(answers: pl.DataFrame, period: Array, periods: int, values: Sequence[pl.Expr]) -> Array:
    """Do what `Traffic.sum_by_period` does, for a batch of answers and the places of their periods."""
    named = [value.cast(pl.Float64).sum().alias(str(at)) for at, value in enumerate(values)]
    found = answers.lazy().with_columns(pl.Series("period", period)).group_by("period").agg(named).collect()
    sums = np.zeros((len(values), periods))
    sums[:, found["period"].to_numpy()] = found.drop("period").to_numpy().T
    return sums


def no_rows_yet(job: Job, name: str) -> InputError:
    return InputError(
        f"{name}: every row is from after the build’s date, {job.as_of:%Y-%m-%d}.\n"
        "Check the column under `time`, or give a later `--as-of`."
    )


def each_run(
    runs: Sequence[RunSpec], work: Callable[[RunSpec], T], workers: int, progress: Progress
) -> Generator[T, None, None]:
    """Yield the results in order, working on a few runs at a time so that memory does not grow with their number."""
    work = taking_a_core()(work)
    pool = ThreadPoolExecutor(workers)
    try:
        progress(0, len(runs))
        for done, result in enumerate(pool.map(work, runs) if workers > 1 else map(work, runs), 1):
            progress(done, len(runs))
            yield result
    finally:
        pool.shutdown(cancel_futures=True)
