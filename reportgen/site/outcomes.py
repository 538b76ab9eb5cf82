"""How a build went, and how a project stands."""

from collections.abc import Sequence
from datetime import date, timedelta
from itertools import pairwise
from typing import NamedTuple

from reportgen.history import HistoryEntry

_USUAL_GAP_OF_A_LONE_DAY = timedelta(days=4)
_GAPS_LOOKED_AT = 20


class Outcome(NamedTuple):
    words: str
    tone: str
    """The page's class for it."""

    @property
    def is_failure(self) -> bool:
        return self.tone == "worse"


def outcome(entry: HistoryEntry) -> Outcome:
    """Say in a word or two how a build went, with every exception that it used."""
    counts = entry.gates.counts if entry.gates else {}
    exceptions = ["accepted"] if entry.accepts_any else []
    if counts.get("let through"):
        exceptions.append("not judged")
    if counts.get("excused"):
        exceptions.append("excused as chance")
    if not entry.passed or entry.missing:
        return Outcome("failed, though accepted" if entry.accepts_any else "failed", "worse")
    if exceptions:
        return Outcome(", ".join(exceptions), "unjudged")
    if entry.format_version == 1:  # which did not record whether there were gates, or whether they were judged
        return Outcome("none failed", "aside")
    return Outcome("passed", "better") if counts else Outcome("no gates", "aside")


def stopped_from(days: Sequence[date]) -> date:
    """Give the first day on which a project that built on these days, and not again, counts as stopped.

    That is after twice its usual gap. The usual one is among the longest, so that a weekend counts and one outage does not.
    """
    gaps = [later - earlier for earlier, later in pairwise(sorted(set(days)))][-_GAPS_LOOKED_AT:]
    usual = sorted(gaps)[(len(gaps) - 1) * 9 // 10] if gaps else _USUAL_GAP_OF_A_LONE_DAY
    return max(days) + 2 * usual + timedelta(days=1)
