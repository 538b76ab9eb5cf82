"""What the templates in `templates/per_class` need, for any task that has positive classes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import median_high
from typing import Any, NamedTuple

import yaml

from reportgen.outputs.leaderboard import Cell, make_cells
from reportgen.outputs.page.view import View
from reportgen.result import Result
from reportgen.result.analyses import Curve

CLASS_METRICS = ("f1", "precision", "recall")
_NOT_COPIED = ("name", "each", "folders", "mlflow", "params", "logged", "notes")
_NUMBER = "THE-THRESHOLD"


@dataclass(frozen=True)
class Counts:
    """One run's confusion counts. The rates need at least one true positive and one case of another class."""

    tp: float
    fp: float
    fn: float
    tn: float

    @property
    def flagged(self) -> float:
        return self.tp + self.fp

    @property
    def positives(self) -> float:
        return self.tp + self.fn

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
        """Give accuracy, F1 and the other side's F1, if the class made up `share` and the error rates held."""
        specificity = self.tn / (self.tn + self.fp)
        tp = share * self.recall
        tn = (1 - share) * specificity
        errors = 1 - tp - tn
        return tp + tn, 2 * tp / (2 * tp + errors), 2 * tn / (2 * tn + errors)


def counts_of(view: View, run: str) -> Counts | None:
    """Give the run's confusion counts, or None if it gives only scores."""
    found = [value for name in ("tp", "fp", "fn", "tn") if (value := view.value(run, name)) is not None]
    return Counts(*found) if found else None


def classes_by_score(view: View, metric: str) -> list[str]:
    """List the positive classes, from the one that the leader handles worst."""
    values = {name: view.result.lookup.value(view.runs[0], metric, name) for name in view.result.positives}
    return sorted(values, key=lambda name: (values[name] is None, values[name]))


def by_class(view: View, classes: Sequence[str], metric: str) -> list[Cell]:
    """Give the leader's cell for each class, all with the same digits.

    Verdicts are left out: they are not corrected for the number of classes, so a long list would show false ones.
    """
    cells = [view.cell(view.runs[0], metric, name) for name in classes]
    places = median_high(cell.places or 0 for cell in cells)
    return [replace(cell, places=places, comparison=None) for cell in cells]


def other_classes(view: View) -> Iterator[tuple[str, list[list[tuple[str, str, str | None]]]]]:
    """Yield each class without a view of its own, with the value, interval and verdict per run and metric."""
    result = view.result
    for name in result.positives[len(result.featured) :]:
        columns = [make_cells(result, view.drawn, metric, name) for metric in brief_metrics(result)]
        rows = zip(*columns, strict=True)
        yield name, [[(cell.text, cell.interval, cell.verdict) for cell in row] for row in rows]


def brief_metrics(result: Result) -> Sequence[str]:
    return [metric for metric in result.appearance.leaderboard if result.lookup.info[metric].per_class] or CLASS_METRICS


class Adoption(NamedTuple):
    """Config that tries a threshold, in the two parts that stand around the number."""

    before: str
    after: str
    is_entry: bool
    """Whether it is one line for `runs`. For a frame, or a path that is not shown, it is only the keys to add."""


def adoption(view: View, curve: Curve) -> Adoption:
    result = view.result
    run = view.infos[curve.run or ""]
    entry = {} if run.entry is None else dict(result.config["runs"][run.entry])
    if entry.keys() & {"each", "folders"}:
        has_one_file = run.input and not run.repeats and not result.config.get("test_sets")
        entry["predictions"] = run.input.name if run.input and has_one_file else None
    if entry.keys() & {"run_per_value", "run_per_column"}:  # a copy would tune every run in the file
        entry = {}
    keys: dict[str, Any] = {"score_class": curve.score_class, "threshold": _NUMBER}
    if view.traits.classes_overlap:
        keys = {"thresholds": (entry.get("thresholds") or {}) | {curve.score_class: _NUMBER}}
    source = str(entry.get("predictions") or entry.get("repeats") or "…")
    if is_entry := "…" not in source and "(a data frame)" not in source:
        keys = (
            {"name": f"{run.name}, tuned"}
            | {key: value for key, value in entry.items() if key not in _NOT_COPIED}
            | keys
        )
    text = yaml.safe_dump(keys, default_flow_style=is_entry, sort_keys=False, allow_unicode=True, width=math.inf)
    before, _, after = text.strip().rpartition(_NUMBER)
    return Adoption(f"- {before}" if is_entry else before, after, is_entry)
