"""Files whose truths and answers are texts: in a table's columns, or one to a line."""

import ast
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import polars as pl

from reportgen.common.wording import counted, quoted
from reportgen.errors import InputError
from reportgen.read.columns import names, search
from reportgen.read.columns.guesses import holds_sentences
from reportgen.read.columns.roles import ColumnRoles, wanted_names
from reportgen.read.formats import lines
from reportgen.read.layout import Field, Layout
from reportgen.read.open import open_table
from reportgen.read.table import Place, Table, first_true
from reportgen.read.values import ValueType
from reportgen.read.values.classes import Classes
from reportgen.read.values.numbers import rough_numbers
from reportgen.read.values.spelling import as_text
from reportgen.sources.job import RunSpec
from reportgen.sources.source import Source

_BETWEEN = "\x1f"  # a row's references are held as one text, which can be hashed and compared
_ITEM = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|-?\d+(?:\.\d+)?)"""
_LIST = rf"^\[\s*(?:{_ITEM}\s*,?\s*)*\]$"
"""As JSON, Python or NumPy write one."""
_RECORD = r"""^\[?\s*\{\s*["'](text|answer_start)["']"""
_WHOLE_NUMBER = r"^(-?\d+)\.0$"
"""pandas writes a column of whole numbers so, once it has a gap."""


def unquoted(item: str) -> str:
    """Read one item of a list as JSON, Python or NumPy write it."""
    if not item.startswith(('"', "'")):
        return item
    try:
        text = str(ast.literal_eval(item.replace("\\/", "/")))
        return text.encode("utf-16", "surrogatepass").decode("utf-16")  # JSON writes a rare character as two
    except (SyntaxError, ValueError):
        return item.strip("\"'")


def _items(cell: str) -> str:
    return _BETWEEN.join(map(unquoted, re.findall(_ITEM, cell)))


def _joined(values: pl.Series, table: Table, place: Place) -> pl.Series:
    """Give each row's one or several texts as one."""
    if values.dtype == pl.Struct:
        return _joined_fields(values.struct.unnest(), table, place)
    if values.dtype == pl.Array:
        values = values.arr.to_list()
    if isinstance(values.dtype, pl.List) and not values.dtype.inner.is_nested():
        return values.cast(pl.List(pl.String)).list.join(_BETWEEN)
    texts = as_text(values).str.replace_all(_BETWEEN, " ", literal=True).str.replace(_WHOLE_NUMBER, "$1")
    if table.blank_lines_are_rows:
        return texts
    holds_records = texts.is_not_null() if values.dtype.is_nested() else texts.str.contains(_RECORD).fill_null(False)
    if holds_records.any():
        raise InputError(
            f"{place(first_true(holds_records))}: {quoted(values.name)} holds records, not texts.\n"
            "Save each row’s text, or a list of texts."
        )
    listing = texts.str.contains(_LIST).arg_true()
    return texts.scatter(listing, list(map(_items, texts[listing]))) if len(listing) else texts


def _joined_fields(fields: pl.DataFrame, table: Table, place: Place) -> pl.Series:
    """Join columns that hold a reference each, of which an empty one is none. Of SQuAD's answers, only `text` counts."""
    if "text" in fields:
        return _joined(fields["text"], table, place)
    texts = pl.DataFrame([_joined(field, table, place) for field in fields])
    joined = pl.concat_str(pl.all().replace("", None), separator=_BETWEEN, ignore_nulls=True)
    return texts.select(pl.when(pl.any_horizontal(pl.all().is_not_null())).then(joined)).to_series()


class _References(ValueType):
    def read(self, values: pl.Series, role: str, table: Table, place: Place) -> pl.Series:
        return _joined(values, table, place).alias(values.name)


class _Answers(ValueType):
    """A missing answer is an empty one. To leave it out would flatter a run that fails on the hard rows."""

    def read(self, values: pl.Series, role: str, table: Table, place: Place) -> pl.Series:
        texts = _joined(values, table, place).fill_null("")
        if (has_several := texts.str.contains(_BETWEEN, literal=True)).any():
            raise InputError(
                f"{place(first_true(has_several))}: {quoted(values.name)} holds several answers.\nKeep one for each row."
            )
        if empty := int((texts.str.strip_chars() == "").sum()):
            table.note(f"It has {counted(empty, 'empty answer')}.")
        return texts


class TextColumn(NamedTuple):
    prediction: str

    @property
    def fields(self) -> dict[str, Field]:
        return {"prediction": Field(self.prediction, "prediction", _Answers())}

    @property
    def by_role(self) -> dict[str, str]:
        return self._asdict()


class TextLayout(Layout[TextColumn]):
    """In each row, `truth` is a list of one or more texts, and `prediction` is a text."""

    answer_kind = None
    follows_time = False

    @property
    def truth(self) -> ValueType:
        return _References()

    @staticmethod
    def encode(truth: pl.Series, classes: Classes) -> pl.Series:
        return truth.str.split(_BETWEEN)

    def open_file(self, source: Source, run: RunSpec | None) -> Table:
        given = run.columns if run else self.job.config.columns.given()
        has_ids = given["id"] is not None if "id" in given else None
        return open_table(source, wanted_names(self.job, run), by_line="all", has_ids=has_ids)

    def run_roles(self, run: RunSpec, table: Table, anchor: ColumnRoles | None) -> ColumnRoles:
        """If only one of two files of lines had ids, they might be words that the other is marked on."""
        roles = super().run_roles(run, table, anchor)
        if (
            anchor
            and table.blank_lines_are_rows
            and anchor.table.blank_lines_are_rows
            and bool(roles.id) != bool(anchor.id)
        ):
            keyed, bare = (table, anchor.table) if roles.id else (anchor.table, table)
            raise InputError(
                f"{keyed.name}: its lines have ids, such as {quoted(keyed.sample('id')[0])}, and those of {bare.name} have "
                "none.\nGive both files ids. If they belong to the texts, set `columns: {id: null}`."
            )
        return roles

    def truth_columns_among(self, table: Table, columns: list[str]) -> list[str]:
        """Columns such as ref1 and ref2 hold a reference each. Other rivals are a question."""
        answers = names.written_answers(columns)
        found = names.references([column for column in columns if column not in answers])
        return found if len(found) == 1 or all(names.plain(each).startswith("ref") for each in found) else []

    def known_answers(self, run: RunSpec, table: Table) -> Mapping[str, Any]:
        """Settle the answers first, since `response` and `text` may also name a reference."""
        if "prediction" in run.columns or not table.columns:
            return {}
        if table.blank_lines_are_rows:
            return {"prediction": lines.TEXT}
        found = names.written_answers([column for column in table.columns if column != run.columns.get("truth")])
        return {"prediction": found[0]} if len(found) == 1 else {}

    def run_columns(self, run: RunSpec, roles: ColumnRoles, classes: Classes) -> TextColumn:
        table = roles.table
        if found := roles.named.get("prediction") or search.only(
            table, "prediction", names.written_answers(roles.free)
        ):
            return TextColumn(found)
        # A column with the name of the truth's may be a copy of it, so it is the answer only if no other could be.
        texts = [column for column in roles.free if rough_numbers(table.sample(column)) is None]
        candidates = [roles.truth_or_prediction, *texts] if roles.truth_or_prediction else roles.free
        if len(candidates) == 1:
            return TextColumn(candidates[0])
        raise search.not_found(
            table, "prediction", likely=[each for each in texts if holds_sentences(table.sample(each))]
        )
