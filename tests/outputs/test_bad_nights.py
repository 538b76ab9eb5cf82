"""What the page, the e-mail, Slack and the summary lead with, and what they leave out."""

import email
import email.policy
import json
import re
from datetime import date

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import f1_score

import reportgen
from reportgen.outputs import failure, terminal
from tests.support import binary, config_of, evaluate, refusal

URL = "https://reports.example.org/${date}/report.html"  # noqa: RUF027
GATE = {"metric": "f1", "max_drop": 0.05, "against": "previous"}
ADVICE = "“b” failed a gate on F1 for “1”: find out why before relying on it"


@pytest.fixture(scope="module")
def third_bad_night(tmp_path_factory):
    """Two good nights, and then three on which the run b, which is still the better one, has a new depth."""
    folder = tmp_path_factory.mktemp("nights")
    for day, (skill, depth) in enumerate([(3, 4), (3, 4), (1.8, 2), (1.8, 2), (1.7, 2)], 1):
        files = [folder / "exports" / f"{name}.csv" for name in "ab"]
        files[0].parent.mkdir(exist_ok=True)
        for frame, file in zip(binary(2000, [0.9, skill]), files, strict=True):
            frame.write_csv(file)
        page = {"url": URL}
        config = config_of(*files, gates=[GATE], history=folder / "history", page=page, outputs=["email", "slack"])
        config["runs"][1]["params"] = {"depth": depth}
        reportgen.build(config, folder / "report", as_of=date(2026, 3, day), accept=day == 1)
    return {path.name: path.read_text("utf-8") for path in (folder / "report").iterdir()}


def test_the_largest_text_says_what_failed_and_what_to_do(third_bad_night):
    files = third_bad_night
    assert "“b” is clearly the better of the two" in files["brief.html"]
    assert re.findall("<h1[^>]*>(.*)</h1>", files["brief.html"]) == [ADVICE]
    assert re.findall('<h2 class="headline[^>]*>(.*)</h2>', files["report.html"]) == [ADVICE]
    assert email.message_from_string(files["report.eml"], policy=email.policy.SMTP)["Subject"] == ADVICE
    assert json.loads(files["slack.json"])["blocks"][0]["text"]["text"] == ADVICE
    assert files["summary.md"].splitlines()[2].startswith(f"**{ADVICE}.**")


@pytest.mark.parametrize("name", ["brief.html", "slack.json", "summary.md"])
def test_it_tells_since_when_and_what_change_and_links_to_the_report(name, third_bad_night):
    text = third_bad_night[name]
    assert "failed 3 nights in a row, since 3 March 2026" in text
    assert "“b”: depth went from 4 to 2." in text
    assert "https://reports.example.org/2026-03-05/report.html" in text


@pytest.mark.parametrize("name", ["brief.html", "slack.json"])
def test_the_brief_has_the_last_nights_and_no_hash_or_path(name, third_bad_night):
    text = third_bad_night[name]
    for skill in (3, 1.8, 1.7):
        frame = binary(2000, [0.9, skill])[1]
        assert f"{f1_score(frame['truth'], frame['score'] >= 0.5):.3f}" in text
    assert "its file has changed" in text
    assert not re.search(r"SHA-256|exports|\.csv", text)


@pytest.mark.parametrize("url", ["javascript:alert(1)", "https://me:pw@example.org/", "https://example.org/?sig=1"])
def test_the_reports_address_is_a_plain_web_address(url):
    assert "with no user, query or space" in refusal(*binary(50), page={"url": url})


def test_a_short_leaderboard_marks_its_gap_and_keeps_the_number_that_the_pick_rests_on(tmp_path):
    runs = [{"name": f"r{at}", "logged": {"accuracy": 0.9 - at / 1000, "seconds": 500 + at}} for at in range(30)]
    reportgen.build({"runs": runs, "prefer": {"lowest": "logged.seconds"}}, tmp_path, outputs=["email", "slack"])
    for name, shown in (("brief.html", 8), ("slack.json", 8), ("summary.md", 20)):
        text = (tmp_path / name).read_text("utf-8")
        assert re.search(rf"r{shown - 2}\b.*… {30 - shown} more runs.*r29\b.*529", text, re.DOTALL), name


def test_the_summary_folds_trivial_models_and_warnings_away(tmp_path):
    frames = [frame.with_columns(pl.col("score") ** 4) for frame in binary(2000)]
    reportgen.build(config_of(*frames), tmp_path)
    in_view, *folded = (tmp_path / "summary.md").read_text("utf-8").split("<details>")
    for text in ("random guess", "Recalibrate"):
        assert text not in in_view and text in "".join(folded)


def test_a_trivial_model_that_beats_every_run_is_the_headline_and_its_way_out_works():
    """The scores rank well, but few reach one half."""
    frames = [frame.with_columns(pl.col("score") * 0.51) for frame in binary(3000)]
    (verdict, _) = evaluate(*frames).verdicts
    assert (verdict.headline, verdict.clear) == ("A trivial model, “always 1”, beats every run", False)
    threshold = float(re.search(r"at fault: at ([\d.]+) on its score for “1”, “b” would", verdict.sentences[1])[1])
    truth = frames[1]["truth"]
    assert f1_score(truth, frames[1]["score"] >= threshold) > f1_score(truth, np.ones(3000))


def test_two_runs_that_are_too_close_to_call_are_set_side_by_side_in_cases():
    (verdict, _) = evaluate(*binary(600, [0.8, 2.0, 2.05])).verdicts
    rival = re.search("too close to call against (“.”)", verdict.headline)[1]
    assert rival in verdict.sentences[0] and "it catches" in verdict.sentences[0]


@pytest.mark.parametrize(("metric", "level"), [("accuracy", "warning"), ("roc_auc", "note")])
def test_flattered_accuracy_is_a_warning_only_where_accuracy_decides(metric, level):
    result = evaluate(*binary(4000, [1.0], share=0.1), primary_metric=metric)
    assert [finding.level for finding in result.findings if finding.code == "accuracy-flattered"] == [level]


def test_metrics_keep_the_names_that_users_gave_them():
    own = {"name": "eCPM", "mean": "score", "better": "higher"}
    assert " on eCPM " in " ".join(evaluate(*binary(), metrics=[own], primary_metric="eCPM").verdicts[0].sentences)
    scored = evaluate({"exact_match": [1, 0, 1, 1]}, task="scores")
    assert scored.verdicts[0].headline.endswith("on mean exact_match")


def test_a_missing_run_hides_no_failed_gate_and_long_names_keep_what_tells_them_apart(tmp_path):
    names = [f"fraud-detector-xgboost-production-{end}" for end in ("champion", "challenger")]
    runs = [{"name": name, "predictions": frame} for name, frame in zip(names, binary(skills=[3, 1]), strict=True)]
    runs.append({"name": "gone", "predictions": tmp_path / "gone.csv"})
    gates = [{"metric": "f1", "min": 0.8, "run": names[1]}]
    result = reportgen.evaluate({"runs": runs, "gates": gates, "baseline": "gone", "if_missing": "report"})
    headline = failure.headline(result)
    assert headline.endswith("challenger” failed a gate on F1 for “1”, and “gone” is missing: find out why")
    assert "stand-in baseline" in result._repr_html_()


def test_failures_on_days_apart_are_not_called_nights_in_a_row(tmp_path):
    config = config_of(*binary(), gates=[{"metric": "f1", "min": 0.99}], history=tmp_path / "history")
    for day in (1, 9):
        result, _ = reportgen.build(config, tmp_path / "report", as_of=date(2026, 3, day))
    assert failure.streak(result) == "The build has now failed 2 times in a row, since 1 March 2026."


def test_a_gate_that_skips_a_group_is_not_announced_as_a_whole_pass(tmp_path):
    (frame,) = binary(3000, [3])
    flags_nobody_in_the_east = frame.with_columns(score=pl.col("score") * (pl.col("region") != "east"))
    gates = [{"metric": "precision", "max_gap": 0.5}]
    reportgen.build(config_of(flags_nobody_in_the_east, fairness={"by": "region"}, gates=gates), tmp_path)
    unfolded, *_ = (tmp_path / "summary.md").read_text("utf-8").split("<details>")
    assert "passed without judging every group" in unfolded and "“east”" in unfolded
    assert "Every gate passed" not in unfolded


@pytest.mark.parametrize(("false_alarm", "is_dearer"), [(40, True), (1, False)])
def test_costs_under_which_doing_nothing_is_cheapest_are_a_serious_warning(false_alarm, is_dearer):
    (frame,) = binary(2000, [2])
    flagged, real = frame["score"] >= 0.5, frame["truth"] == 1
    assert (false_alarm * (flagged & ~real).sum() + (~flagged & real).sum() > real.sum()) == is_dearer
    result = evaluate(frame, costs={1: {"fp": false_alarm, "fn": 1}})
    assert [each.level for each in result.findings if each.code == "dearer-than-trivial"] == ["serious"] * is_dearer


def test_the_terminal_marks_the_runs_that_it_skips(tmp_path, capsys):
    terminal.show(evaluate(*binary(skills=np.linspace(3, 1, 25))), tmp_path)
    assert "… 5 more runs" in capsys.readouterr().out
