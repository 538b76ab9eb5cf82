"""JSON in every orientation that pandas writes, and JSON Lines."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from typing import Any

import polars as pl

from reportgen.common.python_values import as_text
from reportgen.errors import InputError
from reportgen.read.formats import utf8
from reportgen.read.formats.grid import HeaderHints
from reportgen.read.table import SAMPLE_ROWS, Loaded, Place, Table, check_width, no_rows, on_demand, positional

_LINE = re.compile(rb"[^\n]*\n|[^\n]+")
_VECTOR_FIELDS = {"type", "values"}  # a Spark ML vector, which stays one value
_KEYS_SAMPLED = 200


class _ByQuery(list[Any]):
    """Records from {query: {document: number}}, whose columns the format names."""


def read(name: str, data: bytes, hints: HeaderHints) -> Table:
    if b"//" in data[:200] or data.startswith(b"#"):
        data = re.sub(rb"(?m)^[ \t]*(//|#).*$", b"", data)
    is_one_text = hints.tagged_text == "expected" and name.endswith(".jsonl")  # whose lists are no columns
    if _is_by_line(name, data) or is_one_text:
        return _read_lines(name, data, hints)
    values = _records(_parse(data, name, 1), hints, name)
    table = _table(name, "JSON", values, lambda row: f"{name}, record {row + 1:,}", hints)
    return replace(table, headerless=True) if isinstance(values, _ByQuery) else table


def documents(name: str, data: bytes) -> tuple[list[Any], Place]:
    """Return the values as they are: each line, each item of a list, or else the one document."""
    if _is_by_line(name, data):
        return _parsed_lines(name, data, None), partial(_line_place, name, data)
    whole = _parse(data, name, 1)
    values = whole if isinstance(whole, list) and whole else [whole]
    return values, lambda row: f"{name}, record {row + 1:,}"


def _read_lines(name: str, data: bytes, hints: HeaderHints) -> Table:
    """The first lines give the columns. Polars parses the rest if it can, and Python's parser otherwise."""
    utf8.check_line_length(data, name)
    start = _parsed_lines(name, data, SAMPLE_ROWS)
    place = partial(_line_place, name, data)
    table = _table(name, "JSON Lines", start, place, hints)
    whole = cache(lambda: _table(name, "JSON Lines", _parsed_lines(name, data, None), place, hints))
    entries = [entry for record in start if isinstance(record, dict) for entry in record.items()]
    top_keys = {key for key, _ in entries}
    nested = {key for key, value in entries if isinstance(value, list) and not _are_numbers(value)}

    def fetch(columns: Sequence[str], numeric: Collection[str]) -> Loaded:
        # Polars gives a list as text, in which it does not escape a quote or a backslash.
        if len(start) == SAMPLE_ROWS and top_keys.issuperset(columns) and not (nested & set(columns) and b"\\" in data):
            try:
                last_line = data[data.rfind(b"\n", 0, -1) + 1 :].strip()
                _parse(last_line or b"0", name, 1)  # raises if the file was cut off
                frame = pl.read_ndjson(data, schema=dict.fromkeys(columns, pl.String))
                if frame.height == data.count(b"\n") + (not data.endswith(b"\n")):
                    return Loaded(frame, place)
            except (pl.exceptions.PolarsError, InputError):
                pass  # Python's parser takes NaN, and names the line of a real fault
        return whole().fetch(columns, numeric)

    return replace(table, fetch=fetch)


def _are_numbers(values: list[Any]) -> bool:
    return bool(values) and isinstance(values[0], int | float)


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
    """Return one value per row, whichever way the document is laid out."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict):
        return [document]
    try:
        records = _records_from_lists(document, hints)
    except (ValueError, TypeError) as error:
        raise InputError(f"{name}: its lists differ in length.\nGive each one entry per row.") from error
    if records is not None:
        return records
    keys_are_columns = any(map(hints.knows, islice(document, _KEYS_SAMPLED)))
    if document and all(isinstance(value, dict) for value in document.values()):
        return _records_from_mappings(document, keys_are_columns, hints)
    if keys_are_columns:
        return [document]
    return [{"index": label, "value": value} for label, value in document.items()]


def _records_from_lists(document: dict[str, Any], hints: HeaderHints) -> list[Any] | None:
    """Read pandas' {columns: […], data: […]}, one list of records under any key, or a list for each column."""
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    if {"columns", "data"} <= lists.keys():
        rows = [dict(zip(map(str, lists["columns"]), row, strict=True)) for row in lists["data"]]
        labels = lists.get("index", range(len(rows)))
        return [{"index": label} | row for label, row in zip(labels, rows, strict=True)]
    tables = [value for value in lists.values() if value and isinstance(value[0], dict)]
    if len(tables) == 1:
        return tables[0]
    if lists and not any(hints.knows(key) for key in document.keys() - lists.keys()):
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    return None


def _records_from_mappings(document: dict[str, Any], keys_are_columns: bool, hints: HeaderHints) -> list[Any]:
    """Read {query: {document: score}}, {row: {column: value}} or {column: {row: value}}."""
    inner_keys = list(islice(next(iter(document.values())), _KEYS_SAMPLED))
    if hints.ranking and not any(map(hints.knows_exactly, [*inner_keys, *islice(document, _KEYS_SAMPLED)])):
        return _ByQuery(
            {"query": query, "id": item, "score": score}
            for query, results in document.items()
            for item, score in results.items()
        )
    if not keys_are_columns and (any(map(hints.knows, inner_keys)) or len(document) > len(inner_keys)):
        return [{"index": label} | row for label, row in document.items()]
    labels = list(dict.fromkeys(label for column in document.values() for label in column))
    return [{"index": label} | {key: column.get(label) for key, column in document.items()} for label in labels]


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
        return pl.DataFrame(
            [
                pl.Series(column, [as_text(record.get(column)) for record in records[:most]], pl.String)
                for column in wanted
            ]
        )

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
    """Add a column that the config names by its path, at any depth. A step into a list is a position from 0."""
    if any(_at_path(value, path) is not None for value in values[:SAMPLE_ROWS]):
        for value, record in zip(values, records, strict=True):
            record[path] = _at_path(value, path)


def _at_path(value: Any, path: str) -> Any:
    entries = {str(at): item for at, item in enumerate(value)} if isinstance(value, list) else value
    if not isinstance(entries, dict):
        return None
    if path in entries:
        return entries[path]
    inner = (_at_path(item, path[len(key) + 1 :]) for key, item in entries.items() if path.startswith(f"{key}."))
    return next((item for item in inner if item is not None), None)
