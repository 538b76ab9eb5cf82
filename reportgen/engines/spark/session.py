"""The user's own Spark session, left as it was found."""

import contextlib
import os
import re
import sys
from collections.abc import Iterator

from py4j.protocol import Py4JError, Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

from reportgen.common.addresses import without_secrets
from reportgen.common.wording import one_line, shortened
from reportgen.errors import InputError
from reportgen.sources.job import Job

# Serverless and shared clusters refuse caching, so no result may depend on it.
_REFUSALS = (PySparkException, Py4JError)


@contextlib.contextmanager
def borrow_session(job: Job) -> Iterator[SparkSession]:
    """Take the active session, or else start one from spark-submit's or Spark's own settings."""
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    try:
        spark = SparkSession.getActiveSession() or SparkSession.builder.appName("reportgen").getOrCreate()
    except (PySparkException, Py4JJavaError, OSError) as error:
        raise job.fault(
            ("engine",),
            f"Spark did not start ({_cause(error)}).\nIt needs Java 17 or later, on the PATH or in JAVA_HOME.",
        ) from error
    try:
        yield spark
    except (PySparkException, Py4JJavaError) as error:
        if "No module named 'reportgen'" in str(error):
            raise InputError("Spark's workers cannot import reportgen.\nInstall it in their Python too.") from error
        if unread := re.search(r"FAILED_READ_FILE.*?reading file (\S+?)\.?\s", str(error)):
            raise unreadable(without_secrets(unread[1]), error) from error
        raise


def persist_if_allowed(frame: DataFrame, cleanup: contextlib.ExitStack) -> DataFrame:
    """Where it is refused, each pass computes the frame again."""
    with contextlib.suppress(*_REFUSALS):
        cleanup.callback(frame.persist().unpersist)
    return frame


def unreadable(name: str, error: Exception) -> InputError:
    return InputError(
        f"{name}: Spark cannot read this ({_cause(error)}).\nCheck that every worker can reach it, and that it is "
        "whole, regular CSV, Parquet, ORC or JSON Lines; `engine: local` reads looser files and names the line."
    )


def _cause(error: Exception) -> str:
    """Give Spark's name for the fault, which unlike its message holds no path or credential."""
    codes = re.findall(r"\[([A-Z_]{6,})[A-Z_.]*\]", str(error)) or re.findall(r"\.(\w+Exception)", str(error))
    return shortened(one_line(", ".join(dict.fromkeys(codes)) or type(error).__name__), 120)
