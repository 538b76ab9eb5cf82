"""The history folder's index page."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from reportgen.outputs.page import assets
from reportgen.outputs.page.environment import environment


class Listed(NamedTuple):
    day: date
    title: str
    headline: str
    passed: bool
    rows: int
    test_set: str
    link: str | None


def history_index(builds: Sequence[Listed]) -> str:
    """`builds` run from oldest to newest."""
    return environment().get_template("history.html").render(builds=builds, styles=assets.styles())
