"""Accuracy that mostly reflects how common one class is."""

from collections.abc import Iterator

from reportgen.common.wording import percent
from reportgen.measure.evaluation import SetEvaluation
from reportgen.result import Finding

_DOMINANT_SHARE = 0.7
_WIDE_GAP = 0.15


def find(evaluation: SetEvaluation) -> Iterator[Finding]:
    commonest = max(evaluation.test_set.classes, key=lambda info: info.share)
    if not _DOMINANT_SHARE <= commonest.share < 1:
        return
    deciding = {evaluation.primary, *(gate.metric for gate in evaluation.lineup.config.gates)}
    for run in evaluation.runs:
        accuracy = evaluation.lookup.value(run, "accuracy")
        balanced = evaluation.lookup.value(run, "balanced_accuracy")
        if accuracy is None or balanced is None:
            continue
        # A healthy model on rare events also has this gap, but removes a fair part of the trivial model's errors.
        errs_like_trivial_model = 1 - accuracy > 2 / 3 * (1 - commonest.share)
        if accuracy - balanced >= _WIDE_GAP and errs_like_trivial_model:
            yield Finding(
                level="warning" if "accuracy" in deciding else "note",
                code="accuracy-flattered",
                run=run,
                message=f"The accuracy of “{run}”, {percent(accuracy)}, is flattered by imbalance: always answering "
                f"“{commonest.name}” gets {percent(commonest.share)}. Judge it by precision and recall instead.",
            )
