"""What a regression result means for one prediction."""

from reportgen.findings import Facts
from reportgen.wording import percent


def in_cases(facts: Facts, run: str, other: str | None, positive: str | None) -> str | None:
    ours, theirs = facts.lookup.value(run, "mae"), facts.lookup.value(other, "mae") if other else None
    if ours is None:
        return None
    text = f"Its predictions are off by {facts.shown(run, 'mae')} on average"
    if not theirs or ours == theirs:
        return f"{text}."
    return f"{text}, {percent(abs(ours / theirs - 1))} {'less' if ours < theirs else 'more'} than those of “{other}”."
