"""The config's JSON Schema, for editors."""

import ast
import inspect
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from reportgen.config import model


def config_schema() -> dict[str, Any]:
    """With each key's help text, and the short forms that the model's validators accept."""
    schema = model.Config.model_json_schema()
    for holder, key, text in _help_texts():
        schema["$defs"].get(holder, schema)["properties"][key]["description"] = text
    for name in ("Run", "SliceSpec", "GateSlice"):
        schema["$defs"][name] = {"anyOf": [{"type": "string"}, schema["$defs"][name]]}
    del schema["required"]
    schema["anyOf"] = [{"required": ["runs"]}, {"required": ["extends"]}]
    return schema


def _help_texts() -> Iterator[tuple[str, str, str]]:
    """Pydantic could find them too, but would parse the source for it at every start."""
    for holder in ast.parse(inspect.getsource(model)).body:
        if isinstance(holder, ast.ClassDef):
            for key, after in pairwise(holder.body):
                if isinstance(key, ast.AnnAssign) and isinstance(after, ast.Expr):
                    yield holder.name, ast.unparse(key.target), ast.literal_eval(after.value)
