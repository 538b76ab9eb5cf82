"""Spelling classes and ids, and lining rows up."""

import polars as pl
import pytest

from tests.support import binary, close, codes, evaluate, refusal, values


@pytest.mark.parametrize(
    ("truth", "said"),
    [
        ([1, 0], ["1.0", " 0 "]),
        ([1, 0], [True, False]),
        (["TRUE", "false"], [1, 0]),
        (["Spam", "é"], ["SPAM", "e\u0301"]),
    ],
)
def test_spellings_of_one_class_match(truth, said):
    assert evaluate({"truth": truth, "prediction": said}).value("a", "accuracy") == 1


def test_padded_numbers_are_classes_of_their_own():
    result = evaluate({"truth": ["01", "1", "1.10", "1.1"] * 3, "prediction": ["1", "1", "1.1", "1.1"] * 3})
    assert result.value("a", "accuracy") == 0.5


def test_labels_merge_classes():
    frame = {"truth": ["cat", "dog", "car"], "prediction": ["dog", "cat", "cat"]}
    assert evaluate(frame, labels={"cat": "pet", "dog": "pet"}).value("a", "accuracy") == close(2 / 3)


def test_ids_join_across_types_but_007_is_not_7():
    truth = pl.DataFrame({"id": [7, 8], "truth": [1, 0]})
    assert evaluate({"id": ["8.0", "7"], "prediction": [0, 1]}, truth=truth).value("a", "accuracy") == 1
    assert "lacks 1 row" in refusal({"id": ["007", "8"], "prediction": [1, 0]}, truth=truth)


def test_common_rows_equal_a_build_on_those_rows():
    old, new = binary()
    new = new.with_columns(score=pl.when(pl.col("id") != 300).then("score"))
    common = evaluate(old[50:], new[:500], rows="common")
    kept = pl.col("id").is_between(50, 499) & (pl.col("id") != 300)
    assert common.metrics == evaluate(old.filter(kept), new.filter(kept)).metrics
    assert "common-rows" in codes(common)


@pytest.mark.parametrize("dropped", [[], ["id"]])
def test_separate_rows_equal_a_build_of_each_run(dropped):
    old, new = (frame.drop(dropped) for frame in binary())
    found = values(evaluate(old[:200], new[100:], rows="separate"))
    for run, frame in (("a", old[:200]), ("b", new[100:])):
        assert {("a", *key[1:]): v for key, v in found.items() if key[0] == run} == close(values(evaluate(frame)))


def test_files_in_different_orders_without_ids_are_refused():
    old, new = (frame.select("truth", "score") for frame in binary())
    assert "add an id column" in refusal(old, new.reverse())


@pytest.mark.parametrize(
    ("weights", "message"), [([1, -1], "the weight is -1"), ([1, None], "weight is missing"), ([0, 0], "not all 0")]
)
def test_bad_weights_are_refused(weights, message):
    assert message in refusal({"truth": [1, 0], "prediction": [1, 0], "w": weights}, columns={"weight": "w"})


def test_text_ids_are_matched_rightly_even_if_their_hashes_collide(monkeypatch):
    monkeypatch.setattr(pl.Series, "hash", lambda ids: pl.zeros(len(ids), pl.UInt64, eager=True))
    truth = pl.DataFrame({"id": ["a", "b", "c", "d"], "truth": [1, 1, 0, 0]})
    result = evaluate({"id": ["d", "a", "c", "b"], "prediction": [0, 1, 1, 1]}, truth=truth)
    assert result.value("a", "accuracy") == 0.75
