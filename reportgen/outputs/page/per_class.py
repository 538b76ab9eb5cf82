"""What the templates in `templates/per_class` need, for any task that has positive classes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import median_high

from reportgen.outputs.leaderboard import Cell, column
from reportgen.outputs.page.view import View
from reportgen.result import Result
from reportgen.result.analyses import Curve

CLASS_METRICS = ("f1", "precision", "recall")


@dataclass(frozen=True)
class Counts:
    """One run's confusion counts. The rates need at least one true positive and one case of another class."""

    tp: float
    fp: float
    fn: float
    tn: float

    @property
    def precision(self) -> float:
        return self.tp / (self.tp + self.fp)

    @property
    def recall(self) -> float:
        return self.tp / (self.tp + self.fn)

    @property
    def prevalence(self) -> float:
        return (self.tp + self.fn) / (self.tp + self.fp + self.fn + self.tn)

    @property
    def accuracy(self) -> float:
        return (self.tp + self.tn) / (self.tp + self.fp + self.fn + self.tn)

    def at_balance(self, share: float) -> tuple[float, float, float]:
        """Accuracy, F1 and the other side's F1, if the class made up `share` and the error rates held."""
        specificity = self.tn / (self.tn + self.fp)
        tp, tn = share * self.recall, (1 - share) * specificity
        errors = 1 - tp - tn
        return tp + tn, 2 * tp / (2 * tp + errors), 2 * tn / (2 * tn + errors)


def counts(view: View, run: str) -> Counts | None:
    """None for a run that gives only scores."""
    found = [value for name in ("tp", "fp", "fn", "tn") if (value := view.value(run, name)) is not None]
    return Counts(*found) if found else None


def means(precision: float, recall: float) -> tuple[float, float, float]:
    """Arithmetic, geometric and harmonic."""
    return (precision + recall) / 2, math.sqrt(precision * recall), f_beta(precision, recall)


def f_beta(precision: float, recall: float, beta: float = 1.0) -> float:
    return (1 + beta**2) * precision * recall / (beta**2 * precision + recall)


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
        rows = zip(*columns, strict=True)
        yield name, [[(cell.text, cell.interval, cell.verdict) for cell in row] for row in rows]


def brief_metrics(result: Result) -> Sequence[str]:
    return [metric for metric in result.appearance.leaderboard if result.lookup.info[metric].per_class] or CLASS_METRICS


def cumulative_gain(curve: Curve) -> tuple[float, float]:
    """Of the point that flags nearest to a fifth of the cases: that share, and the share of the class found."""
    points = [
        ((tp + fp) / (curve.tp[-1] + curve.fp[-1]), tp / curve.tp[-1])
        for tp, fp in zip(curve.tp[1:], curve.fp[1:], strict=True)
    ]
    return min(points, key=lambda point: abs(point[0] - 0.2))
