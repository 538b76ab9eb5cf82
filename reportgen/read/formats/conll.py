"""Tagged text: a token to a line with a blank line between sentences, or else a sentence's tags to a line."""

import polars as pl

from reportgen.errors import InputError
from reportgen.read.formats.grid import HeaderHints
from reportgen.read.table import SAMPLE_ROWS, Table, first_true, in_memory, positional

FORMAT = "CoNLL"
FORMAT_BY_LINE = "A sentence’s tags per line"
SENTENCE = "(sentence)"
DOCUMENT = "(document)"
"""The columns that number what blank lines and -DOCSTART- set apart."""
TAG = r"^(?:O|[BIESLUM](?:[-_]\S.*)?)$"

_NEW_DOCUMENT = r"^(-DOCSTART-|# ?newdoc\b)"
_COMMENT = r"^#"
_MOSTLY = 0.6
_MANY = 0.3
_SAMPLE_BYTES = 200_000
_MOST_TAG_COLUMNS = 3


def read(name: str, data: bytes, hints: HeaderHints) -> Table | None:
    """Give None for a file that is an ordinary table."""
    if hints.options.separator not in (None, "\t", " "):
        return None
    first = _lines(data[:_SAMPLE_BYTES]).head(SAMPLE_ROWS)
    filled = first.filter(pl.col("text") != "", ~pl.col("text").str.contains(rf"{_NEW_DOCUMENT}|{_COMMENT}"))
    fields = filled["text"].str.extract_all(r"\S+")
    if not fields.explode().str.contains(r"^(O$|[BI][-_])").any():
        return None
    has_tags = fields.list.last().str.contains(TAG)
    is_likely = hints.tagged_text == "expected" and (first["text"] == "").any() and fields.list.len().n_unique() <= 2
    if is_likely:  # other columns may follow the tags, and types may lack their prefix
        has_tags = fields.list.eval(pl.element().str.contains(TAG)).list.any()
    if has_tags.sum() <= (_MANY if is_likely else _MOSTLY) * len(fields):
        return None
    widths = fields.list.len()
    is_all_tags = fields.explode().str.contains(TAG).sum() > 0.95 * len(fields.explode())
    if is_all_tags and (widths.n_unique() > 2 or widths.mode()[0] > _MOST_TAG_COLUMNS):
        return _by_sentence(name, _lines(data))
    has_header = hints.options.header or (hints.options.header is None and any(map(hints.knows, fields[0])))
    has_header = has_header and not has_tags[0]
    if has_header and not (_lines(data.strip())["text"] == "").any():
        return None
    separator = "\t" if filled["text"].str.contains("\t").all() else " "
    return _by_token(name, _lines(data), separator, bool(has_header))


def _lines(data: bytes) -> pl.DataFrame:
    text = data.decode(errors="ignore").removeprefix("\ufeff").rstrip()  # a sample may end within a character
    return (
        pl.Series("text", [text]).str.split("\n").explode().str.strip_chars(" \t").to_frame().with_row_index("line", 1)
    )


def _by_sentence(name: str, lines: pl.DataFrame) -> Table:
    table = in_memory(name, FORMAT_BY_LINE, lines.select(tags="text"), lambda row: f"{name}, line {row + 1:,}")
    table.headerless = True
    return table


def _by_token(name: str, lines: pl.DataFrame, separator: str, has_header: bool) -> Table:
    """A line that starts with # is a comment unless it holds a tag, since that sign is a token too."""
    text = pl.col("text")
    starts_document = text.str.contains(_NEW_DOCUMENT)
    is_comment = text.str.contains(_COMMENT) & (
        text.str.contains(r"^# ?\S+ = ") | ~text.str.contains(r"\s(O|[BIESLUM][-_]\S+)(\s|$)")
    )
    ends_sentence = (text == "") | starts_document
    tokens = (
        lines.with_columns(ends_sentence.cum_sum().alias(SENTENCE), starts_document.cum_sum().alias(DOCUMENT))
        .filter(~ends_sentence, ~is_comment)
        .with_columns(fields=text.str.split("\t") if separator == "\t" else text.str.extract_all(r"[^ \t]+"))
    )
    header = tokens["fields"][0].to_list() if has_header else None
    tokens = tokens.slice(int(has_header))
    widths = tokens["fields"].list.len()
    width = len(header) if header else int(widths.mode().sort()[-1])
    numbers = tokens["line"]
    if (is_odd := widths != width).any():
        row = first_true(is_odd)
        raise InputError(
            f"{name}, line {numbers[row]:,}: the number of fields is {widths[row]:,} here, and {width:,} elsewhere.\n"
            "Give each token all its tags. If tokens hold spaces, put tabs between the columns."
        )
    names = header if header and len(set(header)) == width else positional(width)
    columns = [pl.col("fields").list.get(at).alias(column) for at, column in enumerate(names)]
    frame = tokens.select(*columns, pl.col(SENTENCE).rle_id() + 1, DOCUMENT)
    table = in_memory(name, FORMAT, frame, lambda row: f"{name}, line {numbers[row]:,}")
    table.headerless = names is not header
    return table
