"""The verdict. `decision.py` settles who leads, against whom and how surely; the other modules put that into words."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from reportgen.common.wording import named
from reportgen.judge.pick import Pick
from reportgen.judge.verdict import trivial
from reportgen.judge.verdict.brevity import Need, keep_the_most_needed, stated
from reportgen.judge.verdict.decision import Decision, decide
from reportgen.judge.verdict.headline import headline, headline_over_time
from reportgen.judge.verdict.over_time import Story
from reportgen.judge.verdict.sentences import InCases, caveats, sentences
from reportgen.judge.verdict.test_sets import without_a_mean
from reportgen.measure.evaluation import Evaluation
from reportgen.result import Verdict


class Absences(NamedTuple):
    missing: Sequence[str]
    incomplete: Sequence[str]
    """The runs that lack a test set."""


def verdicts(
    evaluation: Evaluation,
    picks: Mapping[str | None, Pick | None],
    in_cases: InCases,
    absences: Absences,
    news: Sequence[str],
) -> list[Verdict]:
    """Give a verdict for each featured class. `news` are sentences to end each with."""
    # Absent runs lead the headline, since the comparison is then not the one that was asked for.
    opening = "".join(_absences_in_words(absences))
    positives: Sequence[str | None] = evaluation.featured or [None]
    by_class = []
    for positive in positives:
        decision = decide(evaluation, positive, picks.get(positive))
        if evaluation.timeline:
            story = Story(evaluation, evaluation.timeline, positive)
            verdict = _over_time(story, decision, in_cases, opening, news)
        elif decision:
            verdict = _on_a_decision(evaluation, decision, in_cases, opening, news)
        else:
            leading, rest = keep_the_most_needed(stated(Need.ACTION, *_why_unranked(evaluation, positive), *news))
            headline_text = f"{opening}No run can be ranked"
            verdict = Verdict(positive=positive, clear=False, headline=headline_text, sentences=leading, caveats=rest)
        by_class.append(verdict)
    return by_class


def _on_a_decision(
    evaluation: Evaluation, decision: Decision, in_cases: InCases, opening: str, news: Sequence[str]
) -> Verdict:
    """Which run is best matters little while a trivial model beats them all, so that comes first."""
    positive = decision.positive
    claim = headline(evaluation, decision)
    statements = list(sentences(evaluation, decision, in_cases))
    is_in_doubt = decision.upset or decision.may_be_unfair
    model = None if is_in_doubt else trivial.model_ahead_of(evaluation, decision.leader, positive)
    if model:
        of_the_runs = stated(Need.BACKGROUND, f"{claim}.", *(statement.text for statement in statements))
        statements = [*trivial.statements(evaluation, decision.leader, model, positive), *of_the_runs]
        claim = trivial.headline(evaluation, model)
    leading, rest = keep_the_most_needed([*statements, *stated(Need.ACTION, *news)])
    return Verdict(
        positive=positive,
        clear=decision.is_clear and not model,
        headline=opening + claim,
        sentences=leading,
        caveats=[*rest, *caveats(evaluation, decision)],
        recommended=decision.picked,
    )


def _over_time(
    story: Story, decision: Decision | None, in_cases: InCases, opening: str, news: Sequence[str]
) -> Verdict:
    """Put what has happened around the usual verdict. One that is not about now is never clear."""
    evaluation = story.evaluation
    if decision is None:
        claim: str | None = "No run can be ranked"
        middle = stated(Need.CHANCE, *_why_unranked(evaluation, story.positive))
    else:
        claim = headline_over_time(evaluation, decision, story)
        middle = list(sentences(evaluation, decision, in_cases, story))
    statements = [*story.opening(decision), *middle, *story.closing(decision), *stated(Need.ACTION, *news)]
    leading, rest = keep_the_most_needed(statements)
    return Verdict(
        positive=story.positive,
        clear=decision is not None and decision.is_clear and not story.timeline.halt,
        headline=opening + story.headline(claim),
        sentences=leading,
        caveats=[*rest, *story.caveats(decision), *caveats(evaluation, decision)] if decision else rest,
        recommended=decision.picked if decision else None,
    )


def _absences_in_words(absences: Absences) -> Iterator[str]:
    for state, runs in absences._asdict().items():
        if runs:
            yield f"{named(runs)} {'is' if len(runs) == 1 else 'are'} {state}. "


def _why_unranked(evaluation: Evaluation, positive: str | None) -> Iterator[str]:
    if row := evaluation.lookup.row(evaluation.baseline, evaluation.primary, positive):
        label = evaluation.lookup.label(evaluation.primary, positive)
        yield f"The deciding measure, {label}, is undefined: {row.reason}."
    yield from without_a_mean(evaluation)
