"""What a ranking result means in queries."""

from reportgen.judge.evaluation import Evaluation
from reportgen.wording import more_or_fewer


def in_cases(evaluation: Evaluation, run: str, other: str | None, positive: str | None) -> str | None:
    metric = next(name for name in evaluation.lookup.info if name.startswith("hit_rate@"))
    ours, theirs = evaluation.lookup.value(run, metric), evaluation.lookup.value(other, metric) if other else None
    if ours is None:
        return None
    depth, scale = int(metric.partition("@")[2]), 1000 if evaluation.test_set.rows >= 1000 else 100
    where = "first" if depth == 1 else f"among its first {depth:,}"
    text = f"For {scale * ours:,.0f} of every {scale:,} queries it puts a relevant result {where}"
    return f"{text}." if theirs is None else f"{text}, {more_or_fewer(scale * ours, scale * theirs)} “{other}”."
