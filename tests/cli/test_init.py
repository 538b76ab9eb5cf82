"""`init` on folders as people lay them out. Each run's accuracy is known by counting."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import yaml

import reportgen
from reportgen.cli.starter.drafting import write_starter
from tests import traffic
from tests.support import close, command

CONFIG = Path("reportgen.yaml")
MODELS = {"old": 20, "new": 10}
"""How many rows each gets wrong."""
SETS = {"home": 100, "out_of_domain": 80}


def rows(wrong, count=100, first_id=0):
    truth = np.random.default_rng(count + first_id).integers(2, size=count)
    prediction = np.where(np.arange(count) < wrong, 1 - truth, truth)
    return pd.DataFrame({"id": np.arange(count) + first_id, "label": truth, "prediction": prediction})


def save(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        path.write_text(content)
    elif path.suffix == ".json":
        content.to_json(path, orient="records")
    elif path.suffix == ".parquet":
        content.to_parquet(path)
    else:
        content.to_csv(path, index=False)


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def after_init(*given):
    assert write_starter(given, CONFIG).refusal is None
    return reportgen.evaluate(CONFIG)


def accuracies(result, test_set=None):
    return {run.name: result.value(run.name, "accuracy", test_set=test_set) for run in result.runs}


@pytest.mark.parametrize("ending", ["csv", "json", "txt", "csv.xz", "parquet"])
@pytest.mark.parametrize("layout", ["{}.{}", "runs/{}.{}", "runs/{}/out.{}"])
@pytest.mark.slow
def test_it_finds_whatever_compare_can_read(layout, ending):
    for model, wrong in MODELS.items():
        save(layout.format(model, ending), rows(wrong))
    save("requirements.txt", "numpy\npandas\n")
    assert sorted(accuracies(after_init()).values()) == [0.8, 0.9]


@pytest.mark.parametrize(
    "layout",
    ["e/{model}/{set}/predictions.csv", "e/{model}/{set}.csv", "e/{set}/{model}.csv", "e/{model}/preds_{set}.csv"],
)
@pytest.mark.parametrize("truth", [None, "e/truth/{set}.csv"])
@pytest.mark.slow
def test_it_recognises_test_sets(layout, truth):
    for (model, wrong), (name, count) in product(MODELS.items(), SETS.items()):
        frame = rows(wrong, count)
        save(layout.format(model=model, set=name), frame.drop(columns="label") if truth else frame)
        if truth:
            save(truth.format(set=name), frame[["id", "label"]])
    result = after_init("e")
    for name, count in SETS.items():
        assert accuracies(result, name) == close({model: 1 - wrong / count for model, wrong in MODELS.items()})


def test_files_of_the_same_rows_are_runs_and_no_test_sets():
    for at, (model, size) in enumerate(product(MODELS, ("small", "large"))):
        save(f"e/{model}/{size}.csv", rows(at))
    result = after_init("e")
    assert not result.test_sets and sorted(accuracies(result).values()) == [0.97, 0.98, 0.99, 1]


@pytest.mark.parametrize("column", ["pred_{}", "{}"])
@pytest.mark.parametrize("layout", ["cv/fold{}.csv", "cv/fold_{}/predictions.csv", "oof.csv"])
@pytest.mark.slow
def test_a_column_per_model_within_folds(layout, column):
    frame = rows(0).drop(columns="prediction")
    frame = frame.assign(**{column.format(model): rows(wrong)["prediction"] for model, wrong in MODELS.items()})
    for fold in range(4):
        save(layout.format(fold), frame[fold::4] if "{}" in layout else frame.assign(fold=frame["id"] % 4))
    result = after_init()
    assert accuracies(result) == close({column.format("old"): 0.8, column.format("new"): 0.9})
    assert [len(run.trainings) for run in result.runs] == [4, 4]


@pytest.mark.parametrize("truth_in_train", [False, True])
def test_kaggles_test_files_are_named_and_left_out(truth_in_train):
    for model, wrong in MODELS.items():
        save(f"oof_{model}.csv", rows(wrong).drop(columns=["label"] if truth_in_train else []))
        save(f"submission_{model}.csv", rows(wrong, 60, 100)[["id", "label"]])
    save("train.csv", rows(0)[["id", "label"]].assign(age=np.arange(100) % 7))
    save("test.csv", rows(0, 60, 100)[["id"]].assign(age=1))
    save("sample_submission.csv", rows(0, 60, 100)[["id", "label"]])
    assert accuracies(after_init()) == {"oof_new": 0.9, "oof_old": 0.8}
    assert "truth for their rows: submission_new.csv and submission_old.csv" in CONFIG.read_text()


def test_no_trial_table_log_or_plot_is_taken_for_predictions_and_no_run_counts_twice():
    for model, wrong in MODELS.items():
        save(f"runs/{model}/predictions.csv", rows(wrong))
        save(f"runs/{model}/predictions.parquet", rows(wrong))
        save(f"runs/{model}/train_predictions.csv", rows(0, 300))
        save(f"runs/{model}/val_scores.csv", "epoch,f1_score\n1,0.5\n2,0.6\n")
        save(
            f"runs/{model}/dvclive/plots/sklearn/confusion_matrix.json", rows(wrong).rename(columns={"label": "actual"})
        )
    save("runs/optuna_scores.csv", "number,value,params_depth,state\n0,0.8,3,COMPLETE\n1,0.9,4,COMPLETE\n")
    save("runs/best/predictions.csv", rows(10))
    Path("runs/latest").symlink_to("new")
    result = after_init("runs")
    assert accuracies(result) == {"new": 0.9, "old": 0.8} and result.value("new", "logged.f1_score") == 0.6
    assert all(name in CONFIG.read_text() for name in ("optuna_scores.csv", "runs/best/", "train_predictions.csv"))


def test_two_trials_that_predict_the_same_are_two_runs():
    for trial in range(2):
        save(f"runs/{trial}/predictions.csv", rows(10))
    assert len(after_init("runs").runs) == 2


def test_it_finds_outer_parameters_and_puts_final_results_last():
    for trial, seed in product("ab", (1, 2)):
        save(f"runs/run-{trial}/seed_{seed}/preds.csv", rows(seed))
        save(f"runs/run-{trial}/params.json", json.dumps({"kind": trial}))
        for name in ("all_results.json", "trainer_state.json"):
            save(f"runs/run-{trial}/seed_{seed}/{name}", '{"loss": 1}')
    assert len(after_init("runs").runs) == 2
    assert yaml.safe_load(CONFIG.read_text())["runs"] == [
        {
            "each": "runs/run-*/seed_{seed}/preds.csv",  # noqa: RUF027
            "params": ["../params.json"],
            "logged": ["trainer_state.json", "all_results.json"],
        }
    ]


@pytest.mark.slow
def test_models_that_are_stacked_in_one_file_become_runs(tmp_path):
    save("all.csv", pd.concat(rows(wrong).assign(model=model) for model, wrong in MODELS.items()))
    assert accuracies(after_init()) == {"old": 0.8, "new": 0.9}
    assert command("compare", "all.csv", cwd=tmp_path).returncode == 0
    assert accuracies(reportgen.load("report")) == {"old": 0.8, "new": 0.9}


def test_free_text_beside_scores_is_given_the_task_scores():
    texts = {
        name: [f"The {name} to case {at}." for at in range(40)] for name in ("user_input", "response", "reference")
    }
    save("a.csv", pd.DataFrame(texts | {"faithfulness": np.arange(40) / 39}))
    assert after_init().value("a", "mean") == close(0.5)


def test_a_refusal_leaves_a_config_in_which_its_advice_can_be_followed(tmp_path):
    save("a.csv", rows(20))
    save("b.csv", rows(10)[:-10])
    done = command("init", cwd=tmp_path)
    assert done.returncode == 2 and "`rows: common`" in done.stderr and "Wrote reportgen.yaml" in done.stderr
    assert "does not build yet" in CONFIG.read_text()
    CONFIG.write_text(CONFIG.read_text() + "rows: common\n")
    assert accuracies(reportgen.evaluate(CONFIG)) == close({"a": 7 / 9, "b": 8 / 9})


def test_an_empty_folder_gets_a_config_to_fill_in():
    assert "no file here looks like predictions" in write_starter([], CONFIG).refusal
    save("predictions.csv", rows(10))
    assert accuracies(reportgen.evaluate(CONFIG)) == {"predictions": 0.9}


def test_the_baseline_is_the_run_that_is_named_so_and_otherwise_no_run_is_exempt_from_limits():
    for model, wrong in MODELS.items():
        save(f"named/{model}.csv", rows(wrong))
        save(f"unnamed/{model[::-1]}.csv", rows(wrong))
    assert after_init("named").baseline == "old"
    CONFIG.unlink()
    assert "baseline" not in after_init("unnamed").config and "CHECK: unless it is named here" in CONFIG.read_text()


def test_it_judges_the_test_rows_of_a_file_that_has_training_rows_too():
    save("a.csv", rows(20).assign(split=["test"] * 40 + ["train"] * 60))
    assert accuracies(after_init()) == {"a": 0.5}


def test_a_copy_of_the_truth_is_not_guessed_to_be_the_prediction():
    frame = rows(20)
    save("a.csv", frame.rename(columns={"prediction": "flagged"}).assign(family=frame["label"]))
    assert accuracies(after_init()) == {"a": 0.8}


def test_runs_get_distinct_names_where_a_folder_shares_its_name_with_a_file():
    for wrong, path in enumerate(["r/a/predictions.csv", "r/b/predictions.csv", "r/c/b.csv", "r/d/e/predictions.csv"]):
        save(path, rows(wrong))
    assert len(accuracies(after_init("r"))) == 4


def test_kaggles_files_whose_predictions_are_named_after_the_truth():
    for model, wrong in MODELS.items():
        for name, frame in {"oof": rows(wrong), "submission": rows(wrong, 60, 100)}.items():
            save(f"out/{name}_{model}.csv", frame[["id"]].assign(Survived=frame["prediction"]))
    save("input/train.csv", rows(0)[["id"]].assign(Age=np.arange(100) % 7, Survived=rows(0)["label"]))
    assert accuracies(after_init()) == {"oof_new": 0.9, "oof_old": 0.8}


def test_a_column_per_model_of_a_regression_with_a_whole_truth():
    truth = np.arange(100) % 40
    save("a.csv", pd.DataFrame({"y_true": truth, "y_pred_near": truth + 0.5, "y_pred_far": truth + 2.5}))
    result = after_init()
    assert {run.name: result.value(run.name, "mae") for run in result.runs} == {"y_pred_near": 0.5, "y_pred_far": 2.5}


def test_a_word_among_a_tables_values_does_not_make_its_row_the_header():
    trials = pd.DataFrame({"number": range(4), "value": [0.5, 0.6, 0.7, 0.8], "state": "COMPLETE"})
    save("trials.csv", trials.assign(params_weights=["uniform", "uniform", "distance", "uniform"]))
    assert [run.name for run in after_init(".").runs] == [f"trial-{number}" for number in range(4)]
    save("more/others.csv", trials)
    both = reportgen.evaluate({"runs": [{"table": "trials.csv"}, {"table": "more/others.csv"}]})
    assert [run.name for run in both.runs][::4] == ["trials trial-0", "others trial-0"]


def test_a_spread_is_a_result_and_a_kind_of_model_a_parameter_and_an_empty_file_is_left_out():
    save("log/results.csv", "")
    save("log/runs.csv", "model,lr,accuracy_mean,accuracy_std\ngcn,0.1,0.7,0.1\ngcn,0.2,0.8,0.2\ngin,0.1,0.9,0.1\n")
    result = after_init("log")
    assert result.runs[2].params == {"model": "gin", "lr": 0.1} and result.value("gin", "logged.accuracy_std") == 0.1
    assert "they hold no rows: log/results.csv" in CONFIG.read_text("utf-8")


def test_a_file_that_a_folders_runs_share_is_the_log_of_none():
    for model, wrong in MODELS.items():
        save(f"results/predictions_{model}.csv", rows(wrong))
    save("results/predictions_failed.csv", rows(0)[:0])
    save("results/metrics.csv", "model,accuracy\nold,0.8\nnew,0.9\n")
    assert [run.side_files for run in after_init("results").runs] == [[], []]


def test_one_row_of_final_figures_is_a_runs_log_and_a_folder_without_any_is_named():
    for model, f1 in {"albert": 0.6, "bert": 0.8}.items():
        save(f"runs/{model}/{model}_results.csv", f"test_loss,test_f1\n0.3,{f1}\n")
    save("runs/notes/todo.txt", "more seeds")
    result = after_init("runs")
    assert [result.value(model, "logged.test_f1") for model in ("albert", "bert")] == [0.6, 0.8]
    assert any("runs/notes" in finding.message for finding in result.findings)


def test_sacreds_info_is_a_log_and_its_status_counts():
    for number, status in enumerate(["COMPLETED", "INTERRUPTED"], 1):
        save(f"runs/{number}/run.json", json.dumps({"experiment": {}, "status": status}))
        save(f"runs/{number}/info.json", json.dumps({"accuracy": number / 4}))
    assert [run.name for run in after_init("runs").runs] == ["1"]
    with pytest.raises(reportgen.InputError, match="is marked as stopped"):
        reportgen.evaluate({"runs": [{"folders": "runs/[2]", "logged": "info.json"}]})


def test_a_searchs_queries_are_no_run():
    save("runs/bm25.trec", "q1 Q0 d1 1 2.0 bm25\nq1 Q0 d2 2 1.0 bm25\nq2 Q0 d1 1 2.0 bm25\nq2 Q0 d2 2 1.0 bm25\n")
    save("eval/qrels.tsv", "q1\t0\td2\t1\nq2\t0\td1\t1\n")
    save("eval/queries.tsv", "q1\tlearning analytics\nq2\tscore prediction\n")
    result = after_init("runs", "eval")
    assert [result.value(run.name, "mrr") for run in result.runs] == [0.75]


def test_init_offers_time_for_a_log_and_turns_it_on_where_the_runs_saw_other_rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    log = traffic.answered(traffic.cases(10, 30), 0.8).drop("day").rename({"at": "scored_at"})
    log.write_csv("old.csv")
    log.with_columns(prediction=1 - pl.col("prediction").shift(1, fill_value=0)).write_csv("new.csv")
    log.tail(100).write_csv("late.csv")
    assert write_starter(["old.csv", "new.csv"], tmp_path / "offered.yaml").refusal is None
    assert "\n# time: {column: scored_at}\n" in (tmp_path / "offered.yaml").read_text()
    assert write_starter(["old.csv", "late.csv"], tmp_path / "needed.yaml").refusal is None
    assert reportgen.evaluate(tmp_path / "needed.yaml").test_set.rows == 100
