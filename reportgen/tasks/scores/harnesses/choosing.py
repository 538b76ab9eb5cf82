"""Choosing a run's logs among those that pile up in a folder.

Two logs are of one run only if they agree in model, settings and folder. Of those, the newest counts, shards are
joined, and a trial on a few examples never replaces a fuller log.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path, PurePath

from reportgen.common.suggestions import did_you_mean
from reportgen.common.wording import as_yaml, listed, quoted, visible
from reportgen.config import ReadOptions
from reportgen.errors import InputError, Question
from reportgen.read.open import open_table
from reportgen.result import Finding
from reportgen.sources.job import RunSpec
from reportgen.sources.source import Source
from reportgen.stores.places import common_path
from reportgen.tasks.scores import harnesses
from reportgen.tasks.scores.harnesses import lm_eval
from reportgen.tasks.scores.harnesses.log import FIELDS, FIXED
from reportgen.tasks.scores.harnesses.origin import DEFAULT, Origin, differing_settings

_OF_THE_TASK = re.compile(r"num_fewshot|task_args\.|task_version|test_split|\w+_limit$|description|doc_to_")
_INSPECTS_LISTINGS = ("logs.json", "listing.json", "eval-set.json")


@dataclass
class Choice:
    kept: list[Origin] = field(default_factory=list)
    earlier: list[Origin] = field(default_factory=list)
    """Those that a later log, or a copy that was scored again, replaces."""
    trials: list[Origin] = field(default_factory=list)
    """Those that cover only a part of an earlier log's examples."""


def with_logs_chosen(run: RunSpec) -> tuple[RunSpec, list[Finding]]:
    """Narrow a run's files to the logs that count, and name the others. What `where` says of whole logs is used up."""
    source = run.source
    logs = origins_of(source.files)
    if not logs or source.folds:
        return run, []
    of_logs = {key: value for key, value in run.where.items() if _is_about_whole_logs(key, value, logs)}
    choice = choose_for_one_run(source, _matching(source, logs, of_logs))
    unread = unread_among(source.files)
    files = (*(log.path for log in choice.kept), *unread)
    name = _name_of(source, files[0]) if len(files) == 1 else source.name
    stale = "its newest log covers only some of the examples, so an older one stands in" if choice.trials else None
    where = run.where if unread else {key: value for key, value in run.where.items() if key not in of_logs}
    chosen = replace(run, source=replace(source, name=name, files=files, stale=source.stale or stale), where=where)
    return chosen, list(_findings(run, choice))


def other_conditions(runs: Sequence[RunSpec]) -> Iterator[Finding]:
    """Warn if the runs' logs of one task differ in how it was put to them, unless the config picks the runs by that."""
    logs = [replace(log, model="") for run in runs for log in origins_of(run.source.files)]
    chosen_by = {key for run in runs for key in run.entry.where}
    differing = [key for key in differing_settings(logs) if _OF_THE_TASK.match(key)]
    if differing and not chosen_by - {"model", "task"}:
        message = (
            f"The runs’ logs differ in {listed(differing, 3)}, so a gap between the runs may come from that and not from "
            "the models. If that is not meant, run them alike."
        )
        yield Finding(level="warning", code="other-conditions", message=message)


def origins_of(files: Sequence[Path]) -> list[Origin]:
    return list(filter(None, map(harnesses.origin_of, files)))


def unread_among(files: Sequence[Path]) -> list[Path]:
    """List the files that may be damaged or renamed logs, which must not be passed over."""
    return [
        path
        for path in files
        if path.suffix in (".eval", ".json", ".jsonl") and not is_summary(path) and not harnesses.origin_of(path)
    ]


def is_summary(path: Path) -> bool:
    """Say whether the file is one that a harness writes beside its logs."""
    return lm_eval.is_results_file(path) or path.name in _INSPECTS_LISTINGS


def choose_for_one_run(source: Source, found: Sequence[Origin]) -> Choice:
    """Choose among the logs that were `found` in a source. Raise InputError if they are not of one run."""
    logs = without_failed_attempts(found)
    _refuse_other_settings(source, logs)
    _refuse_other_folders(source, logs)
    choice = _choose(logs, source)
    choice.earlier += [log for log in found if log not in logs]
    return choice


def without_failed_attempts(logs: Sequence[Origin]) -> list[Origin]:
    """Leave out each unfinished log that was followed by a finished one with other settings, as when a typo was mended."""

    def was_given_up(log: Origin) -> bool:
        later = (other for other in logs if other.is_finished and other.time > log.time)
        return any(
            (other.task, other.model) == (log.task, log.model) and other.settings != log.settings for other in later
        )

    return [log for log in logs if log.is_finished or not was_given_up(log)]


def _choose(logs: Sequence[Origin], source: Source) -> Choice:
    """Choose, for each task and model, among logs that agree in their settings. `source` is where they were found."""
    choice = Choice()
    for group in _by_task_and_model(logs):
        newest_first = sorted(group, key=lambda log: (log.time, log.rescorings, log.path), reverse=True)
        ids = {log: ids_of(log) for log in group} if len(group) > 1 else {}
        trials = _trials(newest_first, ids) if ids else []
        newest, *older = (log for log in newest_first if log not in trials)
        kept = [newest]
        for log in older:
            if _is_a_further_shard(log, kept, ids, source):
                kept.append(log)
            else:
                choice.earlier.append(log)
        choice.kept += reversed(kept)
        choice.trials += trials
    return choice


def rivals_in_other_folders(logs: Sequence[Origin]) -> tuple[Origin, Origin] | None:
    """Find two logs of the same examples in different folders, which may be of two models with one name."""
    for group in _by_task_and_model(logs):
        if len({folder_of(log) for log in group}) > 1:
            ids = {log: ids_of(log) for log in group}
            for first, second in combinations(group, 2):
                if folder_of(first) != folder_of(second) and not ids[first].isdisjoint(ids[second]):
                    return first, second
    return None


def folder_of(log: Origin) -> Path:
    """Inspect keeps the shards of a merged log in a folder beside it."""
    return next((folder.parent for folder in log.path.parents if folder.suffix == ".shards"), log.path.parent)


def ids_of(log: Origin) -> frozenset[str]:
    """Give the ids of a log's examples; none if it cannot be read."""
    if log.ids is not None:
        return log.ids
    try:
        if log.path.suffix == ".jsonl" and (ids := lm_eval.ids_in(log.path)):
            return ids
        table = open_table(Source(log.path.name, ReadOptions(), (log.path,)), task_reader=harnesses.read)
        return frozenset(table.distinct("id")) if harnesses.is_log(table) else frozenset()
    except (InputError, OSError):
        return frozenset()


def _by_task_and_model(logs: Sequence[Origin]) -> list[list[Origin]]:
    groups = defaultdict(list)
    for log in logs:
        groups[log.task, log.model].append(log)
    return [groups[key] for key in sorted(groups)]


def _is_whole(log: Origin, ids: Mapping[Origin, frozenset[str]]) -> bool | None:
    """Say whether a log covers all of its task's examples, if that is known."""
    if log.total:
        return len(ids[log]) >= log.total
    return False if log.is_limited else None


def _trials(newest_first: Sequence[Origin], ids: Mapping[Origin, frozenset[str]]) -> list[Origin]:
    """Find the logs that ran a part of an earlier one's examples, unless they are shards that between them ran all."""
    trials: list[Origin] = []
    for at, earlier in enumerate(newest_first):
        later = [log for log in newest_first[:at] if log not in trials]
        covered = frozenset[str]().union(*(ids[log] for log in later))
        if not earlier.is_finished or ids[earlier] <= covered:
            continue
        is_few = 2 * len(ids[earlier] & covered) < len(ids[earlier])
        trials += [
            log for log in later if ids[log] and ids[log] < ids[earlier] and (_is_whole(log, ids) is False or is_few)
        ]
    return trials


def _is_a_further_shard(
    log: Origin, kept: Sequence[Origin], ids: Mapping[Origin, frozenset[str]], source: Source
) -> bool:
    covered = frozenset[str]().union(*(ids[newer] for newer in kept))
    if not covered or ids[log] <= covered or any(_is_whole(other, ids) for other in (log, *kept)):
        return False
    overlapping = [newer for newer in kept if not ids[newer].isdisjoint(ids[log])]
    if overlapping and _is_whole(log, ids) is False:
        raise InputError(
            f"{source.name}: {_name_of(source, log.path)} and {_name_of(source, overlapping[0].path)} each cover a part "
            f"of {quoted(log.task)}, and the parts overlap.\nMove one away, or run shards that do not overlap."
        )
    return not overlapping


def _is_about_whole_logs(key: str, value: str, logs: Sequence[Origin]) -> bool:
    if key in FIXED or key.startswith(FIELDS):
        return key in ("task", "model")
    return value == DEFAULT or any(key in log.settings for log in logs)


def _matching(source: Source, logs: Sequence[Origin], wanted: Mapping[str, str]) -> list[Origin]:
    for key, value in wanted.items():
        known = dict.fromkeys(getattr(log, key) if key in ("task", "model") else log.setting(key) for log in logs)
        logs = [log for log in logs if log.has(key, value)]
        if not logs:
            described = " and ".join(f"the {key} “{visible(value)}”" for key, value in wanted.items())
            fix = did_you_mean(value, known)
            if "task" in wanted:
                fix += " If a run may lack a test set, set `if_missing: report`."
            raise InputError(f"{source.name}: there is no log of {described}.\n{fix}")
    return list(logs)


def _refuse_other_settings(source: Source, logs: Sequence[Origin]) -> None:
    for model in dict.fromkeys(log.model for log in logs):
        of_model = [log for log in logs if log.model == model]
        if differing := differing_settings(of_model):
            key = differing[0]
            values = list(dict.fromkeys(log.setting(key) for log in of_model))
            also = f" They differ in {listed(differing[1:], 3)} too." if differing[1:] else ""
            raise Question(
                f"{source.name}: its logs of {quoted(model)} are not of one run, since {key} is "
                f"{listed(map(quoted, values))}.{also}\nChoose one for the run, as in `where: {as_yaml({key: values[0]})}`; "
                "`reportgen init` writes a run for each.",
                f"where.{key}",
                values,
                each_a_run=True,
                is_safe_to_guess=True,
            )


def _refuse_other_folders(source: Source, logs: Sequence[Origin]) -> None:
    if rivals := rivals_in_other_folders(logs):
        first, second = (PurePath(_name_of(source, log.path)).parent.as_posix() for log in rivals)
        raise InputError(
            f"{source.name}: both {first} and {second} hold a log of {quoted(rivals[0].model)} on "
            f"{quoted(rivals[0].task)}, and they may be of different models.\nName one of those folders under "
            "`predictions`; `reportgen init` writes a run for each. If the later is a rerun, keep both in one folder."
        )


def _name_of(source: Source, path: Path) -> str:
    """Say what reports call one of a source's files."""
    if source.files == (path,) and path.name in source.name:
        return source.name
    folder = PurePath(source.folder_name)
    inside = next((parent for parent in path.parents if parent.name == folder.name), None)
    if inside is None:
        inside = common_path([file.parent for file in source.files])
    return posixpath.join(source.folder_name, path.relative_to(inside).as_posix()).removeprefix("./")


def _findings(run: RunSpec, choice: Choice) -> Iterator[Finding]:
    def names(logs: Sequence[Origin]) -> str:
        return listed((log.path.name for log in logs), 5)

    start = f"{run.source.name}:"
    if choice.earlier:
        message = f"{start} only the latest log of the same examples counts. Left out: {names(choice.earlier)}."
        yield Finding(level="warning", code="earlier-logs", run=run.name, message=message)
    if choice.trials:
        message = (
            f"{start} a log of only some examples does not replace an earlier, fuller one. Left out: "
            f"{names(choice.trials)}. No gate is judged until one of the two is moved away."
        )
        yield Finding(level="warning", code="partial-log", run=run.name, message=message)
    for shards in _by_task_and_model(choice.kept):
        total = shards[-1].total
        if total and 0 < (count := sum(len(ids_of(log)) for log in shards)) < total:
            message = (
                f"{start} only {count:,} of the {total:,} examples of “{shards[0].task}” are here, so the figure is not that "
                "of the whole task. Unless that limit was meant, check for a shard that is missing."
            )
            yield Finding(level="warning", code="part-of-task", run=run.name, message=message)
        if len(shards) > 1:
            message = f"{start} these logs hold different examples of one task, and were joined: {names(shards)}."
            yield Finding(level="note", code="joined-shards", run=run.name, message=message)
