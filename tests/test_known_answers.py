"""Configs whose answers come from scikit-learn, trec_eval, published tables or hand arithmetic.

Each folder has a `config.yaml` and an `expect.json`. Those on real data sets are kept beside the project.
"""

import json
import re

import pytest

import reportgen
from tests.support import ROOT, close

REAL = sorted((ROOT.parent / "shared" / "cases").glob("*/real-*"))
ABSENT = pytest.param(None, marks=pytest.mark.skip(reason="the real data sets are not in ../shared"))
KEYS = ("run", "against", "positive", "slice", "metric")


@pytest.mark.parametrize(
    "case", [*sorted((ROOT / "tests" / "cases").glob("*/*")), *(REAL or [ABSENT])], ids=lambda case: case and case.name
)
def test_the_known_answer_comes_out(case, tmp_path, monkeypatch):
    expected = json.loads((case / "expect.json").read_text("utf-8"))
    monkeypatch.chdir(case)
    try:
        result, _ = reportgen.build("config.yaml", tmp_path)
    except reportgen.InputError as error:
        status, said, stored = 2, str(error), {"gates": []}
    else:
        status, stored = int(not result.passed), json.loads((tmp_path / "results.json").read_text("utf-8"))
        said = " ".join([(tmp_path / "summary.md").read_text("utf-8"), *(f.message for f in result.findings)])
    assert status == expected.get("exit", 0), said
    assert [gate["passed"] for gate in stored["gates"]] == expected.get("gates", [])
    for pattern in expected.get("says", []):
        assert re.search(pattern, said, re.IGNORECASE)
    for table in ("metrics", "comparisons"):
        for wanted in expected.get(table, []):
            (row,) = (row for row in stored[table] if all(row.get(key) == wanted.get(key) for key in KEYS))
            fields, within = wanted.keys() - {*KEYS, "within"}, wanted.get("within", 1e-9)
            assert {f: row[f] for f in fields} == close({f: wanted[f] for f in fields}, within)
