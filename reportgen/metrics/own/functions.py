"""A Python function as sums: the jackknife over a few dozen folds, laid out so that the buckets reproduce it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.common.arrays import Array
from reportgen.common.wording import one_line, shortened
from reportgen.formulas import FormulaError
from reportgen.metrics.own.answers import Answers
from reportgen.metrics.own.metrics import OwnMetric
from reportgen.tally import Sums, Units

FOLDS = 48


@dataclass(frozen=True)
class FunctionSums:
    """Makes sums whose ratio is the function's value, and whose spread over buckets is its standard error."""

    metric: OwnMetric
    class_names: Sequence[str]

    def __call__(self, answers: Answers, units: Units) -> Sums:
        """Put each fold's whole influence into its first bucket. Raises FormulaError if the whole has no value."""
        weights = units.sum()
        truth, answer = self._arguments(answers)

        def value_of(rows: Array | slice, must_work: bool = False) -> float:
            keywords = {} if units.weight is None else {"sample_weight": units.weight[rows]}
            try:
                return float(self.metric.entry.function(truth[rows].copy(), answer[rows].copy(), **keywords))
            except Exception as error:  # it is the user's code, and a slice may lack a class
                if must_work:
                    raise _failure(error, is_weighted=bool(keywords)) from error
                return np.nan

        occupied = np.flatnonzero(weights)
        first_buckets = occupied[:FOLDS]
        fold_of_bucket = (np.cumsum(weights > 0) - 1) % FOLDS
        fold_of_row = fold_of_bucket[units.bucket]
        value = value_of(slice(None), must_work=not units.part and len(units) > 0)
        without_fold = np.array([value_of(fold_of_row != fold) for fold in range(len(first_buckets))])
        if len(first_buckets) < 2 or not np.isfinite(without_fold).all():
            # With everything in one bucket there is a value, but none without that bucket, and so no interval.
            in_one_bucket = np.isin(np.arange(len(weights)), occupied[:1]).astype(np.float64)
            return {self.metric.sum: value * in_one_bucket, self.metric.divisor: in_one_bucket}
        scale = np.sqrt((1 - 1 / len(first_buckets)) * (1 - 1 / len(occupied)))
        sums = value * weights
        sums[first_buckets] += (without_fold.mean() - without_fold) * scale * weights.sum()
        return {self.metric.sum: sums, self.metric.divisor: weights}

    def _arguments(self, answers: Answers) -> tuple[Array, Array]:
        """Give the truth and the prediction or score in the forms that scikit-learn's metrics take."""
        truth = answers.truth
        if truth.ndim == 2:
            return truth.toarray().astype(int), answers.prediction.toarray()[:, : truth.shape[1]].astype(int)
        wants_score = self.metric.uses("score")
        if not self.class_names:
            return truth, np.asarray(answers.score if wants_score else answers.prediction)
        names = _as_typed(self.class_names)
        if not wants_score:
            return names[truth], names[answers.prediction]
        if answers.score_class is not None:
            # A function cannot know whose score it has, so the truth is 1 for that class.
            return (truth == answers.score_class).astype(int), np.asarray(answers.score)
        if answers.score is not None:
            return names[truth], answers.score
        return names[truth], np.column_stack([answers.scores[code] for code in sorted(answers.scores, key=names.item)])


def _as_typed(class_names: Sequence[str]) -> Array:
    """Make the names integers or booleans if all of them can be."""
    names = np.array(class_names)
    if all(name.removeprefix("-").isdecimal() for name in class_names):
        return names.astype(int)
    if set(class_names) <= {"true", "false"}:
        return np.asarray(names == "true")
    return names


def _failure(error: Exception, is_weighted: bool) -> FormulaError:
    cause = shortened(one_line(f"{type(error).__name__}: {error}"), 300)
    arguments = "the truth and the prediction, and `sample_weight`," if is_weighted else "the truth and the prediction"
    return FormulaError(f"its function failed ({cause}).\nIt must take {arguments} and return one number.")
