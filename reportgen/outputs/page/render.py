"""Putting the page together.

The first positive class's blocks stand in the page as plain HTML, so it reads without scripts. Every class's
blocks are also packed into it, and the switch swaps them in: no number is formatted twice in two languages.
"""

from typing import Any

import yaml
from markupsafe import Markup
from pydantic_core import to_json

from reportgen.outputs import gates
from reportgen.outputs.findings import merged
from reportgen.outputs.page import assets, experiment, history, per_class, sections, slices
from reportgen.outputs.page.environment import environment
from reportgen.outputs.page.user_templates import overrides
from reportgen.outputs.page.view import View
from reportgen.result import Result

_SAME_FOR_EVERY_CLASS = ("style", "header", "provenance", "footer")
_FRAME = ("style", "header", "verdict", "terms", "footer")


def render(result: Result) -> str:
    env, override, views = environment(), overrides(result), View.all_of(result)
    names, folders = [*_FRAME, *result.appearance.sections], [result.task, "sections"]
    if result.positives:
        names.append("flip")
        folders.insert(1, "per_class")
    config = yaml.safe_dump(result.config, sort_keys=False, allow_unicode=True, default_flow_style=None, width=90)
    shared = {"result": result, "config": config, "sections": sections, "per_class": per_class, "slices": slices}
    shared |= {"gates": gates, "history_title": history.title, "experiment": experiment, "merged": merged}

    def block(name: str, view: View) -> Markup:
        template = env.select_template([f"{folder}/{name}.html" for folder in folders])
        return override(name, Markup(template.render(shared, view=view).strip()), view.verdict)

    fixed = {name: block(name, views[0]) for name in names if name in _SAME_FOR_EVERY_CLASS}
    changing = [{name: block(name, view) for name in names if name not in fixed} for view in views]
    data = {"views": list(map(_script_data, views, changing)), "others": list(per_class.other_classes(views[0]))}
    return env.get_template("report.html").render(
        shared,
        view=views[0],
        blocks=fixed | changing[0],
        data=assets.packed(to_json(data)),
        styles=assets.styles(),
        script=assets.script(),
        policy=assets.policy(),
        plotly=assets.prepare().result().text,
    )


def _script_data(view: View, blocks: dict[str, Markup]) -> dict[str, Any]:
    """What the switch, the charts and the explorer draw from."""
    charted = dict.fromkeys(analysis.kind for analysis in view.result.analyses if analysis.charted)
    scopes = [False] if view.positive is None else [False, True]  # this class's own, then those of no class
    return {
        "positive": view.positive,
        "blocks": {name: str(html) for name, html in blocks.items()},
        "runs": [
            {
                "name": run,
                "colour": view.colours.get(run, 0),
                "drawn": run in view.drawn,
                "counts": per_class.counts(view, run),
            }
            for run in view.runs
        ],
        "analyses": [
            analysis
            for kind in charted
            for whole in scopes
            for analysis in view.analyses(kind, whole)
            if kind != "learning_curve" or analysis.run in view.drawn
        ],
    }
