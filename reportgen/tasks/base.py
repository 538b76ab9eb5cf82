"""What a task supplies."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from reportgen.config import Config, Job
from reportgen.metrics import Metric
from reportgen.result.analyses import AnyAnalysis
from reportgen.tally import RunTally, Tallies
from reportgen.tally.runs import Progress
from reportgen.verdict import InCases


@dataclass(frozen=True)
class Study:
    """What a task found in the files."""

    tallies: Tallies
    metrics: list[Metric]
    primary: str
    """The metric that ranks the runs unless the config names one."""
    headline: list[str]
    """The leaderboard's columns."""
    analyses: list[AnyAnalysis]
    twins: list[list[str]]
    gate_classes: list[str | None] = field(default_factory=list)
    """The class that each gate's `positive` names."""


@dataclass(frozen=True)
class Task:
    keys: frozenset[str]
    """The optional config keys that it uses."""
    sections: tuple[str, ...]
    """The page's sections in order, each a template in `templates/<task>/` or `templates/sections/`."""
    metrics: Callable[[Config], list[Metric]]
    study: Callable[[Job, Progress], Study]
    in_cases: InCases
    skill: tuple[str, ...]
    findings: str | None = None
    """The package of its own findings."""
    hint: Callable[[str], str | None] = lambda _: None
    """How to get a metric that the config does not yet have."""


def twins(runs: Sequence[RunTally]) -> list[list[str]]:
    """Runs with equal sums in every bucket gave the same answers."""
    alike = defaultdict(list)
    for run in runs:
        alike[tuple((name, hash(sums.tobytes())) for name, sums in run.whole.items())].append(run.name)
    return [names for names in alike.values() if len(names) > 1]
