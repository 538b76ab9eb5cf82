"""A loss that rests on a few huge errors, so that its interval cannot be taken at its word."""

from collections.abc import Iterator
from math import isfinite

from reportgen.common.wording import counted, listed, plural, roughly
from reportgen.measure.evaluation import SetEvaluation
from reportgen.metrics import Metric
from reportgen.result import Finding, MetricValue

_BOUNDED_BY_THE_CONFIG = ("cost", "matrix_cost")
_LEAST_SWAY = 0.01
"""Where nearly all errors are alike, one can carry the variance and still move the figure by less than this share."""


def find(evaluation: SetEvaluation) -> Iterator[Finding]:
    shown = [evaluation.definitions[name] for name in dict.fromkeys([evaluation.primary, *evaluation.watched])]
    losses = [metric.name for metric in shown if _is_unbounded_loss(metric)]
    for run in evaluation.runs:
        rows = (evaluation.lookup.row(run, metric, evaluation.positive) for metric in losses)
        swayed = [
            (row, outlier) for row in rows if row and row.value and (outlier := evaluation.single(row.key).outlier())
        ]
        if any(_is_visible(evaluation.definitions[row.metric], row, outlier.value_without) for row, outlier in swayed):
            row, outlier = swayed[0]
            labels = [evaluation.lookup.label(swayed_row.metric) for swayed_row, _ in swayed]
            yield _finding(evaluation, row, labels, outlier.rows, outlier.value_without)


def _is_unbounded_loss(metric: Metric) -> bool:
    is_bounded = all(map(isfinite, metric.bounds)) or metric.name in _BOUNDED_BY_THE_CONFIG
    return bool(metric.better) and metric.smooth and not metric.is_logged and not is_bounded


def _is_visible(metric: Metric, row: MetricValue, without: float) -> bool:
    """Measure the sway against the distance from the metric's bound, so that an R² of 0.999 has a thousandth to lose."""
    value = row.value or 0.0
    bound = next(filter(isfinite, metric.bounds), 0.0)
    return abs(without - value) >= _LEAST_SWAY * abs(value - bound)


def _finding(evaluation: SetEvaluation, row: MetricValue, labels: list[str], wild_rows: int, without: float) -> Finding:
    """`row` is the first of the swayed metrics, and `without` its value if the wild rows are left out."""
    unit = evaluation.test_set.unit
    value = row.value or 0.0
    left_out = f"one {unit}" if wild_rows == 1 else f"a batch of just {counted(wild_rows, unit)}"
    is_users_metric = "metrics" in evaluation.definitions[row.metric].settings
    extremes = "values" if is_users_metric else "errors"
    is_decisive = row.metric == evaluation.primary and abs(without - value) > abs(value) / 2
    message = (
        f"A few {plural(unit)} with huge {extremes} sway the {listed(labels)} of “{row.run}”: without "
        f"{left_out}, its {labels[0]} would be {roughly(without, 3)}, not {roughly(value, 3)}. The "
        f"intervals there are rough. Look at its largest {extremes}."
    )
    return Finding(level="serious" if is_decisive else "warning", code="few-rows-decide", run=row.run, message=message)
