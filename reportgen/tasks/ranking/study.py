"""Ranking from files to tallies. The query is the unit."""

from collections.abc import Sequence

import numpy as np

from reportgen.arrays import Array
from reportgen.config import Job
from reportgen.metrics import Sums
from reportgen.read.faults import no_common_rows, only_common_rows
from reportgen.result import Finding
from reportgen.result.analyses import AnyAnalysis, Cutoffs, QueryRecord
from reportgen.tally import RunTally, Tallies
from reportgen.tally.population import Population
from reportgen.tally.runs import Progress, each_run
from reportgen.tasks.base import Study, twins
from reportgen.tasks.ranking.judgements import Judgements
from reportgen.tasks.ranking.metrics import AT_CUTOFF, metrics_for
from reportgen.tasks.ranking.reading import Reading, read_run
from reportgen.tasks.ranking.scoring import in_random_order, per_query

_DEPTHS = (1, 2, 3, 5, 10, 20, 50, 100, 200, 500, 1000)


def study(job: Job, progress: Progress) -> Study:
    config, judgements = job.config, Judgements.read(job)
    readings = list(each_run(job.runs, lambda run: read_run(job, run, judgements), progress))
    kept, findings = _judged_queries(job, readings)
    population, ideal, metrics = judgements.population(job, kept), judgements.ideal(), metrics_for(config)
    main = min(config.cutoffs, key=lambda k: abs(k - 10))
    primary = config.primary_metric or f"ndcg@{main}"
    deepest = max(int(reading.lengths.max()) for reading in readings)
    depths = sorted(k for k in {*_DEPTHS, *config.cutoffs, min(deepest, _DEPTHS[-1])} if k <= deepest)

    def tally(name: str, values: Sums, rows: Array | None) -> RunTally:
        own = {metric.name: values[metric.name][kept if rows is None else kept[rows]] for metric in metrics}
        return RunTally(
            name, *population.only(rows).tally(lambda part, units: {key: units.sum(v[part]) for key, v in own.items()})
        )

    runs, analyses, deciding = [], list[AnyAnalysis](), []
    for run, reading in zip(job.runs, readings, strict=True):
        values = per_query(reading.hits, ideal, [*config.cutoffs, *depths])
        rows = np.flatnonzero(reading.lengths[kept]) if config.rows == "separate" else None
        runs.append(tally(run.name, values, rows))
        analyses.append(_cutoffs(run.name, values, depths, kept, rows, population))
        deciding.append(values[primary][kept])
    if config.rows != "separate":
        analyses += [
            _record(run.name, primary, deciding[at] - deciding[job.baseline])
            for at, run in enumerate(job.runs)
            if at != job.baseline
        ]
    baseline = readings[job.baseline]
    shuffled = tally(
        "baseline, shuffled", in_random_order(baseline.hits, baseline.lengths, ideal, config.cutoffs), None
    )
    truth = judgements.sources[0]
    test_set = population.described(
        "query",
        judgements.fingerprint(kept, population.units.weight),
        config.rows,
        truth.describe() if job.truth else None,
    )
    findings += [*truth.table.findings, *(finding for reading in readings for finding in reading.findings)]
    tallies = Tallies(runs, [shuffled], test_set, [reading.input for reading in readings], findings)
    headline = [f"ndcg@{main}", "map", "mrr", f"precision@{main}", f"recall@{max(config.cutoffs)}"]
    return Study(tallies, metrics, primary, headline, analyses, twins(runs))


def _judged_queries(job: Job, readings: Sequence[Reading]) -> tuple[Array, list[Finding]]:
    answered = np.all([reading.lengths > 0 for reading in readings], axis=0)
    if job.config.rows != "common" or answered.all():
        return np.arange(len(answered)), []
    if not answered.any():
        raise no_common_rows()
    return np.flatnonzero(answered), [only_common_rows(int(answered.sum()), int((~answered).sum()), "query")]


def _cutoffs(
    run: str, values: Sums, depths: list[int], kept: Array, rows: Array | None, population: Population
) -> Cutoffs:
    queries, weight = kept if rows is None else kept[rows], population.only(rows).units.weight
    weight = weight if weight is not None and weight.any() else None
    means = {
        family: [float(np.average(values[f"{family}@{k}"][queries], weights=weight)) for k in depths]
        for family in AT_CUTOFF
    }
    return Cutoffs(run=run, cutoffs=depths, values=means)


def _record(run: str, metric: str, gaps: Array) -> QueryRecord:
    won, lost = int((gaps > 1e-12).sum()), int((gaps < -1e-12).sum())
    return QueryRecord(run=run, metric=metric, won=won, tied=len(gaps) - won - lost, lost=lost)
