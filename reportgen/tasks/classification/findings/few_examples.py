"""Classes with too few examples to measure well."""

from collections.abc import Iterator

from reportgen.findings import Facts
from reportgen.result import Finding
from reportgen.tally.population import FEW_UNITS
from reportgen.tasks.classification.metrics import actual
from reportgen.wording import listed


def find(facts: Facts) -> Iterator[Finding]:
    test_set = facts.tallies.test_set
    counts = [info.rows for info in test_set.classes]
    if test_set.groups is not None:  # so few groups rarely share a bucket
        counts = (actual(facts.tallies.runs[0].whole)[0] > 0).sum(axis=0).tolist()
    scarce = sorted(
        (count, name) for count, name in zip(counts, facts.tallies.classes, strict=True) if count < FEW_UNITS
    )
    if scarce:
        yield Finding(
            level="warning",
            code="few-examples",
            message=f"There are few {'examples' if test_set.groups is None else 'groups with examples'} of "
            f"{listed((f'“{name}” ({count})' for count, name in scarce), 4)}. Below {FEW_UNITS}, figures and "
            "intervals are rough; collect more before deciding anything close.",
        )
