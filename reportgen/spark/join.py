"""Joining the truth and every run into one wide frame, with the checks that the local engine makes."""

from collections.abc import Callable
from typing import Any

from pyspark.sql import Column, DataFrame, types
from pyspark.sql import functions as sql

from reportgen.config import Job
from reportgen.errors import InputError
from reportgen.read import roles
from reportgen.read.faults import no_common_rows, only_common_rows
from reportgen.result import Finding
from reportgen.spark import values
from reportgen.spark.checks import all_checks
from reportgen.spark.session import Session
from reportgen.spark.sheets import File, Files, context_file


def joined(job: Job, session: Session, files: Files, shown: Callable[[Any], object]) -> tuple[DataFrame, list[Finding]]:
    """The rows that count: `id`, `truth`, `weight`, `group`, `slice0`… and each run's answers.

    Each file has its `truth` and its answers taken already. `shown` puts a truth into words.
    """
    _take_context(job, files)
    frames = [_projected(file, at, key) for at, (file, key) in enumerate(zip(files.distinct, _ids(files), strict=True))]
    wide = frames[0]
    for frame in frames[1:]:
        wide = wide.join(frame, "id", "full")
    wide = session.kept(wide)

    checks = list(all_checks(job, files, shown))
    sizes = [sql.sum(f"n_{at}") for at in range(len(frames))]
    anywhere = [
        f"truth_{at}" for at, file in enumerate(files.distinct) if "truth" in file.taken and (not at or not job.truth)
    ]
    usable = sql.col("truth_0").isNotNull() & _answered(files)
    kept, labelled, *counts = wide.agg(
        sql.count_if(usable),
        sql.count(sql.coalesce(*anywhere)),
        *sizes,
        *(sql.count_if(check.where) for check in checks),
    ).collect()[0]
    for file, rows in zip(files.distinct, counts, strict=False):
        file.rows = rows
    findings = []
    for check, count in zip(checks, counts[len(sizes) :], strict=True):
        if count:
            found = check.report(count, wide.where(check.where).orderBy(sql.col("id").try_cast("long"), "id").head())
            if isinstance(found, InputError):
                raise found
            findings.append(found)
    if not kept:
        raise no_common_rows()
    if kept < labelled:
        findings.append(only_common_rows(kept, labelled - kept))

    names = {name: f"{name}_{at}" for at, file in reversed(list(enumerate(files.distinct))) for name in file.taken}
    columns = (sql.col(source).alias(name) for name, source in names.items())
    return wide.where(usable).select(sql.col("id").cast("string"), *columns), findings


def _take_context(job: Job, files: Files) -> None:
    wanted = roles.all_context_names(job)
    for role, name in wanted.items():
        if context_file(files, role) is None:
            seen = (column for file in files.distinct for column in file.table.columns)
            raise roles.no_context_column(job, role, name, seen)
    for file in files.distinct:
        table, context = file.table, file.sheet.context
        if "weight" in context:
            file.taken["weight"] = values.number(table, context["weight"], "weight").cast("double")
        if "group" in context:
            file.taken["group"] = values.spelled_id(table.column(context["group"]), table.kind(context["group"]))
    for at, spec in enumerate(job.config.slices):
        if source := context_file(files, f"slice: {spec.column}"):
            source.taken[f"slice{at}"] = source.table.column(source.sheet.context[f"slice: {spec.column}"])


def _ids(files: Files) -> list[Column]:
    """Each file's ids: as integers, which join faster, if every file stores them so."""
    if len(files.distinct) == 1 and files.truth.sheet.id is None:
        return [sql.monotonically_increasing_id()]
    found = []
    for file in files.distinct:
        if file.sheet.id is None:
            raise InputError(
                f"{file.table.name}: it has no id, and Spark keeps no order of rows to match them by.\n"
                "Add an id column, or name it with `columns: {id: …}`."
            )
        found.append((file.table.column(file.sheet.id), file.table.kind(file.sheet.id)))
    whole = all(isinstance(kind, types.IntegralType) for _, kind in found)
    return [column.cast("long") if whole else values.spelled_id(column, kind) for column, kind in found]


def _projected(file: File, at: int, key: Column) -> DataFrame:
    """A row per id, with `n`, how often the id stands in the file. The join reuses the one shuffle."""
    table = file.table
    frame = table.frame.select(key.alias("id"), *(column.alias(role) for role, column in file.taken.items()))
    for role, codes in file.codes.items():
        frame = values.coded(frame, role, codes)
    firsts = (sql.first(role).alias(f"{role}_{at}") for role in file.taken)
    return frame.repartition("id").groupBy("id").agg(sql.count("*").alias(f"n_{at}"), *firsts)


def _answered(files: Files) -> Column:
    needed = [f"{name}_{at}" for at, file in enumerate(files.distinct) for name in file.answers]
    return sql.expr(" AND ".join(f"{name} IS NOT NULL" for name in needed))
