"""The arithmetic of "How to read this", on one run's four counts."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Lesson:
    """For a run that has at least one true positive and one case of another class."""

    tp: float
    fp: float
    fn: float
    tn: float

    @property
    def precision(self) -> float:
        return self.tp / (self.tp + self.fp)

    @property
    def recall(self) -> float:
        return self.tp / (self.tp + self.fn)

    @property
    def prevalence(self) -> float:
        return (self.tp + self.fn) / (self.tp + self.fp + self.fn + self.tn)

    @property
    def accuracy(self) -> float:
        return (self.tp + self.tn) / (self.tp + self.fp + self.fn + self.tn)

    def at_balance(self, share: float) -> tuple[float, float, float]:
        """Accuracy, F1 and the other side's F1, if the class made up `share` and the error rates held."""
        specificity = self.tn / (self.tn + self.fp)
        tp, tn = share * self.recall, (1 - share) * specificity
        errors = 1 - tp - tn
        return tp + tn, 2 * tp / (2 * tp + errors), 2 * tn / (2 * tn + errors)


def means(precision: float, recall: float) -> tuple[float, float, float]:
    """Arithmetic, geometric and harmonic."""
    return (precision + recall) / 2, math.sqrt(precision * recall), f_beta(precision, recall)


def f_beta(precision: float, recall: float, beta: float = 1.0) -> float:
    return (1 + beta**2) * precision * recall / (beta**2 * precision + recall)
