"""Answers in prose: taking the class out of them, and offering a pattern that does."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from reportgen.read.table import Place, Table
from reportgen.read.values.classes import Classes, ClassLabels
from reportgen.read.values.spelling import as_text, unwrapped

NO_MATCH = "(no match)"
_WITHOUT_PUNCTUATION = r"^\W*(.*\w)\W*$"


@dataclass(frozen=True)
class ExtractedLabels(ClassLabels):
    pattern: str

    def read(self, values: pl.Series, role: str, table: Table, place: Place) -> pl.Series:
        return super().read(self._extracted(values), role, table, place)

    def exemplars(self, values: pl.Series) -> pl.Series:
        return super().exemplars(values.filter(self._extracted(values).is_first_distinct()))

    def _extracted(self, values: pl.Series) -> pl.Series:
        answers, pattern = as_text(unwrapped(values)).fill_null(""), re.compile(self.pattern)
        distinct = answers.unique()
        return answers.replace_strict(
            distinct, pl.Series([_first_group(pattern, one) for one in distinct], dtype=pl.String)
        )


def fitting_pattern(strays: Mapping[str, int], classes: Classes) -> str | None:
    """One that finds a class in most of these answers, given with their counts, and leaves bare classes alone."""
    patterns = [_WITHOUT_PUNCTUATION]
    if len(classes) <= 30:
        names = "|".join(re.escape(name).replace("\\ ", " ") for name in sorted(classes.names, key=len, reverse=True))
        caseless = "(?i)" if min(map(len, classes.names)) > 1 else ""  # the choice A is not the article a
        patterns.append(rf"{caseless}(?<!\w)({names})(?!\w)")
    common = dict(sorted(strays.items(), key=lambda item: -item[1])[:1000])

    def found(pattern: re.Pattern[str]) -> int:
        if any(_first_group(pattern, name) != name for name in classes.names):
            return 0
        return sum(count for text, count in common.items() if classes.code(_first_group(pattern, text)) is not None)

    best = max(map(re.compile, patterns), key=found)
    return best.pattern if found(best) > sum(common.values()) / 2 else None


def _first_group(pattern: re.Pattern[str], answer: str) -> str:
    match = pattern.search(answer)
    groups = () if match is None else match.groups() or (match[0],)
    return next((group for group in groups if group is not None), "").strip() or NO_MATCH
