"""A file with one text to a line, perhaps with an id as Kaldi or sclite write it."""

import re

import polars as pl

from reportgen.common.wording import quoted
from reportgen.errors import Question
from reportgen.read.columns.guesses import holds_sentences
from reportgen.read.formats.grid import HeaderHints
from reportgen.read.table import SAMPLE_ROWS, Table, in_memory, no_rows

FORMAT = "A text per line"
TEXT = "text"
_FEWEST_IDS = 3
_NEARLY_ALL = 0.9
_BEFORE_A_TAB = r"^(?<id>[^\s]+)\t(?<text>[^\t]*)$"
_IN_BRACKETS = r"^(?<text>.*?)\s*\((?<id>[^\s()]*\d[^\s()]*)(?:\s+-?\d+)?\)\s*$"  # Sphinx adds a score
_FIRST_WORD = r"^(?<id>\S+)\s*(?<text>.*)$"
_SURELY_AN_ID = r"^0\d+$|[a-zA-Z].*\d|\d[-_]\d+[-_]\d"
"""As 0017, clip17 and 84-121-0017 are, and 17, 17th and 1.5kg are not."""


def read(name: str, data: bytes, hints: HeaderHints) -> Table | None:
    """Give None for a file that is a table after all, or that holds no sentences where the hints ask for those."""
    if not data:
        raise no_rows(name)
    text = data.decode().removeprefix("\ufeff").removesuffix("\n")
    first_lines = pl.Series(TEXT, text.split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS])
    if _is_a_table(first_lines, hints) or (hints.lines == "sentences" and not _is_prose(first_lines)):
        return None
    lines = pl.Series(TEXT, text.split("\n"))
    keyed = None if hints.has_ids is False else _with_ids(name, lines, hints)
    table = in_memory(
        name, FORMAT, lines.to_frame() if keyed is None else keyed, lambda row: f"{name}, line {row + 1:,}"
    )
    table.blank_lines_are_rows = True
    if "id" in table.columns:
        table.note("Each line’s id was taken apart from its text.")
    return table


def _is_a_table(lines: pl.Series, hints: HeaderHints) -> bool:
    if hints.options.separator or hints.options.header:
        return True
    cells = [cell.strip(' "') for cell in re.split(r"[,;|\t]", lines[0])]
    has_a_header = sum(map(hints.knows, cells)) >= 2
    if hints.lines == "sentences":  # where no text was asked for, a table is likelier, and may be set out with spaces
        has_a_header = any(map(hints.knows, cells)) or sum(map(hints.knows, lines[0].split())) >= 2
    has_columns = bool(lines.str.contains("\t").all() and not lines.str.contains(_BEFORE_A_TAB).all())
    has_an_id_column = len(cells) > 1 and cells[0].lower() == "id"
    return has_a_header or has_an_id_column or has_columns


def _is_prose(lines: pl.Series) -> bool:
    """The lines of a table that is set out with spaces all have the same number of words."""
    lengths = lines.str.count_matches(r"\S+")
    is_set_out = lengths.n_unique() <= 2 and lengths.mode()[0] > 1
    return holds_sentences(lines) and not is_set_out


def _with_ids(name: str, lines: pl.Series, hints: HeaderHints) -> pl.DataFrame | None:
    """Split each line into its id and its text, if the lines have ids."""
    filled = lines.head(int(lines.ne("").arg_true().to_numpy().max(initial=0)) + 1)
    if len(filled) < _FEWEST_IDS and not hints.has_ids:
        return None
    for pattern in (_BEFORE_A_TAB, _IN_BRACKETS, _FIRST_WORD):
        if filled.str.contains(pattern).all():
            frame = filled.str.extract_groups(pattern).struct.unnest().select("id", TEXT)
            return frame if pattern != _FIRST_WORD or _starts_with_ids(name, frame, hints) else None
    return None


def _starts_with_ids(name: str, lines: pl.DataFrame, hints: HeaderHints) -> bool:
    """An id that is taken for a word is always right, and a word that is taken for an id is never wrong. So a doubt is asked."""
    if hints.has_ids:
        return True
    words = lines["id"]
    enough = _NEARLY_ALL * len(words)
    if words.n_unique() < enough or words.str.contains(r"\d").sum() < enough or lines[TEXT].eq("").all():
        return False
    is_sure = words.str.contains(_SURELY_AN_ID).sum() >= enough
    if is_sure or hints.lines == "sentences":
        return is_sure
    raise Question(
        f"{name}: the lines start with different numbers, such as {quoted(words[0])}.\n"
        "If those are ids, set `columns: {id: id}`. If they belong to the texts, set `columns: {id: null}`."
    )
