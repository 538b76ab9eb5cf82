"""The sums of a classification run that need no sorting: counts, losses and calibration bins."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from reportgen.arrays import Array
from reportgen.metrics import Sums
from reportgen.tally.buckets import CHUNK, Units, in_chunks
from reportgen.tally.population import Population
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


class Unsorted(NamedTuple):
    whole: Sums
    sliced: Sums | None
    confusions: tuple[Array, Array] | None
    reliability: dict[int | None, Sums]
    """By the class that a column scores; under None, of the confidence in the top class."""


def unsorted(
    truth: Array, answers: Answers, population: Population, shape: Shape, featured: Collection[int]
) -> Unsorted:
    """`featured` holds the classes whose own scores get a reliability diagram."""
    units, claim = population.units, _top_claim(truth, answers, shape.classes)
    reliability: dict[int | None, Sums] = {
        code: reliability_sums(truth == code, score, units)
        for code, score in answers.scores.items()
        if answers.probabilities and code in featured
    }
    if claim and claim.code not in reliability:
        reliability[claim.code] = reliability_sums(claim.hit, claim.probability, units)

    def part(rows: Array | slice, own: Units) -> Sums:
        sums = row_sums(truth[rows], answers[rows], own, shape)
        if claim is None:
            return sums
        bins = reliability[claim.code]
        if own is not units:
            bins = reliability_sums(claim.hit[rows], claim.probability[rows], own)
        return sums | {"calibration": bins["hits"] - bins["claimed"]}

    wrong = None if answers.predicted is None else _confusions(truth, answers.predicted, units.weight, shape)
    return Unsorted(*population.tally(part), wrong, reliability)


def row_sums(truth: Array, answers: Answers, units: Units, shape: Shape) -> Sums:
    def chunk(rows: slice) -> Sums:
        part = truth[rows], answers[rows], units[rows], shape
        return _counts(*part) | _losses(*part)

    return in_chunks(len(truth), chunk, max(CHUNK, 4 * units.buckets * shape.width))


def _confusions(truth: Array, predicted: Array, weight: Array | None, shape: Shape) -> tuple[Array, Array]:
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


class _Claim(NamedTuple):
    code: int | None
    hit: Array
    probability: Array


def _top_claim(truth: Array, answers: Answers, classes: int) -> _Claim | None:
    """What calibration is judged on: of two classes the scored one, and of more the top class."""
    if answers.confidence is not None:
        return _Claim(None, truth == answers.predicted, answers.confidence)
    if not _covers_every_class(answers, classes):
        return None
    if classes == 2 and answers.scores.keys() <= {0, 1}:
        code = max(answers.scores)
        return _Claim(code, truth == code, answers.scores[code])
    return _Claim(None, truth == top_class(answers.scores), reduce(np.maximum, answers.scores.values()))


def _covers_every_class(answers: Answers, classes: int) -> bool:
    """Whether each class has a probability, if only as the rest of the other's."""
    scored = answers.scores.keys()
    either = classes == 2 and scored <= {0, 1}
    return answers.probabilities and bool(scored) and (either or scored >= set(range(classes)))


def lacks(meaning: Meaning, classes: int) -> dict[str, str]:
    """Why each optional sum would be absent."""
    no_scores = f"the run has {'only a confidence, not a score per class' if meaning.confidence else 'no scores'}"
    why = "the run does not score every class" if meaning.probabilities else "the scores are not probabilities"
    why = no_scores if not meaning.scored or (meaning.confidence and classes > 2) else why
    return {"tp": "the run has no predictions; set a `threshold`", "auc_positives": no_scores} | dict.fromkeys(
        ("log_loss", "brier", "calibration"), why
    )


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
    if not _covers_every_class(answers, shape.classes):
        return {}
    if len(answers.scores) == 1:
        ((code, score),) = answers.scores.items()
        claimed, hit = np.clip(score.astype(np.float64, copy=False), 0, 1), truth == code
        of_truth, squares = np.abs(claimed - ~hit), (hit - claimed) ** 2
    else:
        of_truth, squares = np.zeros(len(truth)), np.zeros(len(truth))
        for code, score in answers.scores.items():
            probability, here = np.clip(score.astype(np.float64, copy=False), 0, 1), truth == code
            np.copyto(of_truth, probability, where=here)
            squares += (probability - here) ** 2
        squares /= 2 if len(answers.scores) == 2 else 1  # as scikit-learn scales two classes
    return {
        "log_loss": -units.sum(np.log(of_truth.clip(_EPSILON, 1 - _EPSILON, out=of_truth), out=of_truth)),
        "brier": units.sum(squares),
    }


def _bin(probability: Array) -> Array:
    """Ten bins of equal width, each including its upper edge."""
    return np.asarray((np.ceil(probability * BINS).astype(np.int8) - 1).clip(0, BINS))
