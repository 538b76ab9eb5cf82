"""The page: one file that needs no network. Its parts are in `outputs/page` and `templates`."""

from reportgen.outputs.page.render import render
from reportgen.result import Result

NAME = "report.html"


def content(result: Result) -> list[bytes]:
    return [render(result).encode()]
