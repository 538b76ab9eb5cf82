"""The config's JSON Schema, for editors."""

import ast
import inspect
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from reportgen.config.key_types import Keys
from reportgen.config.options import TaskCatalogue, config_model
from reportgen.config.validate import models_in


def config_schema(tasks: TaskCatalogue) -> dict[str, Any]:
    """With every task's keys, their help texts, and the short forms that the validators accept."""
    config = config_model(tasks)
    schema = config.model_json_schema()
    for model in models_in(config):
        for key, text in _help_texts(model):
            schema["$defs"].get(model.__name__, schema)["properties"][key]["description"] = text
    for name in ("Run", "TestSetEntry", "MetricEntry", "SliceColumn", "SliceSpec", "GateSlice"):
        crossed = [{"type": "array"}] if name in ("SliceSpec", "GateSlice") else []
        schema["$defs"][name] = {"anyOf": [{"type": "string"}, *crossed, schema["$defs"][name]]}
    del schema["required"]
    schema["anyOf"] = [{"required": ["runs"]}, {"required": ["extends"]}]
    return schema


def _help_texts(model: type[Keys]) -> Iterator[tuple[str, str]]:
    """Pydantic could find them too, but would parse the source for it at every start."""
    for kind in (kind for kind in model.__mro__ if issubclass(kind, Keys)):
        source = ast.parse(inspect.getsource(inspect.getmodule(kind) or kind))
        for holder in (node for node in source.body if isinstance(node, ast.ClassDef) and node.name == kind.__name__):
            for key, after in pairwise(holder.body):
                if isinstance(key, ast.AnnAssign) and isinstance(after, ast.Expr):
                    yield ast.unparse(key.target), ast.literal_eval(after.value)
