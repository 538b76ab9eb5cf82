"""The Result: everything that the outputs need, and what `results.json` holds."""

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
    "Key",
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
