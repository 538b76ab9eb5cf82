"""The leaderboard, the figures beneath it, and the table of every metric."""

from collections.abc import Sequence
from typing import NamedTuple

from reportgen.common.wording import amount, counted
from reportgen.outputs.leaderboard import Cell, Line, preferred_metric
from reportgen.outputs.page import claims
from reportgen.outputs.page.models.bars import Bar, place_bars
from reportgen.outputs.page.models.charts import Chart, difference_point
from reportgen.outputs.page.models.parameters import list_differing
from reportgen.outputs.page.models.phrases import agree
from reportgen.outputs.page.view import View
from reportgen.outputs.run_facts import describe_facts
from reportgen.result import MetricInfo, Outcome

_MOST_PAIRED = 8
_MOST_LOGGED_CELLS = 2000


class Row(NamedTuple):
    line: Line
    place: int | None
    """Its rank, from 0; None for a trivial model."""
    bar: Bar | None
    params: list[tuple[str, str]]
    facts: str
    """Its date, author and tags."""
    lacks_predictions: bool
    """Whether it kept none, where others did."""
    spread: str
    without_luck: str
    is_folded: bool
    follows_a_gap: bool
    """Whether runs are folded away just above it, so that its rank needs saying."""


class Section(NamedTuple):
    runs: list[Row]
    trivial: list[Row]
    has_bars: bool
    other_metrics: list[MetricInfo]
    class_metric: str | None
    """The label of a column that is about one class, if the primary metric is not."""
    evidence: str
    preferred: str | None

    def column_class(self, metric: str) -> str:
        """A phone hides the extra columns, but keeps the number that a pick rests on."""
        return "" if metric == self.preferred else "extra"


class Pairs(NamedTuple):
    title: str
    outcomes: dict[str, dict[str, Outcome | None]]


class EveryMetric(NamedTuple):
    metrics: list[str]
    logged: int
    most_logged: int


def describe(view: View, static: bool) -> Section:
    result = view.result
    lines = view.listed
    bars = place_bars(lines)
    params = list_differing(result, {line.run for line in lines})
    infos = {run.name: run for run in result.runs}
    has_predictions = result.has_predictions
    unfolded = _list_unfolded(view)
    after_gaps = view.board.skipped_above([line for line in lines if line.run in unfolded])
    places = {run: place for place, run in enumerate(view.runs)}
    rows = []
    for line, bar in zip(lines, bars, strict=True):
        if static and line.run not in unfolded:
            continue
        is_spare = line.role == "trivial" and result.is_sweep and bool(result.effects) and line is not lines[-1]
        rows.append(
            Row(
                line=line,
                place=places.get(line.run),
                bar=bar,
                params=params.get(line.run, []),
                facts=describe_facts(infos[line.run], with_commit=False) if line.run in infos else "",
                lacks_predictions=has_predictions and line.run in infos and infos[line.run].input is None,
                spread=line.spread.replace(" to ", "\u00a0to\u00a0"),
                without_luck=_write_without_luck(view) if line is lines[0] else "",
                is_folded=line.run not in unfolded or is_spare,
                follows_a_gap=line.run in after_gaps,
            )
        )
    primary, *others = (result.lookup.info[metric] for metric in view.board.metrics)
    of_one_class = [info.name for info in others if info.per_class]
    test_sets = "these test sets" if result.test_sets else "this test set"
    return Section(
        runs=[row for row in rows if row.line.role != "trivial"],
        trivial=[row for row in rows if row.line.role == "trivial"],
        has_bars=any(bars),
        other_metrics=others,
        class_metric=result.lookup.label(of_one_class[0]) if of_one_class and not primary.per_class else None,
        evidence=f"these trainings and {test_sets}" if result.repeats else test_sets,
        preferred=preferred_metric(result),
    )


def chart_differences(view: View) -> Chart:
    lines = view.board.lines
    unfolded = _list_unfolded(view)
    points = [
        difference_point(line.run, line.run, line.cells[0])
        for line in lines
        if line.cells[0].verdict and line.run in unfolded
    ]
    outcomes = claims.count_outcomes([line.cells[0].verdict for line in lines])
    title = "No run is clearly better than the baseline"
    if outcomes.better > 1:
        title = f"{counted(outcomes.better, 'run')} are clearly better than the baseline"
    elif outcomes.better:
        (better,) = (line.run for line in lines if line.cells[0].verdict == "better")
        title = f"{'Only ' if sum(outcomes) > 1 else ''}“{better}” is clearly better than the baseline"
    if outcomes.worse:
        title += f", and {outcomes.worse} {agree(outcomes.worse, 'is', 'are')} clearly worse"
    note = f"Difference in {view.primary_label}, with its 95% interval"
    if view.result.lookup.info[view.result.primary_metric].better == "lower":
        note += "; left of zero is better"
    if len(points) > 1:
        note += ". Among several runs, a line can miss zero and still be unclear."
    else:
        note += ". A line that crosses zero could be chance."
    if sum(outcomes) > len(points):
        note += f" Shown by default: {len(points)} of {amount(sum(outcomes))}."
    return Chart("runDifferences", title, note, points, f"Difference in {view.primary_label} from “{view.reference}”")


def compare_pairs(view: View) -> Pairs | None:
    """Say who beats whom, if there are more than two runs."""
    standing = view.standing
    if standing is None or len(standing.order) <= 2:
        return None
    kept = {line.run for line in view.board.abridged(_MOST_PAIRED)}
    places = {run: place for place, run in enumerate(standing.order) if run in kept}
    rivals = len(standing.order) - 1
    beaten = claims.count_outcomes(standing.grid[0]).better
    whom = "all the others" if beaten == rivals else f"{beaten or 'none'} of the other {rivals}"
    return Pairs(
        f"“{next(iter(places))}” clearly beats {whom}",
        {run: {other: standing.grid[places[run]][places[other]] for other in places} for run in places},
    )


def list_every_metric(view: View) -> EveryMetric:
    computed = [info.name for info in view.result.glossary if not info.is_logged]
    logged = [info.name for info in view.result.glossary if info.is_logged]
    most_logged = _MOST_LOGGED_CELLS // len(view.detailed)
    return EveryMetric(computed + logged[:most_logged], len(logged), most_logged)


def join_reasons(cells: Sequence[Cell]) -> str:
    """Say why any of the cells are undefined."""
    return ", or ".join(dict.fromkeys(cell.row.reason for cell in cells if cell.row.reason))


def _list_unfolded(view: View) -> list[str]:
    most = 5 if view.result.is_sweep and view.result.effects else 10
    return [line.run for line in view.board.abridged(most)]


def _write_without_luck(view: View) -> str:
    """Write the leader's figure on rows that had no say in choosing it, if that reads differently."""
    if view.standing is None or view.standing.honest is None:
        return ""
    cell = view.board.lines[0].cells[0]
    honest = cell.shown(view.standing.honest)
    return "" if honest == cell.text else honest
