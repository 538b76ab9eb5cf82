"""What a column holds: a tag in each row, a list of tags or tokens, or a list of offsets."""

from typing import Literal

import polars as pl

from reportgen.extend import conll, plain_name, unquoted

Form = Literal["tag", "tags", "offsets"]

_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_STARTS_WITH_A_RECORD = r"^\s*[\[(]\s*[\[({]"
_RECORD = r"""^\[\{.*["']start["']: ?\d.*["']end["']: ?\d"""
_TRIPLE = r"""^\[[\[(]\d+, ?\d+, ?["']"""
_WHOLE_NUMBER = r"^-?\d+(\.0)?$"
_MANY = 0.3


def form_of(cells: pl.Series) -> Form:
    """A column of nothing but empty lists is taken for offsets."""
    if isinstance(cells.dtype, pl.List | pl.Array):
        inner = cells.dtype.inner
        return "offsets" if inner.is_nested() or inner == pl.Null else "tags"
    text = cells.head(10_000).cast(pl.String).drop_nulls().str.strip_chars()
    if text.str.starts_with("[").any():
        return "offsets" if text.str.contains(_STARTS_WITH_A_RECORD).any() or (text == "[]").all() else "tags"
    is_a_tag = pl.element().str.contains(rf"{conll.TAG}|{_WHOLE_NUMBER}")
    fields = as_lists(text)
    return "tags" if (fields.list.eval(is_a_tag).list.sum() > 1).any() else "tag"


def could_hold_entities(cells: pl.Series) -> bool:
    """Say whether the first cells are plainly tags or offsets. Numbers could be anything."""
    if cells.dtype in (pl.Struct, pl.Object, pl.Binary) or not cells.count():
        return False
    if form_of(cells) == "offsets":
        return plain_name(cells.name) not in ("tokens", "sents")  # spaCy gives the offsets of those too
    tags = _tags_in(cells)
    return tags.str.contains(conll.TAG).sum() > _MANY * len(tags)


def types_in(cells: pl.Series) -> set[str]:
    """Collect the types that some tags name."""
    return set(_tags_in(cells).str.extract(r"^[BIESLUM][-_](.+)").drop_nulls())


def holds_entity_tags(cells: pl.Series) -> bool:
    """Say whether the cells must be tags, and so no classes: all look like tags, and some mark a start or an inside."""
    if cells.dtype not in (pl.String, pl.Categorical, pl.List(pl.String)):
        return False
    if not cells.head(200).explode().cast(pl.String).str.contains(r"\bO\b|[BI]-").any() or form_of(cells) == "offsets":
        return False
    tags = _tags_in(cells).unique()
    are_tags = tags.str.contains(conll.TAG).all() and tags.str.contains(r"^[BI]-.").any()
    return bool(are_tags) and "O" in tags


def holds_offsets(cells: pl.Series) -> bool:
    """Say whether the cells are lists of records with a start and an end, or of two numbers and a label."""
    if isinstance(cells.dtype, pl.List):
        inner = cells.dtype.inner
        return isinstance(inner, pl.Struct) and {"start", "end"} <= {field.name for field in inner.fields}
    return cells.dtype == pl.String and cells.str.contains(f"{_RECORD}|{_TRIPLE}").any()


def as_lists(cells: pl.Series) -> pl.Series:
    """Read lists of texts, as JSON, Python or NumPy write them, or with spaces or commas between the items."""
    if cells.dtype.is_nested():
        return cells.cast(pl.List(pl.String))
    text = cells.cast(pl.String).str.strip_chars()
    is_bracketed = text.str.starts_with("[") & text.str.ends_with("]")
    if not is_bracketed.all() or not text.count():
        return text.str.extract_all(r"[^\s,;|]+")
    items = text.str.extract_all(rf"{_QUOTED}|[^\s,\[\]]+")
    plain = items.list.eval(pl.element().str.replace(r"""(?s)^["'](.*)["']$""", "$1"))
    escaped = text.str.contains("\\", literal=True).arg_true()
    if not len(escaped):
        return plain
    decoded = pl.Series([list(map(unquoted, row)) for row in items.gather(escaped).to_list()], dtype=pl.List(pl.String))
    places = pl.int_range(len(text), eager=True).scatter(escaped, pl.int_range(len(escaped), eager=True) + len(text))
    return pl.concat([plain, decoded]).gather(places)


def _tags_in(cells: pl.Series) -> pl.Series:
    tags = cells if form_of(cells) == "tag" else as_lists(cells.head(200)).explode()
    return tags.cast(pl.String).drop_nulls().str.strip_chars()
