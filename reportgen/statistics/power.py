"""What it would take to settle an unclear lead: how many rows, or how many trainings."""

import math
from typing import NamedTuple

import scipy

from reportgen.result import Doubt
from reportgen.statistics.contrast import ALPHA

_POWER = 0.8
_MOST_REPEATS = 100
_MOST_GROWTH = 1e8


class Variance(NamedTuple):
    """As a Luck, of one number."""

    total: float
    df: float = math.inf
    by_repeats: float = 0.0
    by_rows: float = 0.0


class Needs(NamedTuple):
    detectable: float
    """The gap that would be shown four times in five."""
    rows: int | None
    doubt: Doubt | None = None


def needs_of_rows(error: float, gap: float, rows: float, pairs: int) -> Needs:
    """For runs that were trained once. `pairs` is how many tests the correction runs over."""
    detectable = _reach(math.inf, pairs) * error
    return Needs(detectable, _grown(rows, (detectable / gap) ** 2) if gap else None)


def needs_of_repeats(variance: Variance, gap: float, rows: float, repeats: int, pairs: int) -> Needs:
    total, df, by_repeats, by_rows = variance

    def allowed(df: float) -> float:
        return (gap / _reach(df, pairs)) ** 2

    def enough(count: int) -> bool:
        return total - by_repeats * (1 - repeats / count) <= allowed(df * max((count - 1) / max(repeats - 1, 1), 1))

    count = next(filter(enough, range(repeats + 1, _MOST_REPEATS + 1)), None)
    # As the rows' part shrinks, the repeats' few degrees of freedom are all that is left.
    room = allowed(df if by_rows >= total else min(df, max(repeats - 1, 1))) - (total - by_rows)
    more_rows, both = _grown(rows, by_rows / room) if room > 0 else None, False
    if gap and count is None and more_rows is None:
        growth = max(total / allowed(max(df, 30)), 1.5)
        if repeats * growth <= _MOST_REPEATS:
            count, more_rows, both = math.ceil(repeats * growth), _grown(rows, growth), True
    doubt = Doubt(training=training_share(variance), repeats_needed=count, needs_both=both)
    return Needs(_reach(df, pairs) * math.sqrt(total), more_rows, doubt)


def training_share(variance: Variance) -> float:
    return min(variance.by_repeats / variance.total, 1.0)


def _reach(df: float, pairs: int) -> float:
    """In standard errors."""
    level = 1 - ALPHA / 2 / pairs
    critical = scipy.special.ndtri(level) if math.isinf(df) else scipy.special.stdtrit(df, level)
    return float(critical + scipy.special.ndtri(_POWER))


def _grown(rows: float, growth: float) -> int | None:
    return int(float(f"{rows * max(growth, 1.5):.2g}")) if growth < _MOST_GROWTH else None
