"""What findings and verdicts are drawn from."""

from dataclasses import dataclass
from functools import cached_property

from reportgen.result import Lookup
from reportgen.result.analyses import AnyAnalysis
from reportgen.tally import Tallies
from reportgen.wording import decimals, figure


@dataclass(frozen=True)
class Facts:
    tallies: Tallies
    lookup: Lookup
    analyses: list[AnyAnalysis]
    baseline: str
    primary: str
    skill: tuple[str, ...]
    """Metrics on which any model that has learnt something beats a trivial one."""
    twins: list[list[str]]
    """Sets of runs whose answers are the same."""

    @cached_property
    def runs(self) -> list[str]:
        return [run.name for run in self.tallies.runs]

    @property
    def positive(self) -> str | None:
        return next(iter(self.tallies.positives), None)

    def shown(self, run: str, metric: str, positive: str | None = None) -> str:
        """The value, with the digits that its interval supports."""
        row = self.lookup.row(run, metric, positive)
        if row is None or row.value is None:
            return "undefined"
        return figure(row.value, decimals(row.value, row.low, row.high))
