"""Cells that hold a set of labels: lists, separated text, or a 0 or 1 per label."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from reportgen.errors import InputError
from reportgen.read.table import Place, Table, first_true
from reportgen.read.values import ValueType
from reportgen.read.values.classes import Labels, names_in
from reportgen.read.values.spelling import as_text
from reportgen.wording import quoted

_JOIN = "\x1f"
_BRACKETED = r"^(\[.*\]|\{.*\}|\(.*\)|set\(\))$"
_ITEM = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^,;|'"\s][^,;|]*"""


@dataclass(frozen=True)
class LabelSets(ValueType):
    """Each cell as one piece of text that is the same for the same set."""

    labels: Labels
    order: Sequence[str] | None

    def read(self, values: pl.Series, role: str, table: Table, place: Place) -> pl.Series:
        cells, order = _as_lists(values), self.order
        long = cells.alias("label").to_frame().with_row_index("row").explode("label", empty_as_null=True)
        if (width := _indicator_width(cells, long["label"])) is not None:
            if order and len(order) != width:
                raise InputError(
                    f"{table.name}: the {role} has {width:,} places, but `class_order` lists {len(order):,}.\n"
                    "List them all."
                )
            ordering = "of `class_order`" if order else "0, 1, 2 and so on"
            table.note(f"The {role} holds a 0 or 1 per label, in the order {ordering}.")
            names = pl.Series(order or [str(at) for at in range(width)]).gather(np.arange(long.height) % width)
            long = long.with_columns(label=names).filter(long["label"].str.contains("^(1|[tT])"))
        rows = long["row"]
        named = self.labels.read(long["label"].alias(values.name), role, table, lambda at: place(rows[at]))
        _refuse_commas(named, rows, role, place)
        joined = pl.col("label").unique().sort().cast(pl.String).str.join(_JOIN)
        sets = long.with_columns(label=named).drop_nulls().group_by("row").agg(joined)
        return pl.repeat("", len(values), eager=True).scatter(sets["row"], sets["label"])

    def differ(self, a: pl.Series, b: pl.Series) -> pl.Series:
        left, right = (side.str.to_lowercase().str.split(_JOIN).list.sort().list.join(_JOIN) for side in (a, b))
        return left != right


def label_counts(sets: pl.Series) -> dict[str, int]:
    counts = dict(sets.str.split(_JOIN).explode(empty_as_null=True).alias("label").value_counts().iter_rows())
    return {label: count for label, count in counts.items() if label}


def as_codes(sets: pl.Series, codes: Mapping[str, int]) -> pl.Series:
    """Each set as a sorted list of distinct codes."""
    code = pl.element().replace_strict({"": None, **codes}, return_dtype=pl.Int32)
    return sets.str.split(_JOIN).list.eval(code).list.drop_nulls().list.unique().list.sort()


def as_matrix(codes: pl.Series, width: int) -> csr_array:
    """A row per case and a column per code, 1 where the case has the label."""
    columns, ends = codes.explode(empty_as_null=False).to_numpy(), codes.list.len().cum_sum().to_numpy()
    return csr_array((np.ones(len(columns)), columns, np.append(0, ends)), shape=(len(codes), width))


def _as_lists(values: pl.Series) -> pl.Series:
    if isinstance(values.dtype, pl.List | pl.Array) and not values.dtype.inner.is_nested():
        return values.cast(pl.List(pl.String))
    text = as_text(values).fill_null("").str.strip_chars()
    if not (text.str.contains(_BRACKETED) | (text == "")).all():
        return text.str.replace_all(";", "|", literal=True).str.split("|")
    inner = text.replace("set()", "").str.replace_all(r"^.|.$", "").str.replace_all(r"np\.\w+\(([^)]*)\)", "${1}")
    if inner.str.contains(r"^[-\d.\s]*$").all():  # NumPy prints no commas
        return inner.str.extract_all(r"\S+")
    unquoted = pl.element().str.replace(r"""^['"](.*)['"]$""", "${1}")
    escaped = pl.element().str.starts_with('"') & pl.element().str.contains("\\", literal=True)
    decoded = pl.when(escaped).then(pl.element()).otherwise(pl.lit("null")).str.json_decode(pl.String)
    return inner.str.extract_all(_ITEM).list.eval(pl.coalesce(decoded, unquoted))


def _indicator_width(cells: pl.Series, items: pl.Series) -> int | None:
    """Lists of one length, of 0s and 1s with repeats among them, are indicators: a set has no repeats."""
    lengths = cells.list.len()
    binary = items.unique().str.contains(r"(?i)^([01](\.0*)?|true|false)$").fill_null(False).all()
    if binary and lengths.n_unique() == 1 and (cells.list.n_unique() < lengths).any():
        return int(lengths[0])
    return None


def _refuse_commas(named: pl.Series, rows: pl.Series, role: str, place: Place) -> None:
    known = set(names_in(named))
    for name in sorted(known):
        for parts in (name.split(","), name.split()):
            if parts[1:] and known.issuperset(map(str.strip, parts)) and ("," in name or all(map(str.isdigit, parts))):
                raise InputError(
                    f"{place(rows[first_true(named == name)])}: the {role} {quoted(name)} could be one label or "
                    "several.\nSeparate labels with | or ;, or rename this one with `labels`."
                )
