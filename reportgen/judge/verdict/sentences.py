"""Which sentences follow a verdict's headline, and which caveats stand below them."""

from collections.abc import Callable, Iterator

from reportgen.common.wording import capitalised, listed, named, percent
from reportgen.judge.verdict import advice, figures, logged, luck, test_sets
from reportgen.judge.verdict.brevity import Need, Statement, split_sentences, stated
from reportgen.judge.verdict.decision import Decision, Lead, Upset
from reportgen.judge.verdict.over_time import Story
from reportgen.measure.evaluation import Evaluation
from reportgen.read.columns.direction import is_a_cost

InCases = Callable[[Evaluation, str, str | None, str | None], str | None]
"""A task's `in_cases`. It takes a run, the run to set it against if any, and the positive class."""


def sentences(
    evaluation: Evaluation, decision: Decision, in_cases: InCases, story: Story | None = None
) -> Iterator[Statement]:
    yield from _on_the_winner(evaluation, decision, in_cases, story)
    if decision.upset:
        yield Statement(Need.ACTION, _why_upset(evaluation, decision.upset))
    if decision.weak_spots:
        losses = test_sets.where_it_loses(evaluation, decision.winner, decision.positive, decision.weak_spots)
        yield Statement(Need.ACTION, losses)
    yield from stated(Need.DETAIL, *advice.what_mattered(evaluation, decision.positive))
    if unread := [f"{percent(share)} of the answers of “{run}”" for run, share in evaluation.unreadable.items()]:
        yield Statement(
            Need.ACTION, f"{listed(unread, 2)} could not be read. They count as wrong, whatever they meant."
        )


def caveats(evaluation: Evaluation, decision: Decision) -> Iterator[str]:
    positive = decision.positive
    if decision.pick:
        yield from advice.doubts_about(evaluation, decision.pick, positive)
    if not decision.picked and not decision.upset and decision.lead is not Lead.UNDIRECTED:
        closest = [decision.leader, decision.rival] if decision.rival else [decision.leader]
        if not evaluation.ranks_by_logged and not evaluation.timeline:
            yield from luck.caveats(evaluation, closest, positive, decision.standing)
        yield from _other_leaders(evaluation, decision.leader, positive)
    if decision.weak_spots is not None and not decision.weak_spots:
        yield test_sets.loses_nowhere(evaluation, decision.winner)
    yield from test_sets.without_a_mean(evaluation)
    yield from advice.winners_luck(evaluation, decision.standing)
    ranked = set(decision.order)
    could_be_ranked = evaluation.runs if evaluation.ranks_by_logged else evaluation.measured.runs
    if unranked := [run for run in could_be_ranked if run not in ranked]:
        label = evaluation.lookup.label(evaluation.primary, positive)
        state = "unknown" if evaluation.ranks_by_logged else "undefined"
        yield f"Left unranked, since {label} is {state} there: {named(unranked)}."
    yield from logged.what_predictions_would_add(evaluation)


def _on_the_winner(
    evaluation: Evaluation, decision: Decision, in_cases: InCases, story: Story | None
) -> Iterator[Statement]:
    leader = decision.leader
    positive = decision.positive
    if decision.lead is Lead.UNDIRECTED:
        yield from stated(Need.ACTION, *logged.both_ends(evaluation, decision))
    elif decision.pick and decision.picked:
        yield from stated(Need.CHANCE, *advice.trade(evaluation, decision.pick, positive))
        reference = None if decision.picked == leader else leader
        yield from _first_sentence_leads(_in_cases(evaluation, in_cases, decision.picked, reference, positive))
    elif decision.upset:
        scores = figures.scores_against(evaluation, leader, decision.upset.rival, positive)
        yield Statement(Need.CHANCE, f"“{leader}” {scores}.")
    elif story and not evaluation.ranks_by_logged:
        if not decision.rival and not story.falls and not story.timeline.halt:  # the headline has its figure
            yield from stated(Need.CHANCE, story.steadiness(leader))
        elif decision.rival or not any(fall.metric == evaluation.primary and not fall.freak for fall in story.falls):
            yield Statement(Need.CHANCE, story.comparison(decision))
        if not story.turn or story.turn.ahead == leader:  # otherwise "it" would seem to be the other
            meaning = _what_it_means(evaluation, decision, in_cases)
            yield from (each._replace(need=Need.BACKGROUND) if story.falls else each for each in meaning)
    else:
        yield from _what_it_means(evaluation, decision, in_cases)
        if decision.rival:
            chance = figures.lead_and_chance(evaluation, leader, decision.rival, positive, decision.standing)
            yield Statement(Need.CHANCE, chance)
        else:
            yield from stated(Need.CHANCE, figures.likely_range(evaluation, leader, positive))


def _what_it_means(evaluation: Evaluation, decision: Decision, in_cases: InCases) -> Iterator[Statement]:
    """Where the choice is between two runs that are too close to call, set those two side by side."""
    leader = decision.leader
    positive = decision.positive
    against_reference = _in_cases(evaluation, in_cases, leader, decision.reference, positive)
    is_close = decision.standing and decision.standing.contenders and decision.rival != decision.reference
    against_rival = _in_cases(evaluation, in_cases, leader, decision.rival, positive) if is_close else None
    other = decision.rival if against_rival else decision.reference
    yield from stated(Need.MEANING, figures.in_its_unit(evaluation, leader, other, positive))
    yield from _first_sentence_leads(against_rival or against_reference)
    if against_rival:
        yield from stated(Need.BACKGROUND, against_reference)


def _first_sentence_leads(text: str | None) -> list[Statement]:
    first, *more = split_sentences(text or "")
    return [*stated(Need.MEANING, first), *stated(Need.DETAIL, *more)]


def _in_cases(
    evaluation: Evaluation, in_cases: InCases, run: str, other: str | None, positive: str | None
) -> str | None:
    """Only predictions show what happens to single cases."""
    if run not in evaluation.tallies:
        return None
    clause = in_cases(evaluation.measured, run, other if other in evaluation.tallies else None, positive)
    if clause is None:
        return None
    return f"On average, {clause}" if evaluation.sets else capitalised(clause)


def _why_upset(evaluation: Evaluation, upset: Upset) -> str:
    if upset.unlike_run:
        return f"For “{upset.unlike_run}”, {evaluation.doubts.unlike[upset.unlike_run]}."
    return "That is on the examples with a score; those without one could put either first."


def _other_leaders(evaluation: Evaluation, leader: str, positive: str | None) -> Iterator[str]:
    """Say who would lead instead with another positive class, or on another of the leaderboard's metrics."""
    lookup = evaluation.lookup
    leader_first = [leader, *(run for run in evaluation.runs if run != leader)]  # so that it wins a tie

    def other_leader(metric: str, for_class: str | None) -> str | None:
        order = lookup.ranked(leader_first, metric, for_class)
        if leader not in order or order[0] == leader:
            return None
        is_visibly_ahead = evaluation.shown(order[0], metric, for_class) != evaluation.shown(leader, metric, for_class)
        return order[0] if is_visibly_ahead else None

    by_class = [
        f"“{run}” for “{name}”" for name in evaluation.featured if (run := other_leader(evaluation.primary, name))
    ]
    if by_class:
        yield f"The leader changes with the positive class: it is {listed(by_class, 3)}."
    labels_by_run: dict[str, list[str]] = {}
    for metric in evaluation.leaderboard:
        ranks_runs = lookup.info[metric].better in ("higher", "lower")  # a run with no bias may be the worst
        is_a_price = lookup.info[metric].is_logged and is_a_cost(metric)  # the cheapest run is seldom the best
        if metric != evaluation.primary and ranks_runs and not is_a_price and (run := other_leader(metric, positive)):
            labels_by_run.setdefault(run, []).append(lookup.label(metric, positive))
    if labels_by_run:
        leads = [f"“{run}” is ahead on {listed(labels)}" for run, labels in labels_by_run.items()]
        yield f"The leader changes with the measure: {'; '.join(leads[:3])}."
