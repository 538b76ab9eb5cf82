"""The sums of a classification run that need no sorting: counts, losses and calibration bins."""

from collections.abc import Collection
from functools import reduce
from typing import NamedTuple

import numpy as np

from reportgen.common.arrays import Array
from reportgen.metrics.per_class.metrics import NO_PREDICTIONS
from reportgen.tally import Sums, Units
from reportgen.taskkit.per_class.analyses.calibration import BinsByClass, CalibrationBins
from reportgen.tasks.classification.predictions import Predictions, top_class
from reportgen.tasks.classification.score_semantics import ScoreSemantics

_FEW_ANSWERS = 4


class _Claim(NamedTuple):
    """For each row, the probability that a run gave to one class or to its top class, and whether that came true."""

    code: int | None
    hit: Array
    probability: Array


def row_sums(classes: int, unknown: int, rows: Predictions, units: Units) -> Sums:
    """Sum the counts and the losses, and in a slice the calibration. `unknown` is the number of unknown labels."""
    sums = _counts(rows, units, classes, unknown) | _losses(rows, units, classes)
    if units.part and (claim := _top_claim(rows, classes)):
        sums |= _gaps(CalibrationBins.of(claim.hit, claim.probability, units))
    return sums


def calibration(classes: int, featured: Collection[int], rows: Predictions, units: Units) -> tuple[BinsByClass, Sums]:
    """Bin the `featured` classes, and give the whole test set's sums, so that `row_sums` bins no row again."""
    bins: BinsByClass = {
        code: CalibrationBins.of(rows.truth == code, score, units)
        for code, score in rows.scores.items()
        if rows.probabilities and code in featured
    }
    claim = _top_claim(rows, classes)
    if claim and claim.code not in bins:
        bins[claim.code] = CalibrationBins.of(claim.hit, claim.probability, units)
    return bins, _gaps(bins[claim.code]) if claim else {}


def lacks(semantics: ScoreSemantics, classes: int) -> dict[str, str]:
    """Say why each optional sum would be absent."""
    no_scores = (
        "the run has only a confidence, not a score per class" if semantics.confidence else "the run has no scores"
    )
    if not semantics.scored or semantics.is_only_confidence(classes):
        why = no_scores
    elif semantics.probabilities:
        why = "the run does not score every class"
    else:
        why = "the scores are not probabilities"
    return NO_PREDICTIONS | {"auc_positives": no_scores} | dict.fromkeys(("log_loss", "brier", "calibration"), why)


def _gaps(bins: CalibrationBins) -> Sums:
    return {"calibration": bins.hits - bins.claimed}


def _top_claim(rows: Predictions, classes: int) -> _Claim | None:
    """Give what calibration is judged on: of two classes the scored one, and of more the top class."""
    if rows.confidence is not None:
        return _Claim(None, rows.truth == rows.predicted, rows.confidence)
    if not _covers_every_class(rows, classes):
        return None
    if classes == 2 and rows.scores.keys() <= {0, 1}:
        code = max(rows.scores)
        return _Claim(code, rows.truth == code, rows.scores[code])
    return _Claim(None, rows.truth == top_class(rows.scores), reduce(np.maximum, rows.scores.values()))


def _covers_every_class(rows: Predictions, classes: int) -> bool:
    """Tell whether each class has a probability, if only as the rest of the other's."""
    scored = rows.scores.keys()
    either = classes == 2 and scored <= {0, 1}
    return rows.probabilities and bool(scored) and (either or scored >= set(range(classes)))


def _counts(rows: Predictions, units: Units, classes: int, unknown: int) -> Sums:
    if rows.predicted is None:
        return {"actual": units.sum(None, rows.truth, classes)}
    answers = classes + unknown
    if answers <= _FEW_ANSWERS:
        return _counts_by_matrix(rows.truth, rows.predicted, units, classes, answers)
    wrong = rows.truth != rows.predicted
    by_outcome = units.sum(None, rows.truth.astype(np.int32) * 2 + wrong, 2 * classes).reshape(-1, classes, 2)
    mistakes = np.flatnonzero(wrong)
    wrongly_predicted = units[mistakes].sum(None, rows.predicted[mistakes], answers)
    return {
        "tp": by_outcome[..., 0],
        "fn": by_outcome[..., 1],
        "fp": wrongly_predicted[:, :classes],
        "unknown": wrongly_predicted[:, classes:],
    }


def _counts_by_matrix(truth: Array, predicted: Array, units: Units, classes: int, answers: int) -> Sums:
    """Make each bucket's confusion matrix in one pass, and read the counts off it."""
    matrix = units.sum(None, truth * answers + predicted, classes * answers).reshape(-1, classes, answers)
    mistakes = matrix * (1 - np.eye(classes, answers))
    wrongly_predicted = mistakes.sum(axis=1)
    return {
        "tp": matrix.diagonal(axis1=1, axis2=2),
        "fn": mistakes.sum(axis=2),
        "fp": wrongly_predicted[:, :classes],
        "unknown": wrongly_predicted[:, classes:],
    }


def _losses(rows: Predictions, units: Units, classes: int) -> Sums:
    if not _covers_every_class(rows, classes):
        return {}
    if len(rows.scores) == 1:
        ((code, score),) = rows.scores.items()
        claimed = np.clip(score.astype(np.float64, copy=False), 0, 1)
        is_other_class = rows.truth != code
        truth_probability = np.abs(claimed - is_other_class)
        squared_error = (claimed - ~is_other_class) ** 2
    else:
        truth_probability = np.zeros(len(units))
        squared_error = np.zeros(len(units))
        for code, score in rows.scores.items():
            probability = np.clip(score.astype(np.float64, copy=False), 0, 1)
            is_true = rows.truth == code
            np.copyto(truth_probability, probability, where=is_true)
            squared_error += (probability - is_true) ** 2
        if len(rows.scores) == 2:
            squared_error /= 2  # as scikit-learn scales two classes
    tiny = float(np.finfo(np.result_type(*rows.scores.values())).eps)  # as scikit-learn clips
    return {"log_loss": -units.sum(np.log(truth_probability.clip(tiny, 1 - tiny))), "brier": units.sum(squared_error)}
