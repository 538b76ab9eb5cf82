"""Signs that two runs' marks cannot be set against each other.

Each check is a generator, and warns only as it is consumed. The files' examples stand in one order.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from reportgen.common.arrays import Array
from reportgen.common.wording import counted
from reportgen.read.table import Table
from reportgen.tasks.scores import harnesses
from reportgen.tasks.scores.harnesses.log import Better
from reportgen.tasks.scores.questions import Questions

_OTHER_SCALE = 4


class Marked(NamedTuple):
    """What stays of one file."""

    run: str
    table: Table
    column: str
    marks: Array
    """Each example's mark, averaged over its tries."""
    questions: Questions
    better: Better | None


def check_questions(base: Marked, files: Sequence[Marked]) -> Iterator[tuple[str, str]]:
    """Warn of each file that has other questions than `base`, and yield its run with the reason if that is sure.

    A plain table's inputs may be prompts that differ on purpose, unless they are the same ones under other ids.
    """
    for file in files:
        differs = file.questions.differ_from(base.questions)
        if _kind(file.table) != _kind(base.table) or not differs.any():
            continue
        is_sure = (
            harnesses.is_log(file.table) or np.isin(file.questions.known_by[differs], base.questions.known_by).any()
        )
        has_same_targets = np.array_equal(file.questions.known_by, base.questions.known_by)
        way_out = " If they were reworded on purpose, set `columns: {input: null}`." if has_same_targets else ""
        file.table.warn(
            "other-questions",
            f"for {differs.sum():,} of {counted(len(differs), 'example')}, the question is not the one that "
            f"{base.table.name} has under that id. "
            f"{'' if is_sure else 'Unless only the wording differs, they cannot be compared. '}"
            f"Check that both are of the same task and data, and number it alike.{way_out}",
            "serious" if is_sure else "warning",
        )
        if is_sure:
            yield file.run, f"it was asked other questions than “{base.run}”"


def check_marking(base: Marked, files: Sequence[Marked]) -> Iterator[tuple[str, str]]:
    """Warn of each file whose harness marked it by other rules than `base`, and yield its run with the reason."""
    for file in files:
        differs = file.questions.are_marked_otherwise(base.questions)
        if file.column == base.column and _kind(file.table) == _kind(base.table) and differs.any():
            file.table.warn(
                "other-marking",
                f"{differs.sum():,} of {counted(len(differs), 'example')} had another scorer’s options, grader, threshold "
                f"or assertions than in {base.table.name}. Have the harness score both alike.",
                "serious",
            )
            yield file.run, f"it was scored by other rules than “{base.run}”"


def check_scales(files: Sequence[Marked]) -> Iterator[tuple[str, str]]:
    """Warn if some scores are shares and others points, and then yield every run with the reason."""
    shares = [file for file in files if 0 < file.marks.max() <= 1 and file.marks.min() < 1]
    # An error rate may pass 1 on a few examples without being in points.
    points = [file for file in files if file.marks.max() > _OTHER_SCALE and np.median(file.marks[file.marks > 0]) > 1]
    if shares and points:
        points[0].table.warn(
            "other-scale",
            f"its scores go up to {points[0].marks.max():g}, and those of {shares[0].table.name} only to 1. If one is in "
            "percent or in points, save both on one scale.",
            "serious",
        )
        yield from ((file.run, "the runs’ scores are on different scales") for file in files)


def check_directions(files: Sequence[Marked]) -> Iterator[tuple[str, str]]:
    """Yield every run with the reason if one's score is better when low, and another's when high."""
    by_direction = {file.better: file.column for file in files}
    if "lower" in by_direction and "higher" in by_direction:
        reason = f"one run’s score, “{by_direction['lower']}”, is better when low, "
        reason += f"and another’s, “{by_direction['higher']}”, when high"
        yield from ((file.run, reason) for file in files)


def _kind(table: Table) -> str | None:
    return table.format.split(",")[0] if harnesses.is_log(table) else None
