"""What the page's switch, charts and explorer draw from. templates/scripts/types.d.ts declares the same shapes."""

from collections.abc import Mapping
from typing import Any

from markupsafe import Markup

from reportgen.common.wording import as_yaml
from reportgen.outputs.page import per_class
from reportgen.outputs.page.view import View
from reportgen.result.analyses import AnyAnalysis, Curve


def describe_view(view: View, blocks: Mapping[str, Markup]) -> dict[str, Any]:
    """Give the view as plain data, with the HTML of the blocks that differ between positive classes."""
    curves = {curve.run: curve for curve in view.analyses("curve") if isinstance(curve, Curve)}
    with_predictions = {run.name for run in view.result.runs if run.input}
    return {
        "positive": view.positive,
        "mirror": _find_mirror(view),
        "key": view.positive and as_yaml(view.positive),
        "blocks": {name: str(html) for name, html in blocks.items()},
        "runs": [
            {
                "name": run,
                "colour": view.colours.get(run, 0),
                "drawn": run in view.drawn,
                "counts": per_class.counts_of(view, run),
                "adoption": per_class.adoption(view, curves[run]) if run in curves else None,
            }
            for run in view.runs
            if run in view.drawn or run in with_predictions
        ],
        "colours": list(view.colours.items()),
        "analyses": _list_charted_analyses(view),
    }


def _find_mirror(view: View) -> str | None:
    """Name the class whose misses are this one's false alarms, if there is one."""
    classes = [info.name for info in view.result.test_set.classes]
    if len(classes) != 2 or view.traits.classes_overlap:
        return None
    return classes[1] if classes[0] == view.positive else classes[0]


def _list_charted_analyses(view: View) -> list[AnyAnalysis]:
    analyses = []
    for kind in dict.fromkeys(analysis.kind for analysis in view.result.analyses if analysis.charted):
        analyses += view.analyses(kind)
        if view.positive is not None:
            analyses += view.analyses(kind, whole=True)
    # The explorer searches every run's curve, drawn or not.
    return [analysis for analysis in analyses if analysis.kind == "curve" or analysis.run in view.drawn]
