"""What regression declares. Its columns are the default ones."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import polars as pl

from reportgen.config import Config, Job
from reportgen.judge.evaluation import Evaluation
from reportgen.read.layout import NumberColumn
from reportgen.tally import Metric, RunTally
from reportgen.tasks.base import AcrossRuns, AlignedRun, RunSummary, Task, TruthRows
from reportgen.tasks.regression.metrics import METRICS, centres, row_sums, truth_and_error
from reportgen.tasks.regression.residuals import ERROR_SHARES, TRUTH_SHARES, ResidualGrid
from reportgen.wording import percent


class Regression(Task[NumberColumn, RunSummary]):
    sections = ("leaderboard", "errors", "slices", "history", "guide", "provenance")
    findings = ("reportgen.tasks.regression.findings",)
    skill = ("rmse",)

    def __init__(self, job: Job, truth: TruthRows) -> None:
        super().__init__(job, truth)
        self.truth_quantiles = truth.rows.quantiles(lambda rows: rows["truth"].to_numpy(), TRUTH_SHARES)

    @classmethod
    def metrics_for(cls, config: Config) -> list[Metric]:
        return METRICS

    def summarise(self, run: AlignedRun[NumberColumn]) -> RunSummary:
        rows = run.rows
        errors = rows.quantiles(lambda own: np.abs(truth_and_error(own)[1]), ERROR_SHARES)
        grid = ResidualGrid.of(self.truth_quantiles, errors, len(rows))
        residuals = grid.analysis(run.spec.name, rows.total(grid.sums), errors.tolist())
        return RunSummary(rows.tally(partial(row_sums, centres(rows))), [residuals])

    def compare(self, runs: Mapping[str, RunSummary]) -> AcrossRuns:
        rows, median = self.truth.rows, self.truth_quantiles[TRUTH_SHARES.index(0.5)]
        mean = rows.total(lambda own, units: units.sum(own["truth"].to_numpy()).sum()) / rows.sizes.whole.total("total")
        trivial = {"always the mean": self._always(mean, mean), "always the median": self._always(median, mean)}
        return AcrossRuns("mae", ["mae", "rmse", "r2", "bias"], trivial)

    @staticmethod
    def in_cases(evaluation: Evaluation, run: str, other: str | None, positive: str | None) -> str | None:
        ours, theirs = evaluation.lookup.value(run, "mae"), evaluation.lookup.value(other, "mae") if other else None
        if ours is None:
            return None
        text = f"Its predictions are off by {evaluation.shown(run, 'mae')} on average"
        if not theirs or ours == theirs:
            return f"{text}."
        return (
            f"{text}, {percent(abs(ours / theirs - 1))} {'less' if ours < theirs else 'more'} than those of “{other}”."
        )

    def _always(self, guess: float, mean: float) -> RunTally:
        rows = self.truth.rows.map(lambda own: own.with_columns(prediction=pl.lit(float(guess))))
        sums = rows.total(partial(row_sums, np.array([[mean, guess - mean]])))
        return rows.sizes.with_totals({name: values.sum() for name, values in sums.items()})
