"""Multi-label classification: a set of labels for each row. Each label is judged as a binary class is."""

from reportgen.tasks.base import Task
from reportgen.tasks.classification import KEYS, SECTIONS
from reportgen.tasks.classification.cases import in_cases
from reportgen.tasks.classification.metrics import hint
from reportgen.tasks.multilabel.metrics import metrics_for
from reportgen.tasks.multilabel.study import study

TASK = Task(
    keys=KEYS | {"thresholds"},
    sections=SECTIONS,
    metrics=metrics_for,
    study=study,
    in_cases=in_cases,
    skill=("micro_f1", "macro_roc_auc"),
    findings=f"{__name__}.findings",
    hint=hint,
)
