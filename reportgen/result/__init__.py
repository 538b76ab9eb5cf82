"""The Result: everything that the outputs need, and what `results.json` holds."""

# Every name imported here is for export.
# mypy: implicit-reexport
# ruff: noqa: F401

from reportgen.result.key import Key, Slice
from reportgen.result.lookup import Lookup
from reportgen.result.model import (
    FORMAT_VERSION,
    Appearance,
    Change,
    ClassInfo,
    Finding,
    GateResult,
    History,
    Input,
    Result,
    RunInfo,
    SliceInfo,
    Standing,
    TestSet,
    Trend,
    Trivial,
    Verdict,
)
from reportgen.result.rows import Comparison, Direction, MetricInfo, MetricValue, Outcome
from reportgen.result.stored import load
