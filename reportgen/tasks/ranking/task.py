"""What ranking declares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from reportgen.common.arrays import Array
from reportgen.common.wording import in_every, listed, scale_for, versus
from reportgen.config import Config
from reportgen.measure.evaluation import Evaluation
from reportgen.measure.tallied import AcrossRuns, LeadingMetrics
from reportgen.metrics import Metric
from reportgen.result.analyses import MOST_REPEATS, AnyAnalysis, Cutoffs, QueryRecord
from reportgen.sources.job import Job
from reportgen.tally import RunTally, Sums, Units
from reportgen.tally.aligned import AlignedRun, TruthRows
from reportgen.taskkit.cases import Answered, records
from reportgen.taskkit.task import RunSummary, Task
from reportgen.tasks.ranking.hits import ideal_hits, run_hits
from reportgen.tasks.ranking.layout import QueryLayout, ResultColumns
from reportgen.tasks.ranking.metrics import AT_CUTOFF, Hits, hint, in_random_order, metrics_at, per_query
from reportgen.tasks.ranking.options import OPTIONS, RankingConfig

_DEPTHS = (1, 2, 3, 5, 10, 20, 50, 100, 200, 500, 1000)


class Ranked(NamedTuple):
    """What stays of one file, from which the metrics can be worked out at any cutoff."""

    hits: Hits
    ideal: Hits
    lengths: Array
    """How many results each query got."""
    units: Units


@dataclass(frozen=True, kw_only=True)
class RankingSummary(RunSummary):
    repeats: Sequence[Ranked]


class Ranking(Task[ResultColumns, RankingSummary]):
    options = OPTIONS
    layout = QueryLayout
    sections = ("cutoffs", "queries")
    skill = ("ndcg",)
    hint = staticmethod(hint)

    def __init__(self, job: Job, truth: TruthRows) -> None:
        super().__init__(job, truth)
        self.cutoffs = job.config.of(RankingConfig).cutoffs
        self.ideal = ideal_hits(truth.rows.collect()[0])
        self.main = min(self.cutoffs, key=lambda k: abs(k - 10))
        """The cutoff that the leaderboard leads with."""
        primary = job.config.primary_metric or ""
        self.compared = primary if any(primary == metric.name for metric in self.metrics) else f"ndcg@{self.main}"
        """The metric on which queries are won and lost."""

    @classmethod
    def metrics_for(cls, config: Config) -> list[Metric]:
        return metrics_at(config.of(RankingConfig).cutoffs)

    @staticmethod
    def local_only(config: Config) -> dict[str, str]:
        return {"task": "task: ranking"}

    @staticmethod
    def sums(rows: pl.DataFrame, units: Units) -> Sums:
        """Sum a table that has each query's value of each metric."""
        return {values.name: units.sum(values.to_numpy()) for values in rows}

    def summarise(self, run: AlignedRun[ResultColumns]) -> RankingSummary:
        queries, units = run.rows.collect()
        hits, lengths = run_hits(run, self.truth.name)
        ideal = self.ideal if queries.height == self.ideal.queries else ideal_hits(queries)
        values = pl.DataFrame(per_query(hits, ideal, self.cutoffs)).select(metric.name for metric in self.metrics)
        tally = run.rows.map(lambda _: values).tally(self.sums)
        answered = _answered(run, values[self.compared].to_numpy(), hits)
        return RankingSummary(tally, answered=[answered], repeats=[Ranked(hits, ideal, lengths, units)])

    def combine(self, name: str, repeats: Sequence[RankingSummary], tally: RunTally) -> RankingSummary:
        files = [file for repeat in repeats for file in repeat.repeats]
        return replace(super().combine(name, repeats, tally), repeats=files)

    def compare(self, runs: Mapping[str, RankingSummary]) -> AcrossRuns:
        deepest = max(int(repeat.lengths.max()) for run in runs.values() for repeat in run.repeats)
        depths = sorted(k for k in {*_DEPTHS, *self.cutoffs, min(deepest, _DEPTHS[-1])} if k <= deepest)
        analyses: list[AnyAnalysis] = [_by_depth(name, run, depths) for name, run in runs.items()]
        if self.job.config.rows != "separate":
            answered = {name: run.answered for name, run in runs.items()}
            analyses += records(QueryRecord, self.compared, answered, self.reference, len(self.truth.rows))
        return AcrossRuns(analyses)

    def trivial_models(self, runs: Mapping[str, RankingSummary]) -> dict[str, RunTally]:
        base = runs[self.job.baseline].repeats[0]
        values = in_random_order(base.hits, base.lengths, base.ideal, self.cutoffs)
        shuffled = self.truth.rows.sizes.with_totals(
            {name: base.units.sum(by_query).sum() for name, by_query in values.items()}
        )
        return {"baseline, shuffled": shuffled}

    def leaderboard(self, runs: Mapping[str, RankingSummary]) -> LeadingMetrics:
        columns = [f"ndcg@{self.main}", "map", "mrr", f"precision@{self.main}", f"recall@{max(self.cutoffs)}"]
        return LeadingMetrics(columns[0], columns)

    @classmethod
    def in_cases(cls, evaluation: Evaluation, run: str, other: str | None, positive: str | None) -> str | None:
        metric = next(name for name in evaluation.lookup.info if name.startswith("hit_rate@"))
        ours, theirs = evaluation.values([run, other], metric)
        if ours is None:
            return None
        depth = int(metric.partition("@")[2])
        scale = scale_for(1000 if evaluation.test_set.rows >= 1000 else 100, ours)
        where = "first" if depth == 1 else f"among its first {depth:,}"
        text = f"for {in_every(scale, ours)} of every {scale:,} queries it puts a relevant result {where}"
        return f"{text}{versus(scale, ours, theirs, other)}."


def _answered(run: AlignedRun[ResultColumns], values: Array, hits: Hits) -> Answered:
    row_name = run.row_name

    def told(at: int) -> tuple[str, None, str]:
        start, end = np.searchsorted(hits.query, [at, at + 1])
        places = [f"{rank:,}" for rank in hits.rank[start:end]]
        return row_name(at), None, f"Relevant at {listed(places)}" if places else "Nothing relevant"

    return Answered(run.places, values, told, sign=1)


def _by_depth(name: str, run: RankingSummary, depths: Sequence[int]) -> Cutoffs:
    """Give the run's metrics at each depth, for the chart."""
    repeats = [_means_by_depth(repeat, depths) for repeat in run.repeats]
    values = {family: np.mean([repeat[family] for repeat in repeats], axis=0).tolist() for family in AT_CUTOFF}
    shown_repeats = repeats[:MOST_REPEATS] if len(repeats) > 1 else []
    return Cutoffs(run=name, cutoffs=list(depths), values=values, repeats=shown_repeats)


def _means_by_depth(repeat: Ranked, depths: Sequence[int]) -> dict[str, list[float]]:
    values = per_query(repeat.hits, repeat.ideal, depths)
    weight = repeat.units.weight
    if weight is not None and not weight.any():
        weight = None
    return {
        family: [float(np.average(values[f"{family}@{k}"], weights=weight)) for k in depths] for family in AT_CUTOFF
    }
