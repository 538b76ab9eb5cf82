"""The `metrics` rows, for a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from reportgen.result import Result
from reportgen.wording import visible

NAME = "metrics.csv"
_HEADER = ("run", "positive", "slice_column", "slice_value", "metric", "value", "low", "high", "reason")
_BATCH = 10_000


def content(result: Result) -> Iterator[bytes]:
    yield (",".join(_HEADER) + "\n").encode()
    rows = iter(result.metrics)
    while batch := list(islice(rows, _BATCH)):
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(
            (
                _inert(row.run),
                _inert(row.positive),
                _inert(row.slice and row.slice.column),
                _inert(row.slice and row.slice.value),
                row.metric,
                row.value,
                row.low,
                row.high,
                _inert(row.reason),
            )
            for row in batch
        )
        yield text.getvalue().encode()


@lru_cache(maxsize=2**16)
def _inert(text: str | None) -> str | None:
    """A spreadsheet runs a cell that starts like a formula; an apostrophe keeps it text."""
    if text is None:
        return None
    text = visible(text)
    return f"'{text}" if re.match(r"\s*[-+=@]", text) and not re.fullmatch(r"[-+]?[\d.]+", text) else text
