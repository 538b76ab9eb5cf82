"""What a metric is. The metrics themselves are declared in the `metrics.py` files under `tasks/`."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from reportgen.common.arrays import Array, ratio
from reportgen.result import Direction, MetricInfo
from reportgen.result.rows import LOGGED, Directed
from reportgen.tally.sums import Sums

Formula = Callable[[Sums], Array]

ZERO_TO_ONE = (0.0, 1.0)
FROM_ZERO = (0.0, math.inf)
UNBOUNDED = (-math.inf, math.inf)


@dataclass(frozen=True)
class Share:
    """How a metric maps to a plain share of its cases and back, which gives it Wilson's interval."""

    of_value: Callable[[Array], Array] = lambda value: value
    to_value: Callable[[Array], Array] = lambda share: share


@dataclass(frozen=True)
class Metric(Directed):
    """How one number is worked out from sums, and how it is put to a reader."""

    name: str
    label: str
    meaning: str
    """One sentence for a lay reader; `{positive}` stands for the positive class."""
    formula: Formula
    """A pure function of sums, NaN where the metric is undefined."""
    undefined: str = "there are no rows"
    better: Direction | None = "higher"
    """None for a raw count, and for a `neutral` metric."""
    per_class: bool = False
    needs: str = "total"
    """The sum without which the formula cannot run; a tally says why it lacks one."""
    bounds: tuple[float, float] = ZERO_TO_ONE
    cases: Formula | None = None
    """How many cases the metric rests on, where that is not all of them."""
    share: Share | None = None
    smooth: bool = True
    """False if noise in the sums can only push it one way, which would mislead the sign-flip test."""
    settings: tuple[str, ...] = ()
    """The config keys that define it, so that two builds' values can be compared only if those agree."""
    term: str | None = None
    """The label within a sentence, if it starts with a name that keeps its capital."""
    unit: str | None = None
    neutral: bool = False
    """Whether it has no better side although it is no count, as the share of cases that are flagged."""
    per_case: bool = False
    """Whether it is a user's amount, averaged over the cases."""
    in_cases: str | None = None
    """For a share of `cases`, a sentence on it; with gaps for `scale`, `run`, `count` and `positive`."""
    is_total: bool = False
    """Whether it is a user's amount, added up. The number of cases is then taken as given."""
    target: float | None = None
    """The best value, where `better` is "target"."""
    variant: str = ""
    """What the files settled of its definition, as "the quantiles 0.1 and 0.9". Two builds must agree on it too."""

    @property
    def is_count(self) -> bool:
        return self.better is None and not self.neutral

    @property
    def is_logged(self) -> bool:
        return self.name.startswith(LOGGED)

    def info(self) -> MetricInfo:
        """Give what the Result stores of this metric."""
        return MetricInfo(
            name=self.name,
            label=self.label,
            meaning=self.meaning,
            better=self.better,
            per_class=self.per_class,
            term=self.term,
            unit=self.unit,
            neutral=self.neutral,
            target=self.target,
        )


def described(words: Mapping[str, tuple[str, str]], name: str, *how: Any, **more: Any) -> Metric:
    """Make a metric whose label and meaning stand in `words`, so that a task's formulas read as one table."""
    return Metric(name, *words[name], *how, **more)


def mean_of(name: str) -> Formula:
    """Give the formula that divides a sum by the weight of all rows."""
    return lambda s: ratio(s[name], s["total"])
