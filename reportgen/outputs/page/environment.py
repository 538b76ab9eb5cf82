"""The Jinja2 environment for our own templates."""

import contextlib
import sys
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from jinja2.bccache import Bucket, FileSystemBytecodeCache
from markupsafe import Markup

from reportgen import wording
from reportgen.version import __version__


def template_folder() -> Path:
    """A wheel holds the templates inside the package; a checkout has them beside it."""
    package = Path(__file__).resolve().parents[2]
    return package / "templates" if (package / "templates").is_dir() else package.parent / "templates"


def printable(value: object) -> object:
    return wording.visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


class _Compiled(FileSystemBytecodeCache):
    """Keeps compiled templates beside Python's own bytecode and, like Python, does without where it cannot."""

    def __init__(self) -> None:
        super().__init__(str(Path(__file__).parent / "__pycache__"), f"%s.{__version__}.jinja")

    def dump_bytecode(self, bucket: Bucket) -> None:
        if not sys.dont_write_bytecode:
            with contextlib.suppress(OSError):
                super().dump_bytecode(bucket)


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
        bytecode_cache=_Compiled(),
        optimized=False,  # folding constants costs more than it saves in templates that run a few times
    )
    for name in ("amount", "counted", "figure", "listed", "percent", "plural", "roughly", "shortened"):
        env.filters[name] = getattr(wording, name)
    env.filters |= {"named": "“{}”".format, "zip": zip, "unescaped": Markup.unescape}
    env.filters["number"] = lambda value: (
        "undefined" if value is None else wording.figure(value, wording.decimals(value))
    )
    return env
