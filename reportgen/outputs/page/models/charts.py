"""A chart as a template needs it."""

from typing import Any, NamedTuple

from reportgen.outputs.leaderboard import Cell


class Chart(NamedTuple):
    kind: str
    """The name of a figure in the page's scripts."""
    title: str
    note: str = ""
    points: Any = None
    """What that figure is given, as JSON."""
    subject: str = ""
    """If the title makes a claim about the runs that are drawn: the title for when the reader has ticked others."""


def difference_point(label: str, run: str, cell: Cell) -> dict[str, Any]:
    """Give one row of a "differences" chart."""
    comparison = cell.comparison
    assert comparison is not None
    return {
        "label": label,
        "run": run,
        "value": comparison.difference,
        "low": comparison.low,
        "high": comparison.high,
        "verdict": comparison.verdict,
    }
