"""The default engine under `time`. It reads every run once, and then hands out any share of the rows."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from reportgen.common.arrays import Array, take
from reportgen.engines.base import Progress, each_run, no_rows_yet, sum_by_period
from reportgen.engines.local import LocalRows, beside_truth, cut_slices, scratch_folder, worker_count
from reportgen.measure.schedule import Window, slices_short_of_labels
from reportgen.read.align.answers import align, shares_its_rows
from reportgen.read.align.dataset import Dataset
from reportgen.read.align.repeats import split_in_memory, split_repeats
from reportgen.read.align.rules import common_rows
from reportgen.read.align.run_files import RunFiles, spill
from reportgen.read.align.traffic import gather_traffic
from reportgen.read.align.truth import Truth
from reportgen.read.columns.roles import TIME
from reportgen.read.layout import Layout, RunFile
from reportgen.read.values.classes import Classes, without_other_classes
from reportgen.read.values.slices import Slicing
from reportgen.result import Finding, Slice
from reportgen.sources.job import Job, RunSpec
from reportgen.tally import BucketedRows, Units
from reportgen.tally.aligned import AlignedRun, TruthRows
from reportgen.tally.periods import Census, Selection, SliceList, grid_buckets

_RUNS_IN_MEMORY = 4
_BEYOND_CHANCE = 1e-6


class _Answers(NamedTuple):
    """A run's answers, in the order of the window's rows. Its arrays have an entry for each of those."""

    file: RunFile[Any]
    frame: pl.LazyFrame
    is_answered: Array
    is_listed: Array
    """With the rows that its file lists without an answer."""

    def of_rows(self, is_wanted: Array) -> pl.DataFrame:
        """Give the answers to those rows that have one."""
        frame = self.frame.collect()
        is_kept = is_wanted[self.is_answered]
        return frame if is_kept.all() else frame.filter(is_kept)


class LocalTraffic:
    """Its arrays have an entry for each row of the window, in the order of their ids."""

    def __init__(
        self, job: Job, layout_type: type[Layout[Any]], cleanup: contextlib.ExitStack, progress: Progress
    ) -> None:
        self._scratch = scratch_folder(cleanup)
        self.job = job = split_repeats(job, layout_type(job).open_rows, partial(split_in_memory, self._scratch))
        self.layout = layout_type(job)
        files = RunFiles(self.layout, self._scratch)
        self.window, self.dataset, self.period = _within_window(job, gather_traffic(files))
        _free_shared_columns(job)
        truth = self.dataset.column("truth").values
        self.is_labelled = self._labelled(truth)
        self.classes = self._classes(truth)
        self.workers = worker_count(self.layout, len(self.dataset), self.classes)
        read = each_run(job.runs, partial(self._read, files), 1, progress)  # Polars keeps every core busy with one
        self.answers = dict(zip(job.runs, read, strict=True))
        _free_shared_columns(job)
        if self.layout.gaps_are_dropped:  # an example is pending until some run has a score for it
            self.is_labelled &= np.any([answers.is_answered for answers in self.answers.values()], axis=0)
        self.has = {run: self._rows_of(run) for run in job.present}
        self.census = _census(self.window.periods, self.period, self.is_labelled, self.has)
        self.row_slicings = cut_slices(job, self.dataset, job.config.slicings)
        self.slicings: Sequence[SliceList] = list(map(SliceList.of, self.row_slicings))

    def select(self, selection: Selection, job: Job) -> "_LocalSelection":
        return _LocalSelection(self, selection, job)

    def file_of(self, run: RunSpec) -> tuple[RunFile[Any], pl.Schema]:
        return self.answers[run].file, self.answers[run].frame.collect_schema()

    def sum_by_period(self, run: RunSpec, values: Sequence[pl.Expr]) -> Array:
        answers = self.answers[run]
        return sum_by_period(answers.frame.collect(), self.period[answers.is_answered], self.window.periods, values)

    @cached_property
    def units(self) -> Units:
        """Of the rows with a truth. They are dealt once, so that a row has one bucket in every grid."""
        labelled = self.dataset.where(self.is_labelled)
        return Units.of(len(labelled), labelled.weights(), labelled.groups(), len(self.classes) or 1)

    def _labelled(self, truth: pl.Series) -> Array:
        """Where a blank could be a truth, a wholly blank period is pending: at the end, or if that is beyond chance."""
        is_labelled = truth.is_not_null().to_numpy(writable=True)
        is_blank = self.layout.is_blank(truth).to_numpy()
        if self.layout.gaps_are_dropped or not (is_blank & is_labelled).any():
            return is_labelled
        rows = np.bincount(self.period, minlength=self.window.periods)
        filled = np.bincount(self.period[~is_blank], minlength=self.window.periods)
        chance = (1 - filled.sum() / max(rows[filled > 0].sum(), 1)) ** rows
        is_pending = (filled == 0) & ((np.cumsum(filled[::-1])[::-1] == 0) | (chance < _BEYOND_CHANCE))
        return np.asarray(is_labelled & ~is_pending[self.period])

    def _classes(self, truth: pl.Series) -> Classes:
        return self.layout.classes(truth, self.dataset.name) if self.is_labelled.any() else Classes()

    def _read(self, files: RunFiles, run: RunSpec) -> _Answers:
        roles = files.open(run, self.dataset.source.keys.roles)
        aligned = align(self.layout, self.dataset, run, roles, self.layout.run_columns(run, roles, self.classes))
        is_answered = np.full(len(self.dataset), aligned.rows is None)
        if aligned.rows is not None:
            is_answered[aligned.rows] = True
        is_listed = is_answered
        if len(aligned.unanswered) and not shares_its_rows(run, roles):
            is_listed = is_answered.copy()
            is_listed[aligned.unanswered] = True
        are_few = len(self.job.runs) <= _RUNS_IN_MEMORY
        frame = aligned.answers.lazy() if are_few else spill(aligned.answers, self._scratch())
        return _Answers(aligned.file, frame, is_answered, is_listed)

    def _rows_of(self, run: str) -> Array:
        """Flag the rows that each of the run's repeats has answered, or that it lists and are pending."""
        repeats = [answers for spec, answers in self.answers.items() if spec.name == run]
        return np.asarray(np.all([each.is_answered | (each.is_listed & ~self.is_labelled) for each in repeats], axis=0))


class _LocalSelection:
    """An engine over some of the traffic."""

    def __init__(self, traffic: LocalTraffic, selection: Selection, job: Job) -> None:
        self.traffic = traffic
        self.selection = selection
        self.job = job
        self.workers = traffic.workers
        self._is_in_periods = self.selection.periods[traffic.period]
        self._is_had = self._of_the_runs([traffic.has[run] for run in self.selection.runs])
        self._is_taken = self._is_in_periods & self._is_had & traffic.is_labelled
        self._dataset = traffic.dataset.where(self._is_taken)
        truth = traffic.layout.encode(self._dataset.column("truth").values, traffic.classes)
        self._rows = LocalRows(truth.alias("truth").to_frame(), self._in_a_grid() or self._in_slices())

    @cached_property
    def truth(self) -> TruthRows:
        keys = self._dataset.source.keys
        roles = keys.roles
        has_file = self.job.truth is not None
        return TruthRows(
            rows=self._rows,
            name=self._dataset.name,
            classes=self.traffic.classes,
            digests=self._dataset.digests(),
            weighted=self._rows.bucketed.units.weight is not None,
            input=roles.table.describe(self._dataset.source.file_rows, roles.by_role) if has_file else None,
            findings=[*roles.table.findings, *self._unanswered()],
            columns=roles.table.columns if has_file else (),
            mostly_unlabelled=self._short_of_labels(),
        )

    def align(self, run: RunSpec) -> AlignedRun[Any]:
        answers = self.traffic.answers[run]
        has = self.traffic.has[run.name]
        is_own = has[self._is_taken]
        rows = None if is_own.all() else np.flatnonzero(is_own)
        frame = answers.of_rows(self._is_taken & has)
        # What a task notes about the rows of a grid, it has noted of the recent ones.
        file = replace(answers.file, table=answers.file.table.copy()) if self.selection.grid else answers.file
        operands = self._dataset.operands()
        aligned = beside_truth(run, file, frame, self._rows.only(rows), operands, self._dataset.row_name, rows)
        return replace(aligned, listed=self._listed(run)) if self.traffic.layout.gaps_are_dropped else aligned

    def _of_the_runs(self, flags: Sequence[Array]) -> Array:
        return np.asarray((np.all if self.selection.is_shared else np.any)(flags, axis=0))

    def _in_a_grid(self) -> BucketedRows | None:
        traffic = self.traffic
        if self.selection.grid is None:
            return None
        rows = _places(self._is_taken)
        slicings = self.selection.grid.slicings(traffic.period[rows], [each[rows] for each in traffic.row_slicings])
        units = traffic.units[_places(self._is_taken[traffic.is_labelled])]
        return BucketedRows(units, slicings, grid_buckets(units.buckets, sum(map(len, slicings))), sums_whole=False)

    def _in_slices(self) -> BucketedRows:
        dataset = self._dataset
        classes = len(self.traffic.classes) or 1
        return BucketedRows.deal(
            len(dataset), dataset.weights(), dataset.groups(), self._slicings(self._is_taken), classes
        )

    def _slicings(self, is_kept: Array) -> list[Slicing]:
        return [slicing.narrowed(is_kept) for slicing in self.traffic.row_slicings]

    def _unanswered(self) -> list[Finding]:
        """Tell of the rows that `rows: common` drops, since a run lists them without an answer."""
        traffic = self.traffic
        repeats = [traffic.answers[run] for run in self.job.runs]
        is_dropped = np.any([each.is_listed & ~each.is_answered for each in repeats], axis=0)
        dropped = int((is_dropped & self._is_in_periods & traffic.is_labelled).sum())
        return common_rows(len(self._dataset), len(self._dataset) + dropped, traffic.layout.unit)

    def _short_of_labels(self) -> list[Slice]:
        is_kept = self._is_in_periods & self._is_had
        is_pending = ~self.traffic.is_labelled[is_kept]
        gated = {spec.column for spec in self.job.config.gated_slicings}
        slicings = (each[is_kept] for each in self.traffic.row_slicings if each.column in gated)
        return [part for each in slicings for part in slices_short_of_labels(each, each.count_by_label(is_pending))]

    def _listed(self, run: RunSpec) -> LocalRows[pl.DataFrame]:
        """Give the run's answers with its gaps put back, on the rows that the runs list and some run has answered."""
        traffic = self.traffic
        answers = traffic.answers[run]
        listing = [traffic.answers[spec] for spec in self.job.runs] if self.selection.is_shared else [answers]
        is_listed = self._is_in_periods & traffic.is_labelled & np.all([each.is_listed for each in listing], axis=0)
        places = pl.Series(np.cumsum(answers.is_answered)[is_listed] - 1)
        frame = answers.frame.collect()[places.set(pl.Series(~answers.is_answered[is_listed]), None)]
        frame = frame.with_columns(counts=(self._is_taken & traffic.has[run.name])[is_listed])
        weights = take(traffic.units.weight, is_listed[traffic.is_labelled])
        slicings = [] if self.selection.grid else self._slicings(is_listed)
        return LocalRows(frame, BucketedRows.deal(frame.height, weights, None, slicings))


def _within_window(job: Job, source: Truth) -> tuple[Window, Dataset, Array]:
    """Give the window, its rows, and the place of each one's period."""
    assert job.config.time is not None
    times = source.columns[TIME]
    ticks = times.values.to_numpy()
    is_past = ticks <= job.config.time.calendar.last_tick_on(job.as_of)
    if not is_past.any():
        raise no_rows_yet(job, times.table.name)
    window = Window.of(job.config.time, job.as_of, int(ticks.min()), int(ticks.max(where=is_past, initial=ticks.min())))
    others = {role: column for role, column in source.columns.items() if role != TIME}
    period = window.places(ticks)
    truth = others["truth"]
    others["truth"] = truth._replace(values=without_other_classes(truth.values, period >= 0))
    dataset = Dataset.of_every_row(replace(source, columns=others))
    period = period if dataset.order is None else period[dataset.order]
    return window, dataset.where(period >= 0), period[period >= 0]


def _free_shared_columns(job: Job) -> None:
    for run in job.runs:
        if run.source.table:
            run.source.table.forget()


def _places(is_taken: Array) -> Array | slice:
    """A slice of all the rows copies nothing."""
    return slice(None) if is_taken.all() else is_taken


def _census(periods: int, period: Array, is_labelled: Array, has: dict[str, Array]) -> Census:
    flags = {str(at): flagged for at, flagged in enumerate(has.values()) if not flagged.all()}
    rows = pl.DataFrame({"period": period, "labelled": is_labelled, **flags})
    cells = rows.group_by(pl.all()).len()
    by_run = [cells[str(at)].to_numpy() if str(at) in flags else np.ones(cells.height, bool) for at in range(len(has))]
    return Census(
        periods,
        list(has),
        cells["period"].to_numpy(),
        cells["labelled"].to_numpy(),
        np.column_stack(by_run),
        cells["len"].to_numpy(),
    )
