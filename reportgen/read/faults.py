"""What is said when the files' rows do not line up, whichever engine finds it."""

from reportgen.errors import InputError
from reportgen.result import Finding
from reportgen.wording import counted, quoted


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


def lacks_rows(name: str, count: int, other: str, example: object) -> InputError:
    return InputError(
        f"{name}: lacks {counted(count, 'row')} that {other} has, such as the id {quoted(example)}.\n"
        "Add them, or set `rows: common` to compare the runs on the rows that all of them have."
    )


def left_unlabelled(name: str, count: int) -> Finding:
    message = f"{name}: {counted(count, 'row')} without a truth {'was' if count == 1 else 'were'} left out."
    return Finding(level="warning", code="unlabelled-rows", message=message)


def no_answer(place: str, column: str, value: object, count: int) -> InputError:
    what = "is empty" if value is None or not str(value).strip() else f"holds {quoted(value)}, which means missing"
    return InputError(
        f"{place}: the column {quoted(column)} {what} ({counted(count, 'row')} in all).\n"
        "Fill it in, or set `rows: common` to compare the runs on the rows that all of them have."
    )


def disagreement(
    place: str, role: str, subject: str, value: object, other: str, theirs: object, count: int
) -> InputError:
    said, expected = ("missing" if v is None else quoted(v) for v in (value, theirs))
    return InputError(
        f"{place}: the {role} of {subject} is {said}, but in {other} it is {expected} "
        f"(they differ on {counted(count, 'row')}).\nGive the runs one test set. If this column holds predictions, "
        "name it with `columns: {prediction: …}`; if the rows are in another order, add an id column."
    )


def no_common_rows() -> InputError:
    return InputError("No row has an answer from every run.\nCheck the ids, or set `rows: separate`.")


def only_common_rows(kept: int, dropped: int, unit: str = "row") -> Finding:
    message = (
        f"The runs are judged on the {counted(kept, unit)} that all of them have, which leaves out {dropped:,}. "
        "If a run skipped the hard ones, every figure is flattered."
    )
    return Finding(level="warning", code="common-rows", message=message)
