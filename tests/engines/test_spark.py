"""Real Spark in local mode, against the default engine."""

import numpy as np
import polars as pl
import pytest
from scipy.special import softmax

import reportgen
from tests.support import binary, close, codes, config_of, evaluate, refusal, values

pytestmark = pytest.mark.xdist_group("spark")
EVERYTHING = {"columns": {"weight": "w", "group": "g"}, "slices": ["region", "age"]}


@pytest.fixture
def files(spark, tmp_path, monkeypatch):
    """Saves frames in shuffled order, and makes bands and shares so small that every sweep and join spans several."""
    monkeypatch.setattr("reportgen.engines.spark.batches.BATCH_CELLS", 10_000)
    monkeypatch.setattr("reportgen.engines.spark.sweep.BAND_ROWS", 1500)

    def save(*frames, kinds=("parquet", "csv", "ndjson")):
        paths = [tmp_path / f"{at}.{kind}" for at, kind in zip(range(len(frames)), kinds, strict=False)]
        for at, (frame, path) in enumerate(zip(frames, paths, strict=True)):
            getattr(frame.sample(fraction=1, shuffle=True, seed=at), f"write_{path.suffix[1:]}")(path)
        return paths

    return save


@pytest.fixture
def refuse(spark, monkeypatch):
    """Makes methods of the session's settings or of its frames raise, as on a serverless cluster."""
    from pyspark.errors import AnalysisException

    def refused(*args, **keys):
        raise AnalysisException("[NOT_SUPPORTED_WITH_SERVERLESS]")

    def patch(settings=(), frames=()):
        for kind, names in ((type(spark.conf), settings), (type(spark.range(1)), frames)):
            for name in names:
                monkeypatch.setattr(kind, name, refused)

    return patch


def agree(config):
    local = reportgen.evaluate(config)
    distributed = reportgen.evaluate(config | {"engine": "spark"})
    assert values(distributed) == close(values(local))
    for part in ("rows", "groups", "classes", "slices"):
        assert distributed.test_set.model_dump()[part] == close(local.test_set.model_dump()[part])
    for table in ("metrics", "comparisons"):
        pairs = zip(getattr(distributed, table), getattr(local, table), strict=True)
        widths = [
            (a.high - a.low) / (b.high - b.low)
            for a, b in pairs
            if b.low is not None and b.high > b.low and b.metric != "ece"
        ]
        # The engines deal rows into different buckets, and 256 buckets fix a width to about 6%.
        assert np.median(widths) == pytest.approx(1, abs=0.05) and 0.7 < min(widths) <= max(widths) < 1.4
    return local, distributed


def test_several_test_sets_agree(files, tmp_path):
    files(*(binary(4000, [2.0], seed)[0] for seed in (1, 2)), kinds=("parquet", "parquet"))
    config = {"test_sets": ["0", "1"], "runs": [{"name": "a", "predictions": tmp_path / "${test_set}.parquet"}]}
    local, distributed = (reportgen.evaluate(config | {"engine": engine}).metrics for engine in ("local", "spark"))
    assert {row.key: row.value for row in distributed} == close({row.key: row.value for row in local})


def analyses(result, kind):
    return [found.model_dump() for found in result.analyses if found.kind == kind]


@pytest.mark.parametrize("keys", [{}, EVERYTHING], ids=["plain", "everything"])
def test_two_classes(files, keys):
    old, new = (frame.with_columns(age=pl.col("id") % 97 + 0.5) for frame in binary(6000))
    local, distributed = agree(config_of(*files(old, new.with_columns(pl.col("score").round(1))), **keys))
    for kind in ("confusion", "disagreement", "distribution", "costs"):
        assert analyses(distributed, kind) == close(analyses(local, kind))
    tuned = [
        [(t["threshold"], t["value"]) for a in analyses(r, "thresholds") for t in a["tuned"]]
        for r in (distributed, local)
    ]
    assert tuned[0] == close(tuned[1])


def test_several_classes_against_a_truth_file_on_common_rows(files):
    rng = np.random.default_rng(0)
    names = np.array(["ant", "bee", "cat"])
    truth = rng.integers(3, size=4000)
    ids = [f"r{at}" for at in range(4000)]
    scores = softmax(rng.normal(size=(4000, 3)) + np.eye(3)[truth], axis=1)
    scored = pl.DataFrame({"id": ids} | {f"p_{name}": scores[:, at] for at, name in enumerate(names)})
    said = pl.DataFrame(
        {"id": ids, "prediction": np.where(rng.random(4000) < 0.6, names[truth], rng.choice(["ANT", "elk"], 4000))}
    )
    labels, *runs = files(pl.DataFrame({"id": ids, "label": names[truth]})[50:], scored[:3900], said)
    local, distributed = agree(config_of(*runs, truth=labels, rows="common"))
    assert codes(distributed) == codes(local) >= {"common-rows", "unlabelled-rows", "stray-predictions"}


def test_regression(files):
    rng = np.random.default_rng(0)
    frame = binary(5000)[0].drop("score").with_columns(truth=1e6 + rng.normal(size=5000), age=pl.col("id") % 5)
    runs = (frame.with_columns(prediction=pl.col("truth") + rng.normal(0, size, 5000)) for size in (0.5, 0.4))
    local, distributed = agree(config_of(*files(*runs), task="regression", **EVERYTHING))
    assert analyses(distributed, "residuals") == close(analyses(local, "residuals"), 1e-6)


def test_repeats_and_folds(spark, tmp_path):
    frames = [frame.with_columns(seed=at, k=(pl.col("id") // (at + 1)) % 3) for at, frame in enumerate(binary(1500))]
    pl.concat(frames).write_csv(tmp_path / "stacked.csv")
    for fold in range(3):
        frames[0].filter(k=fold).drop("k", "seed").write_parquet(tmp_path / f"fold-{fold}.parquet")
    stacked = {"name": "a", "predictions": tmp_path / "stacked.csv", "columns": {"repeat": "seed", "fold": "k"}}
    config = {"runs": [stacked, {"name": "b", "repeats": tmp_path / "fold-*.parquet"}], "slices": ["region"]}
    local, distributed = (reportgen.evaluate(config | {"engine": engine}) for engine in ("local", "spark"))
    assert values(distributed) == close(values(local))
    assert [row.values for row in distributed.repeats] == close([row.values for row in local.repeats])
    assert analyses(distributed, "curve") == close(analyses(local, "curve"))


def test_unnamed_columns_and_the_rare_groups_of_a_cross(spark, tmp_path):
    frames = [frame.with_columns(seed=at, shop=pl.col("id") % 5) for at, frame in enumerate(binary(1500))]
    pl.concat(frames).rename({"w": "sample_weight", "g": "patient_id"}).write_csv(tmp_path / "a.csv")
    keys = {
        "fairness": {"by": [{"cross": ["region", "shop"], "top": 3}]},
        "gates": [{"metric": "accuracy", "max_gap": 0.01}],
    }
    local, distributed = (evaluate(tmp_path / "a.csv", engine=engine, **keys) for engine in ("local", "spark"))
    assert {assumption.kind for assumption in distributed.assumptions} == {"weight", "repeat", "group"}
    assert values(distributed) == close(values(local))
    assert distributed.gates[0].margin == close(local.gates[0].margin)


def test_spark_ml_frames_are_read_from_python(spark):
    from pyspark.ml.linalg import Vectors

    (frame,) = binary(300, [2])
    rows = [(float(y), Vectors.dense(1 - p, p), float(p >= 0.5)) for y, p in frame["truth", "score"].rows()]
    result = evaluate(spark.createDataFrame(rows, ["label", "probability", "prediction"]), engine="spark")
    assert values(result) == close(values(evaluate(frame)))
    assert not spark.sparkContext._jsc.getPersistentRDDs()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda frame: pl.concat([frame, frame[7:8].with_columns(score=0.5)]), 'the id "7" stands twice'),
        (lambda frame: frame.filter(pl.col("id") != 7), 'lacks 1 row that …/0.parquet has, such as the id "7"'),
        (
            lambda frame: frame.with_columns(truth=pl.when(id=0).then(1).otherwise("truth")),
            'the truth of the id "0" is "1"',
        ),
    ],
    ids=["repeated", "missing", "disagreeing"],
)
def test_both_engines_give_the_same_errors(files, damage, message):
    old, new = binary(50)
    paths = files(old, damage(new))
    local = refusal(*paths)
    distributed = refusal(*paths, engine="spark")
    assert message in local and message in distributed
    assert local.splitlines()[-1] == distributed.splitlines()[-1]


def test_a_session_that_refuses_caching_and_settings_gives_the_same_numbers(files, refuse):
    config = config_of(*files(*binary(2000)), engine="spark", columns={"weight": "w"})
    allowed = reportgen.evaluate(config)
    refuse(settings=["set", "unset"], frames=["persist", "cache", "unpersist", "checkpoint", "localCheckpoint"])
    refused = reportgen.evaluate(config)
    for field in ("value", "low", "high"):
        assert values(refused, field) == close(values(allowed, field))
    assert [row.p for row in refused.comparisons] == close([row.p for row in allowed.comparisons])


def test_the_session_is_left_as_found(spark, files):
    found = spark.conf.getAll
    (path,) = files(pl.DataFrame({"truth": [0, 1], "prediction": [0, 1]}))
    assert evaluate(path, engine="spark").value("a", "accuracy") == 1
    assert "Spark cannot read this" in refusal(path.with_name("none.parquet"), engine="spark")
    assert spark.conf.getAll == found
    assert not spark.sparkContext._jsc.getPersistentRDDs()


def test_the_hash_is_sparks_own(spark):
    from pyspark.sql import functions as sql

    from reportgen.engines.spark.hashing import hash_as_text, hash_further

    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(list("ab1 é語"), length)) for length in [*range(80), *range(80)]]
    weights = [0.0, -0.0, *rng.normal(size=158)]
    frame = pl.DataFrame({"text": texts, "number": rng.integers(-(2**63), 2**63, 160), "weight": weights})
    frame = frame.with_columns(code=pl.int_range(160, dtype=pl.Int32), single=pl.col("weight").cast(pl.Float32))
    hashed = [["text"], [sql.col("number").cast("string")], ["text", "code", "weight", "single"]]
    theirs = spark.createDataFrame(frame.to_arrow()).select(*(sql.xxhash64(*columns) for columns in hashed)).collect()
    chained = hash_as_text(frame["text"])
    for column in ("code", "weight", "single"):
        chained = hash_further(frame[column], chained)
    ours = np.column_stack([hash_as_text(frame["text"]), hash_as_text(frame["number"]), chained])
    assert ours.view(np.int64).tolist() == list(map(list, theirs))


def test_a_missing_or_cut_off_file_is_an_input_error_even_without_settings(refuse, tmp_path):
    refuse(settings=["get", "set", "unset"])
    assert "Spark cannot read this" in refusal(tmp_path / "none.parquet", engine="spark")
    (tmp_path / "cut.csv").write_text(
        binary(1500)[0].select("id", "truth", "score", "region").write_csv() + "1500,1,0."
    )
    assert "Spark cannot read this" in refusal(tmp_path / "cut.csv", engine="spark")


@pytest.mark.parametrize("engine", ["local", "spark"])
@pytest.mark.parametrize("separator", ["\t", ";"])
def test_a_point_that_could_mark_thousands_is_a_question(separator, engine, spark, tmp_path):
    (tmp_path / "run.csv").write_text(
        "truth;prediction\n1234;1.234\n2345;2.345\n567;567\n8;10\n".replace(";", separator)
    )
    assert "could start decimals or thousands" in refusal(tmp_path / "run.csv", task="regression", engine=engine)


@pytest.mark.parametrize("engine", ["local", "spark"])
def test_a_truth_of_measurements_is_a_question(engine, files):
    (path,) = files(pl.DataFrame({"truth": np.arange(60) / 7, "prediction": np.arange(60) / 7}))
    assert "Set `task: regression`" in refusal(path, engine=engine)


@pytest.mark.parametrize("engine", ["local", "spark"])
def test_a_truth_of_lists_is_refused_and_an_empty_one_left_out(engine, files):
    hot = pl.Series([[1, 0], [2], [0, 1], [3, 1]], dtype=pl.List(pl.Int32))
    sets, gaps = files(*(pl.DataFrame({"truth": t, "prediction": [0, 1, 1, 0]}) for t in (hot, [0, 1, None, 1])))
    assert "holds lists" in refusal(sets, engine=engine)
    assert evaluate(gaps, engine=engine).value("a", "accuracy") == close(2 / 3)


def test_both_engines_read_layouts_alike(files):
    rng = np.random.default_rng(0)
    kinds = rng.integers(3, size=1500)
    names = np.array(["dog", "cat", "bee"])
    scores = softmax(rng.normal(size=(1500, 3)) + 2 * np.eye(3)[kinds], axis=1)
    top = scores.argmax(axis=1)
    ids = {"id": np.arange(1500)}
    indexed = pl.DataFrame(
        ids | {"label": names[kinds], "labelIndex": kinds, "probability": scores.tolist(), "prediction": top}
    )
    prose = pl.DataFrame(ids | {"text": "# Total", "prediction": [f"It is a {name}." for name in names[top]]})
    config = config_of(*files(indexed, pl.concat([prose, prose[:3]])), engine="spark")
    config["runs"][1]["extract"] = r"a (\w+)"
    result = reportgen.evaluate(config)
    assert [result.value(run, "accuracy") for run in "ab"] == close([np.mean(top == kinds)] * 2)
    assert result.value("a", "log_loss") == close(-np.log(scores[ids["id"], kinds]).mean())
    assert {"repeated-rows", "encoded-predictions"} <= codes(result)


@pytest.mark.parametrize("engine", ["local", "spark"])
@pytest.mark.parametrize("truth", [[[1, 0], [0, 1], [0, 1]], [0, 1, 1, -100]], ids=["one-hot", "skipped"])
def test_a_truth_may_be_one_hot_or_skipped(truth, engine, files):
    (path,) = files(pl.DataFrame({"truth": truth, "prediction": [0, 1, 0, 0][: len(truth)]}))
    assert evaluate(path, engine=engine).value("a", "accuracy") == close(2 / 3)


@pytest.mark.parametrize("engine", ["local", "spark"])
def test_a_full_row_is_data_however_it_starts(engine, spark, tmp_path):
    (tmp_path / "run.csv").write_text("text,truth,prediction\n# one,1,1\n// two,0,1\nthree,0,0\nTotal,0,1\n")
    assert evaluate(tmp_path / "run.csv", engine=engine).value("a", "accuracy") == 0.5


@pytest.mark.parametrize("engine", ["local", "spark"])
def test_decimal_commas_are_read(engine, spark, tmp_path):
    (tmp_path / "run.csv").write_text("truth;prediction\n1,5;2\n2,25;2,75\n10;9,5\n")
    assert evaluate(tmp_path / "run.csv", task="regression", engine=engine).value("a", "mae") == 0.5


@pytest.mark.parametrize("engine", ["local", "spark"])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (["caf\u00e9", "b", "c", "d"], ["cafe\u0301", "b", "c", "d"]),
        (["100000", "2", "3", "4"], ["1.000000e+05", "2.0", " 3", "4"]),
    ],
    ids=["accents", "exponents"],
)
def test_an_id_or_class_is_one_however_it_is_spelled(ours, theirs, engine, files):
    truth = pl.DataFrame({"id": ours, "truth": [ours[at] for at in (0, 0, 1, 1)]})
    run = pl.DataFrame({"id": theirs, "prediction": [theirs[at] for at in (0, 0, 0, 1)]})
    labels, answers = files(truth, run, kinds=("csv", "csv"))
    result = evaluate(answers, truth=labels, engine=engine)
    assert (result.test_set.rows, result.value("a", "accuracy")) == (4, 0.75)


@pytest.mark.parametrize(
    "text",
    [
        "Results of the run\n\ntruth,prediction\n1,1\n0,0\n",
        "truth,prediction\n1,1\n# a comment, in passing\n0,0\n",
        "id,truth,prediction\n1,1,1\n2,0,0\nTotal,1,1\n",
        "  truth,  prediction\n  1,  1\n  truth,  prediction\n  0,  0\n",
    ],
    ids=["title", "comment", "total", "padded header"],
)
def test_lines_that_are_no_rows_are_refused_and_never_counted(text, spark, tmp_path):
    (tmp_path / "run.csv").write_text(text)
    assert evaluate(tmp_path / "run.csv").test_set.rows == 2
    assert "`engine: local`" in refusal(tmp_path / "run.csv", engine="spark")


@pytest.mark.parametrize(
    ("keys", "name"),
    [({"task": "ranking"}, "task: ranking"), ({"rows": "separate"}, "rows: separate"), ({"examples": 3}, "examples")],
)
def test_what_the_engine_lacks_is_refused_by_name(keys, name):
    assert f"does not cover `{name}`" in refusal("run.parquet", engine="spark", **keys)


def test_own_metrics_operating_points_and_gaps(files):
    old, new = (frame.with_columns(qty=pl.col("id") % 7, side=pl.col("id") % 2) for frame in binary(6000, digits=2))
    labels, *runs = files(old.drop("score"), *(frame["id", "score", "qty"] for frame in (old, new)))
    formulas = [
        {"mean": "case when prediction = 0 then 0 when truth = 1 and region <> 'east' then qty * g else -5 end"},
        {"mean": "score * (truth = positive)", "over": "qty"},
    ]
    metrics = [{"name": f"own {at}", "better": "higher"} | formula for at, formula in enumerate(formulas)]
    metrics += ["recall@fpr=0.1", "precision@top=20%", "precision@recall=0.7", "linear_kappa"]
    config = config_of(
        *runs, truth=labels, metrics=metrics, fairness={"by": [["region", "side"]]}, columns={"weight": "w"}
    )
    local = reportgen.evaluate(config)
    distributed = reportgen.evaluate(config | {"engine": "spark"})
    assert values(distributed) == close(values(local)) and distributed.test_set.slices == local.test_set.slices
    assert [gap.difference for gap in distributed.gaps] == close([gap.difference for gap in local.gaps])
    broken = [{"name": "mine", "mean": "1 / (g * 7 + qty - 13)", "better": "lower"}]
    messages = [refusal(runs[0], truth=labels, metrics=broken, engine=engine) for engine in ("local", "spark")]
    assert messages[0] == messages[1] and "divides by zero" in messages[0]


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_name_that_exists_is_no_pattern(kind, spark, tmp_path):
    folder = tmp_path / "runs [old] 100%"
    folder.mkdir()
    for name, said in (("lr[1]", [0, 1]), ("lr1", [1, 0])):
        getattr(pl.DataFrame({"truth": [0, 1], "prediction": said}), f"write_{kind}")(folder / f"{name}.{kind}")
    for name, accuracy in (("lr[1]", 1), ("lr1", 0), ("lr[0-9]", 0)):
        assert evaluate(folder / f"{name}.{kind}", engine="spark").value("a", "accuracy") == accuracy


def test_a_csv_file_with_pandas_index_is_read(spark, tmp_path):
    (tmp_path / "a.csv").write_text(",id,truth,prediction\n0,7,1,1\n1,8,0,1\n2,9,0,0\n3,6,1,1\n")
    assert evaluate(tmp_path / "a.csv", engine="spark").value("a", "accuracy") == 0.75
