import json

import numpy as np
import pytest
from sklearn import metrics as sk

from tests.support import close, evaluate, values

LABELS = np.array(["cat", "dog", "elk", "fox"])


def drawn(seed, rows=200):
    rng = np.random.default_rng(seed)
    truth = rng.random((rows, 4)) < [0.5, 0.3, 0.2, 0.1]
    return truth, (0.3 * truth + 0.7 * rng.random((rows, 4))).round(seed % 3 + 1), rng.random(rows) + 0.1


def sets(matrix, written=list):
    return [written(LABELS[row].tolist()) for row in matrix]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_metrics_agree_with_scikit_learn(seed, weighted):
    truth, scores, weight = drawn(seed)
    frame = {"truth": sets(truth, "|".join), "w": weight} | {
        f"p_{name}": scores[:, at] for at, name in enumerate(LABELS)
    }
    keys = {"run": {"threshold": 0.6, "thresholds": {"fox": 0.7}}, "columns": {"weight": "w"} if weighted else {}}
    result, said = evaluate(frame, task="multilabel", **keys), scores >= [0.6, 0.6, 0.6, 0.7]
    by = {"sample_weight": weight if weighted else None}
    assert result.value("a", "subset_accuracy") == close(sk.accuracy_score(truth, said, **by))
    assert result.value("a", "hamming_loss") == close(sk.hamming_loss(truth, said, **by))
    for name, reference, given, averages in (
        ("precision", sk.precision_score, said, ("macro", "micro", "weighted")),
        ("recall", sk.recall_score, said, ("macro", "micro", "weighted")),
        ("f1", sk.f1_score, said, ("macro", "micro", "weighted")),
        ("roc_auc", sk.roc_auc_score, scores, ("macro",)),
        ("average_precision", sk.average_precision_score, scores, ("macro",)),
    ):
        each = reference(truth, given, average=None, **by).tolist()
        assert [result.value("a", name, label) for label in LABELS] == close(each)
        for average in averages:
            assert result.value("a", f"{average}_{name}") == close(reference(truth, given, average=average, **by))
    assert {found.positive for found in result.analyses if found.kind == "thresholds"} == set(LABELS)


@pytest.mark.parametrize("written", ["; ".join, json.dumps, repr, list, lambda labels: "|".join(labels[::-1])])
def test_every_way_to_write_a_set_gives_one_result(written):
    truth, scores, _ = drawn(0)

    def measured(how):
        return values(evaluate({"truth": sets(truth, how), "prediction": sets(scores > 0.6, how)}, task="multilabel"))

    assert measured(written) == measured("|".join)


def test_a_label_that_the_truth_lacks_is_a_false_alarm():
    result = evaluate({"truth": ["a", "b", ""], "prediction": ["a|z", "b", ""]}, task="multilabel")
    assert result.value("a", "micro_precision") == close(2 / 3)
    assert result.value("a", "subset_accuracy") == close(2 / 3)
