"""All that a task in another package may import from reportgen. `docs/tasks/own-task.md` walks through one."""

from reportgen.common.arrays import Array, ratio
from reportgen.common.wording import as_yaml, counted, listed, percent, quoted, shortened
from reportgen.config import Config, Options, PredictionColumn
from reportgen.config.key_types import ColumnNames, Text
from reportgen.errors import InputError, Question, how_to_install
from reportgen.measure.evaluation import Evaluation
from reportgen.measure.tallied import AcrossRuns, LeadingMetrics
from reportgen.metrics import FROM_ZERO, UNBOUNDED, Metric, Share, mean_of
from reportgen.metrics import of_numbers as number_metrics
from reportgen.read.columns.names import plain as plain_name
from reportgen.read.formats import conll
from reportgen.read.layout import Dependence
from reportgen.read.table import Table
from reportgen.read.values import ValueType
from reportgen.read.values.classes import Classes
from reportgen.read.values.moments import MomentKind, moment_name
from reportgen.result import Finding
from reportgen.result.analyses import Edit, TaskAnalysis
from reportgen.sources.job import Job, RunSpec
from reportgen.statistics.jackknife import FEW_GROUPS, FEW_PERIODS
from reportgen.tally import PERIODS, RunTally, Sums, Units
from reportgen.tally.aligned import AlignedRun, TruthRows
from reportgen.taskkit.cases import Answered
from reportgen.taskkit.class_task import ClassTask
from reportgen.taskkit.folding.layout import FoldedColumns, FoldingLayout
from reportgen.taskkit.folding.lines import ColumnSearch, Lines, has_repeats, holds_numbers
from reportgen.taskkit.folding.table import Folded, FoldedTable
from reportgen.taskkit.per_class.options import ClassConfig
from reportgen.taskkit.task import RunSummary, Task
from reportgen.taskkit.text_layout import TextColumn, TextLayout, unquoted

__all__ = [
    "FEW_GROUPS",
    "FEW_PERIODS",
    "FROM_ZERO",
    "PERIODS",
    "UNBOUNDED",
    "AcrossRuns",
    "AlignedRun",
    "Answered",
    "Array",
    "ClassConfig",
    "ClassTask",
    "Classes",
    "ColumnNames",
    "ColumnSearch",
    "Config",
    "Dependence",
    "Edit",
    "Evaluation",
    "Finding",
    "Folded",
    "FoldedColumns",
    "FoldedTable",
    "FoldingLayout",
    "InputError",
    "Job",
    "LeadingMetrics",
    "Lines",
    "Metric",
    "MomentKind",
    "Options",
    "PredictionColumn",
    "Question",
    "RunSpec",
    "RunSummary",
    "RunTally",
    "Share",
    "Sums",
    "Table",
    "Task",
    "TaskAnalysis",
    "Text",
    "TextColumn",
    "TextLayout",
    "TruthRows",
    "Units",
    "ValueType",
    "as_yaml",
    "conll",
    "counted",
    "has_repeats",
    "holds_numbers",
    "how_to_install",
    "listed",
    "mean_of",
    "moment_name",
    "number_metrics",
    "percent",
    "plain_name",
    "quoted",
    "ratio",
    "shortened",
    "unquoted",
]
