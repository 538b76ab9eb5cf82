"""Tries that failed or have no mark: what becomes of them, and what is said."""

import polars as pl

from reportgen.common.wording import counted, percent
from reportgen.errors import InputError
from reportgen.read.table import Place, Table, first_true

MANY_UNMARKED = 0.05


def settle_unmarked(
    table: Table,
    policy: str | float,
    ids: pl.Series,
    marks: pl.Series,
    errors: pl.Series | None,
    place: Place,
    may_be_pending: bool,
) -> pl.Series:
    """Give the marks as they count. `policy` is the config's `unmarked`, and `errors` says why a try failed."""
    lacking = marks.is_null()
    noun = "example" if ids.n_unique() == len(ids) else "attempt"
    if errors is not None and (failed := int((~lacking & (errors.fill_null("") != "")).sum())):
        message = f"{failed:,} of {counted(len(ids), noun)} ended in an error, and {_verb('count', failed)} as scored."
        table.warn("failed-examples", message, "serious" if failed >= MANY_UNMARKED * len(ids) else "warning")
    if (marks.drop_nulls() == -1).any() and marks.filter(marks != -1).gt(0).all() and marks.n_unique() > 3:
        table.warn(
            "odd-mark", "some scores are -1, and count so. If that stands for a judge that failed, empty those cells."
        )
    count = int(lacking.sum())
    if not count or (may_be_pending and isinstance(policy, str) and policy != "stop"):
        return marks
    fact = f"{count:,} of {counted(len(ids), noun)} {'has' if count == 1 else 'have'} no score"
    if policy == "stop" or count == len(ids):
        fix = "Run them again, or give them one with `unmarked: 0`." if count < len(ids) else "Check `columns.score`."
        raise InputError(f"{place(first_true(lacking))}: the score is missing; {fact}.\n{fix}")
    if not isinstance(policy, str):
        table.warn("unmarked-examples", f"{fact}, and {_verb('count', count)} as {policy:g}.")
        return marks.fill_null(policy)
    emptied_examples = ids.n_unique() - ids.filter(~lacking).n_unique()
    emptied = (
        f", which leaves {counted(emptied_examples, 'example')} with none"
        if noun == "attempt" and emptied_examples
        else ""
    )
    table.warn(
        "unmarked-examples",
        f"{fact} ({percent(count / len(ids))}), and {'was' if count == 1 else 'were'} left out{emptied}. If those were "
        "the hard ones, the run is flattered. `unmarked: 0` counts them as 0 instead.",
        "serious" if count >= MANY_UNMARKED * len(ids) else "warning",
    )
    return marks


def _verb(verb: str, count: int) -> str:
    return f"{verb}s" if count == 1 else verb
