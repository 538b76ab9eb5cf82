"""Facts about runs in words: how many there are, which is the baseline, and each one's date, author, commit and tags."""

from datetime import datetime

from reportgen.common.wording import counted, listed
from reportgen.result import Result, RunInfo

_COMMIT_DIGITS = 8
_FULL_HASH = 40
_MOST_TAGS = 4


def write_day(moment: datetime) -> str:
    return f"{moment.day} {moment:%b %Y}"


def short_commit(commit: str) -> str:
    return commit[:_COMMIT_DIGITS] if len(commit) >= _FULL_HASH else commit


def count_runs(result: Result) -> str:
    runs = counted(len(result.runs), "run")
    return f"{runs} ({len(result.current_runs):,} on the latest test set)" if result.earlier_sets else runs


def baseline_noun(result: Result) -> str:
    """Another run stands in if the one that the config names is missing."""
    return "stand-in baseline" if result.config.get("baseline") in result.missing else "baseline"


def describe_facts(run: RunInfo, with_commit: bool = True) -> str:
    """Write, for example, "3 Mar 2026 · vision team · commit 1a2b3c4d · nightly"."""
    commit = f"commit {short_commit(run.commit)}" if run.commit and with_commit else None
    facts = [write_day(run.date) if run.date else None, run.author, commit, listed(run.tags, _MOST_TAGS)]
    return " · ".join(filter(None, facts))
