"""Keeping a verdict to three sentences. The rest are one click away, with its caveats."""

import re
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

MOST_SENTENCES = 3
_QUOTED_OR_BREAK = re.compile(r"“.*?”|`.*?`|(?<=\.) (?=[A-Z“])")


class Need(IntEnum):
    """How much the reader needs a statement; the lower, the more."""

    ACTION = 0
    """What has gone wrong, or what to do."""
    CHANCE = 1
    MEANING = 2
    """What the result comes to in cases, or in money."""
    DETAIL = 3
    BACKGROUND = 4
    """It is never among the three."""


class Statement(NamedTuple):
    """One or more sentences that stand or go together."""

    need: Need
    text: str


def stated(need: Need, *texts: str | None) -> list[Statement]:
    return [Statement(need, text) for text in texts if text]


def split_sentences(text: str) -> list[str]:
    """A full stop within a user's name for something ends no sentence."""
    breaks = [match.start() for match in _QUOTED_OR_BREAK.finditer(text) if match[0] == " "]
    return [text[start + 1 : end] for start, end in zip([-1, *breaks], [*breaks, len(text)], strict=True)]


def keep_the_most_needed(statements: Iterable[Statement]) -> tuple[list[str], list[str]]:
    """Part the statements into those that lead and the rest, each in the order in which they came."""
    listed = list(statements)
    room = MOST_SENTENCES
    kept = set()
    for place, (need, text) in sorted(enumerate(listed), key=lambda each: each[1].need):
        count = len(split_sentences(text))
        if count <= room and need is not Need.BACKGROUND:
            kept.add(place)
            room -= count
    leading = [text for place, (_, text) in enumerate(listed) if place in kept]
    return leading, [text for place, (_, text) in enumerate(listed) if place not in kept]
