"""Columns as the usual tools name and shape them. Each layout holds the same six answers."""

import numpy as np
import pandas as pd
import pytest

from tests.support import close, codes, evaluate

Y, P = np.array([1, 1, 1, 0, 0, 0]), np.array([0.9, 0.8, 0.3, 0.6, 0.2, 0.1])
SAID, SURE = (P >= 0.5).astype(int), np.maximum(P, 1 - P)
WORDS = np.array(["ham", "spam"])
PAIRS = np.c_[1 - P, P].tolist()

LAYOUTS = {
    "scikit-learn": {"y_true": Y, "y_pred": SAID, "y_proba": P},
    "predict_proba": {"y_test": Y, "0": 1 - P, "1": P},
    "a score for the other class": {"actual": WORDS[Y], "p_ham": 1 - P},
    "caret": {"obs": WORDS[Y], "pred": WORDS[SAID], "ham": 1 - P, "spam": P},
    "tidymodels": {"kind": WORDS[Y], ".pred_class": WORDS[SAID], ".pred_ham": 1 - P, ".pred_spam": P},
    "PyCaret": {"age": range(6), "kind": WORDS[Y], "prediction_label": WORDS[SAID], "prediction_score": SURE},
    "H2O": {"actual": Y, "predict": SAID, "p0": 1 - P, "p1": P},
    "AutoGluon": {"label": WORDS[Y], "ham": 1 - P, "spam": P},
    "Spark ML": {
        "label": Y * 1.0,
        "rawPrediction": np.log(PAIRS).tolist(),
        "probability": PAIRS,
        "prediction": SAID * 1.0,
    },
    "a list as text": {"target": Y, "probs": [str(pair) for pair in PAIRS]},
    "Hugging Face, top label": {"truth": WORDS[Y], "label": WORDS[SAID], "score": SURE},
    "Hugging Face, all scores": {
        "truth": WORDS[Y],
        "scores": [[{"label": "spam", "score": p}, {"label": "ham", "score": 1 - p}] for p in P],
    },
}


def holds(result):
    positive = "spam" if "spam" in result.positives else "1"
    assert [result.value("a", name, positive) for name in ("tp", "fp", "roc_auc")] == close([2, 1, 8 / 9])


@pytest.mark.parametrize("saved_as", ["csv", "parquet", "jsonl"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_tools_layout_is_understood(layout, saved_as, tmp_path):
    frame, path = pd.DataFrame(LAYOUTS[layout]), tmp_path / f"run.{saved_as}"
    if saved_as == "jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        getattr(frame, f"to_{saved_as}")(path, index=False)
    holds(evaluate(path))


def test_a_kaggle_submission_answers_in_the_truths_own_column():
    truth = pd.DataFrame({"PassengerId": range(11, 17), "Survived": Y})
    holds(evaluate(truth.assign(Survived=P)[::-1], truth=truth))


def test_several_runs_may_be_columns_of_one_file(tmp_path):
    pd.DataFrame({"truth": Y, "forest": P, "tree": 1 - P}).to_csv(tmp_path / "all.csv")
    result = evaluate(runs=[{"predictions": tmp_path / "all.csv", "columns": {"score": c}} for c in ("forest", "tree")])
    assert [result.value(run, "roc_auc") for run in ("forest", "tree")] == close([8 / 9, 1 / 9])


def test_a_converted_confidence_is_reported():
    assert "score-is-confidence" in codes(evaluate(LAYOUTS["PyCaret"]))
