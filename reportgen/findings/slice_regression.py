"""A run that is really worse than the baseline in a slice, although it is not behind overall."""

from collections.abc import Iterator

from reportgen.findings import Facts
from reportgen.result import Finding
from reportgen.wording import listed


def find(facts: Facts) -> Iterator[Finding]:
    lookup, metric, positive = facts.lookup, facts.primary, facts.positive
    for run in facts.runs:
        overall = lookup.comparison(run, metric, positive)
        if overall is None or overall.verdict == "worse":
            continue
        rows = (lookup.comparison(run, metric, positive, info.slice) for info in facts.tallies.test_set.slices)
        if worse := [f"“{row.slice}”" for row in rows if row and row.verdict == "worse"]:
            ahead = "although it is better overall" if overall.verdict == "better" else "which the total hides"
            yield Finding(
                level="serious",
                code="slice-regression",
                run=run,
                message=f"“{run}” is clearly worse than “{facts.baseline}” for {listed(worse, 3)} on "
                f"{lookup.label(metric, positive)}, {ahead}. Weigh who is affected before switching.",
            )
