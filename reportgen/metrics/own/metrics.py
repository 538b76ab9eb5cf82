"""What a `metrics` entry of the user's own declares, and what can be wrong with it before any file is read."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

from reportgen.common.arrays import Array, ratio
from reportgen.common.wording import one_line, quoted
from reportgen.config import Config, KeyPath, Problems
from reportgen.config.keys import MetricEntry
from reportgen.formulas import Expression, FormulaError, Kind, compile_formula
from reportgen.metrics import FROM_ZERO, UNBOUNDED, Metric, Share
from reportgen.tally import Sums

_SCORE_ARGUMENTS = ("y_score", "y_prob", "y_proba", "score", "scores")


class OwnMetric(NamedTuple):
    """One entry, with its formulas compiled, and the names of the sums that it adds to a tally."""

    entry: MetricEntry
    key: KeyPath
    expressions: dict[str, Expression]
    """The formula of `mean` or `sum`, and then that of `over`, each by the name of its sum. A function has none."""

    @classmethod
    def of(cls, entry: MetricEntry, index: int, answers: Kind) -> "OwnMetric":
        formulas = {f"mean: {entry.name}": entry.formula, f"over: {entry.name}": entry.over}
        given = {name: sql for name, sql in formulas.items() if sql is not None}
        return cls(entry, ("metrics", index), {name: compile_formula(sql, answers) for name, sql in given.items()})

    @property
    def sum(self) -> str:
        return f"mean: {self.entry.name}"

    @property
    def divisor(self) -> str:
        return "total" if self.entry.formula is not None and self.entry.over is None else f"over: {self.entry.name}"

    @property
    def outside(self) -> str:
        """The sum of the rows on which a ratio's `mean` is not between 0 and its `over`."""
        return f"outside: {self.entry.name}"

    @property
    def cases(self) -> str:
        """The sum of the rows that a ratio rests on."""
        return f"cases: {self.entry.name}"

    @property
    def uses_one_score(self) -> bool:
        """Whether it uses the run's one score, and not that of each positive class in turn."""
        return self.uses("score") and not self.uses("positive")

    def uses(self, answer: str) -> bool:
        """Tell whether it needs `answer`, which is "truth", "prediction", "score" or "positive"."""
        if self.entry.function:
            return answer in ("truth", "score" if _takes_scores(self.entry.function) else "prediction")
        return any(name == answer for expression in self.expressions.values() for name, _ in expression.answers)

    def metric(self) -> Metric:
        """Declare the metric. A mean of zeros and ones is a share, and gets a share's interval."""
        entry = self.entry
        terms = [expression.term for expression in self.expressions.values()]
        words = entry.name.replace("_", " ")
        metric = Metric(
            name=entry.name,
            label=entry.label or (words.capitalize() if words.islower() else words),
            term=entry.label or words,
            meaning=entry.meaning or _meaning(entry),
            formula=partial(_quotient, self.sum, self.divisor),
            undefined=_undefined(entry, self.uses("positive")),
            better=entry.better,
            per_class=self.uses("positive"),
            needs=self.sum,
            bounds=FROM_ZERO if terms and all(term.lowest >= 0 for term in terms) else UNBOUNDED,
            smooth=bool(terms),
            settings=("metrics",),
            unit=entry.unit,
            per_case=len(terms) == 1,
        )
        if entry.sum is not None:
            return replace(metric, formula=itemgetter(self.sum), per_case=False, is_total=True)
        is_share = len(terms) == 1 and terms[0].values is not None and terms[0].values <= {0, 1}
        return replace(metric, bounds=(0.0, 1.0), share=Share()) if is_share else metric


def own_metrics(config: Config, answers: Kind | None, problems: Problems | None = None) -> Iterator[OwnMetric]:
    """Yield the config's own metrics. An entry that cannot be used is added to `problems` instead."""
    for index, entry in enumerate(config.metrics):
        if not entry.is_own:
            continue
        try:
            if answers is None:
                raise FormulaError(f"the task {config.task} has no single rows for it to see. Remove it.")
            if entry.sum is not None and config.rows == "separate":
                raise FormulaError("a total grows with the rows, and each run has its own. Use `mean` instead.")
            yield OwnMetric.of(entry, index, answers)
        except FormulaError as error:
            assert problems is not None
            problems.add(("metrics", index), f"in the metric {quoted(entry.name)}, {error}")


def _takes_scores(function: Callable[..., Any]) -> bool:
    """Tell by the name of its second argument whether a function takes scores, as `roc_auc_score` does."""
    try:
        return any(name in _SCORE_ARGUMENTS for name in list(inspect.signature(function).parameters)[1:2])
    except (TypeError, ValueError):
        return False


def _quotient(top: str, bottom: str, s: Sums) -> Array:
    """Divide two sums, of which only the top one may have an axis of classes."""
    divisor = s[bottom] if s[bottom].ndim == s[top].ndim else s[bottom][..., None]
    return ratio(s[top], divisor)


def _meaning(entry: MetricEntry) -> str:
    if entry.sum is not None:
        return f"The total of “{one_line(entry.sum)}” over the test set."
    if entry.mean is None:
        return "A measure that this report’s author defined in Python."
    mean = one_line(entry.mean)
    if entry.over:
        return f"The total of “{mean}”, over that of “{one_line(entry.over)}”."
    return f"The average of “{mean}”."


def _undefined(entry: MetricEntry, per_class: bool) -> str:
    if entry.formula is None:
        return "its function gives no number here"
    why = "its `over` adds up to 0" if entry.over else "there are no rows"
    return f"{why}, or it was not worked out for {{positive}}" if per_class else why
