"""The commands that read histories and build nothing: a history's index, and a site."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import NamedTuple

from reportgen import tasks
from reportgen.config.load import build_time, load_config
from reportgen.errors import InputError
from reportgen.history.folder import INDEX, HistoryFolder, latest_title, read_folder
from reportgen.outputs import ownership
from reportgen.outputs.atomic_write import replace_files
from reportgen.site import project_page
from reportgen.site.publishing import Published, Source, write_site
from reportgen.sources.locator import Locator
from reportgen.stores.places import tidied
from reportgen.stores.session import one_session

_LONGEST_FOLDER_NAME = 60


class _Found(NamedTuple):
    target: Path
    history: Path
    title: str | None
    """None where the target is the history folder itself."""


@one_session()
def index_history(target: Path, settings: Sequence[str] = ()) -> tuple[HistoryFolder, Path]:
    """Read a history folder, or a config's, and write its index page."""
    today = build_time().date()
    folder = _find_history(target, settings, today).history
    past = read_folder(folder)
    index = folder / INDEX
    if not past.files and not past.unread:
        raise _nothing_recorded(folder)
    replace_files({index: project_page.index_content(folder, past, today)}, ownership.is_ours)
    return past, index


@one_session()
def publish_site(
    targets: Sequence[Path], folder: Path, title: str, settings: Sequence[str] = (), as_of: date | None = None
) -> Published:
    """Write a site of these configs' histories, or of history folders. Targets that share a history are one project."""
    today = build_time(as_of).date()
    by_history: dict[Path, _Found] = {}
    for target in targets:
        found = _find_history(target, settings, today)
        by_history.setdefault(found.history.resolve(), found)
    return write_site(_told_apart(list(by_history.values())), folder, title, as_of)


def _find_history(target: Path, settings: Sequence[str], today: date) -> _Found:
    if target.is_dir() or not (target.suffix or target.exists()):
        return _Found(target, target, None)
    config, config_folder, problems = load_config(target, tasks, settings, today)
    folder = Locator(config, config_folder, today, problems).place(("history",), config.history)
    problems.raise_any()
    if folder is None:
        raise InputError(f"{target}: this config keeps no history.\nAdd `history: history` to it, and build it.")
    return _Found(target, folder, config.title)


def _nothing_recorded(folder: Path) -> InputError:
    return InputError(
        f"{tidied(folder)}: no build is recorded here yet.\n"
        "Give a config or the folder that its `history` names, and run `reportgen build` first."
    )


def _told_apart(projects: Sequence[_Found]) -> list[Source]:
    """Name each project by its title. Where two share one, add the name of the config, or else of a folder above it."""
    titles = [found.title or _recorded_title(found.history) for found in projects]
    steps_up = [[found.target.stem, *reversed(found.target.resolve().parts[1:-1])] for found in projects]
    for additions in zip(*steps_up, strict=False):
        titles = _lengthened(titles, additions)
    for title, found in zip(titles, projects, strict=True):
        if _is_shared(title, titles):
            raise InputError(
                f"{tidied(found.target)}: another project has a title like “{title}”.\nGive each config a `title` of its own."
            )
    return [Source(title, found.history, _folder_name(title)) for title, found in zip(titles, projects, strict=True)]


def _lengthened(titles: Sequence[str], additions: Sequence[str]) -> list[str]:
    """Give each shared title its addition, where that tells it from the others."""
    longer = [f"{title} ({addition})" for title, addition in zip(titles, additions, strict=True)]
    pairs = zip(titles, longer, strict=True)
    return [new if _is_shared(old, titles) and not _is_shared(new, longer) else old for old, new in pairs]


def _recorded_title(history: Path) -> str:
    if title := latest_title(history):
        return title
    raise _nothing_recorded(history)


def _is_shared(title: str, titles: Sequence[str]) -> bool:
    return Counter(map(_folder_name, titles))[_folder_name(title)] > 1


def _folder_name(title: str) -> str:
    """Keep a long title's end too, which is often what tells it from another."""
    name = re.sub(r"[\W_]+", "-", title.casefold()).strip("-") or "project"
    half = _LONGEST_FOLDER_NAME // 2
    return name if len(name) <= _LONGEST_FOLDER_NAME else f"{name[:half]}-{name[-half:]}"
