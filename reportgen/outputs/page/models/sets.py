"""The test sets side by side."""

from typing import NamedTuple

from reportgen.outputs import set_grid
from reportgen.outputs.page import claims
from reportgen.outputs.page.view import View

_MOST_UNFOLDED = 10
_MOST_FOLDED_CELLS = 4000


class Section(NamedTuple):
    grid: set_grid.Grid
    measure: str
    leading: list[str]
    other_count: int
    folded: list[str]
    left_out: int
    weakest: str | None


def describe(view: View) -> Section:
    grid = set_grid.make_grid(view.result, view.positive)
    leading = grid.leading(_MOST_UNFOLDED)
    others = [run for run in grid.runs if run not in leading]
    folded = others[: _MOST_FOLDED_CELLS // len(grid.rows)]
    measure = view.result.lookup.label(view.result.primary_metric, view.positive, start=True)
    return Section(grid, measure, leading, len(others), folded, len(others) - len(folded), _name_weakest(view, grid))


def _name_weakest(view: View, grid: set_grid.Grid) -> str | None:
    """Say on which test set the best run does worst, if one alone has that."""
    run = grid.runs[0]
    metric = view.result.lookup.info[view.result.primary_metric]
    cells = {row.test_set.name: cell for row in grid.rows if (cell := row.cells[run].cell)}
    values = {name: cell.row.value for name, cell in cells.items()}
    worst = claims.find_lead(values, lambda value: -metric.merit(value)) if metric.better else None
    if worst is None or not worst.is_sole:
        return None
    (name,) = worst.names
    return f"“{run}” scores worst on “{name}”, at {cells[name].text}."
