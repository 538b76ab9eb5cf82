"""Which class each place in a list of scores stands for."""

import numpy as np
import polars as pl

from reportgen.config import Job, RunSpec
from reportgen.errors import Question
from reportgen.read.table import Table
from reportgen.read.values.classes import Classes
from reportgen.read.values.numbers import is_number, rough_numbers
from reportgen.tally import Rows, Units
from reportgen.tasks.classification.predictions import WrittenAnswers, top_class
from reportgen.tasks.per_class.options import inherited
from reportgen.wording import as_yaml, listed, quoted


def class_order(
    job: Job, run: RunSpec, table: Table, classes: Classes, width: int, rows: Rows[WrittenAnswers]
) -> list[str]:
    stated, key = inherited(job, run, "class_order")
    if stated:
        if len(stated) != width:
            message = (
                f"this lists {len(stated):,} classes, but {table.name} has {width:,} scores a row.\nList them all."
            )
            raise job.fault(key, message)
        return list(stated)
    numbered = [str(at) for at in range(width)]
    if {classes.code_in_file(key) for key in numbered} >= set(range(len(classes))):
        table.note("Score k of each row belongs to class k.")
        return numbered
    order = None
    olds = [next(iter(classes.labels.originals(name)), name) for name in classes.names]
    pairs = sorted(rows.total(_top_places_and_predictions))
    codes = [code for _, code in pairs]
    if [place for place, _ in pairs] == list(range(width)) and sorted(codes) == list(range(len(classes))):
        order, why = [olds[code] for code in codes], "the predictions show"
    if order is None and width == len(classes) and classes.conventional is not None:
        order, why = [olds[1 - classes.conventional], olds[classes.conventional]], "is the convention"
    if order is None and width == len(classes) and all(map(is_number, olds)):
        ranks = rough_numbers(pl.Series(olds))
        order, why = ([olds[at] for at in ranks.arg_sort()] if ranks is not None else None, "their numbers suggest")
    if order is None:
        raise Question(
            f"{table.name}: nothing says which class each of a row's {width:,} scores belongs to.\n"
            "List them in order; scikit-learn sorts them: `class_order: "
            f"[{', '.join(map(as_yaml, classes.names[:8]))}]`.",
            "class_order",
            [list(classes.names)] if width == len(classes) else (),
        )
    table.note(f"The scores belong to {listed(map(quoted, order))} in that order, as {why}.")
    return order


def _top_places_and_predictions(written: WrittenAnswers, units: Units) -> dict[tuple[int, int], None]:
    """The distinct pairs."""
    if written.predicted is None:
        return {}
    pairs = np.unique(top_class(dict(enumerate(written.scores))).astype(np.int64) * 2**16 + written.predicted)
    return dict.fromkeys(divmod(pair, 2**16) for pair in pairs.tolist())
