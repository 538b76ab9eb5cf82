"""Which columns of a run's file hold its predictions and its scores."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from reportgen.errors import InputError, Question
from reportgen.read import columns, names
from reportgen.read.classes import Classes
from reportgen.read.lists import holds_scores
from reportgen.read.numbers import glance, has_fractions, is_number
from reportgen.read.roles import Sheet
from reportgen.read.table import Table
from reportgen.wording import listed, quoted


@dataclass
class Layout:
    prediction: str | None = None
    score: str | None = None
    """One column: a score, or a list of them."""
    scores: dict[str, str] = field(default_factory=dict)
    """A column per class, by the class's name in the file."""
    unnamed: list[str] = field(default_factory=list)
    """A column per class, known only by position."""
    either: str | None = None
    """A column that holds predictions, unless it turns out to be a copy of the truth."""

    @property
    def numbers(self) -> list[str]:
        return [*filter(None, [self.score]), *self.scores.values(), *self.unnamed]

    @property
    def roles(self) -> dict[str, str | None]:
        several = listed(self.numbers, 8) if self.scores or self.unnamed else None
        return {"prediction": self.prediction, "score": self.score, "scores": several}


def find_layout(sheet: Sheet, classes: Classes) -> Layout:
    table, named = sheet.table, sheet.named
    layout = Layout(named.get("prediction"), named.get("score"), named.get("scores") or {})
    if not sheet.searchable:
        return layout
    free = sheet.free
    wants_score = not named.keys() & {"score", "scores"}
    if wants_score:
        layout.scores = class_columns(table, free, classes)
        numbered = table.headerless or free == [str(at) for at in range(len(free))]
        if not layout.scores and numbered and len(free) > 1 and _all_numbers(table, free):
            layout.unnamed = free
    free = [column for column in free if column not in set(layout.numbers)]
    said = names.candidates(free, "prediction") or [c for c in free if names.hints_at(c, "prediction")]
    scored = [column for column in said if _is_score(table, column, classes)]
    if "prediction" not in named:
        layout.prediction = columns.only(table, "prediction", [column for column in said if column not in scored])
    if wants_score and not layout.numbers:
        usual = names.candidates(free, "score") or [
            c for c in free if (names.hints_at(c, "score") and _could_be_model_score(c)) or class_in(c, classes)
        ]
        rivals = [column for column in dict.fromkeys([*usual, *scored]) if column != layout.prediction]
        if named.get("prediction") and len(rivals) > 1:
            table.note(f"Left out, since none is named as the score: {listed(map(quoted, rivals))}.")
        else:
            layout.score = columns.only(table, "score", rivals)
    lone = sheet.either or (free[0] if len(free) == 1 and not layout.numbers and not layout.prediction else None)
    if lone and not layout.prediction:
        if _is_score(table, lone, classes) and not layout.numbers:
            layout.score = lone
        elif "prediction" not in named:
            layout.prediction, layout.either = (None, lone) if layout.numbers else (lone, None)
    if not layout.prediction and not layout.numbers:
        question = columns.not_found(table, "prediction or the score", "prediction", " or `columns: {score: …}`")
        question.answers = [] if table.headerless or len(free) > 20 else _class_valued(table, free, classes)
        raise question
    return layout


def class_in(column: str, classes: Classes) -> str | None:
    """The class that a score column is named after, as in `p_spam`."""
    found = [name for (before, after), name in _splits(column, classes) if names.is_score_affix(f"{before} {after}")]
    return max(found, key=len, default=None)


def class_columns(table: Table, free: list[str], classes: Classes) -> dict[str, str]:
    """A set of columns named alike, one for each class, such as `.pred_ham` and `.pred_spam`."""
    families: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for column in [] if table.headerless else free:
        for affixes, name in _splits(column, classes):
            families[affixes].setdefault(name, column)
    whole = {
        affixes: family
        for affixes, family in families.items()
        if len({classes.code_in_file(name) for name in family}) == len(classes)
        and (len(classes) > 1 or names.is_score_affix(" ".join(affixes)))
        and _are_scores(table, list(family.values()), " ".join(affixes))
    }
    likely = [affixes for affixes in whole if not names.is_raw_score(" ".join(affixes))] or list(whole)
    if len(likely) > 1:
        sets = listed((quoted(f"{before}…{after}") for before, after in likely), last="or")
        example = ", ".join(f"{name}: {column}" for name, column in list(whole[likely[0]].items())[:2])
        raise Question(
            f"{table.name}: the scores could be the columns {sets}.\nName them: `columns: {{scores: {{{example}}}}}`."
        )
    return _with_absent_classes(table, free, likely[0], whole[likely[0]]) if likely else {}


def _splits(column: str, classes: Classes) -> list[tuple[tuple[str, str], str]]:
    """Each way to read the column's name as a class with text before or after it."""
    edges = [
        m.start() for m in re.finditer(r"(?<=[\W_])|(?=[\W_])|(?<=[a-zA-Z])(?=\d)|(?<=[a-z])(?=[A-Z])", column[:80])
    ]
    spans = [(start, len(column)) for start in {0, *edges}] + [(0, end) for end in edges]
    spans += [(m.start(1), m.end(1)) for m in re.finditer(r"[(\[=]([^()\[\]=]+)[)\]]$", column)]
    found = []
    for start, end in sorted(set(spans)):
        text = column[start:end]
        if text.strip() != text or (
            is_number(text) and column[:start].endswith("-") and classes.code_in_file(f"-{text}") is not None
        ):
            continue
        for name in dict.fromkeys([text, text.replace("_", " "), text.replace(".", " ")]):
            if name and name == name.strip() and classes.code_in_file(name) is not None:
                found.append(((column[:start], column[end:]), name))
                break
    return found


def _are_scores(table: Table, family: list[str], affix: str) -> bool:
    """Columns of probabilities sum to 1; other numbers count if their names say that they are scores."""
    if not _all_numbers(table, family):
        return False
    known = names.is_score_affix(affix)
    if _sums_to_one(table, family):
        return known or any(has_fractions(column) for column in table.peek(family[:20]))
    return known and (not affix.strip() or any(has_fractions(column) for column in table.peek(family[:20])))


def _with_absent_classes(
    table: Table, free: list[str], affixes: tuple[str, str], family: dict[str, str]
) -> dict[str, str]:
    """A model may score classes that this truth lacks, and its top score may be among them."""
    before, after = affixes
    used = set(family.values())
    extra = {
        column[len(before) : len(column) - len(after)]: column
        for column in free
        if column not in used
        and column.startswith(before)
        and column.endswith(after)
        and len(column) > len(before + after)
    }
    if not extra or _sums_to_one(table, list(used), within=1e-6):
        return family
    sample = table.peek(list(extra.values()))
    extra = {
        name: column for name, column in extra.items() if has_fractions(sample[column]) and not names.is_usual(name)
    }
    widened = family | extra
    plainly_marked = bool(before or after) and names.is_score_affix(f"{before} {after}")
    return widened if extra and (plainly_marked or _sums_to_one(table, list(widened.values()))) else family


def _all_numbers(table: Table, family: list[str]) -> bool:
    return all(glance(column) is not None for column in table.peek(family[:50]))


def _sums_to_one(table: Table, family: list[str], within: float = 0.02) -> bool:
    sample = table.peek(family).head(50)
    as_floats = pl.all().cast(pl.String).str.strip_chars().str.replace(",", ".").cast(pl.Float64, strict=False)
    sums = sample.select(as_floats).drop_nulls().to_numpy().sum(axis=1)
    return bool(len(sums)) and bool((np.abs(sums - 1) <= within).all())


def _is_score(table: Table, column: str, classes: Classes) -> bool:
    """Whether a column with a prediction's name holds scores instead."""
    sample = table.sample(column)
    if holds_scores(sample):
        return True
    if not has_fractions(sample):
        return False
    values = sample.drop_nulls().cast(pl.String)
    fractions = [value for value in values if not re.fullmatch(r"\s*-?\d+([.,]0*)?\s*", value) and is_number(value)]
    return not any(classes.code_in_file(value) is not None for value in fractions)


def _could_be_model_score(column: str) -> bool:
    """`credit_score` is a feature, where `score_forest` and `fraud_probability` are answers."""
    return names.words(column)[-1:] != ["score"] or bool({"model", "pred", "y"} & set(names.words(column)))


def _class_valued(table: Table, free: list[str], classes: Classes) -> list[str]:
    if not free:
        raise InputError(
            f"{table.name}: it holds {listed(map(quoted, table.columns))}, and no predictions or scores.\n"
            "Add them; if one of these columns is the prediction, name it with `columns: {prediction: …}`."
        )
    flat = [column for column in table.peek(free) if not column.dtype.is_nested() and column.dtype != pl.Object]
    return [c.name for c in flat if all(classes.code_in_file(str(v)) is not None for v in c.drop_nulls().unique())]
