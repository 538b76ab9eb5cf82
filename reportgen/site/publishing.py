"""Writing a site: a folder for each project, and above them the home page, the feed and plotly.js."""

from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import NamedTuple

from reportgen.common.arrays import chunks
from reportgen.config.load import build_time
from reportgen.errors import InputError
from reportgen.history import HistoryEntry, HistoryFolder
from reportgen.history.folder import INDEX, read_folder
from reportgen.outputs.atomic_write import Content, refuse_foreign, replace_files
from reportgen.result import Finding
from reportgen.site import home, reports
from reportgen.site.ownership import is_of_a_site
from reportgen.site.project import Project
from reportgen.site.project_page import render_project
from reportgen.site.runs import Runs
from reportgen.site.script_data import SHARD_FOLDER, shards_of
from reportgen.stores.places import is_taken, tidied
from reportgen.stores.remote_path import RemotePath
from reportgen.stores.session import each_at_once, uses_a_store
from reportgen.stores.writing import refuse_the_web

_FEED = "feed.xml"
_BADGE = "badge.svg"
_REPORT_FOLDER = "nights"
_REPORTS_AT_A_TIME = 20


class Source(NamedTuple):
    title: str
    history: Path
    folder_name: str
    """Of the project within the site."""


class Published(NamedTuple):
    cards: list[home.Card]
    unread: list[Finding]
    day: date


def write_site(sources: Sequence[Source], folder: Path, title: str, as_of: date | None) -> Published:
    """Write the site as it stands, or stood on that day. The home page comes last, so that none of its links is dead."""
    _check_folder(sources, folder)
    today = build_time(as_of).date()
    published = Published([], [], today)
    for source in sources:
        history = read_folder(source.history).as_of(as_of or date.max)
        published.cards.append(_write_project(source, history, folder, today))
        for finding in history.unread.values():
            published.unread.append(finding.model_copy(update={"message": f"{source.title}: {finding.message}"}))
    files = {
        **{badge: [home.render_retired_badge()] for badge in _badges_left_behind(sources, folder)},
        folder / _FEED: [home.render_feed(published.cards, title, today)],
        folder / INDEX: [home.render_home(published.cards, title, today)],
    }
    replace_files(files, is_of_a_site)
    return published


def _badges_left_behind(sources: Sequence[Source], folder: Path) -> list[Path]:
    """Find those of projects that were renamed or dropped, which would otherwise say "passed" for ever."""
    others = sorted(_names_in(folder) - {source.folder_name for source in sources})
    return [folder / name / _BADGE for name in others if is_of_a_site(folder / name / _BADGE)]


def _check_folder(sources: Sequence[Source], folder: Path) -> None:
    refuse_the_web(folder)
    project_folders = [folder / source.folder_name for source in sources]
    written_to = {place.resolve() for place in (folder, *project_folders)}
    for source in sources:
        if source.history.resolve() in written_to:
            raise InputError(
                f"{tidied(source.history)}: this is a history folder, whose index the site would replace.\n"
                "Write the site to a folder of its own, as in `-o site`."
            )
    pages = [place / name for place in project_folders for name in (INDEX, _BADGE)]
    refuse_foreign([folder / INDEX, folder / _FEED, *pages], is_of_a_site)


def _write_project(source: Source, history: HistoryFolder, site: Path, today: date) -> home.Card:
    folder = site / source.folder_name
    copied = _copy_reports(source.history, history.builds, site, folder / _REPORT_FOLDER)
    links = {build.file_name: f"./{_REPORT_FOLDER}/{_copy_name(build)}" for build in copied}
    project = Project(source.title, history, links, today)
    runs = Runs(project) if project.builds else None
    card = home.card_of(project, runs, source.folder_name)
    shards = shards_of(runs) if runs else []
    standing = {f"{SHARD_FOLDER}/{name}" for name in _names_in(folder / SHARD_FOLDER)}
    files: dict[Path, Content | None] = {folder / name: None for name in standing - {shard.name for shard in shards}}
    files |= {folder / shard.name: [shard.content] for shard in shards if shard.name not in standing}
    files[folder / _BADGE] = [home.render_badge(card, today)]
    files[folder / INDEX] = [render_project(project, runs, shards)]
    replace_files(files, is_of_a_site)
    return card


def _copy_reports(history: Path, builds: Sequence[HistoryEntry], site: Path, folder: Path) -> list[HistoryEntry]:
    """Copy the reports that the site lacks, and list the builds that then have one. A copy outlives its original."""
    standing = _names_in(folder)
    lacking = reports.with_their_page(history, [build for build in builds if _copy_name(build) not in standing])
    for chunk in chunks(len(lacking), _REPORTS_AT_A_TIME):
        batch = lacking[chunk]
        copies = each_at_once(lambda build: reports.copy_of(history, build), batch, uses_a_store())
        made = {_copy_name(build): copy for build, copy in zip(batch, copies, strict=True) if copy}
        replace_files(dict(_files_of(made, site, folder)), is_of_a_site)
        standing |= made.keys()
    return [build for build in builds if _copy_name(build) in standing]


def _files_of(copies: dict[str, reports.Copy], site: Path, folder: Path) -> Iterator[tuple[Path, Content]]:
    for name, copy in {copy.plotly_name: copy for copy in copies.values()}.items():
        if not is_taken(site / name):
            yield site / name, [reports.plotly_script(copy)]
    yield from ((folder / name, [copy.page]) for name, copy in copies.items())


def _copy_name(build: HistoryEntry) -> str:
    return f"{build.file_name.removesuffix('.json')}.html"


def _names_in(folder: Path) -> set[str]:
    return {path.name for path in folder.iterdir()} if isinstance(folder, RemotePath) or folder.is_dir() else set()
