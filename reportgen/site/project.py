"""A project as its history shows it: each night with its figure, and how it stands now."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from reportgen.config.load import build_time
from reportgen.history import HistoryEntry, HistoryFolder
from reportgen.history.changes import changes_in_brief
from reportgen.result import MetricValue
from reportgen.site.focus import Focus
from reportgen.site.outcomes import Outcome, outcome, stopped_from

_MOST_CHANGES = 6
_UNKNOWN = Outcome("unknown", "unjudged")
_NO_BUILDS = Outcome("no builds", "unjudged")
_IN_DOUBT = Outcome("in doubt", "unjudged")
_HEADLINES = {
    "unknown": "It is not certain which build is the last",
    "in doubt": "The last build’s figure is in doubt",
    "passed": "The last build passed",
    "accepted": "The last build was accepted as the standard",
    "no gates": "The last build had no gates to pass",
    "none failed": "No gate failed in the last build",
    "not judged": "A gate of the last build was not judged",
    "excused as chance": "The last build fell short, which could be chance",
}


class Night(NamedTuple):
    build: HistoryEntry
    link: str | None
    """To its report, from the project's page."""
    outcome: Outcome
    figure: MetricValue | None
    move: float | None
    """From the figure before, if that was on the same test set."""
    has_new_test_set: bool
    changes: list[str]
    untold_changes: int

    @property
    def gate_messages(self) -> list[str]:
        missing = [f"“{run}” is missing." for run in self.build.missing[:_MOST_CHANGES]]
        return [*missing, *(self.build.gates.messages if self.build.gates else ())]

    @property
    def untold_gates(self) -> int:
        gates = self.build.gates
        if gates is None:
            return 0
        return max(sum(count for state, count in gates.counts.items() if state != "passed") - len(gates.messages), 0)


@dataclass(frozen=True)
class Project:
    title: str
    history: HistoryFolder
    links: Mapping[str, str]
    """By history file, the address of its report from the project's page."""
    today: date

    @cached_property
    def builds(self) -> list[HistoryEntry]:
        return self.history.builds

    @cached_property
    def focus(self) -> Focus:
        """It needs a build."""
        return Focus.of(self.builds[-1])

    @cached_property
    def nights(self) -> list[Night]:
        """Oldest first."""
        return list(self._nights())

    @cached_property
    def state(self) -> Outcome:
        """That of the last build, unless it is not sure which that is, or its figure cannot be trusted."""
        last_day = str(self.builds[-1].day) if self.builds else ""
        if any(name[:10] >= last_day for name in self.history.unread):
            return _UNKNOWN
        if not self.builds:
            return _NO_BUILDS
        last = self.nights[-1]
        if last.outcome.is_failure:
            return last.outcome
        if self.misdated:
            return _UNKNOWN
        return _IN_DOUBT if last.figure and self.focus.is_in_doubt(last.build, last.figure.run) else last.outcome

    @property
    def needs_attention(self) -> bool:
        """Whatever the day is."""
        return (
            self.state.is_failure or "not judged" in self.state.words or self.state in (_UNKNOWN, _NO_BUILDS, _IN_DOUBT)
        )

    @property
    def headline(self) -> str:
        """What is said of a project whose last build did not fail."""
        return _HEADLINES.get(self.state.words, f"The last build went through: {self.state.words}")

    @cached_property
    def misdated(self) -> list[HistoryEntry]:
        """The builds of days to come, which would pass for the last. One day is left for other time zones."""
        latest = max(self.today, build_time().date()) + timedelta(days=1)
        return [build for build in self.builds if build.day > latest]

    @cached_property
    def stopped_from(self) -> date | None:
        return stopped_from([build.day for build in self.builds]) if self.builds else None

    @cached_property
    def failing(self) -> list[Night]:
        """The last builds, as far back as each has failed."""
        return list(takewhile(lambda night: night.outcome.is_failure, reversed(self.nights)))

    @property
    def whose_figure(self) -> str:
        """The run that the trend follows, or what it follows if that is not always one."""
        runs = {night.figure.run for night in self.nights if night.figure}
        return runs.pop() if len(runs) == 1 else "each build’s figure"

    @property
    def has_past_on_its_test_set(self) -> bool:
        return any(build.test_set == self.builds[-1].test_set for build in self.builds[:-1])

    def _nights(self) -> Iterator[Night]:
        before: Night | None = None
        for build in self.builds:
            figure = self.focus.figure_of(build)
            is_new_set = before is not None and before.build.test_set != build.test_set
            earlier = before.figure if before and not is_new_set else None
            changes = list(changes_in_brief(before.build, build, self.focus.summary.unit)) if before else []
            before = Night(
                build=build,
                link=self.links.get(build.file_name),
                outcome=outcome(build),
                figure=figure,
                move=(figure.value or 0.0) - (earlier.value or 0.0) if figure and earlier else None,
                has_new_test_set=is_new_set,
                changes=changes[:_MOST_CHANGES],
                untold_changes=len(changes[_MOST_CHANGES:]),
            )
            yield before
