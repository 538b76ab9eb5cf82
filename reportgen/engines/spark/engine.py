"""The Spark engine: the joined rows that have a truth and every run's answer, as one test set."""

from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from pyspark.sql import SparkSession
from pyspark.sql import functions as sql

from reportgen import limits
from reportgen.engines.spark import checks
from reportgen.engines.spark.files import JoinedFiles
from reportgen.engines.spark.parse import StoredFile
from reportgen.engines.spark.rows import BucketedFrame
from reportgen.engines.spark.slices import count_by_label
from reportgen.read.align.repeats import fold_labels
from reportgen.read.layout import Layout
from reportgen.result import Slice
from reportgen.sources.job import Job, RunSpec
from reportgen.tally.aligned import AlignedRun


class SparkEngine:
    workers = 1

    def __init__(self, job: Job, layout_type: type[Layout[Any]], spark: SparkSession, cleanup: ExitStack) -> None:
        self._joined = joined = JoinedFiles(job, layout_type, spark, cleanup)
        self.job = joined.job
        self._frame = frame = checks.usable(joined.wide, joined.files)
        bucketing = joined.bucketing(joined.usable_rows, joined.coders(frame, job.config.slicings))
        self._source = joined.bucketed(bucketing, self.job.runs)
        self.truth = joined.truth_rows(self._source, self._mostly_unlabelled())

    def align(self, run: RunSpec) -> AlignedRun[Any]:
        stored = self._joined.stored
        folds = checks.holder([stored[run], stored.get(None, stored[run])], "fold") if run.columns.get("fold") else None
        return self._joined.aligned(run, self._source if folds is None else self._by_fold(run, folds))

    def _by_fold(self, run: RunSpec, file: StoredFile) -> BucketedFrame:
        column = file.column("fold")
        found = self._frame.select(column).distinct().limit(limits.RUNS).collect()
        bucketing = replace(self._source.bucketing, folds=(column, fold_labels(file.name, [row[0] for row in found])))
        return self._joined.bucketed(bucketing, [run])

    def _mostly_unlabelled(self) -> list[Slice]:
        wide = self._joined.wide
        specs = self.job.config.gated_slicings
        has_no_truth = sql.col(self._joined.files[0].column("truth")).isNull()
        if not specs or wide.filter(has_no_truth).isEmpty():
            return []
        counted = (count_by_label(wide, coder, has_no_truth) for coder in self._joined.coders(wide, specs))
        return [part for slicing, counts in counted for part in slicing.mostly_unlabelled(counts)]
