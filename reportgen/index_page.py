"""The page in the history folder that lists every build."""

from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from reportgen.judge.history import HistoryEntry, HistoryFolder
from reportgen.outputs.page import assets
from reportgen.outputs.page.environment import environment

NAME = "index.html"


class Outcome(NamedTuple):
    words: str
    tone: str
    """The page's class for it."""


def content(folder: Path, history: HistoryFolder, new: HistoryEntry | None = None) -> list[bytes]:
    """`new` is a build whose report is about to be written."""

    def link_to(entry: HistoryEntry) -> str | None:
        if new and (entry.day, entry.build_id) == (new.day, new.build_id):
            return new.report and f"./{quote(new.report)}"
        replaced = new is not None and new.report == entry.report
        return f"./{quote(entry.report)}" if entry.report and not replaced and _is_kept(folder, entry) else None

    template = environment().get_template("history.html")
    page = template.render(history=history, link_to=link_to, outcome=outcome, styles=assets.styles())
    return [page.encode()]


def outcome(entry: HistoryEntry) -> Outcome:
    counts = entry.gates.counts if entry.gates else {}
    if not entry.passed or entry.missing:
        return Outcome("accepted" if entry.accepted and not entry.missing else "failed", "worse")
    if entry.format_version == 1:  # which did not record whether there were gates, or whether they were judged
        return Outcome("none failed", "aside")
    if not counts:
        return Outcome("no gates", "aside")
    return Outcome("not judged", "unjudged") if counts.get("not judged") else Outcome("passed", "better")


def is_ours(path: Path) -> bool:
    """Whether the place is free, or holds a page that we wrote."""
    try:
        return b"newest first. A date links to its report" in path.read_bytes()
    except FileNotFoundError:
        return True
    except OSError:
        return False


def _is_kept(folder: Path, entry: HistoryEntry) -> bool:
    """Whether the build's page is still there, and no later build has replaced it."""
    try:
        with (folder / (entry.report or "")).open("rb") as page:
            return f'content="{entry.day} {entry.build_id}"'.encode() in page.read(2000)
    except (OSError, ValueError):
        return False
