"""What an engine hands a task: the truth, and each run beside it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Generic

import numpy as np
import polars as pl

from reportgen.common.arrays import Array
from reportgen.read.layout import C, RunFile
from reportgen.read.values.classes import Classes
from reportgen.result import Digests, Finding, Input, Slice
from reportgen.sources.job import RunSpec
from reportgen.tally import Rows

ID = "id of the row"


@dataclass(frozen=True)
class TruthRows:
    """The test set, before any run is put beside it."""

    rows: Rows[pl.DataFrame]
    """With the column `truth`, and any facts that the layout adds."""
    name: str
    classes: Classes
    digests: Digests
    weighted: bool
    input: Input | None
    findings: list[Finding]
    columns: Sequence[str] = ()
    """All that the truth file has."""
    listed: int = 0
    """How many rows there were, before those without a truth or without every run's answer were left out."""
    mostly_unlabelled: Sequence[Slice] = ()
    """Of the columns that gates cover, the slices in which most rows have no truth."""


@dataclass(frozen=True)
class AlignedRun(Generic[C]):
    spec: RunSpec
    file: RunFile[C]
    rows: Rows[pl.DataFrame]
    """With `truth`, and a column for each of the layout's fields."""
    schema: pl.Schema
    """Of those fields."""
    row_name: Callable[[int], str] = str
    """Of a place among the collected rows."""
    operands: Collection[str] = ()
    """The further columns of its rows, which formulas name. Where rows cannot be collected, ID is there too."""
    kept: Array | None = None
    """The places of its rows in the test set, if it lacks some."""
    listed: Rows[pl.DataFrame] | None = None
    """Where gaps are dropped: every unit that the run lists, with nulls for a gap, and whether it `counts`."""

    @property
    def places(self) -> Array:
        return np.arange(len(self.rows)) if self.kept is None else self.kept
