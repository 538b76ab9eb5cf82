"""A run of several trainings: each equals a build of its own, and the intervals follow the published formulas."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.special import softmax
from sklearn import metrics as sk

import reportgen
from tests.support import binary, close, codes, evaluate, values

KEYS = {"columns": {"weight": "w", "group": "g"}, "slices": ["region"]}


def recipes(*runs, **keys):
    return reportgen.evaluate(
        {"runs": [{"name": n, "repeats": list(repeats)} for n, repeats in zip("abc", runs, strict=False)]} | keys
    )


def trainings(task, seed, count=3, rows=240):
    rng, (base,) = np.random.default_rng(seed), binary(rows, [1], seed)
    kinds, names = rng.integers(3, size=rows), np.array(["ant", "bee", "cat"])
    has, size = rng.random((rows, 3)) < 0.4, rng.normal(size=rows)
    for at, frame in enumerate(binary(rows, rng.uniform(1, 2, count), seed)):
        if task == "classes":
            scores = softmax(rng.normal(size=(rows, 3)) + 2 * np.eye(3)[kinds], axis=1)
            said = np.where(rng.random(rows) < 0.02 * at, "elk", names[scores.argmax(axis=1)])
            frame = base.drop("score").with_columns(
                truth=names[kinds], prediction=said, **{f"p_{n}": scores[:, k] for k, n in enumerate(names)}
            )
        elif task == "regression":
            frame = base.drop("score").with_columns(truth=size, prediction=size + rng.normal(size=rows))
        elif task == "multilabel":
            scores = {f"p_{n}": 0.3 * has[:, k] + 0.7 * rng.random(rows) for k, n in enumerate(names)}
            frame = base.drop("score").with_columns(truth=pl.Series(["|".join(names[row]) for row in has]), **scores)
        elif task == "ranking":
            frame = frame.with_columns(pl.col("w", "region").first().over("g"), query=pl.col("g"))
        yield frame


def task_of(name):
    return {"task": name if name in ("regression", "multilabel", "ranking") else "classification"}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("form", ["files", "a column"])
@pytest.mark.parametrize("task", ["binary", "classes", "regression", "multilabel", "ranking"])
def test_each_repeat_equals_a_build_on_its_file_alone(task, form, seed):
    frames, keys = list(trainings(task, seed)), task_of(task) | (KEYS if seed else {})
    if form == "files":
        result = recipes(frames, **keys)
    else:
        stacked = pl.concat(frame.with_columns(seed=at) for at, frame in enumerate(frames)).sample(
            fraction=1, shuffle=True, seed=0
        )
        result = evaluate(stacked, **keys | {"columns": keys.get("columns", {}) | {"repeat": "seed"}})
    alone = [values(evaluate(frame, **keys)) for frame in frames]
    found = {("a", row.metric, row.positive, None): row.values for row in result.repeats}
    assert found == close({key: [repeat[key] for repeat in alone] for key in alone[0] if key[3] is None})
    means = {key: np.mean(np.array([repeat[key] for repeat in alone], float)) for key in alone[0]}
    assert values(result) == close(means)


@pytest.mark.parametrize("task", ["binary", "regression", "multilabel", "ranking"])
def test_each_fold_equals_a_build_on_its_rows_alone(task):
    frames = [f.with_columns(fold=(pl.col("g") // (at + 1)) % 3) for at, f in enumerate(trainings(task, 1, 2, 900))]
    keys = task_of(task) | KEYS
    result = recipes(frames, **keys | {"columns": KEYS["columns"] | {"fold": "fold"}})
    alone = [values(evaluate(frame.filter(fold=fold), **keys)) for frame in frames for fold in range(3)]
    assert values(result) == close({key: np.mean([repeat[key] for repeat in alone]) for key in alone[0]})
    assert result.runs[0].trainings[:4] == ["#1, fold 0", "#1, fold 1", "#1, fold 2", "#2, fold 0"]


def errors(rng, count, rows=400, luck=0.1):
    shared = rng.normal(size=rows)
    return np.array([shared + rng.normal(luck * rng.normal(), 1, rows) for _ in range(count)])


def as_frames(errors, **more):
    return [pl.DataFrame({"truth": np.zeros(len(repeat)), "prediction": repeat} | more) for repeat in errors]


def mean_covariance(a, b=None):
    """Of two repeats' means over the rows; within one run, of two different repeats."""
    if b is None:
        return np.cov(a)[~np.eye(len(a), dtype=bool)].mean() / a.shape[1]
    return np.cov(a, b)[: len(a), len(a) :].mean() / a.shape[1]


def test_unmatched_repeats_follow_obuchowski_and_rockette():
    rng = np.random.default_rng(1)
    a, b = np.split(errors(rng, 9), [4])
    b = b + 0.3 * rng.normal(size=400)
    between = [side.mean(axis=1).var(ddof=1) / len(side) for side in (a, b)]
    variance = sum(between) + mean_covariance(a) + mean_covariance(b) - 2 * mean_covariance(a, b)
    margin = np.sqrt(variance) * stats.t.ppf(0.975, variance**2 / (between[0] ** 2 / 3 + between[1] ** 2 / 4))
    result = recipes(as_frames(a), as_frames(b), task="regression")
    found = result.lookup.comparison("b", "bias")
    assert (found.low, found.high) == close((b.mean() - a.mean() - margin, b.mean() - a.mean() + margin), 1e-3)
    variance = between[0] + mean_covariance(a)
    margin = np.sqrt(variance) * stats.t.ppf(0.975, 3 * (variance / between[0]) ** 2)
    assert result.lookup.row("a", "bias").high == close(a.mean() + margin, 1e-3)


def test_matching_takes_out_the_luck_that_repeats_share():
    rng = np.random.default_rng(0)
    a = 5 + errors(rng, 5, luck=0.5)
    b = a - 0.2 + 0.3 * rng.normal(size=a.shape)
    found = [
        recipes(as_frames(a), as_frames(b), task="regression", matched_repeats=matched) for matched in (False, True)
    ]
    assert [result.lookup.comparison("b", "mae").verdict for result in found] == ["unclear", "better"]


def test_folds_follow_nadeau_and_bengio():
    a, b = np.split(np.abs(errors(np.random.default_rng(0), 6)), 2)
    fold = np.arange(400) % 4
    result = recipes(as_frames(a, k=fold), as_frames(b, k=fold), task="regression", columns={"fold": "k"})
    gaps = np.array([(b - a)[:, fold == k].mean(axis=1) for k in range(4)]).ravel()
    t = gaps.mean() / np.sqrt((1 / 12 + 1 / 3) * gaps.var(ddof=1))
    found = result.lookup.comparison("b", "mae")
    assert (found.p, found.method) == (close(2 * stats.t.sf(abs(t), 11)), "folds")


def test_a_fold_that_lacks_a_class_is_named_and_the_folds_are_pooled():
    (frame,) = binary(300, [2])
    frame = frame.with_columns(fold=pl.when(truth=1).then(pl.col("id") % 2).otherwise(pl.col("id") % 3))
    result = evaluate(frame, columns={"fold": "fold"}, positive=1)
    assert result.value("a", "f1") == close(sk.f1_score(frame["truth"], frame["score"] >= 0.5))
    assert result.value("a", "roc_auc") == close(sk.roc_auc_score(frame["truth"], frame["score"]))
    (said,) = (finding.message for finding in result.findings if finding.code == "pooled-folds")
    assert "(fold 2)" in said and result.lookup.row("a", "f1", "1").method == "pooled-folds"
    assert "odd-repeat" not in codes(result) and "averaged" not in " ".join(result.verdicts[0].sentences)


@pytest.mark.parametrize("rows", ["same", "separate"])
def test_a_run_without_a_fold_column_takes_no_other_runs_folds(rows):
    old, new = binary()
    old = old[:80].with_columns(pl.col("id") + 1000) if rows == "separate" else old
    result = evaluate(old, new.with_columns(fold=pl.col("id") % 5), columns={"fold": "fold"}, rows=rows)
    assert [len(run.trainings) for run in result.runs] == [0, 5]
    assert result.value("a", "roc_auc") == close(sk.roc_auc_score(old["truth"], old["score"]))


def test_runs_with_other_folds_are_not_paired():
    old, new = (
        frame.with_columns(fold=(pl.col("id") // size) % 5) for frame, size in zip(binary(), (1, 2), strict=True)
    )
    result = evaluate(old, new, columns={"fold": "fold"})
    assert "other-folds" in codes(result) and result.lookup.comparison("b", "accuracy").method == "square-and-add"


def test_a_warning_about_folds_says_how_they_differ():
    old, new = (frame.with_columns(fold=pl.col("id") % 5) for frame in binary())
    renumbered = new.with_columns(fold=4 - pl.col("fold"))
    runs = [
        {"name": "a", "repeats": [old, old]},
        {"name": "b", "repeats": [new] * 3},
        {"name": "c", "repeats": [new] * 2},
    ]
    runs.append({"name": "d", "repeats": [renumbered] * 2})
    result = reportgen.evaluate({"runs": runs, "columns": {"fold": "fold"}})
    assert [finding.message.split(". ")[0] for finding in result.findings if finding.code == "other-folds"] == [
        "“b” cannot be compared with “a” fold by fold, since “a” has 2 repeats of the cross-validation, and not 3",
        "“d” cannot be compared with “a” fold by fold, since the folds, taken in order, hold other rows",
    ]


def test_fixes_less_breaks_is_the_gain_in_right_answers_however_many_repeats_each_run_has():
    frames = binary(skills=[0.5, 3, 3, 1, 1.5])
    runs = [{"name": "a", "repeats": frames[:2]}, {"name": "b", "repeats": frames[2:]}]
    right = [((frame["score"] >= 0.5) == frame["truth"]).sum() for frame in frames]
    analyses = reportgen.evaluate({"runs": runs}).analyses
    (changes,) = (each for each in analyses if each.kind == "disagreement" and each.positive is None)
    assert changes.fixes - changes.breaks == pytest.approx(np.mean(right[2:]) - np.mean(right[:2]), abs=1)


def test_the_values_of_each_training_are_for_the_class_that_is_asked_for():
    frames = binary(skills=[1, 2, 3])
    result = reportgen.evaluate({"runs": [{"name": "a", "repeats": frames}]})
    for positive in (0, 1):
        recalls = [sk.recall_score(frame["truth"], frame["score"] >= 0.5, pos_label=positive) for frame in frames]
        assert result.values_by_training("a", "recall", positive) == close(recalls)
    with pytest.raises(KeyError):
        result.values_by_training("b", "recall")


def test_folds_may_stand_in_the_truth():
    old, new = binary()
    truth = old.select("id", "truth", kfold=pl.col("id") % 5)
    result = evaluate(old["id", "score"], new["id", "score"].reverse(), truth=truth, columns={"fold": "kfold"})
    areas = [sk.roc_auc_score(new["truth"][k::5], new["score"][k::5]) for k in range(5)]
    assert result.values_by_training("b", "roc_auc") == close(areas)


@pytest.mark.parametrize("wild_in", [slice(None), slice(1)], ids=["every repeat", "one repeat"])
def test_a_wild_row_does_not_excuse_a_worse_recipe(wild_in):
    a, b = np.split(errors(np.random.default_rng(0), 10, luck=0.02), 2)
    b = 2 * b
    b[wild_in, 0] = 9999
    assert recipes(as_frames(a), as_frames(b), task="regression").lookup.comparison("b", "mae").verdict == "worse"


@pytest.mark.parametrize("scale", [lambda p: p, lambda p: np.log(p / (1 - p)) * 7], ids=["probabilities", "logits"])
@pytest.mark.parametrize("positive", [0, 1])
def test_one_tuned_threshold_serves_every_repeat(positive, scale):
    frames = [frame.with_columns(score=scale(frame["score"].to_numpy())) for frame in binary(3000, [1.5, 2, 2.5])]
    result = recipes(frames, positive=positive)
    (tuned, *_), (curve,) = (
        next(a.tuned for a in result.analyses if a.kind == "thresholds"),
        [a for a in result.analyses if a.kind == "curve"],
    )

    def f1s(threshold):
        return [sk.f1_score(f["truth"], f["score"] >= threshold, pos_label=positive) for f in frames]

    assert (tuned.value, *tuned.spread) == close(
        (np.mean(f1s(tuned.threshold)), min(f1s(tuned.threshold)), max(f1s(tuned.threshold)))
    )
    assert tuned.value > max(np.mean(f1s(scale(p))) for p in np.linspace(0.1, 0.9, 9)) - 1e-3
    caught = [
        np.mean([((f["truth"] == positive) & ((f["score"] >= t) == bool(positive))).sum() for f in frames])
        for t in curve.thresholds[::9]
    ]
    assert curve.tp[::9] == close(caught) and len(curve.repeats) == 3


def test_a_confusion_matrix_is_that_of_one_training_on_average():
    frames = list(trainings("classes", 0))
    (found,) = (analysis for analysis in recipes(frames).analyses if analysis.kind == "confusion")
    matrices = [
        sk.confusion_matrix(f["truth"], f["prediction"], labels=["ant", "bee", "cat", "elk"])[:3] for f in frames
    ]
    assert found.cells == close(np.mean(matrices, axis=0).tolist())


def folded_with_uneven_weights(scores_of):
    rng = np.random.default_rng(3)
    truth = np.arange(600) % 2
    cases = {"id": np.arange(600), "truth": truth, "w": np.exp(rng.normal(0, 2, 600)), "k": np.arange(600) // 2 % 3}
    return [pl.DataFrame(cases | {"score": scores_of(truth, rng)}) for _ in range(6)]


def test_perfect_runs_have_one_interval_whatever_rounding_leaves_of_their_auc():
    frames = folded_with_uneven_weights(lambda truth, rng: 0.6 * truth + 0.3 * rng.random(600))
    result = evaluate(*frames, columns={"weight": "w", "fold": "k"})
    for positive in "01":
        rows = [row for row in result.metrics if row.metric == "roc_auc" and row.positive == positive]
        assert {row.value for row in rows} == {1.0}
        assert [row.low for row in rows] == close([rows[0].low] * 6)


def test_rounding_is_no_difference_between_folded_runs():
    """In a slice of one class, kappa is 0 for any run."""
    frames = folded_with_uneven_weights(lambda truth, rng: rng.random(600))
    frames = [frame.with_columns(kind=pl.col("truth")) for frame in frames]
    result = evaluate(*frames, columns={"weight": "w", "fold": "k"}, slices=["kind"])
    in_slices = [row for row in result.comparisons if row.metric == "kappa" and row.slice]
    assert {(row.difference, row.p) for row in in_slices} == {(0, 1)}
