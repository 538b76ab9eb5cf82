"""Automatic checks. Each module of a package of findings has a `find(facts)`; adding a file adds a check."""

import pkgutil
from collections.abc import Iterator
from importlib import import_module

from reportgen.findings._facts import Facts
from reportgen.result import Finding

__all__ = ["Facts", "find_all"]


def find_all(package: str, facts: Facts) -> Iterator[Finding]:
    for module in pkgutil.iter_modules(import_module(package).__path__):
        if not module.name.startswith("_"):
            yield from import_module(f"{package}.{module.name}").find(facts)
