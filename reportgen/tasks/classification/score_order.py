"""Which class each of several score columns belongs to."""

import numpy as np
import polars as pl

from reportgen.arrays import Array
from reportgen.config import Job, RunSpec
from reportgen.errors import Question
from reportgen.read.classes import Classes
from reportgen.read.numbers import glance, is_number
from reportgen.read.table import Table
from reportgen.tasks.classification.answers import Meaning, top_class
from reportgen.tasks.classification.outlook import class_code
from reportgen.wording import as_yaml, listed, quoted


def score_codes(
    job: Job, run: RunSpec, keys: list[str], classes: Classes, strays: list[str], table: Table
) -> list[int]:
    """The class of each score column. Those that the truth lacks are added to `strays`."""
    configured = bool(run.columns.get("scores") or run.class_order)
    codes = []
    for key in keys:
        code = classes.code(key) if configured else classes.code_in_file(key)
        code = classes.code_in_file(key.removeprefix("LABEL_")) if code is None else code
        if code is None:
            strays += [] if key in strays else [key]
            code = len(classes) + strays.index(key)
        codes.append(code)
    if absent := [key for key, code in zip(keys, codes, strict=True) if code >= len(classes)]:
        if len(absent) == len(keys) or (configured and len(keys) - len(absent) < len(classes)):
            class_code(
                job,
                (*run.key, "columns", "scores") if "scores" in run.own_columns else ("columns", "scores"),
                absent[0],
                classes,
            )
        table.warn(
            "scores-of-absent-classes", f"it scores {listed(map(quoted, absent))}, which the truth never holds.", "note"
        )
    return codes


def class_order(
    job: Job, run: RunSpec, table: Table, classes: Classes, columns: list[Array], said: Array | None
) -> list[str]:
    """The class that each place in a list of scores stands for."""
    width = len(columns)
    if run.class_order:
        if len(run.class_order) != width:
            message = (
                f"this lists {len(run.class_order):,} classes, but {table.name} has {width:,} scores a "
                "row.\nList them all."
            )
            raise job.fault(
                (*run.key, "class_order") if run.class_order != job.config.class_order else ("class_order",), message
            )
        return run.class_order
    numbered = [str(at) for at in range(width)]
    if {classes.code_in_file(key) for key in numbered} >= set(range(len(classes))):
        table.note("Score k of each row belongs to class k.")
        return numbered
    order = None
    olds = [next(iter(classes.labels.originals(name)), name) for name in classes.names]
    if said is not None:
        pairs = np.unique(top_class(dict(enumerate(columns))).astype(np.int64) * 2**16 + said)
        codes = (pairs % 2**16).tolist()
        if (pairs // 2**16).tolist() == list(range(width)) and sorted(codes) == list(range(len(classes))):
            order, why = [olds[code] for code in codes], "the predictions show"
    if order is None and width == len(classes) and classes.conventional is not None:
        order, why = [olds[1 - classes.conventional], olds[classes.conventional]], "is the convention"
    if order is None and width == len(classes) and all(map(is_number, olds)):
        ranks = glance(pl.Series(olds))
        order, why = ([olds[at] for at in ranks.arg_sort()] if ranks is not None else None, "their numbers suggest")
    if order is None:
        raise Question(
            f"{table.name}: nothing says which class each of a row's {width:,} scores belongs to.\n"
            "List them in order; scikit-learn sorts them: `class_order: "
            f"[{', '.join(map(as_yaml, classes.names[:8]))}]`.",
            "class_order",
            classes.names if width == len(classes) else (),
        )
    table.note(f"The scores belong to {listed(map(quoted, order))} in that order, as {why}.")
    return order


def check_sums(columns: list[Array], meaning: Meaning, table: Table) -> None:
    if meaning.probabilities and len(columns) > 1:
        sums = np.sum([column[:1000] for column in columns], axis=0, dtype=np.float64)
        if np.abs(sums - 1).max() > 0.05:
            text = (
                "a row's scores do not add up to 1. They are used as given, so read log loss and the "
                "Brier score with care."
            )
            table.warn("scores-do-not-sum", text)
