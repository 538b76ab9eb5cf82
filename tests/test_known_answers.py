"""Configs whose answers come from scikit-learn, trec_eval, published tables or hand arithmetic.

Each folder has a `config.yaml` and an `expect.json`. Those on real or public data sets are kept beside the project.
Beside `why`, an `expect.json` may hold:

    exit                         the exit status; 0 if absent
    metrics, comparisons, gaps   rows of `results.json`, each to `within` or else to nine digits
    periods                      the same, under `time`
    gates                        whether each one passed; null leaves that open
    fields                       other values of `results.json`, by a path such as `gates/0/passed`
    says, never_says             patterns for the terminal and the findings; the second also for every file written
    nights                       several builds, each with `date`, `exit`, `flags` and files to `put` (null removes)
    keeps                        the user's own files in the output folder, which must not change
"""

import base64
import contextlib
import gzip
import json
import re
import shutil
from fnmatch import fnmatchcase
from functools import reduce

import pytest
from typer.testing import CliRunner

from reportgen import InputError
from reportgen.cli import app
from tests.support import ROOT, binary, close, saved

KEPT_BESIDE = ["*/real-*", "repeats/public-*", "own/public-*", "forecast/public-*"]
BESIDE = sorted(case for pattern in KEPT_BESIDE for case in (ROOT.parent / "shared" / "cases").glob(pattern))
ABSENT = pytest.param(None, marks=pytest.mark.skip(reason="the real data sets are not in ../shared"))
ROW_KEYS = ("against", "positive", "slice", "metric", "test_set", "period")
TABLES = ("metrics", "comparisons", "gaps", "periods")
KNOWN = {"why", "exit", "gates", "fields", "says", "never_says", "nights", "keeps", *TABLES}


def build(case, output, night):
    """What the command says, once it has ended as it should."""
    for name, source in night.get("put", {}).items():
        (case / name).parent.mkdir(exist_ok=True)
        if source is None and (case / name).is_dir():
            shutil.rmtree(case / name)
        elif source is None:
            (case / name).unlink()
        else:
            shutil.copyfile(case / source, case / name)
    dated = ["--as-of", night["date"]] if "date" in night else []
    with contextlib.chdir(case):
        words = ["build", "config.yaml", "-o", str(output), *dated, *night.get("flags", [])]
        done = CliRunner().invoke(app, words, env={"COLUMNS": "1000"})
    refused = isinstance(done.exception, InputError)
    said = done.output + (str(done.exception) if refused else "")
    assert refused or isinstance(done.exception, SystemExit | None), done.exception
    assert (2 if refused else done.exit_code) == night.get("exit", 0), said
    return said.replace(str(output), "").replace(str(case), "")


def is_the_row(row, wanted):
    """A run's name may hold `*`."""
    same_run = row["run"] == wanted["run"] or fnmatchcase(row["run"], wanted["run"])
    return same_run and all(row.get(key) == wanted.get(key) for key in ROW_KEYS)


def check_stored(expected, stored):
    for table in TABLES:
        for wanted in expected.get(table, []):
            rows = [row for row in stored.get(table, []) if is_the_row(row, wanted)]
            fields = {field: wanted[field] for field in wanted.keys() - {*ROW_KEYS, "run", "within"}}
            assert [{field: row[field] for field in fields} for row in rows] == [
                close(fields, wanted.get("within", 1e-9))
            ]
    assert expected.get("gates", []) in (None, [gate["passed"] for gate in stored["gates"]])
    for path, wanted in expected.get("fields", {}).items():
        found = reduce(lambda held, step: held[int(step) if isinstance(held, list) else step], path.split("/"), stored)
        assert found == close(wanted), path


def unpacked(text):
    """A page's packed data as text, and without Plotly. Base64 would hide a word, or spell one by chance."""

    def unpack(packed):
        return "" if packed[1] == "plotly" else gzip.decompress(base64.b64decode(packed[2])).decode()

    return re.sub(r'id="packed-([\w-]+)">([^<]*)', unpack, text)


def check(case, expected, scratch):
    assert expected.keys() <= KNOWN
    output = scratch / "out"
    if "nights" in expected:
        case = shutil.copytree(case, scratch / "case")
    users_files = [output / name for name in expected.get("keeps", [])]
    for path in users_files:
        output.mkdir(exist_ok=True)
        path.write_text("mine")
    for night in expected.get("nights", [expected]):
        said = build(case, output, night)
    assert [path.read_text() for path in users_files] == ["mine"] * len(users_files)
    if night.get("exit", 0) < 2:
        stored = json.loads((output / "results.json").read_text("utf-8"), parse_constant=pytest.fail)
        said = " ".join([said, *(finding["message"] for finding in stored["findings"])])
        assert (output / "report.html").is_file()
        check_stored(expected, stored)
    written = [unpacked(path.read_text("utf-8")) for path in (*output.glob("*.*"), *case.glob("history/*.*"))]
    for pattern in expected.get("says", []):
        assert re.search(pattern, said, re.IGNORECASE), said
    for pattern in expected.get("never_says", []):
        assert not re.search(pattern, " ".join([said, *written]), re.IGNORECASE)


@pytest.mark.parametrize(
    "case",
    [*sorted((ROOT / "tests" / "cases").glob("*/*")), *(BESIDE or [ABSENT])],
    ids=lambda case: case and case.name,
)
def test_the_known_answer_comes_out(case, tmp_path):
    check(case, json.loads((case / "expect.json").read_text("utf-8")), tmp_path)


FIRST = {"date": "2026-03-01"}
TWO_NIGHTS = {
    "nights": [FIRST | {"flags": ["--accept"]}, {"date": "2026-03-02", "put": {"b.csv": "a.csv"}, "exit": 1}],
    "gates": [False],
    "fields": {"runs/1/name": "b", "test_set/rows": 600},
    "comparisons": [{"run": "b", "against": "a", "metric": "accuracy", "difference": 0}],
    "says": ["identical answers"],
    "never_says": ["no such words"],
}


@pytest.fixture
def nightly(tmp_path):
    gate = {"metric": "roc_auc", "run": "b", "max_drop": 0.01, "against": "previous"}
    return saved(tmp_path / "given", *binary(skills=[1, 3]), history="history", gates=[gate]).parent


def test_a_case_can_span_nights(nightly, tmp_path):
    check(nightly, TWO_NIGHTS, tmp_path)
    assert not (nightly / "history").exists()


@pytest.mark.parametrize(
    "wrong",
    [
        {"nights": [FIRST | {"put": {"b.csv": None}}]},
        {"gates": [True]},
        {"fields": {"test_set/rows": 601}},
        {"comparisons": [{"run": "b", "against": "a", "metric": "accuracy", "difference": 1e-6}]},
        {"gaps": [{"run": "b", "metric": "accuracy"}]},
        {"says": ["no such words"]},
        {"never_says": ["<!doctype"]},
        {"sais": []},
    ],
    ids=lambda wrong: next(iter(wrong)),
)
def test_a_wrong_expectation_fails(wrong, nightly, tmp_path):
    with pytest.raises(AssertionError):
        check(nightly, TWO_NIGHTS | wrong, tmp_path)
