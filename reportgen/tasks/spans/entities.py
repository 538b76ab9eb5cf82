"""Turning tags and offsets into entities, each of which has a `unit`, a `start`, an `end` and a `type`."""

import ast
import json
import re
from collections.abc import Callable, Mapping
from typing import Any

import polars as pl

from reportgen.extend import InputError, as_yaml, conll, quoted

SCHEMA = {"unit": pl.UInt32(), "start": pl.Int64(), "end": pl.Int64(), "type": pl.String()}
UNTYPED = "entity"
"""The type of the tags B and I."""
LAST_OFFSET = 2**31

Place = Callable[[int], str]

_AS_IOBES = {"L": "E", "U": "S", "M": "I"}
_START_KEYS = ("start", "start_offset", "start_char", "begin")
_END_KEYS = ("end", "end_offset", "end_char")
_TYPE_KEYS = ("label", "entity_group", "entity_type", "type", "labels", "tag", "entity")
_NUMPY_NUMBER = re.compile(r"np\.\w+\(([^()]*)\)")


def of_tags(tags: pl.DataFrame, renames: Mapping[str, str], place: Place) -> pl.DataFrame:
    """Read each `unit`'s `tag`s, which stand in order, as conlleval does. `place` is of a row among them.

    An entity starts at any tag that cannot continue the one before, so a stray I- starts one.
    """
    written = tags["tag"].fill_null("")
    distinct = written.unique(maintain_order=True)
    parts = []
    for tag in distinct:
        tidy = tag.strip(" \t\0")
        renamed = renames.get(tidy.removesuffix(".0"), tidy)
        if not re.match(conll.TAG, renamed):
            raise _no_tag(place((written == tag).arg_true()[0]), renamed)
        name = "" if renamed == "O" else renamed[2:] or UNTYPED
        parts.append((_AS_IOBES.get(renamed[0], renamed[0]), renames.get(name, name)))
    read = pl.DataFrame(parts, {"prefix": pl.String, "type": pl.String}, orient="row")
    read = read[written.cast(pl.Enum(distinct)).to_physical()].with_columns(tags["unit"])

    prefix, kind, unit = pl.col("prefix"), pl.col("type"), pl.col("unit")
    starts = (
        prefix.is_in(["B", "S"])
        | prefix.shift().is_in(["E", "S", "O"])
        | kind.ne_missing(kind.shift())
        | unit.ne_missing(unit.shift())
    )
    row = pl.int_range(pl.len())
    first_row = pl.when(unit.ne_missing(unit.shift())).then(row).forward_fill()
    inside = read.with_columns(entity=starts.cum_sum(), at=row - first_row).filter(prefix != "O", kind != "O")
    entities = inside.group_by("entity", maintain_order=True).agg(
        unit.first(), kind.first(), start=pl.first("at"), end=pl.last("at") + 1
    )
    return entities.select(SCHEMA.keys()).cast(pl.Schema(SCHEMA))


def of_offsets(cells: pl.Series, renames: Mapping[str, str], place: Place) -> pl.DataFrame:
    """Read each row's list of records or triples. An entity that stands twice counts once."""
    found = []
    for unit, cell in enumerate(cells.to_list()):
        for record in _records(cell, unit, place):
            start, end, name = _offsets(record, unit, place)
            found.append((unit, start, end, renames.get(name, name)))
    entities = pl.DataFrame(found, SCHEMA, orient="row").filter(pl.col("type") != "O")
    return entities.unique().sort(SCHEMA.keys())


def _no_tag(place: str, tag: str) -> InputError:
    if not tag:
        return InputError(f"{place}: a tag is missing.\nWrite O for a token that is in no entity.")
    if tag.lstrip("-").replace(".", "").isdecimal() or tag.startswith("LABEL_"):
        first, second = ("LABEL_0", "LABEL_1") if tag.startswith("LABEL_") else ("0", "1")
        fix = f"Say what each stands for, as in `labels: {{{first}: O, {second}: B-PER}}`."
    elif not re.fullmatch(r"[\w.-]+", tag):
        fix = "Tags look like O, B-PER and I-PER. Correct it, or name the column of tags under `columns`."
    else:
        fix = f"Tags look like O, B-PER and I-PER. If it is a type, set `labels: {as_yaml({tag: f'I-{tag}'})}`."
    return InputError(f"{place}: {quoted(tag)} is no tag.\n{fix}")


def _records(cell: Any, unit: int, place: Place) -> list[Any]:
    if isinstance(cell, str):
        try:
            cell = json.loads(cell)
        except (ValueError, RecursionError):
            cell = _python_value(cell)
    if cell is not None and not isinstance(cell, list | tuple):
        raise InputError(f"{place(unit)}: the entities cannot be read as a list.\nWrite them as JSON, and [] for none.")
    return list(cell or ())


def _python_value(text: str) -> Any:
    """Give the text itself if it is no literal."""
    try:
        return ast.literal_eval(_NUMPY_NUMBER.sub(r"\1", text.strip()))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return text


def _offsets(record: Any, unit: int, place: Place) -> tuple[int, int, str]:
    values: list[Any] = list(record) if isinstance(record, list | tuple) and len(record) == 3 else [None] * 3
    if isinstance(record, dict):
        values = [
            next((record[key] for key in keys if record.get(key) is not None), None)
            for keys in (_START_KEYS, _END_KEYS, _TYPE_KEYS)
        ]
    start, end, name = values
    if isinstance(name, list) and len(name) == 1:  # as Label Studio has it
        name = name[0]
    if not all(re.fullmatch(r"\d{1,10}(\.0)?", str(offset)) for offset in (start, end)) or not isinstance(
        name, str | int
    ):
        raise InputError(
            f"{place(unit)}: an entity lacks a start, an end or a label.\n"
            'Write each as in {"start": 0, "end": 5, "label": "PER"}.'
        )
    start, end, name = int(float(start)), int(float(end)), str(name).strip()
    if not start < end < LAST_OFFSET:
        raise InputError(
            f"{place(unit)}: an entity starts at {start:,} and ends at {end:,}.\nThe end is the place after its last character."
        )
    if re.match(r"[BI]-\S", name):
        raise InputError(
            f"{place(unit)}: {quoted(name)} is a token’s tag, so this may be only a piece of an entity.\nSave whole entities, "
            'as a Hugging Face pipeline does with `aggregation_strategy="simple"`.'
        )
    return start, end, name
