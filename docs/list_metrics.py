"""Writes reference/metrics.md from the metrics' own declarations: `python docs/list_metrics.py`."""

from pathlib import Path

from reportgen import tasks
from reportgen.tasks.metric_list import metrics_of

INTRO = """# Metrics

Definitions are scikit-learn's, and for ranking trec_eval's, with these exceptions.
[Text](../tasks/text.md), [forecasts](../tasks/forecasts.md)
and [entities](../tasks/entities.md) follow their own fields' tools.

- A value that cannot be computed is `null` with a reason, never 0 or 1: precision with nothing predicted, MCC of a
  constant run, ROC AUC with one class, average precision with no positives, `mape` with a truth of 0.
- F1 is 2TP / (2TP + FP + FN), so a run that finds nothing scores 0.
- Macro averages run over the truth's classes, the same for every run, and count an undefined precision as 0.
- `log_loss`, `brier` and `ece` need probabilities: scores within 0.001 of the range 0 to 1.

A metric "per class" has a value for each positive class, shown here as *spam*. `betas` adds metrics such as `f2`,
`costs` adds `cost`, `cost_matrix` adds `matrix_cost`, and `cutoffs` sets the numbers after `@` in ranking. A metric marked
† is [measured on request](own-metrics.md#built-in-on-request), with any number in its name. `list_metrics.py` writes this page.
"""
SHARED = {
    "multilabel": "Classification's metrics per class and their averages, with a label as the class, and:",
    "forecast": "Regression's metrics, of the point forecast, and:",
}


def page():
    lines = [INTRO]
    seen = set()
    for task in tasks.names():
        metrics = metrics_of(task)
        lines.append(f"## {task.capitalize()}\n")
        if task in SHARED:
            lines.append(f"{SHARED[task]}\n")
        lines += ["| Name | Per class | Better | Meaning |", "|---|---|---|---|"]
        for metric in (metric for metric in metrics if task not in SHARED or metric.name not in seen):
            name = f"`{metric.name}`{' †' * (metric.name in tasks.task_named(task).on_request)}"
            meaning = metric.meaning.format(positive="*PER*" if task == "spans" else "*spam*")
            lines.append(f"| {name} | {'yes' if metric.per_class else ''} | {metric.better_side or '–'} | {meaning} |")
        lines.append("")
        seen |= {metric.name for metric in metrics}
    return "\n".join(lines)


if __name__ == "__main__":
    (Path(__file__).parent / "reference/metrics.md").write_text(page(), "utf-8")
