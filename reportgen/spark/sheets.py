"""The truth's table and each run's, with the roles of their columns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from pyspark.sql import Column

from reportgen.config import Job, RunSpec, Source
from reportgen.read import columns, roles
from reportgen.read.roles import Sheet
from reportgen.result import Input
from reportgen.spark.files import SparkTable, open_table
from reportgen.spark.session import Session


@dataclass
class File:
    """A table, and what is taken from it, by the name that each column gets in the wide frame."""

    table: SparkTable
    sheet: Sheet
    taken: dict[str, Column] = field(default_factory=dict)
    codes: dict[str, Mapping[str, int]] = field(default_factory=dict)
    """For the columns that hold classes."""
    answers: dict[str, str] = field(default_factory=dict)
    """The columns that may not be empty, each with its name in the file."""
    rows: int = 0

    def describe(self, roles: Mapping[str, str | None]) -> Input:
        return self.table.describe(self.rows, self.sheet.roles | dict(roles))


class Files(NamedTuple):
    truth: File
    """The truth file, or else the first run's that has a truth."""
    runs: list[File]

    @property
    def distinct(self) -> list[File]:
        return [self.truth, *(file for file in self.runs if file is not self.truth)]


def open_files(job: Job, session: Session) -> Files:
    def table(source: Source, run: RunSpec | None) -> SparkTable:
        return open_table(session.spark, source, roles.wanted_names(job, run))

    tables = [table(run.source, run) for run in job.runs]
    if job.truth is not None:
        own = table(job.truth, None)
        truth = File(own, roles.truth_sheet(job, own))
    else:
        alone = (File(one, roles.run_sheet(job, run, one, None)) for run, one in zip(job.runs, tables, strict=True))
        if (first := next((file for file in alone if file.sheet.truth), None)) is None:
            raise columns.no_truth(tables[0])
        truth = first
    runs = [
        truth if one is truth.table else File(one, roles.run_sheet(job, run, one, truth.sheet))
        for run, one in zip(job.runs, tables, strict=True)
    ]
    return Files(truth, runs)


def context_file(files: Files, role: str) -> File | None:
    return next((file for file in files.distinct if role in file.sheet.context), None)
