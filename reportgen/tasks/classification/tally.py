"""The sums of a classification run that need no sorting: counts, losses and calibration bins."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Array
from reportgen.metrics import Sums
from reportgen.tally.buckets import CHUNK, Units, in_chunks
from reportgen.tasks.classification.answers import Answers, Meaning, top_class

BINS = 10
_EPSILON = float(np.finfo(np.float64).eps)


@dataclass(frozen=True)
class Shape:
    classes: int
    strays: int

    @property
    def width(self) -> int:
        return self.classes + self.strays


def row_sums(truth: Array, answers: Answers, units: Units, shape: Shape) -> Sums:
    def chunk(rows: slice) -> Sums:
        part = truth[rows], answers[rows], units[rows], shape
        return _counts(*part) | _losses(*part)

    return in_chunks(len(truth), chunk, max(CHUNK, 4 * units.buckets * shape.width))


def confusions(truth: Array, predicted: Array, weight: Array | None, shape: Shape) -> tuple[Array, Array]:
    """The wrong answers: each distinct truth * width + prediction, and its weight."""
    wrong = np.flatnonzero(truth != predicted)
    pairs = truth[wrong].astype(np.int64) * shape.width + predicted[wrong]
    weights = None if weight is None else weight[wrong]
    if shape.classes * shape.width > 2**22:
        distinct, places = np.unique(pairs, return_inverse=True)
        return distinct, np.bincount(places, weights).astype(np.float64)
    sums = np.bincount(pairs, weights).astype(np.float64)
    return np.flatnonzero(sums), sums[sums > 0]


def reliability_sums(hit: Array, probability: Array, units: Units) -> Sums:
    """Per bucket and bin: the weight, the weight that came true, and the probability claimed."""

    def chunk(rows: slice) -> Sums:
        claimed = np.clip(probability[rows].astype(np.float64, copy=False), 0, 1)
        place, part = _bin(claimed), units[rows]
        split = part.sum(None, place * 2 + hit[rows], 2 * BINS).reshape(-1, BINS, 2)
        others, hits = split[..., 0], split[..., 1]
        return {"weight": others + hits, "hits": hits, "claimed": part.sum(claimed, place, BINS)}

    return in_chunks(len(hit), chunk)


def top_claim(truth: Array, answers: Answers, classes: int) -> tuple[Array, Array] | None:
    """What calibration is judged on: of two classes the scored one, and of more the top class."""
    if answers.confidence is not None:
        return truth == answers.predicted, answers.confidence
    if not answers.probabilities or not answers.scores:
        return None
    if classes == 2 and answers.scores.keys() <= {0, 1}:
        code = max(answers.scores)
        return truth == code, answers.scores[code]
    if not answers.scores.keys() >= set(range(classes)):
        return None
    return truth == top_class(answers.scores), np.maximum.reduce(list(answers.scores.values()))


def lacks(meaning: Meaning, classes: int) -> dict[str, str]:
    """Why each optional sum would be absent."""
    no_scores = (
        "the run has no scores"
        if not meaning.confidence
        else "the run has only a confidence, not a score per class"
    )
    why = (
        "the run does not score every class" if meaning.probabilities else "the scores are not probabilities"
    )
    why = no_scores if not meaning.scored or (meaning.confidence and classes > 2) else why
    return {
        "tp": "the run has no predictions; set a `threshold`",
        "auc_positives": no_scores,
    } | dict.fromkeys(("log_loss", "brier", "calibration"), why)


def _counts(truth: Array, answers: Answers, units: Units, shape: Shape) -> Sums:
    classes, said = shape.classes, answers.predicted
    if said is None:
        return {"actual": units.sum(None, truth, classes)}
    wrong = truth != said
    split = units.sum(None, truth.astype(np.int32) * 2 + wrong, 2 * classes).reshape(-1, classes, 2)
    mistakes = np.flatnonzero(wrong)
    false = units[mistakes].sum(None, said[mistakes], shape.width)
    return {"tp": split[..., 0], "fn": split[..., 1], "fp": false[:, :classes], "strays": false[:, classes:]}


def _losses(truth: Array, answers: Answers, units: Units, shape: Shape) -> Sums:
    claim = top_claim(truth, answers, shape.classes)
    if claim is None:
        return {}
    hit, claimed = claim[0], np.clip(claim[1].astype(np.float64, copy=False), 0, 1)
    gap = hit - claimed
    sums = {"calibration": units.sum(gap, _bin(claimed), BINS)}
    if answers.confidence is not None:
        return sums
    if len(answers.scores) == 1:
        of_truth, squares = np.abs(claimed - ~hit), np.square(gap, out=gap)
    else:
        of_truth, squares = np.zeros(len(truth)), np.zeros(len(truth))
        for code, score in answers.scores.items():
            probability, here = np.clip(score.astype(np.float64, copy=False), 0, 1), truth == code
            np.copyto(of_truth, probability, where=here)
            squares += (probability - here) ** 2
        squares /= 2 if len(answers.scores) == 2 else 1  # as scikit-learn scales two classes
    return sums | {
        "log_loss": -units.sum(np.log(of_truth.clip(_EPSILON, 1 - _EPSILON, out=of_truth), out=of_truth)),
        "brier": units.sum(squares),
    }


def _bin(probability: Array) -> Array:
    """Ten bins of equal width, each including its upper edge."""
    return np.asarray((np.ceil(probability * BINS).astype(np.int8) - 1).clip(0, BINS))
