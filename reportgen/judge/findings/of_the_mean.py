"""Checks on the mean over several test sets."""

from collections.abc import Iterator
from statistics import fmean

import numpy as np

from reportgen.common.wording import listed, percent
from reportgen.measure.evaluation import MeanEvaluation
from reportgen.result import Finding

_OTHER_SCALE = 10
"""One set's figures are on another scale if they are this many times another's."""
_POINTS_AMONG_SHARES = 3
"""The same, where some set's figures are shares."""


def find(mean: MeanEvaluation) -> Iterator[Finding]:
    yield from _no_common_class(mean)
    yield from _other_gated_classes(mean)
    yield from _other_scales(mean)


def _no_common_class(mean: MeanEvaluation) -> Iterator[Finding]:
    if not mean.positives and any(of_set.lookup.info[of_set.primary].per_class for of_set in mean.sets.values()):
        message = (
            f"No positive class is in every test set, so {mean.lookup.label(mean.primary)} ranks the runs "
            "overall. If the sets only spell their classes differently, rename them with `labels`."
        )
        yield Finding(level="warning", code="no-common-class", message=message)


def _other_gated_classes(mean: MeanEvaluation) -> Iterator[Finding]:
    set_by_classes = {
        tuple(of_set.gated.implied): name for name, of_set in mean.sets.items() if not of_set.gated.count_alike
    }
    open_gates = [gate for gate in mean.lineup.config.gates if gate.positive is None and gate.test_set is None]
    needs_a_class = any(
        of_set.lookup.info[gate.metric].per_class for gate in open_gates for of_set in mean.sets.values()
    )
    if len(set_by_classes) > 1 and needs_a_class:
        choices = [
            f"{listed(f'“{name}”' for name in classes)} on “{test_set}”" for classes, test_set in set_by_classes.items()
        ]
        message = (
            f"A gate names no class, so it judges {listed(choices, 3)}. Name the one that matters with `positive`."
        )
        yield Finding(level="warning", code="gate-needs-class", message=message)


def _other_scales(mean: MeanEvaluation) -> Iterator[Finding]:
    """Warn if a few sets decide the mean, as they can in the truth's own units, unless the user has weighted them."""
    is_bounded = [np.isfinite(of_set.definitions[mean.primary].bounds).all() for of_set in mean.sets.values()]
    if all(is_bounded) or len(set(mean.weights)) > 1 or not mean.lookup.ranked(mean.runs, mean.primary, mean.positive):
        return
    sizes = {
        name: fmean([abs(value or 0.0) for value in of_set.values(mean.runs, mean.primary, mean.positive)])
        for name, of_set in mean.sets.items()
    }
    limit = (_POINTS_AMONG_SHARES if any(is_bounded) else _OTHER_SCALE) * min(sizes.values())
    if large := [name for name, size in sizes.items() if size > limit]:
        share = percent(sum(sizes[name] for name in large) / sum(sizes.values()))
        names = listed((f"“{name}”" for name in large), 3)
        message = (
            f"The test sets are on different scales: {share} of the average "
            f"{mean.lookup.label(mean.primary, mean.positive)} comes from {names}. "
            "Give the sets a `weight` each, or rank by a metric without units."
        )
        yield Finding(level="warning", code="sets-on-other-scales", message=message)
