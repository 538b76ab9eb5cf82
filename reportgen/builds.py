"""A build from end to end: evaluate, then write the outputs and the history entry together."""

import os
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import NamedTuple

from reportgen import index_page, tasks
from reportgen.atomic_write import Content, replace_files
from reportgen.config import Job
from reportgen.config.job import SidePath
from reportgen.config.load import ConfigSource, build_time, load_config, load_job
from reportgen.config.record import recorded
from reportgen.engines.base import Progress
from reportgen.errors import InputError
from reportgen.judge.history.folder import HistoryFolder, read_folder
from reportgen.outputs import contents, sending
from reportgen.outputs.page import assets
from reportgen.pipeline import evaluate_job
from reportgen.result import Result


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
    accept: bool = False,
    outputs: Sequence[str] = (),
    progress: Progress = lambda done, of: None,
) -> Built:
    """What `reportgen build` does. With `history` off, the history folder is read but gains nothing.

    With `accept`, later gates are set against this build, whatever its own gates say. `outputs` adds to the config's.
    """
    assets.prepare()
    with load_job(config, tasks, settings, as_of) as job:
        if accept and not (job.history and history):
            raise job.fault(
                ("history",), "`--accept` marks a build in the history.\nKeep one, with `history: history`."
            )
        to_send = sending.wanted(recorded(job), outputs)
        result, entry, past = evaluate_job(job, progress)
    folder = job.output if output is None else Path(output)
    in_history: dict[Path, Content | None] = {}
    if job.history and entry and result.history and history:
        marks = {"accepted": True, "unread": []} if accept else {}
        entry = entry.model_copy(update={"report": _way(job.history, folder / "report.html"), **marks})
        if not past.ends_with(entry):
            in_history[job.history / entry.file_name] = [entry.model_dump_json().encode(), b"\n"]
            past = past.with_entry(entry)
        if index_page.is_ours(index := job.history / index_page.NAME):
            in_history[index] = index_page.content(job.history, past, entry)
            result = result.model_copy(
                update={"history": result.history.model_copy(update={"index": _way(folder, index)})}
            )
    files = contents(result, folder, to_send)
    _refuse_to_overwrite_inputs(job, list(files))
    replace_files(files | in_history)
    return Built(result, folder)


def index_history(target: Path, settings: Sequence[str] = ()) -> tuple[HistoryFolder, Path]:
    """Read a history folder, or a config's, and write its index page."""
    folder = target
    if not target.is_dir():
        locator = load_config(target, tasks, settings, build_time().date())
        found = locator.place(("history",), locator.config.history)
        locator.problems.raise_any()
        if found is None:
            raise InputError(f"{target}: this config keeps no history.\nAdd `history: history` to it.")
        folder = found
    past, index = read_folder(folder), folder / index_page.NAME
    if not past.files and not past.unread:
        raise InputError(f"{folder}: no build is recorded here yet.\nRun `reportgen build` first.")
    if not index_page.is_ours(index):
        raise InputError(f"{index}: reportgen did not write this file, and will not replace it.\nMove it.")
    replace_files({index: index_page.content(folder, past)})
    return past, index


def _way(start: Path, target: Path) -> str | None:
    try:
        return Path(os.path.relpath(target, start)).as_posix()
    except ValueError:  # another drive
        return None


def _refuse_to_overwrite_inputs(job: Job, targets: list[Path]) -> None:
    sources = [run.source for run in job.runs] + [own.truth for own in (job, *job.sets) if own.truth]
    inputs = {file.resolve() for source in sources for file in source.files}
    for side in (own.side for source in sources for own in source.trainings):
        files = [*(file for file, _ in side.param_files), *(log for log in side.logs if isinstance(log, SidePath))]
        inputs |= {file.path.resolve() for file in files}
    for target in targets:
        if target.resolve() in inputs:
            raise InputError(f"{target}: this input would be overwritten by an output.\nChoose another folder with -o.")
