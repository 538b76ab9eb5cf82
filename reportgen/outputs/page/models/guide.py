"""The guide's example of a range."""

from typing import NamedTuple

from reportgen.outputs.page.view import View


class RangeExample(NamedTuple):
    run: str
    value: str
    ends: str
    has_repeats: bool
    is_over_trainings: bool
    is_logged: bool


def describe_range(view: View) -> RangeExample | None:
    result = view.result
    leader = view.runs[0]
    cell = view.cell(leader, result.primary_metric)
    if not cell.interval or cell.row.low is None or cell.row.high is None:
        return None
    return RangeExample(
        run=leader,
        value=cell.text,
        ends=f"{cell.shown(cell.row.low)} and {cell.shown(cell.row.high)}",
        has_repeats=any(run.repeats for run in result.runs),
        is_over_trainings=bool(result.over_trainings(leader, result.primary_metric, view.positive)),
        is_logged=result.lookup.info[result.primary_metric].is_logged,
    )
