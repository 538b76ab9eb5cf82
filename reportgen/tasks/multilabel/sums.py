"""The counts of a multi-label run."""

import numpy as np
from scipy.sparse import csr_array

from reportgen.arrays import Array
from reportgen.tally.buckets import Units
from reportgen.tally.sums import Sums
from reportgen.tasks.multilabel.interpret import LabelMatrices


def row_sums(rows: LabelMatrices, units: Units) -> Sums:
    def summed(matrix: csr_array) -> Array:
        places, codes = matrix.nonzero()
        return units[places].sum(None, codes, matrix.shape[1])

    if rows.predicted is None:
        return {"actual": summed(rows.truth)}
    known, unknown = rows.predicted[:, : rows.truth.shape[1]], rows.predicted[:, rows.truth.shape[1] :]
    hits = rows.truth.multiply(known)
    return {
        "tp": summed(hits),
        "fp": summed(known - hits),
        "fn": summed(rows.truth - hits),
        "unknown": units.sum(unknown.sum(axis=1))[:, None],
        "exact": units.sum(wrong_labels(rows) == 0),
    }


def wrong_labels(rows: LabelMatrices) -> Array:
    """Per row, the labels missed and the labels wrongly given. Without predictions, no row is right."""
    if rows.predicted is None:
        return np.ones(rows.truth.shape[0])
    hits = rows.truth.multiply(rows.predicted[:, : rows.truth.shape[1]]).sum(axis=1)
    return np.asarray(rows.truth.sum(axis=1) + rows.predicted.sum(axis=1) - 2 * hits)
