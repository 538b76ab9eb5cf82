"""Summing the whole and every slice, whichever way the passes go over the rows."""

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score

import reportgen
from reportgen.common.arrays import CHUNK
from reportgen.read.values.slices import Slicing
from reportgen.tally import BucketedRows
from tests.support import binary, close, config_of


def test_each_part_gets_its_own_rows_in_their_buckets():
    rng = np.random.default_rng(0)
    rows = CHUNK + 500
    values = rng.normal(size=rows)
    weight = rng.random(rows)
    codes = {
        "mixed": (3, rng.integers(3, size=rows)),
        "in order": (2, np.arange(rows) * 2 // rows),
        "with rows in no slice": (2, rng.integers(3, size=rows)),
        "as many as one pass takes": (256, rng.integers(256, size=rows)),
        "more": (257, rng.integers(257, size=rows)),
    }
    slicings = [Slicing(name, list(map(str, range(count))), of_rows) for name, (count, of_rows) in codes.items()]
    bucketed = BucketedRows.deal(rows, weight, None, slicings)
    sums = bucketed.sum(
        lambda batch, units: {"x": units.sum(batch), "part": units.sum(0 * batch + units.part_of_each_row)}, values
    )
    members = [np.ones(rows, bool), *(of_rows == code for count, of_rows in codes.values() for code in range(count))]
    for part, (found, is_member) in enumerate(zip(sums, members, strict=True)):
        buckets = 256 if part else 1024
        wanted = np.bincount(bucketed.units.bucket[is_member] % buckets, (values * weight)[is_member], buckets)
        np.testing.assert_allclose(found["x"], wanted, atol=1e-12)
        assert found["part"].sum() == pytest.approx(part * weight[is_member].sum())


def test_more_cores_give_the_same_digits_and_scikit_learns_figures(monkeypatch):
    (frame,) = binary(2 * CHUNK + 9, [1.5], digits=5)
    config = config_of(frame, columns={"weight": "w"}, slices=["region"], positive=[1])
    results = []
    for cores in (1, 4):
        monkeypatch.setattr("reportgen.common.cores.CORES", cores)
        results.append(reportgen.evaluate(config))
    alone, shared = results
    assert alone.metrics == shared.metrics and alone.analyses == shared.analyses
    for part, rows in ((None, frame), ({"region": "east"}, frame.filter(region="east"))):
        truth, score, weight = rows["truth", "score", "w"]
        assert shared.value("a", "roc_auc", slice=part) == close(roc_auc_score(truth, score, sample_weight=weight))
        precision = average_precision_score(truth, score, sample_weight=weight)
        assert shared.value("a", "average_precision", slice=part) == close(precision)
        assert shared.value("a", "f1", slice=part) == close(f1_score(truth, score >= 0.5, sample_weight=weight))
