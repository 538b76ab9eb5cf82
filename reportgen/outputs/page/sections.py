"""What the leaderboard, slices and provenance in `templates/sections` need beyond a loop."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from reportgen.outputs.leaderboard import Cell
from reportgen.outputs.page.view import View
from reportgen.result import Comparison, MetricValue, Result, SliceInfo
from reportgen.result.long_table import LongTable
from reportgen.wording import listed

_INTERVALS = {
    "wilson": "Wilson’s interval",
    "delong": "DeLong’s variance",
    "jackknife-wilson": "Wilson’s interval, at the jackknife’s variance",
    "jackknife-log": "Student’s interval on the logarithm, at the jackknife’s variance",
    "jackknife": "Student’s interval, at the jackknife’s variance",
}
_TESTS = {
    "mcnemar": "McNemar’s exact test",
    "delong": "DeLong’s test",
    "jackknife": "Student’s test on the jackknife",
    "sign-flip": "A sign-flip test, where a few buckets carry the variance",
    "square-and-add": "The two intervals, squared and added",
}


@dataclass(frozen=True)
class SliceCell:
    info: SliceInfo
    run: str
    cell: Cell
    gain: float
    """Over the baseline, on a scale where more is better."""


def interval_bars(cells: Sequence[Cell]) -> list[tuple[float, float, float] | None]:
    """Each interval's start, value and end, in percent of an axis that just holds them all."""
    ends = [end for cell in cells for end in (cell.row.low, cell.row.high) if end is not None]
    start, width = min(ends, default=0.0), max(ends, default=0.0) - min(ends, default=0.0)

    def place(value: float) -> float:
        return round(4 + 92 * (value - start) / width, 1)

    return [
        (place(row.low), place(row.value), place(row.high))
        if width and row.low is not None and row.value is not None and row.high is not None
        else None
        for row in (cell.row for cell in cells)
    ]


def difference_point(label: str, run: str, cell: Cell) -> dict[str, Any]:
    found = cell.comparison
    assert found is not None
    return {
        "label": label,
        "run": run,
        "value": found.difference,
        "low": found.low,
        "high": found.high,
        "verdict": found.verdict,
    }


def slice_cells(view: View) -> list[SliceCell]:
    """Every comparison in a slice on the primary metric: the clearly worse first, then by how bad."""
    result, metric = view.result, view.result.primary_metric
    merit = result.lookup.info[metric].merit
    found = []
    for info in result.test_set.slices:
        cells = dict(zip(view.runs, view.cells(view.runs, metric, info.slice), strict=True))
        base = merit(cells[result.baseline].row.value or 0.0)
        found += [
            SliceCell(info, run, cell, merit(cell.row.value or 0.0) - base)
            for run, cell in cells.items()
            if cell.verdict
        ]
    return sorted(found, key=lambda entry: (entry.cell.verdict != "worse", entry.gain))


def params(result: Result) -> list[tuple[str, bool]]:
    """Each parameter's name, and whether the runs differ in it; those that differ come first."""
    names = dict.fromkeys(name for run in result.runs for name in run.params)
    differ = {name: len({json.dumps(run.params.get(name)) for run in result.runs}) > 1 for name in names}
    return sorted(differ.items(), key=lambda item: not item[1])


def methods(result: Result) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
    """For intervals and then for tests: each method that was used, and the metrics that it served."""

    def used(table: LongTable[Any], names: dict[str, str]) -> list[tuple[str, str]]:
        pairs = table.frame.select("method", "metric").drop_nulls().unique(maintain_order=True).rows()
        labels = {name: [result.lookup.label(metric) for method, metric in pairs if method == name] for name in names}
        return [(names[name], listed(own, 5)) for name, own in labels.items() if own]

    values, comparisons = LongTable.of(MetricValue, result.metrics), LongTable.of(Comparison, result.comparisons)
    return used(values, _INTERVALS), used(comparisons, _TESTS)
