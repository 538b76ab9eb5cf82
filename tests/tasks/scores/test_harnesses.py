"""Files that the real harnesses wrote, made by `make_logs.py`. The expected means are the harnesses' own."""

import gzip
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml

import reportgen
from reportgen.tasks.scores.harnesses.inspect_ai import zipfile
from tests.support import close, codes, command

LOGS = Path(__file__).parent / "logs"


def only(folder, pattern="*"):
    (path,) = (LOGS / folder).glob(pattern)
    return path


def header(path, member="header.json"):
    return json.loads(zipfile.ZipFile(path).read(member) if path.suffix == ".eval" else path.read_bytes())


def evaluate(*paths, **keys):
    runs = [{"name": name, "predictions": path} for name, path in zip("abc", paths, strict=False)]
    return reportgen.evaluate({"task": "scores", "runs": runs} | keys)


def refusal(*paths, **keys):
    with pytest.raises(reportgen.InputError) as caught:
        evaluate(*paths, **keys)
    return str(caught.value)


def rewritten(source, target, change):
    records = [json.loads(line) for line in source.read_text("utf-8").splitlines()]
    target.write_text("".join(json.dumps(record) + "\n" for record in change(records)), "utf-8")
    return target


@pytest.mark.parametrize(
    "path",
    sorted(
        path for path in LOGS.glob("inspect/*/*.*") if path.parent.name not in ("stopped", "invalidated", "no-scorer")
    ),
    ids=lambda path: path.parent.name,
)
def test_our_mean_is_inspects(path):
    for score in header(path)["results"]["scores"]:
        found = evaluate(path, columns={"score": score["name"]})
        assert found.value("a", "mean") == close(score["metrics"]["accuracy"]["value"])
        assert found.test_set.rows == score["scored_samples"]


@pytest.mark.parametrize(
    "path",
    sorted([*LOGS.glob("lm-eval/suite/*/results_*"), *LOGS.glob("lm-eval/two-filters/*/results_*")]),
    ids=lambda path: path.parent.name,
)
def test_our_mean_is_the_harnesss(path):
    for task, results in json.loads(path.read_text("utf-8"))["results"].items():
        means = {key: value for key, value in results.items() if "," in key and "stderr" not in key}
        assert len(means) == 2
        for key, mean in means.items():
            found = evaluate(path.parent, where={"task": task}, columns={"score": key.removesuffix(",none")})
            assert (found.value("a", "mean"), found.test_set.rows) == (close(mean), 12)


@pytest.mark.parametrize("name", ["results.json", "results.jsonl"])
def test_our_mean_is_promptfoos_and_its_repeats_are_tries(name):
    for prompt in json.loads((LOGS / "promptfoo/results.json").read_text("utf-8"))["results"]["prompts"]:
        totals = prompt["metrics"]
        means = {
            "success": totals["testPassCount"],
            "score": totals["score"],
            "namedScores.right": totals["namedScores"]["right"],
        }
        for mark, total in means.items():
            found = evaluate(LOGS / "promptfoo" / name, where={"prompt": prompt["label"]}, columns={"score": mark})
            assert (found.value("a", "mean"), found.test_set.rows) == (close(total / 24), 12)


def test_tokens_come_from_the_log():
    path = only("inspect/two-scorers")
    metrics = [
        {"name": "tokens", "mean": "tokens", "better": "lower"},
        {"name": "other", "mean": "includes", "better": "higher"},
    ]
    found = evaluate(path, columns={"score": "match"}, metrics=metrics)
    assert found.value("a", "tokens") == close(
        header(path)["stats"]["model_usage"]["mockllm/small"]["total_tokens"] / 12
    )
    assert found.value("a", "other") == close(header(path)["results"]["scores"][1]["metrics"]["accuracy"]["value"])


@pytest.mark.parametrize(
    ("path", "keys", "said"),
    [
        (only("inspect/two-scorers"), {}, 'several scores: "match" and "includes"'),
        (
            only("lm-eval/two-filters", "*/samples*"),
            {},
            '"exact_match,strict-match" and "exact_match,flexible-extract"',
        ),
        (LOGS / "promptfoo/results.json", {"columns": {"score": "success"}}, "where: {prompt: terse}"),
        (LOGS / "inspect/suite", {"where": {"task": "adding"}}, '"model" holds "mockllm/large" and "mockllm/small"'),
        (LOGS / "lm-eval/suite", {"columns": {"score": "acc"}}, '"model" holds "mock/large" and "mock/small"'),
        (LOGS / "inspect/suite", {"where": {"model": "mockllm/smal"}}, 'Did you mean "mockllm/small"'),
        (only("inspect/stopped"), {}, "did not finish"),
        (only("inspect/an-error"), {"unmarked": "stop"}, 'sample "3", epoch 1: the score is missing'),
        (only("inspect/an-error"), {"task": "classification"}, "Set `task: scores`"),
    ],
)
def test_what_could_be_mixed_or_is_unfinished_is_asked_about(path, keys, said):
    assert said in refusal(path, **keys)


def test_a_sample_that_failed_is_said_and_can_count_as_zero():
    path = only("inspect/an-error")
    (finding,) = (finding for finding in evaluate(path).findings if finding.code == "unmarked-examples")
    assert finding.level == "serious" and "1 of 12 examples has no score" in finding.message
    mean = header(path)["results"]["scores"][0]["metrics"]["accuracy"]["value"]
    assert evaluate(path, unmarked=0).value("a", "mean") == close(mean * 11 / 12)


def test_an_error_of_promptfoos_provider_counts_as_promptfoo_counts_it_and_is_said(tmp_path):
    def fail_one(records):
        wordy = [record for record in records if record["prompt"]["label"] == "wordy" and record["success"]]
        return [
            wordy[0] | {"success": False, "score": 0, "failureReason": 2, "error": "429", "response": None},
            *wordy[1:4],
        ]

    found = evaluate(
        rewritten(LOGS / "promptfoo/results.jsonl", tmp_path / "a.jsonl", fail_one), columns={"score": "success"}
    )
    assert found.value("a", "mean") == 0.75 and "failed-examples" in codes(found)


def test_an_older_harness_does_not_name_its_filters_and_they_are_still_kept_apart(tmp_path):
    def older(records):
        return [{key: value for key, value in record.items() if key not in ("filter", "metrics")} for record in records]

    path = rewritten(only("lm-eval/two-filters", "*/samples*"), tmp_path / "a.jsonl", older)
    assert '"exact_match,filter 1" and "exact_match,filter 2"' in refusal(path)


def test_tasks_that_number_their_examples_alike_are_not_taken_for_tries(tmp_path):
    folder = LOGS / "lm-eval/suite/mock__small"
    found = evaluate(folder, columns={"score": "acc"}, slices=["task"])
    results = json.loads(only(folder, "results*").read_text("utf-8"))["results"]
    assert {row.slice.value: row.value for row in found.metrics if row.slice} == close(
        {t: figures["acc,none"] for t, figures in results.items()}
    )
    (tmp_path / "joined.jsonl").write_bytes(b"".join(path.read_bytes() for path in folder.glob("samples*")))
    assert "stands twice" in refusal(tmp_path / "joined.jsonl", columns={"score": "acc"})


def test_runs_on_different_tasks_are_warned_of():
    adding, taking_away = sorted(LOGS.glob("lm-eval/suite/mock__small/samples*"))
    assert "other-questions" in codes(evaluate(adding, taking_away, columns={"score": "acc"}))
    assert "other-questions" not in codes(
        evaluate(adding, only("lm-eval/suite/mock__large", "*adding*"), columns={"score": "acc"})
    )


def test_of_several_logs_of_one_task_and_model_the_latest_counts(tmp_path):
    source = only("lm-eval/suite/mock__small", "*adding*")
    shutil.copy(source, tmp_path)
    rewritten(
        source, tmp_path / "samples_adding_2099-01-01T00-00-00.0.jsonl", lambda every: [r | {"acc": 1} for r in every]
    )
    found = evaluate(tmp_path, columns={"score": "acc"})
    assert found.value("a", "mean") == 1 and "earlier-logs" in codes(found)


def test_a_damaged_log_in_a_folder_is_not_passed_over(tmp_path):
    shutil.copytree(LOGS / "inspect/suite", tmp_path / "logs")
    (tmp_path / "logs/newest.eval").write_bytes(only("inspect/an-error").read_bytes()[:5000])
    assert "newest.eval" in refusal(tmp_path / "logs", where={"task": "adding", "model": "mockllm/large"})


def test_a_compressed_log_is_read(tmp_path):
    source = only("inspect/two-scorers")
    (tmp_path / "a.json.gz").write_bytes(gzip.compress(source.read_bytes()))
    found = evaluate(source, tmp_path / "a.json.gz", columns={"score": "match"})
    assert found.value("a", "mean") == found.value("b", "mean")


def test_examples_show_the_question_and_what_each_model_wrote():
    runs = [
        {"name": name, "predictions": LOGS / "inspect/suite", "where": {"model": f"mockllm/{name}"}}
        for name in ("small", "large")
    ]
    found = evaluate(runs=runs, where={"task": "adding"}, examples=1, slices=["metadata.size"])
    (case,) = next(analysis for analysis in found.analyses if analysis.kind == "cases").won
    a, b = (int(word.strip("?")) for word in case.about.split()[2::2])
    assert case.answer.text.startswith(f"It is {a + b}") and case.baseline.text.startswith("It is")


def test_of_several_choices_the_likeliest_is_the_output():
    paths = sorted(LOGS.glob("lm-eval/suite/*/samples_adding*"))
    cases = next(
        analysis
        for analysis in evaluate(*paths, columns={"score": "acc"}, examples=12).analyses
        if analysis.kind == "cases"
    )
    for case in cases.lost:
        a, b = (int(word.strip("?")) for word in case.about.split()[2::2])
        assert case.baseline.text == str(a + b) != case.answer.text
    assert cases.lost


@pytest.mark.parametrize("tool", ["inspect", "lm-eval"])
@pytest.mark.slow
def test_init_makes_runs_of_models_and_test_sets_of_tasks(tool, tmp_path):
    shutil.copytree(LOGS / tool / "suite", tmp_path / "logs")
    assert command("init", "logs", cwd=tmp_path).returncode == 0
    assert yaml.safe_load((tmp_path / "reportgen.yaml").read_text("utf-8"))["test_sets"] == ["adding", "taking_away"]
    result = reportgen.evaluate(tmp_path / "reportgen.yaml")
    assert [run.name.split("/")[1] for run in result.runs] == ["small", "large"]
    if tool == "inspect":
        logs = [log for log in map(header, (tmp_path / "logs").iterdir()) if log["eval"]["model"] == "mockllm/large"]
        means = [log["results"]["scores"][0]["metrics"]["accuracy"]["value"] for log in logs]
    else:
        means = [
            figures["acc,none"] for figures in header(only("lm-eval/suite/mock__large", "results*"))["results"].values()
        ]
    assert result.value(result.runs[1].name, "mean") == close(np.mean(means))
    assert codes(result) == {"few-units"}


@pytest.mark.slow
def test_compare_needs_no_config_for_a_harnesss_files(tmp_path):
    done = command("compare", LOGS / "promptfoo/results.json", "--set", "columns.score=success", cwd=tmp_path)
    assert done.returncode == 0 and "“wordy” is clearly the better" in done.stdout
    done = command("compare", *sorted(LOGS.glob("inspect/suite/*adding*")), cwd=tmp_path)
    assert done.returncode == 0 and "mockllm/small (baseline)" in done.stdout


def test_init_leaves_out_a_task_without_marks_and_lets_a_model_lack_one(tmp_path):
    def as_perplexity(records):
        return [record | {"metrics": ["word_perplexity"], "word_perplexity": [-9.5, 4]} for record in records]

    shutil.copytree(LOGS / "lm-eval/suite", tmp_path / "logs")
    source = only("lm-eval/suite/mock__small", "*adding*")
    rewritten(source, tmp_path / "logs/mock__small" / source.name.replace("adding", "prose"), as_perplexity)
    next((tmp_path / "logs/mock__large").glob("*taking*")).unlink()
    assert "no example has a score to average: prose" in command("init", "logs", cwd=tmp_path).stderr
    result = reportgen.evaluate(tmp_path / "reportgen.yaml")
    assert ([test_set.name for test_set in result.test_sets], result.missing) == (
        ["adding", "taking_away"],
        ["mock/large"],
    )


def test_of_runs_that_share_a_folder_the_one_without_a_log_is_the_missing_one():
    runs = [
        {"name": model, "predictions": LOGS / "inspect/suite", "where": {"model": f"mockllm/{model}"}}
        for model in ("small", "huge")
    ]
    assert evaluate(runs=runs, where={"task": "adding"}, if_missing="report").missing == ["huge"]


def accuracy_in(path):
    return header(path)["results"]["scores"][0]["metrics"]["accuracy"]["value"]


def said(result):
    return " ".join(finding.message for finding in result.findings)


def test_inspects_invalidated_samples_are_counted_aloud_and_left_out():
    path = only("inspect/invalidated")
    valid = [summary["scores"]["includes"]["value"] == "C" for summary in header(path, "summaries.json")[3:]]
    found = evaluate(path)
    assert (found.value("a", "mean"), found.test_set.rows) == (close(np.mean(valid)), 9)
    assert "Inspect has invalidated 3 of 12 samples" in said(found)


def test_inspects_cut_off_samples_are_counted_aloud(tmp_path):
    path = only("inspect/cut-off")
    count = sum(bool(summary.get("limit")) for summary in header(path, "summaries.json"))
    assert 0 < count < 12 and f"a limit (token) cut off {count} of 12 samples" in said(evaluate(path))
    log = header(only("inspect/two-scorers"))
    log["samples"][0]["output"]["choices"][0]["stop_reason"] = "max_tokens"
    (tmp_path / "a.json").write_text(json.dumps(log))
    assert "(max_tokens) cut off 1 of 12" in said(evaluate(tmp_path / "a.json", columns={"score": "match"}))


def test_a_log_without_a_scorer_is_called_that():
    assert "without a scorer" in refusal(only("inspect/no-scorer"))


def test_other_questions_with_equal_targets_are_noticed_and_another_template_is_not():
    adding, taking_away, reworded = (
        only(f"inspect/one-target/{name}") for name in ("adding", "taking_away", "reworded")
    )
    assert "other-questions" not in codes(evaluate(adding, reworded))
    assert "set `columns: {input: null}`" in said(evaluate(adding, taking_away))
    assert "other-questions" not in codes(evaluate(adding, taking_away, columns={"input": None}))


def test_labels_give_grades_their_numbers_and_must_list_them_all(tmp_path):
    log = header(only("inspect/two-scorers"))
    for sample, grade in zip(log["samples"], "AAABBBBCCCDE", strict=True):
        sample["scores"] = {"judge": {"value": grade}}
    (tmp_path / "a.json").write_text(json.dumps(log))
    assert "`labels: {A: …, B: …, C: …, D: …, E: …}`" in refusal(tmp_path / "a.json")
    assert 'the grade "C"' in refusal(tmp_path / "a.json", labels={"A": 1, "B": 0.5, "D": 0, "E": 0})
    found = evaluate(tmp_path / "a.json", labels={"A": 1, "B": 0.5, "C": 0.25, "D": 0, "E": 0})
    assert found.value("a", "mean") == close((3 + 2 + 0.75) / 12)


def test_the_harnesss_results_file_names_the_model_and_says_which_way_is_better():
    folder = LOGS / "lm-eval/one-folder"
    runs = [{"name": name, "predictions": folder, "where": {"model": f"mock/{name}"}} for name in ("small", "large")]
    found = evaluate(runs=runs)
    for name in ("small", "large"):
        assert found.value(name, "mean") == close(header(only(folder, f"{name}_*"))["results"]["bias"]["acc,none"])
    assert found.lookup.info["mean"].better == "lower"
    assert evaluate(runs=runs, better="higher").lookup.info["mean"].better == "higher"


def test_a_cached_answers_cost_is_unknown_and_no_run_is_picked_by_it():
    def built(name, *models):
        path = LOGS / "promptfoo" / name
        runs = [{"name": model, "predictions": path, "where": {"model": f"openai:chat:{model}"}} for model in models]
        metrics = [{"name": "cost", "mean": "cost", "better": "lower"}]
        return evaluate(runs=runs, columns={"score": "success"}, metrics=metrics, prefer={"lowest": "cost"})

    found = built("cached.json", "gpt-4o", "gpt-4o-mini")
    cheap = header(LOGS / "promptfoo/cached.json")["results"]["prompts"][1]["metrics"]["cost"]
    assert (found.value("gpt-4o", "cost"), found.value("gpt-4o-mini", "cost")) == (None, close(cheap / 6))
    assert found.recommended is None and "6 of 6 answers came from promptfoo’s cache" in said(found)
    paid = header(LOGS / "promptfoo/paid.json")["results"]["prompts"][0]["metrics"]["cost"]
    assert built("paid.json", "gpt-4o").value("gpt-4o", "cost") == close(paid / 6)


def test_a_prompts_text_is_never_a_runs_name(tmp_path):
    shutil.copy(LOGS / "promptfoo/unlabelled.json", tmp_path)
    assert command("init", cwd=tmp_path).returncode == 0
    result, folder = reportgen.build(tmp_path / "reportgen.yaml")
    prompts = header(tmp_path / "unlabelled.json")["results"]["prompts"]
    assert [run.name for run in result.runs] == ["polite.txt", "two.txt #1", "two.txt #2", "prompt 4"]
    assert [result.value(run.name, "mean") for run in result.runs] == close(
        [prompt["metrics"]["testPassCount"] / 6 for prompt in prompts]
    )
    assert not any("abacus" in path.read_text("utf-8") for path in [*folder.iterdir(), tmp_path / "reportgen.yaml"])


def test_promptfoos_tests_match_by_what_they_are():
    paths = LOGS / "promptfoo/unlabelled.json", LOGS / "promptfoo/reversed.json"
    found = evaluate(*paths, where={"prompt": "two.txt #2"}, columns={"score": "success"})
    record = next(analysis for analysis in found.analyses if analysis.kind == "example_record")
    assert 0 < found.value("a", "mean") < 1 and (record.won, record.lost, record.tied) == (0, 0, 6)


def test_our_means_are_evalpluss():
    printed = map(float, (LOGS / "evalplus/printed.txt").read_text().split())
    for mark, figure in zip(("base_status", "plus_status"), printed, strict=True):
        found = evaluate(LOGS / "evalplus/coder_eval_results.json", columns={"score": mark}, metrics=["pass@1"])
        assert (found.value("a", "pass@1"), found.test_set.rows) == (close(figure, 5e-4), 8)


@pytest.mark.parametrize(("metric", "better"), [("Exact Match", "higher"), ("Miss", "lower")])
def test_our_means_are_deepevals_whatever_the_order_of_its_cases(metric, better):
    paths = [only(f"deepeval/{name}", "*.json") for name in ("small", "large")]
    found = evaluate(*paths, columns={"score": metric})
    for run, path in zip("ab", paths, strict=True):
        (scores,) = (entry["scores"] for entry in header(path)["metricsScores"] if entry["metric"] == metric)
        assert found.value(run, "mean") == close(np.mean(scores))
    assert found.lookup.info["mean"].better == better and "other-questions" not in codes(found)


def test_other_thresholds_and_assertions_are_other_marking(tmp_path):
    original = only("deepeval/small", "*.json")
    (tmp_path / "kinder.json").write_text(original.read_text().replace('"threshold": 0.5', '"threshold": 5.0'))
    assert "other-marking" in codes(evaluate(original, tmp_path / "kinder.json", columns={"score": "success"}))
    assert "other-marking" not in codes(evaluate(original, tmp_path / "kinder.json", columns={"score": "Miss"}))
    original = LOGS / "promptfoo/results.jsonl"
    kinder = rewritten(
        original, tmp_path / "b.jsonl", lambda every: [r | {"testCase": r["testCase"] | {"assert": []}} for r in every]
    )
    assert "other-marking" in codes(evaluate(original, kinder, columns={"score": "success"}, where={"prompt": "terse"}))


def test_the_layouts_of_earlier_releases_of_evalplus_and_promptfoo(tmp_path):
    problems = {
        "A/0": ["success", "success"],
        "A/1": ["success", "failed"],
        "A/2": ["failed", "success"],
        "A/3": ["timed out"] * 2,
    }
    outcomes = {
        name: {"nfiles": 1, "base": [[base, []]], "plus": [[plus, []]]} for name, (base, plus) in problems.items()
    }
    (tmp_path / "a.json").write_text(json.dumps({"eval": outcomes}))
    assert [
        evaluate(tmp_path / "a.json", columns={"score": mark}).value("a", "mean")
        for mark in ("base_status", "plus_status")
    ] == [0.5, 0.25]
    shared = {"provider": {"id": "echo"}, "prompt": {"raw": "1", "display": "{{n}}"}, "gradingResult": {}}
    results = [shared | {"vars": {"n": number}, "success": number > 0} for number in range(4)]
    (tmp_path / "b.json").write_text(json.dumps({"results": {"version": 2, "results": results}}))
    assert evaluate(tmp_path / "b.json", columns={"score": "success"}).value("a", "mean") == 0.75
