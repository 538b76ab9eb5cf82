"""A project's page, in a site or as the index of its history folder."""

from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pydantic_core import to_json

from reportgen.history import HistoryEntry, HistoryFolder
from reportgen.history.folder import read_folder
from reportgen.outputs.page import assets
from reportgen.outputs.page.environment import environment
from reportgen.site.project import Project
from reportgen.site.reports import with_their_page
from reportgen.site.runs import Runs
from reportgen.site.script_data import Shard, describe_runs
from reportgen.site.trend import trends_of


def render_page(template: str, **context: Any) -> bytes:
    """Render one of the templates that extend site/frame.html."""
    script = assets.script("site/main.js")
    page = environment().get_template(template)
    policy = assets.policy_allowing(assets.digest_of(script), with_own_files=True)
    return page.render(context, script=script, policy=policy, styles=assets.styles()).encode()


def render_project(project: Project, runs: Runs | None, shards: Sequence[Shard] | None = None) -> bytes:
    """Make the page. Only in a site does it have `shards`, and a home page to link to."""
    return render_page(
        "site/project.html",
        title=project.title,
        project=project,
        trends=list(trends_of(project)) if project.builds else [],
        runs=runs,
        data=runs and assets.pack(to_json(describe_runs(runs, shards or []))),
        is_in_a_site=shards is not None,
        today=project.today,
    )


def index_content(folder: Path, known: HistoryFolder, today: date, new: HistoryEntry | None = None) -> Iterator[bytes]:
    """Yield a history folder's index. `new` is a build whose report is about to be written.

    The folder is listed again when the content is drawn, under the lock, since another build may have ended meanwhile.
    """
    history = read_folder(folder, known)
    reports = {build.file_name: build.report for build in with_their_page(folder, history.builds)}
    if new:
        reports = {name: report for name, report in reports.items() if report != new.report}
        same_inputs = [build for build in history.builds if (build.day, build.build_id) == (new.day, new.build_id)]
        reports |= {build.file_name: new.report for build in same_inputs}
    links = {name: f"./{quote(report)}" for name, report in reports.items() if report}
    project = Project(history.builds[-1].title if history.files else "History", history, links, today)
    yield render_project(project, Runs(project) if project.builds else None)
