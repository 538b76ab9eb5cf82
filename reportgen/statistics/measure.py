"""Every metric of every run with its interval, and its comparison with the baseline, as the Result's long tables."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from reportgen.common.arrays import Array
from reportgen.metrics import Metric
from reportgen.result import Comparison, MetricValue, RepeatValues
from reportgen.result.long_table import LongTable, slice_column
from reportgen.statistics.contrast import ALPHA, Contrast, Decisions, decide, outcomes
from reportgen.statistics.method import Method, method_names
from reportgen.statistics.repeats import RepeatedSample, point_estimates
from reportgen.statistics.scope import Scope


class _Values(NamedTuple):
    """An Estimate without its bulky influence."""

    value: Array
    low: Array
    high: Array
    method: Array


def measure(
    scope: Scope, metrics: Sequence[Metric], baseline: str
) -> tuple[LongTable[MetricValue], LongTable[Comparison]]:
    """Holm's correction runs over the runs compared on one metric; among slices, over the slices too."""
    base = list(scope.runs).index(baseline)
    sample = scope.sample(baseline)
    reference = {metric: scope.estimate(metric, sample, base) for metric in metrics}
    values = []
    contrasts: dict[Metric, list[Contrast]] = {metric: [] for metric in metrics if metric.better and scope.intervals}
    for runs, sample in scope.stacks(apart=base):
        of_stack = []
        for metric in metrics:
            found = reference[metric] if runs == base else scope.estimate(metric, sample, runs)
            of_stack.append([found.value, found.low, found.high, found.method])
            if runs != base and metric in contrasts:
                contrasts[metric].append(scope.contrast(metric, found, reference[metric], (runs, base)))
        values.append(_by_run(of_stack, runs.stop - runs.start if isinstance(runs, slice) else 1))
    return _value_table(scope, metrics, values), _comparison_table(scope, baseline, contrasts)


def _by_run(by_metric: Sequence[Sequence[Array]], runs: int) -> _Values:
    """Join the fields of all metrics into arrays with a row for each run."""
    fields = zip(*by_metric, strict=True)
    return _Values(*(np.hstack([array.reshape(runs, -1) for array in field]) for field in fields))


def values_by_training(scope: Scope, metrics: Sequence[Metric]) -> Iterator[RepeatValues]:
    """Yield each training's value of each metric, for the runs that have several."""
    for run, tally in scope.runs.items():
        if tally.trainings == 1:
            continue
        sample = RepeatedSample(tally, sliced=False)
        for metric in metrics:
            if metric.needs not in sample.sums or (metric.is_total and sample.folds):  # a fold has only a part of it
                continue
            _, by_training = point_estimates(metric, sample, scope.classes)
            for positive, values in zip(scope.views(metric), by_training[:, 0].T.tolist(), strict=True):
                known = [None if math.isnan(value) else value for value in values]
                yield RepeatValues(run=run, positive=positive, metric=metric.name, values=known)


def _value_table(scope: Scope, metrics: Sequence[Metric], values: Sequence[_Values]) -> LongTable[MetricValue]:
    """`values` are in order of run, and then of metric."""
    found = _columns(values, _Values._fields)
    frame = _keys(scope, list(scope.runs), metrics).with_columns(method=method_names(found.pop("method")), **found)
    reasons = pl.DataFrame(
        [(run, metric.name, scope.why_undefined(run, metric)) for run in scope.runs for metric in metrics],
        dict.fromkeys(("run", "metric", "reason"), pl.Categorical),
        orient="row",
    )
    undefined = frame.with_row_index().filter(pl.col("value").is_nan()).join(reasons, ["run", "metric"])
    worded = [why.replace("{positive}", f"“{name}”") for why, name in undefined["reason", "positive"].iter_rows()]
    reason = pl.repeat(None, frame.height, dtype=pl.String, eager=True).scatter(undefined["index"], worded)
    return LongTable(MetricValue, frame.with_columns(reason=reason))


def _comparison_table(scope: Scope, baseline: str, contrasts: dict[Metric, list[Contrast]]) -> LongTable[Comparison]:
    others = [run for run in scope.runs if run != baseline]
    if not others or not contrasts:
        return LongTable.of(Comparison, [])
    every = [contrast for family in contrasts.values() for contrast in family]
    found = _columns(every, ("difference", "low", "high", "gain", "method"))
    decisions = []
    for family in contrasts.values():
        usual_p = np.concatenate([contrast.p for contrast in family])
        robust_p = np.concatenate([contrast.robust_p for contrast in family])
        decisions.append(decide(usual_p, robust_p))
    p, adjusted, overruled = _columns(decisions, Decisions._fields).values()
    difference = found["difference"]
    shown = adjusted < ALPHA  # a test that rejects 0 also takes it out of the interval
    columns: dict[str, Array | pl.Series] = {
        "difference": difference,
        "low": np.where(shown & (difference > 0), np.maximum(found["low"], 0), found["low"]),
        "high": np.where(shown & (difference < 0), np.minimum(found["high"], 0), found["high"]),
        "verdict": pl.Series(outcomes(found["gain"], adjusted)),
        "method": method_names(np.where(overruled, Method.SIGN_FLIP, found["method"])),
    }
    keys = _keys(scope, others, list(contrasts)).sort("metric_order", maintain_order=True)
    return LongTable(Comparison, keys.with_columns(**columns, against=pl.lit(baseline), p=p, p_adjusted=adjusted))


def _keys(scope: Scope, runs: Sequence[str], metrics: Sequence[Metric]) -> pl.DataFrame:
    """Make a row for each run, metric, part and class, in that order."""
    of_one_run = pl.DataFrame(
        [(order, metric.name, view) for order, metric in enumerate(metrics) for view in scope.views(metric)],
        {"metric_order": pl.Int32, "metric": pl.Categorical, "positive": pl.Categorical},
        orient="row",
    )
    parts = slice_column(part.slice for part in scope.parts).to_frame()
    of_one_run = parts.join(of_one_run, how="cross", maintain_order="left_right").sort(
        "metric_order", maintain_order=True
    )
    names = pl.Series("run", runs, pl.Categorical).to_frame()
    return names.join(of_one_run, how="cross", maintain_order="left_right").with_columns(test_set=None)


def _columns(found: Sequence[object], names: Sequence[str]) -> dict[str, Array]:
    return {name: np.concatenate([getattr(record, name).ravel() for record in found]) for name in names}
