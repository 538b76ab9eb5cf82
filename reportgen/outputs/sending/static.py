"""The report with its charts drawn and no script, and the same as a PDF."""

import json
import re
from urllib.parse import unquote

from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup
from pydantic_core import to_jsonable_python

from reportgen.outputs.page import assets
from reportgen.outputs.page.environment import environment
from reportgen.outputs.page.render import body, in_brief
from reportgen.outputs.page.view import View
from reportgen.outputs.sending import browser
from reportgen.result import Result

_PLOT = '<div class="plot"></div>'
_SETS_IN_FULL = 4


def static_page(result: Result) -> str:
    """For the first positive class. A few test sets follow in full, and more in brief."""
    view, names = View.all_of(result)[0], [own.name for own in result.test_sets]
    brief, bodies = len(names) > _SETS_IN_FULL, [body([view], names, static=True)]
    for name in names:
        own = in_brief(result.of_set(name)) if brief else result.of_set(name)
        bodies.append(body(View.all_of(own, view.colours)[:1], names, name, brief, static=True))
    charts = iter(_drawn([own.html for own in bodies], [own.data["views"][0] for own in bodies]))
    html = [re.sub(_PLOT, lambda _: f'<div class="plot">{next(charts)}</div>', own.html) for own in bodies]
    bare = [Markup(re.sub(r"""(?<=<figure class="chart)([^"]*") data-chart=[^>]*""", r"\1", own)) for own in html]
    template = environment().get_template("sending/static.html")
    return template.render(result=result, bodies=bare, style=bodies[0].style, styles=assets.styles())


def pdf(result: Result, page: str) -> bytes:
    """Dated as the build is, so that a rerun gives the same bytes."""
    script = assets.script("scripts/1-*.js", "sending/print.js")
    allowing = re.sub(r"default-src 'none'", lambda _: assets.policy_for(script), page, count=1)
    data = browser.printed(allowing.replace("</body>", f"<script>{script}</script></body>"))
    return re.sub(rb"(?<=Date \(D:)\d{14}", result.built.strftime("%Y%m%d%H%M%S").encode(), data)


def _drawn(bodies: list[str], views: list[object]) -> list[str]:
    """Each chart of the bodies in turn, as SVG."""
    from plotly.offline import get_plotlyjs

    if not (count := sum(html.count(_PLOT) for html in bodies)):
        return []
    scripts = [Markup(get_plotlyjs()), assets.script("scripts/[134]-*.js", "sending/draw.js")]
    page = (
        environment()
        .get_template("sending/drawing.html")
        .render(
            bodies=list(map(Markup, bodies)),
            views=htmlsafe_json_dumps(to_jsonable_python(views)),
            styles=assets.styles(),
            scripts=scripts,
            policy=assets.policy_for(*scripts),
        )
    )
    found = re.search(r'<body data-charts="([^"]*)"', browser.after_scripts(page))
    charts = json.loads(unquote(found[1])) if found else []
    if len(charts) != count:
        raise browser.failure("the charts did not come back")
    return list(charts)
