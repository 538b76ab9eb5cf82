"""The tasks. Each is a folder that supplies its reading, tally, metrics, findings and page sections."""

from importlib import import_module
from typing import get_args

from reportgen.config import Config, Problems
from reportgen.config.document import Key
from reportgen.config.model import Keys
from reportgen.tasks.base import Study, Task
from reportgen.wording import did_you_mean, quoted

__all__ = ["NAMES", "Study", "Task", "check", "task_named"]

NAMES: tuple[str, ...] = get_args(Config.model_fields["task"].annotation)

# The keys that only some tasks use. A task lists the ones it does, and the rest are refused.
_OPTIONAL = {
    *("score_class", "class_order", "labels", "positive", "betas", "cutoffs", "costs", "targets", "examples"),
    *("threshold", "thresholds", "prediction", "score", "scores", "weight", "group", "query"),
}


def task_named(name: str) -> Task:
    task: Task = import_module(f"reportgen.tasks.{name}").TASK
    return task


def check(config: Config, problems: Problems) -> None:
    """What is wrong with a config for its task: keys it has no use for, and unknown metrics and sections."""
    task = task_named(config.task)
    holders: list[tuple[Key, Keys]] = [((), config), (("columns",), config.columns)]
    for index, run in enumerate(config.runs):
        holders += [(("runs", index), run), (("runs", index, "columns"), run.columns)]
    for place, holder in holders:
        for key in sorted(holder.model_fields_set & _OPTIONAL - task.keys):
            problems.add((*place, key), f"`{key}` does nothing for the task {config.task}. Remove it, or set `task`.")
    metrics = {metric.name: metric for metric in task.metrics(config)}
    wanted: list[tuple[Key, str | None]] = [(("primary_metric",), config.primary_metric)]
    wanted += [(("gates", index, "metric"), gate.metric) for index, gate in enumerate(config.gates)]
    wanted += [(("page", "metrics", index), name) for index, name in enumerate(config.page.metrics or [])]
    for place, name in wanted:
        if name is not None and name not in metrics:
            fix = task.hint(name) or did_you_mean(name, metrics)
            problems.add(place, f"there is no metric {quoted(name)} for this config. {fix}")
    if config.primary_metric in metrics and not metrics[config.primary_metric].better:
        problems.add(("primary_metric",), "a raw count cannot rank runs. Choose a rate, such as recall.")
    for index, gate in enumerate(config.gates):
        if (metric := metrics.get(gate.metric)) and gate.positive is not None and not metric.per_class:
            problems.add(("gates", index, "positive"), f"{gate.metric} is the same for every class. Remove `positive`.")
        if metric and gate.max_drop is not None and not metric.better:
            problems.add(("gates", index), f"the count {gate.metric} has no worse side. Use `min` or `max`.")
    for index, section in enumerate(config.page.sections or []):
        if section not in task.sections:
            fix = did_you_mean(section, task.sections)
            problems.add(("page", "sections", index), f"there is no section {quoted(section)}. {fix}")
