"""The title of the history's chart: the worst news that its numbers hold, and else the best."""

from typing import NamedTuple

from reportgen.common.wording import counted, decimals, figure
from reportgen.outputs.page.view import View
from reportgen.result import History, MetricInfo


class _Move(NamedTuple):
    gain: float
    """0 if the digits shown are the same."""
    then: str
    now: str


def title(view: View, history: History) -> str:
    result = view.result
    info = result.lookup.info[history.metric]
    scope = result.lookup.scope(history.metric, view.positive)
    label = result.lookup.label(history.metric, view.positive)
    trends = {trend.run: trend for trend in history.trends if trend.positive == scope}
    has_new_test_set = history.new_test_set[-1]

    since_last: dict[str, _Move] = {}
    below_reference: dict[str, _Move] = {}
    for run, trend in trends.items():
        if not has_new_test_set and (move := _measure_move(info, trend.value[-2], trend.value[-1])):
            since_last[run] = move
        if trend.reference and (move := _measure_move(info, trend.reference[1], trend.value[-1])) and move.gain < 0:
            below_reference[run] = move

    def word_move(run: str, verb: str) -> str:
        return (
            f"The {label} of “{run}” {verb} from {since_last[run].then} to {since_last[run].now} since the last build"
        )

    if losses := {run: move for run, move in since_last.items() if move.gain < 0} | below_reference:
        failed = {gate.run for gate in result.gates if not gate.passed}
        run = min(losses, key=lambda run: (run not in failed, losses[run].gain))
        if run in below_reference and (reference := trends[run].reference):
            loss = losses[run]
            return f"The {label} of “{run}” is {loss.now}, still worse than the {loss.then} of {reference[0]}"
        fallen = sum(move.gain < 0 for move in since_last.values())
        others = f"; {counted(fallen - 1, 'other run')} also lost ground" if fallen > 1 else ""
        return word_move(run, "fell" if info.better == "higher" else "worsened") + others
    if has_new_test_set:
        article = "A" if result.test_sets else "The"
        return f"{article} test set has changed, so today cannot be set against the last build"
    lost_a_value = any(trend.value[-1] is None and trend.value[-2] is not None for trend in trends.values())
    if not since_last or lost_a_value:
        return f"{counted(len(history.dates), 'build')} since {history.dates[0]}"
    run = max(since_last, key=lambda run: since_last[run].gain)
    if since_last[run].gain:
        return word_move(run, "rose" if info.better == "higher" else "improved")
    return f"No run’s {label} has moved since the last build"


def _measure_move(info: MetricInfo, then: float | None, now: float | None) -> _Move | None:
    if then is None or now is None:
        return None
    places = max(decimals(then), decimals(now))
    old = figure(then, places)
    new = figure(now, places)
    return _Move(0.0 if old == new else info.merit(now) - info.merit(then), old, new)
