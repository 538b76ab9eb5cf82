"""Too few independent units for the intervals to be taken at their word."""

from collections.abc import Iterator

from reportgen.common.wording import counted, percent
from reportgen.measure.evaluation import SetEvaluation
from reportgen.result import Finding
from reportgen.statistics.jackknife import Sample
from reportgen.tally import FEW_UNITS, ON_A_GRID, Tally

_HEAVY_SHARE = 0.02
_HEAVY_RATIO = 8
"""A bucket is heavy if it holds over that share of the weight, and this many times the others' mean."""


def find(evaluation: SetEvaluation) -> Iterator[Finding]:
    test_set = evaluation.test_set
    tallies = [run.whole for run in evaluation.tallies.values()]
    if ON_A_GRID in tallies[0]:  # its task knows what there is too little of
        return
    units = min(map(_effective_units, tallies))
    heaviest = max(map(_heaviest_share, tallies))
    unit = "group" if test_set.groups else test_set.unit
    holds = f"One {unit} holds about {percent(heaviest)} of the test set’s {'weight' if test_set.weighted else 'rows'}"
    # With classes and plain rows, the check on each class says the same more exactly.
    if units < FEW_UNITS and not (test_set.classes and test_set.independent):
        allowing = "" if test_set.independent else ", once groups and weights are allowed for"
        yield Finding(
            level="warning",
            code="few-units",
            message=f"The test set amounts to only {counted(int(units + 1e-9), f'independent {unit}')}{allowing}. "
            + (f"{holds}. " if heaviest else "")
            + f"Intervals are rough below {FEW_UNITS}; collect more before deciding anything close.",
        )
    elif heaviest:
        message = f"{holds}, so it sways every figure, and intervals are rough. Check that this is meant."
        yield Finding(level="warning", code="uneven-units", message=message)


def _effective_units(tally: Tally) -> float:
    """Count the independent units. Groups of uneven sizes, which the buckets show, count for fewer."""
    weights = tally.sums["total"]
    units = float(Sample(tally.sums).units.item())
    if "groups" in tally and weights.any():
        return min(units, float(weights.sum() ** 2 / (weights**2).sum()))
    return units


def _heaviest_share(tally: Tally) -> float:
    """Give the heaviest bucket's share of the weight if that bucket is heavy, and else 0."""
    weights = tally.sums["total"][tally.sums["total"] > 0]
    if len(weights) < 2 or weights.max() * (len(weights) - 1) <= _HEAVY_RATIO * (weights.sum() - weights.max()):
        return 0.0
    share = float(weights.max() / weights.sum())
    return share if share > _HEAVY_SHARE else 0.0
