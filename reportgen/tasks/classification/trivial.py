"""Models that learn nothing, tallied from the truth alone."""

from collections.abc import Iterator, Sequence

import numpy as np

from reportgen.arrays import Array
from reportgen.metrics import Sums
from reportgen.tally import RunTally

_NO_SCORES = dict.fromkeys(("auc_positives", "log_loss", "brier", "calibration"), "this model gives no scores")


def trivial_models(sizes: Sums, actual: Array, names: Sequence[str]) -> Iterator[RunTally]:
    """Always one class (each of two, else the commonest), and the expected result of guessing at the class rates."""
    total = actual.sum()
    rates = actual / total
    for code in np.argsort(-actual, kind="stable")[: 2 if len(names) == 2 else 1]:
        always = (np.arange(len(names)) == code).astype(np.float64)
        yield as_tally(f"always {names[code]}", sizes, guessed(actual, total, always))
    held = rates[rates > 0]
    losses = {
        "log_loss": -total * (held * np.log(held)).sum(),
        "brier": total * (1 - (rates**2).sum()) / (2 if len(names) == 2 else 1),
        "calibration": np.zeros(1),
    }
    yield as_tally("random guess", sizes, guessed(actual, total, rates) | unranked(actual, rates) | losses)


def guessed(actual: Array, total: float, rates: Array) -> Sums:
    """The expected counts when each class is predicted at some rate, blindly."""
    return {"tp": actual * rates, "fn": actual * (1 - rates), "fp": (total - actual) * rates, "strays": np.zeros(0)}


def unranked(actual: Array, rates: Array) -> Sums:
    """What a constant score earns."""
    return {"auc_positives": actual / 2, "auc_negatives": np.zeros_like(actual), "average_precision": actual * rates}


def as_tally(name: str, sizes: Sums, sums: Sums) -> RunTally:
    totals = {key: values.sum() for key, values in sizes.items()} | sums
    return RunTally(name, {key: np.asarray(values)[None, None] for key, values in totals.items()}, None, _NO_SCORES)
