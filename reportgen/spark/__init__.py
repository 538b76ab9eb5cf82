"""The Spark engine. Spark joins, checks and tallies the rows; only tallies reach the driver."""

from importlib import import_module
from importlib.util import find_spec

from reportgen.config import Job
from reportgen.tally.runs import Progress
from reportgen.tasks import Study

TASKS = ("classification", "regression")


def study(job: Job, progress: Progress) -> Study:
    _refuse_what_it_lacks(job)
    if not find_spec("pyspark") or not find_spec("pyarrow"):
        raise job.fault(("engine",), 'PySpark is not installed.\nIn a clone of reportgen: pip install ".[spark]"')
    from reportgen.spark.session import borrowed

    with borrowed(job) as session:
        found: Study = import_module(f"{__name__}.{job.config.task}").study(job, session, progress)
    return found


def _refuse_what_it_lacks(job: Job) -> None:
    config = job.config
    options = [source.options for source in (job.truth, *(run.source for run in job.runs)) if source]
    for key, name, asked in (
        ("task", f"`task: {config.task}`", config.task not in TASKS),
        ("rows", "`rows: separate`", config.rows == "separate"),
        ("examples", "`examples`", config.examples),
        ("read", "`sheet`", any(one.sheet for one in options)),
        ("read", '`decimal: ","`', any(one.decimal == "," for one in options)),
        ("read", "`header: false`", any(one.header is False for one in options)),
    ):
        if asked:
            raise job.fault((key,), f"the Spark engine does not cover {name}.\nRemove it, or use `engine: local`.")
