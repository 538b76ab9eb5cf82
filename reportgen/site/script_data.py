"""What the table of a project's runs draws from. templates/site/types.d.ts declares the same shapes."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from pydantic_core import to_json

from reportgen.common.arrays import chunks
from reportgen.site.focus import Focus
from reportgen.site.ownership import SCRIPT_MARK
from reportgen.site.runs import KnownRun, Runs
from reportgen.statistics.intervals import t_quantile

SHARD_FOLDER = "pairs"
_RUNS_IN_A_SHARD = 250
_SHARDS_IN_THE_PAGE = 2
_MOST_DF = 100


class Shard(NamedTuple):
    """The pulls of some older runs, as a script, since a page that is opened from disk can load nothing else."""

    name: str
    content: bytes


def shards_of(runs: Runs) -> list[Shard]:
    """Give the pulls that the page does not carry. A new night leaves the full ones as they are."""
    shards = []
    for place, pulls in enumerate(list(_pulls_by_shard(runs))[:-_SHARDS_IN_THE_PAGE]):
        content = b"%b\nreportgenPulls(%d, %b);\n" % (SCRIPT_MARK, place, to_json(pulls))
        shards.append(Shard(f"{SHARD_FOLDER}/{hashlib.sha256(content).hexdigest()[:16]}.js", content))
    return shards


def describe_runs(runs: Runs, shards: Sequence[Shard]) -> dict[str, Any]:
    """Give the runs as plain data. Each of `shards` stands for its pulls; without them the older runs have none."""
    focus = runs.focus
    by_shard = list(_pulls_by_shard(runs))
    older = [shard.name for shard in shards] if shards else [None for _ in by_shard[:-_SHARDS_IN_THE_PAGE]]
    others = [series for series in focus.summary.labels if series != focus.series]
    return {
        "measures": [_describe_measure(focus, series) for series in (focus.series, *others)],
        "bestAt": focus.metric.best_at,
        "runs": [_describe_run(run, others) for run in runs.oldest_first],
        "ranking": runs.ranking,
        "testSets": len(runs.test_sets),
        "runsInAShard": _RUNS_IN_A_SHARD,
        "shards": [*older, *by_shard[-_SHARDS_IN_THE_PAGE:]],
        "student": t_quantile(np.arange(1.0, _MOST_DF + 1)).round(3).tolist(),
    }


def _pulls_by_shard(runs: Runs) -> Iterator[list[dict[str, Any] | None]]:
    for chunk in chunks(len(runs.oldest_first), _RUNS_IN_A_SHARD):
        yield [run.pulls for run in runs.oldest_first[chunk]]


def _describe_measure(focus: Focus, series: str) -> dict[str, Any]:
    is_primary = series == focus.series
    label = focus.label if is_primary else focus.summary.labels[series]
    return {
        "name": series.partition("\t")[0],
        "label": f"{label} ({focus.metric.unit})" if is_primary and focus.metric.unit else label,
        "term": focus.term if is_primary else label,
        "places": focus.places_of(series),
    }


def _describe_run(run: KnownRun, other_series: Sequence[str]) -> dict[str, Any]:
    """Only the primary figure keeps every digit."""
    others = (run.value_of(series) for series in other_series)
    return {
        "name": run.name,
        "label": run.label,
        "params": run.params,
        "figures": [run.row.value, *(value and float(f"{value:.6g}") for value in others)],
        "interval": None if run.row.low is None or run.row.high is None else [run.row.low, run.row.high],
        "testSet": run.test_set,
        "first": run.first_day,
        "last": run.last.build.day,
        "link": run.last.link,
        "isInDoubt": run.is_in_doubt,
    }
