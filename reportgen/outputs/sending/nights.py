"""What the brief says of earlier builds: a small trend, and what has changed, with no hash and no path."""

from collections.abc import Iterator
from typing import NamedTuple

from reportgen.common.wording import decimals, figure, long_date
from reportgen.outputs.gates import Notice
from reportgen.outputs.leaderboard import rank_runs
from reportgen.result import Result

_MOST_NIGHTS = 7
_ABOUT_THE_TRUTH = "The truth’s file"


class Night(NamedTuple):
    day: str
    text: str
    height: float | None
    """From 0 for the lowest of the nights' values to 1 for the highest; None without a value."""
    passed: bool

    @property
    def in_words(self) -> str:
        return f"{self.day}: {self.text}" + ("" if self.passed else ", build failed")


class RecentNights(NamedTuple):
    heading: str
    nights: list[Night]


def recent_nights(result: Result) -> RecentNights | None:
    """Follow the run of the first gate that failed, or else the one that the verdict is about."""
    history = result.history
    if history is None or len(history.dates) < 2:
        return None
    positive = result.verdicts[0].positive
    scope = result.lookup.scope(history.metric, positive)
    trends = {trend.run: trend for trend in history.trends if trend.positive == scope}
    wanted = [*(gate.run for gate in result.gates if not gate.passed), result.recommended, *rank_runs(result, positive)]
    trend = next((trends[run] for run in wanted if run in trends), None)
    values = trend.value[-_MOST_NIGHTS:] if trend else []
    known = [value for value in values if value is not None]
    if trend is None or len(known) < 2:
        return None
    lowest = min(known)
    spread = max(known) - lowest

    def night(place: int) -> Night:
        day = f"{history.dates[place].day} {history.dates[place]:%b}"
        if (value := values[place]) is None:
            return Night(day, "none", None, history.passed[place])
        height = (value - lowest) / spread if spread else 0.5
        return Night(day, figure(value, decimals(max(known, key=abs))), height, history.passed[place])

    heading = f"{result.lookup.label(history.metric, positive, start=True)} of “{trend.run}”, build by build"
    if any(history.new_test_set[1 - len(values) :]):
        heading += " (the test set changed along the way)"
    return RecentNights(heading, list(map(night, range(-len(values), 0))))


def changes(result: Result) -> Iterator[Notice]:
    history = result.history
    if history is None or len(history.dates) < 2:
        return
    scope = result.lookup.scope(history.metric, result.verdicts[0].positive)
    by_run: dict[str, list[str]] = {}
    for change in sorted(history.changes, key=lambda change: change.subject != "metric"):
        if change.positive in (None, scope):
            names_a_file = change.subject == "file" and change.message.startswith("its file")
            by_run.setdefault(change.run, []).append("its file has changed" if names_a_file else change.message)
    shared = [
        f"{_ABOUT_THE_TRUTH} has changed." if text.startswith(_ABOUT_THE_TRUTH) else text
        for text in history.shared_changes
    ]
    items = [*shared, *(f"“{run}”: {'; '.join(messages)}." for run, messages in by_run.items())]
    same = (
        "The test set is different."
        if history.new_test_set[-1]
        else "No run, file, parameter or leaderboard figure has changed."
    )
    yield Notice("plain", f"Since the last build, on {long_date(history.dates[-2])}", items or [same])
