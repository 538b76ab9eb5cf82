"""Putting the page together.

The first positive class's blocks stand in the page as plain HTML, so it reads without scripts. Every class's
blocks are also packed into it, and the switch swaps them in: no number is formatted twice in two languages.
Each of several test sets has a body of its own, packed and swapped in the same way.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from jinja2 import Template, TemplatesNotFound, TemplateSyntaxError
from markupsafe import Markup
from pydantic_core import to_json

from reportgen.errors import InputError
from reportgen.outputs.page import assets, models, per_class
from reportgen.outputs.page.environment import environment
from reportgen.outputs.page.script_data import describe_report, describe_view
from reportgen.outputs.page.task_folders import PER_CLASS, chart_modules
from reportgen.outputs.page.user_templates import overrides
from reportgen.outputs.page.view import View
from reportgen.result import Result
from reportgen.result.model import SECTIONS_WITHOUT_ROWS

SETS_BYTES = 2_500_000
"""What the test sets' reports may add to the page. With plotly.js, that keeps it under 5 MB."""
_BRIEF_BYTES = 9_000
"""What a test set's report takes when it is given in brief."""
_SAME_FOR_EVERY_CLASS = ("header", "cases", "provenance", "footer")
_FRAME = ("header", "verdict", "terms", "footer")


class Body(NamedTuple):
    html: str
    data: dict[str, Any]
    """For the scripts."""
    style: Markup


def render(result: Result) -> str:
    """Make report.html."""
    views = View.all_of(result)
    set_names = [test_set.name for test_set in result.test_sets]
    whole = render_body(views, set_names)
    packed_sets = _pack_sets(result, set_names, views[0].colours)
    script = assets.script("scripts/main.js", chart_modules(result))
    plotly = assets.prepare().result()
    template = environment().get_template("report.html")
    return template.render(
        result=result,
        body=Markup(whole.html),
        style=whole.style,
        data=assets.pack(to_json(whole.data | {"sets": set_names, "trend": list(models.trend.every_line(result))})),
        sets=packed_sets,
        styles=assets.styles(),
        script=script,
        policy=assets.policy_allowing(assets.digest_of(script), plotly.digest),
        plotly=plotly.text,
    )


def _pack_sets(result: Result, set_names: Sequence[str], colours: dict[str, int]) -> list[Markup]:
    """Pack each test set's report: in full while there is room, starting with bad news, and then in brief."""

    def pack(name: str, brief: bool) -> Markup:
        report = abridge(result.of_set(name), result.verdicts[0].positive) if brief else result.of_set(name)
        body = render_body(View.all_of(report, colours), set_names, name, brief)
        return assets.pack(to_json(body.data | {"body": body.html}))

    bad_news = "better" if result.is_sweep else "worse"  # a sweep's runs are set against its leader
    failing = {gate.test_set for gate in result.gates if not gate.passed}
    troubled = {outcome.test_set for outcome in result.set_outcomes if outcome.verdict == bad_news}
    packed = {}
    room = SETS_BYTES - _BRIEF_BYTES * len(set_names)
    for name in sorted(set_names, key=lambda name: (name not in failing, name not in troubled)):
        if room > 0:
            packed[name] = pack(name, brief=False)
            room -= len(packed[name]) - _BRIEF_BYTES
        if room <= 0:
            packed[name] = pack(name, brief=True)
    return [packed[name] for name in set_names]


def abridge(result: Result, positive: str | None) -> Result:
    """Keep only the verdict and the leaderboard, for the whole report's `positive` class; or else for the first."""
    verdict = next((verdict for verdict in result.verdicts if verdict.positive == positive), result.verdicts[0])
    classes = [] if verdict.positive is None else [verdict.positive]
    return result.replaced(
        positives=classes,
        featured=classes,
        verdicts=[verdict],
        analyses=[],
        appearance=result.appearance.model_copy(update={"sections": ["leaderboard"], "logo": None}),
    )


def render_body(
    views: Sequence[View],
    set_names: Sequence[str],
    set_name: str | None = None,
    brief: bool = False,
    static: bool = False,
) -> Body:
    """Render the report of the test set `set_name`, or else the whole. A `static` one needs no script."""
    first_view = views[0]
    result = first_view.result
    templates = _find_templates(result)
    override = overrides(result)
    context = {
        "result": result,
        "section_names": [name for name in result.appearance.sections if name in templates],
        "set_names": set_names,
        "set_name": set_name,
        "in_brief": brief,
        "static": static,
        "models": models,
    }

    def render_block(name: str, view: View) -> Markup:
        if name not in (*_FRAME, *SECTIONS_WITHOUT_ROWS, "sets", "style") or name == "guide":
            view = view.measured
        html = Markup(templates[name].render(context, view=view, result=view.result).strip())
        return override(name, html, view.verdict)

    fixed = {name: render_block(name, first_view) for name in templates if name in _SAME_FOR_EVERY_CLASS}
    changing = [name for name in templates if name not in fixed and name != "style"]
    blocks_by_view = [{name: render_block(name, view) for name in changing} for view in views]
    frame = environment().get_template("sending/static-body.html" if static else "body.html")
    return Body(
        html=frame.render(context, view=first_view, blocks=fixed | blocks_by_view[0]),
        data={
            "views": list(map(describe_view, views, blocks_by_view)),
            "others": list(per_class.other_classes(first_view)),
            **describe_report(first_view),
        },
        style=render_block("style", first_view),
    )


def _find_templates(result: Result) -> dict[str, Template]:
    """Find each block's template. A section has none if the package of its task is not installed."""
    names = [*_FRAME, *result.appearance.sections, "style"]
    task_folders = [result.task] if result.has_predictions else []
    if result.positives:
        names.append("flip")
        task_folders.append(PER_CLASS)
    # The mean over test sets has none of a task's analyses, so there the shared sections come first.
    folders = ["sections", *task_folders] if result.test_sets else [*task_folders, "sections"]
    jinja = environment(result.task)
    templates = {}
    for name in names:
        try:
            templates[name] = jinja.select_template([f"{folder}/{name}.html" for folder in folders])
        except TemplatesNotFound:
            continue
        except TemplateSyntaxError as error:  # in another package's
            place = f"{error.filename}, line {error.lineno}"
            raise InputError(f"{place}: this is not a valid template ({error.message}).\nCorrect it.") from error
    return templates
