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
from benchmarks.worlds import GROUP, Binary, Draw, Multilabel, Ranking, Regression
from reportgen.result import Lookup
from reportgen.statistics.evidence import Scope, measure_alone
from reportgen.statistics.standings import standings
from reportgen.tally import Tallies
from reportgen.tally.buckets import Units
from reportgen.tally.population import FEW_UNITS, Population

WORLDS = [Binary(0.5), Binary(0.05), Regression(), Ranking(), Multilabel()]
DESIGNS = ("plain", "weighted", "grouped")
EQUAL_RUNS = 10
RESAMPLES = 100


def tallied(world, truth, runs, weight, group):
    population = Population(Units.of(len(truth), weight, group, len(world.classes) or 1), [], 0)
    sums, exact = world.tallies(truth, runs, population)
    classes = list(world.classes)
    exact = {key: test for key, test in exact.items() if test}
    return Tallies(
        sums, [], population.described("row", "", "same", None), [], [], classes, classes[-1:], exact=exact
    )


def has_leader(scope, metric):
    """A leader must beat the runner-up before any correction, which spares most trials the other 44 pairs."""
    runs, positive = scope.tallies.runs, next(iter(scope.positives), None)
    lookup = Lookup([metric.info()], [row for run in runs for row in measure_alone(scope, run, [metric])], [])
    top = tuple(map(int, lookup.ranked((run.name for run in runs), metric.name, positive)[:2]))
    if len(top) < 2:
        return False
    ends = (scope.estimate(metric, scope.sample(runs[at]), scope.classes(), at) for at in top)
    return (
        scope.difference(metric, *ends, top).p.item() < 0.05
        and not next(standings(scope, metric, lookup)).contenders
    )


def trial(world, draw, design, true_values, counts):
    """For each metric: covered, false alarm, false leader, found the better run, and the bootstrap's last two."""
    scarce = draw.rows * (4 * world.share if world.share else 2) / (4 if draw.grouped else 1)
    truth, runs = world.draw(draw, [1.0] * EQUAL_RUNS + [1 + 2.5 / np.sqrt(scarce)])
    weight = np.exp(0.5 * draw.rng.standard_normal(draw.rows)) if design == "weighted" else None
    tallies = tallied(world, truth, runs, weight, np.arange(draw.rows) // GROUP if draw.grouped else None)
    scope, metrics = Scope(tallies, tallies.positives), world.metrics()
    equal = replace(scope, tallies=replace(tallies, runs=tallies.runs[:EQUAL_RUNS]))
    counts = counts if weight is None else counts * weight[:, None].astype(counts.dtype)
    with np.errstate(all="ignore"):
        resampled = [world.resampled(truth, runs[at], counts) for at in (0, 1, EQUAL_RUNS)]
    for metric in metrics:
        a, b, better = (
            scope.estimate(metric, scope.sample(tallies.runs[at]), scope.classes(), at)
            for at in (0, 1, EQUAL_RUNS)
        )
        gaps = [scope.difference(metric, other, a, (at, 0)) for other, at in ((b, 1), (better, EQUAL_RUNS))]
        spreads = [
            np.std(moved[np.isfinite(moved)])
            if np.isfinite(moved := other[metric.name] - resampled[0][metric.name]).any()
            else np.nan
            for other in resampled[1:]
        ]
        yield metric.name, (
            np.nan if np.isnan(a.low) else a.low.item() <= true_values[metric.name] <= a.high.item(),
            gaps[0].p.item() < 0.05,
            has_leader(equal, metric),
            gaps[1].p.item() < 0.05 and gaps[1].gain.item() > 0,
            abs(gaps[0].gain.item()) > 1.96 * spreads[0],
            gaps[1].gain.item() > 1.96 * spreads[1],
        )  # fmt: skip


@cache
def true_values(place):
    """From 8,000,000 rows, by code that shares nothing with reportgen."""
    world, rng = WORLDS[place], np.random.default_rng(place)
    found = [
        world.reference(truth, run)
        for truth, (run,) in (world.draw(Draw(rng, 500_000), [1.0]) for _ in range(16))
    ]
    return {name: np.mean([one[name] for one in found]) for name in world.names}


def setting(place, rows, design, trials):
    world, rng = WORLDS[place], np.random.default_rng([place, rows, DESIGNS.index(design)])
    # Rows are drawn afresh in every trial, so one table of resampling counts serves them all.
    counts = np.ascontiguousarray(rng.multinomial(rows, np.full(rows, 1 / rows), RESAMPLES).T, np.float32)
    outcomes = defaultdict(list)
    for _ in range(trials):
        for name, outcome in trial(
            world, Draw(rng, rows, design == "grouped"), design, true_values(place), counts
        ):
            outcomes[name].append(outcome)
    units = rows / GROUP if design == "grouped" else rows * (world.share or 1)
    if design == "grouped" and world.share:
        units *= world.draw(Draw(rng, 100_000, True), [])[0].reshape(-1, GROUP).any(axis=1).mean()
    label = (
        f"{rows:,} {design}"
        + (f", {world.share:.0%}" if world.share else "")
        + (" †" if units < FEW_UNITS else "")
    )
    return label, {name: 100 * np.nanmean(np.array(found, float), axis=0) for name, found in outcomes.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--rows", type=int, nargs="+", default=[100, 1000, 50_000])
    parser.add_argument("--tasks", nargs="+", default=[world.task for world in WORLDS])
    args = parser.parse_args()
    places = [place for place, world in enumerate(WORLDS) if world.task in args.tasks]
    settings = list(product(places, args.rows, DESIGNS, [args.trials]))
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    binary, others = defaultdict(dict), defaultdict(dict)
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for (place, *_), (label, found) in zip(
            settings, pool.map(setting, *zip(*settings, strict=True)), strict=True
        ):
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
                ([label, *(cell.format(*row[name]) for name in names)] for label, row in table.items()),
            )


if __name__ == "__main__":
    main()
