"""What the verdict says of an experiment: what to ship, what mattered, and how far the winner flatters itself."""

from collections.abc import Iterator

from reportgen.common.wording import counted, decimals, figure, listed, named, percent, places_to_tell_apart, roughly
from reportgen.judge.pick import Pick, preferred_figure
from reportgen.measure.evaluation import Evaluation
from reportgen.result import Standing
from reportgen.result.model import SWEEP_RUNS


def headline(evaluation: Evaluation, pick: Pick, positive: str | None) -> str:
    label = evaluation.lookup.label(pick.prefer.metric, positive)
    if len(pick.good_enough) == 1:
        others = "other run that meets the limits" if pick.barred else "other run"
        is_alone = len(pick.barred) == len(evaluation.lookup.ranked(evaluation.runs, evaluation.primary, positive)) - 1
        why = "it alone meets the limits" if pick.barred and is_alone else f"no {others} is close enough to it"
        return f"Pick “{pick.run}”: {why}"
    figures = [preferred_figure(evaluation, pick.prefer, run, positive) for run in pick.good_enough]
    known = [figure for figure in figures if figure is not None]
    if len(known) == 1:
        return f"Pick “{pick.run}”: the only leading run whose {label} is known"
    end = "lowest" if pick.prefer.lowest else "highest"
    if _goes_by_size(evaluation, pick):
        end = "smallest" if pick.prefer.lowest else "largest"
    is_tied = known.count((min if pick.prefer.lowest else max)(known)) > 1
    return f"Pick “{pick.run}”: the {'joint ' if is_tied else ''}{end} {label} among {len(known):,} leading runs"


def _goes_by_size(evaluation: Evaluation, pick: Pick) -> bool:
    return evaluation.lookup.info[pick.prefer.metric].better == "zero"


def _outranking(evaluation: Evaluation, pick: Pick, positive: str | None) -> list[str]:
    """List the runs that score at least as well as the pick's leader, but do not meet the limits."""
    order = evaluation.lookup.ranked(evaluation.runs, evaluation.primary, positive)
    return order[: order.index(pick.leader)]


def trade(evaluation: Evaluation, pick: Pick, positive: str | None) -> Iterator[str]:
    """Say what the pick saves, and what it may give up."""
    assert pick.run is not None
    preferred = pick.prefer.metric
    its_figure = (
        f"Its {evaluation.lookup.label(preferred, positive)} is {evaluation.shown(pick.run, preferred, positive)}"
    )
    is_outranked = bool(_outranking(evaluation, pick, positive))
    if pick.run == pick.leader:
        rivals = "run that meets the limits" if is_outranked else "run"
        primary = evaluation.lookup.label(evaluation.primary, positive)
        score = evaluation.shown(pick.run, evaluation.primary, positive)
        yield f"{its_figure}, and no {rivals} scores better on {primary} than its {score}."
        return
    leader = f"{'the leader among those that meet the limits' if is_outranked else 'the leader'}, “{pick.leader}”"
    ours, theirs = evaluation.values([pick.run, pick.leader], preferred, positive)
    against = f"against {evaluation.shown(pick.leader, preferred, positive)} for {leader}"
    if theirs is None:
        yield f"{its_figure}; that of {leader}, is unknown."
    elif ours is not None and ours >= 0 and theirs > 0:
        yield f"{its_figure}, {against}: {percent(abs(ours / theirs - 1))} {'less' if ours < theirs else 'more'}."
    else:
        yield f"{its_figure}, {against}."
    yield _what_it_gives_up(evaluation, pick, pick.run, positive)


def _what_it_gives_up(evaluation: Evaluation, pick: Pick, run: str, positive: str | None) -> str:
    ours, theirs = (value or 0.0 for value in evaluation.values([run, pick.leader], evaluation.primary, positive))
    row = evaluation.lookup.row(run, evaluation.primary, positive)
    places = places_to_tell_apart(ours, theirs, decimals(ours, row.low, row.high) if row else decimals(ours))
    primary = evaluation.lookup.label(evaluation.primary, positive)
    scores = f"On {primary} it scores {figure(ours, places)} against the leader’s {figure(theirs, places)}"
    if pick.worst_loss is None:
        return f"{scores}."
    standing = evaluation.standing(positive)
    certainty = "is real" if standing and standing.outcome(pick.leader, run) == "better" else "could be chance"
    return f"{scores}; that gap {certainty}, and the true gap is probably at most {roughly(pick.worst_loss)}."


def doubts_about(evaluation: Evaluation, pick: Pick, positive: str | None) -> Iterator[str]:
    """Say which runs the pick was made among, and which could not be picked."""
    lookup = evaluation.lookup
    prefer = pick.prefer
    label = lookup.label(prefer.metric, positive)
    quality = lookup.label(evaluation.primary, positive)
    if not pick.good_enough:
        yield "No run meets the gates’ limits, so none is picked."
        return
    if pick.barred:
        verb = "do" if len(pick.barred) > 1 else "does"
        yield f"{named(pick.barred)} {verb} not meet the gates’ limits, and could not be picked."
    runs = "Of the rest, the leading runs" if pick.barred else "The leading runs"
    if prefer.within is not None:
        yield f"{runs} are those within {prefer.within:g} of the best on {quality}."
    else:
        relation = "cannot be told from" if evaluation.standings and not evaluation.ranks_by_logged else "equal"
        yield f"{runs} are those that {relation} the best on {quality}."
    if unknown := [f"“{run}”" for run in pick.good_enough if lookup.value(run, prefer.metric, positive) is None]:
        outcome = "none of those could" if len(unknown) > 1 else "that run could not"
        yield f"The {label} of {listed(unknown, 3)} is unknown, so {outcome} be picked."


def what_mattered(evaluation: Evaluation, positive: str | None) -> Iterator[str]:
    tested = [effect for effect in evaluation.effects if effect.verdict != "untested"]
    is_first_class = evaluation.lookup.scope(evaluation.primary, positive) in (None, evaluation.positive)
    if not tested or len(evaluation.runs) < SWEEP_RUNS or not is_first_class:
        return
    first = tested[0]
    if first.verdict != "matters":
        ranked = evaluation.lookup.ranked(evaluation.runs, evaluation.primary, positive)
        yield f"No setting has an effect that {counted(len(ranked), 'run')} can tell from noise."
    elif first.moves_with:
        yield f"The results follow “{first.param}” or “{first.moves_with}”, which changed together and cannot be told apart."
    else:
        yield f"Of the settings that differ, the results follow “{first.param}” most."


def winners_luck(evaluation: Evaluation, standing: Standing | None) -> Iterator[str]:
    """Give the winner's cross-fitted figure, if it differs visibly from the plain one."""
    if standing is None or standing.honest is None or not standing.order:
        return
    row = evaluation.lookup.row(standing.order[0], standing.metric, standing.positive)
    if row is None or row.value is None:
        return
    places = decimals(row.value, row.low, row.high)
    plain = figure(row.value, places)
    honest = figure(standing.honest, places)
    if plain != honest:
        yield (
            f"The best of {len(standing.order):,} is partly the luckiest: “{row.run}” scores {plain}, but on rows "
            f"that had no say in the choice, the winner scores {honest}."
        )
