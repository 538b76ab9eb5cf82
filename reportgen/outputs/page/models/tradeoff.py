"""Quality against each logged number that differs between the runs."""

import re
from typing import NamedTuple

from reportgen.outputs.leaderboard import preferred_metric
from reportgen.outputs.page.models.charts import Chart
from reportgen.outputs.page.models.parameters import MOST_CHARTS, describe_axis
from reportgen.outputs.page.models.phrases import describe_thinning, who
from reportgen.outputs.page.view import View
from reportgen.result import MetricInfo, Result
from reportgen.result.analyses import LearningCurve
from reportgen.result.rows import LOGGED

_WHERE_MEASURED = re.compile(r"^((train|val|valid|validation|eval|dev|test|best|mean)[_./-])+")


class Section(NamedTuple):
    leading: Chart
    others: list[Chart]
    left_out: int


def describe(view: View) -> Section | None:
    measure = view.result.lookup.info[view.result.primary_metric]
    if (len(view.runs) <= 2 and not view.verdict.recommended) or not measure.better:
        return None
    quality = {run: value for run in view.runs if (value := view.value(run, measure.name)) is not None}
    charts = [chart for cost in _list_costs(view.result) if (chart := _chart_against(view, quality, cost))]
    return Section(charts[0], charts[1:MOST_CHARTS], len(charts[MOST_CHARTS:])) if charts else None


def _list_costs(result: Result) -> list[MetricInfo]:
    """List what quality can be set against. That of `prefer` comes first, and losses last."""
    prefer = result.config.get("prefer") or {}
    preferred = preferred_metric(result)
    with_curves = {analysis.metric for analysis in result.analyses if isinstance(analysis, LearningCurve)}
    costs = []
    for info in result.glossary:
        if info.name == result.primary_metric:
            continue
        if info.name == preferred:
            costs.append(info.model_copy(update={"better": "lower" if prefer.get("lowest") else "higher"}))
        elif info.is_logged and _measure_in(info.name) != _measure_in(result.primary_metric):
            costs.append(info)
    return sorted(costs, key=lambda info: (info.name != preferred, info.name in with_curves, not info.better))


def _measure_in(name: str) -> str:
    """Give "accuracy" for logged.val_accuracy, which is the same measure on other rows, and no cost of it."""
    return _WHERE_MEASURED.sub("", name.removeprefix(LOGGED).lower())


def _chart_against(view: View, quality: dict[str, float], cost: MetricInfo) -> Chart | None:
    measure = view.result.lookup.info[view.result.primary_metric]
    costs = {run: value for run in quality if (value := view.value(run, cost.name)) is not None}
    if len(set(costs.values())) < 2:
        return None
    label = view.result.lookup.label(cost.name, view.positive)
    front = []
    title = f"The runs’ {view.primary_label} against their {label}"
    note = f"Nothing says whether more {label} is better."
    if cost.better:
        front = _find_front({run: (measure.merit_for_ranking(quality[run]), cost.merit(costs[run])) for run in costs})
        title = f"{who(front, 'is', 'are')} unbeaten on {view.primary_label} and {label} together"
        note = f"The line joins the runs that no other beats on both; for {label}, {cost.better_side} is better."
    plotted = {*view.plotted(list(costs)), *front, view.verdict.recommended}
    note = f"{note} {describe_thinning(len(plotted & costs.keys()), len(costs))}".strip()
    costs = {run: value for run, value in costs.items() if run in plotted}
    axis = describe_axis(f"{label} ({cost.unit})" if cost.unit else label, list(costs.values()))
    points = {
        "y": [quality[run] for run in costs],
        "runs": list(costs),
        "front": front,
        "pick": view.verdict.recommended,
        "measure": view.primary_label,
    }
    return Chart("tradeoff", title, note, axis | points)


def _find_front(merits: dict[str, tuple[float, float]]) -> list[str]:
    """Find the Pareto front, given each run's merit in quality and in cost. The best in quality comes first."""
    front: list[str] = []
    for run in sorted(merits, key=merits.__getitem__, reverse=True):
        if not front or merits[run][1] > merits[front[-1]][1] or merits[run] == merits[front[-1]]:
            front.append(run)
    return front
