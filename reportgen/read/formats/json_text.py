"""JSON in every orientation that pandas writes, and JSON Lines."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from typing import Any

import polars as pl

from reportgen.errors import InputError
from reportgen.read.formats import utf8
from reportgen.read.formats.grid import HeaderHints
from reportgen.read.table import SAMPLE_ROWS, Loaded, Place, Table, check_width, no_rows, on_demand, positional

_LINE = re.compile(rb"[^\n]*\n|[^\n]+")
_VECTOR_FIELDS = {"type", "values"}  # a Spark ML vector, which stays one value


class _ByQuery(list[Any]):
    """Records from {query: {document: number}}, whose columns the format names."""


def read(name: str, data: bytes, hints: HeaderHints) -> Table:
    if b"//" in data[:200] or data.startswith(b"#"):
        data = re.sub(rb"(?m)^[ \t]*(//|#).*$", b"", data)
    if _is_by_line(name, data):
        return _read_lines(name, data, hints)
    values = _records(_parse(data, name, 1), hints, name)
    table = _table(name, "JSON", values, lambda row: f"{name}, record {row + 1:,}", hints)
    return replace(table, headerless=True) if isinstance(values, _ByQuery) else table


def documents(name: str, data: bytes) -> tuple[list[Any], Place]:
    """As they are: each line, each item of a list, or else the one document."""
    if _is_by_line(name, data):
        return _parsed_lines(name, data, None), partial(_line_place, name, data)
    whole = _parse(data, name, 1)
    return whole if isinstance(whole, list) and whole else [whole], lambda row: f"{name}, record {row + 1:,}"


def as_text(value: Any) -> str | None:
    """A value as a text file would hold it."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, set | frozenset):
        value = sorted(map(str, value))
    if isinstance(value, list | tuple | dict):
        value = json.dumps(value, ensure_ascii=False, default=str)
    return None if value is None else str(value).encode(errors="replace").decode()


def _read_lines(name: str, data: bytes, hints: HeaderHints) -> Table:
    utf8.check_line_length(data, name)
    start, place = _parsed_lines(name, data, SAMPLE_ROWS), partial(_line_place, name, data)
    table = _table(name, "JSON Lines", start, place, hints)
    whole = cache(lambda: _table(name, "JSON Lines", _parsed_lines(name, data, None), place, hints))
    flat = {key for record in start if isinstance(record, dict) for key in record}

    def fetch(columns: Sequence[str], numeric: Collection[str]) -> Loaded:
        if len(start) == SAMPLE_ROWS and flat.issuperset(columns):
            try:
                _parse(data[data.rfind(b"\n", 0, -1) + 1 :].strip() or b"0", name, 1)
                frame = pl.read_ndjson(data, schema=dict.fromkeys(columns, pl.String))
                if frame.height == data.count(b"\n") + (not data.endswith(b"\n")):
                    return Loaded(frame, place)
            except (pl.exceptions.PolarsError, InputError):
                pass  # Python's parser takes NaN, and names the line of a real fault
        return whole().fetch(columns, numeric)

    return replace(table, fetch=fetch)


def _is_by_line(name: str, data: bytes) -> bool:
    first = [line for _, line in islice(_lines(data), 2)]
    if not first:
        raise no_rows(name)
    return len(first) == 2 and _is_whole(first[0])


def _parsed_lines(name: str, data: bytes, most: int | None) -> list[Any]:
    return [_parse(line.rstrip(b","), name, number) for number, line in islice(_lines(data), most)]


def _line_place(name: str, data: bytes, row: int) -> str:
    return f"{name}, line {next(islice(_lines(data), row, None))[0]:,}"


def _lines(data: bytes) -> Iterator[tuple[int, bytes]]:
    stripped = (match[0].strip() for match in _LINE.finditer(data))
    return ((number, line) for number, line in enumerate(stripped, 1) if line)


def _is_whole(line: bytes) -> bool:
    try:
        _parse(line.rstrip(b","), "", 1)
    except InputError:
        return False
    return True


def _parse(data: bytes, name: str, line: int) -> Any:
    try:
        return json.loads(data.decode())
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "nested too deep, or a number is too long")
        raise InputError(
            f"{name}, line {line + getattr(error, 'lineno', 1) - 1:,}: this is not valid JSON ({cause}).\n"
            "If the file was cut off, write it again; otherwise correct the line."
        ) from error


def _records(document: Any, hints: HeaderHints, name: str) -> list[Any]:
    """One value per row, whichever way the document is laid out."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    try:
        if {"columns", "data"} <= lists.keys():
            rows = [dict(zip(map(str, lists["columns"]), row, strict=True)) for row in lists["data"]]
            labels = lists.get("index", range(len(rows)))
            return [{"index": label} | row for label, row in zip(labels, rows, strict=True)]
        tables = [value for value in lists.values() if value and isinstance(value[0], dict)]
        if len(tables) == 1:
            return tables[0]
        if lists and not any(hints.knows(key) for key in document.keys() - lists.keys()):
            return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    except (ValueError, TypeError) as error:
        raise InputError(f"{name}: its lists differ in length.\nGive each one entry per row.") from error
    by_column = any(map(hints.knows, islice(document, 200)))
    if document and all(isinstance(value, dict) for value in document.values()):
        inner = list(islice(next(iter(document.values())), 200))
        if hints.ranking and not any(map(hints.knows_exactly, [*inner, *islice(document, 200)])):
            pairs = ((query, *pair) for query, results in document.items() for pair in results.items())
            return _ByQuery(dict(zip(("query", "id", "score"), pair, strict=True)) for pair in pairs)
        if not by_column and (any(map(hints.knows, inner)) or len(document) > len(inner)):
            return [{"index": label} | row for label, row in document.items()]
        labels = list(dict.fromkeys(label for column in document.values() for label in column))
        return [{"index": label} | {key: column.get(label) for key, column in document.items()} for label in labels]
    return [document] if by_column else [{"index": label, "value": value} for label, value in document.items()]


def _table(name: str, format: str, values: list[Any], place: Place, hints: HeaderHints) -> Table:
    if not values:
        raise no_rows(name)
    headerless = not isinstance(values[0], dict)
    if odd := [at for at, value in enumerate(values) if isinstance(value, dict) == headerless]:
        raise InputError(f"{place(odd[0])}: this record is laid out unlike the first.\nWrite every row one way.")
    if not headerless:
        records = [dict(_flattened(value)) for value in values]
        for path in hints.wanted - records[0].keys():
            _add_nested(path, values, records)
    elif _are_rows(values):
        records = [dict(zip(positional(len(value)), value, strict=True)) for value in values]
    else:
        records = [{positional(1)[0]: value} for value in values]
    columns = list(dict.fromkeys(key for record in records for key in record))
    check_width(name, len(columns))

    def select(wanted: Sequence[str], most: int | None) -> pl.DataFrame:
        return pl.DataFrame([pl.Series(c, [as_text(r.get(c)) for r in records[:most]], pl.String) for c in wanted])

    return replace(on_demand(name, format, columns, select, place), headerless=headerless)


def _are_rows(values: list[Any]) -> bool:
    """Lists of one length that hold numbers are rows; other lists are sets of labels, or labelled scores."""
    if not all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return False
    return any(isinstance(cell, int | float) for cell in values[0])


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict) and not prefix and not value.keys() >= _VECTOR_FIELDS:
            yield from _flattened(value, f"{key}.")
        else:
            yield as_text(prefix + key) or "(no name)", value


def _add_nested(path: str, values: list[Any], records: list[dict[str, Any]]) -> None:
    """A column that the config names by its path, at any depth. A step into a list is a position from 0."""
    if any(_at_path(value, path) is not None for value in values[:SAMPLE_ROWS]):
        for value, record in zip(values, records, strict=True):
            record[path] = _at_path(value, path)


def _at_path(value: Any, path: str) -> Any:
    entries = {str(at): item for at, item in enumerate(value)} if isinstance(value, list) else value
    if not isinstance(entries, dict) or path in entries:
        return entries[path] if isinstance(entries, dict) else None
    inner = (_at_path(item, path[len(key) + 1 :]) for key, item in entries.items() if path.startswith(f"{key}."))
    return next((item for item in inner if item is not None), None)
