"""What a regression result means for one prediction."""

from reportgen.judge.evaluation import Evaluation
from reportgen.wording import percent


def in_cases(evaluation: Evaluation, run: str, other: str | None, positive: str | None) -> str | None:
    ours, theirs = evaluation.lookup.value(run, "mae"), evaluation.lookup.value(other, "mae") if other else None
    if ours is None:
        return None
    text = f"Its predictions are off by {evaluation.shown(run, 'mae')} on average"
    if not theirs or ours == theirs:
        return f"{text}."
    return f"{text}, {percent(abs(ours / theirs - 1))} {'less' if ours < theirs else 'more'} than those of “{other}”."
