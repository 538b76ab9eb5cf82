"""Position is the last resort, and each case counts once."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import metrics as sk

from tests.support import binary, close, codes, evaluate, refusal

FRAME = binary(300, [2])[0].to_pandas()
AUC = close(sk.roc_auc_score(FRAME["truth"], FRAME["score"]))
MIXED = FRAME.sample(frac=1, random_state=0)


def saved(frame, path, index=False):
    writers = {".csv": frame.to_csv, ".parquet": frame.to_parquet, ".xlsx": frame.to_excel}
    writers[path.suffix](path, index=index)
    return path


@pytest.mark.parametrize("kind", ["csv", "parquet", "xlsx"])
def test_a_shuffled_index_is_joined_on_where_both_files_have_one(kind, tmp_path):
    truth, run = (saved(f[[c]], tmp_path / f"{c}.{kind}", True) for f, c in ((FRAME, "truth"), (MIXED, "score")))
    assert evaluate(run, truth=truth).value("a", "roc_auc") == AUC


def test_weights_from_a_shuffled_run_stay_with_their_rows(tmp_path):
    truth, run = (
        saved(FRAME[["truth"]], tmp_path / "t.csv", True),
        saved(MIXED[["score", "w"]], tmp_path / "a.csv", True),
    )
    expected = sk.roc_auc_score(FRAME["truth"], FRAME["score"], sample_weight=FRAME["w"])
    assert evaluate(run, truth=truth, columns={"weight": "w"}).value("a", "roc_auc") == close(expected)


def test_a_fresh_index_on_the_truth_does_not_undo_an_order_that_fits(tmp_path):
    truth = saved(MIXED[["truth"]].reset_index(drop=True), tmp_path / "truth.csv", True)
    assert evaluate(saved(MIXED[["score"]], tmp_path / "a.csv", True), truth=truth).value("a", "roc_auc") == AUC


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("name", ["idx", "id", "sample_index"])
def test_shuffled_row_numbers_beside_a_truth_without_ids_are_a_question(name, first):
    run = pd.DataFrame({name: MIXED["id"].to_numpy() + first, "score": MIXED["score"].to_numpy()})
    assert f"`columns: {{position: {name}}}`" in refusal(run, truth=FRAME[["truth"]])
    assert evaluate(run, truth=FRAME[["truth"]], columns={"position": name}).value("a", "roc_auc") == AUC


def test_a_split_keeps_its_shuffled_index_beside_answers_in_that_order():
    assert evaluate(MIXED["score"].to_numpy(), truth=MIXED[["truth"]]).value("a", "roc_auc") == AUC


@pytest.mark.parametrize("shared", [["text"], ["g", "place"]])
def test_columns_in_common_that_stand_in_another_order_are_joined_on(shared):
    truth, run = (
        frame.assign(text="row " + frame["id"].astype(str), place=frame["id"] % 4).reset_index()[[*shared, column]]
        for frame, column in ((FRAME, "truth"), (MIXED, "score"))
    )
    assert evaluate(run, truth=truth).value("a", "roc_auc") == AUC


@pytest.mark.parametrize("with_truth_file", [False, True])
def test_series_and_dates_in_two_orders_are_joined_although_the_series_follow_the_truth(with_truth_file):
    frame = pd.DataFrame(
        {"store": np.repeat(["a", "b", "c"], 20), "date": np.tile(pd.date_range("2026-01-01", periods=20), 3)}
    )
    frame["truth"] = np.repeat([10, 20, 30], 20) + np.random.default_rng(0).normal(size=60)
    frame["prediction"] = frame["truth"] + 1
    by_date = frame.sort_values(["date", "store"], ignore_index=True)
    if with_truth_file:
        result = evaluate(by_date.drop(columns="truth"), truth=frame.drop(columns="prediction"), task="regression")
    else:
        result = evaluate(frame, by_date, task="regression")
    assert result.value(result.runs[-1].name, "mae") == close(1)


@pytest.mark.parametrize(("column", "metric"), [("score", "roc_auc"), ("prediction", "accuracy")])
def test_pandas_name_for_a_lone_column_is_a_header_if_the_rest_is_as_long_as_the_truth(column, metric, tmp_path):
    frame = FRAME.assign(prediction=(FRAME["score"] > 0.5).astype(int))
    run = saved(pd.DataFrame(frame[column].to_numpy()), tmp_path / "a.csv")
    result = evaluate(run, truth=frame[["truth"]])
    expected = AUC if column == "score" else close(sk.accuracy_score(frame["truth"], frame["prediction"]))
    assert result.value("a", metric) == expected and "header-or-data" not in codes(result)


def test_a_row_too_many_at_the_end_is_not_taken_for_that_header(tmp_path):
    (tmp_path / "a.csv").write_text("".join(f"{label}\n" for label in [*FRAME["truth"], 1]))
    assert FRAME["truth"][0] == 0 and "one row more" in refusal(tmp_path / "a.csv", truth=FRAME[["truth"]])


@pytest.mark.parametrize("engine", ["local", pytest.param("spark", marks=pytest.mark.xdist_group("spark"))])
def test_an_id_of_two_columns_joins_however_its_date_is_stored(engine, request, tmp_path):
    if engine == "spark":
        request.getfixturevalue("spark")
    frame = FRAME.assign(shop=FRAME["id"] % 4, ds=pd.Timestamp(2026, 1, 1) + pd.to_timedelta(FRAME["g"], "D"))
    truth = saved(frame[["shop", "ds", "truth"]].assign(ds=frame["ds"].dt.date), tmp_path / "truth.parquet")
    run = saved(frame[["ds", "shop", "score"]][::-1], tmp_path / "run.csv")
    result = evaluate(run, truth=truth, columns={"id": ["shop", "ds"]}, engine=engine)
    assert result.value("a", "roc_auc") == AUC and result.test_set.groups == 4


def test_the_parts_of_an_id_do_not_run_together():
    frame = {"a": ["x|y", "x"], "b": ["z", "y|z"], "truth": [0, 1], "prediction": [0, 0]}
    assert evaluate(frame, columns={"id": ["a", "b"]}).value("a", "accuracy") == 0.5


@pytest.mark.parametrize("truth_file", [False, True])
@pytest.mark.parametrize("name", ["id", "idx", "index", "image_id"])
def test_rows_that_a_sampler_repeated_count_once(name, truth_file, tmp_path):
    frame = FRAME.rename(columns={"id": name})[[name, "truth", "score"]]
    padded = pd.concat([frame, frame[:4]])
    for rank in range(8):
        saved(padded[rank::8], tmp_path / f"rank-{rank}.csv")
    result = evaluate(tmp_path, **({"truth": frame[[name, "truth"]]} if truth_file else {}))
    assert (result.test_set.rows, result.value("a", "roc_auc")) == (300, AUC)
    assert any("4 rows that repeat another" in finding.message for finding in result.findings)


@pytest.mark.parametrize(("name", "index"), [("image_path", False), ("text", False), ("id", True)])
def test_a_copy_is_known_by_any_name_of_its_case(name, index, tmp_path):
    frame = FRAME[["truth", "score"]].assign(**{name: [f"val/{at}.jpg" for at in range(300)]})
    path = saved(pd.concat([frame, frame[:3]], ignore_index=True), tmp_path / "run.csv", index)
    assert evaluate(path).value("a", "roc_auc") == AUC


@pytest.mark.parametrize("name", ["text", "prompt"])
def test_texts_that_do_not_line_up_are_a_question(name):
    frame = FRAME.assign(text=[f"case {at}" for at in range(300)])
    run = frame[["text", "score"]].drop(10).rename(columns={"text": name}).reset_index(drop=True)
    assert "not row by row" in refusal(run, truth=frame[["text", "truth"]][:-1])


def test_an_index_from_one_beside_one_from_zero_is_no_shift():
    truth, run = FRAME[["truth"]].assign(index=range(300)), FRAME[["score"]].assign(index=range(1, 301))
    assert evaluate(run, truth=truth).value("a", "roc_auc") == AUC


@pytest.mark.parametrize("name", ["fold", "epoch", "run"])
def test_cases_that_stand_once_a_round_get_a_word(name):
    frame = pd.concat([FRAME[["truth", "score"]].assign(**{name: at}) for at in range(3)], ignore_index=True)
    assert "rows-not-independent" in codes(evaluate(frame))
    assert "rows-not-independent" not in codes(evaluate(FRAME[["truth", "score"]].assign(**{name: FRAME["id"] % 3})))


def test_equal_rows_without_an_id_all_count():
    assert evaluate({"truth": [1, 1, 1, 0], "prediction": [1, 1, 1, 1]}).value("a", "accuracy") == 0.75


def test_an_id_that_repeats_across_parts_names_both(tmp_path):
    saved(FRAME[:200], tmp_path / "part-0.csv")
    saved(FRAME[199:].assign(score=0.5), tmp_path / "part-1.csv")
    said = refusal(tmp_path)
    assert "part-1.csv, line 2" in said and "part-0.csv, line 201" in said


@pytest.mark.parametrize("extra", [{}, {"run": np.repeat([1, 2], 300)}])
def test_a_second_run_under_the_first_is_never_offered_as_more_rows(extra):
    said = refusal(pl.concat(binary(300)).drop("w", "g").with_columns(**extra))
    assert "stands twice" in said and "id: null" not in said and "group" not in said


def test_shuffled_ids_whose_hashes_start_alike_are_still_matched(monkeypatch):
    """The two ids that differ only in their last letter are given one hash."""
    hash_of = pl.Series.hash
    monkeypatch.setattr(pl.Series, "hash", lambda ids: hash_of(ids.str.strip_chars_end("xy")))
    ids = [*(f"case {number}" for number in range(300)), "twin x", "twin y"]
    truth = pl.DataFrame({"id": ids, "truth": [0, 1] * 151})
    answers = truth.rename({"truth": "prediction"}).reverse()
    assert evaluate(answers, truth=truth).value("a", "accuracy") == 1
    assert "twin x" in refusal(answers.with_columns(pl.col("id").replace("twin y", "twin x")), truth=truth)
