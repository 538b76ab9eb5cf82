"""How the build went, in words that every output shares."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from reportgen.common.wording import counted, listed
from reportgen.result import Finding, GateState, Result

Tone = Literal["bad", "caution", "good", "plain"]

_TOLD_WITH_THE_GATES = ("gate-not-compared", "gate-skips-group", "missing-run")


class Notice(NamedTuple):
    tone: Tone
    heading: str
    items: list[str]


def notices(result: Result, names_files: bool = True) -> Iterator[Notice]:
    """Yield what failed the build, and then each exception that was used. A pass is announced only if it is whole."""
    if missing := [finding for finding in result.findings if finding.code == "missing-run"]:
        runs = len({finding.run for finding in missing})
        heading = f"The build fails: {counted(runs, 'run')} {'is' if runs == 1 else 'are'} missing"
        by_name = (
            f"“{finding.run}”" + (f" on “{finding.test_set}”" if finding.test_set else "") for finding in missing
        )
        yield Notice("bad", heading, [finding.message for finding in missing] if names_files else list(by_name))
    if failed := messages(result, "failed"):
        yield Notice("bad", f"{_share(result, failed)} failed", failed)
    if unjudged := messages(result, "not judged"):
        yield Notice("bad", f"The build fails: {_share(result, unjudged)} {_was(unjudged)} not judged", unjudged)
    if unjudged := messages(result, "let through"):
        yield Notice("caution", f"{_share(result, unjudged)} {_was(unjudged)} not judged, but let through", unjudged)
    if excused := messages(result, "excused"):
        yield Notice(
            "caution", f"{_share(result, excused)} broke a limit, but {_was(excused)} excused as chance", excused
        )
    if result.accepted:
        yield Notice("caution", _acceptance(result), messages(result, "accepted"))
    if partial := [gate.message for gate in result.gates if gate.state == "passed" and gate.skipped]:
        yield Notice("caution", f"{_share(result, partial)} passed without judging every group", partial)
    elif result.gates and not result.missing and all(gate.state == "passed" for gate in result.gates):
        yield Notice("good", "Every gate passed", [])


def messages(result: Result, state: GateState) -> list[str]:
    return [gate.message for gate in result.gates if gate.state == state]


def other_findings(result: Result) -> list[Finding]:
    """List the findings that `notices` does not tell."""
    return [finding for finding in result.findings if finding.code not in _TOLD_WITH_THE_GATES]


def _share(result: Result, some: list[str]) -> str:
    return f"{len(some):,} of {counted(len(result.gates), 'gate')}"


def _was(some: list[str]) -> str:
    return "was" if len(some) == 1 else "were"


def _acceptance(result: Result) -> str:
    if {run.name for run in result.runs} <= set(result.accepted):
        return "This build was accepted"
    return f"This build was accepted for {listed((f'“{run}”' for run in result.accepted), 3)}"
