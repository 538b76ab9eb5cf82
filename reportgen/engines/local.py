"""The default engine: Polars reads, NumPy sums, and a run's rows are one batch in memory."""

import contextlib
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from reportgen.common.arrays import Array
from reportgen.common.cores import CORES
from reportgen.config import SliceSpec
from reportgen.engines.base import Progress, each_run
from reportgen.read.align.answers import Aligned, align
from reportgen.read.align.dataset import Dataset
from reportgen.read.align.repeats import fold_labels, split_in_memory, split_repeats
from reportgen.read.align.rules import common_rows, enforce
from reportgen.read.align.run_files import RunFiles, spill
from reportgen.read.align.truth import gather_truth
from reportgen.read.columns.roles import slice_role
from reportgen.read.layout import Layout, RunFile
from reportgen.read.values.classes import Classes
from reportgen.read.values.slices import Slicing, cross, cut
from reportgen.result import Slice
from reportgen.sources.job import Job, RunSpec
from reportgen.sources.source import FOLD
from reportgen.tally import BucketedRows, Rows, RunTally, T, U, Units
from reportgen.tally.aligned import AlignedRun, TruthRows
from reportgen.tally.scores.sort import quantiles
from reportgen.tally.scores.sweep import ScoreColumn, ScoreSweep, sweep_in_memory

_ROW = "row in the dataset"
_WORTH_THREADS = 50_000  # rows times classes; below it the work is mostly Python's, and threads only contend


class LocalRows(Rows[T]):
    def __init__(self, batch: T, bucketed: BucketedRows, sizes: RunTally | None = None) -> None:
        self.batch = batch
        self.bucketed = bucketed
        self.sizes = sizes or bucketed.sizes()

    def only(self: "LocalRows[pl.DataFrame]", rows: Array | None) -> "LocalRows[pl.DataFrame]":
        """Keep the rows at those places, or with None all."""
        return self if rows is None else LocalRows(self.batch[rows], self.bucketed.only(rows))

    def reduce(self, summarise: Callable[[T, BucketedRows], U]) -> U:
        return summarise(self.batch, self.bucketed)

    def map(self, convert: Callable[[T], U]) -> "LocalRows[U]":
        return LocalRows(convert(self.batch), self.bucketed, self.sizes)

    def beside(self, others: Sequence[Rows[U]]) -> Rows[tuple[T, list[U]]]:
        return self.map(lambda batch: (batch, [other.collect()[0] for other in others]))

    def quantiles(self, values: Callable[[T], Array], shares: Sequence[float]) -> Array:
        return quantiles(values(self.batch), self.bucketed.units.weight, shares)

    def sweep(self, columns: Sequence[ScoreColumn[T]]) -> list[list[ScoreSweep]]:
        return [sweep_in_memory(column, self.batch, self.bucketed) for column in columns]

    def collect(self) -> tuple[T, Units]:
        return self.batch, self.bucketed.units


def scratch_folder(cleanup: contextlib.ExitStack) -> Callable[[], Path]:
    """Give a function that makes a temporary folder when it is first called."""
    return cache(lambda: Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="reportgen-"))))


def worker_count(layout: Layout[Any], rows: int, classes: Classes) -> int:
    is_small = rows * (len(classes) or 1) < _WORTH_THREADS
    return 1 if is_small or layout.one_at_a_time else CORES


def cut_slices(job: Job, dataset: Dataset, specs: Sequence[SliceSpec]) -> list[Slicing]:
    slicings: list[Slicing] = []
    for spec in specs:
        columns = [
            list(cut(job, column, spec.column, *dataset.column(slice_role(column.column))))
            for column in job.config.columns_of(spec)
        ]
        slicings += cross(job, spec, columns) if spec.cross else columns[0]
    return slicings


def beside_truth(
    run: RunSpec,
    file: RunFile[Any],
    answers: pl.DataFrame,
    truth: LocalRows[pl.DataFrame],
    operands: Sequence[pl.Series],
    row_name: Callable[[int], str],
    rows: Array | None,
) -> AlignedRun[Any]:
    """Join a run's answers to their truth. They are for those `rows` of the test set, or with None for all.

    `operands` and `row_name` are those of the whole test set.
    """
    shared = (values for values in operands if values.name not in answers.columns)
    answers = answers.with_columns(values if rows is None else values[rows] for values in shared)
    named = [name for name in answers.columns if name not in file.columns.fields]
    name_of = row_name if rows is None else lambda at: row_name(int(rows[at]))
    return AlignedRun(run, file, truth.map(answers.hstack), answers.drop(named).schema, name_of, named, rows)


class _Spilled(NamedTuple):
    """A run's answers, which wait on disk until every run has been read."""

    file: RunFile[Any]
    answers: pl.LazyFrame
    unanswered: Array

    @classmethod
    def of(cls, aligned: Aligned, rows: Array, folder: Path) -> "_Spilled":
        return cls(aligned.file, spill(aligned.answers.with_columns(pl.Series(_ROW, rows)), folder), aligned.unanswered)

    def restored(self) -> Aligned:
        answers = self.answers.collect()
        return Aligned(self.file, answers.drop(_ROW), answers[_ROW].to_numpy(), self.unanswered)


class LocalEngine:
    """Reads the truth once, on construction, and then puts one run at a time beside it."""

    def __init__(
        self, job: Job, layout_type: type[Layout[Any]], cleanup: contextlib.ExitStack, progress: Progress
    ) -> None:
        self._scratch = scratch_folder(cleanup)
        self.job = job = split_repeats(job, layout_type(job).open_rows, partial(split_in_memory, self._scratch))
        self._layout = layout = layout_type(job)
        self._files = RunFiles(layout, self._scratch)
        source = gather_truth(self._files)
        self._dataset = Dataset.of(source)
        roles = source.keys.roles
        name = self._dataset.name
        has_no_truth = source.columns["truth"].values.is_null()
        is_of_several_files = source.anchor is not None and source.written is None
        findings = enforce(
            [layout.rules(name).unlabelled("The runs’ files" if is_of_several_files else name, has_no_truth)]
        )
        self._classes = layout.classes(source.columns["truth"].values, name)
        self.workers = worker_count(layout, len(self._dataset), self._classes)

        # Where runs are judged on the rows that all of them answer, every run must be read to know those rows.
        self._spilled: dict[RunSpec, _Spilled] = {}
        labelled = self._dataset
        self._listed_by_all = np.ones(len(labelled), bool)
        self._common = np.ones(len(labelled), bool)
        if job.config.rows == "common" or (job.config.rows == "same" and layout.gaps_are_dropped):
            self._spill_runs(progress)
            findings += common_rows(int(self._common.sum()), len(labelled), layout.unit)
            self._dataset = self._dataset.narrowed(np.flatnonzero(self._common))

        dataset = self._dataset
        weights = dataset.weights()
        groups = dataset.groups()
        truth_table = layout.truth_table(roles)
        with ThreadPoolExecutor(1) as other_core:
            digests = other_core.submit(dataset.digests)
            if layout.gaps_are_dropped:  # the rows that were dropped must be known by their slices too
                slicings = cut_slices(job, labelled, job.config.slicings)
                self._listed_rows = BucketedRows.deal(len(labelled), labelled.weights(), None, slicings)
                slicings = [slicing.narrowed(self._common) for slicing in slicings]
            else:
                slicings = cut_slices(job, dataset, job.config.slicings)
            truth = layout.encode(dataset.column("truth").values, self._classes)
            rows = pl.DataFrame([truth.alias("truth"), *dataset.facts()])
            groups, periods = layout.dependence(rows, groups, roles.table)
            bucketed = BucketedRows.deal(len(dataset), weights, groups, slicings, len(self._classes) or 1, periods)
            self._rows = LocalRows(rows, bucketed)
        self._operands = dataset.operands()
        self._dataset = dataset.without_slices()
        self.truth = TruthRows(
            rows=self._rows,
            name=name,
            classes=self._classes,
            digests=digests.result(),
            weighted=weights is not None,
            input=truth_table.describe(source.keys.count, roles.by_role) if job.truth else None,
            findings=[*findings, *truth_table.findings],
            columns=roles.table.columns if job.truth else (),
            listed=source.keys.count,
            mostly_unlabelled=self._mostly_unlabelled(Dataset(source, None)),
        )

    def align(self, run: RunSpec) -> AlignedRun[Any]:
        aligned = self._spilled[run].restored() if self._spilled else self._read(run)
        listed = self._listed(aligned) if self._layout.gaps_are_dropped else None
        file, answers, rows, _ = aligned
        if self._spilled:
            answers = answers.filter(self._common[rows])
            rows = None  # what is left is the whole of the narrowed dataset
        truth = self._rows.only(rows)
        if FOLD in answers.columns:
            folds = answers[FOLD]
            answers = answers.drop(FOLD)
            labels = fold_labels(file.table.name, folds.unique().to_list())
            by_fold = truth.bucketed.by_fold(labels, folds.cast(pl.Enum(labels)).to_physical().to_numpy())
            truth = LocalRows(truth.batch, by_fold)
        return replace(
            beside_truth(run, file, answers, truth, self._operands, self._dataset.row_name, rows), listed=listed
        )

    def _mostly_unlabelled(self, every_row: Dataset) -> list[Slice]:
        truth = every_row.column("truth").values
        slicings = cut_slices(self.job, every_row, self.job.config.gated_slicings) if truth.has_nulls() else []
        return [
            part
            for slicing in slicings
            for part in slicing.mostly_unlabelled(slicing.count_by_label(truth.is_null().to_numpy()))
        ]

    def _listed(self, aligned: Aligned) -> LocalRows[pl.DataFrame]:
        """Return the run's answers with its gaps put back, on the rows that every run lists."""
        answered = np.arange(aligned.answers.height) if aligned.rows is None else aligned.rows
        rows = np.concatenate([answered, aligned.unanswered])
        answers = pl.concat([aligned.answers, aligned.answers.clear(len(aligned.unanswered))])
        answers = answers.with_columns(counts=self._common[rows])
        is_kept = self._listed_by_all[rows]
        return LocalRows(answers.filter(is_kept), self._listed_rows.only(rows[is_kept]))

    def _read(self, run: RunSpec) -> Aligned:
        anchor = self._dataset.source.keys.roles
        roles = anchor if run is self._dataset.source.anchor else self._files.open(run, anchor)
        return align(self._layout, self._dataset, run, roles, self._layout.run_columns(run, roles, self._classes))

    def _spill_runs(self, progress: Progress) -> None:
        """Read every run and put its answers aside, noting which rows all of them list and which all answer."""
        runs = self._layout.job.runs
        count = len(self._dataset)
        for run, aligned in zip(runs, each_run(runs, self._read, self.workers, progress), strict=True):
            rows = np.arange(count) if aligned.rows is None else aligned.rows
            is_answered = np.bincount(rows, minlength=count) > 0
            self._common &= is_answered
            self._listed_by_all &= is_answered | (np.bincount(aligned.unanswered, minlength=count) > 0)
            self._spilled[run] = _Spilled.of(aligned, rows, self._scratch())
