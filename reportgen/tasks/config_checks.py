"""What only a config's task can know to be wrong with it: unknown metrics and sections, and gates that cannot hold."""

from collections.abc import Collection, Iterator, Mapping

from reportgen.common.suggestions import did_you_mean
from reportgen.common.wording import quoted
from reportgen.config import Config, Gate, KeyPath, Problems
from reportgen.metrics import Metric
from reportgen.metrics.own.metrics import own_metrics
from reportgen.result.rows import LOGGED
from reportgen.tasks.metric_list import tasks_with_metric
from reportgen.tasks.registry import TaskType, task_named

_Problem = tuple[KeyPath, str]


def check(config: Config, problems: Problems) -> None:
    task = task_named(config.task)
    metrics = {metric.name: metric for metric in task.built_in(config)}
    for key, message in _clashing_names(config, metrics):
        problems.add(key, message)
    metrics |= {users.entry.name: users.metric() for users in own_metrics(config, task.layout.answer_kind, problems)}
    found = [*_unknown_metrics(config, task, metrics), *_unfit_primary(config, metrics)]
    if config.time and not task.layout.follows_time:
        found.append((("time",), f"the task {config.task} cannot be followed over time. Remove `time`."))
    for index, gate in enumerate(config.gates):
        found += _unfit_gate(config, ("gates", index), gate, metrics.get(gate.metric))
        found += _mistaken_limits(task, ("gates", index), gate)
    for key, message in [*found, *_unknown_sections(config, task)]:
        problems.add(key, message)


def _clashing_names(config: Config, built_in: Collection[str]) -> Iterator[_Problem]:
    names = [entry.name for entry in config.metrics]
    for index, entry in enumerate(config.metrics):
        if entry.name in names[:index]:
            yield ("metrics", index), f"the metric {quoted(entry.name)} stands twice. Remove or rename one."
        elif entry.is_own and (entry.name in built_in or entry.name.startswith(LOGGED)):
            yield ("metrics", index), f"{quoted(entry.name)} is the name of one of ours. Choose another."
        elif entry.name in built_in and len(entry.given()) > 1:
            yield ("metrics", index), f"{quoted(entry.name)} is built in, and takes no other keys. Remove them."


def _unknown_metrics(config: Config, task: TaskType, metrics: Mapping[str, Metric]) -> Iterator[_Problem]:
    """Logged numbers are checked later, once the logs have been read."""
    known = {*metrics, *(entry.name for entry in config.own_metrics)}
    for key, name in config.named_metrics():
        if name in known or name.startswith(LOGGED):
            continue
        fix = task.hint(name) or did_you_mean(name, [*metrics, *task.on_request], "`reportgen metrics`", strict=True)
        if "task" not in config.given() and (others := tasks_with_metric(name)) and config.task not in others:
            fix = f"The task {others[0]} has it: set `task: {others[0]}`."
        if any(run.logged or run.source_key in ("folders", "table", "optuna", "mlflow") for run in config.runs):
            fix += f" If it is logged, write {LOGGED}{name}."
        yield key, f"there is no metric {quoted(name)} for this config. {fix}"


def _unfit_primary(config: Config, metrics: Mapping[str, Metric]) -> Iterator[_Problem]:
    primary = metrics.get(config.primary_metric or "")
    if primary and not primary.better:
        what = "a raw count" if primary.is_count else "a metric with no better side"
        yield ("primary_metric",), f"{what} cannot rank runs. Choose one such as recall."


def _unfit_gate(config: Config, key: KeyPath, gate: Gate, metric: Metric | None) -> Iterator[_Problem]:
    if gate.metric.startswith(LOGGED) and (config.slices_of(gate) or gate.positive is not None):
        yield key, "a logged number has no slices and no classes. Remove `slice` and `positive`."
    if gate.is_against_earlier and (gate.metric.startswith(LOGGED) or (metric and metric.is_total)):
        why = "a logged number has no periods" if metric is None else f"the total {gate.metric} grows with the traffic"
        yield key, f"{why}. For `against: earlier`, choose a metric that is a mean or a rate."
    if metric is None:
        return
    if gate.positive is not None and not metric.per_class:
        yield (*key, "positive"), f"{gate.metric} is the same for every class. Remove `positive`."
    if gate.max_drop is not None and not metric.better:
        subject = f"the count {gate.metric}" if metric.is_count else gate.metric
        yield key, f"{subject} has no worse side. Use `min` or `max`."
    if gate.max_gap is not None and (metric.is_count or metric.is_total):
        noun = "count" if metric.is_count else "total"
        yield key, f"the {noun} {gate.metric} grows with a group's size. Choose a rate, such as fpr."


def _mistaken_limits(task: TaskType, key: KeyPath, gate: Gate) -> Iterator[_Problem]:
    for name, limit in {"min": gate.min, "max": gate.max, "max_drop": gate.max_drop, "max_gap": gate.max_gap}.items():
        if limit is not None and (message := task.mistaken_limit(gate.metric, name, limit)):
            yield (*key, name), message


def _unknown_sections(config: Config, task: TaskType) -> Iterator[_Problem]:
    known = task.all_sections()
    for index, section in enumerate(config.page.sections or []):
        if section not in known:
            yield ("page", "sections", index), f"there is no section {quoted(section)}. {did_you_mean(section, known)}"
