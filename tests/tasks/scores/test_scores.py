"""Marked examples in plain tables."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import proportion_confint

import reportgen
from tests import support
from tests.support import close, codes


def evaluate(*frames, **keys):
    return support.evaluate(*frames, task="scores", **keys)


def refusal(*frames, **keys):
    return support.refusal(*frames, task="scores", **keys)


def tried(marks):
    """From a list of marks for each example."""
    return {
        "id": [at for at, attempts in enumerate(marks) for _ in attempts],
        "score": [mark for attempts in marks for mark in attempts],
    }


def analysis(result, kind):
    return [analysis for analysis in result.analyses if analysis.kind == kind][-1]


@pytest.mark.parametrize(
    "marks",
    [
        ["C", "I", "P", "N", "C"],
        [1, 0, 0.5, 0, 1],
        ["true", "False", "0.5", "no", "PASS"],
        ["100%", "0%", "50%", "0%", "100%"],
    ],
)
def test_a_mark_may_be_a_number_a_word_or_a_letter(marks):
    assert evaluate({"id": range(5), "grade": marks}).value("a", "mean") == 0.5


def test_single_marks_of_0_and_1_get_wilsons_interval_and_mcnemars_test():
    a, b = np.random.default_rng(0).random((2, 300)) < [[0.6], [0.7]]
    result = evaluate({"id": range(300), "correct": a}, pl.DataFrame({"id": range(300), "correct": b}).reverse())
    row = result.lookup.row("b", "mean")
    table = np.histogram2d(a, b, 2)[0]
    assert (row.low, row.high) == close(proportion_confint(b.sum(), 300, method="wilson"))
    assert result.lookup.comparison("b", "mean").p == close(mcnemar(table).pvalue)
    assert f"Of every 100 examples it gets {100 * b.mean():.0f} right" in result.verdicts[0].sentences[0]


def test_tries_are_averaged_first_and_then_paired_by_example():
    rng = np.random.default_rng(1)
    level = rng.normal(6, 2, 200)
    runs = [[of_example + gain + rng.normal(size=rng.integers(1, 6)) for of_example in level] for gain in (0, 0.2)]
    a, b = (np.array([attempts.mean() for attempts in run]) for run in runs)
    result = evaluate(*map(tried, runs))
    row = result.lookup.row("b", "mean")
    test = stats.ttest_rel(b, a)
    assert (row.value, row.low, row.high) == close((b.mean(), *stats.ttest_1samp(b, 0).confidence_interval()), 2e-3)
    assert result.lookup.comparison("b", "mean").p == pytest.approx(test.pvalue, rel=0.25)
    record = analysis(result, "example_record")
    gains = b - a
    assert (record.won, record.tied, record.lost) == ((gains > 0).sum(), 0, (gains < 0).sum())
    assert (record.win_sizes.mean, record.loss_sizes.largest) == close((gains[gains > 0].mean(), -gains.min()))
    spread = analysis(result, "mark_spread")
    assert spread.shares == close((np.histogram(b, [*spread.starts, spread.ends[-1]])[0] / 200).tolist())


@pytest.mark.parametrize("k", [1, 2, 5])
def test_pass_at_k_is_the_share_of_all_draws_that_hold_a_pass(k):
    rng = np.random.default_rng(k)
    marks = [rng.choice([0, 0, 0.5, 1], rng.integers(5, 9)) for _ in range(40)] + [[0] * 5, [1] * 5]
    expected = np.mean([np.mean([1 in drawn for drawn in combinations(attempts, k)]) for attempts in marks])
    assert evaluate(tried(marks), metrics=[f"pass@{k}"]).value("a", f"pass@{k}") == close(expected)


@pytest.mark.parametrize(
    ("marks", "why"), [([[1, 0, 1], [1, 0]], "only 2 attempts"), ([[1, 7, 9]] * 2, "not between 0 and 1")]
)
def test_pass_at_k_is_undefined_without_enough_tries_or_a_pass_mark(marks, why):
    row = evaluate(tried(marks), metrics=["pass@3"]).lookup.row("a", "pass@3")
    assert row.value is None and why in row.reason


def test_questions_that_share_a_passage_are_one_unit():
    passages = np.random.default_rng(0).normal(5, 2, 60)
    frame = {"id": range(300), "passage": np.arange(300) // 5, "score": passages.repeat(5)}
    row = evaluate(frame, columns={"group": "passage"}).lookup.row("a", "mean")
    assert (row.low, row.high) == close(tuple(stats.ttest_1samp(passages, 0).confidence_interval()), 5e-3)


def test_an_example_that_one_run_has_no_mark_for_is_left_out_of_all_unless_it_is_given_one():
    a = tried([[1], [0], [0], [0], [1]])
    b = tried([[1], [None], [1, None], [0], [1]])
    for keys, means in (({}, (0.5, 0.75)), ({"rows": "separate"}, (0.4, 0.75)), ({"unmarked": 0}, (0.4, 0.5))):
        result = evaluate(a, b, **keys)
        assert (result.value("a", "mean"), result.value("b", "mean")) == close(means)
        assert any("2 of 6 attempts have no score" in finding.message for finding in result.findings)


def test_a_run_gains_nothing_by_failing_on_the_hard_examples():
    full = tried([[1]] * 120 + [[0]] * 80)
    skipping = tried([[1]] * 105 + [[0]] * 35 + [[None]] * 60)
    result = evaluate(full, skipping, gates=[{"metric": "mean", "max_drop": 0.01}])
    found = result.lookup.comparison("b", "mean")
    assert (found.difference, found.verdict, result.passed) == (close(-15 / 140), "unclear", False)


@pytest.mark.parametrize(("mark", "keys"), [("correct", {}), ("good", {"columns": {"id": "question"}})])
def test_a_saved_index_and_true_or_false_do_not_hide_the_header(mark, keys, tmp_path):
    (tmp_path / "a.csv").write_text(f",question,{mark}\n0,a?,True\n1,b?,False\n2,c?,True\n3,d?,False\n")
    result = evaluate(tmp_path / "a.csv", **keys)
    assert (result.value("a", "mean"), result.test_set.rows) == (0.5, 4)


def test_own_metrics_are_worked_out_for_each_try_and_serve_prefer():
    base = tried([[1, 0], [1], [1, None]]) | {"tokens": [10, 300, 40, 200, None]}
    cheap = base | {"tokens": [1, 3, 4, 2, None]}
    metrics = [
        {"name": "long", "mean": "case when tokens > 160 then 1 else 0 end", "better": "lower"},
        {"name": "per_pass", "mean": "tokens", "over": "score", "better": "lower"},
    ]
    result = evaluate(base, cheap, metrics=metrics, prefer={"lowest": "per_pass", "within": 0})
    assert (result.value("a", "long"), result.value("a", "per_pass")) == close((1.5 / 3, (155 + 40 + 200) / 2.5))
    assert result.recommended == "b"


def test_where_a_lower_mark_is_better_the_lower_run_wins():
    toxic = np.random.default_rng(0).random(100)
    result = evaluate(
        *({"id": range(100), "score": scores} for scores in (toxic, toxic / 2)), better="lower", examples=1
    )
    assert result.lookup.comparison("b", "mean").verdict == "better" and analysis(result, "example_record").won == 100
    assert analysis(result, "cases").won[0].answer.value == close(toxic.max() / 2)
    assert evaluate(tried([[1, 0]]), better="lower", metrics=["pass@2"]).lookup.info["pass@2"].better == "lower"


def test_weights_and_slices_can_come_from_a_list_of_the_examples():
    listed = pl.DataFrame({"id": [2, 1, 0], "topic": ["x", "y", "y"], "w": [1, 1, 3], "price": [1, 2, 4]})
    metrics = [{"name": "earned", "mean": "score * price", "better": "higher"}]
    result = evaluate(
        tried([[1, 0], [1], [0]]), truth=listed, slices=["topic"], columns={"weight": "w"}, metrics=metrics
    )
    assert {row.slice and row.slice.value: row.value for row in result.metrics if row.metric == "mean"} == close(
        {None: 0.5, "x": 0, "y": 0.625}
    )
    assert result.value("a", "earned") == close((3 * 2 + 2) / 5)


def test_repeats_are_trainings_and_not_tries():
    rng = np.random.default_rng(0)
    marks = rng.random((3, 50, 2)) < [[[0.3]], [[0.5]], [[0.7]]]
    frames = [pl.DataFrame(tried(of_seed)).with_columns(seed=seed) for seed, of_seed in enumerate(marks * 1.0)]
    frames[0][[0, 1], "score"] = None
    expected = marks[:, 1:].mean(axis=(1, 2)).tolist()
    result = evaluate(pl.concat(frames), frames[1].drop("seed"), columns={"repeat": "seed"}, examples=2)
    assert result.values_by_training("a", "mean") == close(expected) and result.value("a", "mean") == close(
        np.mean(expected)
    )


@pytest.mark.parametrize(
    ("more", "said", "answer", "mean"),
    [
        ({"model": list("xxxyyy")}, "where: {model: x}", {"where": {"model": "y"}}, 1 / 3),
        ({"setup": ["cot"] * 3 + ["plain"] * 3}, "attempt: setup", {"columns": {"attempt": "setup"}}, 0.5),
        ({"temperature": [0.2] * 3 + [1.0] * 3}, "where: {temperature: 0.2}", {"where": {"temperature": "1.0"}}, 1 / 3),
        ({"n_shot": [0] * 3 + [1] * 3}, "where: {n_shot: 0}", {"where": {"n_shot": "1"}}, 1 / 3),
        ({"judge_score": [5, 4, 3, 2, 1, 0]}, "columns: {score: score}", {"columns": {"score": "judge_score"}}, 2.5),
        ({"task_id": list("aabbcc")}, "the id could be", {"columns": {"id": ["task_id", "id"]}}, 0.5),
        ({"question": list("uvwxyz")}, "input: null", {"columns": {"input": None}}, 0.5),
    ],
)
def test_rows_that_may_not_be_tries_are_asked_about(more, said, answer, mean):
    frame = {"id": [0, 1, 2] * 2, "score": [1, 1, 0, 0, 0, 1]} | more
    assert said in refusal(frame)
    assert evaluate(frame, **answer).value("a", "mean") == close(mean)


@pytest.mark.parametrize(
    "more",
    [
        {"epoch": [1, 1, 1, 2, 2, 2]},
        {"completion_id": [0] * 3 + [1] * 3},
        {"output": list("ABCABD")},
        {"model": ["x"] * 6},
    ],
)
def test_ordinary_tries_raise_no_question(more):
    assert evaluate({"id": [0, 1, 2] * 2, "score": [1, 1, 0, 0, 0, 1]} | more).test_set.rows == 3


def test_without_ids_the_question_or_else_the_position_matches_the_rows():
    a = pl.DataFrame({"question": list("uvw"), "correct": [1, 0, 0]})
    assert analysis(evaluate(a, a.reverse()), "example_record").tied == 3
    assert analysis(evaluate(a.drop("question"), a.drop("question").reverse()), "example_record").tied == 1
    assert "has no id column" in refusal(a, a.drop("question"))
    assert "has no id column" in refusal(a.drop("question"), a.drop("question").head(2), rows="common")
    assert "columns: {id: question}" in refusal(pl.concat([a, a]))


@pytest.mark.parametrize(
    ("frame", "keys", "said"),
    [
        ({"id": [1, 2], "score": ["1", "timeout"]}, {}, 'row 2: the score "timeout" is not a number'),
        ({"id": [1, 2], "score": [None, None]}, {}, "2 of 2 examples have no score"),
        ({"id": [1, 2], "a": [1, 0], "b": [3, 4]}, {}, "no column looks like the score"),
        ({"id": [1, 1], "score": [1, 0], "t": ["x", "y"]}, {"slices": ["t"]}, '"t" varies among the attempts'),
        ({"id": [1], "score": [1]}, {"metrics": [{"name": "m", "mean": "truth", "better": "higher"}]}, "no truth"),
        ({"id": [1], "score": [1]}, {"engine": "spark"}, "task: scores"),
    ],
)
def test_a_bad_file_or_config_is_refused(frame, keys, said):
    assert said in refusal(frame, **keys)


@pytest.mark.parametrize(
    ("frames", "code"),
    [
        ([{"id": range(5), "score": [-1, 3, 7, 9, 10]}], "odd-mark"),
        ([{"id": range(4), "question": list("uuvv"), "score": [1, 0, 1, 1]}], "rows-not-independent"),
        ([{"id": [1, 2], "acc": [1, 0]}, {"id": [1, 2], "f1": [0.5, 0.2]}], "different-marks"),
        ([{"id": [1, 2], "score": [1, 0]}, {"id": [1, 2], "score": [100, 0]}], "other-scale"),
        (
            [{"id": [1, 2], "question": list(questions), "score": [1, 0]} for questions in ("uv", "vu")],
            "other-questions",
        ),
    ],
)
def test_doubtful_marks_are_warned_of(frames, code):
    assert code in codes(evaluate(*frames))
    assert code not in codes(evaluate({"id": range(5), "question": list("uvwxy"), "score": [-2, -1, 7, 9, 10]}))


def test_texts_stay_in_the_files_unless_examples_are_asked_for(tmp_path):
    texts = {"id": [1, 2], "input": ["start " + "x" * 900 + " secret?", "b"], "output": ["hush " + "y" * 900, "c"]}
    config = support.config_of(texts | {"score": [1, 1]}, texts | {"score": [0, 1]}, task="scores")
    folder = reportgen.build(config, tmp_path).folder
    assert not any(word in path.read_bytes() for path in folder.iterdir() for word in (b"secret?", b"hush "))
    (case,) = analysis(reportgen.evaluate(config | {"examples": 5}), "cases").lost
    assert (case.about[-8:], len(case.about), case.answer.text[:5], len(case.answer.text)) == (
        " secret?",
        500,
        "hush ",
        500,
    )
