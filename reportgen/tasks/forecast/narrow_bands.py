"""A band that holds the truth clearly less often than it promises."""

from collections.abc import Iterator

from reportgen.extend import Evaluation, Finding, percent

_SLACK = 0.05
"""A shortfall that nobody would plan differently for."""


def find(evaluation: Evaluation) -> Iterator[Finding]:
    """Warn once for each run, of its first band that falls short."""
    promises = {name: info.target for name, info in evaluation.lookup.info.items() if info.target is not None}
    for run in evaluation.runs:
        for metric, promised in promises.items():
            row = evaluation.lookup.row(run, metric)
            if row is None or row.value is None or row.high is None or row.high >= promised - _SLACK:
                continue
            message = (
                f"The {percent(promised)} band of “{run}” holds the truth only {percent(row.value)} of the time. "
                "Widen it before planning by it."
            )
            yield Finding(level="warning", code="narrow-bands", run=run, message=message)
            break
