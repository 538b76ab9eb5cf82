"""Under `time`: `against: earlier`, and what it takes for a shortfall to be clear."""

import math
from dataclasses import dataclass, replace

import numpy as np

from reportgen.common.wording import counted, figure
from reportgen.judge.gates.checks import Check, places_for
from reportgen.judge.gates.references import Reading
from reportgen.judge.gates.values import GatedNumber
from reportgen.measure.over_time import OverTime
from reportgen.result.timeline import Timeline
from reportgen.statistics.course import Course
from reportgen.tally.periods import EARLIER

_FEWEST_PERIODS = 5


@dataclass(frozen=True)
class TimedNumber(GatedNumber):
    """A number of the recent periods, which swing by more than their rows explain."""

    over_time: OverTime
    timeline: Timeline

    def check_against_earlier(self) -> list[Check]:
        """Check the recent periods together, and the worst of them if it lies far outside all earlier ones."""
        every = self.timeline.every
        earlier = float(self._course.levels.value[self._part, EARLIER])
        periods = int(np.count_nonzero(self._course.view.rows[self._part, :EARLIER][self._course.grid.is_earlier]))
        if not periods:
            return [Check(doubt=f"it has no complete {every} before the recent ones to compare with")]
        if math.isnan(earlier):
            return [Check(doubt=f"it is undefined in the earlier {every}s")]
        name = f"in the {counted(periods, every)} before"
        lasting = replace(
            self._drop(earlier, name),
            is_clear=lambda: bool(self._course.drop[self._part] > self._course.margin_of_drop[self._part]),
            worst_margin=self._margin(earlier, self.worst),
        )
        freaks = self._course.freaks[self._part]
        if freaks.max() <= (self.gate.max_drop or 0.0):
            return [lasting]
        when = self.timeline.during([self.over_time.schedule.window.names[freaks.argmax()]])
        places = places_for(self.value)
        value = figure(float(self._course.levels.value[self._part, freaks.argmax()]), places)
        wording = f"but {when} it was {value}, far outside the usual {every}s before ({figure(earlier, places)} in all)"
        freak = Check(wording, (self.gate.max_drop or 0.0) - float(freaks.max()))
        is_failed_anyway = (lasting.margin or 0.0) < 0 and (not self.gate.only_if_clear or lasting.is_clear())
        return [lasting] if is_failed_anyway else [lasting, freak]

    def why_never_clear(self) -> str | None:
        periods = int(np.count_nonzero(~np.isnan(self._course.swing.values[:, self._part])))
        if periods >= _FEWEST_PERIODS:
            return None
        return f"it has {counted(periods, f'complete {self.timeline.every}')}, too few to tell a shortfall from a swing"

    @property
    def _course(self) -> Course:
        return self.over_time.course(self.row.key)

    @property
    def _part(self) -> int:
        return self.over_time.parts[self.row.slice]

    def _is_clearly_past(self, limit: float, side: int) -> bool:
        return bool(side * (self.value - limit) > self._course.margin_of_recent[self._part])

    def _is_clearly_worse(self, reference: Reading, is_same_set: bool) -> bool:
        """The earlier build's figure swung as much as tonight's does."""
        drop = self.metric.merit(reference.value) - self.metric.merit(self.value)
        return bool(drop > math.sqrt(2) * self._course.margin_of_recent[self._part])
