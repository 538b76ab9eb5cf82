"""Cells that hold a score per class: lists, Spark ML vectors, mappings, and Hugging Face's labelled scores."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import polars as pl

from reportgen.common.wording import quoted
from reportgen.errors import InputError
from reportgen.read.table import Place, Table, check_width, first_true, positional
from reportgen.read.values import ValueType
from reportgen.read.values.numbers import as_numbers, rough_numbers
from reportgen.read.values.spelling import as_text, unwrapped

_QUOTED = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
_TEXT = rf"""(?:{_QUOTED}|[^\s,:{{}}'"]+)"""
_WRAPPER = r"""^(?:array|tensor|DenseVector|\{.*"values": ?)?\(?\[|\](?:, dtype=[\w.]+)?[)}]?$"""
_OPENING = re.compile(r"(array\(|tensor\(|DenseVector\()?[\[{]")
_TOP_ENTRY = re.compile(r"""\[?\{['"]label['"]:.*['"]score['"]:""")


def holds_scores(values: pl.Series) -> bool:
    """Say whether a sample's cells are lists or mappings of numbers."""
    if isinstance(values.dtype, pl.List | pl.Array):
        return values.dtype.inner.is_numeric() or values.dtype.inner == pl.Struct
    if values.dtype != pl.String:
        return values.dtype == pl.Struct
    first_cells = [cell.strip() for cell in islice(_filled(values), 20)]
    if not first_cells or not all(map(_OPENING.match, first_cells)):
        return False
    cells = pl.Series(first_cells)
    if cells.str.contains(r""":[\s\['"]*(np\.float\d+\()?[-\d.]""").all():  # a number after a key
        return True
    return rough_numbers(_split(cells).explode(empty_as_null=True)) is not None


class ScoreLists(ValueType):
    """Scores are read into a struct with a field per entry. Entries that have no names get `positional` ones."""

    def read(self, values: pl.Series, role: str, table: Table, place: Place) -> pl.Series:
        values = _parsed(values, table)
        if values.dtype == pl.Struct:
            frame = values.struct.unnest()
        elif isinstance(values.dtype, pl.List) and values.dtype.inner == pl.Struct:
            frame = _by_label(values, table, place)
        else:
            frame = _by_position(values, table, place)
        return pl.DataFrame([as_numbers(column, role, table, place) for column in frame]).to_struct()


@dataclass(frozen=True)
class TopEntry(ValueType):
    """The label or the score of cells that hold only the top class, as Hugging Face's `top_k=1` gives."""

    part: str
    type: ValueType

    def read(self, values: pl.Series, role: str, table: Table, place: Place) -> pl.Series:
        return self.type.read(self._part(values), role, table, place)

    def exemplars(self, values: pl.Series) -> pl.Series:
        part = self._part(values)
        return values.filter(part.is_first_distinct()) if self.part == "label" else values.head(1)

    def _part(self, values: pl.Series) -> pl.Series:
        entries = values if values.dtype.is_nested() else _from_text(values.cast(pl.String))
        if isinstance(entries.dtype, pl.List):
            entries = entries.list.eval(pl.element().sort_by(pl.element().struct["score"].cast(pl.Float64))).list.last()
        return entries.struct.field(self.part).alias(values.name)


def holds_top_entry(values: pl.Series) -> bool:
    if values.dtype == pl.String and not all(map(_TOP_ENTRY.match, _filled(values))):
        return False
    entries = unwrapped(_from_text(values) if values.dtype == pl.String else values)
    return entries.dtype == pl.Struct and set(entries.struct.fields) == {"label", "score"}


def label_lists(table: Table) -> list[str] | None:
    """Find the columns `labels` and `scores`, if each row lists all classes in its own order, as zero-shot output does."""
    pair = [column for name in ("labels", "scores") for column in table.columns if column.split(".")[-1] == name]
    if len(pair) != 2 or not holds_scores(table.sample(pair[1])):
        return None
    sets = _texts(table.sample(pair[0]).drop_nulls()).list.sort().unique()
    return pair if len(sets) == 1 and sets.list.n_unique()[0] == sets.list.len()[0] > 1 else None


def _filled(sample: pl.Series) -> Iterator[str]:
    return (cell for cell in sample.to_list() if cell is not None)


def _parsed(values: pl.Series, table: Table) -> pl.Series:
    """Turn the cells into lists or structs, however they were stored."""
    if values.name in table.combined:
        return _zipped(values)
    return _natively(values, table) if values.dtype.is_nested() else _from_text(values.cast(pl.String))


def _zipped(values: pl.Series) -> pl.Series:
    """Pair each row's list of labels with its list of scores. A row is null if they differ in length."""
    labels, scores = values.struct.unnest()
    scores = scores.cast(pl.List(pl.Float64)) if scores.dtype.is_nested() else _split(scores.str.strip_chars())
    pairs = pl.DataFrame({"label": _texts(labels), "score": scores}).with_row_index("row")
    pairs = pairs.filter(pl.col("label").list.len() == pl.col("score").list.len())
    entries = pairs.explode("label", "score", empty_as_null=True).group_by("row").agg(entry=pl.struct("label", "score"))
    rows = pl.DataFrame({"row": pl.int_range(len(values), dtype=pl.UInt32, eager=True)})
    return rows.join(entries, "row", "left", maintain_order="left")["entry"].alias(values.name)


def _texts(lists: pl.Series) -> pl.Series:
    if lists.dtype.is_nested():
        return lists.cast(pl.List(pl.String))
    quoted_items = as_text(lists).str.extract_all(_QUOTED)
    return quoted_items.list.eval(pl.element().str.replace_all(r"""^['"]|['"]$""", ""))


def _natively(values: pl.Series, table: Table) -> pl.Series:
    """Take the values out of Spark ML's vectors, and leave any other nested column as it is."""
    if isinstance(values.dtype, pl.Struct) and {"type", "values"} <= set(values.struct.fields):
        if (values.struct.field("type") == 0).any():
            raise InputError(
                f"{table.name}: the column {quoted(values.name)} holds sparse vectors.\n"
                "Convert it with pyspark.ml.functions.vector_to_array before saving."
            )
        return values.struct.field("values").alias(values.name)
    return values


def _from_text(text: pl.Series) -> pl.Series:
    """Parse printed cells: [0.1, 0.9], [{'label': 'a', 'score': 0.1}] or {'a': 0.1}."""
    text = text.str.strip_chars()
    start = text.drop_nulls().head(1)
    if not start.str.contains(":").any() or start.str.contains('"values"').any():
        return _split(text)
    each = pl.element()
    if start.str.contains(r"""['"]label['"]""").any():
        entries = text.str.extract_all(r"\{[^{}]*\}")
        label = each.str.extract(rf"""['"]label['"]: ?({_TEXT})""")
        score = each.str.extract(r"""['"]score['"]: ?(?:np\.float\d+\()?([^,})]+)""")
    else:
        entries = text.str.extract_all(rf"{_TEXT}: ?[^,}}]+")
        label = each.str.extract(rf"^({_TEXT})")
        score = each.str.extract(r":\s*(?:np\.float\d+\()?([^:)]+)\)?$")
    return entries.list.eval(pl.struct(label=label.str.replace_all(r"""^['"]|['"]$""", ""), score=score))


def _split(text: pl.Series) -> pl.Series:
    bare = text.str.replace_all(_WRAPPER, "").str.replace_all(r"np\.float\d+\(", "")
    cells = bare.str.extract_all(r"""[^\s,;)'"]+""")
    return cells.zip_with(cells.list.len() > 0, pl.Series([None], dtype=cells.dtype))


def _by_position(values: pl.Series, table: Table, place: Place) -> pl.DataFrame:
    if isinstance(values.dtype, pl.List):
        lengths = values.list.len()
        width = int(lengths.drop_nulls().first() or 1)  # type: ignore[arg-type]
        if (odd := lengths != width).any():
            row = first_true(odd)
            raise InputError(
                f"{place(row)}: this list holds {lengths[row]:,} scores, and the first one {width:,}.\n"
                "Give every row one score per class."
            )
        values = values.list.to_array(width)
    assert isinstance(values.dtype, pl.Array)
    check_width(table.name, values.dtype.size)
    return values.arr.to_struct(positional(values.dtype.size)).struct.unnest()


def _by_label(values: pl.Series, table: Table, place: Place) -> pl.DataFrame:
    long = values.alias("entry").to_frame().with_row_index("row").explode("entry", empty_as_null=True).unnest("entry")
    pair = next((fields for fields in (["label", "score"], ["key", "value"]) if set(fields) <= set(long.columns)), None)
    if pair is None:
        raise InputError(
            f"{table.name}: the entries of {quoted(values.name)} have no label and score.\n"
            "Name a column of scores under `columns`."
        )
    long = long.select("row", label=pl.col(pair[0]).cast(pl.String), score=pair[1]).drop_nulls("label")
    labels = long["label"].unique().sort()
    check_width(table.name, len(labels))
    counts = long.group_by("row").agg(entries=pl.len(), distinct=pl.col("label").n_unique()).sort("row")
    odd = (counts["entries"] != len(labels)) | (counts["distinct"] != len(labels))
    if odd.any() or not len(labels):
        raise InputError(
            f"{place(counts['row'][first_true(odd)] if len(labels) else 0)}: this row does not score each of the "
            f"{len(labels):,} classes once.\nSave the scores of all classes (top_k=None), or only the top label."
        )
    rows = values.to_frame("entry").with_row_index("row").select("row")
    parts = long.partition_by("label", as_dict=True)
    return pl.DataFrame(
        [
            rows.join(parts[(label,)], on="row", how="left", maintain_order="left")["score"].alias(label)
            for label in labels
        ]
    )
