"""A sweep in many small pieces, of which some hold one class or one score."""

import numpy as np
import pytest
from sklearn import metrics as sk

from tests.support import binary, close, evaluate, values


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("digits", "chunk"), [(None, 1), (None, 7), (2, 3), (1, 16), (0, 5)])
def test_the_size_of_the_pieces_changes_nothing(digits, chunk, weighted, monkeypatch):
    (frame,) = binary(90, [1.5], seed=chunk, digits=digits)
    keys = {"columns": {"weight": "w"} if weighted else {}}
    whole = evaluate(frame, **keys)
    monkeypatch.setattr("reportgen.tally.scores.sort.CHUNK", chunk)
    pieced = evaluate(frame, **keys)
    truth, score, weight = frame["truth"], frame["score"], frame["w"] if weighted else None
    for code, ranked in ((1, score), (0, -score)):
        for metric, reference in (("roc_auc", sk.roc_auc_score), ("average_precision", sk.average_precision_score)):
            expected = reference(truth == code, ranked, sample_weight=weight)
            assert pieced.value("a", metric, str(code)) == close(expected)
    assert values(pieced, "low") == close(values(whole, "low"))
    assert pieced.model_dump()["analyses"] == close(whole.model_dump()["analyses"])


@pytest.mark.parametrize("rows", [255, 256, 65_536])
def test_a_bucket_can_hold_any_number_of_rows(rows):
    """One group fills one bucket, and its counts stand at the edge of an integer type."""
    truth = np.r_[np.ones(rows, int), 0]
    result = evaluate({"truth": truth, "prediction": truth, "g": truth}, columns={"group": "g"})
    assert (result.value("a", "tp", "1"), result.value("a", "tn", "0")) == (rows, rows)
