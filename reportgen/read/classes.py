"""How classes and ids are spelled. The one place that knows."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from reportgen import limits
from reportgen.errors import InputError
from reportgen.read.numbers import MISSING, is_number
from reportgen.read.table import Place, Table, first_true
from reportgen.wording import as_yaml, listed, quoted

OPPOSITE = {"0": "1", "false": "true", "no": "yes", "1": "0", "true": "false", "yes": "no"}
AFFIRMATIVE = ("1", "true", "yes")
_TWIN = {"true": "1", "false": "0", "1": "true", "0": "false"}
PADDING = "\0\ufeff\u200b \t\n\r\xa0\u3000"
WHOLE = r"^(-?(?:0|[1-9][0-9]*))(?:\.0+|,00?)$"
_EXPONENT = r"^-?[0-9]\.[0-9]+[eE][-+][0-9]{2}$"  # as NumPy and spreadsheets write every number
_UNTIDY = rf"[^!-~]|^$|{WHOLE}|{_EXPONENT}"
_SPREADSHEET_ERROR = re.compile(r"#(DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!)")


def spelled(text: str) -> str:
    """`1.0` is `1` and `TRUE` is `true`; `01` and `1.10` stay as typed."""
    text = unicodedata.normalize("NFC", text).strip(PADDING).strip()
    if re.match(_EXPONENT, text):
        text = repr(float(text))
    if whole := re.match(WHOLE, text):
        return "0" if whole[1] == "-0" else whole[1]
    return "1" if text == "+1" else text.lower() if text.lower() in ("true", "false") else text


def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def spelled_ids(values: pl.Series) -> pl.Series:
    """The same rules for a whole column: integers if all of them are, else text. Null where empty."""
    if values.dtype.is_integer() and values.dtype not in (pl.UInt64, pl.Int128):
        return values.cast(pl.Int64)
    text = as_text(values)
    if (numbers := _as_integers(text)) is not None:
        return numbers
    if not text.str.contains(_UNTIDY).any():
        return text
    text = text.str.strip_chars(PADDING).replace("", None)
    if not text.str.len_bytes().equals(text.str.len_chars()):
        text = text.str.normalize("NFC")
    if (exponent := text.str.contains(_EXPONENT)).any():
        text = text.cast(pl.Float64, strict=False).cast(pl.String).zip_with(exponent, text)
    text = text.str.replace(WHOLE, "${1}")
    return text if (numbers := _as_integers(text)) is None else numbers


def _as_integers(text: pl.Series) -> pl.Series | None:
    """None unless all are integers with no plus sign or leading zero, which only those below "1" can have."""
    numbers = text.cast(pl.Int64, strict=False)
    if numbers.null_count() > text.null_count():
        return None
    doubtful = text < "1"
    return numbers if numbers.filter(doubtful).cast(pl.String).equals(text.filter(doubtful)) else None


def as_text(values: pl.Series) -> pl.Series:
    if values.dtype.is_float():
        values = values.cast(pl.Float32 if values.dtype == pl.Float16 else values.dtype).fill_nan(None)
    try:
        return values.cast(pl.String)
    except pl.exceptions.PolarsError:
        return values.bin.encode("hex") if values.dtype == pl.Binary else pl.Series(values.name, map(str, values))


def recoded(values: pl.Series, old: pl.Series, new: Sequence[str | None]) -> pl.Series:
    """The column as an Enum of sorted names, given the new name of each of its distinct values."""
    kind = pl.Enum(sorted({name for name in new if name is not None}))
    if not len(kind.categories):
        return pl.Series(values.name, dtype=kind).extend_constant(None, len(values))
    if values.dtype.is_integer() and old.is_between(0, 127).all():  # such numbers can index a table
        by_number = dict(zip(old, new, strict=True))
        return pl.Series(values.name, map(by_number.get, range(128)), kind).gather(values)
    return values.replace_strict(old, pl.Series(new, dtype=kind), default=None, return_dtype=kind)


def names_in(classes: pl.Series) -> list[str]:
    assert isinstance(classes.dtype, pl.Enum)
    return classes.dtype.categories.to_list()


class Labels:
    """The config's `labels`, applied to the classes of every file."""

    def __init__(self, renames: Mapping[str, str]) -> None:
        self.exact = {spelled(old): spelled(new) for old, new in renames.items()}
        self.listed = {*self.exact, *self.exact.values()}
        self._loose = {folded(old): new for old, new in self.exact.items()}

    def renamed(self, name: str) -> str:
        if name in self.exact:
            return self.exact[name]
        if name in self.listed:
            return name
        return self._loose.get(folded(name)) or self.exact.get(_TWIN.get(name, ""), name)

    def originals(self, name: str) -> list[str]:
        """What the class was called before renaming."""
        return [old for old, new in self.exact.items() if new == name] + ([] if name in self.exact else [name])

    def read(self, values: pl.Series, role: str, table: Table, place: Place) -> pl.Series:
        """A column of classes, as an Enum that is null where the class is missing."""
        refuse_lists(values, role, table)
        values = values if values.dtype.is_integer() else as_text(values)
        distinct = values.drop_nulls().unique()
        if role == "truth" and len(distinct) > 3 * limits.CLASSES:
            raise too_many_classes(table.name)
        typed = [spelled(text) for text in distinct.cast(pl.String)]
        if broken := [raw for raw, name in zip(distinct, typed, strict=True) if _SPREADSHEET_ERROR.fullmatch(name)]:
            row = first_true(values.is_in(broken))
            raise InputError(
                f"{place(row)}: the {role} {quoted(values[row])} is a spreadsheet error.\nCorrect or empty the cell."
            )
        gaps = {name for name in typed if name.casefold() in MISSING and name not in self.listed}
        others = set(typed) - gaps
        if not others or not all(is_number(name) or name in _TWIN for name in others):
            if words := sorted(gaps - {""}):
                text = (
                    f"{listed(map(quoted, words))} in the {role} was read as a class. If it means missing, "
                    "empty those cells."
                )
                table.warn("missing-word-as-class", text)
            gaps = {""}
        mixed = bool(others & {"0", "1"})
        names = [_TWIN[name] if mixed and name in ("true", "false") else name for name in typed]
        return recoded(values, distinct, [None if name in gaps else self.renamed(name) for name in names])


@dataclass(frozen=True)
class Classes:
    """The truth's classes, sorted. A class's place in `names` is its code everywhere."""

    names: tuple[str, ...]
    labels: Labels

    @classmethod
    def of(cls, found: Iterable[str], labels: Labels, where: str, complete: bool = True) -> "Classes":
        """With `complete`, a lone 0, 1, true, false, yes or no gains its opposite."""
        names = sorted(found)
        if len(names) > limits.CLASSES:
            raise too_many_classes(where)
        alike = defaultdict(list)
        for name in names:
            alike[folded(name).removesuffix(".")].append(name)
        for first, *rest in alike.values():
            if rest and not labels.listed.issuperset([first, *rest]):
                a, b = as_yaml(first), as_yaml(rest[0])
                raise InputError(
                    f"{where}: the truth holds both {quoted(first)} and {quoted(rest[0])}.\n"
                    f"Merge them with `labels: {{{a}: {b}}}`, or keep both with `labels: {{{a}: {a}, {b}: {b}}}`."
                )
        if complete and len(names) == 1:
            for old in labels.originals(names[0]):
                if other := OPPOSITE.get(old.casefold()):
                    styled = other.upper() if old.isupper() else other.title() if old.istitle() else other
                    return cls(tuple(sorted({names[0], labels.renamed(styled)})), labels)
        return cls(tuple(names), labels)

    def __len__(self) -> int:
        return len(self.names)

    def code(self, name: str) -> int | None:
        """The class that a prediction or a config key means, whatever its letter case."""
        name = spelled(name)
        return self._codes.get(name, self._codes.get(folded(name)))

    @cached_property
    def conventional(self) -> int | None:
        """Of two classes, the one that was 1, true or yes before any renaming."""
        if len(self.names) != 2:
            return None
        olds = [{old.casefold() for old in self.labels.originals(name)} for name in self.names]
        for code in (0, 1):
            if olds[code] & set(AFFIRMATIVE) and olds[1 - code] & {"0", "-1", "false", "no"}:
                return code
        return None

    def code_in_file(self, name: str) -> int | None:
        """Likewise for a name from a file, to which `labels` still applies."""
        return self.code(self.labels.renamed(spelled(name)))

    @cached_property
    def _codes(self) -> dict[str, int]:
        exact = {name: code for code, name in enumerate(self.names)}
        loose = defaultdict(list)
        for name, code in exact.items():
            loose[folded(name)].append(code)
        twins = {_TWIN[name]: code for name, code in exact.items() if name in _TWIN}
        return twins | {name: codes[0] for name, codes in loose.items() if len(codes) == 1} | exact


def differ(a: pl.Series, b: pl.Series, labels: Labels) -> pl.Series:
    """Row by row, whether two columns of classes name different ones."""

    def key(name: str) -> str:
        return name if name in labels.listed else _TWIN[name] if name in ("true", "false") else folded(name)

    keys = sorted({key(name) for name in names_in(a) + names_in(b)})
    codes = {name: code for code, name in enumerate(keys)}
    left, right = (
        pl.Series([codes[key(name)] for name in names_in(side)], dtype=pl.Int32).gather(side.to_physical())
        for side in (a, b)
    )
    return left.ne_missing(right)


def refuse_lists(values: pl.Series, role: str, table: Table) -> None:
    if values.dtype.is_nested() or values.dtype == pl.Object:
        raise InputError(
            f"{table.name}: the {role} column {quoted(values.name)} holds lists, not one class per row.\n"
            "For sets of labels, set `task: multilabel`; otherwise name another column under `columns`."
        )


def too_many_classes(where: str) -> InputError:
    return InputError(
        f"{where}: the truth is over the limit of {limits.CLASSES:,} classes.\n"
        "If it holds measurements, set `task: regression`; otherwise check `columns: {truth: …}`."
    )
