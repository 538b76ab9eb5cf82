"""Findings as people read them: those of one kind, about several runs or test sets, as one."""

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
        runs, sets = (
            dict.fromkeys(f"“{name}”" for one in rest if (name := getattr(one, field))) for field in ("run", "test_set")
        )
        other_runs = [run for run in runs if run != f"“{first.run}”"]
        if first.code == "missing-run":
            where = ""
        elif len(rest) >= _FEW and sets.keys() - {f"“{first.test_set}”"}:
            where = (f"to {listed(runs, 4)} " if runs else "") + f"on {listed(sets, 4)}"
        else:
            alike = len(other_runs) >= _FEW and all(one.run for one in (first, *rest))
            where = f"to {listed(other_runs, 4)}" if alike else ""
        if where:
            yield first.model_copy(update={"message": f"{first.message} The same kind of warning applies {where}."})
        else:
            yield from (first, *rest)
