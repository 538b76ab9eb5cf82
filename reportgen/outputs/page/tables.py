"""Tables and chart points that take more than a loop in a template."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import median_high
from typing import Any

from reportgen.outputs.leaderboard import Cell, column
from reportgen.outputs.page.view import View
from reportgen.result import Result, SliceInfo
from reportgen.result.analyses import Curve, Cutoffs

CLASS_METRICS = ("f1", "precision", "recall")


@dataclass(frozen=True)
class SliceCell:
    info: SliceInfo
    run: str
    cell: Cell


def spans(cells: Sequence[Cell]) -> list[tuple[float, float, float] | None]:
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
    metric, merit = view.result.primary_metric, view.result.lookup.info[view.result.primary_metric].merit
    found = []
    for info in view.result.test_set.slices:
        cells = dict(zip(view.runs, view.cells(view.runs, metric, info.slice), strict=True))
        base = merit(cells[view.result.baseline].row.value or 0.0)
        found += [
            (cell.verdict != "worse", merit(cell.row.value or 0.0) - base, SliceCell(info, run, cell))
            for run, cell in cells.items()
            if cell.verdict
        ]
    return [entry[-1] for entry in sorted(found, key=lambda entry: entry[:2])]


def classes_by_score(view: View, metric: str) -> list[str]:
    """The positive classes, from the one that the leader handles worst."""
    return sorted(view.result.positives, key=lambda name: view.result.lookup.value(view.runs[0], metric, name) or 0.0)


def by_class(view: View, classes: Sequence[str], metric: str) -> list[Cell]:
    """The leader's cell for each class, all with the same digits.

    Verdicts are left out: they are not corrected for the number of classes, so a long list would show false ones.
    """
    cells = [view.cell(view.runs[0], metric, name) for name in classes]
    places = median_high(cell.places or 0 for cell in cells)
    return [replace(cell, places=places, comparison=None) for cell in cells]


def other_classes(view: View) -> Iterator[tuple[str, list[list[tuple[str, str, str | None]]]]]:
    """For each class without a view of its own: per run and metric, the value, interval and verdict."""
    result = view.result
    for name in result.positives[len(result.featured) :]:
        columns = [column(result, view.drawn, metric, name) for metric in brief_metrics(result)]
        yield (
            name,
            [[(cell.text, cell.interval, cell.verdict) for cell in cells] for cells in zip(*columns, strict=True)],
        )


def brief_metrics(result: Result) -> list[str]:
    return [metric for metric in result.appearance.leaderboard if result.lookup.info[metric].per_class] or list(
        CLASS_METRICS
    )


def params(result: Result) -> list[tuple[str, bool]]:
    """Each parameter's name, and whether the runs differ in it; those that differ come first."""
    names = dict.fromkeys(name for run in result.runs for name in run.params)
    differ = {name: len({json.dumps(run.params.get(name)) for run in result.runs}) > 1 for name in names}
    return sorted(differ.items(), key=lambda item: not item[1])


def reach(curve: Curve) -> tuple[float, float]:
    """Of the point that flags nearest to a fifth of the cases: that share, and the share of the class found."""
    points = [
        ((tp + fp) / (curve.tp[-1] + curve.fp[-1]), tp / curve.tp[-1])
        for tp, fp in zip(curve.tp[1:], curve.fp[1:], strict=True)
    ]
    return min(points, key=lambda point: abs(point[0] - 0.2))


def best_at(found: Sequence[Cutoffs], family: str, place: int) -> str | None:
    """The run that leads at that cutoff; None if two are level."""
    first, second = sorted(found, key=lambda cutoffs: -cutoffs.values[family][place])[:2]
    return None if math.isclose(first.values[family][place], second.values[family][place]) else first.run
