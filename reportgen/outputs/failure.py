"""The headline of a build that fails: what failed, and what to do. It stands above the verdict in every output."""

from collections.abc import Iterable, Sequence

from reportgen.common.wording import counted, long_date, named, shortened
from reportgen.result import GateResult, Result

_LONGEST_NAME = 32


def headline(result: Result) -> str | None:
    """Give None for a build that passes."""
    if missing := list(dict.fromkeys(finding.run for finding in result.findings if finding.code == "missing-run")):
        state, them = ("is missing", "it") if len(missing) == 1 else ("are missing", "them")
        if all(run in {info.name for info in result.runs} for run in missing):
            state = "lacks a test set" if len(missing) == 1 else "lack a test set"
        return f"{_named(missing)} {state}: check the job that writes {them}"
    if failed := [gate for gate in result.gates if gate.state == "failed"]:
        return _on_failed_gates(result, failed)
    if unjudged := [gate for gate in result.gates if gate.state == "not judged"]:
        what = f"{counted(len(unjudged), 'gate')} {'was' if len(unjudged) == 1 else 'were'} not judged"
        if all("no accepted build" in gate.message for gate in unjudged):
            return f"{what}: accept a build to compare with"
        return f"{what}, so this build is not cleared for use"
    return None


def streak(result: Result) -> str | None:
    """Say for how many nights builds have failed, and what changed on the first of them."""
    failing = result.history.failing if result.history else None
    if failing is None:
        return None
    if failing.nights == 1:
        return "Until tonight, the build was passing." if failing.follows_a_pass else None
    nights = f"The build has now failed {failing.nights:,} nights in a row, since {long_date(failing.since)}."
    return " ".join([nights, "What changed that night?", *failing.changes]) if failing.changes else nights


def _named(runs: Iterable[str | None]) -> str:
    """Cut the names short, so that what to do still fits into a subject line."""
    return named((shortened(run or "", _LONGEST_NAME) for run in runs), 2)


def _on_failed_gates(result: Result, failed: Sequence[GateResult]) -> str:
    runs = list(dict.fromkeys(gate.run for gate in failed))
    labels = dict.fromkeys(result.lookup.label(gate.metric, gate.positive) for gate in failed)
    gates = "a gate" if len(failed) == 1 else counted(len(failed), "gate")
    subject = f" on {next(iter(labels))}" if len(labels) == 1 else ""
    return (
        f"{_named(runs)} failed {gates}{subject}: find out why before relying on {'it' if len(runs) == 1 else 'them'}"
    )
