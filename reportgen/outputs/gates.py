"""How the gates went, in words that every output shares."""

from collections.abc import Iterator

from reportgen.result import Finding, GateState, Result
from reportgen.wording import counted


def messages(result: Result, state: GateState) -> list[str]:
    return [gate.message for gate in result.gates if gate.state == state]


def headings(result: Result) -> Iterator[tuple[GateState, str]]:
    """Failures first. Passes are announced only when there is nothing else."""
    failed, unjudged, total = len(messages(result, "failed")), len(messages(result, "not judged")), len(result.gates)
    if failed:
        yield "failed", f"{failed:,} of {counted(total, 'gate')} failed"
    if unjudged:
        yield "not judged", f"{unjudged:,} of {counted(total, 'gate')} {'was' if unjudged == 1 else 'were'} not judged"
    if total and not failed and not unjudged and not result.missing:
        yield "passed", "Every gate passed"


def other_findings(result: Result) -> list[Finding]:
    """Without those that repeat a gate's message, for an output that shows the gates."""
    return [finding for finding in result.findings if finding.code != "gate-not-compared"]
