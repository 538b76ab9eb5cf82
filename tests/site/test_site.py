"""What a site's files say, as far as that needs no browser."""

import html
import json
import re
import shutil
from datetime import date, timedelta
from xml.etree import ElementTree

import polars as pl
import pytest
from sklearn import metrics as sk

import reportgen
from reportgen.api.histories import publish_site
from reportgen.site.outcomes import stopped_from
from tests.support import ROOT, binary, command, config_of

ATOM = "{http://www.w3.org/2005/Atom}"
IN_EACH_SET = "${test_set}"


@pytest.fixture
def publish(tmp_path):
    def published(*targets, day=5):
        publish_site(targets, tmp_path / "site", "Ours", as_of=date(2026, 3, day))
        return tmp_path / "site"

    return published


def text_of(page):
    """Give what a reader without scripts sees."""
    markup = re.sub(r"(?s)<(script|style)\b.*?</\1>", "", page.read_text("utf-8"))
    markup = re.sub(r"(?s)<(h2|p|span|small)\b[^>]*\shidden>.*?</\1>", "", markup)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def f1_of(skill):
    frame = binary(skills=[1.5, skill])[1]
    return sk.f1_score(frame["truth"], frame["score"] >= 0.5)


def versions(site):
    return {str(path.relative_to(site)): path.stat().st_mtime_ns for path in site.rglob("*") if path.is_file()}


def test_each_night_has_the_gated_runs_figure_though_the_baseline_does_better(night, publish):
    skills = {3: 2.5, 4: 2.0, 5: 0.7}
    config = [night(day, skill) for day, skill in skills.items()][-1]
    page = text_of(publish(config) / "fraud" / "index.html")
    for day, skill in skills.items():
        assert f"2026-03-0{day} {'failed' if skill < 1 else 'passed'} {f1_of(skill):.3f}" in page
    assert "The last build failed" in page
    assert f"{f1_of(2.0) - f1_of(0.7):.3f} less than in the build before" in page
    assert f"best so far on this test set is {f1_of(2.5):.3f}, by “b” of 3 March 2026" in page


def test_the_trend_draws_the_figures_and_the_limit_to_scale(night, publish):
    night(3, 2.5), night(4, 2.0)
    page = (publish(night(5, 0.7)) / "fraud" / "index.html").read_text("utf-8")
    (top, top_value), *_, (bottom, bottom_value) = re.findall(r'class="value" x="-10" y="([\d.]+)%">([\d.]+)', page)

    def value_at(height):
        share = (float(height) - float(top)) / (float(bottom) - float(top))
        return float(top_value) + share * (float(bottom_value) - float(top_value))

    heights = re.findall(r",([\d.]+)", re.search(r'class="main" d="([^"]*)"', page)[1])
    assert list(map(value_at, heights)) == pytest.approx([f1_of(2.5), f1_of(2.0), f1_of(0.7)], abs=0.003)
    assert value_at(re.search(r'class="limit" d="M0,([\d.]+)H100"', page)[1]) == pytest.approx(0.6, abs=0.003)
    assert page.count('class="mark failed"') == 1


def test_a_step_names_what_changed_and_no_hash(night, publish):
    night(4, run={"params": {"lr": 0.1, "api_key": "hunter2"}})
    config = night(5, frames=[frame[10:] for frame in binary()], run={"params": {"lr": 0.2, "api_key": "hunter3"}})
    site = publish(config)
    page = text_of(site / "fraud" / "index.html")
    assert "it had 600 rows, and has 590" in page and "“b”: lr went from 0.1 to 0.2." in page
    assert "SHA" not in page and "hunter" not in page and "than in the build before" not in page


def test_a_night_that_defined_the_metric_otherwise_has_no_figure(night, publish):
    night(4, primary_metric="cost", costs={1: {"fp": 1, "fn": 1}})
    page = text_of(publish(night(5, primary_metric="cost", costs={1: {"fp": 1, "fn": 9}})) / "fraud" / "index.html")
    assert "2026-03-04 passed –" in page and "than in the build before" not in page


def test_the_home_page_puts_the_failed_and_the_stopped_first(night, publish):
    night(1, title="Old")
    configs = [night(9, title="Apples"), night(2, title="Old"), night(9, 0.5, title="Zebras")]
    site = publish(*configs, day=9)
    home = text_of(site / "index.html")
    assert "2 of 3 projects need attention" in home
    assert re.findall(r"(Apples|Old|Zebras) (\w+)", home) == [
        ("Zebras", "failed"),
        ("Old", "stopped"),
        ("Apples", "passed"),
    ]
    assert "No build since 2 March 2026" in text_of(site / "old" / "index.html")
    assert "The last build passed" not in text_of(site / "old" / "index.html")
    assert f"stopped · {f1_of(2.0):.3f} · 2026-03-02" in (site / "old" / "badge.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("days", "allowed"),
    [
        (range(30), 2),
        ([day for day in range(28) if day % 7 < 5], 6),
        (range(0, 70, 7), 14),
        ([*range(10), *range(40, 50)], 2),
        ([0, 0], 8),
    ],
)
def test_a_project_stops_after_twice_its_usual_gap(days, allowed):
    dates = [date(2026, 1, 5) + timedelta(day) for day in days]
    assert stopped_from(dates) == dates[-1] + timedelta(allowed + 1)


@pytest.mark.parametrize(("damaged", "state"), [("04", "passed"), ("05", "unknown")])
def test_a_damaged_file_is_named_and_the_rest_is_shown(damaged, state, night, tmp_path):
    night(3), night(4, 2.1)
    config = night(5, 2.2)
    (file,) = (config.parent / "history").glob(f"2026-03-{damaged}*")
    file.write_text("{")
    done = command("site", config, "-o", tmp_path / "site", "--as-of", "2026-03-05")
    page = text_of(tmp_path / "site" / "fraud" / "index.html")
    assert done.returncode == 0 and file.name in done.stderr and file.name in page
    assert f"2026-03-03 passed {f1_of(2.0):.3f}" in page
    assert f"Fraud {state} 1 history file cannot be read" in text_of(tmp_path / "site" / "index.html")


def test_the_feed_tells_of_failures_and_new_bests_and_text_stays_text(night, publish):
    title = "<b>R&D</b> \x1b]]>"
    for day, skill in ((1, 2.0), (2, 2.0), (3, 0.5), (4, 1.8), (5, 3.0)):
        config = night(day, skill, title=title)
    site = publish(config)
    entries = ElementTree.parse(site / "feed.xml").findall(f"{ATOM}entry")
    assert [entry.findtext(f"{ATOM}title") for entry in entries] == [
        "<b>R&D</b> \\x1b]]>: “b” is the best so far on its test set",
        "<b>R&D</b> \\x1b]]>: the build of 2026-03-03 failed",
    ]
    assert f"is {f1_of(3.0):.3f}. The best before was {f1_of(2.0):.3f}" in entries[0].findtext(f"{ATOM}summary")
    assert all((site / entry.find(f"{ATOM}link").get("href").partition("#")[0]).is_file() for entry in entries)
    badge = ElementTree.parse(next(site.glob("*/badge.svg")))
    assert "<b>R&D</b>" in "".join(badge.getroot().itertext())


def test_another_night_rewrites_only_what_changed_and_plotly_is_stored_once(night, publish):
    other = night(4, title="Other")
    before = versions(publish(night(4), other))
    site = publish(night(5, 2.2), other)
    changed = {
        re.sub(r"-\w{12}\.", ".", name) for name, version in versions(site).items() if before.get(name) != version
    }
    assert changed == {"index.html", "feed.xml", "fraud/index.html", "fraud/badge.svg", "fraud/nights/2026-03-05.html"}
    assert [path.name[:7] for path in site.rglob("*") if path.stat().st_size > 1_000_000] == ["plotly-"]


def test_a_copy_outlives_its_report_and_a_replaced_report_is_not_taken_for_another_nights(night, publish):
    night(3, output="report")
    publish(night(4, 2.1, output="report"), day=4)
    site = publish(night(5, 2.2, output="report"))
    copies = sorted((site / "fraud" / "nights").iterdir())
    assert [copy.name[:10] for copy in copies] == ["2026-03-04", "2026-03-05"]
    for copy in copies:
        assert f'content="{copy.name[:10]} ' in copy.read_text("utf-8")
        assert copy.name in (site / "fraud" / "index.html").read_text("utf-8")
        assert "complete in itself" not in text_of(copy)


@pytest.mark.parametrize("name", ["index.html", "feed.xml", "fraud/badge.svg"])
def test_a_users_file_is_not_replaced(name, night, publish, tmp_path):
    mine = tmp_path / "site" / name
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    with pytest.raises(reportgen.InputError, match="did not write this file"):
        publish(night(5))
    assert [path for path in (tmp_path / "site").rglob("*") if path.is_file()] == [mine] and mine.read_text() == "mine"


def test_a_site_is_not_written_over_a_history(night):
    config = night(5)
    done = command("site", config, "-o", config.parent / "history")
    assert done.returncode == 2 and "this is a history folder" in done.stderr


def test_projects_with_one_title_are_told_apart_and_one_history_is_one_project(night, publish, tmp_path):
    config = night(5)
    for name in ("east", "west"):
        shutil.copytree(config.parent, tmp_path / name)
    site = publish(tmp_path / "east" / config.name, tmp_path / "west" / config.name, tmp_path / "west" / "history")
    assert sorted(path.parent.name for path in site.glob("*/index.html")) == ["fraud-east", "fraud-west"]


def test_a_project_that_has_never_built_needs_attention(night, publish):
    config = night(5)
    shutil.rmtree(config.parent / "history")
    assert "“Fraud” needs attention" in text_of(publish(config) / "index.html")


@pytest.mark.parametrize("version", ["1", "2"])
def test_a_released_history_appears_with_its_secrets_hidden(version, tmp_path):
    stored = shutil.copytree(ROOT / "tests" / "result" / "versions" / version, tmp_path / "stored")
    (file,) = (stored / "history").iterdir()
    entry = json.loads(file.read_bytes())
    entry["runs"][1]["params"] = {"password": "hunter2"}
    file.write_text(json.dumps(entry))
    publish_site([stored / "history"], tmp_path / "site", "Ours", as_of=date(2026, 12, 2))
    page = text_of(tmp_path / "site" / "model-comparison" / "index.html")
    assert f"“b” scored {26 / 33:.3f} on F1 for “1”" in page  # from that run's counts
    assert "password=(hidden)" in page


def test_an_old_night_keeps_its_own_figure_when_another_run_fails_today(tmp_path):
    stored = shutil.copytree(ROOT / "tests" / "result" / "versions" / "2", tmp_path / "stored")
    gates = "gates=[{metric: f1, min: 0.7, run: a}]"
    reportgen.build(stored / "config.yaml", tmp_path / "out", settings=[gates], as_of=date(2026, 12, 2))
    page = text_of(stored / "history" / "index.html")
    assert f"2026-12-02 failed {16 / 32:.3f}" in page and f"2026-12-01 not judged {26 / 33:.3f} b" in page


def test_the_badge_of_a_renamed_project_no_longer_says_passed(night, publish):
    config = night(5)
    publish(config)
    config.write_text(config.read_text("utf-8").replace("Fraud", "Cards"), "utf-8")
    badge = (publish(config) / "fraud" / "badge.svg").read_text("utf-8")
    assert "has moved" in badge and "passed" not in badge


def test_a_build_that_is_dated_in_the_future_does_not_cover_up_a_failure(tmp_path):
    config = config_of(*binary(), history=tmp_path / "history", gates=[{"metric": "f1", "min": 0.1}])
    reportgen.build(config, tmp_path / "out", as_of=date.today() + timedelta(400))
    reportgen.build(config | {"gates": [{"metric": "f1", "min": 0.99}]}, tmp_path / "out")
    publish_site([tmp_path / "history"], tmp_path / "site", "Ours")
    assert "needs attention" in text_of(tmp_path / "site" / "index.html")
    for page in (tmp_path / "history", tmp_path / "site" / "model-comparison"):
        assert "is dated in the future" in text_of(page / "index.html")
        assert "The last build passed" not in text_of(page / "index.html")


def test_without_gates_a_collapse_is_not_hidden_behind_the_baseline(night, publish):
    night(4, 2.5, gates=[])
    assert f"no gates {f1_of(0.7):.3f}" in text_of(publish(night(5, 0.7, gates=[])) / "index.html")


def test_a_move_from_another_runs_figure_names_that_run(night, publish):
    night(4, 2.5)
    page = text_of(publish(night(5, frames=binary(skills=[1.5, 1, 1.8]), gates=[])) / "fraud" / "index.html")
    assert "“c” scored" in page and "less than “b” scored in the build before" in page


def test_a_monitor_whose_rows_have_stopped_needs_attention(night, publish):
    days = pl.date_range(date(2026, 2, 1), date(2026, 2, 20), eager=True).gather([row % 20 for row in range(600)])
    config = night(5, frames=[frame.with_columns(at=days) for frame in binary()], time="at", gates=[])
    assert "“Fraud” needs attention" in text_of(publish(config) / "index.html")


def test_a_mean_over_test_sets_is_called_one(night, publish):
    config = night(5, test_sets=["north", "south"], where={"region": IN_EACH_SET})
    assert "F1 for “1”, averaged over the test sets" in text_of(publish(config) / "index.html")
