"""The learning curves that the runs logged, losses first."""

from collections.abc import Sequence
from typing import NamedTuple

from reportgen.outputs.page.models.charts import Chart
from reportgen.outputs.page.models.parameters import MOST_CHARTS
from reportgen.outputs.page.view import View
from reportgen.result.analyses import LearningCurve


class Section(NamedTuple):
    charts: list[Chart]
    left_out: int


def describe(view: View) -> Section:
    curves = view.find_drawn(LearningCurve, whole=True)
    of_others = [curve for curve in view.find(LearningCurve, whole=True) if curve.run in view.choosable]
    metrics = sorted(
        dict.fromkeys(curve.metric for curve in (*curves, *of_others)), key=lambda name: "loss" not in name.lower()
    )
    charts = []
    for metric in metrics[:MOST_CHARTS]:
        of_metric = [curve for curve in curves if curve.metric == metric]
        title = _write_title(view, metric, [curve.run or "" for curve in of_metric])
        note = "A band spans a run’s trainings." if any(curve.low for curve in of_metric) else ""
        label = view.result.lookup.label(metric)
        charts.append(Chart("learning", title, note, {"metric": metric, "label": label}, f"How {label} moved"))
    return Section(charts, len(metrics) - len(charts))


def _write_title(view: View, metric: str, runs: Sequence[str]) -> str:
    lookup = view.result.lookup
    label = lookup.label(metric)
    ranked = lookup.ranked(runs, metric) if lookup.info[metric].better else []
    if not ranked:
        return f"How {label} moved"
    ends = [view.cell(run, metric).text for run in ranked[:2]]
    if len(set(ends)) < 2:
        return f"The {label} of “{ranked[0]}” ends at {ends[0]}"
    extreme = "lowest" if lookup.info[metric].better == "lower" else "highest"
    return f"Of these, “{ranked[0]}” ends with the {extreme} {label}: {ends[0]}"
