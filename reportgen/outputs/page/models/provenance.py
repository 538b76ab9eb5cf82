"""Where the figures came from: parameters, files, methods and the config."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import yaml
from jinja2.utils import htmlsafe_json_dumps

from reportgen.common.hiding import HIDDEN
from reportgen.common.wording import counted, listed
from reportgen.outputs.findings import merge_findings
from reportgen.outputs.page.view import View
from reportgen.outputs.run_facts import describe_facts
from reportgen.result import (
    Comparison,
    MetricValue,
    Result,
    RunInfo,
)
from reportgen.result.long_table import LongTable

_MOST_LISTED = 200
_SHARED = {
    "over-sets": "The test sets’ own variances, added up",
    "over-periods": "Student’s test over the periods, allowing for swings that carry over, and for nightly reading",
    "repeats": "Obuchowski and Rockette’s variance, over rows and repeats",
    "folds": "Nadeau and Bengio’s variance, over the folds",
    "pooled-folds": "The jackknife on the pooled folds, with Nadeau and Bengio’s correction",
}
_INTERVALS = _SHARED | {
    "student": "Student’s interval, over the trainings",
    "wilson": "Wilson’s interval",
    "delong": "DeLong’s variance",
    "jackknife-wilson": "Wilson’s interval, at the jackknife’s variance",
    "jackknife-log": "Student’s interval on the logarithm, at the jackknife’s variance",
    "jackknife": "Student’s interval, at the jackknife’s variance",
}
_TESTS = _SHARED | {
    "welch": "Welch’s test, over the repeats",
    "mcnemar": "McNemar’s exact test",
    "delong": "DeLong’s test",
    "jackknife": "Student’s test on the jackknife",
    "sign-flip": "A sign-flip test, where a few buckets carry the variance",
    "square-and-add": "The two intervals, squared and added",
}


class Section(NamedTuple):
    runs: list[RunInfo]
    """Those whose parameters and notes are listed; none if no run has any."""
    facts: dict[str, str]
    params: dict[str, list[tuple[str, bool]]]
    """By run: each parameter in words, and whether the runs differ in it. Those that differ come first."""
    params_differ: bool
    hides_params: bool
    notes: list[str]
    config: str
    versions: str


def describe(view: View) -> Section:
    result = view.result
    leading = {line.run for line in view.board.abridged(_MOST_LISTED)}
    listed_runs = [run for run in result.runs if run.name in leading or len(result.runs) <= _MOST_LISTED]
    names = dict.fromkeys(name for run in listed_runs for name in run.params)
    differs = {name: _differs(name, result.runs) for name in names}
    facts = {run.name: describe_facts(run) for run in listed_runs}
    has_settings = bool(names) or any(run.notes or facts[run.name] for run in listed_runs)
    order = sorted(names, key=lambda name: not differs[name])
    config = {key: value for key, value in result.config.items() if key != "email"}
    return Section(
        runs=listed_runs if has_settings else [],
        facts=facts,
        params={
            run.name: [(_write_param(name, run.params[name]), differs[name]) for name in order if name in run.params]
            for run in listed_runs
        },
        params_differ=any(differs.values()),
        hides_params=any(HIDDEN.removesuffix(")") in json.dumps(run.params) for run in listed_runs),
        notes=[finding.message for finding in merge_findings(result.findings) if finding.level == "note"],
        config=yaml.safe_dump(config, sort_keys=False, allow_unicode=True, default_flow_style=None, width=90),
        versions=", ".join(f"{name} {version}" for name, version in result.versions.items()),
    )


def remark_on(run: RunInfo, unit: str) -> Iterator[str]:
    """Yield what else there is to say of a run's file."""
    if run.side_files:
        yield f"{'Beside it' if run.input else 'Read from'}: {listed((file.name for file in run.side_files), 6)}."
    if len(run.repeats) > 1:
        yield f"{counted(len(run.repeats), 'repeat')}: {listed((str(repeat.label) for repeat in run.repeats), 20)}."
    if run.input and run.rows != run.input.rows:
        yield f"Judged on {counted(run.rows, unit)}."


def list_methods(result: Result) -> dict[str, list[tuple[str, str]]]:
    """Give, for intervals and for tests, each method that was used and the metrics that it served."""

    def list_used(table: LongTable[Any], titles: dict[str, str]) -> list[tuple[str, str]]:
        pairs = table.of_set(None).frame.select("method", "metric").drop_nulls().unique(maintain_order=True).rows()
        served = {name: [result.lookup.label(metric) for method, metric in pairs if method == name] for name in titles}
        return [(titles[name], listed(labels, 5)) for name, labels in served.items() if labels]

    return {
        "Intervals": list_used(LongTable.of(MetricValue, result.metrics), _INTERVALS),
        "Tests": list_used(LongTable.of(Comparison, result.comparisons), _TESTS),
    }


def _differs(name: str, runs: Sequence[RunInfo]) -> bool:
    first = json.dumps(runs[0].params.get(name))
    return any(json.dumps(run.params.get(name)) != first for run in runs)


def _write_param(name: str, value: Any) -> str:
    if isinstance(value, str):
        return f"{name} = {value}"
    as_json = str(htmlsafe_json_dumps(value, sort_keys=True)).replace("\\u0027", "'")
    return f"{name} = {as_json}"
