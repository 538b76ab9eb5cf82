"""Regression from files to tallies, a run at a time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reportgen.arrays import Array
from reportgen.config import Job, RunSpec
from reportgen.metrics import Sums
from reportgen.read.dataset import Dataset
from reportgen.result import Finding, Input, TestSet
from reportgen.result.analyses import Residuals
from reportgen.tally import RunTally, Tallies
from reportgen.tally.buckets import Units
from reportgen.tally.order import quantiles
from reportgen.tally.population import Population
from reportgen.tally.runs import Progress, each_run, settled
from reportgen.tasks.base import Study, twins
from reportgen.tasks.regression.metrics import METRICS
from reportgen.tasks.regression.reading import NumberTruth, read_run
from reportgen.tasks.regression.residuals import ERROR_SHARES, TRUTH_SHARES, Grid
from reportgen.tasks.regression.tally import mean, row_sums

TRIVIAL = ("always the mean", "always the median")


class Tallied(NamedTuple):
    tally: RunTally
    residuals: Residuals
    input: Input
    findings: list[Finding]


def study(job: Job, progress: Progress) -> Study:
    dataset = settled(Dataset.open(job, NumberTruth()), read_run, progress)
    population, truth = Population.of(dataset), dataset.truth.to_numpy()
    test_set = population.test_set(dataset)
    landmarks = quantiles(truth, dataset.weights, TRUTH_SHARES)

    def one(run: RunSpec) -> Tallied:
        reading = read_run(dataset, run)
        own, real = population.only(reading.rows), truth if reading.rows is None else truth[reading.rows]
        errors = quantiles(np.abs(reading.predicted - real), own.units.weight, ERROR_SHARES)
        grid = Grid.of(landmarks, errors, len(real))
        residuals = grid.analysis(run.name, grid.sums(real, reading.predicted, own.units.weight), errors.tolist())
        return Tallied(
            _tally(run.name, real, reading.predicted - real, own), residuals, reading.input, reading.findings
        )

    runs = list(each_run(job.runs, one, progress))
    guesses = (mean(truth, dataset.weights), landmarks[TRUTH_SHARES.index(0.5)])
    unsliced = Population(population.units, [], population.slice_buckets)
    trivial = [_tally(name, truth, guess - truth, unsliced) for name, guess in zip(TRIVIAL, guesses, strict=True)]
    return assemble(test_set, runs, trivial, dataset.all_findings())


def assemble(test_set: TestSet, runs: Sequence[Tallied], trivial: list[RunTally], findings: list[Finding]) -> Study:
    found = [*findings, *(finding for run in runs for finding in run.findings)]
    tallies = Tallies([run.tally for run in runs], trivial, test_set, [run.input for run in runs], found)
    return Study(
        tallies, METRICS, "mae", ["mae", "rmse", "r2", "bias"], [run.residuals for run in runs], twins(tallies.runs)
    )


def _tally(name: str, truth: Array, error: Array, population: Population) -> RunTally:
    def part(rows: Array | slice, units: Units) -> Sums:
        real, off = truth[rows], error[rows]
        return row_sums(real, off, units, (mean(real, units.weight), mean(off, units.weight)))

    return RunTally(name, *population.tally(part))
