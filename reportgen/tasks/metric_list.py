"""Every built-in metric, for `reportgen metrics` and the docs."""

from reportgen import tasks
from reportgen.common.plugins import BUILT_IN_TASKS
from reportgen.config.options import config_model
from reportgen.metrics import Metric

_EVERYTHING_ON = {"betas": [2], "cutoffs": [10], "costs": {"a": {"fp": 1, "fn": 1}}, "cost_matrix": {"a": {"b": 1}}}


def metrics_of(name: str) -> list[Metric]:
    """List a task's metrics, with one example of each family, such as `recall@fpr=0.01`."""
    task = tasks.task_named(name)
    config = config_model(tasks).model_validate({"runs": ["-"], "metrics": task.on_request} | _EVERYTHING_ON)
    return task.built_in(config)


def tasks_with_metric(metric: str) -> list[str]:
    return [name for name in BUILT_IN_TASKS if any(metric == known.name for known in metrics_of(name))]
