"""The tasks that other installed packages register. Finding one runs none of its code."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from pathlib import Path

ENTRY_POINT_GROUP = "reportgen.tasks"
BUILT_IN_TASKS = ("classification", "regression", "ranking", "multilabel", "scores", "text", "forecast", "spans")
"""No package can take these names, so a build of one looks at no package."""


@cache
def registered_tasks() -> dict[str, list[EntryPoint]]:
    """Give, by a task's name, the entry points that claim it."""
    by_name: dict[str, list[EntryPoint]] = {}
    for entry_point in entry_points(group=ENTRY_POINT_GROUP):
        by_name.setdefault(entry_point.name, []).append(entry_point)
    return by_name


def package_of(entry_point: EntryPoint) -> str:
    return entry_point.dist.name if entry_point.dist else entry_point.module


def package_version(task: str) -> dict[str, str]:
    """Give the version of the package that brings a task, by that package's name. A built-in task has none."""
    entry_points = [] if task in BUILT_IN_TASKS else registered_tasks().get(task, [])
    return {entry_point.dist.name: entry_point.dist.version for entry_point in entry_points if entry_point.dist}


def template_folder_of(task: str) -> Path | None:
    """Find the folder `templates` beside the module of a package's task, if that is installed and has one."""
    for entry_point in registered_tasks().get(task, []):
        try:
            module = find_spec(entry_point.module)
        except Exception:  # looking inside a package imports it, and a broken one has no templates to give
            return None
        if module and module.origin and (folder := Path(module.origin).with_name("templates")).is_dir():
            return folder
    return None
