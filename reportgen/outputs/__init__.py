"""Everything that is made from a Result. Each module in `formats` is one output file."""

import os
import pkgutil
from importlib import import_module
from pathlib import Path

from reportgen.atomic_write import Content, replace_files
from reportgen.outputs import formats
from reportgen.result import Result


def write(result: Result, folder: str | os.PathLike[str]) -> None:
    """Write report.html, results.json, metrics.csv, summary.md and, with gates, junit.xml."""
    history = result.history
    if history and history.index and not (Path(folder).resolve() / history.index).resolve().exists():
        result = result.model_copy(update={"history": history.model_copy(update={"index": None})})
    replace_files(contents(result, Path(folder)))


def contents(result: Result, folder: Path) -> dict[Path, Content | None]:
    """None stands for a file that this result has no use for, so that a stale one is removed."""
    modules = [import_module(f"{formats.__name__}.{m.name}") for m in pkgutil.iter_modules(formats.__path__)]
    return {folder / module.NAME: module.content(result) for module in modules}
