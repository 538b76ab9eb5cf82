"""The Spark engine under `time`. Any share of the rows is a filter on the joined frame."""

import operator
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property, reduce
from typing import Any

import numpy as np
import polars as pl
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as sql

from reportgen.common.arrays import Array
from reportgen.common.wording import quoted
from reportgen.engines.base import no_rows_yet, sum_by_period
from reportgen.engines.spark.batches import reduce_batches
from reportgen.engines.spark.files import JoinedFiles
from reportgen.engines.spark.rows import PERIOD, BucketedFrame
from reportgen.engines.spark.slices import NarrowedCoder, count_by_label
from reportgen.errors import InputError
from reportgen.measure.schedule import Window, slices_short_of_labels
from reportgen.read.align.rules import common_rows
from reportgen.read.columns.roles import TIME, all_context_names
from reportgen.read.layout import Layout, RunFile
from reportgen.result import Finding, Slice
from reportgen.sources.job import Job, RunSpec
from reportgen.tally.aligned import AlignedRun, TruthRows
from reportgen.tally.periods import Census, Selection, SliceList, grid_buckets


class SparkTraffic:
    def __init__(self, job: Job, layout_type: type[Layout[Any]], spark: SparkSession, cleanup: ExitStack) -> None:
        self.joined = joined = JoinedFiles(job, layout_type, spark, cleanup)
        self.job = joined.job
        self.classes = joined.classes
        self.is_labelled = sql.col(joined.files[0].column("truth")).isNotNull()
        self.window, self.frame = self._within_window(self._gathered())
        self._require_context()
        self.census = self._census()
        self.coders = joined.coders(self.frame, job.config.slicings)
        first_row = pl.DataFrame(self.frame.limit(1).toArrow())
        self.slicings: Sequence[SliceList] = [SliceList.of(coder(first_row)) for coder in self.coders]

    def select(self, selection: Selection, job: Job) -> "_SparkSelection":
        return _SparkSelection(self, selection, job)

    def file_of(self, run: RunSpec) -> tuple[RunFile[Any], pl.Schema]:
        return self.joined.file_of(run)

    def sum_by_period(self, run: RunSpec, values: Sequence[pl.Expr]) -> Array:
        file = self.joined.stored[run]
        periods = self.window.periods

        def of_batch(batch: pl.DataFrame) -> Array:
            answers = pl.DataFrame([file.restore(name, batch) for name in file.answers])
            return sum_by_period(answers, batch[PERIOD].to_numpy(), periods, values)

        rows = self.frame.select(PERIOD, *self._answer_columns(run)).dropna()
        return np.zeros((len(values), periods)) if rows.isEmpty() else reduce_batches(rows, of_batch)

    def has(self, run: str) -> Column:
        """Flag the rows that each of the run's repeats has answered."""
        columns = (column for spec in self.job.runs if spec.name == run for column in self._answer_columns(spec))
        return reduce(operator.and_, (sql.col(column).isNotNull() for column in columns))

    def _answer_columns(self, run: RunSpec) -> list[str]:
        file = self.joined.stored[run]
        return [column for name in file.answers for column in file.columns(name)]

    def _gathered(self) -> DataFrame:
        """Keep the runs' rows, and fill the first file's cells from the others. A time is the earliest of the runs'."""
        joined = self.joined
        of_runs = [joined.stored[run] for run in self.job.runs]
        frame = joined.wide.dropna("all", subset=[file.column("count") for file in of_runs])
        for role in [*all_context_names(self.job), *([] if self.job.truth else ["truth"])]:
            cells = [sql.col(file.column(role)) for file in joined.files if role in file.readers]
            if role == TIME and (times := [file.column(role) for file in of_runs if role in file.readers]):
                cells.insert(0, sql.array_min(sql.array(*times)))
            frame = frame.withColumn(joined.column(role) or "", sql.coalesce(*cells))
        return frame

    def _within_window(self, frame: DataFrame) -> tuple[Window, DataFrame]:
        time = self.job.config.time
        assert time is not None
        name = self.joined.stored[self.job.runs[0]].name
        tick = sql.col(self.joined.column(TIME) or "")
        ticks = [row[0] for row in frame.select(tick).distinct().collect()]
        if None in ticks:
            raise self._missing(frame, TIME)
        past = [each for each in ticks if each <= time.calendar.last_tick_on(self.job.as_of)]
        if not past:
            raise no_rows_yet(self.job, name)
        window = Window.of(time, self.job.as_of, min(past), max(past))
        first = int(np.array(past)[window.places(np.array(past)) >= 0].min())
        places = sql.lit(window.places(np.arange(first, max(past) + 1)).tolist())
        within = frame.where(tick.between(first, max(past)))
        return window, within.withColumn(PERIOD, sql.get(places, tick - first))

    def _require_context(self) -> None:
        labelled = self.frame.where(self.is_labelled)
        for role in ("weight", "group"):
            if (column := self.joined.column(role)) and not labelled.where(sql.col(column).isNull()).isEmpty():
                raise self._missing(labelled, role)

    def _missing(self, frame: DataFrame, role: str) -> InputError:
        row = frame.where(sql.col(self.joined.column(role) or "").isNull()).head(1)[0]
        file = next((file for file in self.joined.files if role in file.readers and row[file.column("count")]), None)
        return InputError(
            f"{(file or self.joined.files[0]).name}, id {quoted(row['id'])}: the {role} is missing.\nFill it in."
        )

    def _census(self) -> Census:
        runs = self.job.present
        flags = [self.has(run).alias(f"run {at}") for at, run in enumerate(runs)]
        cells = pl.DataFrame(self.frame.groupBy(PERIOD, self.is_labelled.alias("labelled"), *flags).count().toArrow())
        period, is_labelled, *has, count = (column.to_numpy() for column in cells)
        return Census(self.window.periods, runs, period, is_labelled, np.column_stack(has), count)


class _SparkSelection:
    """An engine over some of the traffic."""

    workers = 1

    def __init__(self, traffic: SparkTraffic, selection: Selection, job: Job) -> None:
        self.job = job
        self._traffic = traffic
        self._selection = selection
        is_had = reduce(operator.and_ if selection.is_shared else operator.or_, map(traffic.has, selection.runs))
        self._in_periods = traffic.frame.where(sql.col(PERIOD).isin(np.flatnonzero(selection.periods).tolist()))
        self._with_pending = self._in_periods.where(is_had)
        self._frame = self._with_pending.where(traffic.is_labelled)
        self._short_of_labels: list[Slice] = []
        self._bucketing = traffic.joined.bucketing(
            int(traffic.census.labelled()[selection.periods].sum()), traffic.coders
        )
        if grid := selection.grid:
            parts = (1 + sum(len(slicing.slices) for slicing in traffic.slicings)) * (grid.periods + 2)
            self._bucketing = replace(
                self._bucketing, grid=grid, slice_buckets=grid_buckets(self._bucketing.buckets, parts)
            )
        else:
            self._bucketing = replace(self._bucketing, coders=self._narrowed_coders())

    @cached_property
    def truth(self) -> TruthRows:
        truth = self._traffic.joined.truth_rows(self._source, self._short_of_labels)
        return replace(truth, findings=[*truth.findings, *self._unanswered(len(truth.rows))])

    def align(self, run: RunSpec) -> AlignedRun[Any]:
        source = (
            self._source
            if self._selection.is_shared
            else self._traffic.joined.bucketed(self._bucketing, [run], self._frame.where(self._traffic.has(run.name)))
        )
        aligned = self._traffic.joined.aligned(run, source)
        # What a task notes about the rows of a grid, it has noted of the recent ones.
        file = replace(aligned.file, table=aligned.file.table.copy()) if self._selection.grid else aligned.file
        return replace(aligned, file=file)

    @cached_property
    def _source(self) -> BucketedFrame:
        runs = self.job.runs if self._selection.is_shared else []
        return self._traffic.joined.bucketed(self._bucketing, runs, self._frame)

    def _narrowed_coders(self) -> list[NarrowedCoder]:
        """Keep the slices that these rows have, and note those of the gated ones that are short of labels."""
        gated = {spec.column for spec in self.job.config.gated_slicings}
        coders = []
        for coder in self._traffic.coders:
            slicing, counts = count_by_label(self._with_pending, coder, ~self._traffic.is_labelled)
            coders.append(NarrowedCoder(coder, counts[:, 0] > 0))
            if slicing.column in gated:
                self._short_of_labels += slices_short_of_labels(slicing, counts)
        return coders

    def _unanswered(self, rows: int) -> list[Finding]:
        """Tell of the rows that `rows: common` drops, since a run lists them without an answer."""
        traffic = self._traffic
        files = {run: file for run in self.job.runs if not (file := traffic.joined.stored[run]).may_have_gaps}
        if traffic.job.config.rows == "same" or not files:
            return []
        gaps = (sql.col(file.column("count")).isNotNull() & ~traffic.has(run.name) for run, file in files.items())
        dropped = self._in_periods.where(traffic.is_labelled & reduce(operator.or_, gaps)).count()
        return common_rows(rows, rows + dropped, "row")
