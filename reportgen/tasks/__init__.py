"""The tasks. Each is a folder that declares its options, columns, sums, metrics, analyses and findings."""

from collections.abc import Collection
from pkgutil import resolve_name
from typing import Any

from reportgen.config import Config, Options, Problems
from reportgen.result.rows import LOGGED
from reportgen.tasks.base import Task
from reportgen.wording import did_you_mean, quoted

TASKS = {
    "classification": "reportgen.tasks.classification.task:Classification",
    "regression": "reportgen.tasks.regression.task:Regression",
    "ranking": "reportgen.tasks.ranking.task:Ranking",
    "multilabel": "reportgen.tasks.multilabel.task:Multilabel",
}
"""Where each is declared. A build imports only its own."""


def names() -> Collection[str]:
    return TASKS


def task_named(name: str) -> type[Task[Any, Any]]:
    task: type[Task[Any, Any]] = resolve_name(TASKS[name])
    return task


def options(name: str) -> Options:
    return task_named(name).options


def check(config: Config, problems: Problems) -> None:
    """What is wrong with a config for its task: unknown metrics and sections, and gates that cannot hold."""
    task = task_named(config.task)
    metrics = {metric.name: metric for metric in task.metrics_for(config)}
    for place, name in config.named_metrics():
        if name not in metrics and not name.startswith(LOGGED):  # those are checked once the logs are read
            fix = task.hint(name) or did_you_mean(name, metrics, "docs/metrics.md", strict=True)
            problems.add(place, f"there is no metric {quoted(name)} for this config. {fix}")
    if config.primary_metric in metrics and not metrics[config.primary_metric].better:
        problems.add(("primary_metric",), "a raw count cannot rank runs. Choose a rate, such as recall.")
    for index, gate in enumerate(config.gates):
        if (metric := metrics.get(gate.metric)) and gate.positive is not None and not metric.per_class:
            problems.add(("gates", index, "positive"), f"{gate.metric} is the same for every class. Remove `positive`.")
        if gate.metric.startswith(LOGGED) and (gate.slice or gate.positive is not None):
            problems.add(
                ("gates", index), "a logged number has no slices and no classes. Remove `slice` and `positive`."
            )
        if metric and gate.max_drop is not None and not metric.better:
            problems.add(("gates", index), f"the count {gate.metric} has no worse side. Use `min` or `max`.")
    for index, section in enumerate(config.page.sections or []):
        if section not in task.sections:
            fix = did_you_mean(section, task.sections)
            problems.add(("page", "sections", index), f"there is no section {quoted(section)}. {fix}")
