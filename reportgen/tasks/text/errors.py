"""What kinds of word error a run makes, and how their rate goes with the length of the reference."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from reportgen.extend import Array, TaskAnalysis, ratio
from reportgen.tasks.text.counting import Counts

_BANDS = {"1–2": 2, "3–5": 5, "6–10": 10, "11–20": 20, "21–40": 40, "over 40": np.inf}
"""The most words that a reference in each has."""
_FEWEST_IN_A_BAND = 5


class WordErrors(TaskAnalysis):
    """Each figure is a share of the references' words."""

    kind: str = "text.errors"
    normalised: bool
    substituted: float
    inserted: float
    deleted: float
    lengths: tuple[str, ...] = tuple(_BANDS)
    by_length: list[float | None]
    """The word error rate at each of `lengths`; None where too few references are so long."""


def word_errors(run: str, counts: Counts, weight: Array | None, normalised: bool) -> list[WordErrors]:
    """Give no analysis if the references have no words."""
    weight = np.ones(len(counts["words"])) if weight is None else weight
    words, errors, inserted, deleted = (
        counts[name] * weight for name in ("words", "word_errors", "inserted", "deleted")
    )
    if not words.sum():
        return []
    has_words = words > 0
    band = np.searchsorted(list(_BANDS.values()), counts["words"][has_words])
    rates = ratio(*(np.bincount(band, values[has_words], len(_BANDS)) for values in (errors, words)))
    sizes = np.bincount(band, minlength=len(_BANDS))
    analysis = WordErrors(
        run=run,
        normalised=normalised,
        substituted=(errors - inserted - deleted).sum() / words.sum(),
        inserted=inserted.sum() / words.sum(),
        deleted=deleted.sum() / words.sum(),
        by_length=[rate if size >= _FEWEST_IN_A_BAND else None for rate, size in zip(rates, sizes, strict=True)],
    )
    return [analysis]


def mean_errors(repeats: Sequence[WordErrors]) -> WordErrors:
    shares = {
        kind: fmean(getattr(repeat, kind) for repeat in repeats) for kind in ("substituted", "inserted", "deleted")
    }
    by_length = [
        None if None in rates else fmean(rates) for rates in zip(*(each.by_length for each in repeats), strict=True)
    ]
    return repeats[0].model_copy(update={**shares, "by_length": by_length})
