"""The expected sums of models that learn nothing, from the weight of each class alone."""

import numpy as np

from reportgen.arrays import Array
from reportgen.tally.sums import Sums

NO_SCORES = dict.fromkeys(("auc_positives", "log_loss", "brier", "calibration"), "this model gives no scores")


def guessed(actual: Array, total: Array, rates: Array) -> Sums:
    """The counts when each class is predicted at some rate, blindly."""
    return {"tp": actual * rates, "fn": actual * (1 - rates), "fp": (total - actual) * rates, "unknown": np.zeros(1)}


def unranked(actual: Array, rates: Array) -> Sums:
    """What a constant score earns."""
    return {"auc_positives": actual / 2, "auc_negatives": np.zeros_like(actual), "average_precision": actual * rates}
