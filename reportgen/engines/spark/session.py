"""The user's own Spark session, left as it was found."""

import contextlib
import os
import re
import sys
from collections.abc import Iterator

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from reportgen.config import Job
from reportgen.config.secrets import without_secrets
from reportgen.errors import InputError
from reportgen.wording import one_line, shortened

_SETTINGS = {
    # With pruning, Spark reads only the cells it needs, and so would not notice a row that is cut off.
    "spark.sql.csv.parser.columnPruning.enabled": "false",
    # Lets Spark merge the joined rows' small partitions, each of which costs a task in every later pass.
    "spark.sql.optimizer.canChangeCachedPlanOutputPartitioning": "true",
}


@contextlib.contextmanager
def borrow_session(job: Job) -> Iterator[SparkSession]:
    """The active session, or else one from spark-submit's or Spark's own settings."""
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    try:
        spark = SparkSession.getActiveSession() or SparkSession.builder.appName("reportgen").getOrCreate()
    except (PySparkException, Py4JJavaError, OSError) as error:
        raise job.fault(
            ("engine",),
            f"Spark did not start ({_cause(error)}).\nIt needs Java 17 or later, on the PATH or in JAVA_HOME.",
        ) from error
    with contextlib.ExitStack() as cleanup:
        for name, value in _SETTINGS.items():
            cleanup.callback(spark.conf.set, name, str(spark.conf.get(name)))
            spark.conf.set(name, value)
        try:
            yield spark
        except (PySparkException, Py4JJavaError) as error:
            if "No module named 'reportgen'" in str(error):
                raise InputError("Spark's workers cannot import reportgen.\nInstall it in their Python too.") from error
            if unread := re.search(r"FAILED_READ_FILE.*?reading file (\S+?)\.?\s", str(error)):
                raise unreadable(without_secrets(unread[1]), error) from error
            raise


def unreadable(name: str, error: Exception) -> InputError:
    return InputError(
        f"{name}: Spark cannot read this ({_cause(error)}).\nCheck that every worker can reach it, and that it is "
        "whole, regular CSV, Parquet, ORC or JSON Lines; `engine: local` reads looser files and names the line."
    )


def _cause(error: Exception) -> str:
    """Spark's own name for the fault, which unlike its message holds no path or credential."""
    codes = re.findall(r"\[([A-Z_]{6,})[A-Z_.]*\]", str(error)) or re.findall(r"\.(\w+Exception)", str(error))
    return shortened(one_line(", ".join(dict.fromkeys(codes)) or type(error).__name__), 120)
