"""Finding a source's files through Spark, which takes every path for a pattern."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from reportgen.engines.spark.session import unreadable
from reportgen.sources.source import Source

_SPECIAL = re.compile(r"[][{}*?]")


class Found(NamedTuple):
    pattern: str
    """The source's address, as Spark must be given it."""
    files: list[str]
    """As URLs."""


def find_files(spark: SparkSession, source: Source) -> Found:
    """As in the default engine, a name that exists as it is written is no pattern: lr[1].csv is not lr1.csv."""
    reader = spark.read.format("binaryFile").option("recursiveFileLookup", True)
    for pattern in _readings(source.address or ""):
        try:
            # Spark Connect gives another kind of sequence, which its reader refuses.
            return Found(pattern, list(reader.load(pattern).inputFiles()))
        except (PySparkException, Py4JJavaError) as error:
            failure = error
    raise unreadable(source.name, failure) from failure


def as_patterns(urls: Iterable[str]) -> list[str]:
    """Give, for each file that Spark has listed, the pattern that finds it alone."""
    return [_escaped(unquote(url)) for url in urls]


def _readings(address: str) -> Iterator[str]:
    """Yield the address with all its steps taken literally, and then with ever more of the last ones as patterns."""
    steps = address.split("/")
    by_literal_steps = ([*map(_escaped, steps[:count]), *steps[count:]] for count in range(len(steps), -1, -1))
    yield from dict.fromkeys(map("/".join, by_literal_steps))


def _escaped(path: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", path)
