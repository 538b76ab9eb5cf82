"""Swings that last for many periods, or too few periods to know whether they do. Either can pass for a real change."""

from collections.abc import Iterator

import numpy as np

from reportgen.common.wording import counted
from reportgen.measure.evaluation import SetEvaluation
from reportgen.measure.over_time import OverTime
from reportgen.result import Finding
from reportgen.statistics.swings import Swing

_HIGH_CARRY = 0.35
_ENOUGH_PERIODS = 28


def find(evaluation: SetEvaluation) -> Iterator[Finding]:
    timeline = evaluation.timeline
    if evaluation.over_time is None or timeline is None or not evaluation.lineup.config.statistics:
        return
    every = timeline.every
    swings = list(_watched(evaluation, evaluation.over_time))
    periods = min((int(np.count_nonzero(~np.isnan(swing.values))) for swing in swings), default=_ENOUGH_PERIODS)
    has_a_leader = any(len(each.order) > 1 and not each.contenders for each in evaluation.standings)
    if 2 * periods >= _ENOUGH_PERIODS and any(swing.carry.item() > _HIGH_CARRY for swing in swings):
        message = (
            f"The figures drift: a good or a bad {every} tends to be followed by more of the same. That is allowed for, "
            "but a long swing can still pass for a lasting lead or fall. Look at the trend before you act."
        )
        yield Finding(level="warning", code="long-swings", message=message)
    elif periods < _ENOUGH_PERIODS and (has_a_leader or timeline.falls):
        message = (
            f"With {counted(periods, f'complete {every}')}, it is not yet known how long a swing lasts here, and a long "
            "one could pass for a lasting lead or fall."
        )
        yield Finding(level="warning", code="few-periods", message=message)


def _watched(evaluation: SetEvaluation, over_time: OverTime) -> Iterator[Swing]:
    """Yield the swings of the leader's lead, and of each ranked run on the primary and the gated metrics."""
    positives = evaluation.featured[:1]
    gated = [gate.metric for gate in evaluation.lineup.config.gates if gate.only_if_clear]
    for metric in over_time.definitions.keys() & {evaluation.primary, *gated}:
        order = evaluation.lookup.ranked(evaluation.runs, metric, evaluation.positive)
        for run in order:
            yield over_time.course(evaluation.lookup.key(run, metric, evaluation.positive)).swing
        if len(order) > 1 and over_time.leads:
            yield over_time.leads.swing(
                over_time.definitions[metric], [(order[0], order[1], None)], positives, np.zeros(1)
            )
