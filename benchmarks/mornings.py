"""How often 90 nightly builds with `time` raise a false alarm, and how soon they find a real fall.

A build takes half a second, so each night is first screened by the same statistics on the daily values alone. Only a night
that comes within a tenth of an alarm is built, and only what a build says is counted.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from datetime import date, timedelta
from multiprocessing import get_context

import numpy as np
import polars as pl

import reportgen
from benchmarks.tables import print_table
from reportgen.statistics.swings import Swing

NIGHTS = 90
ROWS = 400
ACCURACY = 0.75
OWN_SWING = 0.04
NEAR = 0.9
FIRST_DAY = date(2026, 1, 1)
GATE = {"metric": "accuracy", "run": "a", "max_drop": 0, "against": "earlier", "only_if_clear": True}
WARNINGS = {"long-swings", "few-periods"}
WORLDS = {
    "No swing of their own": {"size": 0},
    "Independent swings": {},
    "A weekly pattern": {"weekly": True},
    "Swings that carry over, r = 0.5": {"carry": 0.5},
    "r = 0.8": {"carry": 0.8},
}


def right_answers(random, trials, size=OWN_SWING, carry=0.0, weekly=False, fall_from=NIGHTS):
    """Draw how many rows a run gets right on each day, shaped (day, trial)."""
    swing = random.normal(size=(NIGHTS, trials))
    for day in range(1, NIGHTS):
        swing[day] = carry * swing[day - 1] + np.sqrt(1 - carry**2) * swing[day]
    if weekly:
        is_weekend = (np.arange(NIGHTS)[:, None] + random.integers(7, size=trials)) % 7 >= 5
        swing = swing / 2 - 2 * (is_weekend - 2 / 7)
    daily_deviation = np.sqrt(size**2 + ACCURACY * (1 - ACCURACY) / ROWS)
    chance = ACCURACY + size * swing - 3 * daily_deviation * (np.arange(NIGHTS)[:, None] >= fall_from)
    return random.binomial(ROWS, chance.clip(0, 1))


def nearness(first, second, night):
    """Say how near each trial is to a clear lead, and to a failed gate, where 1 is the alarm."""
    is_recent = np.arange(night) >= night - 7
    rows = np.full((night, first.shape[1]), float(ROWS))
    level, lead = first[:night] / ROWS, (second - first)[:night] / ROWS
    variance = np.full(first.shape[1], ACCURACY * (1 - ACCURACY))
    to_lead = np.abs(lead[is_recent].mean(axis=0)) / Swing(lead, rows, is_recent, 2 * variance).margin_of_recent()
    if night <= 7:
        return to_lead, np.zeros(len(variance))
    swing = Swing(level, rows, is_recent, variance)
    earlier = level[~is_recent].mean(axis=0)
    to_fall = (earlier - level[is_recent].mean(axis=0)) / swing.margin_of_change(0.004)
    to_freak = (earlier - level[is_recent].min(axis=0)) / swing.earlier_only().margin_of_another(ROWS, 1e-4)
    return to_lead, np.fmax(to_fall, to_freak)


def config_of(random, *right_by_run):
    day = np.repeat(np.arange(NIGHTS), ROWS)
    truth = random.integers(2, size=len(day))
    runs = []
    for name, right in zip("ab", right_by_run, strict=False):
        is_right = random.permuted(np.arange(ROWS) < right[:, None], axis=1).ravel()
        rows = {"id": np.arange(len(day)), "at": np.datetime64(FIRST_DAY) + day, "truth": truth}
        runs.append(
            {"name": name, "predictions": pl.DataFrame(rows | {"prediction": np.where(is_right, truth, 1 - truth)})}
        )
    return {"runs": runs, "time": "at", "primary_metric": "accuracy", "positive": 1, "gates": [GATE]}


def first_alarm(config, near_by_night, is_alarm):
    """Give the first night with an alarm, whether its page warned, and how near the screen had put it."""
    for night, near in near_by_night.items():
        if near > NEAR and is_alarm(result := reportgen.evaluate(config, as_of=FIRST_DAY + timedelta(night))):
            return night, bool(WARNINGS & {finding.code for finding in result.findings}), near
    return None


def is_called_different(result):
    return result.lookup.comparison("b", "accuracy").verdict != "unclear"


def has_failed(result):
    return result.gates[0].state == "failed"


def false_alarms(world, trials):
    random = np.random.default_rng(list(WORLDS).index(world))
    first, second = (right_answers(random, trials, **WORLDS[world]) for _ in "ab")
    near = {night: nearness(first, second, night) for night in range(1, NIGHTS + 1)}
    cells = []
    for kind, (is_alarm, runs) in enumerate([(is_called_different, [first, second]), (has_failed, [first])]):
        alarms = [
            first_alarm(
                config_of(random, *(run[:, at] for run in runs)),
                {night: both[kind][at] for night, both in near.items()},
                is_alarm,
            )
            for at in range(trials)
        ]
        alarms = list(filter(None, alarms))
        print(
            world,
            "- the least nearness of an alarm:",
            min((near for *_, near in alarms), default=None),
            file=sys.stderr,
        )
        unwarned = sum(not has_warned for _, has_warned, _ in alarms)
        cells.append(f"{len(alarms) / trials:.1%} ({unwarned / trials:.1%})")
    return [world, *cells]


def nights_to_find(days_before, trials):
    random = np.random.default_rng(days_before)
    right = right_answers(random, trials, fall_from=days_before)
    near = {night: nearness(right, right, night)[1] for night in range(days_before + 1, days_before + 15)}
    alarms = [
        first_alarm(config_of(random, right[:, at]), {night: each[at] for night, each in near.items()}, has_failed)
        for at in range(trials)
    ]
    waits = [alarm[0] - days_before if alarm else np.inf for alarm in alarms]
    return [days_before, f"{np.median(waits):g}", f"{np.isfinite(waits).mean():.0%}"]


if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 400
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        alarms = pool.map(false_alarms, WORLDS, [trials] * len(WORLDS))
        waits = pool.map(nights_to_find, [21, 45, 75], [trials // 8] * 3)
        print_table(["Days", "Equal runs are ever called different", "A steady run ever fails"], alarms)
        print_table(["Days before the fall", "Median nights to find it", "Found within 14"], waits)
