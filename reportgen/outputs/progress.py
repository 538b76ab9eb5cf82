"""Dated runs in time, and those of them that set a new best. Runs are ranked only with those on their own test set."""

from datetime import datetime
from typing import NamedTuple

from reportgen.result import MetricInfo, Result, RunInfo


class Dot(NamedTuple):
    run: RunInfo
    date: datetime
    value: float


class Stretch(NamedTuple):
    """The runs of one test set."""

    earlier_set: str | None
    """None for the present one."""
    dots: list[Dot]
    """Oldest first."""
    bests: list[Dot]
    """The first run, and each that beat all before it. There are none of a number without a better side."""


def list_stretches(result: Result, metric: str, positive: str | None) -> list[Stretch]:
    """Give a stretch for each test set that has a dated run with that metric, oldest first."""
    dots: dict[str | None, list[Dot]] = {name: [] for name in [*result.earlier_sets, None]}
    for run in result.runs:
        earlier_set = result.earlier_set_of(run)
        value = result.lookup.value(run.name, metric, positive, test_set=earlier_set) if run.date else None
        if run.date and value is not None:
            dots[earlier_set].append(Dot(run, run.date, value))
    in_time = {name: sorted(of_set, key=lambda dot: dot.date) for name, of_set in dots.items() if of_set}
    return [Stretch(name, of_set, _new_bests(result.lookup.info[metric], of_set)) for name, of_set in in_time.items()]


def _new_bests(metric: MetricInfo, dots: list[Dot]) -> list[Dot]:
    """What differs only in its last bits is level, as it is in the leaderboard."""

    def merit(dot: Dot) -> float:
        return metric.merit_for_ranking(dot.value)

    bests: list[Dot] = []
    for dot in dots if metric.better else ():
        if not bests or merit(dot) > merit(bests[-1]):
            bests.append(dot)
    return bests
