"""A baseline that cannot be ranked with the other runs, so that another has taken its place."""

from collections.abc import Iterator

from reportgen.measure.evaluation import Evaluation
from reportgen.result import Finding


def find(evaluation: Evaluation) -> Iterator[Finding]:
    lineup = evaluation.lineup
    intended = lineup.intended_baseline
    if evaluation.measured.baseline != evaluation.baseline and len(evaluation.tallies) > 1:
        message = (
            f"“{evaluation.baseline}” kept no predictions, so wherever those are needed, the baseline is "
            f"“{evaluation.measured.baseline}”."
        )
        yield Finding(level="warning", code="stand-in-baseline", message=message)
    if intended == evaluation.baseline or intended in lineup.missing:
        return
    why = "was tested on an earlier test set" if intended in lineup.on_earlier_sets else "kept no predictions"
    if intended in lineup.apart:
        if lineup.config.baseline is None:  # it merely came first
            return
        why = "shares no recent period with the runs that are live"
    message = (
        f"The baseline, “{intended}”, {why}, so the runs are compared with “{evaluation.baseline}” instead. "
        "Name the one to compare with under `baseline`."
    )
    yield Finding(level="serious", code="stand-in-baseline", run=intended, message=message)
