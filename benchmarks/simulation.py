"""Do the intervals cover, and are equal runs told apart no more often than chance allows?

Each trial draws ten equally good runs and one better run, and judges them with reportgen's own statistics.
"""

import argparse
import os
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache
from itertools import product
from multiprocessing import get_context

import numpy as np

from benchmarks.tables import print_table
from benchmarks.worlds import GROUP, Binary, Draw, Multilabel, Ranking, Regression, Scores
from reportgen.engines.local import LocalRows
from reportgen.result import ClassInfo, Lookup, TestSet
from reportgen.statistics.doubts import Doubts
from reportgen.statistics.intervals import point_estimate
from reportgen.statistics.measure import measure
from reportgen.statistics.scope import Scope
from reportgen.statistics.standings import standings
from reportgen.tally import FEW_UNITS, BucketedRows

WORLDS = [Binary(0.5), Binary(0.05), Regression(), Ranking(), Multilabel(), Scores()]
DESIGNS = ("plain", "weighted", "grouped")
EQUAL_RUNS = 10
RESAMPLES = 100
LARGE = 10_000
"""Past this many rows, to save time, a trial has two equal runs and only every 25th works out a new bootstrap."""


def scope_of(world, truth, runs, weight, group):
    """The runs are named by their places."""
    rows = LocalRows(None, BucketedRows.deal(len(truth), weight, group, classes=len(world.classes) or 1))
    tallies, tests = world.tallies(truth, runs, rows)
    test_set = TestSet.model_construct(
        mode="same",
        weighted=weight is not None,
        groups=None if group is None else len(set(group)),
        classes=[ClassInfo.model_construct(name=name) for name in world.classes],
    )
    return Scope(test_set, {str(at): tally for at, tally in enumerate(tallies)}, world.classes[-1:], tests)


def has_leader(scope, metric, samples, estimated):
    """A leader must beat the runner-up before any correction, which spares most trials the other 44 pairs."""
    info = metric.info()
    merits = [info.merit(point_estimate(metric, sample, scope.classes).item()) for sample in samples[:EQUAL_RUNS]]
    top = tuple(np.argsort(-np.array(merits), kind="stable")[:2].tolist())
    if not scope.contrast(metric, *(estimated(metric, at) for at in top), top).robust_p.item() < 0.05:
        return False
    equal = replace(scope, runs=dict(list(scope.runs.items())[:EQUAL_RUNS]))
    lookup = Lookup([info], *measure(replace(equal, intervals=False), [metric], "0"))
    return not next(standings(equal, metric, equal.estimates(metric), lookup, Doubts())).contenders


def bootstrap_errors(world, truth, runs, counts):
    """By metric, the standard errors of the second run's and the last run's difference from the first."""
    with np.errstate(all="ignore"):
        first, *others = (world.resampled(truth, runs[at], counts) for at in (0, 1, -1))
        return {name: [np.ma.masked_invalid(other[name] - first[name]).std() for other in others] for name in first}


def trial(world, truth, runs, weight, group, true_values, errors):
    """For each metric: covered, false alarm, false leader, found the better run, and the bootstrap's last two."""
    scope = scope_of(world, truth, runs, weight, group)
    last = len(runs) - 1
    samples = [scope.sample(run) for run in scope.runs]
    estimated = cache(lambda metric, at: scope.estimate(metric, samples[at], at))
    for metric in world.metrics:
        first = estimated(metric, 0)
        equal, better = (scope.contrast(metric, estimated(metric, at), first, (at, 0)) for at in (1, last))
        yield metric.name, (
            np.nan if np.isnan(first.low) else first.low.item() <= true_values[metric.name] <= first.high.item(),
            equal.robust_p.item() < 0.05,
            has_leader(scope, metric, samples, estimated) if last == EQUAL_RUNS else np.nan,
            better.robust_p.item() < 0.05 and better.gain.item() > 0,
            bool(abs(equal.gain.item()) > 1.96 * errors[metric.name][0]),
            bool(better.gain.item() > 1.96 * errors[metric.name][1]),
        )  # fmt: skip


def true_values(place):
    """From 8,000,000 rows, by code that shares nothing with reportgen."""
    world = WORLDS[place]
    rng = np.random.default_rng(place)
    found = [
        world.reference(truth, run) for truth, (run,) in (world.draw(Draw(rng, 500_000), [1.0]) for _ in range(16))
    ]
    return {name: np.mean([trial[name] for trial in found]) for name in world.names}


def setting(place, rows, design, trials, true):
    world = WORLDS[place]
    rng = np.random.default_rng([place, rows, DESIGNS.index(design)])
    draw = Draw(rng, rows, design == "grouped")
    large = rows > LARGE
    scarce = rows * (4 * world.share if world.share else 2) / (4 if draw.grouped else 1)
    skills = [1.0] * (2 if large else EQUAL_RUNS) + [1 + 2.5 / np.sqrt(scarce)]
    # Rows are drawn afresh in every trial, so one table of resampling counts serves them all.
    counts = np.ascontiguousarray(rng.multinomial(rows, np.full(rows, 1 / rows), RESAMPLES).T, np.float32)
    outcomes = defaultdict(list)
    group = np.arange(rows) // GROUP if draw.grouped else None
    for number in range(trials):
        truth, runs = world.draw(draw, skills)
        weight = np.exp(0.5 * rng.standard_normal(rows)) if design == "weighted" else None
        if not large or number % 25 == 0:
            errors = bootstrap_errors(
                world, truth, runs, counts if weight is None else counts * np.float32(weight)[:, None]
            )
        for name, outcome in trial(world, truth, runs, weight, group, true, errors):
            outcomes[name].append(outcome)
    units = rows / GROUP if design == "grouped" else rows * (world.share or 1)
    if design == "grouped" and world.share:
        units *= world.draw(Draw(rng, 100_000, True), [])[0].reshape(-1, GROUP).any(axis=1).mean()
    label = f"{rows:,} {design}" + (f", {world.share:.0%}" if world.share else "") + (" †" if units < FEW_UNITS else "")
    return label, {
        name: 100 * np.ma.masked_invalid(np.array(outcomes[name], float)).mean(axis=0).filled(np.nan)
        for name in world.names
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--rows", type=int, nargs="+", default=[100, 1000, 50_000])
    parser.add_argument("--tasks", nargs="+", default=[world.task for world in WORLDS])
    args = parser.parse_args()
    places = [place for place, world in enumerate(WORLDS) if world.task in args.tasks]
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    binary = defaultdict(dict)
    others = defaultdict(dict)
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        true = dict(zip(places, pool.map(true_values, places), strict=True))
        settings = [(*setting, args.trials, true[setting[0]]) for setting in product(places, args.rows, DESIGNS)]
        for (place, *_), (label, found) in zip(settings, pool.map(setting, *zip(*settings, strict=True)), strict=True):
            (binary if WORLDS[place].share else others)[label] |= found
    for title, cell in (
        ("Coverage / false alarms / false leaders, in percent", "{0:.1f} / {1:.1f} / {2:.1f}"),
        ("Power: ours / the row bootstrap's (its false alarms), in percent", "{3:.0f} / {5:.0f} ({4:.0f})"),
    ):
        print(f"{title}\n")
        for table in filter(None, (binary, others)):
            names = list(next(iter(table.values())))
            print_table(
                ["Rows", *names],
                (
                    [label, *(cell.format(*row[name]).removesuffix(" / nan") for name in names)]
                    for label, row in table.items()
                ),
            )


if __name__ == "__main__":
    main()
