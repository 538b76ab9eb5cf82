"""Two runs with the same answers are usually one file listed twice."""

from collections.abc import Iterator

from reportgen.findings import Facts
from reportgen.result import Finding
from reportgen.wording import listed


def find(facts: Facts) -> Iterator[Finding]:
    for runs in facts.twins:
        yield Finding(
            level="warning",
            code="identical-runs",
            run=runs[-1],
            message=f"{listed(f'“{run}”' for run in runs)} give identical answers on every "
            f"{facts.tallies.test_set.unit}. Check that each points to its own file.",
        )
