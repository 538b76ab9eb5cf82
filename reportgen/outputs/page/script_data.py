"""What the page's switch, charts and explorer draw from. templates/scripts/types.d.ts declares the same shapes."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from markupsafe import Markup

from reportgen.common.wording import as_yaml
from reportgen.outputs.page import per_class
from reportgen.outputs.page.models.charts import difference_point
from reportgen.outputs.page.view import MOST_LISTED, View
from reportgen.result.analyses import AnyAnalysis, Confusion, Curve

_MOST_LOGGED = 40
"""Logged numbers that stand beside the metrics when two runs are set side by side."""


def describe_report(view: View) -> dict[str, Any]:
    """Give what the reader's choice of runs needs, and is the same for every positive class."""
    listed = set(view.runs[:MOST_LISTED]) | view.choosable if view.choosable else set()
    confusions = view.find(Confusion, whole=True) if len(view.result.test_set.classes) > 2 else []
    return {
        "params": {run.name: run.flat_params for run in view.result.runs if run.name in listed and run.params},
        "matrices": {
            matrix.run: matrix.cells for matrix in confusions if matrix.cells and matrix.run in view.choosable
        },
        "spare": [
            analysis
            for analysis in view.result.analyses
            if analysis.charted
            and analysis.positive is None
            and analysis.run in view.choosable
            and analysis.run not in view.colours
        ],
    }


def describe_view(view: View, blocks: Mapping[str, Markup]) -> dict[str, Any]:
    """Give the view as plain data, with the HTML of the blocks that differ between positive classes."""
    metrics = _metrics_to_compare(view)
    return {
        "positive": view.positive,
        "mirror": _find_mirror(view),
        "key": view.positive and as_yaml(view.positive),
        "blocks": {name: str(html) for name, html in blocks.items()},
        "measures": [_describe_measure(view, metric) for metric in metrics],
        "runs": list(_describe_runs(view, metrics)),
        "colours": list(view.colours.items()),
        "analyses": [*_list_charted_analyses(view), *_list_trends(view)],
    }


def _metrics_to_compare(view: View) -> list[str]:
    """List the leaderboard's metrics first. A lone run or two have nothing to choose."""
    glossary = view.result.glossary
    logged = [info.name for info in glossary if info.is_logged][:_MOST_LOGGED]
    measured = [info.name for info in glossary if not info.is_logged]
    return list(dict.fromkeys([*view.board.metrics, *measured, *logged])) if view.choosable else []


def _describe_measure(view: View, metric: str) -> dict[str, Any]:
    lookup = view.result.lookup
    info = lookup.info[metric]
    label = lookup.label(metric, view.positive, start=True) + (f" ({info.unit})" if info.unit else "")
    places = None if info.is_logged else view.cells(view.drawn, metric)[0].places
    return {"name": metric, "label": label, "term": lookup.label(metric, view.positive), "places": places}


def _describe_runs(view: View, metrics: Sequence[str]) -> Iterator[dict[str, Any]]:
    curves = {curve.run: curve for curve in view.analyses("curve") if isinstance(curve, Curve)}
    with_predictions = {run.name for run in view.result.runs if run.input}
    lines = {line.run: line for line in view.listed}
    standing = view.standing
    grid = dict(zip(standing.order, standing.grid, strict=True)) if standing else {}
    rivals = [run for run in grid if run in view.choosable]
    columns = [place for place, run in enumerate(grid) if run in view.choosable]
    for place, run in enumerate(view.runs):
        if run not in lines and run not in view.drawn and run not in with_predictions:
            continue
        is_choosable = run in view.choosable
        cell = lines[run].cells[0] if is_choosable and run in lines else None
        yield {
            "name": run,
            "place": place,
            "colour": view.colours.get(run, 0),
            "drawn": run in view.drawn,
            "choosable": is_choosable,
            "counts": per_class.counts_of(view, run),
            "adoption": per_class.adoption(view, curves[run]) if run in curves else None,
            "figures": [
                view.value(run, metric) for metric in (metrics if is_choosable else metrics[: len(view.board.metrics)])
            ],
            "rival": rivals.index(run) if run in rivals else None,
            "outcomes": "".join(grid[run][column][0] for column in columns) if run in rivals else "",
            "difference": difference_point(run, run, cell) if cell and cell.verdict else None,
        }


def _find_mirror(view: View) -> str | None:
    """Name the class whose misses are this one's false alarms, if there is one."""
    classes = [info.name for info in view.result.test_set.classes]
    if len(classes) != 2 or view.traits.classes_overlap:
        return None
    return classes[1] if classes[0] == view.positive else classes[0]


def _list_charted_analyses(view: View) -> Iterator[AnyAnalysis]:
    """The explorer searches every run's curve. What is of no class stands in `spare` for the runs that are not drawn."""
    for kind in dict.fromkeys(analysis.kind for analysis in view.result.analyses if analysis.charted):
        for analysis in view.analyses(kind, whole=True):
            if analysis.run in view.drawn:
                yield analysis
        for analysis in view.analyses(kind) if view.positive is not None else ():
            if kind == "curve" or analysis.run in view.drawn or analysis.run in view.choosable:
                yield analysis


def _list_trends(view: View) -> Iterator[dict[str, Any]]:
    """Give each run's figures over earlier builds, in the form of an analysis."""
    history = view.result.history
    if history is None or len(history.dates) < 2:
        return
    scope = view.result.lookup.scope(history.metric, view.positive)
    by_metric = {history.metric: [trend for trend in history.trends if trend.positive == scope], **history.logged}
    for metric, trends in by_metric.items():
        for trend in trends:
            if trend.run in view.drawn or trend.run in view.choosable:
                yield {"kind": "history", "metric": metric, **trend.model_dump(exclude={"reference"})}
