"""A build from end to end: evaluate, then write the outputs and the history entry together."""

import os
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import NamedTuple

from reportgen.api.result import Result
from reportgen.common.suggestions import did_you_mean
from reportgen.common.wording import quoted
from reportgen.config.load import ConfigSource
from reportgen.engines.base import Progress
from reportgen.errors import InputError
from reportgen.history import HistoryEntry, bundle
from reportgen.history.entry import Acceptance
from reportgen.history.folder import INDEX, HistoryFolder, is_history_file, read_folder
from reportgen.outputs import THE_REST_WAS_WRITTEN, check_folder, contents, ownership, sending
from reportgen.outputs.atomic_write import Content, replace_files
from reportgen.outputs.page import assets
from reportgen.pipeline import evaluate_plan, plan_config
from reportgen.sources.plan import BuildPlan
from reportgen.stores.places import as_path, is_taken, relative_path
from reportgen.stores.session import one_session


class Built(NamedTuple):
    result: Result
    folder: Path


class PartlyWritten(InputError):
    """No browser could make the static page or the PDF. All else was written, and the history has the build."""

    def __init__(self, message: str, built: Built) -> None:
        super().__init__(message)
        self.built = built


@one_session()
def build(
    config: ConfigSource,
    output: str | os.PathLike[str] | None = None,
    *,
    settings: Sequence[str] = (),
    as_of: date | None = None,
    history: bool = True,
    accept: bool = False,
    accept_runs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    progress: Progress = lambda done, of: None,
) -> Built:
    """Do what `reportgen build` does. With `history` off, the history folder is read but gains nothing.

    `accept` makes this build the standard for later gates, and `accept_runs` does so for some runs. `outputs` adds to
    the config's.
    """
    assets.prepare()
    acceptance = Acceptance(accept, [accept_runs] if isinstance(accept_runs, str) else list(accept_runs))
    with plan_config(config, settings, as_of) as plan:
        folder = plan.output if output is None else as_path(output)
        to_send = sending.wanted(plan.recorded(plan.config), outputs)
        check_folder(folder, to_send, has_gates=bool(plan.config.gates))
        _check_acceptance(plan, acceptance, history)
        result, entry, past = evaluate_plan(plan, progress, acceptance)
    in_history: dict[Path, Content | None] = {}
    if plan.history and history:
        entry = replace(entry, report=relative_path(folder / "report.html", plan.history))
        in_history = _history_files(plan.history, past, entry)
        if result.history and (index := plan.history / INDEX) in in_history:
            linked = result.history.model_copy(update={"index": relative_path(index, folder)})
            result = result.model_copy(update={"history": linked})
    # The history comes first, so that no report stands for a build that the history lacks.
    files, fault = contents(result, folder, to_send)
    replace_files(in_history | files, _is_ours)
    built = Built(Result.wrapping(result), folder)
    if fault:
        raise PartlyWritten(f"{fault}\n{THE_REST_WAS_WRITTEN}", built)
    return built


def _check_acceptance(plan: BuildPlan, acceptance: Acceptance, records: bool) -> None:
    if not acceptance.everything and not acceptance.runs:
        return
    if not plan.history or not records:
        fix = "Leave out `--no-history`." if plan.history else "Keep one, with `history: history`."
        raise plan.document.fault(("history",), f"`--accept` marks a build in the history.\n{fix}")
    if unknown := [run for run in acceptance.runs if run not in plan.names]:
        earlier = {run: None for entry in read_folder(plan.history).builds for run in entry.places}
        for run in unknown:
            if run not in earlier:
                fix = did_you_mean(run, plan.names, "the list from `reportgen check`")
                raise InputError(f"--accept-run: there is no run {quoted(run)}, and the history has none.\n{fix}")


def _history_files(folder: Path, past: HistoryFolder, entry: HistoryEntry) -> dict[Path, Content | None]:
    """Give the build's own file, unless it adds nothing, and the index, unless the user has a file of that name."""
    files: dict[Path, Content | None] = {folder / bundle.NAME: past.new_bundle} if past.new_bundle else {}
    if not past.ends_with(entry):
        files[folder / entry.file_name] = [entry.to_json(), b"\n"]
        past = past.with_entry(entry)
    index = folder / INDEX
    if _is_ours(index) or not is_taken(index):
        from reportgen.site.project_page import index_content  # which a build without a history never loads

        files[index] = index_content(folder, past, entry.day, entry)
    return files


def _is_ours(path: Path) -> bool:
    return ownership.is_ours(path) or is_history_file(path)
