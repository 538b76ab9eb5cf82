"""What is kept of a run so that it can be tested against any other on the same rows, after the files of both are gone.

Subtract two runs' pulls and add up the squares: that is the variance that the rows give their difference. It is a little
rougher than a build's own test, so templates/site/paired-test.js gives a verdict only with room to spare.
"""

import base64
import hashlib
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reportgen.common.arrays import Array
from reportgen.metrics import Metric
from reportgen.result.rows import Record, omit_if_empty
from reportgen.statistics import jackknife
from reportgen.statistics.contrast import toward_better
from reportgen.statistics.intervals import Estimate
from reportgen.statistics.over_sets import MeanEstimate
from reportgen.statistics.repeats import RepeatedEstimate
from reportgen.statistics.scope import Scope
from reportgen.tally import FEW_UNITS

_MOST_PULLS = 256
_LARGEST_STEP = np.iinfo(np.int16).max


class Training(NamedTuple):
    """What a run's repeats add to the variance of a difference."""

    deviations: list[float]
    """Each repeat's, toward better, scaled so that their squares add up to the variance of the mean."""
    match: str
    """Equal for runs whose repeats belong together, and empty unless repeats are matched."""
    unshared: float | None
    """The part of the rows' variance that the deviations hold already. It is not known of a mean over test sets."""


class Pulls(Record):
    dealing: str
    """Equal for the runs of one test set whose pulls can be subtracted."""
    steps: str
    """The pulls toward better, as little-endian 16-bit multiples of `step`, in base64."""
    step: float
    df: int
    """The most degrees of freedom that they can give."""
    overlaps: bool = False
    """Whether they are by group and again by period, so that their squares count some of the variance twice."""
    training: Training | None = None

    _serialize = omit_if_empty("overlaps", "training")


class _Spread(NamedTuple):
    pulls: Array
    df: int
    overlaps: bool = False


def pulls_of_runs(scope: Scope, metric: Metric, positive: str | None) -> Iterator[tuple[str, Pulls]]:
    """Yield each run's pulls on one metric, unless only a build could test that run."""
    if not scope.runs or not scope.test_set.paired or scope.over_periods or not scope.intervals:
        return
    scope = replace(scope, positives=[] if positive is None else [positive], classical=(), kept=None)
    weights = scope.bucket_weights()
    for place, run in enumerate(scope.runs):
        found = scope.estimate(metric, scope.sample(run), place)
        spread = _spread(found, weights)
        if spread is None or not np.isfinite([*spread.pulls, found.value.item()]).all():
            continue
        side = toward_better(metric, found.value).item()
        pulls = side * spread.pulls
        step = float(np.abs(pulls).max()) / _LARGEST_STEP or 1.0
        dealing = weights.astype("<f4").tobytes() + repr((_splits(found), found.grid.shape)).encode()
        yield (
            run,
            Pulls(
                dealing=_digest(dealing),
                steps=base64.b64encode(np.round(pulls / step).astype("<i2").tobytes()).decode(),
                step=step,
                df=spread.df,
                overlaps=spread.overlaps,
                training=_training(scope, found, side),
            ),
        )


def _spread(found: Estimate, weights: Array) -> _Spread | None:
    if isinstance(found, MeanEstimate) and any(of_set.grid.size or _splits(of_set) for of_set in found.sets):
        return None
    if isinstance(found, RepeatedEstimate) and found.splits:
        return _by_fold(found)
    if found.grid.size:
        return _by_group_and_period(found)
    pulls = found.influence[0, weights > 0, 0]
    if len(pulls) < FEW_UNITS:
        return None
    merged = np.bincount(np.arange(len(pulls)) % _MOST_PULLS, pulls)
    return _Spread(merged, len(merged) - 1)


def _by_fold(found: RepeatedEstimate) -> _Spread | None:
    """Scale the folds' deviations so that their squares add up to the variance of Nadeau and Bengio."""
    trainings = found.trainings
    if trainings.fold_values is None or np.any(trainings.pooled):
        return None
    values = trainings.fold_values.ravel()
    df = len(values) - 1
    return _Spread((values - values.mean()) * np.sqrt(trainings.share_of_fold_variance / df), df)


def _by_group_and_period(found: Estimate) -> _Spread | None:
    counts = jackknife.ways_that_count(found.grid)
    ways = [
        way.without_one[0, way.weight.ravel() > 0, 0]
        for way, is_a_sample in zip(jackknife.pulls_by_way(found.influence, found.grid), counts, strict=True)
        if is_a_sample.item()
    ]
    fewest = min(map(len, ways), default=0)
    if fewest < jackknife.FEW_PERIODS:
        return None
    scaled = [pulls * np.sqrt(1 - 1 / len(pulls)) for pulls in ways]
    return _Spread(np.concatenate(scaled), fewest - 1, overlaps=len(ways) > 1)


def _training(scope: Scope, found: Estimate, side: float) -> Training | None:
    deviations = scope.deviations(found)
    if len(deviations) < 2:
        return None
    unshared = None
    if isinstance(found, RepeatedEstimate):
        unshared = float((found.trainings.within - found.luck.by_rows).item()) / (len(deviations) - 1)
    return Training(
        deviations=[side * float(gap.item()) for gap in deviations.values()],
        match=_digest(repr(list(deviations)).encode()) if scope.matched else "",
        unshared=unshared if unshared is not None and math.isfinite(unshared) else None,
    )


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:8]


def _splits(found: Estimate) -> tuple[str, ...]:
    return found.splits if isinstance(found, RepeatedEstimate) else ()
