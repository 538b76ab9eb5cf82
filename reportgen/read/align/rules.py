"""When a run's rows fit the truth's, and what is said when they do not. Both engines go by these rules."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import polars as pl

from reportgen.common.wording import counted, quoted
from reportgen.errors import InputError
from reportgen.read.table import Place, first_true
from reportgen.read.values import ValueType
from reportgen.result import Finding
from reportgen.result.model import RowsMode

_ROWS = "\0"  # in a message, where the number of rows at fault will stand
_OR_COMMON = "or set `rows: common` to compare the runs on the rows that all of them have."


@dataclass(frozen=True)
class Mismatch:
    """The rows that break one rule, if any, and what to say given their number. Those of several batches add up."""

    count: int = 0
    report: Callable[[int], InputError | Finding] | None = None

    @classmethod
    def error(cls, rows: pl.Series, message: Callable[[int], str]) -> "Mismatch":
        """`message` is given the first of the flagged rows."""
        return cls(int(rows.sum()), partial(_error, message(first_true(rows)))) if rows.any() else cls()

    def __add__(self, other: "Mismatch") -> "Mismatch":
        return Mismatch(self.count + other.count, self.report or other.report)


def enforce(mismatches: Iterable[Mismatch]) -> list[Finding]:
    """Raise the first that is an error; the others are findings."""
    findings = []
    for mismatch in mismatches:
        if mismatch.report is None:
            continue
        found = mismatch.report(mismatch.count)
        if isinstance(found, InputError):
            raise found
        findings.append(found)
    return findings


@dataclass(frozen=True)
class AlignmentRules:
    """In each rule, `name` is the run's file."""

    truth_name: str
    has_truth_file: bool
    mode: RowsMode
    left_out: Callable[[str, int], Finding]
    is_over_time: bool = False
    """Whether a row without a truth is merely pending, and a run may have seen only some of the rows."""

    @property
    def wants_every_row(self) -> bool:
        return self.mode == "same" and not self.is_over_time

    def unlabelled(self, name: str, rows: pl.Series) -> Mismatch:
        """Count the file's rows that have no truth, which `rows` flags."""
        return (
            Mismatch(int(rows.sum()), partial(self.left_out, name))
            if rows.any() and not self.is_over_time
            else Mismatch()
        )

    def extra(self, name: str, ids: pl.Series, truth: pl.Series | None) -> tuple[Mismatch, Mismatch]:
        """Judge the rows that the truth's file lacks. A truth of their own counts, unless there is a truth file."""
        labelled = ids.is_null() & False if truth is None or self.has_truth_file else truth.is_not_null()
        lost = lacks_rows(self.truth_name, name, labelled & self.wants_every_row, ids.item)
        return lost, self.unlabelled(name, ~labelled)

    def absent(self, name: str, rows: pl.Series, row_name: Callable[[int], object]) -> Mismatch:
        """Judge the labelled rows that the file lacks, which `rows` flags."""
        return lacks_rows(name, self.truth_name, rows & self.wants_every_row, row_name)

    def conflicts(
        self, kind: ValueType, role: str, ours: pl.Series, theirs: pl.Series, place: Place, ids: pl.Series | None
    ) -> Mismatch:
        """Compare the truth, weight or group of the same rows: `ours` from the truth's file, and the run's copy."""

        def message(row: int) -> str:
            subject = "this row" if ids is None else f"the id {quoted(ids[row])}"
            copy, original = ("missing" if side[row] is None else quoted(side[row]) for side in (theirs, ours))
            return (
                f"{place(row)}: the {role} of {subject} is {copy}, but in {self.truth_name} it is {original} (they "
                f"differ on {_ROWS}).\nGive the runs one test set. If this column holds predictions, name it with "
                "`columns: {prediction: …}`; if the rows are in another order, add an id column."
                + (
                    ""
                    if ids is not None or self.has_truth_file
                    else " If each run has its own rows, set `rows: separate`."
                )
            )

        odd = kind.differ(ours, theirs) & theirs.is_not_null()
        return Mismatch.error(odd & ours.is_not_null() if self.has_truth_file or self.is_over_time else odd, message)

    def gaps(self, answers: pl.DataFrame, written: Callable[[str, int], tuple[str, object]], place: Place) -> Mismatch:
        """Find gaps in a run's answers for the labelled rows. `written` gives an answer's column and cell in the file."""

        def message(row: int) -> str:
            missing = next(answer.name for answer in answers[row] if has_gap(answer.to_frame()).item())
            column, cell = written(missing, row)
            what = "is empty" if cell is None or not str(cell).strip() else f"holds {quoted(cell)}, which means missing"
            return f"{place(row)}: the column {quoted(column)} {what} ({_ROWS} in all).\nFill it in, {_OR_COMMON}"

        return Mismatch.error(has_gap(answers) & (self.mode == "same"), message)


def has_gap(answers: pl.DataFrame) -> pl.Series:
    """Flag each row in which any answer is missing."""
    columns: list[pl.Series] = []
    for answer in answers:
        columns.extend(answer.struct.unnest() if answer.dtype == pl.Struct else [answer])
    gaps = pl.repeat(False, answers.height, eager=True)
    for column in filter(pl.Series.has_nulls, columns):
        gaps = gaps | column.is_null()
    return gaps


def unusable(role: str, values: pl.Series, place: Place) -> Mismatch:
    """Find missing weights, groups or times, and negative weights, among the rows that count."""

    def message(row: int) -> str:
        missing = f"{place(row)}: the {role} is missing.\nFill it in."
        return missing if values[row] is None else bad_weight(place(row), values[row])

    return Mismatch.error((values < 0).fill_null(True) if role == "weight" else values.is_null(), message)


def bad_weight(place: str, value: float) -> str:
    return f"{place}: the weight is {value:g}.\nWeights must be 0 or more, and not all 0."


def empty_truth(name: str, column: str | None) -> InputError:
    return InputError(
        f"{name}: the truth column {quoted(column)} is empty.\n"
        "Fill it in, or name the right one with `columns: {truth: …}`."
    )


def empty_ids(ids: pl.Series, column: str, place: Place) -> Mismatch:
    fix = "Fill it in, or match rows by position with `columns: {id: null}`."
    return Mismatch.error(ids.is_null(), lambda row: f"{place(row)}: the id in {quoted(column)} is empty.\n{fix}")


def repeated_id(place: str, value: object, column: str, earlier: str = "", also: str = "") -> str:
    """`also` is advice that the file's other columns allow."""
    return (
        f"{place}: the id {quoted(value)} stands twice{earlier}.\nRemove the repeat. If "
        f"{quoted(column)} is not the id, name the right column, or several, with `columns: {{id: …}}`.{also}"
    )


def counted_once(name: str, count: int) -> Finding:
    message = (
        f"{name}: {counted(count, 'row')} that {'repeats' if count == 1 else 'repeat'} another in every cell, id "
        f"included, {'was' if count == 1 else 'were'} left out. A distributed sampler pads its last batch so."
    )
    return Finding(level="warning", code="repeated-rows", message=message)


def lacks_rows(name: str, other: str, rows: pl.Series, row_name: Callable[[int], object]) -> Mismatch:
    fix = f"Add them, {_OR_COMMON} If each run or repeat has rows of its own, set `rows: separate`."
    start = f"{name}: lacks {_ROWS} that {other} has"
    return Mismatch.error(rows, lambda row: f"{start}, such as the id {quoted(row_name(row))}.\n{fix}")


def left_unlabelled(name: str, count: int) -> Finding:
    message = f"{name}: {counted(count, 'row')} without a truth {'was' if count == 1 else 'were'} left out."
    return Finding(level="warning", code="unlabelled-rows", message=message)


def common_rows(kept: int, of: int, unit: str) -> list[Finding]:
    """Say what there is to say when `kept` of the labelled rows are answered by every run."""
    if not kept:
        raise InputError("No row has an answer from every run.\nCheck the ids, or set `rows: separate`.")
    message = (
        f"The runs are judged on the {counted(kept, unit)} that all of them have, which leaves out {of - kept:,}. "
        "If a run skipped the hard ones, every figure is flattered."
    )
    return [Finding(level="warning", code="common-rows", message=message)] if kept < of else []


def _error(message: str, count: int) -> InputError:
    return InputError(message.replace(_ROWS, counted(count, "row")))
