"""Turn prediction files into a model comparison that people can trust and send on.

>>> result = reportgen.evaluate("reportgen.yaml")
>>> reportgen.write(result, "report")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from reportgen.errors import InputError
from reportgen.version import __version__

if TYPE_CHECKING:
    from reportgen.builds import build
    from reportgen.in_memory import compare
    from reportgen.outputs import write
    from reportgen.pipeline import evaluate
    from reportgen.result import Result, load

__all__ = ["InputError", "Result", "__version__", "build", "compare", "evaluate", "load", "write"]

# Imported on first use, so that `reportgen --help` does not wait for Polars and NumPy.
_HOMES = {
    "build": "builds",
    "compare": "in_memory",
    "write": "outputs",
    "evaluate": "pipeline",
    "Result": "result",
    "load": "result",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'reportgen' has no attribute {name!r}")
    return getattr(import_module(f"reportgen.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
