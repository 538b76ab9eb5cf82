"""The runs over earlier builds, and what has changed since."""

from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

from reportgen.outputs.page.models import history_title
from reportgen.outputs.page.models.charts import Chart
from reportgen.outputs.page.view import View
from reportgen.result import Change


class Changes(NamedTuple):
    day: date
    shared: Sequence[str]
    by_run: list[tuple[str | None, list[Change]]]


class Section(NamedTuple):
    chart: Chart
    logged_charts: list[Chart]
    since_references: list[Changes]
    since_last: Changes


def describe(view: View) -> Section | None:
    history = view.result.history
    if history is None or len(history.dates) < 2:
        return None
    lookup = view.result.lookup
    scope = lookup.scope(history.metric, view.positive)

    def points_of(metric: str, breaks: Sequence[bool]) -> dict[str, Any]:
        return {"dates": list(map(str, history.dates)), "breaks": breaks, "passed": history.passed, "metric": metric}

    def group(day: date, shared: Sequence[str], changes: Sequence[Change]) -> Changes:
        by_run: dict[str | None, list[Change]] = {}
        for change in changes:
            if change.positive in (None, scope):
                by_run.setdefault(change.run, []).append(change)
        return Changes(day, shared, list(by_run.items()))

    note = f"Each build’s {lookup.label(history.metric, view.positive)}, with its 95% interval."
    if any(history.new_test_set):
        note += " A dashed line marks a new test set: a step there may come from the data."
    if not all(history.passed):
        note += " A cross marks a build that failed."
    subject = f"Each build’s {lookup.label(history.metric, view.positive)}"
    shared = history.shared_changes
    if not shared and history.new_test_set[-1]:
        shared = ["The test set is different."]
    return Section(
        chart=Chart(
            "history",
            history_title.title(view, history),
            note,
            points_of(history.metric, history.new_test_set),
            subject,
        ),
        logged_charts=[
            Chart("history", f"Each build’s {lookup.label(metric)}", "As the runs logged it.", points_of(metric, []))
            for metric in history.logged
        ],
        since_references=[group(since.day, since.shared_changes, since.changes) for since in history.references],
        since_last=group(history.dates[-2], shared, history.changes),
    )
