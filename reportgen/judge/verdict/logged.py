"""What the verdict says of logged numbers, and of runs that kept no predictions."""

from collections.abc import Iterator

from reportgen import limits
from reportgen.common.wording import as_yaml, named
from reportgen.judge.verdict.decision import Decision
from reportgen.measure.evaluation import Evaluation
from reportgen.result import Standing


def on_chance(evaluation: Evaluation, leader: str, rival: str, standing: Standing | None) -> str:
    """Say whether the gap between two logged numbers could be chance."""
    if standing and not standing.contenders:
        return "That lead is too large to be the luck of training; the luck of the test set is left out."
    if not evaluation.lineup.config.statistics:
        return "Statistics are turned off, so this may be chance."
    if unrepeated := [run for run in (leader, rival) if len(evaluation.infos[run].repeats) < 2]:
        whose = "" if len(unrepeated) == 2 else f" of “{unrepeated[0]}”"
        return f"Without repeats{whose}, a logged number cannot be tested, so this may be chance."
    if standing is None:
        why = "So many runs are not tested" if len(evaluation.runs) > limits.RUNS else "These repeats allow no test"
        return f"{why}, so this may be chance."
    others = [run for run in standing.contenders if run != rival]
    rest = f", or even {named(others, 2, 'or')}" if others else ""
    return f"Other trainings could put either first{rest}; the luck of the test set is left out."


def both_ends(evaluation: Evaluation, decision: Decision) -> Iterator[str]:
    """Give the range of a number that has no better side, and say how to give it one."""
    lowest, highest = (evaluation.shown(decision.order[end], evaluation.primary) for end in (-1, 0))
    label = evaluation.lookup.label(evaluation.primary)
    yield f"The runs’ {label} goes from {lowest} to {highest}, and nothing says which way is better."
    yield "Say it with `better: lower` or `better: higher` in the config, or with `--set better=lower`."


def what_predictions_would_add(evaluation: Evaluation) -> Iterator[str]:
    """Name the runs without predictions, and say in one sentence what keeping them would add."""
    lacking = [run for run in evaluation.runs if run not in evaluation.tallies]
    if not lacking:
        return
    gain = "show how much is the luck of the test set, and which cases each run gets wrong"
    if not evaluation.tallies:
        yield f"Keeping each run’s predictions would {gain}."
    elif evaluation.ranks_by_logged:
        yield f"{named(lacking)} kept no predictions, which would {gain}."
    else:
        is_one = len(lacking) == 1
        label = evaluation.lookup.label(evaluation.primary)
        yield f"{named(lacking)} kept no predictions, which would let {'it' if is_one else 'them'} be ranked on {label}."
        ranking_all = [name for name in evaluation.leaderboard if _can_rank(evaluation, name, lacking)]
        if ranking_all:
            yield f"To rank by what the runs logged instead, set `primary_metric: {as_yaml(ranking_all[0])}`."


def _can_rank(evaluation: Evaluation, metric: str, runs: list[str]) -> bool:
    info = evaluation.lookup.info[metric]
    return info.is_logged and bool(info.better) and bool(evaluation.lookup.ranked(runs, metric))
