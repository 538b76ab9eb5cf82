"""Findings as people read them: those of one kind, about several runs, as one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from reportgen.result import Finding
from reportgen.wording import listed

_FEW = 2


def merged(findings: Iterable[Finding]) -> Iterator[Finding]:
    kinds = defaultdict(list)
    for finding in findings:
        kinds[finding.level, finding.code].append(finding)
    for first, *rest in kinds.values():
        others = [f"“{run}”" for run in dict.fromkeys(one.run for one in rest) if run != first.run]
        if len(others) < _FEW or not all(one.run for one in (first, *rest)) or first.code == "missing-run":
            yield from (first, *rest)
        else:
            yield first.model_copy(
                update={"message": f"{first.message} The same kind of warning applies to {listed(others, 4)}."}
            )
