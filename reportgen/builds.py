"""A build from end to end: evaluate, then write the outputs and the history entry together."""

import os
from collections.abc import Sequence
from datetime import date
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from reportgen import outputs, tasks
from reportgen.atomic_write import Content, replace_files
from reportgen.config import Job
from reportgen.config.load import ConfigSource, build_time, load_config, load_job
from reportgen.engines.base import Progress
from reportgen.errors import InputError
from reportgen.judge.history import HistoryEntry, entry_for, read_history
from reportgen.outputs.page import assets
from reportgen.outputs.page.environment import environment
from reportgen.pipeline import evaluate_job
from reportgen.result import Finding, Result


class Built(NamedTuple):
    result: Result
    folder: Path


def build(
    config: ConfigSource,
    output: str | os.PathLike[str] | None = None,
    *,
    settings: Sequence[str] = (),
    as_of: date | None = None,
    history: bool = True,
    progress: Progress = lambda done, of: None,
) -> Built:
    """What `reportgen build` does. With `history` off, the history folder is read but gains nothing."""
    assets.prepare()
    with load_job(config, tasks, settings, as_of) as job:
        result = evaluate_job(job, progress)
    folder = job.output if output is None else Path(output)
    files = outputs.contents(result, folder)
    _refuse_to_overwrite_inputs(job, list(files))
    if job.history and history:
        files |= _history_file(result, job.history, folder)
    replace_files(files)
    return Built(result, folder)


def index_history(target: Path, settings: Sequence[str] = ()) -> tuple[list[HistoryEntry], list[Finding], Path]:
    """List the builds in a history folder, or in a config's, and write its index page."""
    folder = target
    if not target.is_dir():
        locator = load_config(target, tasks, settings, build_time().date())
        found = locator.place(("history",), locator.config.history)
        locator.problems.raise_any()
        if found is None:
            raise InputError(f"{target}: this config keeps no history.\nAdd `history: history` to it.")
        folder = found
    entries, findings = read_history(folder)
    if not entries and not findings:
        raise InputError(f"{folder}: no build is recorded here yet.\nRun `reportgen build` first.")
    template = environment().get_template("history.html")
    page = template.render(builds=entries, link_to=partial(_link, folder), styles=assets.styles())
    replace_files({folder / "index.html": [page.encode()]})
    return entries, findings, folder / "index.html"


def _history_file(result: Result, history: Path, output: Path) -> dict[Path, Content | None]:
    try:
        report = Path(os.path.relpath(output / "report.html", history)).as_posix()
    except ValueError:  # another drive
        report = None
    entry = entry_for(result, len(list(history.glob(f"{result.built.date()}-*.json"))), report)
    path = history / entry.file_name
    return {} if path.exists() else {path: [entry.model_dump_json().encode(), b"\n"]}


def _link(folder: Path, entry: HistoryEntry) -> str | None:
    """The way to the build's page, unless that is gone or a later build has replaced it."""
    try:
        with (folder / (entry.report or "")).open("rb") as page:
            kept = f'content="{entry.day} {entry.build_id}"'.encode() in page.read(2000)
    except (OSError, ValueError):
        return None
    return f"./{quote(entry.report or '')}" if kept else None


def _refuse_to_overwrite_inputs(job: Job, targets: list[Path]) -> None:
    sources = [run.source for run in job.runs] + ([job.truth] if job.truth else [])
    inputs = {file.resolve() for source in sources for file in source.files}
    for target in targets:
        if target.resolve() in inputs:
            raise InputError(f"{target}: this input would be overwritten by an output.\nChoose another folder with -o.")
