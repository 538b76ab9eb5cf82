"""Everything that is made from a Result. Each module in `formats` is one output file."""

import os
import pkgutil
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from reportgen.atomic_write import Content, replace_files
from reportgen.outputs import formats, sending
from reportgen.result import Result


def write(result: Result, folder: str | os.PathLike[str], *, outputs: Sequence[str] = ()) -> None:
    """Write report.html, results.json, metrics.csv, summary.md and, with gates, junit.xml.

    `outputs` adds to those that the config asks for: "email", "static", "pdf" or "slack".
    """
    history = result.history
    if history and history.index and not (Path(folder).resolve() / history.index).resolve().exists():
        result = result.replaced(history=history.model_copy(update={"index": None}))
    replace_files(contents(result, Path(folder), sending.wanted(result.config, outputs)))


def contents(result: Result, folder: Path, to_send: Sequence[str] = ()) -> dict[Path, Content | None]:
    """None stands for a file that this result has no use for, so that a stale one is removed."""
    modules = [import_module(f"{formats.__name__}.{m.name}") for m in pkgutil.iter_modules(formats.__path__)]
    usual = {folder / module.NAME: module.content(result) for module in modules}
    return sending.contents(result, to_send, usual, folder)
