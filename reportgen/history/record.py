"""Making a build's history entry: first what was built, which the gates need, and then how it went."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, get_args

from reportgen.common.hiding import hide
from reportgen.common.nested import flatten
from reportgen.common.plugins import package_version
from reportgen.config.keys import DESCRIBING_KEYS, SOURCE_KEYS
from reportgen.history.entry import Acceptance, GateRecord, HistoryEntry, PastFile, PastRun, series_name
from reportgen.history.figures import Figures, Measured
from reportgen.history.folder import HistoryFolder
from reportgen.history.packed_sums import packed
from reportgen.measure.evaluation import Evaluation
from reportgen.result import GateState, Key, Result, RunInfo, Slice
from reportgen.sources.plan import BuildPlan
from reportgen.version import __version__

MOST_MESSAGES = 5
MOST_CLASSES = 100
_NOT_SETTINGS = {
    "runs",
    "truth",
    "baseline",
    "output",
    "outputs",
    "email",
    "history",
    "page",
    "title",
    "description",
    "extends",
    "test_sets",
}


def start_entry(
    plan: BuildPlan,
    evaluation: Evaluation,
    build_id: str,
    folder: HistoryFolder,
    acceptance: Acceptance,
    sets: Mapping[str, HistoryEntry],
) -> HistoryEntry:
    """Describe what was built. The entry has no numbers and no outcome yet."""
    config = plan.recorded(evaluation.lineup.config)
    test_set = evaluation.test_set
    day = plan.built.date()
    versions = {"reportgen": __version__} | package_version(plan.config.task)
    return HistoryEntry(
        built=plan.built,
        sequence=folder.next_sequence(day),
        build_id=build_id,
        title=plan.config.title,
        headline="",
        passed=False,
        test_set=test_set.fingerprint,
        rows=test_set.rows,
        report=None,
        runs=[
            _past_run(evaluation, run, config["runs"][run.entry], bool(plan.history)) for run in evaluation.every_info
        ],
        metrics=Figures({}),
        baseline=evaluation.lineup.intended_baseline,
        accepted=acceptance.everything,
        accepted_runs=list(acceptance.runs),
        overrules=list(folder.up_to(day).unread) if acceptance.everything or acceptance.runs else [],
        settings=flatten(_without(config, _NOT_SETTINGS)) | {"baseline": evaluation.baseline} | versions,
        truth=PastFile(name=test_set.input.name, sha256=test_set.input.sha256) if test_set.input else None,
        digests=test_set.digests,
        class_rows={} if test_set.classes[MOST_CLASSES:] else {info.name: info.rows for info in test_set.classes},
        sets=dict(sets),
        variants={name: metric.variant for name, metric in evaluation.definitions.items() if metric.variant},
    )


def finish_entry(
    entry: HistoryEntry,
    result: Result,
    evaluation: Evaluation,
    gated: Collection[Key],
    to_pair: Sequence[Key],
    gated_classes: list[str],
) -> HistoryEntry:
    """Add the numbers and the outcome. `to_pair` are the numbers whose sums a later build's test will need."""
    metrics = _metrics(result, gated)
    sums = _sums_to_pair(evaluation, to_pair)
    spans = _spans(evaluation, metrics)
    runs = [
        replace(run, sums=sums[run.name], spans=spans[run.name], doubted=_doubted(evaluation, run))
        for run in entry.runs
    ]
    return replace(
        entry,
        runs=runs,
        metrics=metrics,
        headline=result.verdicts[0].headline,
        passed=all(gate.passed for gate in result.gates),
        missing=result.missing,
        gates=_gate_record(result, gated_classes) if result.gates else None,
    )


def _past_run(evaluation: Evaluation, run: RunInfo, entry: Mapping[str, Any], is_stored: bool) -> PastRun:
    """Without a history only the gates read it, and they need no parameters."""
    settings = flatten(_without(entry, {*SOURCE_KEYS, *DESCRIBING_KEYS}))
    if run.input:
        settings |= {f"columns.{role}": column for role, column in run.input.columns.items()}
    if run.repeats:
        settings["trainings"] = len(run.trainings)
    home = evaluation.home_of(run.name)
    return PastRun(
        name=run.name,
        sha256=run.input.sha256 if run.input else None,
        params=hide(run.params) if is_stored else {},
        file=run.input.name if run.input else None,
        settings=settings,
        test_set=None if home is evaluation else home.test_set.fingerprint,
    )


def _metrics(result: Result, gated: Collection[Key]) -> Figures:
    """Keep the featured classes' metrics, the primary metric in every slice, and whatever a gate watches."""
    gated_series = set(map(series_name, gated))
    featured = {None, *result.featured}
    places = {run.name: place for place, run in enumerate(result.runs)}
    metrics: dict[str, list[Measured]] = defaultdict(lambda: [(None, None, None)] * len(places))
    for row in result.metrics:
        usual = row.positive in featured and (row.slice is None or row.metric == result.primary_metric)
        if usual or series_name(row.key) in gated_series:
            low, high = (None if end is None else float(f"{end:.6g}") for end in (row.low, row.high))
            metrics[series_name(row.key)][places[row.run]] = (row.value, low, high)
    return Figures(metrics)


def _doubted(evaluation: Evaluation, run: PastRun) -> list[str]:
    home = evaluation.home_of(run.name)
    return [metric for metric in home.definitions if home.doubts.reason(Key(run.name, metric))]


def _spans(evaluation: Evaluation, kept: Collection[str]) -> dict[str, dict[str, tuple[float | None, float | None]]]:
    """Give how far each kept number is in doubt, by run and then by series."""
    spans: dict[str, dict[str, tuple[float | None, float | None]]] = defaultdict(dict)
    for key, span in evaluation.doubts.spans.items():
        if series_name(key) in kept:
            lowest, highest = (end if math.isfinite(end) else None for end in span)
            spans[key.run][series_name(key)] = (lowest, highest)
    for row in evaluation.metrics if evaluation.doubts.of_slices else ():
        if row.slice in evaluation.doubts.of_slices and series_name(row.key) in kept:
            spans[row.run][series_name(row.key)] = (None, None)
    return spans


def _sums_to_pair(evaluation: Evaluation, keys: Sequence[Key]) -> dict[str, dict[str, str]]:
    """Pack the sums that a later paired test will need, by run and then by slice."""
    wanted: dict[tuple[str, Slice | None], set[str]] = defaultdict(set)
    needed: dict[str, set[str]] = {}
    for key in keys:
        if key.run not in evaluation.tallies:
            continue
        if not needed.get(key.metric, {""}) <= evaluation.tallies[key.run].whole.sums.keys():
            needed[key.metric] = evaluation.as_one_set().single(key).needed_sums()
        wanted[key.run, key.slice] |= needed[key.metric]
    sums: dict[str, dict[str, str]] = defaultdict(dict)
    for (run, part), names in wanted.items():
        sums[run][str(part or "")] = packed(evaluation.tallies[run].of_slice(part), names)
    return sums


def _gate_record(result: Result, classes: list[str]) -> GateRecord:
    worst_first = sorted(result.gates, key=lambda gate: get_args(GateState).index(gate.state))
    return GateRecord(
        counts=dict(Counter(gate.state for gate in result.gates)),
        messages=[gate.message for gate in worst_first if gate.state != "passed"][:MOST_MESSAGES],
        classes=classes,
    )


def _without(keys: Mapping[str, Any], unwanted: set[str]) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if key not in unwanted}
