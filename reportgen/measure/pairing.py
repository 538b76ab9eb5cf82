"""Runs that saw different traffic: on what each is set against the baseline, and which can be ranked together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.common.arrays import Array
from reportgen.measure.schedule import Schedule
from reportgen.result.model import RowsMode
from reportgen.tally.periods import Census, Grid, Selection

_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class Pairing:
    """What a run has in common with the baseline. Each array says of every period whether it is one of the kind."""

    run: str
    is_paired: bool
    """Whether most rows of the smaller are the other's too. Otherwise they are the arms of an A/B test."""
    is_common: Array
    is_compared: Array
    """The recent periods that both have; or failing those, the latest complete ones."""
    is_earlier: Array
    has_the_same_rows: bool
    """Whether, in every period that both have, the rows that count are all that either has."""

    @classmethod
    def of(cls, run: str, baseline: str, schedule: Schedule, may_pair: bool) -> "Pairing":
        ours, theirs = map(schedule.census.labelled, (run, baseline))
        shared = schedule.census.labelled(run, baseline)
        smaller = np.minimum(ours, theirs)
        is_compared = _latest(schedule, smaller > 0)
        is_paired = may_pair and bool(2 * shared[is_compared].sum() >= smaller[is_compared].sum() > 0)
        is_common = (shared if is_paired else smaller) > 0
        is_compared = _latest(schedule, is_common)
        is_earlier = is_common & schedule.is_complete & (np.cumsum(is_compared) == 0)
        is_same = not is_paired or np.array_equal(shared[is_common], np.maximum(ours, theirs)[is_common])
        return cls(run, is_paired, is_common, is_compared, is_earlier, is_same)

    @property
    def grid(self) -> Grid:
        return Grid(self.is_earlier, self.is_compared)


@dataclass(frozen=True)
class Field:
    """The runs that are ranked together, on rows or periods that they all have."""

    baseline: str
    pairings: Sequence[Pairing]
    """For every other run, ranked or not."""
    ranked: Selection
    mode: RowsMode

    @classmethod
    def of(cls, schedule: Schedule, every_run: Sequence[str], intended_baseline: str, may_pair: bool) -> "Field":
        """The baseline is ranked with the run that shares most with it, and with each that shares nearly the same."""
        census = schedule.census
        is_wanted = schedule.is_recent if schedule.is_recent.any() else census.labelled() > 0
        active = [run for run in every_run if census.labelled(run)[is_wanted].any()]
        baseline = _baseline_among(census, active, is_wanted, intended_baseline)
        pairings = [Pairing.of(run, baseline, schedule, may_pair) for run in every_run if run != baseline]

        def extent(is_paired: bool, *runs: str) -> Array:
            """Count by period the rows that the runs share with the baseline; or if unpaired, 1 for each period."""
            if is_paired:
                return np.asarray(census.labelled(baseline, *runs) * is_wanted)
            return np.asarray(np.all([census.labelled(run) > 0 for run in (baseline, *runs)], axis=0) * is_wanted)

        def breadth(pairing: Pairing) -> tuple[int, int]:
            shared = extent(pairing.is_paired, pairing.run)
            return int(np.count_nonzero(shared)), int(shared.sum())

        candidates = sorted((each for each in pairings if each.is_compared[is_wanted].any()), key=breadth, reverse=True)
        is_paired = candidates[0].is_paired if candidates else True
        others: list[str] = []
        for pairing in (each for each in candidates if each.is_paired == is_paired):
            widest = extent(is_paired, candidates[0].run).sum()
            if extent(is_paired, *others, pairing.run).sum() >= _NEARLY_ALL * widest:
                others.append(pairing.run)

        runs = [run for run in every_run if run == baseline or run in others]
        shared = extent(is_paired, *others)
        are_same = all(np.array_equal(census.labelled(run) * is_wanted, shared) for run in runs)
        mode: RowsMode = "same" if are_same else "common"
        return cls(baseline, pairings, Selection(runs, shared > 0, is_paired), mode if is_paired else "separate")


def _baseline_among(census: Census, active: Sequence[str], is_wanted: Array, intended: str) -> str:
    """A version that another has replaced gives way to the live one, which the report must be about."""
    has_rows = {run: (census.labelled(run) > 0) & is_wanted for run in active}
    latest = max(np.flatnonzero(periods)[-1] for periods in has_rows.values())
    live = [run for run in active if has_rows[run][latest]]
    meets_a_live_run = intended in active and any((has_rows[intended] & has_rows[run]).any() for run in live)
    return intended if meets_a_live_run else live[0]


def _latest(schedule: Schedule, is_common: Array) -> Array:
    is_recent = is_common & schedule.is_recent
    return np.asarray(is_recent) if is_recent.any() else schedule.latest_of(is_common & schedule.is_complete)
