"""`reportgen.record`, and reading its folders back."""

import argparse
import dataclasses
import json
import subprocess
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import datasets
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import reportgen
from reportgen.cli.starter.drafting import write_starter
from tests.support import ROOT, close, needs

FEATURES, TRUTH = datasets.make_classification(200, 6, random_state=0)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read_back(**keys):
    return reportgen.evaluate({"runs": [{"folders": "runs/*"}]} | keys)


def python(code, **options):
    return subprocess.Popen([sys.executable, "-c", f"import sys; sys.path.insert(0, {str(ROOT)!r})\n{code}"], **options)


def test_a_fitted_model_brings_its_predictions_scores_and_parameters():
    models = {"logistic": make_pipeline(StandardScaler(), LogisticRegression(C=0.5)), "margin": LinearSVC()}
    words = np.array(["spam", "ham"])[TRUTH]
    for name, model in models.items():
        folder = reportgen.record(
            "runs", name, model.fit(FEATURES, words), words, FEATURES, logged={"ms": np.float32(2)}
        )
    assert folder.parent == Path("runs") and "margin" in folder.name
    result = read_back()
    for name, model in models.items():
        assert result.value(name, "f1", "spam") == close(sk.f1_score(words, model.predict(FEATURES), pos_label="spam"))
        assert result.value(name, "roc_auc", "spam") == close(
            sk.roc_auc_score(words, model.decision_function(FEATURES))
        )
    assert result.runs[0].params["logisticregression__C"] == 0.5
    assert result.value("margin", "logged.ms") == 2
    assert abs((datetime.now(UTC) - result.runs[0].date).days) <= 1


def test_arrays_series_frames_and_files_are_lined_up_with_the_truth(tmp_path):
    scores = LogisticRegression().fit(FEATURES, TRUTH).predict_proba(FEATURES)
    ids = np.arange(200) * 3 + 7
    truth = pd.Series(TRUTH, ids)
    shuffled = pd.Series(scores[:, 1], ids).sample(frac=1, random_state=0)
    pl.DataFrame({"id": shuffled.index.to_numpy(), "score": shuffled.to_numpy()}).write_csv("p.csv")
    reportgen.record("runs", "matrix", scores, truth)
    reportgen.record("runs", "list", scores[:, 1].tolist(), truth)
    reportgen.record("runs", "series", shuffled, truth)
    reportgen.record("runs", "file", "p.csv", pl.DataFrame({"id": ids, "truth": TRUTH}))
    result = read_back()
    assert [result.value(run.name, "roc_auc") for run in result.runs] == close(
        [sk.roc_auc_score(TRUTH, scores[:, 1])] * 4
    )


def test_init_knows_the_task_of_recorded_runs(tmp_path):
    model = Ridge().fit(FEATURES, FEATURES[:, 0] + TRUTH)
    reportgen.record("sizes", predictions=model, truth=FEATURES[:, 0] + TRUTH, X=FEATURES)
    write_starter(["sizes"], tmp_path / "sizes.yaml")
    expected = sk.mean_absolute_error(FEATURES[:, 0] + TRUTH, model.predict(FEATURES))
    assert reportgen.evaluate("sizes.yaml").value("Ridge", "mae") == close(expected)

    labels = pd.DataFrame({"urgent": TRUTH, "long": (FEATURES[:, 1] > 0).astype(int)})
    tagger = OneVsRestClassifier(LogisticRegression()).fit(FEATURES, labels)
    reportgen.record("tags", "model", tagger, labels, FEATURES)
    reportgen.record("tags", "scores", tagger.predict_proba(FEATURES), labels)
    write_starter(["tags"], tmp_path / "tags.yaml")
    result = reportgen.evaluate("tags.yaml")
    expected = sk.f1_score(labels, tagger.predict(FEATURES), average="micro")
    assert [result.value(run, "micro_f1") for run in ("model", "scores")] == close([expected] * 2)


def test_parameters_may_be_namespaces_dataclasses_and_numpy_values_and_secrets_are_never_written():
    @dataclasses.dataclass
    class Optimiser:
        rate: float = np.float64(0.01)
        betas: tuple = (np.int64(1), 2)
        kind: type = Ridge

    class Client:
        def __repr__(self):
            return "Client(password=s3cret)"

    params = argparse.Namespace(opt=Optimiser(), hf_token="s3cret", url="https://me:s3cret@host/x", client=Client())
    folder = reportgen.record(
        "runs", params=params, logged={"loss": np.array([2, 1.0]), "api_key": "s3cret"}, tags="pw=s3cret"
    )
    assert not any(b"s3cret" in file.read_bytes() for file in folder.iterdir())
    result = read_back()
    assert result.runs[0].params == {
        **{"opt.rate": 0.01, "opt.betas": [1, 2], "opt.kind": "Ridge"},
        **{"hf_token": "(hidden)", "url": "https://host/…", "client": "Client"},
    }
    assert result.value(result.runs[0].name, "logged.loss") == 1


def test_seeds_are_joined_but_not_runs_that_differ_in_a_hidden_prompt():
    prompts = ["Answer in one word, and say nothing else at all.", "Think it through, step by step, and then answer."]
    for seed, accuracy in enumerate([0.5, 0.6, 0.8, 0.9]):
        reportgen.record(
            "runs", "bot", params={"seed": seed, "prompt": prompts[seed // 2]}, logged={"accuracy": accuracy}
        )
    result = read_back()
    assert [result.value(run.name, "logged.accuracy") for run in result.runs] == close([0.55, 0.85])
    assert result.runs[-1].name == "bot"


def test_the_commit_and_its_author_come_from_git(tmp_path):
    def git(*arguments):
        return subprocess.run([needs("git"), *arguments], check=True, capture_output=True, text=True).stdout.strip()

    (tmp_path / "train.py").write_text("import reportgen\nreportgen.record('runs', logged={'f1': 0.5})\n")
    for step in [
        "init",
        "config user.name nightly",
        "config user.email nightly@example.com",
        "add .",
        "commit -m first",
    ]:
        git(*step.split())
    for _ in range(2):
        subprocess.run(
            [sys.executable, "train.py"],
            check=True,
            env={"PYTHONPATH": str(ROOT), "PATH": str(Path(needs("git")).parent)},
        )
        (tmp_path / "train.py").write_text((tmp_path / "train.py").read_text() + "\n")
    assert [(run.commit, run.author, run.tags) for run in read_back().runs] == [
        (git("rev-parse", "HEAD"), "nightly", []),
        (git("rev-parse", "HEAD"), "nightly", ["uncommitted changes"]),
    ]


def test_a_refused_call_leaves_nothing(tmp_path):
    with pytest.raises(reportgen.InputError, match="3 predictions, and the truth has 2"):
        reportgen.record("runs", predictions=[0, 1, 1], truth=[0, 1])
    with pytest.raises(reportgen.InputError, match="`params` cannot be a list"):
        reportgen.record("runs", params=[1])
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_many_processes_at_once_and_kills_leave_only_whole_runs(tmp_path):
    code = (
        "import reportgen\nwhile True:\n reportgen.record('runs', 'a', [0, 1] * 5000, [0, 1] * 5000, logged={'ms': 1})"
    )
    for _ in range(3):
        wanted = len(list(tmp_path.glob("runs/[!.]*"))) + 12
        processes = [python(code) for _ in range(4)]
        while len(list(tmp_path.glob("runs/[!.]*"))) < wanted:
            assert all(process.poll() is None for process in processes)
            time.sleep(0.01)
        for process in processes:
            process.kill()
            process.wait()
    result = read_back(statistics=False)
    assert len(result.runs) == len(list(tmp_path.glob("runs/[!.]*")))
    assert {(run.rows, result.value(run.name, "logged.ms")) for run in result.runs} == {(10_000, 1)}


def test_it_imports_only_what_it_needs():
    report = "print(json.dumps([name for name in ('numpy', 'polars', 'pydantic', 'scipy') if name in sys.modules]))"
    calls = ["reportgen.record('runs', logged={'f1': 1})", "reportgen.record('runs', 'a', [0, 1], [0, 1])"]
    code = "\n".join(["import json, reportgen", calls[0], report, calls[1], report])
    output, _ = python(code, stdout=subprocess.PIPE).communicate()
    assert list(map(json.loads, output.splitlines())) == [[], ["numpy", "polars"]]
