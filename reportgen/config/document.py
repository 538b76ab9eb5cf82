"""YAML as plain data that remembers its lines.

Every scalar stays text, so `no`, `010` and `1.10` arrive as typed; the model makes numbers where it wants
them. Built from the parser's events, so no tag can construct an object and no alias can grow unseen.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from reportgen import limits
from reportgen.errors import InputError
from reportgen.wording import quoted

Key = tuple[str | int, ...]
_NULLS = {"", "~", "null", "Null", "NULL"}
_PLAIN_TAGS = {None, "!", *(f"tag:yaml.org,2002:{tag}" for tag in ("str", "int", "float", "bool", "map", "seq"))}
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


@dataclass
class Document:
    name: str
    data: Any = None
    places: dict[Key, str] = field(default_factory=dict)
    repeats: list[tuple[str, str]] = field(default_factory=list)
    """The place and the message of each repeated key."""

    def place(self, key: Key) -> str:
        """`config.yaml, line 3`: of the key, or else of the nearest key around it."""
        return next((self.places[key[:n]] for n in range(len(key), 0, -1) if key[:n] in self.places), self.name)


def read_document(path: Path) -> Document:
    try:
        with path.open("rb") as file:
            data = file.read(limits.CONFIG_BYTES + 1)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{path}: cannot read this config ({getattr(error, 'strerror', error)}).\n"
            "Check the path, or write a config with `reportgen init`."
        ) from error
    if len(data) > limits.CONFIG_BYTES:
        raise InputError(
            f"{path}: over the limit of {limits.CONFIG_BYTES // limits.MB} MB for a config.\n"
            "If this is a prediction file, use `reportgen compare`; for many runs, use `each`."
        )
    return parse_document(_decode(data), str(path))


def parse_document(text: str, name: str) -> Document:
    builder = _Builder(Document(name), yaml.parse(text, Loader=_Loader))
    try:
        return builder.build()
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line = mark.line if mark else 0
        shown = "".join(text.split("\n")[line : line + 1])
        fix = "Check the indentation, and put quotes around text that holds `: `, `#`, `*`, `{` or `[`."
        raise InputError(
            f"{name}, line {line + 1}: this is not valid YAML ({error.problem}).\n"
            + ("Indent with spaces, not tabs." if "\t" in shown else fix)
        ) from error
    except (yaml.YAMLError, UnicodeError) as error:
        raise InputError(f"{name}: this is not YAML text.\nSave the config as plain UTF-8 text.") from error


def _decode(data: bytes) -> str:
    try:
        text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError:
        text = data.decode("cp1252", "replace")
    text = re.sub(r"\r\n?", "\n", text)
    text = re.sub(r"(?m)^```\w*[ \t]*$", "", text)  # a code fence, copied along from a README
    text = re.sub("(?<=[:-])\xa0", " ", text)  # no-break spaces, copied along from a web page
    return re.sub("(?m)^[ \xa0]+", lambda indent: " " * len(indent[0]), text)


class _Builder:
    def __init__(self, document: Document, events: Iterator[Any]) -> None:
        self.document = document
        self.events = events
        self.anchors: dict[str, tuple[Any, int, int]] = {}
        self.values = 0
        self.size = 0

    def build(self) -> Document:
        for event in self.events:
            if isinstance(event, yaml.NodeEvent):
                value = self._node(event, ())
                if value is not None and self.document.data is not None:
                    raise self._fault(event, "a second document starts here.\nRemove the `---` above it.")
                self.document.data = self.document.data if value is None else value
        return self.document

    def _node(self, event: Any, key: Key) -> Any:
        if len(key) > limits.CONFIG_DEPTH:
            raise self._too_deep(event)
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, key)
        if event.tag not in _PLAIN_TAGS:
            raise self._fault(event, f"the tag {quoted(event.tag)} is not allowed.\nWrite a plain value.")
        values, size = self.values, self.size
        self._grow(event, 1, len(getattr(event, "value", "")))
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = None if not event.style and event.value in _NULLS else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            for item in self._until(yaml.SequenceEndEvent):
                self.document.places[(*key, len(value))] = self._place(item)
                value.append(self._node(item, (*key, len(value))))
        else:
            value = self._mapping(key)
        if event.anchor:
            self.anchors[event.anchor] = (value, self.values - values, self.size - size)
        return value

    def _mapping(self, key: Key) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for event in self._until(yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                raise self._fault(event, "a key must be plain text.\nPut quotes around a path that holds `{`.")
            name = event.value
            if name in own:
                message = f"the key {quoted(name)} stands twice. Remove one, or merge the two."
                self.document.repeats.append((self._place(event), message))
            self.document.places[(*key, name)] = self._place(event)
            value = self._node(next(self.events), (*key, name))
            if name != "<<":
                own[name] = value
                continue
            for shared in value if isinstance(value, list) else [value]:
                if not isinstance(shared, dict):
                    raise self._fault(event, "`<<` merges keys.\nGive it an alias of a mapping.")
                merged = shared | merged
        return merged | own

    def _alias(self, event: Any, key: Key) -> Any:
        if event.anchor not in self.anchors:
            raise self._fault(event, f"nothing above is named &{event.anchor}.\nPut quotes around a `*` glob.")
        value, values, size = self.anchors[event.anchor]
        self._grow(event, values, size)
        return self._copy(value, len(key), event)

    def _copy(self, value: Any, depth: int, event: Any) -> Any:
        if depth > limits.CONFIG_DEPTH:
            raise self._too_deep(event)
        if isinstance(value, dict):
            return {name: self._copy(item, depth + 1, event) for name, item in value.items()}
        return [self._copy(item, depth + 1, event) for item in value] if isinstance(value, list) else value

    def _grow(self, event: Any, values: int, size: int) -> None:
        self.values += values
        self.size += size
        if self.values > limits.CONFIG_VALUES or self.size > limits.CONFIG_EXPANDED_BYTES:
            raise self._fault(
                event,
                f"with its aliases expanded, the config passes the limit of {limits.CONFIG_VALUES:,} values or "
                f"{limits.CONFIG_EXPANDED_BYTES // limits.MB} MB.\nUse fewer aliases.",
            )

    def _until(self, end: type) -> Iterator[Any]:
        while not isinstance(event := next(self.events), end):
            yield event

    def _place(self, event: Any) -> str:
        return f"{self.document.name}, line {event.start_mark.line + 1}"

    def _too_deep(self, event: Any) -> InputError:
        return self._fault(event, f"nested past the limit of {limits.CONFIG_DEPTH} levels.\nFlatten it.")

    def _fault(self, event: Any, message: str) -> InputError:
        return InputError(f"{self._place(event)}: {message}")
