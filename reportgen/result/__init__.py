"""The Result: everything that the outputs need, and what `results.json` holds."""

from reportgen.result.lookup import Lookup
from reportgen.result.model import (
    FORMAT_VERSION,
    Appearance,
    Change,
    ClassInfo,
    Direction,
    Finding,
    GateResult,
    History,
    Input,
    MetricInfo,
    Result,
    RunInfo,
    SliceInfo,
    Standing,
    TestSet,
    Trend,
    Trivial,
    Verdict,
)
from reportgen.result.rows import Comparison, MetricValue, Outcome, Slice
from reportgen.result.stored import load

__all__ = [
    "FORMAT_VERSION",
    "Appearance",
    "Change",
    "ClassInfo",
    "Comparison",
    "Direction",
    "Finding",
    "GateResult",
    "History",
    "Input",
    "Lookup",
    "MetricInfo",
    "MetricValue",
    "Outcome",
    "Result",
    "RunInfo",
    "Slice",
    "SliceInfo",
    "Standing",
    "TestSet",
    "Trend",
    "Trivial",
    "Verdict",
    "load",
]
