"""Too few independent units for the intervals to be taken at their word."""

from collections.abc import Iterator

from reportgen.judge.evaluation import Evaluation
from reportgen.result import Finding
from reportgen.statistics.jackknife import Sample
from reportgen.tally import FEW_UNITS
from reportgen.wording import counted


def find(evaluation: Evaluation) -> Iterator[Finding]:
    test_set = evaluation.test_set
    units = min(float(Sample(run.whole.sums).units.item()) for run in evaluation.tallies.values())
    # With classes and plain rows, the check on each class says the same more exactly.
    if units < FEW_UNITS and not (test_set.classes and test_set.independent):
        yield Finding(
            level="warning",
            code="few-units",
            message=f"The test set amounts to only {counted(round(units), f'independent {test_set.unit}')}"
            f"{'' if test_set.independent else ', once groups and weights are allowed for'}. "
            f"Intervals are rough below {FEW_UNITS}; collect more before deciding anything close.",
        )
