"""What listing the runs needs from the stages that read tables, which come later and so are handed in."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import NamedTuple

from reportgen.config.keys import Config, Run
from reportgen.sources.job import Job
from reportgen.sources.source import Source
from reportgen.sources.tracked import Listing


class TableReaders(NamedTuple):
    list_rows: Callable[[Source, Run, Config], Listing]
    """Reads an entry's table, which has a run in each row."""
    skip_old_parts: Callable[[Job], Job]
    """Under `time`, leaves out the partitions that lie outside the trend."""
    split_files: Callable[[Job, ExitStack], Job]
    """Gives each value or column of a long or a wide table a run of its own, until the stack closes."""
