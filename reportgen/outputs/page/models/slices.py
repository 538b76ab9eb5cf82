"""A panel for each metric that the reader can see by slice."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from reportgen.common.wording import amount, counted
from reportgen.outputs.leaderboard import Cell
from reportgen.outputs.page.models.charts import Chart, difference_point
from reportgen.outputs.page.slices import in_order, is_small, lacks_positives
from reportgen.outputs.page.view import View
from reportgen.result import SliceInfo

_MOST_CELLS = 6000
_MOST_CHARTED = 14
_MOST_POINTS_FOR_TICKS = 1000


class SliceScore(NamedTuple):
    info: SliceInfo
    run: str
    cell: Cell
    gain: float
    """Over the baseline, on a scale where more is better."""


class Column(NamedTuple):
    name: str
    slices: list[SliceInfo]
    counts_positives: bool


@dataclass(frozen=True)
class Panel:
    view: View
    metric: str
    columns: list[Column]
    follows_ticks: bool

    @cached_property
    def label(self) -> str:
        return self.view.result.lookup.label(self.metric, self.view.positive)

    @cached_property
    def scores(self) -> list[SliceScore]:
        """Every comparison in a slice: the clearly worse first, then by how bad. A sweep has no true baseline."""
        view = self.view
        if view.result.is_sweep:
            return []
        merit = view.result.lookup.info[self.metric].merit
        scores = []
        for info in view.result.test_set.slices:
            cells = dict(zip(view.runs, view.cells(view.runs, self.metric, info.slice), strict=True))
            baseline = merit(cells[view.result.baseline].row.value or 0.0)
            for run, cell in cells.items():
                if cell.verdict and not lacks_positives(view, info, cell):
                    scores.append(SliceScore(info, run, cell, merit(cell.row.value or 0.0) - baseline))
        return sorted(scores, key=lambda score: (score.cell.verdict != "worse", score.gain))

    @cached_property
    def hidden_losses(self) -> list[SliceScore]:
        losses = [score for score in self.scores if score.cell.verdict == "worse"]
        return [loss for loss in losses if self.view.cell(loss.run, self.metric).verdict != "worse"]

    @cached_property
    def runs(self) -> list[str]:
        """The runs that charts show, and any that a finding, a failed gate or a hidden loss names for a slice."""
        result = self.view.result
        shown = {finding.run for finding in result.findings if finding.code == "slice-regression"}
        shown.update(gate.run for gate in result.gates if gate.slice and not gate.passed)
        shown.update(loss.run for loss in self.hidden_losses)
        return [run for run in self.view.runs if run in self.view.drawn or run in shown]

    @cached_property
    def chart(self) -> Chart | None:
        """The slices of the run with the worst hidden loss, or else of the baseline's best rival."""
        if not self.scores:
            return None
        rival = next(run for run in self.view.runs if run != self.view.result.baseline)
        run = (self.hidden_losses or [score for score in self.scores if score.run == rival] or self.scores)[0].run
        return self._chart_of(run)

    @property
    def ticked_charts(self) -> dict[str, Chart]:
        """By run, the chart for when the reader ticks it."""
        compared = {score.run for score in self.scores} if self.follows_ticks else set()
        return {run: self._chart_of(run) for run in self.view.runs if run in compared and run in self.view.choosable}

    def _chart_of(self, run: str) -> Chart:
        scores = [score for score in self.scores if score.run == run]
        title = f"No slice shows “{run}” clearly behind the baseline"
        if losses := sum(score.cell.verdict == "worse" for score in scores):
            title = f"“{run}” is clearly worse than the baseline in {counted(losses, 'slice')}"
        undated = [score for score in scores[:_MOST_CHARTED] if not score.info.date]
        dated = sorted((score for score in scores[:_MOST_CHARTED] if score.info.date), key=_by_date)
        order = "by date" if dated else "from its losses to its gains"
        if dated and undated:
            order = "from its losses to its gains, and then by date"
        note = f"Difference in {self.label}, {order}, each with its own 95% interval."
        if len(scores) > _MOST_CHARTED:
            note += f" Shown: the {_MOST_CHARTED} of {amount(len(scores))} where it gains least."
        points = [difference_point(str(score.info.slice), run, score.cell) for score in (*undated, *dated)]
        return Chart("differences", title, note, points)

    @cached_property
    def weakest(self) -> SliceScore | None:
        """The slice in which the first run does worst, of those with enough cases, if that is worse than overall."""
        view = self.view
        run = view.runs[0]
        metric = view.result.lookup.info[self.metric]
        overall = view.value(run, self.metric)
        if overall is None or metric.better is None:
            return None
        scores = []
        for info in view.result.test_set.slices:
            cell = view.cells([run], self.metric, info.slice)[0]
            if cell.row.value is not None and not self.is_small(info):
                scores.append(SliceScore(info, run, cell, metric.merit(cell.row.value) - metric.merit(overall)))
        weakest = min(scores, key=lambda score: score.gain, default=None)
        is_worse = weakest and weakest.gain < 0 and weakest.cell.text != view.cell(run, self.metric).text
        return weakest if is_worse else None

    @property
    def has_small_slices(self) -> bool:
        return any(map(self.is_small, self.view.result.test_set.slices))

    def is_small(self, info: SliceInfo) -> bool:
        return is_small(self.view, info, self.metric)

    def cells(self, runs: Sequence[str], info: SliceInfo) -> list[Cell | None]:
        """Give each run's cell, or None where the slice has nothing to find."""
        cells = self.view.cells(runs, self.metric, info.slice)
        return [None if lacks_positives(self.view, info, cell) else cell for cell in cells]

    def baseline_text(self, info: SliceInfo) -> str:
        return self.view.cells([self.view.result.baseline], self.metric, info.slice)[0].text


def _by_date(score: SliceScore) -> tuple[str, str, str]:
    return score.info.slice.column, score.info.date or "", score.info.slice.value


def describe(view: View, static: bool) -> list[Panel]:
    """Give a panel for the leaderboard's metrics and those that the config names, as far as the page's size allows."""
    result = view.result
    slices = result.test_set.slices
    columns = []
    for name in dict.fromkeys(info.slice.column for info in slices):
        infos = in_order([info for info in slices if info.slice.column == name])
        columns.append(Column(name, infos, view.positive in infos[0].positives))
    asked = [entry["name"] for entry in result.config.get("metrics") or ()]
    gated = [gate.metric for gate in result.gates if gate.slice]
    metrics = [
        name for name in dict.fromkeys([*view.board.metrics, *asked, *gated]) if not result.lookup.info[name].is_logged
    ]
    cells_per_metric = len(slices) * len(view.drawn) * len(result.verdicts)
    most = 1 if static else max(_MOST_CELLS // cells_per_metric, 1)
    points_per_metric = min(len(slices), _MOST_CHARTED) * len(view.choosable)
    following = 0 if static or not view.choosable else max(_MOST_POINTS_FOR_TICKS // points_per_metric, 1)
    return [Panel(view, metric, columns, place < following) for place, metric in enumerate(metrics[:most])]
