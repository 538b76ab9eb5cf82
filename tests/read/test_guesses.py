"""What is assumed of a column must fit the data, and marks for "unknown" are no classes."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import softmax
from sklearn import metrics as sk

from tests.support import binary, close, codes, evaluate, refusal

Y, P = (binary(400, [2.5])[0][name].to_numpy() for name in ("truth", "score"))
TRUTH, WORDS = pl.DataFrame({"truth": Y}), np.array(["ham", "spam"])
KINDS = np.arange(400) % 3
SCORES = softmax(np.random.default_rng(0).normal(size=(400, 3)) + 2 * np.eye(3)[KINDS], axis=1)
PETS, TOP = np.array(["dog", "cat", "bee"]), SCORES.argmax(axis=1)


def accuracy(*frames, **keys):
    return evaluate(*frames, **keys).value("a", "accuracy")


@pytest.mark.parametrize("answers", [P, (P >= 0.5).astype(int)], ids=["scores", "classes"])
@pytest.mark.parametrize("form", ["series", "frame", "csv", "parquet", "json"])
def test_pandas_unnamed_column_is_no_score_of_class_0(form, answers, tmp_path):
    source = pd.Series(answers) if form == "series" else pd.DataFrame(answers)
    if form not in ("series", "frame"):
        getattr(source.rename(columns=str), f"to_{form}")(source := tmp_path / f"run.{form}")
    assert accuracy(source, truth=TRUTH) == close(sk.accuracy_score(Y, P >= 0.5))


@pytest.mark.parametrize("threshold", [0.2, 0.5, 0.8])
@pytest.mark.parametrize("names", [WORDS, np.array([0, 1])], ids=["words", "numbers"])
def test_a_confidence_under_any_threshold_gives_the_probability(names, threshold):
    said = (threshold <= P).astype(int)
    frame = {"target": names[Y], "prediction_label": names[said], "prediction_score": np.where(said, P, 1 - P)}
    result = evaluate(frame)
    assert result.value("a", "log_loss") == close(sk.log_loss(Y, P))
    assert result.value("a", "accuracy") == close(sk.accuracy_score(Y, said))


@pytest.mark.parametrize("feature", ["class", "y", "response"])
def test_a_feature_named_like_the_truth_is_a_question(feature):
    assert "`columns: {truth: sold}`" in refusal({feature: KINDS % 2, "sold": Y, "prediction": (P >= 0.5) * 1})


@pytest.mark.parametrize("names", [PETS, np.array([2, 0, 1])], ids=["words", "numbers"])
def test_indexed_labels_settle_predictions_and_scores(names):
    frame = {
        "label": names[KINDS],
        "indexedLabel": KINDS * 1.0,
        "probability": SCORES.tolist(),
        "prediction": TOP * 1.0,
    }
    result = evaluate(frame)
    assert result.value("a", "accuracy") == close(sk.accuracy_score(KINDS, TOP))
    assert result.value("a", "log_loss") == close(sk.log_loss(KINDS, SCORES))


def test_a_bad_model_is_not_rescued_by_another_order():
    noise = softmax(np.random.default_rng(1).normal(size=(400, 3)), axis=1)
    assert accuracy({"truth": KINDS, "probs": noise.tolist()}) == close(sk.accuracy_score(KINDS, noise.argmax(axis=1)))


@pytest.mark.parametrize("kind", [int, float, str])
def test_a_truth_of_minus_100_is_a_row_to_skip(kind):
    kept = np.arange(400) % 5 > 0
    result = evaluate({"truth": np.where(kept, KINDS, -100).astype(kind), "prediction": TOP})
    assert result.value("a", "accuracy") == close(sk.accuracy_score(KINDS[kept], TOP[kept]))
    assert "skipped-truth" in codes(result)


@pytest.mark.parametrize("keys", [{"positive": -100}, {"class_order": [-100, 0]}, {"labels": {-100: "low"}}])
def test_minus_100_is_a_class_where_the_config_names_it(keys):
    assert accuracy({"truth": [-100, -100, 0, 0], "prediction": [-100, 0, 0, 0]}, **keys) == 0.75


@pytest.mark.parametrize(
    "truth",
    [
        {"truth": np.eye(3, dtype=int)[KINDS].tolist()},
        {"truth": [str(row) for row in np.eye(3)[KINDS]]},
        {"truth": [json.dumps(row) for row in np.eye(3, dtype=bool)[KINDS].tolist()]},
        {f"true_{at}": (at == KINDS) * 1 for at in range(3)},
    ],
    ids=["lists", "NumPy's text", "booleans", "columns"],
)
def test_a_one_hot_truth_is_read(truth):
    assert evaluate(truth | {"probs": SCORES.tolist()}).value("a", "log_loss") == close(sk.log_loss(KINDS, SCORES))


@pytest.mark.parametrize("wrap", [lambda v: [v], lambda v: str([v]), lambda v: json.dumps([[v]])])
def test_answers_may_stand_in_lists_of_one(wrap):
    said = WORDS[(P >= 0.5) * 1].tolist()
    assert accuracy({"truth": WORDS[Y], "prediction": list(map(wrap, said))}) == close(np.mean(WORDS[Y] == said))
    sizes = evaluate({"truth": Y + 0.5, "prediction": list(map(wrap, P.tolist()))}, task="regression")
    assert sizes.value("a", "mae") == close(np.abs(Y + 0.5 - P).mean())


@pytest.mark.parametrize("kind", ["jsonl", "csv", "parquet"])
@pytest.mark.parametrize("output", ["zero-shot", "top_k=1"])
def test_hugging_faces_outputs_are_read(output, kind, tmp_path):
    order = np.argsort(-SCORES, axis=1)
    answers = {"labels": PETS[order].tolist(), "scores": np.take_along_axis(SCORES, order, 1).tolist()}
    if output == "top_k=1":
        answers = {"prediction": [[{"label": a[0], "score": b[0]}] for a, b in zip(*answers.values(), strict=True)]}
    frame, path = pd.DataFrame({"truth": PETS[KINDS]} | answers), tmp_path / f"run.{kind}"
    if kind == "jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        getattr(frame, f"to_{kind}")(path, index=False)
    assert accuracy(path) == close(sk.accuracy_score(KINDS, TOP))


def test_a_path_leads_to_any_depth_of_json(tmp_path):
    rows = [{"doc": {"meta": {"gold": t}}, "resps": [[{"text": p}]]} for t, p in zip("aabb", "abbb", strict=True)]
    (tmp_path / "run.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert accuracy(tmp_path / "run.jsonl", columns={"truth": "doc.meta.gold", "prediction": "resps.0.0.text"}) == 0.75


def test_minus_infinity_ranks_lowest():
    score = np.where(P < 0.1, -np.inf, np.log(P))
    assert evaluate({"truth": Y, "score": score}).value("a", "roc_auc") == close(sk.roc_auc_score(Y, score.clip(-99)))


def test_single_precision_is_clipped_as_scikit_learn_does():
    score = np.where(np.arange(400) % 50, P, 0).astype(np.float32)
    assert evaluate({"truth": Y, "score": score}).value("a", "log_loss") == close(sk.log_loss(Y, score), 1e-6)


def test_extract_takes_the_first_group_and_no_match_is_wrong():
    frame = {"truth": [*"AABB"], "prediction": ["Answer: A. Not B.", "I cannot say", "answer: B, Answer: A", None]}
    assert accuracy(frame, extract="(?i)answer: ([AB])") == 0.5
    assert accuracy(frame, extract="(B)", run={"extract": "([AB])[.]$"}) == 0


def test_many_unread_answers_stand_in_the_verdict():
    better = {"truth": WORDS[Y], "prediction": np.where(np.arange(400) % 2, WORDS[Y], np.char.add(WORDS[Y], "."))}
    result = evaluate(better, {"truth": WORDS[Y], "prediction": WORDS[(P >= 0.5) * 1]})
    assert all("may be unfair" in verdict.headline for verdict in result.verdicts)
    assert (result.findings[0].code, result.findings[0].level) == ("stray-predictions", "serious")


@pytest.mark.parametrize(
    ("start", "name"),
    [(b"% Iris\n@RELATION iris\n", "ARFF"), (b"\x89HDF\r\n", "HDF5"), (b"SQLite format 3\0", "SQLite")],
)
def test_a_format_that_is_not_read_is_called_by_its_name(start, name, tmp_path):
    (tmp_path / "run.csv").write_bytes(start + b"a,b\n")
    assert name in refusal(tmp_path / "run.csv")


@pytest.mark.parametrize("names", [WORDS, np.array([0, 1])], ids=["words", "numbers"])
@pytest.mark.parametrize("scale", [lambda c: 100 * c, np.log], ids=["percent", "logarithm"])
def test_a_confidence_that_is_no_probability_is_not_ranked_as_one_class(scale, names):
    said = (P >= 0.5) * 1
    result = evaluate({"truth": names[Y], "prediction": names[said], "score": scale(np.maximum(P, 1 - P))})
    assert result.value("a", "roc_auc") is None and "score-left-out" in codes(result)


def test_one_low_value_does_not_hide_a_confidence():
    said, sure = (P >= 0.5) * 1, np.append(0.1, np.maximum(P, 1 - P)[1:])
    result = evaluate({"truth": Y, "prediction": said, "confidence": sure})
    assert result.value("a", "roc_auc") == close(sk.roc_auc_score(Y, np.where(said, sure, 1 - sure)))


@pytest.mark.parametrize(
    ("form", "pattern"), [('{{"label": "{}"}}', 'label": "(.)'), ('{{"a": {}}}', r"(\d)"), ("[{}]", r"\[(\d)")]
)
def test_extract_sees_an_answer_as_it_is_written(form, pattern):
    assert accuracy({"truth": KINDS, "prediction": list(map(form.format, TOP))}, extract=pattern) == close(
        np.mean(KINDS == TOP)
    )


def test_a_pattern_that_finds_several_classes_in_an_answer_is_warned_of():
    frame = {"truth": [*"BBBAA"], "prediction": ["A look gives B"] * 3 + ["A"] * 2}
    assert "extract-ambiguous" in codes(evaluate(frame, extract=r"\b([AB])\b"))
    assert accuracy(frame, extract=r"(?s).*\b([AB])\b") == 1
