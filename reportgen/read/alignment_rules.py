"""When a run's rows fit the truth's, and what is said when they do not. Both engines go by these rules."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial

import polars as pl

from reportgen.errors import InputError
from reportgen.read.table import Place, first_true
from reportgen.read.values.value_type import ValueType
from reportgen.result import Finding
from reportgen.result.model import RowsMode
from reportgen.wording import counted, quoted

Report = Callable[[int], InputError | Finding]
"""What to say, given the number of rows at fault."""

_OR_COMMON = "or set `rows: common` to compare the runs on the rows that all of them have."


@dataclass(frozen=True)
class Mismatch:
    """The rows that break one rule, if any. Those of several batches add up."""

    count: int = 0
    report: Report | None = None

    @classmethod
    def at(cls, rows: pl.Series, report: Callable[[int], Report]) -> "Mismatch":
        """`report` is given the first of the flagged rows."""
        return cls(int(rows.sum()), report(first_true(rows))) if rows.any() else cls()

    def __add__(self, other: "Mismatch") -> "Mismatch":
        return Mismatch(self.count + other.count, self.report or other.report)


def enforce(mismatches: Iterable[Mismatch]) -> list[Finding]:
    """Raise the first that is an error; the others are findings."""
    findings = []
    for found in (mismatch.report(mismatch.count) for mismatch in mismatches if mismatch.report):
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

    def unlabelled(self, rows: pl.Series) -> Mismatch:
        """Given which of the truth's rows have none."""
        return Mismatch.at(rows, lambda _: partial(self.left_out, self.truth_name))

    def extra(self, name: str, ids: pl.Series, truth: pl.Series | None) -> tuple[Mismatch, Mismatch]:
        """Given the rows that the truth's file lacks. A truth of their own counts, unless there is a truth file."""
        labelled = ids.is_null() & False if truth is None or self.has_truth_file else truth.is_not_null()
        lost = labelled & (self.mode == "same")
        return (
            Mismatch.at(lost, lambda row: partial(lacks_rows, self.truth_name, name, ids[row])),
            Mismatch.at(~labelled, lambda _: partial(self.left_out, name)),
        )

    def absent(self, name: str, rows: pl.Series, row_name: Callable[[int], str]) -> Mismatch:
        """Given which of the labelled rows the file lacks."""
        lost = rows & (self.mode == "same")
        return Mismatch.at(lost, lambda row: partial(lacks_rows, name, self.truth_name, row_name(row)))

    def conflicts(
        self, role: str, kind: ValueType, ours: pl.Series, theirs: pl.Series, place: Place, ids: pl.Series | None
    ) -> Mismatch:
        """Given the truth, weight or group of the same rows: `ours` from the truth's file, and the run's copy."""
        odd = kind.differ(ours, theirs) & theirs.is_not_null()
        if self.has_truth_file:
            odd = odd & ours.is_not_null()

        def report(row: int) -> Report:
            subject = "this row" if ids is None else f"the id {quoted(ids[row])}"
            copy, original = ("missing" if side[row] is None else quoted(side[row]) for side in (theirs, ours))
            return partial(_conflict, f"{place(row)}: the {role} of {subject} is {copy}", self.truth_name, original)

        return Mismatch.at(odd, report)

    def gaps(self, answers: pl.DataFrame, written: Mapping[str, pl.Series], place: Place) -> Mismatch:
        """Given a run's answers for the labelled rows, and each of their columns as the file has it."""

        def report(row: int) -> Report:
            column = written[next(own.name for own in answers if has_gap(own.slice(row, 1).to_frame()).item())]
            return partial(_no_answer, place(row), column.name, column[row])

        return Mismatch.at(has_gap(answers) & (self.mode == "same"), report)


def has_gap(answers: pl.DataFrame) -> pl.Series:
    """For each row, whether any answer is missing."""
    columns = [own for column in answers for own in (column.struct.unnest() if column.dtype == pl.Struct else [column])]
    gaps = pl.repeat(False, answers.height, eager=True)
    for column in filter(pl.Series.has_nulls, columns):
        gaps = gaps | column.is_null()
    return gaps


def unusable(role: str, values: pl.Series, place: Place) -> Mismatch:
    """Given the weights or the groups of the rows that count."""
    bad = (values < 0).fill_null(True) if role == "weight" else values.is_null()
    return Mismatch.at(bad, lambda row: partial(_unusable, place(row), role, values[row]))


def no_weight(place: str) -> InputError:
    return _unusable(place, "weight", 0, 0)


def empty_truth(name: str, column: str | None) -> InputError:
    return InputError(
        f"{name}: the truth column {quoted(column)} is empty.\n"
        "Fill it in, or name the right one with `columns: {truth: …}`."
    )


def empty_id(place: str, column: str) -> InputError:
    return InputError(
        f"{place}: the id in {quoted(column)} is empty.\n"
        f"Fill it in, or match rows by position with `columns: {{id: null}}`."
    )


def repeated_id(place: str, value: object, column: str, earlier: str = "") -> InputError:
    return InputError(
        f"{place}: the id {quoted(value)} stands twice{earlier}.\nRemove the repeat. If {quoted(column)} is not "
        "the id, name the right column with `columns: {id: …}`, or match by position with `columns: {id: null}`."
    )


def lacks_rows(name: str, other: str, example: object, count: int) -> InputError:
    return InputError(
        f"{name}: lacks {counted(count, 'row')} that {other} has, such as the id {quoted(example)}.\n"
        f"Add them, {_OR_COMMON}"
    )


def left_unlabelled(name: str, count: int) -> Finding:
    message = f"{name}: {counted(count, 'row')} without a truth {'was' if count == 1 else 'were'} left out."
    return Finding(level="warning", code="unlabelled-rows", message=message)


def common_rows(kept: int, of: int, unit: str) -> list[Finding]:
    """What there is to say when `kept` of the labelled rows are answered by every run."""
    if not kept:
        raise InputError("No row has an answer from every run.\nCheck the ids, or set `rows: separate`.")
    message = (
        f"The runs are judged on the {counted(kept, unit)} that all of them have, which leaves out {of - kept:,}. "
        "If a run skipped the hard ones, every figure is flattered."
    )
    return [Finding(level="warning", code="common-rows", message=message)] if kept < of else []


def _conflict(start: str, other: str, original: str, count: int) -> InputError:
    return InputError(
        f"{start}, but in {other} it is {original} (they differ on {counted(count, 'row')}).\n"
        "Give the runs one test set. If this column holds predictions, name it with `columns: {prediction: …}`; "
        "if the rows are in another order, add an id column."
    )


def _no_answer(place: str, column: str, value: object, count: int) -> InputError:
    what = "is empty" if value is None or not str(value).strip() else f"holds {quoted(value)}, which means missing"
    return InputError(
        f"{place}: the column {quoted(column)} {what} ({counted(count, 'row')} in all).\nFill it in, {_OR_COMMON}"
    )


def _unusable(place: str, role: str, value: float | None, count: int) -> InputError:
    if value is None:
        return InputError(f"{place}: the {role} is missing.\nFill it in.")
    return InputError(f"{place}: the weight is {value:g}.\nWeights must be 0 or more, and not all 0.")
