"""A class that a run never answers."""

from collections.abc import Iterator

from reportgen.findings import Facts
from reportgen.result import Finding
from reportgen.wording import listed


def find(facts: Facts) -> Iterator[Finding]:
    for run in facts.tallies.runs:
        if "tp" not in run.whole:
            continue
        tp, fp, fn = (run.whole[name][0].sum(axis=0) for name in ("tp", "fp", "fn"))
        never = [
            f"“{name}”"
            for name, said, real in zip(facts.tallies.classes, tp + fp, fn, strict=True)
            if real and not said
        ]
        if never:
            yield Finding(
                level="warning",
                code="class-never-predicted",
                run=run.name,
                message=f"“{run.name}” never predicts {listed(never, 4, 'or')}, so it misses every such case. "
                "Check its threshold, and that the class was in its training data.",
            )
