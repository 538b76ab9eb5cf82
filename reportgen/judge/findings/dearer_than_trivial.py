"""Costs under which doing nothing is cheaper than any run, while another metric ranks the runs."""

from collections.abc import Iterator

from reportgen.measure.evaluation import SetEvaluation
from reportgen.result import Finding

_COSTS = ("cost", "matrix_cost")


def find(evaluation: SetEvaluation) -> Iterator[Finding]:
    lookup = evaluation.lookup
    positive = evaluation.positive
    for metric in _COSTS:
        if metric == evaluation.primary or metric not in lookup.info:
            continue
        runs = lookup.ranked(evaluation.runs, metric, positive)
        # Among equals a run comes first.
        ranked = lookup.ranked([*runs, *(model.name for model in evaluation.trivial)], metric, positive)
        if not runs or ranked[0] == runs[0]:
            continue
        theirs, ours = (evaluation.shown(name, metric, positive) for name in (ranked[0], runs[0]))
        message = (
            f"At the config’s costs, the trivial model “{ranked[0]}” is cheaper than every run: {theirs} per case, "
            f"against {ours} for “{runs[0]}”. Check the costs, and the runs’ thresholds."
        )
        yield Finding(level="serious", code="dearer-than-trivial", message=message)
