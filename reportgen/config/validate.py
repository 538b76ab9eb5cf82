"""Checking a document against the model, with faults put in the user's terms."""

import re
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from reportgen.config.document import Key
from reportgen.config.job import Problems
from reportgen.config.model import Config, Keys
from reportgen.wording import did_you_mean, quoted, suggestion

_WANTED = {
    "float": "a number, such as 0.5",
    "finite": "a finite number",
    "int": "a whole number",
    "bool": "true or false",
    "string": "one piece of text",
    "list": "a list, such as [a, b]",
    "dict": "keys with values, such as {a: b}",
    "model": "keys with values, such as {a: b}",
}
_MAY_BE_EMPTY = {"labels", "betas", "costs", "slices", "gates", "columns", "read", "page", "params", "targets"}
_FOLLOW_ON = ("missing", "too_short", "value_error")


def validated(data: dict[str, Any], problems: Problems) -> Config | None:
    """The config with whatever is wrong reported and taken out, so that later checks can still run."""
    for holder in [data, *(data["runs"] if isinstance(data.get("runs"), list) else [])]:
        if isinstance(holder, dict):
            for name in [name for name in _MAY_BE_EMPTY if holder.get(name, True) is None]:
                del holder[name]
    for attempt in range(4):
        try:
            return Config.model_validate(data)
        except ValidationError as error:
            faults = error.errors(include_url=False)
        misspelt = {(*f["loc"][:-1], _meant(f["loc"])) for f in faults if f["type"] == "extra_forbidden"}
        for fault in faults:
            if not (attempt and fault["type"] in _FOLLOW_ON) and fault["loc"] not in misspelt:
                problems.add(fault["loc"], _message(fault))
        for fault in reversed(faults):
            if not _mend(data, fault):
                return None
    return None


def _message(fault: ErrorDetails) -> str:
    key, kind, given = fault["loc"], fault["type"], fault["input"]
    names = [step for step in key if isinstance(step, str)]
    name = f"`{names[-1]}`" if names else "the config"
    subject = f"this entry of {name}" if key and isinstance(key[-1], int) else name
    if kind == "extra_forbidden":
        return f"there is no key {quoted(key[-1])} here. {did_you_mean(str(key[-1]), _keys_at(key[:-1]))}"
    if kind == "missing":
        return f"{name} is missing. Add it."
    if kind == "literal_error":
        choices = re.findall(r"'([^']*)'", fault["ctx"]["expected"])
        return f"{name} cannot be {quoted(given)}. {did_you_mean(str(given), choices)}"
    if kind == "value_error":
        return f"{subject} {fault['ctx']['error']}."
    if kind == "string_pattern_mismatch":
        wanted = 'a colour such as "#0b6e4f"' if name == "`accent`" else 'one character, such as ";" or "\\t"'
        return f"{name} must be {wanted}, not {quoted(given)}."
    if kind.endswith("too_short") or given is None:
        return f"{subject} is empty. Fill it in."
    if kind.split("_")[0] in _WANTED:
        return f"{subject} must be {_WANTED[kind.split('_')[0]]}, not {quoted(given)}."
    return f"{subject} {re.sub(r'^.*?should', 'must', fault['msg'])}."


def _keys_at(key: Key) -> list[str]:
    model: type[Keys] = Config
    for step in key:
        if step in model.model_fields:
            model = _model_in(model.model_fields[str(step)].annotation) or model
    return list(model.model_fields)


def _model_in(annotation: Any) -> type[Keys] | None:
    if isinstance(annotation, type) and issubclass(annotation, Keys):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)


def _meant(key: Key) -> str | None:
    return suggestion(str(key[-1]), _keys_at(key[:-1]))


def _mend(data: Any, fault: ErrorDetails) -> bool:
    """Respell or remove the faulty key. False if the rest cannot be checked without it."""
    key = fault["loc"]
    if fault["type"] == "missing":
        return True
    if not key or key == ("task",) or (key[0] == "runs" and len(key) <= 2):
        return False
    if key[0] != "runs" and len(key) > 1 and fault["type"] != "extra_forbidden":
        key = key[:1]
    for step in key[:-1]:
        if not isinstance(data, list) and not (isinstance(data, dict) and step in data):
            return True
        data = data[step]  # type: ignore[index]
    if isinstance(data, dict):
        value = data.pop(key[-1], None)
        if fault["type"] == "extra_forbidden" and (meant := _meant(key)):
            data.setdefault(meant, value)
    return True
