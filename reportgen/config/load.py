"""Loading a config, with everything that is wrong with it reported at once."""

import contextlib
import os
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import Any

from reportgen import limits
from reportgen.config.job import Job, Problems
from reportgen.config.keys import Config
from reportgen.config.options import TaskCatalogue
from reportgen.config.overrides import apply_setting, with_parents
from reportgen.config.runs import Locator
from reportgen.config.validate import validated
from reportgen.config.yaml_document import Document, read_document
from reportgen.errors import InputError
from reportgen.wording import did_you_mean, quoted

ConfigSource = str | os.PathLike[str] | Mapping[str, Any]


def load_config(source: ConfigSource, tasks: TaskCatalogue, settings: Sequence[str], day: date) -> Locator:
    """The config, before any of its paths is followed."""
    if isinstance(source, Mapping):
        document, folder = Document("config", _copied(source)), Path()
    else:
        document, folder = read_document(Path(source)), Path(source).parent
    document = with_parents(document, folder, day)
    for setting in settings:
        apply_setting(document, setting)
    problems = Problems(document)
    config = validated(document.data, tasks, problems)
    if config is None:
        problems.raise_any()
        raise InputError(f"{document.name}: this is not a config.")
    return Locator(config, folder, day, problems)


@contextlib.contextmanager
def load_job(
    source: ConfigSource,
    tasks: TaskCatalogue,
    settings: Sequence[str] = (),
    as_of: date | None = None,
) -> Iterator[Job]:
    """The Job, whose fetched files last while it is open."""
    built = build_time(as_of)
    locator = load_config(source, tasks, settings, built.date())
    config, problems = locator.config, locator.problems
    with locator.cleanup:
        known = len(problems.found)
        runs = locator.runs()
        names = list(dict.fromkeys(run.name for run in runs))
        if len(problems.found) == known:
            _check_run_names(config, names, problems)
        elif all(run.name and run.is_one_run for run in config.runs):
            _check_run_names(config, [run.name or "" for run in config.runs], problems)
        truth = None
        if config.truth is not None:
            with locator.checking(("truth",)):
                truth = locator.source(config.truth, config.read, "the truth frame")
        _check_references(config, problems)
        tasks.check(config, problems)
        job = Job(
            config=config,
            document=problems.document,
            folder=locator.folder,
            built=built,
            runs=runs,
            names=names,
            truth=truth,
            output=locator.place(("output",), config.output) or Path(),
            history=locator.place(("history",), config.history),
            logo=locator.place(("page", "logo"), config.page.logo, must_exist=True),
            templates=locator.place(("page", "templates"), config.page.templates, must_exist=True),
            findings=locator.findings,
        )
        problems.raise_any()
        yield job


def build_time(as_of: date | None = None) -> datetime:
    """The date asked for, else SOURCE_DATE_EPOCH, else now; in UTC."""
    if as_of:
        return datetime.combine(as_of, time(), UTC)
    if epoch := os.environ.get("SOURCE_DATE_EPOCH"):
        try:
            return datetime.fromtimestamp(int(epoch), UTC)
        except (ValueError, OverflowError, OSError) as error:
            raise InputError(f"SOURCE_DATE_EPOCH is {quoted(epoch)}.\nSet it to whole seconds since 1970.") from error
    return datetime.now(UTC).replace(microsecond=0)


def _copied(value: Any, depth: int = 0) -> Any:
    """A copy of the caller's dicts and lists that shares their data frames."""
    if depth > limits.CONFIG_DEPTH:
        raise InputError(f"config: nested past the limit of {limits.CONFIG_DEPTH} levels.\nFlatten it.")
    if isinstance(value, Mapping):
        return {key: _copied(item, depth + 1) for key, item in value.items()}
    return [_copied(item, depth + 1) for item in value] if isinstance(value, list | tuple) else value


def _check_run_names(config: Config, names: list[str], problems: Problems) -> None:
    wanted = [(("gates", index, "run"), gate.run) for index, gate in enumerate(config.gates)]
    for key, name in [(("baseline",), config.baseline), *wanted]:
        if name is not None and name not in names:
            problems.add(
                key, f"there is no run {quoted(name)}. {did_you_mean(name, names, 'the list from `reportgen check`')}"
            )


def _check_references(config: Config, problems: Problems) -> None:
    columns = [spec.column for spec in config.slices]
    for index, column in enumerate(columns):
        if column in columns[:index]:
            problems.add(("slices", index), f"the column {quoted(column)} is sliced twice. Remove one.")
    columns, fairness = [spec.column for spec in config.slicings], config.fairness
    grouped = [
        own.column
        for spec in config.slicings
        if spec.column in config.compared_groups
        for own in (spec, *(spec.cross or ()))
    ]
    for column in (column for column in (fairness.reference if fairness else ()) if column not in grouped):
        problems.add(
            ("fairness", "reference", column),
            f"{quoted(column)} is not under `by`. {did_you_mean(column, dict.fromkeys(grouped))}",
        )
    if config.prefer and config.prefer.within is None and not config.statistics:
        problems.add(("prefer",), "without intervals, `prefer` needs `within`. Add it.")
    for index, gate in enumerate(config.gates):
        if gate.against == "previous" and not config.history:
            problems.add(("gates", index), "`against: previous` needs earlier builds. Add `history: history`.")
        if gate.only_if_clear and not config.statistics:
            problems.add(("gates", index), "`only_if_clear` needs intervals. Remove `statistics: false`.")
        if gate.max_gap is not None and not gate.slice and not fairness:
            problems.add(("gates", index), "`max_gap` needs groups. Name their column with `slice`, or add `fairness`.")
        if gate.slice and gate.slice.column not in columns:
            message = f"the report is not sliced by {quoted(gate.slice.column)}. Add it under `slices`."
            problems.add(("gates", index, "slice"), message)
