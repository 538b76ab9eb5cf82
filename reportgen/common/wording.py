"""How numbers, lists and users' text are put into sentences."""

import json
import math
import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date

# Control characters, lone surrogates, and the marks that reverse the text after them.
_UNSEEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_QUOTED_OR_CODE = re.compile(r'“.*?”|".*?"|`([^`<>@|]+)`')
_MOST_PLACES = 8


def visible(text: str) -> str:
    """Spell out every character that could steer a terminal or a parser."""
    return _UNSEEN.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str) -> str:
    return " ".join(visible(text).split())


def with_code(text: str) -> list[str]:
    """Split into plain text and code by turns. Code stands in backticks, but not within a user's quoted name."""
    parts: list[str] = []
    end = 0
    for match in _QUOTED_OR_CODE.finditer(text):
        if code := match[1]:
            parts += [text[end : match.start()], code]
            end = match.end()
    return [*parts, text[end:]]


def long_date(day: date) -> str:
    """Write `3 March 2026`."""
    return f"{day.day} {day:%B %Y}"


def shortened(text: str, most: int = 60) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def distinctly_shortened(names: Sequence[str], most: int) -> list[str]:
    """Cut each name at its end, or else around what tells it from the others. Leave all whole if they would look alike."""
    start = len(os.path.commonprefix([name for name in names if len(name) > most]))  # noqa: RUF071
    cuts: list[Callable[[str], str]] = [
        lambda name: shortened(name, most),
        lambda name: shortened(f"…{name[max(min(start - 4, len(name) - most + 1), 0) :]}", most),
        lambda name: f"{name[: most // 3]}…{name[-2 * most // 3 :]}",
    ]
    for cut in cuts:
        short = [cut(name) if len(name) > most else name for name in names]
        if len(set(short)) == len(set(names)):
            return short
    return list(names)


def named(names: Iterable[object], most: int = 3, last: str = "and") -> str:
    """List runs, classes or slices for the page, as in `“a”, “b” and 5 more`."""
    return listed((f"“{name}”" for name in names), most, last)


def capitalised(text: str) -> str:
    """Start a clause with a capital, and leave its other letters alone."""
    return text[:1].upper() + text[1:]


def quoted(value: object) -> str:
    """Quote a user's text in an error. The page uses `named`."""
    return f'"{shortened(visible(str(value)))}"'


def as_yaml(text: str | Sequence[str] | Mapping[str, str]) -> str:
    """Write a value as it would be typed on one line of a config."""
    if isinstance(text, Mapping):
        return f"{{{', '.join(f'{as_yaml(key)}: {as_yaml(value)}' for key, value in text.items())}}}"
    if not isinstance(text, str):
        return f"[{', '.join(map(as_yaml, text))}]"
    plain = re.fullmatch(r"[\w.][\w./ -]*", text) and text.lower() != "null" and text == text.strip()
    return text if plain else json.dumps(text, ensure_ascii=not text.isprintable())


def listed(items: Iterable[str], most: int = 6, last: str = "and") -> str:
    """Join items as `a, b and c`, or as `a, b and 5 more`."""
    words = list(items)
    if len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def counted(count: float, noun: str) -> str:
    """Write `1 row` or `1,200 rows`."""
    return f"{amount(count)} {noun if count == 1 else plural(noun)}"


def more_or_fewer(ours: float, theirs: float) -> str:
    """Write the difference of two counts, as in `12 more than`."""
    words = gap_in_counts(ours, theirs)
    return f"{words} {'as' if words.endswith('many') else 'than'}"


def gap_in_counts(ours: float, theirs: float) -> str:
    """Write `12 more`, `3 fewer`, `as many`, or for a gap that rounds to none, `about as many`."""
    exact = round(ours - theirs, 6)
    if gap := round(exact):
        return f"{abs(gap):,} {'more' if gap > 0 else 'fewer'}"
    return "about as many" if exact else "as many"


def scale_for(least: int, *shares: float) -> int:
    """Choose of how many cases to speak, so that no share rounds to none or to all unless it is that."""
    distances = [distance for share in shares for distance in (share, 1 - share) if distance > 1e-12]
    nearest_to_an_end = min(distances, default=1)
    scale = least
    while nearest_to_an_end * scale <= 0.5 and scale < least * 10**6:
        scale *= 10
    return scale


def in_every(scale: int, share: float) -> str:
    """Say how many of `scale` cases a share is, rounded as the share itself is in a table."""
    return f"{round(share, _magnitude(scale)) * scale:,.0f}"


def versus(scale: int, ours: float, theirs: float | None, other: str | None, form: str = ", {}") -> str:
    """Set a share against another run's, as in `, 12 more than “old”`. Give nothing if there is no other."""
    return "" if theirs is None else form.format(f"{more_or_fewer(scale * ours, scale * theirs)} “{other}”")


def plural(noun: str) -> str:
    if noun.endswith("series"):
        return noun
    if re.search("[^aeiou]y$", noun):
        return f"{noun[:-1]}ies"
    return f"{noun}es" if noun.endswith(("s", "x", "ch", "sh")) else f"{noun}s"


def amount(value: float) -> str:
    """Write a count, which weights can make fractional."""
    return f"{value:,.0f}" if abs(value) >= 100 or value == round(value) else f"{value:.3g}"


def with_unit(value: float, unit: str | None = None, places: int | None = None, signed: bool = False) -> str:
    """Write `12 ms` or `−€3.10`. Without `places`, a whole number stays whole, and any other has three digits."""
    if places is None:
        places = 0 if value == round(value) else decimals(value)
    if unit and len(unit) == 1 and unicodedata.category(unit) == "Sc":
        text = figure(value, 2 if places == 1 else places, signed)
        return re.sub(r"(?=\d)", unit, text, count=1)
    return figure(value, places, signed) + (f" {unit}" if unit else "")


def roughly(value: float, digits: int = 2) -> str:
    """Write a value out to a few significant digits."""
    return figure(float(f"{value:.{digits}g}"), max(0, digits - 1 - _magnitude(value)) if value else 0)


def percent(share: float) -> str:
    """Write a share, and never round it to 0% or 100% unless it is that."""
    points_from_an_end = min(abs(share), abs(1 - share)) * 100
    if points_from_an_end >= 5 or points_from_an_end == 0:
        return f"{share:.0%}"
    places = max(1, -_magnitude(points_from_an_end))
    return f"{share:.{places}%}"


def decimals(value: float, low: float | None = None, high: float | None = None) -> int:
    """Count the decimals that an interval supports: the last digit is a fifth to a fiftieth of its width."""
    if low is not None and high is not None and high > low:
        places = min(-_magnitude((high - low) / 5), 4 - _magnitude(value) if value else 6)
        return max(places, 2 if max(abs(value), high - low) <= 2 else 0)
    return max(0, 2 - _magnitude(value)) if abs(value) > 1 or 0 < abs(value) < 0.01 else 3


def places_to_show(value: float, places: int) -> int:
    """Add decimals if these would show a value as 0, or a share as 1, when it is not."""
    if value == 0:
        return places
    misleading = (0, 1) if 0 < value < 1 else (0,)
    return next((more for more in range(places, 7) if round(value, more) not in misleading), places)


def places_to_tell_apart(first: float, second: float, places: int) -> int:
    """Add decimals, up to eight, until two different numbers no longer look alike."""
    while first != second and figure(first, places) == figure(second, places) and places < _MOST_PLACES:
        places += 1
    return places


def figure(value: float, places: int, signed: bool = False) -> str:
    """Write a number with a true minus sign, which one that rounds to 0 does without."""
    size = abs(value)
    digits = f"{size:,.{places}f}" if places <= _MOST_PLACES and size < 1e15 else f"{size:.3g}"
    if value < 0 and digits.strip("0.,"):
        return f"−{digits}"
    return f"+{digits}" if signed and value > 0 else digits


def _magnitude(value: float) -> int:
    return math.floor(math.log10(abs(value)))
