"""Reading a file's lines into a row per sentence, whichever way they hold its entities."""

from collections.abc import Mapping
from typing import NamedTuple

import polars as pl

from reportgen.extend import InputError, Lines, conll, quoted
from reportgen.tasks.spans import entities
from reportgen.tasks.spans.cells import as_lists, form_of

_SKIPPED = r"^-100(\.0)?$"
"""Hugging Face's tag for the pieces of a word after its first, and for padding."""
_NO_TOKENS = pl.lit(None, pl.List(pl.String))


class Sentences(NamedTuple):
    unit_of_line: pl.Series
    ids: pl.Series | None
    rows: pl.DataFrame
    """With `length` and `tokens` for tags, `text` for offsets, and `document`. What the file lacks is null."""
    entities: Mapping[str, pl.Series]
    """By role, each sentence's list of `start`, `end` and `type`. It is null where the cell is empty."""
    are_offsets: bool


def read_sentences(lines: Lines, renames: Mapping[str, str]) -> Sentences:
    forms = {
        role: form_of(lines.cells(role))
        for role in ("truth", "prediction")
        if role in lines and lines.cells(role).count()
    }
    if len(set(forms.values())) > 1:
        truth, prediction = (quoted(lines.columns[role]) for role in forms)
        raise InputError(
            f"{lines.table.name}: {truth} and {prediction} hold entities in different ways.\n"
            "Give both as tags, or both as offsets."
        )
    if "sentence" in lines:
        return _of_token_rows(lines, renames)
    ids = lines.require("id", lines.names("id")).cast(pl.String) if "id" in lines else None
    documents = lines.require("document", lines.names("document")) if "document" in lines else pl.lit(None)
    unit_of_line = pl.int_range(len(lines), dtype=pl.UInt32, eager=True)
    rows = pl.DataFrame({"unit": unit_of_line}).with_columns(document=documents).cast({"document": pl.String})
    ids = None if ids is None else _within_documents(ids, rows["document"])
    are_offsets = "offsets" in forms.values()
    rows, found = (_of_offset_lists if are_offsets else _of_tag_lists)(lines, rows, renames)
    by_role = {role: _by_sentence(of_role, lines.cells(role).is_not_null()) for role, of_role in found.items()}
    return Sentences(unit_of_line, ids, rows.select("length", "tokens", "text", "document"), by_role, are_offsets)


def _within_documents(ids: pl.Series, documents: pl.Series) -> pl.Series:
    """Sentences may be numbered afresh in each document."""
    return ids if ids.is_unique().all() or documents.has_nulls() else documents + ", " + ids


def _roles(lines: Lines) -> list[str]:
    return [role for role in ("truth", "prediction") if role in lines]


def _by_sentence(found: pl.DataFrame, is_given: pl.Series) -> pl.Series:
    lists = found.group_by("unit").agg(entities=pl.struct("start", "end", "type"))
    every = (
        is_given.alias("is_given").to_frame().with_row_index("unit").join(lists, "unit", "left", maintain_order="left")
    )
    return every.select(pl.when("is_given").then(pl.col("entities").fill_null([]))).to_series()


def _of_offset_lists(
    lines: Lines, rows: pl.DataFrame, renames: Mapping[str, str]
) -> tuple[pl.DataFrame, dict[str, pl.DataFrame]]:
    found = {role: entities.of_offsets(lines.cells(role), renames, lines.place) for role in _roles(lines)}
    has_text = "tokens" in lines and lines.cells("tokens").dtype == pl.String
    has_text = has_text and not lines.cells("tokens").str.contains(r"""^\[["']""").all()
    text = lines.cells("tokens") if has_text else pl.lit(None, pl.String)
    return rows.with_columns(length=pl.lit(None, pl.UInt32), tokens=_NO_TOKENS, text=text), found


def _of_tag_lists(
    lines: Lines, rows: pl.DataFrame, renames: Mapping[str, str]
) -> tuple[pl.DataFrame, dict[str, pl.DataFrame]]:
    lists = pl.DataFrame({role: as_lists(lines.cells(role)) for role in _roles(lines)})
    lengths = lists.select(pl.all().list.len())
    if lists.width > 1 and len(odd := (lengths["truth"] != lengths["prediction"]).arg_true()):
        true_length, predicted_length = lengths.row(odd[0])
        raise InputError(
            f"{lines.place(odd[0])}: this sentence has {true_length:,} true tags and {predicted_length:,} predicted ones.\n"
            "Give each token one of each. A model that cuts long sentences off should tag the rest O."
        )
    is_skipped = pl.col(lists.columns[0]).str.contains(_SKIPPED).fill_null(False)
    length = lengths.select(pl.coalesce(pl.all())).to_series()
    blank = pl.lit("O").repeat_by(
        length.fill_null(0)
    )  # where one of the two is missing, its sentence is left out later
    tags = lists.select(pl.all().fill_null(blank)).with_row_index("unit").filter(length > 0).explode(lists.columns)
    tags = tags.filter(~is_skipped)
    found = {role: _entities(lines, tags, role, tags["unit"], renames) for role in lists.columns}

    counts = rows.join(tags.group_by("unit").len(), "unit", "left", maintain_order="left")["len"].fill_null(0)
    rows = rows.with_columns(
        length=pl.when(length.is_not_null()).then(counts), tokens=_NO_TOKENS, text=pl.lit(None, pl.String)
    )
    if "tokens" in lines:
        cells = lines.cells("tokens")
        is_listed = cells.dtype.is_nested() or cells.cast(pl.String).str.contains(r"""^\[["'\]]""").all()
        tokens = as_lists(cells) if is_listed else cells.cast(pl.String).str.extract_all(r"\S+")
        if is_listed and len(odd := ((tokens.list.len() != counts) & (tokens.list.len() != length)).arg_true()):
            raise InputError(
                f"{lines.place(odd[0])}: this sentence has {tokens.list.len()[odd[0]]:,} tokens and {counts[odd[0]]:,} tags.\n"
                "Give each token one tag. To go by the tags alone, set `columns: {tokens: null}`."
            )
        rows = rows.with_columns(tokens=pl.when(tokens.list.len() == counts).then(tokens))
    return rows, found


def _entities(lines: Lines, tags: pl.DataFrame, role: str, line: pl.Series, renames: Mapping[str, str]) -> pl.DataFrame:
    of_role = tags.select("unit", tag=pl.col(role).cast(pl.String))
    return entities.of_tags(of_role, renames, lambda row: lines.place(line[row]))


def _of_token_rows(lines: Lines, renames: Mapping[str, str]) -> Sentences:
    keys = _sentence_keys(lines)
    numbered = keys.unique(maintain_order=True).with_row_index("unit")
    unit_of_line = keys.join(numbered, keys.columns, "left", nulls_equal=True, maintain_order="left")["unit"]
    cells = {role: lines.cells(role).cast(pl.String) for role in (*_roles(lines), "tokens") if role in lines}
    tags = _in_order(lines, pl.DataFrame({"unit": unit_of_line, **cells}).with_row_index("line"))
    tags = tags.filter(~pl.col(_roles(lines)[0]).str.contains(_SKIPPED).fill_null(False))

    tokens = pl.col("tokens").fill_null("") if "tokens" in lines else _NO_TOKENS.first()
    by_sentence = tags.group_by("unit").agg(length=pl.len(), tokens=tokens)
    rows = numbered.join(by_sentence, "unit", "left", maintain_order="left").with_columns(text=pl.lit(None, pl.String))
    everywhere = pl.repeat(True, rows.height, eager=True)
    found = {
        role: _by_sentence(_entities(lines, tags, role, tags["line"], renames), everywhere) for role in _roles(lines)
    }
    ids = None
    if lines.columns["sentence"] != conll.SENTENCE:
        ids = _within_documents(rows["sentence"], rows["document"])
    return Sentences(unit_of_line, ids, rows.select("length", "tokens", "text", "document"), found, are_offsets=False)


def _sentence_keys(lines: Lines) -> pl.DataFrame:
    """A sentence's name may stand only beside its first token."""
    keys = {
        role: lines.require(role, lines.names(role).forward_fill())
        for role in ("sentence", "document")
        if role in lines
    }
    return pl.DataFrame(keys).with_columns(document=keys.get("document")).cast(pl.String)


def _in_order(lines: Lines, tags: pl.DataFrame) -> pl.DataFrame:
    """Put the tokens in the order of their sentences, and within each by their position if they have one."""
    if "position" in lines:
        tags = tags.with_columns(position=lines.require("position", lines.numbers("position"))).sort("unit", "position")
        doubtful = tags.filter(~pl.struct("unit", "position").is_first_distinct())["line"]
        cause = "this token has the position of another in its sentence"
    else:
        doubtful = tags.filter(pl.col("unit") < pl.col("unit").shift())["line"]
        cause = "this token stands apart from the rest of its sentence"
    if len(doubtful) or (lines.table.query_rows and "position" not in lines):
        where = (
            f"{lines.place(doubtful[0])}: {cause}"
            if len(doubtful)
            else f"{lines.table.name}: a query’s rows have no order"
        )
        raise InputError(
            f"{where}.\nName the column that numbers a sentence’s tokens: `columns: {{position: …}}`. If sentences are "
            "numbered afresh in each document, name that one: `columns: {document: …}`."
        )
    return tags
