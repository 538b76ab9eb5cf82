"""The Jinja2 environment for our own templates."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from reportgen import wording


def template_folder() -> Path:
    """A wheel holds the templates inside the package; a checkout has them beside it."""
    package = Path(__file__).resolve().parents[2]
    return package / "templates" if (package / "templates").is_dir() else package.parent / "templates"


def printable(value: object) -> object:
    return wording.visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def environment() -> Environment:
    env = Environment(
        loader=FileSystemLoader(template_folder()),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=printable,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        optimized=False,  # folding constants costs more than it saves in templates that run a few times
    )
    for name in ("amount", "counted", "figure", "listed", "percent", "plural", "roughly", "shortened"):
        env.filters[name] = getattr(wording, name)
    env.filters |= {"named": "“{}”".format, "zip": zip, "unescaped": Markup.unescape}
    env.filters["number"] = lambda value: (
        "undefined" if value is None else wording.figure(value, wording.decimals(value))
    )
    return env
