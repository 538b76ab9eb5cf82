"""All that a task in another package may import from reportgen. `docs/own-task.md` walks through one."""

from reportgen.common.arrays import Array, ratio
from reportgen.common.wording import percent
from reportgen.config import Config, Options
from reportgen.errors import InputError
from reportgen.measure.evaluation import Evaluation
from reportgen.measure.tallied import LeadingMetrics
from reportgen.metrics import FROM_ZERO, UNBOUNDED, Metric, Share, mean_of
from reportgen.result.analyses import Edit, TaskAnalysis
from reportgen.sources.job import Job
from reportgen.tally import RunTally, Sums, Units
from reportgen.tally.aligned import AlignedRun, TruthRows
from reportgen.taskkit.cases import Answered
from reportgen.taskkit.task import RunSummary, Task
from reportgen.taskkit.text_layout import TextColumn, TextLayout

__all__ = [
    "FROM_ZERO",
    "UNBOUNDED",
    "AlignedRun",
    "Answered",
    "Array",
    "Config",
    "Edit",
    "Evaluation",
    "InputError",
    "Job",
    "LeadingMetrics",
    "Metric",
    "Options",
    "RunSummary",
    "RunTally",
    "Share",
    "Sums",
    "Task",
    "TaskAnalysis",
    "TextColumn",
    "TextLayout",
    "TruthRows",
    "Units",
    "mean_of",
    "percent",
    "ratio",
]
