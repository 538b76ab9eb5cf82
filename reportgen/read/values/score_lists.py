"""Cells that hold a score per class: lists, Spark ML vectors, mappings, and Hugging Face's labelled scores."""

import polars as pl

from reportgen.errors import InputError
from reportgen.read.table import Place, Table, check_width, first_true, positional
from reportgen.read.values import ValueType
from reportgen.read.values.numbers import as_numbers, rough_numbers
from reportgen.wording import quoted

_TEXT = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^\s,:{}'"]+)"""
_WRAPPER = r"""^(?:array|tensor|DenseVector|\{.*"values": ?)?\(?\[|\](?:, dtype=[\w.]+)?[)}]?$"""


def holds_scores(values: pl.Series) -> bool:
    """Whether a sample's cells are lists or mappings of numbers."""
    if isinstance(values.dtype, pl.List | pl.Array):
        return values.dtype.inner.is_numeric() or values.dtype.inner == pl.Struct
    if values.dtype != pl.String:
        return values.dtype == pl.Struct
    cells = values.drop_nulls().head(20).str.strip_chars()
    if not len(cells) or not cells.str.contains(r"^(array\(|tensor\(|DenseVector\()?[\[{]").all():
        return False
    return bool(cells.str.contains(":").all()) or rough_numbers(_split(cells).explode(empty_as_null=True)) is not None


class ScoreLists(ValueType):
    """As a struct with a field per entry. Entries that have no names get `positional` ones."""

    def read(self, values: pl.Series, role: str, table: Table, place: Place) -> pl.Series:
        values = _natively(values, table) if values.dtype.is_nested() else _from_text(values.cast(pl.String))
        if values.dtype == pl.Struct:
            frame = values.struct.unnest()
        elif isinstance(values.dtype, pl.List) and values.dtype.inner == pl.Struct:
            frame = _by_label(values, table, place)
        else:
            frame = _by_position(values, table, place)
        return pl.DataFrame([as_numbers(column, role, table, place) for column in frame]).to_struct()


def _natively(values: pl.Series, table: Table) -> pl.Series:
    if isinstance(values.dtype, pl.Struct) and {"type", "values"} <= set(values.struct.fields):
        if (values.struct.field("type") == 0).any():
            raise InputError(
                f"{table.name}: the column {quoted(values.name)} holds sparse vectors.\n"
                "Convert it with pyspark.ml.functions.vector_to_array before saving."
            )
        return values.struct.field("values").alias(values.name)
    return values


def _from_text(text: pl.Series) -> pl.Series:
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
        label, score = (each.str.extract(rf"^({_TEXT})"), each.str.extract(r":\s*(?:np\.float\d+\()?([^:)]+)\)?$"))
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
    pair = next((p for p in (["label", "score"], ["key", "value"]) if set(p) <= set(long.columns)), None)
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
