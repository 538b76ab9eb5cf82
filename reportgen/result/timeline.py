"""What a build with `time` adds to the Result."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from reportgen.common.periods import Every, are_neighbours, in_words
from reportgen.common.wording import counted, decimals, figure, places_to_tell_apart
from reportgen.result.rows import Outcome, Record, Slice

Figures = list[float | None]
"""One for each of the timeline's periods."""


@dataclass(frozen=True, slots=True)
class PeriodValue:
    """A metric on the rows that one run has in one period, with the 95% interval that those rows give it."""

    run: str
    period: str
    positive: str | None
    metric: str
    value: float | None
    low: float | None
    high: float | None
    rows: int
    """Those with a truth."""
    pending: int
    complete: bool


class Halt(Record):
    """Why the report is not about now, so that no gate is judged."""

    cause: Literal["rows stopped", "labels stopped", "labels thinned", "long gap", "nothing complete"]
    last: str | None
    """The last period that had rows, that was complete, or that came before the gap."""


class Volume(Record):
    """How many rows the runs have between them, in each period."""

    rows: list[int]
    """Those with a truth."""
    pending: list[int]

    @property
    def total(self) -> list[int]:
        return list(map(operator.add, self.rows, self.pending))


class Band(Record):
    value: Figures
    low: Figures
    high: Figures


class Series(Record):
    """A metric by period, to be drawn. Its figures are rounded."""

    run: str
    metric: str
    positive: str | None
    slice: Slice | None
    level: Band
    difference: Band | None
    """From the baseline, on the rows or the periods that both have."""


class SliceMove(Record):
    slice: Slice
    earlier: float | None
    recent: float | None
    earlier_share: float
    recent_share: float


class Cause(Record):
    """What accounts for a fall: some slices that fell, or a slice whose share of the cases has changed."""

    kind: Literal["within", "mix"]
    share: float
    """Of the fall."""
    slices: list[SliceMove]


class Fall(Record):
    """A run that has clearly got worse on a metric, on its own rows."""

    run: str
    metric: str
    positive: str | None
    earlier: float
    recent: float
    """Of the recent periods, or of the `freak` one."""
    since: str | None
    """The first period on the lower level, if the fall was a step."""
    freak: str | None
    """A single recent period that lies far outside the earlier ones, if only that is clear."""
    cause: Cause | None


class Overlap(Record):
    """A run against the baseline on the primary metric, where the two do not have the same rows."""

    run: str
    positive: str | None
    periods: list[str]
    """The recent periods that both have; or failing those, the latest."""
    paired: bool
    """Whether they are compared on the rows that both have, and not each on its own."""
    rows: int
    value: float | None
    baseline_value: float | None
    verdict: Outcome


class Turn(Record):
    """The period since which one run has been ahead of another, having been behind before."""

    positive: str | None
    ahead: str
    behind: str
    since: str


class Sign(Record):
    """The mean of something that needs no truth, such as a run's score."""

    run: str
    label: str
    is_share: bool
    values: Figures
    earlier: float
    latest: float
    moved: bool
    """Whether the two differ by more than the periods swing."""

    @property
    def movement(self) -> str:
        """Say how it has changed, as in "rose from 12% earlier to 31%"."""
        ends = [100 * end if self.is_share else end for end in (self.earlier, self.latest)]
        places = places_to_tell_apart(ends[0], ends[1], decimals(ends[0], min(ends), max(ends)))
        earlier, latest = (figure(end, places) + ("%" if self.is_share else "") for end in ends)
        return f"{'rose' if self.latest > self.earlier else 'fell'} from {earlier} earlier to {latest}"


class Timeline(Record):
    every: Every
    zone: str
    as_of: str
    """The date or the time from which periods were counted back."""
    periods: list[str]
    """Those of the trend, gaps included."""
    complete: list[bool]
    recent: list[str]
    compared: list[str]
    """Those of the recent periods that the ranked runs all have. The report's figures are from these."""
    earlier: int
    """How many complete periods came before the recent ones."""
    halt: Halt | None
    apart: list[str]
    """The runs that are not ranked, since they share too few recent rows or periods with the others."""
    stopped: dict[str, str | None]
    """The runs whose rows have stopped, each with its last period if that is within the trend."""
    traffic: Volume
    series: list[Series]
    falls: list[Fall]
    overlaps: list[Overlap]
    turns: list[Turn]
    awaiting: list[str]
    """The latest periods that still await labels, which `signs` set against earlier ones."""
    signs: list[Sign]

    def when(self, period: str) -> str:
        """Write a period as in "9 February"."""
        return in_words(period, self.every, datetime.fromisoformat(self.as_of).year)

    def stretch(self, periods: Sequence[str]) -> str:
        """Write some periods as in "the 7 days to 9 February"."""
        if len(periods) == 1:
            return self.when(periods[0])
        up_to = "to" if self.every == "day" else "up to and including"
        if not are_neighbours(periods, self.every):
            return f"{counted(len(periods), self.every)} from {self.when(periods[0])} {up_to} {self.when(periods[-1])}"
        return f"the {counted(len(periods), self.every)} {up_to} {self.when(periods[-1])}"

    def during(self, periods: Sequence[str]) -> str:
        """Write some periods as in "on 9 February" or "in the 7 days to 9 February"."""
        if len(periods) == 1 and self.every in ("day", "hour"):
            return f"{'on' if self.every == 'day' else 'in the hour from'} {self.when(periods[0])}"
        return f"in {self.stretch(periods)}"

    def why_halted(self) -> str | None:
        """Say, as a clause, why the report is not about now."""
        if self.halt is None:
            return None
        if self.halt.last is None:
            return f"no {self.every} is complete yet"
        if self.halt.cause == "rows stopped":
            return f"no rows have come after {self.when(self.halt.last)}"
        if self.halt.cause == "long gap":
            return f"most of the recent complete {self.every}s are from before a long gap after {self.when(self.halt.last)}"
        what = "labels have stopped" if self.halt.cause == "labels stopped" else "far fewer labels come than before"
        return f"{what}, and the latest complete {self.every} is {self.when(self.halt.last)}"
