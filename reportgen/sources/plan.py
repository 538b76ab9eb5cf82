"""A build before any row is read: a job for each test set, usually of one, and the places to write to."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path
from typing import Any

from reportgen.config import Config, Problems, checks
from reportgen.config.load import ConfigSource, LoadedConfig, build_time, load_config
from reportgen.config.options import TaskCatalogue
from reportgen.config.record import recorded
from reportgen.config.test_sets import document_for
from reportgen.config.validate import validated
from reportgen.config.yaml_document import Document
from reportgen.result import Finding
from reportgen.sources import test_sets
from reportgen.sources.job import Job, Latitude
from reportgen.sources.locator import Locator
from reportgen.sources.readers import TableReaders
from reportgen.sources.runs import list_runs
from reportgen.sources.source import SidePath
from reportgen.stores.places import fetch_ahead
from reportgen.stores.session import current_session, one_session


@dataclass(frozen=True)
class BuildPlan:
    config: Config
    document: Document
    folder: Path
    """The config's, from which its paths start."""
    built: datetime
    jobs: Sequence[Job]
    output: Path
    history: Path | None
    logo: Path | None
    templates: Path | None
    findings: Sequence[Finding]
    """About the test sets together."""

    @property
    def names(self) -> list[str]:
        """Every run of the build."""
        return self.jobs[0].names

    def recorded(self, config: Config) -> dict[str, Any]:
        """Give the build's config, or that of one of its test sets, as the results store it."""
        return recorded(config, self.folder, self.built.date())


@contextlib.contextmanager
def plan_build(
    source: ConfigSource,
    tasks: TaskCatalogue,
    readers: TableReaders,
    settings: Sequence[str] = (),
    as_of: date | None = None,
    latitude: Latitude | None = None,
) -> Iterator[BuildPlan]:
    """Load a config and find its runs, or raise InputError with all that is wrong. Fetched files last until the exit."""
    built = build_time(as_of)
    with one_session(), contextlib.ExitStack() as cleanup:
        loaded = load_config(source, tasks, settings, built.date())
        config = loaded.config
        problems = loaded.problems
        locator = Locator(config, loaded.folder, built.date(), problems, cleanup, latitude or Latitude())
        locator.as_of = as_of or (config.time.as_of if config.time else None) or built
        earlier_problems = len(problems.found)
        jobs = (
            list(_jobs_of_test_sets(loaded, locator, tasks, readers)) if config.test_sets else [_job(locator, readers)]
        )
        if not problems.found:
            jobs = list(map(readers.skip_old_parts, jobs))
            fetch_ahead(file for job in jobs for file in _files_of(job))
            jobs = [readers.split_files(job, cleanup) for job in jobs]
        names = test_sets.run_names(jobs)
        jobs = [replace(job, names=names, without_predictions=_without_predictions(job)) for job in jobs]
        are_names_known = not (problems.found and any(run.is_split for run in config.runs))
        if len(problems.found) == earlier_problems and are_names_known:
            checks.check_run_names(config, names, problems)
            test_sets.check_that_sets_differ(jobs, problems)
        elif all(run.name and run.is_one_run for run in config.runs):
            checks.check_run_names(config, [run.name or "" for run in config.runs], problems)
        checks.check_test_set_names(config, problems)
        tasks.check(config, problems)
        plan = BuildPlan(
            config=config,
            document=problems.document,
            folder=loaded.folder,
            built=built,
            jobs=jobs,
            output=locator.place(("output",), config.output) or Path(),
            history=locator.place(("history",), config.history),
            logo=locator.place(("page", "logo"), config.page.logo, must_exist=True),
            templates=locator.place(("page", "templates"), config.page.templates, must_exist=True),
            findings=list(test_sets.files_read_twice(jobs)),
        )
        for job in jobs:
            checks.check_slices(job.config, job.test_set, Problems(job.document, problems.found))
        checks.check_keys_that_need_others(config, problems)
        problems.raise_any()
        yield plan
        current_session().check_that_nothing_changed()


def _files_of(job: Job) -> Iterator[Path]:
    """Yield the files that are read on this machine, in the order in which they will be."""
    sources = [*filter(None, [job.truth]), *(training for run in job.runs for training in run.source.trainings)]
    for source in sources:
        yield from source.files if job.config.engine == "local" else ()
        yield from (log.path for log in source.side.logs if isinstance(log, SidePath))


def _without_predictions(job: Job) -> frozenset[str]:
    absent = {run.name for run in job.runs if run.source.absent}
    return frozenset(run.name for run in job.runs if not run.source.has_predictions) - absent


def _jobs_of_test_sets(
    loaded: LoadedConfig, locator: Locator, tasks: TaskCatalogue, readers: TableReaders
) -> Iterator[Job]:
    for index, entry in enumerate(loaded.config.test_sets):
        document = document_for(loaded.problems.document, loaded.config, index)
        problems = Problems(document, loaded.problems.found)
        if config := validated(document.data, tasks, problems):
            of_set = replace(
                locator,
                config=config,
                problems=problems,
                findings=[],
                assumptions=[],
                typed=loaded.config.runs,
                test_set=entry.name,
            )
            yield replace(_job(of_set, readers), test_set=entry.name, weight=entry.weight)


def _job(locator: Locator, readers: TableReaders) -> Job:
    config = locator.config
    runs = list_runs(locator, readers)
    truth = None
    if config.truth is not None:
        with locator.checking(("truth",)):
            truth = locator.source(config.truth, config.read, "the truth frame")
    return Job(
        config=config,
        document=locator.problems.document,
        names=[],
        runs=runs,
        truth=truth,
        as_of=locator.as_of or locator.day,
        findings=locator.findings,
        latitude=locator.latitude,
        assumptions=locator.assumptions,
    )
