"""A decision in one line."""

from reportgen.common.wording import capitalised, named
from reportgen.judge.verdict import advice
from reportgen.judge.verdict.decision import Decision, Lead
from reportgen.judge.verdict.over_time import Story
from reportgen.measure.evaluation import Evaluation


def headline_over_time(evaluation: Evaluation, decision: Decision, story: Story) -> str | None:
    """Say who is ahead now. A lone run that has fallen needs no word beyond that."""
    turn = story.turn
    is_plain = not (decision.may_be_unfair or decision.picked or decision.upset)
    if decision.lead is Lead.ALONE and story.falls:
        return None
    if turn is None or not is_plain:
        return headline(evaluation, decision)
    since = story.timeline.when(turn.since)
    if turn.ahead != decision.leader:
        return f"“{turn.ahead}” has been ahead of “{turn.behind}” since {since}, but it is too early to call"
    if story.fall_tells_the_turn:
        return f"“{turn.ahead}” is now {'clearly ahead' if decision.lead is Lead.CLEAR else 'ahead, but that could be chance'}"
    overtaken = f"“{turn.ahead}” overtook “{turn.behind}” {story.timeline.during([turn.since])}"
    return (
        f"{overtaken}, {'and is now clearly ahead' if decision.lead is Lead.CLEAR else 'but it is too early to call'}"
    )


def headline(evaluation: Evaluation, decision: Decision) -> str:
    if decision.may_be_unfair:
        return f"“{decision.leader}” is ahead, but the comparison may be unfair"
    if decision.pick and decision.picked:
        claim = advice.headline(evaluation, decision.pick, decision.positive)
    elif evaluation.sets:
        claim = f"On average, {_who_leads(evaluation, decision)}"
    else:
        claim = capitalised(_who_leads(evaluation, decision))
    return f"{claim}; it loses on {named(decision.weak_spots, 2)}" if decision.weak_spots else claim


def _who_leads(evaluation: Evaluation, decision: Decision) -> str:
    leader = f"“{decision.leader}”"
    if upset := decision.upset:
        if upset.unlike_run:
            return f"{leader} and “{upset.rival}” cannot be compared"
        return f"missing scores leave it open whether {leader} or “{upset.rival}” is better"
    rival = f"“{decision.rival}”"
    match decision.lead:
        case Lead.ALONE:
            score = evaluation.shown(decision.leader, evaluation.primary, decision.positive)
            return f"{leader} scores {score} on {evaluation.lookup.label(evaluation.primary, decision.positive)}"
        case Lead.UNDIRECTED:
            label = evaluation.lookup.label(evaluation.primary)
            return f"{leader} is ahead if a higher {label} is better, and “{decision.order[-1]}” if a lower one is"
        case Lead.UNTESTED if evaluation.ranks_by_logged and len(decision.order) > 2:
            label = evaluation.lookup.label(evaluation.primary)
            end = "lowest" if evaluation.definitions[evaluation.primary].better == "lower" else "highest"
            return f"{leader} has the {end} {label} of {len(decision.order):,} runs"
        case Lead.UNTESTED:
            return f"{leader} is ahead"
        case Lead.LEVEL_UNTESTED:
            return f"{leader} and {rival} are level"
        case Lead.CLEAR:
            runs = len(decision.order)
            return f"{leader} is clearly the {'better of the two' if runs == 2 else f'best of {runs}'}"
        case Lead.CLEAR_OF_THE_BASELINE:
            return f"{leader} clearly beats “{evaluation.baseline}”, but is too close to call against {rival}"
        case Lead.UNCLEAR:
            return f"{leader} is ahead of {rival}, but that could be chance"
        case Lead.LEVEL:
            return f"this test cannot separate {leader} from {rival}"
