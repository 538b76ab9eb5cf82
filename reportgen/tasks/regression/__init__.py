"""Regression: a number predicted for each row."""

from reportgen.tasks.base import Task
from reportgen.tasks.regression.cases import in_cases
from reportgen.tasks.regression.metrics import METRICS
from reportgen.tasks.regression.study import study

TASK = Task(
    keys=frozenset({"prediction", "weight", "group"}),
    sections=("leaderboard", "errors", "slices", "history", "guide", "provenance"),
    metrics=lambda _: METRICS,
    study=study,
    in_cases=in_cases,
    skill=("rmse",),
    findings=f"{__name__}.findings",
)
