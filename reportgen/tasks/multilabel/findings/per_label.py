"""Those of classification's checks that hold for labels too."""

from collections.abc import Iterator

from reportgen.findings import Facts
from reportgen.result import Finding
from reportgen.tasks.classification.findings import (
    few_examples,
    inverted_score,
    miscalibrated,
    never_predicted,
    too_perfect,
)


def find(facts: Facts) -> Iterator[Finding]:
    for check in (few_examples, inverted_score, miscalibrated, never_predicted, too_perfect):
        yield from check.find(facts)
