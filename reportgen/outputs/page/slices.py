"""Ordering slices, and telling which are too small to trust."""

import re
from collections.abc import Sequence

from reportgen.outputs.leaderboard import Cell
from reportgen.outputs.page.view import View
from reportgen.result import SliceInfo
from reportgen.result.rows import CROSS, EMPTY, OTHER

FEW_POSITIVES = 30
_SCALES = [
    scale.split("|")
    for scale in (
        "none|very low|low|mid|medium|moderate|high|very high",
        "xs|s|m|l|xl|xxl",
        "tiny|small|medium|large|huge",
        "short|medium|long",
        "easy|medium|hard",
        "young|middle|old",
        "none|mild|moderate|severe|critical",
        "mon|tue|wed|thu|fri|sat|sun",
        "monday|tuesday|wednesday|thursday|friday|saturday|sunday",
        "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec",
        "january|february|march|april|may|june|july|august|september|october|november|december",
    )
]
_NUMBER = re.compile(r"(?:(?<!\w)(?<![\dk] )-)?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]\d+)?(k\b)?", re.IGNORECASE)
"""A dash after another number makes a range, as in 10-20, and any other is a minus sign."""
_BELOW = re.compile(r"(?i)\s*(<|≤|under|less|below|up to|before)")


def is_small(view: View, info: SliceInfo, metric: str | None = None) -> bool:
    """Say whether a slice has too few rows or groups; or too few of the positive class, for a metric that needs them."""
    per_class = metric is None or view.result.lookup.info[metric].per_class or len(view.result.test_set.classes) == 2
    return info.small or (per_class and info.positives.get(view.positive or "", FEW_POSITIVES) < FEW_POSITIVES)


def lacks_positives(view: View, info: SliceInfo, cell: Cell) -> bool:
    """Say whether the cell is 0 or undefined only since the slice has nothing to find."""
    metric = view.result.lookup.info[cell.row.metric]
    is_blank = cell.row.value is None or (
        cell.row.value == 0 and metric.better == "higher" and metric.name != "specificity"
    )
    return metric.per_class and info.positives.get(view.positive or "") == 0 and is_blank


def in_order(infos: Sequence[SliceInfo]) -> list[SliceInfo]:
    """Sort dates, values that all hold a number, and those that make a known scale. Leave any others as they are."""
    real = [info for info in infos if info.slice.value not in (OTHER, EMPTY)]
    leftovers = [info for info in infos if info.slice.value in (OTHER, EMPTY)]
    if all(info.date for info in real):
        return sorted(real, key=lambda info: (info.date, info.slice.value)) + leftovers
    values = {info.slice.value.lower() for info in real}
    if scale := next((scale for scale in _SCALES if values <= set(scale)), None):
        return sorted(real, key=lambda info: scale.index(info.slice.value.lower())) + leftovers
    if CROSS not in infos[0].slice.column and all(map(_NUMBER.search, values)):
        return sorted(real, key=lambda info: _by_number(info.slice.value)) + leftovers
    return list(infos)


def _by_number(value: str) -> tuple[float, bool, list[float]]:
    """Give a key that puts "under 10" before "10 to 20", and that before "2k"."""
    first, *rest = (
        float(match[0].rstrip("kK").replace(",", "")) * (1000 if match[1] else 1) for match in _NUMBER.finditer(value)
    )
    return first, not _BELOW.match(value), rest
