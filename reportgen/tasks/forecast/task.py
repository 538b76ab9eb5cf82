"""What forecasts declare."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from reportgen.extend import (
    AcrossRuns,
    AlignedRun,
    Answered,
    Config,
    Evaluation,
    Finding,
    FoldedColumns,
    Job,
    LeadingMetrics,
    Metric,
    RunSummary,
    RunTally,
    Task,
    TaskAnalysis,
    TruthRows,
    counted,
    listed,
    number_metrics,
    percent,
)
from reportgen.tasks.forecast import analyses, metrics, narrow_bands
from reportgen.tasks.forecast.analyses import Breakdown
from reportgen.tasks.forecast.columns import QUANTILE_ROLE
from reportgen.tasks.forecast.layout import AboutFile, ForecastLayout
from reportgen.tasks.forecast.options import OPTIONS, ForecastConfig
from reportgen.tasks.forecast.quantile_names import rounded

_NEARLY_ALL = 0.9
_FEWEST_FOR_LEAKAGE = 20
_NO_PAST = "some series have no past to repeat"


@dataclass(frozen=True, kw_only=True)
class ForecastSummary(RunSummary):
    about: AboutFile
    horizons: Sequence[Breakdown]
    series: Sequence[Breakdown]
    """Both have one for each repeat."""
    rows: pl.DataFrame | None
    """Those of the first repeat, if `examples` will draw some."""

    @property
    def levels(self) -> list[float]:
        return metrics.levels_in(self.tally.whole.sums)


class Forecast(Task[FoldedColumns, ForecastSummary]):
    options = OPTIONS
    layout = ForecastLayout
    sections = ("horizons", "bands", "series", "forecasts")
    on_request = ("wape", "smape", "pinball@0.9", "coverage@80")
    checks = (narrow_bands.find,)
    lists_worst = True
    group_metrics = ("mae", "bias")

    def __init__(self, job: Job, truth: TruthRows) -> None:
        super().__init__(job, truth)
        self.facts, self.units = truth.rows.collect()
        self.keys = job.config.of(ForecastConfig)
        self.needed = {metric.needs for metric in self.metrics}
        self.series_count = self.facts["series"].n_unique()
        self.has_scale = self.facts["scale"].to_numpy() > 0

    @classmethod
    def metrics_for(cls, config: Config) -> list[Metric]:
        return [metrics.MASE, metrics.wis([]), *metrics.OF_POINTS]

    @classmethod
    def requested(cls, name: str) -> Metric | None:
        return metrics.requested(name)

    @staticmethod
    def hint(name: str) -> str | None:
        if name.startswith("coverage"):
            return "Give the band in percent, as in coverage@80."
        return "Give a quantile between 0 and 1, as in pinball@0.9." if name.startswith("pinball") else None

    @staticmethod
    def local_only(config: Config) -> dict[str, str]:
        return {"task": "task: forecast"}

    def summarise(self, run: AlignedRun[FoldedColumns]) -> ForecastSummary:
        rows, units = run.rows.collect()
        tally = run.rows.tally(partial(metrics.row_sums, number_metrics.centres(run.rows), self.needed))
        if (
            rows.height >= _FEWEST_FOR_LEAKAGE
            and rows["truth"].n_unique() > 1
            and rows["prediction"].equals(rows["truth"])
        ):
            doubt = "its forecasts equal the truth. Check that the model did not see it, and that the right column was read."
            run.file.table.warn("possible-leakage", doubt)
        wants_examples = bool(self.job.config.examples)
        return ForecastSummary(
            self.with_users_metrics(tally, run),
            answered=[Answered.of_numbers(run)] if wants_examples else [],
            about=run.file.columns.beside,
            horizons=[Breakdown.by("horizon", rows, units.weight)],
            series=[Breakdown.by("series", rows, units.weight)],
            rows=rows if wants_examples else None,
        )

    def combine(self, name: str, repeats: Sequence[ForecastSummary], tally: RunTally) -> ForecastSummary:
        return replace(
            super().combine(name, repeats, tally),
            horizons=[breakdown for repeat in repeats for breakdown in repeat.horizons],
            series=[breakdown for repeat in repeats for breakdown in repeat.series],
        )

    def refine_metrics(self, runs: Mapping[str, ForecastSummary]) -> list[Metric]:
        """Add the coverage of each band that a run has, and settle the levels of WIS."""
        levels = self._levels(runs)
        named = {name for _, name in self.job.config.named_metrics()}
        refined = [
            metrics.wis(levels) if metric.name == "wis" else metric
            for metric in super().refine_metrics(runs)
            if metric.name != "wis" or levels or "wis" in named
        ]
        bands = {band for run in runs.values() for band in metrics.bands_of(run.levels)}
        refined += map(metrics.coverage, bands - {metric.target for metric in refined})
        return sorted(refined, key=lambda metric: metric.target or 0)

    def leaderboard(self, runs: Mapping[str, ForecastSummary]) -> LeadingMetrics:
        has_levels = bool(self._levels(runs))
        is_scaled = self.has_scale.mean() >= _NEARLY_ALL
        if has_levels and not any(run.about.has_own_point for run in runs.values()):
            primary = "wis"
        else:
            primary = "mase" if is_scaled and self.series_count > 1 and self.job.truth else "mae"
        bands = [metric for metric in self.refine_metrics(runs) if metric.target]
        usual_band = sorted(bands, key=lambda metric: abs((metric.target or 0) - 0.8))[:1]
        of_quantiles = [*(["wis"] if has_levels else []), *(metric.name for metric in usual_band)]
        columns = [primary, *(["mase"] if is_scaled else []), "mae", *(of_quantiles or ["rmse"]), "bias"]
        return LeadingMetrics(primary, list(dict.fromkeys(columns)))

    def compare(self, runs: Mapping[str, ForecastSummary]) -> AcrossRuns:
        loss = self._loss_to_show(runs)
        measured = {name: run for name, run in runs.items() if loss.needs in run.tally.whole}
        found: list[TaskAnalysis] = [analyses.by_horizon(name, loss, run.horizons) for name, run in measured.items()]
        if self.series_count > 1:
            baseline = None if self.job.config.rows == "separate" else self.reference
            found += analyses.by_series(loss, {name: run.series for name, run in measured.items()}, baseline)
        found += [_bands(name, run) for name, run in runs.items() if metrics.bands_of(run.levels)]
        found += self._drawings(runs, is_scaled=loss.name == "mase")
        return AcrossRuns(found, findings=list(self._doubts(runs)))

    def trivial_models(self, runs: Mapping[str, ForecastSummary]) -> dict[str, RunTally]:
        """Repeat the last season. If some series have no past, that has only a MASE, and the median stands beside it."""
        name = "the last value again" if self.keys.season == 1 else "the last season again"
        naive = self.facts["naive"]
        levels = self._levels(runs)
        if not naive.is_nan().any():
            return {name: self._of_guesses(naive, levels)}
        models = {"always the median": self._of_guesses(pl.median("truth"), levels)}
        if self.has_scale.any():
            sums = self._of_guesses(naive.fill_nan(0), []).whole
            scaled = {sum_name: sums.total(sum_name) for sum_name in ("scaled", "with_scale")}
            models[name] = self.truth.rows.sizes.with_totals(scaled, {"absolute": _NO_PAST})
        return models

    @classmethod
    def in_cases(cls, evaluation: Evaluation, run: str, other: str | None, positive: str | None) -> str | None:
        metric = "mase" if evaluation.primary == "mase" else "mae"
        ours, theirs = evaluation.values([run, other], metric)
        if ours is None or evaluation.primary not in ("mase", "mae"):
            return None
        if theirs and ours != theirs:
            errors = "its errors, each on its series’ own scale," if metric == "mase" else "its errors"
            change = f"{percent(abs(ours / theirs - 1))} {'smaller' if ours < theirs else 'larger'}"
            return f"{errors} are {change} than those of “{other}”."
        off_by = f"its forecasts are off by {evaluation.shown(run, 'mae')}"
        return f"{off_by}." if evaluation.sets else f"{off_by} on average."

    def _levels(self, runs: Mapping[str, ForecastSummary]) -> list[float]:
        """Choose the levels of WIS. Scores over different levels cannot be compared.

        Those that the runs share serve to rank them, but a gate's limit would then mean less with each run that is added.
        """
        if self.keys.quantiles:
            return sorted(set(map(rounded, self.keys.quantiles)))
        by_run = {name: run.levels for name, run in runs.items() if run.levels}
        (first, ours), *others = by_run.items() or [("", [])]
        shared = sorted(set(ours).intersection(*by_run.values()))
        other = next((name for name, theirs in others if theirs != ours), None)
        if other and any(gate.metric == "wis" for gate in self.job.config.gates):
            line = f"quantiles: {shared if len(shared) > 1 else ours}"
            message = f"“{first}” and “{other}” have different quantiles, and a gate is on wis.\nSay which count, as in `{line}`."
            raise self.job.fault(("gates",), message)
        return shared if len(shared) > 1 or not other else []

    def _loss_to_show(self, runs: Mapping[str, ForecastSummary]) -> Metric:
        """Choose the metric by which horizons and series are compared: the primary one, if it is a mean loss."""
        primary = self.job.config.primary_metric or self.leaderboard(runs).primary
        name = primary if primary in ("mase", "wis") or primary.startswith("pinball@") else "mae"
        return next(metric for metric in self.refine_metrics(runs) if metric.name == name)

    def _drawings(self, runs: Mapping[str, ForecastSummary], is_scaled: bool) -> Iterator[TaskAnalysis]:
        kept = {name: run.rows for name, run in runs.items() if run.rows is not None}
        for picked in analyses.hardest(list(kept.values()), self.job.config.examples, is_scaled) if kept else ():
            for name, rows in kept.items():
                about = runs[name].about
                if drawn := analyses.drawing(name, rows, picked, about.happened, about.time_kind):
                    yield drawn

    def _doubts(self, runs: Mapping[str, ForecastSummary]) -> Iterator[Finding]:
        unscaled = self.facts.filter(~self.has_scale)
        if unscaled.height and (self.has_scale.any() or self.job.truth):
            yield _left_out_of_mase(unscaled, self.facts.height, self.keys.season, bool(self.job.truth))
        are_different = len({tuple(run.levels) for run in runs.values() if run.levels}) > 1
        if are_different and not self.keys.quantiles and (levels := self._levels(runs)):
            shared = listed(f"{level:g}" for level in levels)
            message = f"The runs give different quantiles, so the weighted interval score takes those that all have: {shared}."
            yield Finding(level="note", code="different-quantiles", message=message)

    def _of_guesses(self, guesses: pl.Series | pl.Expr, levels: Sequence[float]) -> RunTally:
        """Tally point forecasts, which stand for each of their own quantiles."""
        rows = self.facts.with_columns(prediction=guesses)
        centres = number_metrics.centres(self.truth.rows.map(lambda _: rows))
        rows = rows.with_columns(pl.col("prediction").alias(f"{QUANTILE_ROLE}{level:g}") for level in levels)
        sums = number_metrics.row_sums(centres, self.needed, rows, self.units) | metrics.loss_sums(rows, self.units)
        return self.truth.rows.sizes.with_totals({name: values.sum() for name, values in sums.items()})


def _bands(name: str, run: ForecastSummary) -> analyses.Bands:
    totals = {sum_name: run.tally.whole.total(sum_name) for sum_name in run.tally.whole.sums}
    promised = metrics.bands_of(run.levels)
    held = [float(metrics.coverage(band).formula(totals)) for band in promised]
    widths = [float(metrics.width(band, totals)) for band in promised]
    return analyses.Bands(run=name, promised=promised, held=held, widths=widths)


def _left_out_of_mase(unscaled: pl.DataFrame, forecasts: int, season: int, has_truth_file: bool) -> Finding:
    is_constant = pl.col("scale") == 0
    reasons = {
        f"a past of under {season + 1:,} steps": unscaled.filter(~is_constant),
        "a past that never changes" if season == 1 else "the same values in every season": unscaled.filter(is_constant),
    }
    counts = [
        f"{counted(rows['series'].n_unique(), 'series')} with {why}" for why, rows in reasons.items() if rows.height
    ]
    fix = "The other metrics count them." if has_truth_file else "Give a file with each series’ past under `truth`."
    message = f"MASE leaves out {unscaled.height:,} of the {forecasts:,} forecasts, those of {listed(counts)}. {fix}"
    return Finding(level="warning", code="no-scale", message=message)
