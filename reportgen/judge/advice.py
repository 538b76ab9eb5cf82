"""What the verdict says of an experiment: what to ship, what mattered, and how far the winner flatters itself."""

from collections.abc import Iterator, Sequence

from reportgen.judge.evaluation import Evaluation, Pick
from reportgen.result import GateResult, Standing
from reportgen.result.model import SWEEP_RUNS
from reportgen.wording import counted, decimals, figure, listed, percent, roughly


def headline(evaluation: Evaluation, pick: Pick, positive: str | None) -> str:
    label, end = evaluation.lookup.label(pick.prefer.metric, positive), "lowest" if pick.prefer.lowest else "highest"
    if len(pick.good_enough) == 1:
        return f"Pick “{pick.run}”: no other run is close enough to it"
    values = [value for value in evaluation.values(pick.good_enough, pick.prefer.metric, positive) if value is not None]
    if len(values) == 1:
        return f"Pick “{pick.run}”: the only leading run whose {label} is known"
    tied = values.count((min if pick.prefer.lowest else max)(values)) > 1
    return f"Pick “{pick.run}”: the {'joint ' if tied else ''}{end} {label} among {len(values):,} leading runs"


def trade(evaluation: Evaluation, pick: Pick, positive: str | None) -> Iterator[str]:
    """What the pick saves, and what it may give up."""
    assert pick.run is not None
    lookup, metric, primary = evaluation.lookup, pick.prefer.metric, evaluation.primary
    label, quality = lookup.label(metric, positive), lookup.label(primary, positive)
    own, score = (evaluation.shown(pick.run, name, positive) for name in (metric, primary))
    if pick.run == pick.leader:
        yield f"Its {label} is {own}, and no run scores better on {quality} than its {score}."
        return
    ours, theirs = evaluation.values([pick.run, pick.leader], metric, positive)
    against = f"against {evaluation.shown(pick.leader, metric, positive)} for the leader, “{pick.leader}”"
    if ours is not None and theirs is not None and theirs > 0 <= ours:
        against += f": {percent(abs(ours / theirs - 1))} {'less' if ours < theirs else 'more'}"
    yield (
        f"Its {label} is {own}, {against}."
        if theirs is not None
        else f"Its {label} is {own}; that of the leader, “{pick.leader}”, is unknown."
    )
    first, second = (value or 0.0 for value in evaluation.values([pick.run, pick.leader], primary, positive))
    row = lookup.row(pick.run, primary, positive)
    places = decimals(first, row.low, row.high) if row else decimals(first)
    while first != second and figure(first, places) == figure(second, places) and places < 8:
        places += 1
    text = f"On {quality} it scores {figure(first, places)} against the leader’s {figure(second, places)}"
    yield text + (
        "." if pick.worst_loss is None else f"; allowing for chance, it gives up at most {roughly(pick.worst_loss)}."
    )


def doubts_about(
    evaluation: Evaluation, pick: Pick, positive: str | None, gates: Sequence[GateResult]
) -> Iterator[str]:
    lookup, prefer = evaluation.lookup, pick.prefer
    label, quality = lookup.label(prefer.metric, positive), lookup.label(evaluation.primary, positive)
    if pick.run in (failing := {gate.run for gate in gates if not gate.passed}):
        passing = [run for run in pick.good_enough if run not in failing]
        known = {run: value for run in passing if (value := lookup.value(run, prefer.metric, positive)) is not None}
        other = (min if prefer.lowest else max)(known, key=known.__getitem__, default=None)
        yield f"But “{pick.run}” fails a gate" + (f"; of those that fail none, “{other}” is next." if other else ".")
    if prefer.within is not None:
        yield f"The leading runs are those within {prefer.within:g} of the best on {quality}."
    else:
        relation = "cannot be told from" if evaluation.standings else "equal"
        yield f"The leading runs are those that {relation} the best on {quality}."
    if unknown := [f"“{run}”" for run in pick.good_enough if lookup.value(run, prefer.metric, positive) is None]:
        outcome = "none of those could" if unknown[1:] else "that run could not"
        yield f"The {label} of {listed(unknown, 3)} is unknown, so {outcome} be picked."


def what_mattered(evaluation: Evaluation, positive: str | None) -> Iterator[str]:
    tested = [effect for effect in evaluation.effects if effect.verdict != "untested"]
    own_class = evaluation.lookup.scope(evaluation.primary, positive) in (None, evaluation.positive)
    if not tested or len(evaluation.runs) < SWEEP_RUNS or not own_class:
        return
    first = tested[0]
    if first.verdict != "matters":
        yield f"No setting has an effect that {counted(len(evaluation.runs), 'run')} can tell from noise."
    elif first.moves_with:
        yield f"The results follow “{first.param}” or “{first.moves_with}”, which changed together and cannot be told apart."
    else:
        yield f"Of the settings that differ, the results follow “{first.param}” most."


def winners_luck(evaluation: Evaluation, standing: Standing | None) -> Iterator[str]:
    row = standing and standing.order and evaluation.lookup.row(standing.order[0], standing.metric, standing.positive)
    if not standing or standing.honest is None or not row or row.value is None:
        return
    value, honest = (figure(own, decimals(row.value, row.low, row.high)) for own in (row.value, standing.honest))
    if value != honest:
        yield (
            f"The best of {len(standing.order):,} is partly the luckiest: “{standing.order[0]}” scores {value}, but on rows "
            f"that had no say in the choice, the winner scores {honest}."
        )
