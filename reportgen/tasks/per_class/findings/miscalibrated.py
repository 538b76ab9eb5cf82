"""Probabilities that would mislead someone who took them at their word."""

from collections.abc import Iterator

from reportgen.judge.evaluation import Evaluation
from reportgen.result import Finding
from reportgen.result.analyses import Reliability
from reportgen.wording import percent


def find(evaluation: Evaluation) -> Iterator[Finding]:
    judged = evaluation.positive if len(evaluation.classes) == 2 or "ece" not in evaluation.lookup.info else None
    for found in evaluation.analyses:
        if not isinstance(found, Reliability) or found.positive != judged or not found.bins:
            continue
        # Only the part of each gap that lies outside the bin's interval counts, so noise alone raises nothing.
        beyond = [max(b.low - b.claimed, b.claimed - b.high, 0) * b.count for b in found.bins]
        if sum(beyond) > 0.04 * sum(b.count for b in found.bins):
            worst = found.bins[beyond.index(max(beyond))]
            claim = "sure of its answer" if judged is None else f"sure of “{judged}”"
            yield Finding(
                level="warning",
                code="miscalibrated",
                run=found.run,
                message=f"The probabilities of “{found.run}” mislead: when it is {percent(worst.claimed)} {claim}, "
                f"that holds {percent(worst.observed)} of the time. Recalibrate before reading them as chances.",
            )
