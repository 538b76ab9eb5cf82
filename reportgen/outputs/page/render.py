"""Putting the page together.

The first positive class's blocks stand in the page as plain HTML, so it reads without scripts. Every class's
blocks are also packed into it, and the switch swaps them in: no number is formatted twice in two languages.
"""

from typing import Any

import yaml
from markupsafe import Markup
from pydantic_core import to_json

from reportgen.outputs.page import assets, f1_guide, tables
from reportgen.outputs.page.environment import environment
from reportgen.outputs.page.user_templates import overrides
from reportgen.outputs.page.view import View
from reportgen.result import Result

_SAME_FOR_EVERY_CLASS = ("style", "header", "provenance", "footer")
_FRAME = ("style", "header", "verdict", "flip", "terms", "footer")


def render(result: Result) -> str:
    env, override, views = environment(), overrides(result), View.all_of(result)
    names = [*_FRAME, *result.appearance.sections]
    shared: dict[str, Any] = {
        "result": result,
        "tables": tables,
        "f1_guide": f1_guide,
        "config": _as_yaml(result.config),
    }

    def block(name: str, view: View) -> Markup:
        template = env.select_template([f"{result.task}/{name}.html", f"sections/{name}.html"])
        return override(name, Markup(template.render(shared, view=view).strip()), view.verdict)

    fixed = {name: block(name, views[0]) for name in names if name in _SAME_FOR_EVERY_CLASS}
    changing = [{name: block(name, view) for name in names if name not in fixed} for view in views]
    data = {
        "views": [
            {"positive": view.positive, "blocks": {name: str(html) for name, html in blocks.items()}, **view.data()}
            for view, blocks in zip(views, changing, strict=True)
        ],
        "others": list(tables.other_classes(views[0])),
    }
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


def _as_yaml(config: dict[str, Any]) -> str:
    return yaml.safe_dump(config, sort_keys=False, allow_unicode=True, default_flow_style=None, width=90)
