import json
from datetime import date, timedelta

import pytest

import reportgen
from reportgen.judge.history import read_history
from tests.support import binary, codes, command, config_of

GATE = {"metric": "f1", "max_drop": 0.02, "against": "previous"}


@pytest.fixture
def night(tmp_path):
    def build(number, skill=2.5, seed=0, params=None, **options):
        frames, folder = binary(1000, [skill], seed), tmp_path / "history"
        config = config_of(
            *frames, run={"params": params or {}}, gates=[GATE], history=folder, page={"sections": ["history"]}
        )
        return reportgen.build(
            config, tmp_path / f"night {number}", as_of=date(2026, 3, 1) + timedelta(number - 1), **options
        ).result

    return build


def test_thirty_nights_find_the_regression_and_the_new_test_set_on_the_right_nights(night):
    def skill(number):
        return 1.2 if number in (11, 12, 13) else 2.5 if number < 21 else 1.8

    nights = {number: night(number, skill(number), seed=number >= 21) for number in range(1, 31)}
    assert [number for number, result in nights.items() if not result.passed] == [11, 12, 13]
    assert [number for number, result in nights.items() if "test-set-changed" in codes(result)] == [21]
    assert "nothing to compare yet" in nights[1].gates[0].message
    assert "on 2026-03-10" in nights[13].gates[0].message
    history = nights[30].history
    assert [day.day for day, new in zip(history.dates, history.new_test_set, strict=True) if new] == [21]
    assert history.trends[0].value == pytest.approx([result.value("a", "f1") for result in nights.values()], rel=1e-4)


def test_a_rebuild_and_no_history_add_nothing(night, tmp_path):
    night(1)
    first = night(2, 1.2)
    before = {path: path.read_bytes() for path in (tmp_path / "history").iterdir()}
    assert night(2, 1.2).model_dump() == first.model_dump()
    night(3, history=False)
    assert {path: path.read_bytes() for path in (tmp_path / "history").iterdir()} == before
    assert len(before) == 2


def test_a_backfill_sees_only_earlier_builds(night):
    night(5, 3.0)
    assert night(2, 1.2).passed and not night(6, 1.2).passed


def test_what_changed_since_the_last_build_is_said(night):
    night(1, params={"depth": 3})
    changes = [change.message for change in night(2, 3.0, params={"depth": 4}).history.changes]
    assert "depth went from 3 to 4" in changes and any(change.startswith("F1 went from") for change in changes)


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
        ("2026-03-01", "passed"),
        ("2026-03-02", "FAILED"),
    ]
    index = (tmp_path / "history" / "index.html").read_text("utf-8")
    assert "night%202/report.html" in index and "night%201" not in index
    assert len(read_history(tmp_path / "history")[0]) == 2
