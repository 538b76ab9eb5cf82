"""Columns of classes: renaming by `labels`, words that mean missing, and the truth's set of classes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from reportgen import limits
from reportgen.common.arrays import Array
from reportgen.common.suggestions import did_you_mean
from reportgen.common.wording import as_yaml, listed, quoted
from reportgen.errors import InputError
from reportgen.read.table import Place, Table, first_true
from reportgen.read.values import ValueType
from reportgen.read.values.numbers import MISSING, is_number
from reportgen.read.values.spelling import as_text, caseless, normalise, unwrapped

OPPOSITE = {"0": "1", "false": "true", "no": "yes", "1": "0", "true": "false", "yes": "no"}
AFFIRMATIVE = ("1", "true", "yes")
SKIPPED = "-100"
_TWIN = {"true": "1", "false": "0", "1": "true", "0": "false"}
_SPREADSHEET_ERROR = re.compile(r"#(DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!)")


def _recoded(values: pl.Series, old: pl.Series, new: Sequence[str | None]) -> pl.Series:
    """Turn the column into an Enum of sorted names, given the new name of each of its distinct values."""
    kind = pl.Enum(sorted({name for name in new if name is not None}))
    if not len(kind.categories):
        return pl.Series(values.name, dtype=kind).extend_constant(None, len(values))
    if values.dtype.is_integer() and old.is_between(0, 127).all():  # such numbers can index a table
        by_number = dict(zip(old, new, strict=True))
        return pl.Series(values.name, map(by_number.get, range(128)), kind).gather(values)
    if values.dtype == pl.String:  # by way of small codes, in a tenth of the memory
        return pl.Series(values.name, new, kind).gather(values.cast(pl.Enum(old)).to_physical())
    return values.replace_strict(old, pl.Series(new, dtype=kind), default=None, return_dtype=kind)


def names_in(classes: pl.Series) -> list[str]:
    assert isinstance(classes.dtype, pl.Enum)
    return classes.dtype.categories.to_list()


def without_other_classes(truth: pl.Series, is_kept: Array) -> pl.Series:
    """Keep only the classes of some rows, and make any other null. A truth that is not of classes stays as it is."""
    if truth.dtype != pl.Enum:
        return truth
    held = sorted(truth.filter(is_kept).unique().drop_nulls().cast(pl.String))
    return truth if held == names_in(truth) else truth.cast(pl.Enum(held), strict=False)


class Labels:
    """The config's `labels`, applied to the classes of every file."""

    def __init__(self, renames: Mapping[str, str]) -> None:
        self.exact = {normalise(old): normalise(new) for old, new in renames.items()}
        self.listed = {*self.exact, *self.exact.values()}
        self._loose = {caseless(old): new for old, new in self.exact.items()}

    def after(self, first: Mapping[str, str]) -> "Labels":
        """Add renames that come before these."""
        return Labels(self.exact | {normalise(old): self.renamed(normalise(new)) for old, new in first.items()})

    def renamed(self, name: str) -> str:
        if name in self.exact:
            return self.exact[name]
        if name in self.listed:
            return name
        return self._loose.get(caseless(name)) or self.exact.get(_TWIN.get(name, ""), name)

    def originals(self, name: str) -> list[str]:
        """List what the class was called before renaming."""
        olds = [old for old, new in self.exact.items() if new == name]
        return olds if name in self.exact else [*olds, name]

    def read(self, values: pl.Series, role: str, table: Table, place: Place, may_skip: bool = False) -> pl.Series:
        """Read a column of classes as an Enum. It is null where the class is missing, or with `may_skip` is SKIPPED."""
        values = unwrapped(values)
        _refuse_lists(values, role, table)
        values = values if values.dtype.is_integer() else as_text(values)
        distinct = values.drop_nulls().unique()
        if role == "truth" and len(distinct) > limits.DISTINCT_VALUES:
            raise _too_many_classes(table.name)
        typed = [normalise(text) for text in distinct.cast(pl.String)]
        if broken := [raw for raw, name in zip(distinct, typed, strict=True) if _SPREADSHEET_ERROR.fullmatch(name)]:
            row = first_true(values.is_in(broken))
            raise InputError(
                f"{place(row)}: the {role} {quoted(values[row])} is a spreadsheet error.\nCorrect or empty the cell."
            )
        gaps = self._gaps(typed, role, table, may_skip)
        has_digits = bool((set(typed) - gaps) & {"0", "1"})
        names = [_TWIN[name] if has_digits and name in ("true", "false") else name for name in typed]
        return _recoded(values, distinct, [None if name in gaps else self.renamed(name) for name in names])

    def _gaps(self, typed: Sequence[str], role: str, table: Table, may_skip: bool) -> set[str]:
        """Pick the values that are no class. A word such as NA means missing only among numbers or true and false."""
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
        if may_skip and SKIPPED in others - self.listed and _numbered_from_0(others - {SKIPPED}):
            text = (
                f"a {role} of {SKIPPED} marks a row to skip, as in PyTorch, and is no class. If it is one, set "
                f"`labels: {as_yaml({SKIPPED: SKIPPED})}`."
            )
            table.warn("skipped-truth", text)
            gaps.add(SKIPPED)
        return gaps


class Classes:
    """The truth's classes, sorted. A class's place in `names` is its code everywhere."""

    def __init__(self, names: Iterable[str] = (), labels: Labels | None = None) -> None:
        self.names = tuple(names)
        self.labels = labels or Labels({})
        exact = {name: code for code, name in enumerate(self.names)}
        loose = defaultdict(list)
        for name, code in exact.items():
            loose[caseless(name)].append(code)
        twins = {_TWIN[name]: code for name, code in exact.items() if name in _TWIN}
        self._codes = twins | {name: codes[0] for name, codes in loose.items() if len(codes) == 1} | exact

    @classmethod
    def of(cls, found: Iterable[str], labels: Labels, where: str, complete: bool = True) -> "Classes":
        """With `complete`, a lone 0, 1, true, false, yes or no gains its opposite."""
        names = sorted(found)
        if len(names) > limits.CLASSES:
            raise _too_many_classes(where)
        _refuse_near_twins(names, labels, where)
        if complete and len(names) == 1:
            for old in labels.originals(names[0]):
                if other := OPPOSITE.get(old.casefold()):
                    styled = _in_case_of(old, other)
                    return cls(sorted({names[0], labels.renamed(styled)}), labels)
        return cls(names, labels)

    def __len__(self) -> int:
        return len(self.names)

    def code(self, name: str) -> int | None:
        """Find the class that a prediction or a config key means, whatever its letter case."""
        name = normalise(name)
        return self._codes.get(name, self._codes.get(caseless(name)))

    @property
    def conventional(self) -> int | None:
        """Of two classes, the one that was 1, true or yes before any renaming."""
        if len(self.names) != 2:
            return None
        olds = [{old.casefold() for old in self.labels.originals(name)} for name in self.names]
        for code in (0, 1):
            if olds[code] & set(AFFIRMATIVE) and olds[1 - code] & {"0", "-1", "false", "no"}:
                return code
        return None

    def answer(self, name: str) -> str | None:
        """Name the class that a config means; or an answer that the truth never holds, if `labels` lists it."""
        code = self.code(name)
        if code is not None:
            return self.names[code]
        name = normalise(name)
        return name if name in self.labels.exact.values() else None

    def no_such_answer(self, name: str) -> str:
        fix = f"If runs give that answer, list it: `labels: {as_yaml({name: name})}`."
        return f"the truth has no class {quoted(name)}.\n{did_you_mean(name, self.names, 'the truth')} {fix}"

    def code_in_file(self, name: str) -> int | None:
        """Find the class for a name from a file, to which `labels` still applies."""
        return self.code(self.labels.renamed(normalise(name)))


@dataclass(frozen=True)
class ClassLabels(ValueType):
    """One class per row, as an Enum."""

    labels: Labels

    def read(self, values: pl.Series, role: str, table: Table, place: Place) -> pl.Series:
        return self.labels.read(values, role, table, place)

    def differ(self, a: pl.Series, b: pl.Series) -> pl.Series:
        def key(name: str) -> str:
            if name in self.labels.listed:
                return name
            return _TWIN[name] if name in ("true", "false") else caseless(name)

        codes = {name: code for code, name in enumerate({key(name) for name in names_in(a) + names_in(b)})}
        left, right = (
            pl.Series([codes[key(name)] for name in names_in(side)], dtype=pl.Int32).gather(side.to_physical())
            for side in (a, b)
        )
        return left.ne_missing(right)

    def exemplars(self, values: pl.Series) -> pl.Series:
        return values.unique(maintain_order=True).head(limits.DISTINCT_VALUES + 1)


def _refuse_near_twins(names: Sequence[str], labels: Labels, where: str) -> None:
    """Refuse classes that differ only in letter case or a full stop, unless `labels` lists them all."""
    alike = defaultdict(list)
    for name in names:
        alike[caseless(name).removesuffix(".")].append(name)
    unsettled = [twins for twins in alike.values() if len(twins) > 1 and not labels.listed.issuperset(twins)]
    if not unsettled:
        return
    plainest_first = (sorted(twins, key=lambda name: (len(name.encode()), name.swapcase())) for twins in unsettled)
    merged = as_yaml({name: first for first, *rest in plainest_first for name in rest})
    apart = as_yaml({name: name for twins in unsettled for name in twins})
    raise InputError(
        f"{where}: the truth holds both {quoted(unsettled[0][0])} and {quoted(unsettled[0][1])}.\n"
        f"Merge them with `labels: {merged}`, or keep both with `labels: {apart}`."
    )


def _in_case_of(example: str, word: str) -> str:
    if example.isupper():
        return word.upper()
    return word.title() if example.istitle() else word


def _numbered_from_0(names: set[str]) -> bool:
    """Say whether classes are numbered, allowing for some that the test set lacks. A scale from -100 to 100 is not."""
    return bool(names) and all(name.isdecimal() and int(name) < 40 + 10 * len(names) for name in names)


def _refuse_lists(values: pl.Series, role: str, table: Table) -> None:
    if values.dtype.is_nested() or values.dtype == pl.Object:
        raise InputError(
            f"{table.name}: the {role} column {quoted(values.name)} holds lists, not one class per row.\n"
            "For sets of labels, set `task: multilabel`; otherwise name another column under `columns`."
        )


def _too_many_classes(where: str) -> InputError:
    return InputError(
        f"{where}: the truth is over the limit of {limits.CLASSES:,} classes.\n"
        "If it holds measurements, set `task: regression`; otherwise check `columns: {truth: …}`."
    )
