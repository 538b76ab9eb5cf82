"""Regression in Spark: passes for the quantiles and the means, then one for every sum."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from pyspark.sql import functions as sql

from reportgen.arrays import Array, ratio
from reportgen.config import Job
from reportgen.spark import values
from reportgen.spark.join import joined
from reportgen.spark.population import Dealing, Dealt, parts
from reportgen.spark.session import Session
from reportgen.spark.sheets import open_files
from reportgen.spark.sums import Batch, quantiles, summed
from reportgen.tally import RunTally
from reportgen.tally.population import Population
from reportgen.tally.runs import Progress
from reportgen.tasks import Study
from reportgen.tasks.regression.reading import prediction_column
from reportgen.tasks.regression.residuals import ERROR_SHARES, TRUTH_SHARES, Grid
from reportgen.tasks.regression.study import TRIVIAL, Tallied, assemble
from reportgen.tasks.regression.tally import row_sums


def study(job: Job, session: Session, progress: Progress) -> Study:
    progress(0, len(job.runs))
    files = open_files(job, session)
    for file in files.distinct:
        if file.sheet.truth:
            file.taken["truth"] = values.number(file.table, file.sheet.truth, "truth").cast("double")
    names = [f"said{at}" for at in range(len(files.runs))]
    for name, file in zip(names, files.runs, strict=True):
        file.answers[name] = prediction_column(file.sheet)
        file.taken[name] = values.number(file.table, file.answers[name], "prediction").cast("double")
    frame, findings = joined(job, session, files, lambda value: value)
    dealt = Dealt.of(job, files, frame)

    truth, weight = sql.col("truth"), sql.col("weight") if "weight" in frame.columns else None
    sizes = [(sql.abs(sql.col(name) - truth), ERROR_SHARES) for name in names]
    landmarks, *errors = quantiles(frame, [(truth, TRUTH_SHARES), *sizes], weight)
    grids = [Grid.of(landmarks, own, dealt.rows) for own in errors]
    totals = summed(dealt.frame, partial(_totals, dealt.dealing, names))["totals"]
    means = np.nan_to_num(ratio(totals[1:], totals[0]))
    guesses = (means[0, 0], landmarks[TRUTH_SHARES.index(0.5)])
    sums = summed(dealt.frame, partial(_sums, dealt.dealing, names, grids, means, guesses))

    runs = [
        Tallied(
            RunTally(run.name, *dealt.completed(sums[name]["whole"], sums[name]["sliced"])),
            grid.analysis(run.name, sums[name]["grid"], own.tolist()),
            file.describe({"prediction": file.answers[name]}),
            file.table.findings,
        )
        for run, name, file, grid, own in zip(job.runs, names, files.runs, grids, errors, strict=True)
    ]
    trivial = [RunTally(name, sums[name]) for name in TRIVIAL]
    return assemble(
        dealt.test_set(job, files, runs[0].tally.sliced), runs, trivial, [*findings, *files.truth.table.findings]
    )


def _totals(dealing: Dealing, names: Sequence[str], batch: Batch) -> dict[str, Array]:
    """Shaped (weight, truth and each run's error; part)."""
    truth, sets = batch["truth"], list(parts(dealing.population(batch)))
    columns = [np.ones(len(truth)), truth, *(batch[name] - truth for name in names)]
    return {"totals": np.array([[units.sum(column[rows]).sum() for rows, units in sets] for column in columns])}


def _sums(
    dealing: Dealing, names: Sequence[str], grids: Sequence[Grid], means: Array, guesses: Sequence[float], batch: Batch
) -> dict[str, Any]:
    population, truth = dealing.population(batch), batch["truth"]

    def tally(own: Population, error: Array, mean_errors: Array) -> dict[str, Any]:
        centres = zip(means[0], mean_errors, strict=False)  # the whole's, then each slice's
        whole, sliced = own.tally(lambda rows, units: row_sums(truth[rows], error[rows], units, next(centres)))
        return {"whole": whole, "sliced": sliced}

    unsliced = Population(population.units, [], population.slice_buckets)
    return {
        name: tally(population, batch[name] - truth, own)
        | {"grid": grid.sums(truth, batch[name], population.units.weight)}
        for name, grid, own in zip(names, grids, means[1:], strict=True)
    } | {
        name: tally(unsliced, guess - truth, guess - means[0])["whole"]
        for name, guess in zip(TRIVIAL, guesses, strict=True)
    }
