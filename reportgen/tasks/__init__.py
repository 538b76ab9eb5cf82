"""The tasks. Each is a folder that declares its options, columns, sums, metrics, analyses and findings."""

from collections.abc import Collection
from pkgutil import resolve_name
from typing import Any

from reportgen.config import Config, Options, Problems
from reportgen.result.rows import LOGGED
from reportgen.tasks.base import Task
from reportgen.tasks.own.metrics import own_metrics
from reportgen.wording import did_you_mean, quoted

TASKS = {
    "classification": "reportgen.tasks.classification.task:Classification",
    "regression": "reportgen.tasks.regression.task:Regression",
    "ranking": "reportgen.tasks.ranking.task:Ranking",
    "multilabel": "reportgen.tasks.multilabel.task:Multilabel",
    "scores": "reportgen.tasks.scores.task:Scores",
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
    metrics = {metric.name: metric for metric in task.built_in(config)}
    _check_names(config, metrics, problems)
    metrics |= {own.entry.name: own.metric() for own in own_metrics(config, task.layout.answer_kind, problems)}
    known = {*metrics, *(entry.name for entry in config.own_metrics)}
    for place, name in config.named_metrics():
        if name not in known and not name.startswith(LOGGED):  # those are checked once the logs are read
            fix = task.hint(name) or did_you_mean(
                name, [*metrics, *task.on_request], "`reportgen metrics`", strict=True
            )
            fix += (
                f" If it is logged, write {LOGGED}{name}."
                if any(run.logged or run.mlflow for run in config.runs)
                else ""
            )
            problems.add(place, f"there is no metric {quoted(name)} for this config. {fix}")
    if config.primary_metric in metrics and not metrics[config.primary_metric].better:
        what = "a raw count" if metrics[config.primary_metric].is_count else "a metric with no better side"
        problems.add(("primary_metric",), f"{what} cannot rank runs. Choose one such as recall.")
    for index, gate in enumerate(config.gates):
        if (metric := metrics.get(gate.metric)) and gate.positive is not None and not metric.per_class:
            problems.add(("gates", index, "positive"), f"{gate.metric} is the same for every class. Remove `positive`.")
        if gate.metric.startswith(LOGGED) and (config.slices_of(gate) or gate.positive is not None):
            problems.add(
                ("gates", index), "a logged number has no slices and no classes. Remove `slice` and `positive`."
            )
        if metric and gate.max_drop is not None and not metric.better:
            problems.add(
                ("gates", index),
                f"{'the count ' * metric.is_count}{gate.metric} has no worse side. Use `min` or `max`.",
            )
        if metric and gate.max_gap is not None and metric.is_count:
            problems.add(
                ("gates", index), f"the count {gate.metric} grows with a group's size. Choose a rate, such as fpr."
            )
    for index, section in enumerate(config.page.sections or []):
        if section not in task.sections:
            fix = did_you_mean(section, task.sections)
            problems.add(("page", "sections", index), f"there is no section {quoted(section)}. {fix}")


def _check_names(config: Config, built_in: Collection[str], problems: Problems) -> None:
    names = [entry.name for entry in config.metrics]
    for index, entry in enumerate(config.metrics):
        if entry.name in names[:index]:
            problems.add(("metrics", index), f"the metric {quoted(entry.name)} stands twice. Remove or rename one.")
        elif entry.is_own and (entry.name in built_in or entry.name.startswith(LOGGED)):
            problems.add(("metrics", index), f"{quoted(entry.name)} is the name of one of ours. Choose another.")
        elif entry.name in built_in and len(entry.given()) > 1:
            problems.add(("metrics", index), f"{quoted(entry.name)} is built in, and takes no other keys. Remove them.")
