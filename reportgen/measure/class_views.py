"""For a task with classes: from which of them the runs are seen, and for which the gates must hold."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from reportgen.result import ClassInfo

FEATURED = 12
"""How many positive classes get curves and a verdict of their own."""


@dataclass(frozen=True)
class GatedClasses:
    named: Mapping[int, str] = field(default_factory=dict)
    """The class that a gate names, by the gate's place in the config."""
    implied: list[str] = field(default_factory=list)
    """The classes that the other gates must hold for."""
    count_alike: bool = False
    """Whether those are all of them by the task's rule, so that no choice was made."""


@dataclass(frozen=True)
class ClassViews:
    """A task without classes leaves every field empty."""

    infos: list[ClassInfo] = field(default_factory=list)
    positives: list[str] = field(default_factory=list)
    """The classes that are measured on the whole test set."""
    featured: list[str] = field(default_factory=list)
    """The first of those, which get curves and a verdict of their own."""
    sliced: list[str] = field(default_factory=list)
    """The classes that are measured in each slice too."""
    gated: GatedClasses = field(default_factory=GatedClasses)
