"""The report with its charts drawn and no script, and the same as a PDF."""

import json
import re
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup
from pydantic_core import to_jsonable_python

from reportgen.outputs.page import assets
from reportgen.outputs.page.environment import environment
from reportgen.outputs.page.render import Body, abridge, render_body
from reportgen.outputs.page.task_folders import chart_modules
from reportgen.outputs.page.view import View
from reportgen.outputs.sending import browser
from reportgen.result import Result

_EMPTY_PLOT = '<div class="plot"></div>'
_CHART_DATA = re.compile(r"""(?<=<figure class="chart)([^"]*")\s+data-chart=[^>]*""")
_SETS_IN_FULL = 4


def static_page(result: Result) -> str:
    """Make the page for the first positive class. A few test sets follow in full, and more in brief."""
    view = View.all_of(result)[0]
    set_names = [test_set.name for test_set in result.test_sets]
    brief = len(set_names) > _SETS_IN_FULL
    bodies = [render_body([view], set_names, static=True)]
    for name in set_names:
        report = abridge(result.of_set(name), view.positive) if brief else result.of_set(name)
        views = View.all_of(report, view.colours)
        of_same_class = [of_set for of_set in views if of_set.positive == view.positive] or views
        bodies.append(render_body(of_same_class[:1], set_names, name, brief, static=True))
    charts = iter(_draw_charts(result, bodies))
    filled = [_insert_charts(body.html, charts) for body in bodies]
    template = environment().get_template("sending/static.html")
    return template.render(result=result, bodies=filled, style=bodies[0].style, styles=assets.styles())


def pdf(result: Result, page: str) -> bytes:
    """Print the static page. It is dated as the build is, so that a rerun gives the same bytes."""
    script = assets.script("sending/print.js")
    page = page.replace("default-src 'none'", assets.policy_allowing(assets.digest_of(script)), 1)
    printed = browser.print_to_pdf(page.replace("</body>", f"<script>{script}</script></body>"))
    return re.sub(rb"(?<=Date \(D:)\d{14}", result.built.strftime("%Y%m%d%H%M%S").encode(), printed)


def _insert_charts(html: str, charts: Iterator[str]) -> Markup:
    """Put the next chart into each empty plot, and drop the data that it was drawn from."""
    html = re.sub(_EMPTY_PLOT, lambda _: f'<div class="plot">{next(charts)}</div>', html)
    return Markup(_CHART_DATA.sub(r"\1", html))


def _draw_charts(result: Result, bodies: Sequence[Body]) -> list[str]:
    """Have a browser draw each chart of the bodies in turn, as SVG."""
    from plotly.offline import get_plotlyjs

    expected = sum(body.html.count(_EMPTY_PLOT) for body in bodies)
    if not expected:
        return []
    scripts = [Markup(get_plotlyjs()), assets.script("sending/draw.js", chart_modules(result))]
    template = environment().get_template("sending/drawing.html")
    page = template.render(
        bodies=[Markup(body.html) for body in bodies],
        views=htmlsafe_json_dumps(to_jsonable_python([body.data["views"][0] for body in bodies])),
        styles=assets.styles(),
        scripts=scripts,
        policy=assets.policy_allowing(*map(assets.digest_of, scripts)),
    )
    attribute = re.search(r'<body data-charts="([^"]*)"', browser.run_scripts(page))
    charts: list[str] = json.loads(unquote(attribute[1])) if attribute else []
    if len(charts) != expected:
        raise browser.BrowserError(
            "The browser could not draw the charts.\nOpen report.html, and look for a script's error in its console."
        )
    return charts
