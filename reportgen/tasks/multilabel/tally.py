"""The counts of a multi-label run, and of the models that learn nothing."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from reportgen.arrays import Array
from reportgen.metrics import Sums
from reportgen.tally import RunTally
from reportgen.tally.buckets import Units
from reportgen.tasks.classification.trivial import as_tally, guessed, unranked


def row_sums(truth: csr_array, said: csr_array | None, units: Units) -> Sums:
    def summed(matrix: csr_array) -> Array:
        rows, codes = matrix.nonzero()
        return units[rows].sum(None, codes, matrix.shape[1])

    if said is None:
        return {"actual": summed(truth)}
    known, others = said[:, : truth.shape[1]], said[:, truth.shape[1] :]
    hits = truth.multiply(known)
    return {
        "tp": summed(hits),
        "fp": summed(known - hits),
        "fn": summed(truth - hits),
        "strays": units.sum(others.sum(axis=1))[:, None],
        "exact": units.sum(wrong_labels(truth, said) == 0),
    }


def wrong_labels(truth: csr_array, said: csr_array) -> Array:
    """Per row, the labels missed and the labels wrongly given."""
    hits = truth.multiply(said[:, : truth.shape[1]]).sum(axis=1)
    return np.asarray(truth.sum(axis=1) + said.sum(axis=1) - 2 * hits)


def trivial_models(truth: csr_array, weight: Array, sizes: Sums) -> Iterator[RunTally]:
    """No label at all, and the expected result of giving each label at its own rate."""
    actual, total = truth.T @ weight, weight.sum()
    for name, rates in (("never any label", np.zeros(len(actual))), ("random guess", actual / total)):
        held = rates.clip(1e-300, 1 - 1e-15)
        exact = weight @ np.exp(np.log1p(-held).sum() + truth @ (np.log(held) - np.log1p(-held)))
        ranked = unranked(actual, rates) if rates.any() else {}
        yield as_tally(name, sizes, guessed(actual, total, rates) | ranked | {"exact": exact, "strays": np.zeros(1)})
