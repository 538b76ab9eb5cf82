"""The verdict. `decision.py` settles who leads, against whom and how surely; the other modules put that into words."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from reportgen.common.wording import named
from reportgen.judge.pick import Pick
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
    stated = []
    for positive in positives:
        decision = decide(evaluation, positive, picks.get(positive))
        if evaluation.timeline:
            story = Story(evaluation, evaluation.timeline, positive)
            verdict = _over_time(story, decision, in_cases, opening, news)
        elif decision:
            verdict = Verdict(
                positive=positive,
                clear=decision.is_clear,
                headline=opening + headline(evaluation, decision),
                sentences=[*sentences(evaluation, decision, in_cases), *news],
                caveats=list(caveats(evaluation, decision)),
                recommended=decision.picked,
            )
        else:
            verdict = Verdict(
                positive=positive,
                clear=False,
                headline=f"{opening}No run can be ranked",
                sentences=[*_why_unranked(evaluation, positive), *news],
                caveats=[],
            )
        stated.append(verdict)
    return stated


def _over_time(
    story: Story, decision: Decision | None, in_cases: InCases, opening: str, news: Sequence[str]
) -> Verdict:
    """Put what has happened around the usual verdict. One that is not about now is never clear."""
    evaluation = story.evaluation
    if decision is None:
        claim: str | None = "No run can be ranked"
        middle = list(_why_unranked(evaluation, story.positive))
    else:
        claim = headline_over_time(evaluation, decision, story)
        middle = list(sentences(evaluation, decision, in_cases, story))
    return Verdict(
        positive=story.positive,
        clear=decision is not None and decision.is_clear and not story.timeline.halt,
        headline=opening + story.headline(claim),
        sentences=[*story.opening(decision), *middle, *story.closing(decision), *news],
        caveats=[*story.caveats(decision), *caveats(evaluation, decision)] if decision else [],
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
