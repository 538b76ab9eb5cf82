"""Adding users' metrics to a run's tally, and saying where one has no value."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np

from reportgen.common.arrays import Array
from reportgen.common.suggestions import did_you_mean
from reportgen.common.wording import quoted, shortened
from reportgen.errors import InputError
from reportgen.formulas import Expression, FormulaError, Kind
from reportgen.metrics import Metric
from reportgen.metrics.own.answers import Answers, class_numbers
from reportgen.metrics.own.functions import FunctionSums
from reportgen.metrics.own.metrics import OwnMetric, own_metrics
from reportgen.metrics.own.row_values import RatioSums, RowFault, WantedSum, evaluate_formulas, sum_values
from reportgen.read.values.operands import operand_name
from reportgen.sources.job import Job
from reportgen.tally import BucketedRows, Rows, RunTally, Sums
from reportgen.tally.aligned import AlignedRun, TruthRows


class OwnMetrics:
    """The config's own metrics, checked against the classes of one test set."""

    def __init__(self, job: Job, truth: TruthRows, answers: Kind | None) -> None:
        self.job = job
        self.truth = truth
        self.metrics = list(own_metrics(job.config, answers))
        self.answer_names: dict[str, str] = {}
        """The class that each quoted name in a formula stands for."""
        for metric in self.metrics:
            for expression in metric.expressions.values():
                self.answer_names |= {name: self._class_named(metric, name) for name in expression.classes}
                self._check_numbers(metric, expression)

    def __bool__(self) -> bool:
        return bool(self.metrics)

    def added(
        self,
        tally: RunTally,
        run: AlignedRun[Any],
        answers: Rows[Answers],
        lacks: Mapping[str, str],
        unknown_labels: Sequence[str] = (),
        positives: Sequence[int] = (),
        per_unit: Callable[[Array], Array] | None = None,
    ) -> RunTally:
        """Give the tally with the sums of these metrics in it.

        `lacks` says why the run has no `prediction`, no `score`, or no column of some `operand_name`. The metrics of one
        class are worked out for `positives`. Where a unit has several answers, `per_unit` makes one value of theirs.
        """
        class_names = [*self.truth.classes.names, *unknown_labels]
        reasons_by_sum: dict[str, str] = {}
        wanted: dict[str, WantedSum] = {}
        for metric in self.metrics:
            columns = (column for expression in metric.expressions.values() for column in expression.columns)
            operands = {operand_name(*column) for column in columns}
            if reason := next((why for name, why in lacks.items() if name in operands or metric.uses(name)), None):
                reasons_by_sum[metric.sum] = reason
            elif metric.entry.function:
                tally = tally.with_sums(self._sum_function(metric, run, answers, class_names))
            else:
                self._require_columns(metric, run)
                classes: Sequence[int | None] = positives if metric.uses("positive") else [None]
                wanted |= {name: WantedSum(expression, classes) for name, expression in metric.expressions.items()}
        if wanted:
            tally = tally.beside(self._sum_formulas(wanted, run, answers, class_names, per_unit))
        return replace(tally, lacks={**tally.lacks, **reasons_by_sum})

    def narrowed(self, metrics: Sequence[Metric], tallies: Sequence[RunTally]) -> list[Metric]:
        """Give a share's interval to each ratio that is a part of its whole on every row of every run."""
        cases_of_shares = {
            metric.entry.name: itemgetter(metric.cases)
            for metric in self.metrics
            if metric.entry.over and not any(np.nansum(tally.whole.sums.get(metric.outside, 0)) for tally in tallies)
        }
        return [
            replace(metric, bounds=(0.0, 1.0), cases=cases_of_shares[metric.name])
            if metric.name in cases_of_shares
            else metric
            for metric in metrics
        ]

    def refuse(self, metric: OwnMetric, message: str) -> InputError:
        """Make an error that points to the metric's entry in the config."""
        return self.job.fault(metric.key, f"in the metric {quoted(metric.entry.name)}, {message}")

    def _sum_formulas(
        self,
        wanted: Mapping[str, WantedSum],
        run: AlignedRun[Any],
        answers: Rows[Answers],
        class_names: list[str],
        per_unit: Callable[[Array], Array] | None,
    ) -> RunTally:
        codes = {
            written: class_names.index(name) if name in class_names else -1
            for written, name in self.answer_names.items()
        }
        ratios = [
            RatioSums(metric.sum, metric.divisor, metric.outside, metric.cases)
            for metric in self.metrics
            if metric.entry.over
        ]
        values = answers.beside([run.rows]).map(partial(evaluate_formulas, wanted, ratios, class_names, codes))
        if per_unit:
            values = values.map(lambda batch: batch.mapped(per_unit))
        sum_batch = partial(sum_values, len(self.truth.classes))
        tally, faults = values.tally_and_total(sum_batch, lambda batch, _: batch.faults)
        if faults:
            raise self._row_error(faults[0], run)
        return tally

    def _sum_function(
        self, metric: OwnMetric, run: AlignedRun[Any], answers: Rows[Answers], class_names: list[str]
    ) -> Sequence[Sums]:
        def sum_each_part(batch: Answers, rows: BucketedRows) -> list[Sums]:
            return [FunctionSums(metric, class_names)(batch[places], units) for places, units in rows.parts()]

        try:
            return answers.reduce(sum_each_part)
        except FormulaError as error:
            raise self.refuse(metric, f"for “{run.spec.name}”, {error}") from error.__cause__

    def _class_named(self, metric: OwnMetric, name: str) -> str:
        found = self.truth.classes.answer(name)
        if found is None:
            raise self.refuse(metric, self.truth.classes.no_such_answer(name))
        return found

    def _check_numbers(self, metric: OwnMetric, expression: Expression) -> None:
        """Refuse a formula that calculates with classes, unless every class is a number."""
        names = self.truth.classes.names
        used_as_number = [name for name, kind in expression.answers if kind == "number" and name != "score"]
        if not names or not used_as_number:
            return
        numbers = class_numbers(names)
        if numbers.has_nulls():
            word = names[numbers.is_null().arg_true()[0]]
            raise self.refuse(
                metric,
                f"`{used_as_number[0]}` is used as a number, but {quoted(word)} is none.\n"
                f"Compare it with a class instead, as in `{used_as_number[0]} = '{shortened(word)}'`.",
            )

    def _require_columns(self, metric: OwnMetric, run: AlignedRun[Any]) -> None:
        table = run.file.table
        columns = [column for expression in metric.expressions.values() for column in expression.columns]
        for name, kind in columns:
            if operand_name(name, kind) in run.operands:
                continue
            files = f"{table.name} or {self.truth.name}" if self.truth.columns else table.name
            if self.truth.classes.answer(name):
                fix = f"If the class is meant, put it in single quotes: '{name}'."
            else:
                fix = did_you_mean(name, dict.fromkeys([*table.columns, *self.truth.columns]), "their headers")
            raise self.refuse(metric, f"there is no column {quoted(name)} in {files}.\n{fix}")

    def _row_error(self, fault: RowFault, run: AlignedRun[Any]) -> InputError:
        metric = next(metric for metric in self.metrics if fault.sum in metric.expressions)
        row = run.row_name(fault.row) if fault.id is None else fault.id
        place = f"id {quoted(row)}" if "id" in run.file.by_role else row
        file = run.file.table.name
        fix = "Say what such a row counts as, with `case when … then … else … end`."
        if column := fault.empty_column:
            fix = f"Fill it in, or say what it counts as: `coalesce({column}, 0)`."
            is_in_run_file = column.casefold() in map(str.casefold, run.file.table.columns)
            if self.truth.columns and not is_in_run_file:
                file = self.truth.name
        return InputError(
            f"{file}, {place}: the metric {quoted(metric.entry.name)} has no value here, since {fault.cause}.\n{fix}"
        )
