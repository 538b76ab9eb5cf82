"""The headline of a build that fails: what failed, and what to do. It stands above the verdict in every output."""

from collections.abc import Sequence

from reportgen.common.wording import counted, distinctly_shortened, long_date, named
from reportgen.result import GateResult, Result

_LONGEST_NAME = 32


def headline(result: Result) -> str | None:
    """Give None for a build that passes."""
    missing = list(dict.fromkeys(finding.run or "" for finding in result.findings if finding.code == "missing-run"))
    if failed := [gate for gate in result.gates if gate.state == "failed"]:
        runs = _runs_of(failed)
        news = f"{_named(result, runs)} failed {_count_gates(result, failed)}"
        if missing:
            return f"{news}, and {_say_missing(result, missing)}: find out why"
        return f"{news}: find out why before relying on {_them(runs)}"
    if missing:
        return f"{_say_missing(result, missing)}: check the job that writes {_them(missing)}"
    if unjudged := [gate for gate in result.gates if gate.state == "not judged"]:
        if all("no accepted build" in gate.message for gate in unjudged):
            were = "was" if len(unjudged) == 1 else "were"
            return f"{counted(len(unjudged), 'gate')} {were} not judged: accept a build to compare with"
        runs = _runs_of(unjudged)
        news = f"{_named(result, runs)} could not be judged by {_count_gates(result, unjudged)}"
        return f"{news}: find out why before relying on {_them(runs)}"
    return None


def streak(result: Result) -> str | None:
    """Say how often builds have failed in a row, and what changed on the first of them."""
    failing = result.history.failing if result.history else None
    if failing is None:
        return None
    if failing.nights == 1:
        return "Until tonight, the build was passing." if failing.follows_a_pass else None
    is_nightly = (result.built.date() - failing.since).days == failing.nights - 1
    how_often = f"{failing.nights:,} {'nights' if is_nightly else 'times'} in a row"
    sentence = f"The build has now failed {how_often}, since {long_date(failing.since)}."
    return " ".join([sentence, "What changed that night?", *failing.changes]) if failing.changes else sentence


def _runs_of(gates: Sequence[GateResult]) -> list[str]:
    return list(dict.fromkeys(gate.run for gate in gates))


def _them(runs: Sequence[str]) -> str:
    return "it" if len(runs) == 1 else "them"


def _named(result: Result, runs: Sequence[str]) -> str:
    """Cut the names short, so that what to do still fits into a subject line, but keep what tells them from the others."""
    every_name = list(dict.fromkeys([*runs, *(run.name for run in result.runs)]))
    return named(distinctly_shortened(every_name, _LONGEST_NAME)[: len(runs)], 2)


def _say_missing(result: Result, runs: Sequence[str]) -> str:
    is_one = len(runs) == 1
    state = "is missing" if is_one else "are missing"
    if set(runs) <= {run.name for run in result.runs}:
        state = "lacks a test set" if is_one else "lack a test set"
    return f"{_named(result, runs)} {state}"


def _count_gates(result: Result, gates: Sequence[GateResult]) -> str:
    """Write "a gate on F1", or "3 gates" if they are about several metrics."""
    labels = dict.fromkeys(result.lookup.label(gate.metric, gate.positive) for gate in gates)
    count = "a gate" if len(gates) == 1 else counted(len(gates), "gate")
    return f"{count} on {next(iter(labels))}" if len(labels) == 1 else count
