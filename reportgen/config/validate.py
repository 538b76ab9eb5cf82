"""Checking a document against the model, with faults put in the user's terms."""

import re
from collections.abc import Iterator
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from reportgen.common.suggestions import did_you_mean, respelling
from reportgen.common.wording import quoted
from reportgen.config.key_types import Keys
from reportgen.config.keys import Config
from reportgen.config.options import TaskCatalogue, config_model
from reportgen.config.problems import Problems
from reportgen.config.yaml_document import KeyPath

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
_MOST_ROUNDS_OF_MENDING = 5
_ENTRIES = ("runs", "test_sets")
# Faults that taking out a wrong key can itself cause.
_FOLLOW_ON = ("missing", "too_short", "value_error")


def validated(data: dict[str, Any], tasks: TaskCatalogue, problems: Problems) -> Config | None:
    """Check the data, and give the config with whatever is wrong reported and taken out, so that later checks can run.

    Give None if too much is wrong for that.
    """
    task = str(data.get("task", Config.model_fields["task"].default))
    model = config_model(tasks, task if tasks.knows(task) else None)
    for _ in range(_MOST_ROUNDS_OF_MENDING):
        try:
            return model.model_validate(data)
        except ValidationError as error:
            faults = error.errors(include_url=False)
        respellings = _report(faults, task, model, config_model(tasks), problems)
        for fault in reversed(faults):
            if not _mend(data, fault, respellings.get(fault["loc"])):
                return None
    return None


def _report(
    faults: list[ErrorDetails], task: str, model: type[Keys], every_task: type[Keys], problems: Problems
) -> dict[KeyPath, str | None]:
    """Add the faults to `problems`, but not those that only follow from another. Return what each unknown key meant."""
    was_mended = bool(problems.found)
    unknown = [fault["loc"] for fault in faults if fault["type"] == "extra_forbidden"]
    of_other_tasks = [key for key in unknown if key[-1] in _keys_beside(every_task, key)]
    respellings = {
        key: respelling(str(key[-1]), _keys_beside(model, key)) for key in unknown if key not in of_other_tasks
    }
    misspelt = {(*key[:-1], meant) for key, meant in respellings.items()}
    for fault in faults:
        key = fault["loc"]
        follows_from_another = key in misspelt or (was_mended and fault["type"] in _FOLLOW_ON)
        if follows_from_another or _is_left_empty(every_task, fault):
            continue
        if key in of_other_tasks:
            problems.add(key, f"`{key[-1]}` does nothing for the task {task}. Remove it, or set `task`.")
        else:
            problems.add(key, _message(model, fault))
    return respellings


def _is_left_empty(model: type[Keys], fault: ErrorDetails) -> bool:
    """A key such as `gates:` with nothing under it, at the top or in an entry, is the same as no key."""
    key = fault["loc"]
    if fault["input"] is not None or not (len(key) == 1 or (len(key) == 3 and key[0] in _ENTRIES)):
        return False
    field = _model_at(model, key[:-1]).model_fields.get(str(key[-1]))
    return field is not None and (field.default_factory is not None or field.default in ([], {}))


def _message(model: type[Keys], fault: ErrorDetails) -> str:
    key = fault["loc"]
    kind = fault["type"]
    given = fault["input"]
    names = [step for step in key if isinstance(step, str)]
    name = f"`{names[-1]}`" if names else "the config"
    subject = f"this entry of {name}" if key and isinstance(key[-1], int) else name
    if kind == "extra_forbidden":
        fix = did_you_mean(str(key[-1]), _keys_beside(model, key), "docs/reference/config.md", strict=True)
        return f"there is no key {quoted(key[-1])} here. {fix}"
    if kind == "missing":
        return f"{name} is missing. Add it."
    if kind == "literal_error":
        choices = re.findall(r"'([^']*)'", fault["ctx"]["expected"])
        return f"{name} cannot be {quoted(given)}. {did_you_mean(str(given), choices, strict=True)}"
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


def models_in(annotation: Any) -> Iterator[type[Keys]]:
    """Yield the models in a type and under it, outermost first."""
    if isinstance(annotation, type) and issubclass(annotation, Keys):
        yield annotation
        inner_types = [field.annotation for field in annotation.model_fields.values()]
    else:
        inner_types = list(get_args(annotation))
    for inner in inner_types:
        yield from models_in(inner)


def _model_at(model: type[Keys], key: KeyPath) -> type[Keys]:
    for step in key:
        if step in model.model_fields:
            model = next(models_in(model.model_fields[str(step)].annotation), model)
    return model


def _keys_beside(model: type[Keys], key: KeyPath) -> list[str]:
    return list(_model_at(model, key[:-1]).model_fields)


def _mend(data: Any, fault: ErrorDetails, meant: str | None) -> bool:
    """Respell or remove the faulty key. Return False if the rest cannot be checked without it."""
    key = fault["loc"]
    if fault["type"] == "missing":
        return True
    if not key or key in (("task",), ("test_sets",)) or (key[0] in _ENTRIES and len(key) <= 2):
        return False
    if key[0] not in _ENTRIES and len(key) > 1 and fault["type"] != "extra_forbidden":
        key = key[:1]
    for step in key[:-1]:
        if not isinstance(data, list) and not (isinstance(data, dict) and step in data):
            return True
        data = data[step]  # type: ignore[index]
    if isinstance(data, dict):
        value = data.pop(key[-1], None)
        if meant:
            data.setdefault(meant, value)
    return True
