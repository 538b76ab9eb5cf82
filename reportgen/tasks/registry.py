"""Finding a task by its name, among ours and those of other packages."""

import contextlib
from collections.abc import Callable
from functools import cache
from importlib.metadata import EntryPoint
from typing import Any

from reportgen.common.plugins import BUILT_IN_TASKS, package_of, registered_tasks
from reportgen.common.wording import listed, one_line, quoted, shortened
from reportgen.config import Options
from reportgen.errors import InputError
from reportgen.taskkit.task import Task
from reportgen.tasks.contract import held_to_contract

TaskType = type[Task[Any, Any]]


def _classification() -> TaskType:
    from reportgen.tasks.classification.task import Classification

    return Classification


def _regression() -> TaskType:
    from reportgen.tasks.regression.task import Regression

    return Regression


def _ranking() -> TaskType:
    from reportgen.tasks.ranking.task import Ranking

    return Ranking


def _multilabel() -> TaskType:
    from reportgen.tasks.multilabel.task import Multilabel

    return Multilabel


def _scores() -> TaskType:
    from reportgen.tasks.scores.task import Scores

    return Scores


def _text() -> TaskType:
    from reportgen.tasks.text.task import Text

    return Text


def _forecast() -> TaskType:
    from reportgen.tasks.forecast.task import Forecast

    return Forecast


def _spans() -> TaskType:
    from reportgen.tasks.spans.task import Spans

    return Spans


_LOADERS = (_classification, _regression, _ranking, _multilabel, _scores, _text, _forecast, _spans)
BUILT_IN: dict[str, Callable[[], TaskType]] = dict(zip(BUILT_IN_TASKS, _LOADERS, strict=True))
"""Each is imported on first use, so that a build waits only for its own."""


def knows(name: str) -> bool:
    """Say whether some task has that name. For a built-in one, no other package is looked at."""
    return name in BUILT_IN or name in registered_tasks()


def names() -> list[str]:
    """List the tasks that can be loaded. A broken package troubles only the configs that ask for its task."""
    usable = list(BUILT_IN)
    for name in sorted(registered_tasks().keys() - BUILT_IN.keys()):
        with contextlib.suppress(InputError):
            task_named(name)
            usable.append(name)
    return usable


@cache
def task_named(name: str) -> TaskType:
    """Load a task that `knows` has confirmed. Raise InputError if its package is at fault."""
    if name in BUILT_IN:
        return BUILT_IN[name]()
    entry_point, *rivals = registered_tasks()[name]
    if rivals:
        packages = listed(map(package_of, [entry_point, *rivals]))
        raise InputError(f"The packages {packages} each register a task {quoted(name)}.\nUninstall all but one.")
    try:
        task = entry_point.load()
    except (Exception, SystemExit) as error:  # it is another package's code, which may fail in any way
        raise _broken(entry_point, shortened(one_line(f"{type(error).__name__}: {error}"), 300)) from error
    if not isinstance(task, type) or not issubclass(task, Task):
        raise _broken(entry_point, f"{entry_point.value} is no subclass of reportgen.extend.Task")
    return held_to_contract(name, task)


def options(name: str) -> Options:
    return task_named(name).options


def _broken(entry_point: EntryPoint, cause: str) -> InputError:
    package = package_of(entry_point)
    return InputError(
        f"The task {quoted(entry_point.name)} of the package {package} could not be loaded ({cause}).\n"
        f"Upgrade or reinstall {package}, or choose another `task`."
    )
