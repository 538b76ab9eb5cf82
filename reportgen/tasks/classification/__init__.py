"""Binary and multi-class classification."""

from reportgen.tasks.base import Task
from reportgen.tasks.classification.cases import in_cases
from reportgen.tasks.classification.metrics import hint, metrics_for
from reportgen.tasks.classification.study import study

SECTIONS = ("leaderboard", "errors", "classes", "thresholds", "calibration", "slices", "history", "guide", "provenance")

KEYS = frozenset(
    {"class_order", "labels", "positive", "betas", "costs", "targets", "examples", "threshold"}
    | {"prediction", "score", "scores", "weight", "group"}
)

TASK = Task(
    keys=KEYS | {"score_class"},
    sections=SECTIONS,
    metrics=metrics_for,
    study=study,
    in_cases=in_cases,
    skill=("balanced_accuracy", "macro_roc_auc"),
    findings=f"{__name__}.findings",
    hint=hint,
)
