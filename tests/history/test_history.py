import json
from datetime import date, timedelta

import polars as pl
import pytest

import reportgen
from reportgen.history import read_history
from reportgen.result import Key
from tests.support import binary, codes, command, config_of, saved

GATE = {"metric": "f1", "max_drop": 0.02, "against": "previous"}


@pytest.fixture
def night(tmp_path):
    def build(number, skill=2.5, seed=0, params=None, **options):
        frames = binary(1000, [skill], seed)
        folder = tmp_path / "history"
        config = config_of(
            *frames, run={"params": params or {}}, gates=[GATE], history=folder, page={"sections": ["history"]}
        )
        options.setdefault("accept", number == 1)
        return reportgen.build(
            config, tmp_path / f"night {number}", as_of=date(2026, 3, 1) + timedelta(number - 1), **options
        ).result

    return build


@pytest.mark.slow
def test_thirty_nights_find_the_regression_and_the_new_test_set_on_the_right_nights(night):
    def skill(number):
        return 1.2 if number in (11, 12, 13) else 2.5 if number < 21 else 2.8

    nights = {number: night(number, skill(number), seed=number >= 21) for number in range(1, 31)}
    assert [number for number, result in nights.items() if not result.passed] == [11, 12, 13]
    assert [number for number, result in nights.items() if "test-set-changed" in codes(result)] == [21]
    assert "accepted as the standard" in nights[1].gates[0].message
    assert "on 2026-03-01" in nights[13].gates[0].message
    history = nights[30].history
    assert [day.day for day, new in zip(history.dates, history.new_test_set, strict=True) if new] == [21]
    assert history.trends[0].value == pytest.approx([result.value("a", "f1") for result in nights.values()], rel=1e-4)


def test_a_rebuild_and_no_history_add_nothing(night, tmp_path):
    night(1)
    first = night(2, 1.2)
    before = {path: path.read_bytes() for path in (tmp_path / "history").glob("*.json")}
    assert night(2, 1.2).model_dump() == first.model_dump()
    night(3, history=False)
    assert {path: path.read_bytes() for path in (tmp_path / "history").glob("*.json")} == before
    assert len(before) == 2


def test_a_backfill_sees_only_earlier_builds(night):
    night(1, 1.2), night(5, 3.0)
    assert night(2, 1.2).passed and not night(6, 1.2).passed


def test_what_changed_since_the_last_build_is_said(night):
    night(1, params={"depth": 3})
    changes = [change.message for change in night(2, 3.0, params={"depth": 4}).history.changes]
    assert "depth went from 3 to 4" in changes and any(change.startswith("F1 for “1” went from") for change in changes)


@pytest.mark.parametrize(
    ("content", "code"),
    [
        ("{", "damaged-history"),
        ("", "damaged-history"),
        ('{"format_version": 1}', "damaged-history"),
        (json.dumps({"format_version": 99}), "newer-history"),
    ],
)
def test_an_unreadable_file_is_named_and_left_in_place(night, tmp_path, content, code):
    night(1)
    bad = tmp_path / "history" / "2026-03-02-bad.json"
    bad.write_text(content)
    result = night(3)
    assert bad.name in next(finding.message for finding in result.findings if finding.code == code)
    assert bad.read_text() == content and len(result.history.dates) == 2
    assert (tmp_path / "night 3" / "report.html").is_file()


def test_the_history_command_lists_builds_and_links_the_reports_kept(night, tmp_path):
    night(1), night(2, 1.2)
    (tmp_path / "night 1" / "report.html").unlink()
    lines = command("history", tmp_path / "history").stdout.splitlines()
    assert [(line.split()[0], line.split()[2]) for line in lines[:2]] == [
        ("2026-03-01", "accepted"),
        ("2026-03-02", "FAILED"),
    ]
    index = (tmp_path / "history" / "index.html").read_text("utf-8")
    assert "night%202/report.html" in index and "night%201" not in index
    assert len(read_history(tmp_path / "history")[0]) == 2


def page(tmp_path, number):
    return (tmp_path / f"night {number}" / "report.html").read_text("utf-8")


def test_a_damaged_reference_neither_disarms_a_gate_nor_makes_a_new_normal(night, tmp_path):
    night(1, 1.5), night(2, 3.0)
    (file,) = (tmp_path / "history").glob("2026-03-02*")
    whole = file.read_text("utf-8")
    file.write_text("{")
    assert [night(number, skill).gates[0].state for number, skill in ((3, 1.5), (4, 1.5), (5, 0.5))] == [
        "not judged",
        "not judged",
        "failed",
    ]
    file.write_text(whole, "utf-8")
    assert "worse than on 2026-03-02" in night(6, 1.5).gates[0].message
    file.unlink()
    assert night(7, 1.5).gates[0].state == "not judged"


def test_an_accepted_build_is_the_reference_from_then_on(night, tmp_path):
    night(1, 3.0)
    assert not night(2, 1.2).passed and night(2, 1.2, accept=True).passed
    assert night(2, 1.2).gates[0].state == night(3, 1.2).gates[0].state == "passed"
    assert ">accepted<" in (tmp_path / "history" / "index.html").read_text("utf-8")


def test_a_rebuild_with_another_outcome_replaces_the_first(night, tmp_path):
    night(1, 1.2)
    assert night(3, 1.2).passed
    night(2, 3.0)
    assert not night(3, 1.2).passed and not night(4, 1.2).passed
    assert [entry.passed for entry in read_history(tmp_path / "history")[0]] == [True, True, False, False]


def test_a_past_day_is_its_last_build_in_the_trend(night):
    values = [night(1, skill).value("a", "f1") for skill in (2.0, 3.0, 2.0)]
    assert night(2, 2.0).history.trends[0].value == pytest.approx([values[2]] * 2, rel=1e-4)


def test_the_identity_covers_names_and_the_truths_other_columns(tmp_path):
    (frame,) = binary(skills=[2])
    ids = set()
    for name, region in (("a", "region"), ("b", "region"), ("b", pl.col("region").reverse())):
        folder = tmp_path / str(len(ids))
        folder.mkdir()
        frame.select("id", "score").write_csv(folder / f"run-{name}.csv")
        frame.select("id", "truth", region).write_csv(folder / "truth.csv")
        (folder / "c.yaml").write_text("{truth: truth.csv, slices: region, runs: [{each: run-*.csv}]}")
        ids.add(reportgen.evaluate(folder / "c.yaml").build_id)
    assert len(ids) == 3


def test_the_page_names_the_run_that_fell_and_a_second_bad_night_is_still_news(tmp_path):
    def build(number, skill, **keys):
        config = saved(tmp_path, *binary(1000, [1.8, skill]), gates=[GATE], history="history", **keys)
        return reportgen.build(
            config, tmp_path / f"night {number}", as_of=date(2026, 3, number), accept=number == 1
        ).result

    good = build(1, 3.5).value("b", "f1")
    bad = build(2, 1.2).value("b", "f1")
    assert f"of “b” fell from {good:.3f} to {bad:.3f} since the last build" in page(tmp_path, 2)
    history = build(3, 1.2).history
    assert f"of “b” is {bad:.3f}, still worse than the {good:.3f} of 2026-03-01" in page(tmp_path, 3)
    assert not history.changes and "b.csv has new content" in history.references[0].changes[0].message
    index = (tmp_path / "history" / "index.html").read_text("utf-8")
    assert f"{good - bad:.3f} worse than on 2026-03-01" in index and "night%203/report.html" in index
    assert 'href="./../history/index.html"' in page(tmp_path, 3)


@pytest.mark.parametrize(
    ("change", "keys", "said"),
    [
        (None, {"run": {"threshold": 0.7}}, "threshold went from unset to 0.7"),
        (None, {"betas": [2]}, "betas went from unset to [2.0]"),
        (lambda f: f.head(599), {}, "it had 600 rows, and has 599"),
        (lambda f: f.with_columns(id=pl.col("id") + 1), {}, "still has 600 rows, but other ids"),
        (lambda f: f.with_columns(truth=pl.when(id=0).then(1).otherwise("truth")), {}, "another truth for some, with"),
        (None, {"columns": {"weight": "w"}}, "the same 600 rows and truth, but other weights"),
        (lambda f: f.rename({"score": "probability"}), {}, "columns.score went from score to probability"),
    ],
)
def test_each_cause_of_a_change_is_listed(change, keys, said, tmp_path):
    (frame,) = binary(skills=[2])
    reportgen.build(config_of(frame, history=tmp_path), tmp_path / "out", as_of=date(2026, 3, 1))
    history = reportgen.evaluate(config_of(change(frame) if change else frame, history=tmp_path, **keys)).history
    assert said in " ".join([*history.shared_changes, *(change.message for change in history.changes)])


def test_the_index_calls_no_build_without_gates_passed_and_spares_a_users_own(tmp_path):
    config = config_of(*binary(), history=tmp_path, page={"sections": ["history"]})
    reportgen.build(config, tmp_path / "out")
    assert ">no gates<" in (index := (tmp_path / "index.html").read_text("utf-8")) and ">passed<" not in index
    (tmp_path / "index.html").write_text("ours")
    assert reportgen.build(config, tmp_path / "out").result.history.index is None
    assert (tmp_path / "index.html").read_text() == "ours"


def test_an_accepted_build_that_is_lost_does_not_bring_an_older_standard_back(night, tmp_path):
    night(1, 1.5), night(2, 3.0, accept=True), night(3, 1.5)
    next((tmp_path / "history").glob("2026-03-02*")).unlink()
    assert [night(number, 1.5).gates[0].state for number in (4, 5)] == ["not judged"] * 2
    night(5, 1.5, accept=True)
    assert night(6, 1.5).passed and "damaged-history" not in codes(night(7, 1.5))


def test_losing_the_night_that_raised_the_standard_does_not_lower_it(night, tmp_path):
    night(1, 1.5), night(2, 3.0), night(3, 1.5)
    next((tmp_path / "history").glob("2026-03-02*")).unlink()
    assert night(4, 1.5).gates[0].state == "not judged"


def test_an_earlier_releases_build_that_judged_nothing_overturns_no_failure(night, tmp_path):
    night(1, 3.0), night(2, 1.2), night(3, 1.2)
    (file,) = (tmp_path / "history").glob("2026-03-03*")
    file.write_text(json.dumps(json.loads(file.read_bytes()) | {"format_version": 2, "passed": True, "gates": None}))
    assert night(4, 1.2).gates[0].state == "failed"


def test_nights_that_share_their_settings_in_memory_still_read_as_their_files(tmp_path):
    for day, depth in enumerate([1, 1, True, 1.0], 1):
        gate = GATE | {"only_if_clear": True}
        config = config_of(*binary(300, [2 + day / 10]), run={"params": {"depth": depth}}, gates=[gate])
        config["history"] = tmp_path / "history"
        reportgen.build(config, tmp_path / "report", as_of=date(2026, 3, day), accept=day == 1)
    files = sorted((tmp_path / "history").glob("*.json"))
    builds, _ = read_history(tmp_path / "history")
    for build, file in zip(builds, files, strict=True):
        (run,) = json.loads(file.read_bytes())["runs"]
        assert repr(build.run("a").params) == repr(run["params"])
        assert dict(build.run("a").sums) == run["sums"] != {}
    files[0].unlink()
    assert builds[0].tally(Key("a", "f1", "1")) is None
