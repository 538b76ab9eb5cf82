"""The engines, which alone see rows. Each reads and aligns them, and runs a task's passes over them."""

import contextlib
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any

from reportgen.engines.base import Engine, Progress, Traffic
from reportgen.engines.local import LocalEngine
from reportgen.engines.local_traffic import LocalTraffic
from reportgen.errors import how_to_install
from reportgen.read.layout import Layout
from reportgen.sources.job import Job
from reportgen.sources.source import Source
from reportgen.taskkit.task import Task


@contextlib.contextmanager
def open_engine(job: Job, task: type[Task[Any, Any]], progress: Progress) -> Iterator[Engine]:
    """Open the config's engine, and read the truth."""
    with contextlib.ExitStack() as cleanup:
        if job.config.engine == "local":
            yield LocalEngine(job, task.layout, cleanup, progress)
            return
        _check_spark_can_run(job, task)
        from reportgen.engines.spark.engine import SparkEngine
        from reportgen.engines.spark.session import borrow_session

        yield SparkEngine(job, task.layout, cleanup.enter_context(borrow_session(job)), cleanup)


@contextlib.contextmanager
def open_traffic(job: Job, task: type[Task[Any, Any]], progress: Progress) -> Iterator[Traffic]:
    """Open the config's engine under `time`, and read every run."""
    with contextlib.ExitStack() as cleanup:
        if job.config.engine == "local":
            yield LocalTraffic(job, task.layout, cleanup, progress)
            return
        _check_spark_can_run(job, task)
        from reportgen.engines.spark.session import borrow_session
        from reportgen.engines.spark.traffic import SparkTraffic

        yield SparkTraffic(job, task.layout, cleanup.enter_context(borrow_session(job)), cleanup)


def open_layout(job: Job, task: type[Task[Any, Any]], cleanup: contextlib.ExitStack) -> Layout[Any]:
    """Give the task's layout, which opens files with the config's engine until `cleanup` closes."""
    if job.config.engine == "local":
        return task.layout(job)
    _check_spark_can_run(job, task)
    from reportgen.engines.spark.session import borrow_session
    from reportgen.engines.spark.tables import open_table

    return task.layout(job, partial(open_table, cleanup.enter_context(borrow_session(job))))


def list_files(job: Job, source: Source, cleanup: contextlib.ExitStack) -> list[str]:
    """List a source's files, as the config's engine finds them."""
    if source.address is None:
        return list(map(str, source.files))
    from reportgen.engines.spark.listing import find_files
    from reportgen.engines.spark.session import borrow_session

    return find_files(cleanup.enter_context(borrow_session(job)), source).files


def _check_spark_can_run(job: Job, task: type[Task[Any, Any]]) -> None:
    options = [source.options for source in (job.truth, *(run.source for run in job.runs)) if source]
    for key, name, asked in (
        *((key, name, True) for key, name in task.local_only(job.config).items()),
        ("metrics", "function", any(entry.function for entry in job.config.metrics)),
        ("rows", "rows: separate", job.config.rows == "separate"),
        ("columns", "position", any(run.columns.get("position") for run in job.runs)),
        ("read", "sheet", any(read.sheet for read in options)),
        ("read", "header: false", any(read.header is False for read in options)),
    ):
        if asked:
            raise job.fault((key,), f"the Spark engine does not cover `{name}`.\nRemove it, or use `engine: local`.")
    if not find_spec("pyspark") or not find_spec("pyarrow"):
        raise job.fault(("engine",), f"PySpark is not installed.\n{how_to_install('spark')}")
