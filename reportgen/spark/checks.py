"""What can be wrong with the joined rows. Column `x_k` is x in the k-th file; `n_k` counts the id there."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from pyspark.sql import Column
from pyspark.sql import functions as sql

from reportgen.config import Job
from reportgen.errors import InputError
from reportgen.read import faults
from reportgen.result import Finding
from reportgen.spark.sheets import File, Files
from reportgen.wording import quoted


class Check(NamedTuple):
    """Rows that are at fault, and what to say given their number and one of them."""

    where: Column
    report: Callable[[int, Any], InputError | Finding]


def all_checks(job: Job, files: Files, shown: Callable[[Any], object]) -> Iterator[Check]:
    labelled, first = sql.col("truth_0").isNotNull(), files.truth.table.name
    for at, file in enumerate(files.distinct):
        yield from _id_checks(file, sql.col(f"n_{at}"))
    yield Check((sql.col("n_0") > 0) & ~labelled, lambda count, _: faults.left_unlabelled(first, count))
    for at, file in enumerate(files.distinct):
        yield from _row_checks(job, files, at, file)
        for role in ("truth", "weight", "group"):
            holders = [place for place, other in enumerate(files.distinct) if role in other.taken]
            if at in holders:
                yield _agreement(
                    job, files.distinct, role, holders[0], at, shown if role == "truth" else lambda value: value
                )


def _id_checks(file: File, times: Column) -> Iterator[Check]:
    name, column = file.table.name, file.sheet.id or ""
    yield Check(sql.col("id").isNull() & (times > 0), lambda *_: faults.empty_id(name, column))
    yield Check(times > 1, lambda _, row: faults.repeated_id(name, row.id, column))


def _row_checks(job: Job, files: Files, at: int, file: File) -> Iterator[Check]:
    name, first = file.table.name, files.truth.table.name
    labelled, here = sql.col("truth_0").isNotNull(), sql.col(f"n_{at}").isNotNull()
    extra = here & sql.col("n_0").isNull()
    if job.config.rows == "same":
        yield Check(labelled & ~here, lambda count, row: faults.lacks_rows(name, count, first, row.id))
        if job.truth is None and "truth" in file.taken:
            lost = extra & sql.col(f"truth_{at}").isNotNull()
            yield Check(lost, lambda count, row: faults.lacks_rows(first, count, name, row.id))
        yield from (
            _gap(name, column, labelled & sql.col(f"{role}_{at}").isNull()) for role, column in file.answers.items()
        )
    if job.truth is None and "truth" in file.taken:
        extra &= sql.col(f"truth_{at}").isNull()
    yield Check(extra, lambda count, _: faults.left_unlabelled(name, count))


def _gap(name: str, column: str, where: Column) -> Check:
    return Check(where, lambda count, row: faults.no_answer(f"{name}, id {quoted(row.id)}", column, None, count))


def _agreement(
    job: Job, files: Sequence[File], role: str, first: int, at: int, shown: Callable[[Any], object]
) -> Check:
    """The first file with the role must have a usable value, and the others the same one."""
    name, ours, theirs = files[at].table.name, sql.col(f"{role}_{first}"), sql.col(f"{role}_{at}")
    if at == first:
        bad = (
            sql.col("truth_0").isNotNull()
            & (sql.col(f"n_{at}") > 0)
            & (ours.isNull() | (ours < 0 if role == "weight" else sql.lit(False)))
        )
        return Check(
            bad,
            lambda _, row: InputError(f"{name}, id {quoted(row.id)}: the {role} is missing or negative.\nCorrect it."),
        )
    odd = ours != theirs
    if role == "weight" or (
        role == "truth" and "truth" not in files[at].codes
    ):  # files may round one number differently
        odd &= ours.cast("float") != theirs.cast("float") if role == "truth" else sql.abs(ours - theirs) > 1e-6 * ours
    if role == "truth" and job.truth is None:
        odd |= ours.isNull() & theirs.isNotNull() & (sql.col("n_0") > 0)

    def report(count: int, row: Any) -> InputError:
        said, expected = (None if (value := row[f"{role}_{k}"]) is None else shown(value) for k in (at, first))
        return faults.disagreement(
            name, role, f"the id {quoted(row.id)}", said, files[first].table.name, expected, count
        )

    return Check(odd, report)
