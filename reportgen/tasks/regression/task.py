"""What regression declares."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from reportgen.common.wording import percent
from reportgen.config import Config
from reportgen.measure.evaluation import Evaluation
from reportgen.measure.tallied import LeadingMetrics
from reportgen.metrics import Metric
from reportgen.metrics.of_numbers import METRICS, centres, requested, row_sums, truth_and_error
from reportgen.read.layout import NumberColumn
from reportgen.result.analyses import Residuals
from reportgen.sources.job import Job
from reportgen.tally import RunTally, Sums, Units
from reportgen.tally.aligned import AlignedRun, TruthRows
from reportgen.taskkit.cases import Answered
from reportgen.taskkit.task import RunSummary, Task
from reportgen.tasks.regression import findings
from reportgen.tasks.regression.layout import OPTIONS, RegressionLayout
from reportgen.tasks.regression.residuals import ERROR_SHARES, TRUTH_SHARES, ResidualGrid, mean_residuals


class Regression(Task[NumberColumn, RunSummary]):
    options = OPTIONS
    layout = RegressionLayout
    sections = ("errors",)
    checks = findings.CHECKS
    skill = ("rmse",)
    on_request = ("wape", "smape", "pinball@0.9")
    lists_worst = True
    group_metrics = ("mae", "bias")

    def __init__(self, job: Job, truth: TruthRows) -> None:
        super().__init__(job, truth)
        self.truth_quantiles = truth.rows.quantiles(lambda rows: rows["truth"].to_numpy(), TRUTH_SHARES)
        self.needed = {metric.needs for metric in self.metrics}

    @classmethod
    def metrics_for(cls, config: Config) -> list[Metric]:
        return METRICS

    @classmethod
    def requested(cls, name: str) -> Metric | None:
        return requested(name)

    @staticmethod
    def hint(name: str) -> str | None:
        return "Give a quantile between 0 and 1, as in pinball@0.9." if name.startswith("pinball") else None

    def summarise(self, run: AlignedRun[NumberColumn]) -> RunSummary:
        rows = run.rows
        errors = rows.quantiles(lambda batch: np.abs(truth_and_error(batch)[1]), ERROR_SHARES)
        grid = ResidualGrid.of(self.truth_quantiles, errors, len(rows))
        tally, binned = rows.tally_and_total(partial(row_sums, centres(rows), self.needed), grid.sums)
        residuals = grid.analysis(run.spec.name, binned, errors.tolist())
        answered = [Answered.of_numbers(run)] if self.job.config.examples else []
        return RunSummary(self.with_users_metrics(tally, run), [residuals], answered=answered)

    def tally(self, run: AlignedRun[NumberColumn]) -> RunTally:
        return self.with_users_metrics(run.rows.tally(partial(row_sums, centres(run.rows), self.needed)), run)

    def adds_up(self, metric: Metric) -> bool:
        return metric.name in ("mae", "rmse", "mse", "bias", "mape", "wape", "smape")

    def combine(self, name: str, repeats: Sequence[RunSummary], tally: RunTally) -> RunSummary:
        residuals = [analysis for repeat in repeats for analysis in repeat.analyses if isinstance(analysis, Residuals)]
        mean = mean_residuals(residuals) if len(residuals) > 1 else residuals[0]
        return replace(super().combine(name, repeats, tally), analyses=[mean])

    def leaderboard(self, runs: Mapping[str, RunSummary]) -> LeadingMetrics:
        return LeadingMetrics("mae", ["mae", "rmse", "r2", "bias"])

    def trivial_models(self, runs: Mapping[str, RunSummary]) -> dict[str, RunTally]:
        rows = self.truth.rows
        sum_of_truths = rows.total(lambda batch, units: units.sum(batch["truth"].to_numpy()).sum())
        mean = sum_of_truths / rows.sizes.whole.total("total")
        median = self.truth_quantiles[TRUTH_SHARES.index(0.5)]
        guesses = {"always the mean": float(mean), "always the median": float(median)}
        always = partial(_always, self.needed, mean)
        totals = rows.total(lambda batch, units: {name: always(guess, batch, units) for name, guess in guesses.items()})
        return {name: rows.sizes.with_totals(sums) for name, sums in totals.items()}

    @classmethod
    def in_cases(cls, evaluation: Evaluation, run: str, other: str | None, positive: str | None) -> str | None:
        ours, theirs = evaluation.values([run, other], "mae")
        if ours is None:
            return None
        off_by = f"its predictions are off by {evaluation.shown(run, 'mae')}"
        text = off_by if evaluation.sets else f"{off_by} on average"  # the verdict on a mean opens with those words
        if not theirs or ours == theirs:
            return f"{text}."
        return (
            f"{text}, {percent(abs(ours / theirs - 1))} {'less' if ours < theirs else 'more'} than those of “{other}”."
        )


def _always(needed: set[str], mean: float, guess: float, rows: pl.DataFrame, units: Units) -> Sums:
    """Give the totals of a run that has the same guess for every row."""
    sums = row_sums(np.array([[mean, guess - mean]]), needed, rows.with_columns(prediction=pl.lit(guess)), units)
    return {name: values.sum() for name, values in sums.items()}
