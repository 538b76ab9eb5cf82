"""Cells that hold a set of labels: lists, separated text, or a 0 or 1 per label."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from reportgen.common.wording import counted, listed, quoted
from reportgen.errors import InputError
from reportgen.read.columns import names
from reportgen.read.table import Place, Table, first_true
from reportgen.read.values import ValueType
from reportgen.read.values.classes import SKIPPED, Labels, names_in
from reportgen.read.values.indicators import flags
from reportgen.read.values.spelling import as_text

# Control characters, which no label holds: one stands between labels, and one before a label never measured.
_JOIN = "\x1f"
_UNMEASURED = "\x1e"
_BRACKETED = r"^(\[.*\]|\{.*\}|\(.*\)|set\(\))$"
_ITEM = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^,;|'"\s][^,;|]*"""


@dataclass(frozen=True)
class LabelSets(ValueType):
    """Reads each cell as one piece of text that is the same for the same set."""

    labels: Labels
    order: Sequence[str] | None
    may_be_pending: bool = False
    """Whether an empty cell among lists, where no labels would be `[]`, is a truth that has yet to come."""

    def read(self, values: pl.Series, role: str, table: Table, place: Place) -> pl.Series:
        cells = _as_lists(values)
        if values.dtype == pl.String and self._are_words(cells):
            table.note(f"The labels in {quoted(values.name)} are separated by spaces.")
            cells = cells.list.first().fill_null("").str.extract_all(r"\S+")
        items = cells.alias("label").to_frame().with_row_index("row").explode("label", empty_as_null=True)
        sets = pl.repeat("", len(values), eager=True)
        prefix = pl.lit("")
        if self.may_be_pending and (values.dtype != pl.String or values.str.contains(_BRACKETED).any()):
            sets = sets.set(values.is_null(), None)

        if values.dtype == pl.Struct or _are_indicators(cells, items["label"]):
            order = names.classes_named_by(values.struct.fields) if values.dtype == pl.Struct else self.order
            items = _by_flag(cells, items, order, role, table, place)
            sets = sets.scatter(_missing_rows(items, role), None)
            items = items.filter(pl.col("flag").fill_null(True) & sets.is_not_null()[items["row"]])
            prefix = pl.when(pl.col("flag").is_null()).then(pl.lit(_UNMEASURED)).otherwise(prefix)
            if unmeasured := items["flag"].null_count():
                gaps = counted(unmeasured, "cell")
                text = f"the truth has no 0 or 1 in {gaps}. Such a case is left out for that label."
                table.warn("labels-not-measured", text, "note")
        elif padding := self._padding(cells, items["label"]):
            table.note(f"In {quoted(values.name)}, {listed(padding)} is padding, and no label.")
            items = items.filter(~pl.col("label").is_in(padding))

        rows = items["row"]
        named = self.labels.read(items["label"].alias(values.name), role, table, lambda at: place(rows[at]))
        _refuse_commas(named, rows, role, place)
        marked = items.with_columns(label=named).select("row", label=prefix + pl.col("label").cast(pl.String))
        joined = marked.drop_nulls().group_by("row").agg(pl.col("label").unique().sort().str.join(_JOIN))
        return sets.scatter(joined["row"], joined["label"])

    def differ(self, a: pl.Series, b: pl.Series) -> pl.Series:
        left, right = (side.str.to_lowercase().str.split(_JOIN).list.sort().list.join(_JOIN) for side in (a, b))
        return left != right

    def _are_words(self, cells: pl.Series) -> bool:
        """Tell whether spaces separate the labels: no cell holds two otherwise, and the cells combine fewer words."""
        if (cells.list.len() > 1).any():
            return False
        texts = cells.list.first().drop_nulls().unique()
        words = texts.str.extract_all(r"\S+").explode(empty_as_null=False)
        spaced = texts.filter(texts.str.contains(r"\S\s+\S"))
        plain = len(spaced) > 1 and not texts.str.contains(",").any() and self.labels.listed.isdisjoint(spaced)
        return plain and words.n_unique() < len(texts)

    def _padding(self, cells: pl.Series, items: pl.Series) -> list[str]:
        """Find what fills up lists of labels that are numbered from 0. A set has no repeats, so there -1 does too."""
        found = set(items.drop_nulls().unique().str.strip_chars()) - {""}
        marks = {SKIPPED, "-1"} if "-1" in found and (cells.list.count_matches("-1") > 1).any() else {SKIPPED}
        return sorted(found & marks - self.labels.listed) if all(map(str.isdecimal, found - marks)) else []


def holds(sets: pl.Expr, label: str) -> pl.Expr:
    """Flag the cells, as LabelSets reads them, that have the label."""
    return sets.str.split(_JOIN).list.contains(label)


def label_counts(sets: pl.Series) -> dict[str, int]:
    """Count the rows that have each label."""
    counts = dict(sets.str.split(_JOIN).explode(empty_as_null=True).alias("label").value_counts().iter_rows())
    return {label: count for label, count in counts.items() if label and not label.startswith(_UNMEASURED)}


def as_codes(sets: pl.Series, codes: Mapping[str, int]) -> pl.Series:
    """Turn each set into a sorted list of distinct codes. A label that was never measured gets -1 less its code."""
    signed = {**codes, **{_UNMEASURED + name: -1 - code for name, code in codes.items()}}
    code = pl.element().replace_strict({"": None, **signed}, default=None, return_dtype=pl.Int32)
    return sets.str.split(_JOIN).list.eval(code).list.drop_nulls().list.unique().list.sort()


def unmeasured_matrix(codes: pl.Series, width: int) -> csr_array | None:
    """Do as `as_matrix` for the labels that were never measured, or give None if there are none."""
    if not (codes.explode(empty_as_null=False) < 0).any():
        return None
    return as_matrix(codes.list.eval(-1 - pl.element()), width)


def as_matrix(codes: pl.Series, width: int) -> csr_array:
    """Make a matrix with a row per case and a column per code, which is 1 where the case has the label."""
    columns = codes.explode(empty_as_null=False).to_numpy()
    ends = codes.list.len().cum_sum().to_numpy()
    held = columns >= 0
    starts = np.append(0, np.cumsum(held))[np.append(0, ends).astype(np.intp)]
    return csr_array((np.ones(starts[-1]), columns[held], starts), shape=(len(codes), width))


def _as_lists(values: pl.Series) -> pl.Series:
    """Split each cell into a list of texts, whether it is a real list, a printed one, or separated by | or ;."""
    if values.dtype == pl.Struct:
        return pl.DataFrame(map(as_text, values.struct.unnest())).select(pl.concat_list(pl.all())).to_series()
    if isinstance(values.dtype, pl.List | pl.Array) and not values.dtype.inner.is_nested():
        return values.cast(pl.List(pl.String))
    text = as_text(values).fill_null("").str.strip_chars()
    if not (text.str.contains(_BRACKETED) | (text == "")).all():
        return text.str.replace_all(";", "|", literal=True).str.split("|")
    inner = text.replace("set()", "").str.replace_all(r"^.|.$", "").str.replace_all(r"np\.\w+\(([^)]*)\)", "${1}")
    if inner.str.contains(r"^([-\d.\s]|nan)*$").all():  # NumPy prints no commas
        return inner.str.extract_all(r"\S+")
    unquoted = pl.element().str.replace(r"""^['"](.*)['"]$""", "${1}")
    escaped = pl.element().str.starts_with('"') & pl.element().str.contains("\\", literal=True)
    decoded = pl.when(escaped).then(pl.element()).otherwise(pl.lit("null")).str.json_decode(pl.String)
    return inner.str.extract_all(_ITEM).list.eval(pl.coalesce(decoded, unquoted))


def _are_indicators(cells: pl.Series, items: pl.Series) -> bool:
    """Lists of 0s and 1s with repeats among them are indicators: a set has no repeats."""
    return flags(items) is not None and bool((cells.list.n_unique() < cells.list.len()).any())


def _by_flag(
    cells: pl.Series, items: pl.DataFrame, order: Sequence[str] | None, role: str, table: Table, place: Place
) -> pl.DataFrame:
    """Give each of the `items`, which is a 0 or a 1, the `label` of its place and a `flag`."""
    item_flags = flags(items["label"])
    lengths = cells.list.len()
    rows = items["row"]
    if item_flags is None:
        odd = [text for text in items["label"].drop_nulls().unique() if flags(pl.Series([text, "0"])) is None]
        at = first_true(items["label"].is_in(odd)) if odd else 0
        raise InputError(
            f"{place(rows[at])}: the {role} {quoted(items['label'][at])} is neither 0 nor 1.\n"
            "Correct it, or empty the cell if it was never measured."
        )
    width = int(lengths.to_frame().max().item())
    if (short := (lengths[rows] != width) & item_flags.is_not_null()).any():
        raise InputError(
            f"{place(rows[first_true(short)])}: this {role} has fewer than the {width:,} places of others.\n"
            "Give every label a place, with NaN where it was never measured."
        )
    if order and len(order) != width:
        raise InputError(
            f"{table.name}: the {role} has {width:,} places, but `class_order` lists {len(order):,}.\nList them all."
        )
    labels = pl.Series(order or [str(at) for at in range(width)])
    table.note(f"The {role} holds a 0 or 1 for each of {listed(map(quoted, labels))}.")
    places = items.select(pl.int_range(pl.len()).over("row")).to_series()
    return items.with_columns(label=labels.gather(places), flag=item_flags)


def _missing_rows(items: pl.DataFrame, role: str) -> pl.Series:
    """A prediction is whole or missing, and a truth is missing only if nothing of it was measured."""
    is_gap = pl.col("flag").is_null()
    by_row = items.group_by("row").agg(missing=is_gap.all() if role == "truth" else is_gap.any())
    return by_row.filter("missing")["row"]


def _refuse_commas(named: pl.Series, rows: pl.Series, role: str, place: Place) -> None:
    """Refuse a label such as `a,b` or `1 2` whose parts are labels too."""
    known = set(names_in(named))
    for name in sorted(known):
        for parts in (name.split(","), name.split()):
            is_made_of_labels = len(parts) > 1 and known.issuperset(map(str.strip, parts))
            if is_made_of_labels and ("," in name or all(map(str.isdigit, parts))):
                raise InputError(
                    f"{place(rows[first_true(named == name)])}: the {role} {quoted(name)} could be one label or "
                    "several.\nSeparate labels with | or ;, or rename this one with `labels`."
                )
