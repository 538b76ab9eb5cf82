"""What the verdict on a mean says of the single test sets."""

from collections.abc import Iterator, Mapping

from reportgen.common.wording import counted, listed, named
from reportgen.measure.evaluation import Evaluation, sets_lacked

_MOST_WITH_FIGURES = 3


def where_it_loses(mean: Evaluation, winner: str, positive: str | None, weak_spots: Mapping[str, str]) -> str:
    """`weak_spots` gives, by test set, the run that beats the winner there."""
    losses: list[str] = []
    for test_set, rival in weak_spots.items():
        ours, theirs = (mean.sets[test_set].shown(run, mean.primary, positive) for run in (winner, rival))
        has_figures = len(losses) < _MOST_WITH_FIGURES
        losses.append(f"“{test_set}” ({ours} against {theirs} for “{rival}”)" if has_figures else f"“{test_set}”")
    sets = counted(len(mean.sets), "test set")
    return f"But “{winner}” is clearly worse on {listed(losses, 20)}, even allowing for the {sets} looked at."


def loses_nowhere(mean: Evaluation, winner: str) -> str:
    sets = counted(len(mean.sets), "test set")
    return f"No single test set shows “{winner}” clearly behind another run, allowing for the {sets} looked at."


def without_a_mean(mean: Evaluation) -> Iterator[str]:
    """Name the runs that lack a test set. Yield nothing for a single set."""
    lacked = sets_lacked(mean.infos, mean.sets)
    if lacked:
        gaps = (f"“{run}” lacks {named(names, 2)}" for run, names in lacked.items())
        yield f"{listed(gaps, 3)}, so {'they get' if len(lacked) > 1 else 'it gets'} no overall figure."
    if mean.runs and any(of_set.baseline in lacked for of_set in mean.sets.values()):
        yield f"“{mean.baseline}” stands in as the baseline of the overall figures and the grid."
