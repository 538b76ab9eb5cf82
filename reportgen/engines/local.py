"""The default engine: Polars reads, NumPy sums, and a run's rows are one batch in memory."""

import contextlib
import os
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from reportgen.arrays import Array
from reportgen.config import FOLD, Job, RunSpec, SliceSpec
from reportgen.engines.base import Progress, each_run
from reportgen.read.align import Aligned, align
from reportgen.read.alignment_rules import common_rows, enforce
from reportgen.read.columns.roles import slice_role
from reportgen.read.dataset import Dataset
from reportgen.read.layout import Layout, RunFile
from reportgen.read.repeats import fold_labels, split_in_memory, split_repeats
from reportgen.read.run_files import RunFiles, spill
from reportgen.read.truth import gather_truth
from reportgen.read.values.slices import Crossing, Slicing, combinations, cut
from reportgen.tally import BucketedRows, Rows, RunTally, T, U, Units
from reportgen.tally.scores.sort import quantiles
from reportgen.tally.scores.sweep import ScoreColumn, Sweep, sweep_in_memory
from reportgen.tasks.aligned import AlignedRun, TruthRows

_ROW = "row in the dataset"
_WORTH_THREADS = 50_000  # rows times classes; below it the work is mostly Python's, and threads only contend


class LocalRows(Rows[T]):
    def __init__(self, batch: T, bucketed: BucketedRows, sizes: RunTally | None = None) -> None:
        self.batch, self.bucketed, self.sizes = batch, bucketed, sizes or bucketed.sizes()

    def fold(self, summarise: Callable[[T, BucketedRows], U]) -> U:
        return summarise(self.batch, self.bucketed)

    def map(self, convert: Callable[[T], U]) -> "LocalRows[U]":
        return LocalRows(convert(self.batch), self.bucketed, self.sizes)

    def beside(self, others: Sequence[Rows[U]]) -> Rows[tuple[T, list[U]]]:
        return self.map(lambda batch: (batch, [other.collect()[0] for other in others]))

    def quantiles(self, values: Callable[[T], Array], shares: Sequence[float]) -> Array:
        return quantiles(values(self.batch), self.bucketed.units.weight, shares)

    def sweep(self, columns: Sequence[ScoreColumn[T]]) -> list[list[Sweep]]:
        return [sweep_in_memory(column, self.batch, self.bucketed) for column in columns]

    def collect(self) -> tuple[T, Units]:
        return self.batch, self.bucketed.units


class LocalEngine:
    def __init__(
        self, job: Job, layout_type: type[Layout[Any]], cleanup: contextlib.ExitStack, progress: Progress
    ) -> None:
        self._scratch = cache(lambda: Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="reportgen-"))))
        self.job = job = split_repeats(job, layout_type(job).open_rows, partial(split_in_memory, self._scratch))
        self._layout = layout = layout_type(job)
        self._files = RunFiles(layout, self._scratch)
        source = gather_truth(self._files)
        self._dataset = Dataset.of(source)
        roles, name = source.keys.roles, self._dataset.name
        findings = enforce([layout.rules(name).unlabelled(name, source.columns["truth"].values.is_null())])
        self._classes = layout.classes(source.columns["truth"].values, name)
        small = len(self._dataset) * (len(self._classes) or 1) < _WORTH_THREADS
        self.workers = 1 if small or layout.one_at_a_time else min(os.cpu_count() or 1, 4)
        self._spilled: dict[RunSpec, tuple[RunFile[Any], pl.LazyFrame]] = {}
        if job.config.rows == "common" or (job.config.rows == "same" and layout.gaps_are_dropped):
            labelled = len(self._dataset)
            self._common = self._spill_runs(progress)
            findings += common_rows(int(self._common.sum()), labelled, layout.unit)
            self._dataset = self._dataset.narrowed(np.flatnonzero(self._common))
        dataset = self._dataset
        weights, groups = dataset.weights(), dataset.groups()
        with ThreadPoolExecutor(1) as other_core:
            digests = other_core.submit(dataset.digests)
            slicings = [own for spec in job.config.slicings for own in self._slicings(spec)]
            bucketed = BucketedRows.deal(len(dataset), weights, groups, slicings, len(self._classes) or 1)
            truth = layout.encode(dataset.column("truth").values, self._classes)
            self._rows = LocalRows(truth.alias("truth").to_frame(), bucketed)
        self._dataset, self._operands = dataset.without_slices(), dataset.operands()
        self.truth = TruthRows(
            rows=self._rows,
            name=name,
            classes=self._classes,
            digests=digests.result(),
            weighted=weights is not None,
            input=roles.table.describe(source.keys.count, roles.by_role) if job.truth else None,
            findings=[*findings, *roles.table.findings],
            columns=roles.table.columns if job.truth else (),
        )

    def align(self, run: RunSpec) -> AlignedRun[Any]:
        file, answers, rows = self._common_answers(run) if self._spilled else self._read(run)
        own = self._rows if rows is None else LocalRows(self._rows.batch[rows], self._rows.bucketed.only(rows))
        if FOLD in answers.columns:
            folds, answers = answers[FOLD], answers.drop(FOLD)
            labels = fold_labels(file.table.name, folds.unique().to_list())
            own = LocalRows(
                own.batch, own.bucketed.by_fold(labels, folds.cast(pl.Enum(labels)).to_physical().to_numpy())
            )

        def row_name(at: int) -> str:
            return self._dataset.row_name(at if rows is None else int(rows[at]))

        shared = (values for values in self._operands if values.name not in answers.columns)
        answers = answers.with_columns(values if rows is None else values[rows] for values in shared)
        operands = [name for name in answers.columns if name not in file.columns.fields]
        return AlignedRun(run, file, own.map(answers.hstack), answers.drop(operands).schema, row_name, operands, rows)

    def _slicings(self, spec: SliceSpec) -> list[Slicing]:
        job, dataset = self.job, self._dataset
        columns = [list(cut(job, own, *dataset.column(slice_role(own.column)))) for own in job.config.columns_of(spec)]
        if not spec.cross:
            return columns[0]
        firsts = [own[0] for own in columns]
        return [Crossing.of(job, spec, firsts, combinations(firsts))(firsts)]

    def _read(self, run: RunSpec) -> Aligned:
        anchor = self._dataset.source.keys.roles
        roles = anchor if run is self._dataset.source.anchor else self._files.open(run, anchor)
        return align(self._layout, self._dataset, run, roles, self._layout.run_columns(run, roles, self._classes))

    def _spill_runs(self, progress: Progress) -> Array:
        """Read every run, and put its answers aside. Gives which rows all of them answer."""
        runs, common = self._layout.job.runs, np.ones(len(self._dataset), bool)
        for run, (file, answers, rows) in zip(runs, each_run(runs, self._read, self.workers, progress), strict=True):
            rows = np.arange(len(common)) if rows is None else rows
            common &= np.bincount(rows, minlength=len(common)) > 0
            self._spilled[run] = file, spill(answers.with_columns(pl.Series(_ROW, rows)), self._scratch())
        return common

    def _common_answers(self, run: RunSpec) -> Aligned:
        file, spilled = self._spilled[run]
        answers = spilled.collect()
        return Aligned(file, answers.drop(_ROW).filter(self._common[answers[_ROW].to_numpy()]), None)
