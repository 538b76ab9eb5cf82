"""Automatic checks. Each module of a package of findings has a `find(evaluation)`; adding a file adds a check."""

import pkgutil
from collections.abc import Iterable, Iterator
from importlib import import_module

from reportgen.judge.evaluation import Evaluation
from reportgen.result import Finding

_LEVELS = ("serious", "warning", "note")


def find_all(task_packages: Iterable[str], evaluation: Evaluation) -> Iterator[Finding]:
    """The checks that hold for any task, and then the task's own; each in the order of their names."""
    for packages in ([__name__], task_packages):
        checks = [(m.name, own) for own in packages for m in pkgutil.iter_modules(import_module(own).__path__)]
        for name, package in sorted(checks):
            yield from import_module(f"{package}.{name}").find(evaluation)


def most_serious_first(findings: Iterable[Finding]) -> list[Finding]:
    """And each only once."""
    return sorted(dict.fromkeys(findings), key=lambda finding: _LEVELS.index(finding.level))
