"""Signs that two runs' marks cannot be set against each other."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reportgen.arrays import Array
from reportgen.read.table import Table
from reportgen.tasks.scores import harnesses
from reportgen.wording import counted

_OTHER_SCALE = 4


class Marked(NamedTuple):
    """What stays of one file."""

    table: Table
    marks: Array
    """Of each example, averaged over its tries."""
    questions: Array
    """Hashes; 0 where the file has none."""


def warn_of_other_questions(base: Marked, files: Sequence[Marked]) -> None:
    """A plain table's inputs may be prompts that differ on purpose; unless they are the same ones, under other ids."""
    for own in (own for own in files if _kind(own.table) == _kind(base.table)):
        if (other := (own.questions != base.questions) & (own.questions != 0) & (base.questions != 0)).any():
            is_sure = harnesses.is_log(own.table) or np.isin(own.questions[other], base.questions).any()
            own.table.warn(
                "other-questions",
                f"for {other.sum():,} of {counted(len(other), 'example')}, the question is not the one that {base.table.name} "
                f"has under that id. {'' if is_sure else 'Unless only the wording differs, they cannot be compared. '}"
                "Check that both are of the same task and data, and number it alike.",
                "serious" if is_sure else "warning",
            )


def warn_of_other_scales(files: Sequence[Marked]) -> None:
    small, large = (pick(files, key=lambda own: own.marks.max()) for pick in (min, max))
    if 0 < small.marks.max() <= 1 and small.marks.min() < 1 and large.marks.max() > _OTHER_SCALE:
        large.table.warn(
            "other-scale",
            f"its marks go up to {large.marks.max():g}, and those of {small.table.name} only to 1. If one is in "
            "percent or in points, save both on one scale.",
            "serious",
        )


def _kind(table: Table) -> str | None:
    return table.format.split(",")[0] if harnesses.is_log(table) else None
