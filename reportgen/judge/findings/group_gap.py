"""The largest clear gap between groups, for the run that the verdict is about."""

from collections.abc import Iterator

from reportgen.judge.evaluation import Evaluation
from reportgen.judge.fairness import summaries
from reportgen.result import Finding


def find(evaluation: Evaluation) -> Iterator[Finding]:
    pick = evaluation.picks.get(evaluation.positive)
    order = evaluation.lookup.ranked(evaluation.runs, evaluation.primary, evaluation.positive)
    run = (pick and pick.run) or next(iter(order), None)
    for summary in summaries(evaluation):
        if (summary.run, summary.positive) == (run, evaluation.positive) and summary.sentences:
            yield Finding(
                level="warning", code="group-gap", run=run, message=f"Groups fare differently. {summary.sentences[0]}"
            )
