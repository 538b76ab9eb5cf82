"""Runs for Inspect's and lm-evaluation-harness's logs: one for each model, settings and folder, with a test set per task."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from reportgen.config import ReadOptions, paths
from reportgen.config.key_types import as_param
from reportgen.errors import InputError
from reportgen.read.columns.direction import direction_of
from reportgen.read.table import Table
from reportgen.sources.draft import Draft
from reportgen.sources.naming import distinct_names
from reportgen.sources.recipes import described
from reportgen.sources.source import Source
from reportgen.stores.places import common_path, locate
from reportgen.tasks.scores.harnesses import choosing
from reportgen.tasks.scores.harnesses.log import mark_columns, stated_directions
from reportgen.tasks.scores.harnesses.origin import DEFAULT, Origin, differing_settings, is_hashed
from reportgen.tasks.scores.starter.marks import open_log


@dataclass
class _Run:
    logs: list[Origin]
    """All that belong to it, earlier ones too."""
    counted: list[Origin]
    settings: dict[str, str]
    """Those that tell it from other runs of its model."""

    @property
    def model(self) -> str:
        return self.logs[0].model


def draft_runs(draft: Draft, logs: Sequence[Origin], named: Collection[Path]) -> dict[str, list[Table]]:
    """Make the runs, oldest first, and the test sets. Return the tables of the logs that count, by task."""
    usable = choosing.without_failed_attempts(logs)
    draft.leave_out((log.path for log in logs if log not in usable), "they did not finish, and were run again")
    runs = sorted(_runs(usable), key=lambda run: min(log.time for log in run.counted))
    runs = _without_trials(draft, runs)
    tables = {log: table for run in runs for log in run.counted if (table := open_log(log.path))}
    all_tasks = sorted({log.task for log in logs})
    tasks = _comparable_tasks(draft, sorted({log.task for run in runs for log in run.counted}), tables)
    runs = [run for run in runs if any(log.task in tasks for log in run.counted)]

    names = distinct_names([_names_of(run, runs) for run in runs])
    draft.config["runs"] = [{"name": name} | _entry(run, named) for name, run in zip(names, runs, strict=True)]
    if len(tasks) > 1:
        draft.config |= {"test_sets": tasks, "where": {"task": paths.TEST_SET}}
    elif len(all_tasks) > 1:
        draft.config["where"] = {"task": tasks[0]}
    if any(not set(tasks) <= {log.task for log in run.counted} for run in runs):
        draft.config["if_missing"] = "report"
        draft.doubts["if_missing"] = "some run lacks a task, which will fail the build."
    for run, entry in zip(runs, draft.config["runs"], strict=True):
        if locate(entry["predictions"]) in named:  # otherwise the build names them
            draft.leave_out((log.path for log in run.logs if log not in run.counted), "another log replaces them")
    return {task: [table for log, table in tables.items() if log.task == task] for task in tasks}


def _runs(logs: Sequence[Origin]) -> Iterator[_Run]:
    for of_model in _grouped(logs, lambda log: log.model):
        for alike, settings in _by_settings(of_model, {}):
            for of_run in _by_folder(alike):
                yield _Run(of_run, _counted(of_run), settings)


def _grouped(logs: Sequence[Origin], key: Callable[[Origin], object]) -> list[list[Origin]]:
    groups = defaultdict(list)
    for log in logs:
        groups[key(log)].append(log)
    return list(groups.values())


def _by_settings(logs: list[Origin], settled: dict[str, str]) -> Iterator[tuple[list[Origin], dict[str, str]]]:
    """Split the logs by one setting after another, until those of each part agree in all."""
    differing = differing_settings(logs)
    if not differing:
        yield logs, settled
        return
    key = differing[0]
    for part in _grouped(logs, lambda log: log.setting(key)):
        yield from _by_settings(part, settled | {key: part[0].setting(key)})


def _by_folder(logs: list[Origin]) -> Iterator[list[Origin]]:
    """Split the logs by the first step at which two rivals' folders part, until no rivals are left together."""
    rivals = choosing.rivals_in_other_folders(logs)
    if rivals is None:
        yield logs
        return
    depth = len(os.path.commonprefix([choosing.folder_of(log).parts for log in rivals]))  # noqa: RUF071
    for part in _grouped(logs, lambda log: choosing.folder_of(log).parts[depth : depth + 1]):
        yield from _by_folder(part)


def _counted(logs: list[Origin]) -> list[Origin]:
    try:
        return choosing.choose_for_one_run(Source("", ReadOptions(), tuple(log.path for log in logs)), logs).kept
    except InputError:  # the build will say so
        return logs


def _without_trials(draft: Draft, runs: list[_Run]) -> list[_Run]:
    """Leave out each run that has, on every task, under half of the examples that another has."""
    sizes = [Counter[str]() for _ in runs]
    for run, size in zip(runs, sizes, strict=True):
        for log in run.counted if len(runs) > 1 else ():
            size[log.task] += len(choosing.ids_of(log))
    kept = []
    for run, size in zip(runs, sizes, strict=True):
        if size and all(0 < 2 * count < max(other[task] for other in sizes) for task, count in size.items()):
            draft.leave_out((log.path for log in run.logs), "they cover under half of the examples")
        else:
            kept.append(run)
    return kept


def _comparable_tasks(draft: Draft, tasks: list[str], tables: dict[Origin, Table]) -> list[str]:
    """Keep the tasks that have a mark; and since their mean needs one better side, those of the commoner one."""
    sides: dict[str, str] = {}
    for log, table in tables.items():
        if marks := mark_columns(table):
            sides[log.task] = min(stated_directions(table, marks[0]), default=direction_of(marks[0]) or "higher")
    unmarked = {log.task for log in tables} - sides.keys()
    if not sides:
        return tasks
    usual = max(("higher", "lower"), key=list(sides.values()).count)
    opposite = [task for task, side in sides.items() if side != usual]
    draft.leave_out(sorted(unmarked), "no example has a score to average")
    draft.leave_out(opposite, "their scores run the other way, so they need a config of their own")
    return [task for task in tasks if task not in unmarked and task not in opposite]


def _names_of(run: _Run, runs: Sequence[_Run]) -> list[str]:
    """List what a run could be called: by its model, its settings, or the steps of its folder that others lack."""
    given = {key.rpartition(".")[2]: value for key, value in run.settings.items() if value != DEFAULT}
    plain = {key: value for key, value in given.items() if not is_hashed(value)}
    in_full = " ".join(f"{key}={value}" for key, value in run.settings.items())
    folders = [choosing.folder_of(log).parts for log in run.logs]
    namesakes = [choosing.folder_of(log).parts for other in runs if other.model == run.model for log in other.logs]
    telling = [
        step
        for step in folders[0]
        if all(step in ours for ours in folders) and not all(step in theirs for theirs in namesakes)
    ]
    endings = ["", _described(plain), "/".join(telling), _described(given), " ".join([*telling, in_full])]
    return [f"{run.model} {ending}".strip() for ending in endings]


def _described(settings: dict[str, str]) -> str:
    """A word such as `high` speaks for itself, but `true` does not."""
    return described({key: as_param(value) for key, value in settings.items()})


def _entry(run: _Run, named: Collection[Path]) -> dict[str, Any]:
    """Find the simplest `predictions` and `where` that give the run's logs and no others."""
    if len(run.counted) == 1 and run.counted[0].path in named:
        return {"predictions": run.counted[0].path.as_posix()}
    of_model = {"model": run.model}
    wheres = [{}, of_model, run.settings, of_model | run.settings]
    for place, where in product(_places(run.logs), wheres):
        files = paths.parts_of(paths.matches(place, Path()))
        found = [log for log in choosing.origins_of(files) if all(log.has(*pair) for pair in where.items())]
        is_exact = {log.path for log in choosing.without_failed_attempts(found)} == {log.path for log in run.logs}
        if is_exact and not choosing.unread_among(files):
            break
    return {"predictions": place, "where": where} if where else {"predictions": place}


def _places(logs: Sequence[Origin]) -> list[str]:
    """List the paths and patterns that hold the logs, the widest first."""
    folder = common_path([log.path.parent for log in logs])
    name = "samples_*" if logs[0].path.name.startswith("samples_") else f"*{logs[0].path.suffix}"
    places = [folder, folder / "**" / name]
    if len({len(log.path.parts) for log in logs}) == 1:
        steps = zip(*(log.path.parent.parts for log in logs), strict=True)
        pattern = type(folder)(*(alike[0] if len(set(alike)) == 1 else "*" for alike in steps))
        places[1:] = [pattern, pattern / name]
    if len(logs) == 1:
        places.append(logs[0].path)
    return [place.as_posix() for place in places]
