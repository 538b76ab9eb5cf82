"""The Jinja2 environment for our own templates, and those of a task's package."""

import contextlib
import shlex
from functools import cache

from jinja2 import BaseLoader, ChoiceLoader, Environment, FileSystemLoader, PrefixLoader, StrictUndefined
from jinja2.bccache import Bucket, BytecodeCache, FileSystemBytecodeCache
from markupsafe import Markup

from reportgen.common import wording
from reportgen.outputs.page.task_folders import folder_of
from reportgen.outputs.page.task_folders import template_folder as template_folder
from reportgen.result.analyses import LONGEST_TEXT
from reportgen.version import __version__

_WORDING_FILTERS = ("amount", "counted", "figure", "listed", "percent", "plural", "roughly", "shortened")


def environment(task: str | None = None) -> Environment:
    """Give the environment in which "<task>/<name>.html" is found in the task's folder, whoever brings that."""
    folder = folder_of(task) if task else None
    is_packaged = folder is not None and folder.parent != template_folder()
    return _make_environment(task if is_packaged else None)


@cache
def _make_environment(packaged_task: str | None) -> Environment:
    loaders: list[BaseLoader] = [FileSystemLoader(template_folder())]
    if packaged_task and (folder := folder_of(packaged_task)):
        loaders.append(PrefixLoader({packaged_task: FileSystemLoader(folder)}))
    jinja = Environment(
        loader=ChoiceLoader(loaders),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=printable,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=_open_template_cache(),
        optimized=False,  # folding constants costs more than it saves in templates that run a few times
    )
    jinja.filters |= {name: getattr(wording, name) for name in _WORDING_FILTERS}
    jinja.filters |= {
        "breakable": allow_breaks,
        "coded": mark_code,
        "day": wording.long_date,
        "for_shell": shlex.quote,
        "mark": format_mark,
        "named": named,
        "number": format_number,
        "precise": "{:.6g}".format,
        "unescaped": _unescape,
        "zip": zip,
    }
    jinja.globals["longest_text"] = LONGEST_TEXT
    return jinja


def printable(value: object) -> object:
    """Make control characters visible in any text that is not already markup."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return wording.visible(value)
    return value


def named(name: object) -> str:
    """Put a user's name for something in quotation marks."""
    return f"“{name}”"


def allow_breaks(name: str) -> Markup:
    """Escape a name, and let a line break after each underscore, so that a long one breaks between its words."""
    return Markup("_<wbr>").join(wording.visible(name).split("_"))


def mark_code(text: str) -> Markup:
    """Escape the text, and set what stands in backticks as code."""
    parts = wording.with_code(wording.visible(text))  # prose and code take turns
    return Markup().join(
        Markup("<code>{}</code>").format(part) if index % 2 else part for index, part in enumerate(parts)
    )


def format_number(value: float | None) -> str:
    if value is None:
        return "undefined"
    return wording.figure(value, wording.places_to_show(value, wording.decimals(value)))


def format_mark(value: float) -> str:
    """Write a number to three digits or more, without trailing zeros."""
    text = wording.figure(value, 0) if abs(value) >= 100 else wording.roughly(value, 3)
    if "." in text and "e" not in text:
        return text.rstrip("0").rstrip(".")
    return text


def _unescape(text: str) -> str:
    """Turn a sentence that a template has put together back into plain text, to be marked up as a whole."""
    if isinstance(text, Markup):
        return text.unescape().replace("\n", " ").strip()
    return text


def _open_template_cache() -> BytecodeCache | None:
    """Use Jinja2's cache in the user's temporary folder. Compiling the templates is a tenth of a million-row build."""
    try:
        return _ForgivingCache(pattern=f"reportgen-{__version__}-%s")
    except (OSError, RuntimeError):  # there is no such folder, or it is not private
        return None


class _ForgivingCache(FileSystemBytecodeCache):
    def dump_bytecode(self, bucket: Bucket) -> None:
        with contextlib.suppress(OSError):
            super().dump_bytecode(bucket)
