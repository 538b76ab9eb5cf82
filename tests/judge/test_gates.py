from datetime import date
from xml.etree import ElementTree

import polars as pl
import pytest

import reportgen
from tests.judge.test_verdict import labelled
from tests.support import binary, close, codes, command, config_of, evaluate, refusal, saved


@pytest.mark.parametrize(
    ("gate", "passed"),
    [
        ({"metric": "recall", "min": 0.8}, True),
        ({"metric": "recall", "min": 0.8001}, False),
        ({"metric": "recall", "positive": "ham", "min": 0.9}, True),
        ({"metric": "fp", "max": 9}, False),
        ({"metric": "recall", "max_drop": 0.03}, True),  # 0.83 - 0.80 is not quite 0.03 in floats
        ({"metric": "recall", "max_drop": 0.029}, False),
        ({"metric": "fnr", "max_drop": 0.02}, False),
        ({"metric": "fpr", "max_drop": 0}, True),
        ({"metric": "recall", "max_drop": 0, "only_if_clear": True}, True),
        ({"metric": "recall", "min": 0.95, "only_if_clear": True}, False),
        ({"metric": "roc_auc", "min": 0, "only_if_clear": True}, False),
    ],
)
def test_a_gate_holds_in_the_metrics_own_direction(gate, passed):
    (judged,) = evaluate(labelled(83, 12), labelled(80, 10), gates=[gate]).gates
    assert (judged.run, judged.passed) == ("b", passed)


def test_a_lone_run_is_gated_and_a_gate_that_cannot_fail_says_so():
    result = evaluate(labelled(80, 10), gates=[{"metric": "recall", "min": 0.9}, {"metric": "f1", "max_drop": 0}])
    assert [gate.passed for gate in result.gates] == [False, True]
    assert result.gates[0].margin == close(-0.1) and "gate-not-compared" in codes(result)


def test_a_gate_on_a_column_holds_for_each_of_its_slices():
    (old,) = binary(3000, [2.5])
    new = old.with_columns(score=pl.when(region="east").then(1 - pl.col("score")).otherwise("score"))
    gate = {"metric": "accuracy", "max_drop": 0.01, "slice": "region", "only_if_clear": True}
    result = evaluate(old, new, slices=["region"], gates=[gate])
    assert {g.slice.value: g.passed for g in result.gates} == {"north": True, "south": True, "east": False}
    assert 'Did you mean "east"?' in refusal(
        old, slices=["region"], gates=[gate | {"slice": {"column": "region", "value": "eats"}}]
    )


def test_a_failed_gate_exits_1_and_leads_every_output(tmp_path):
    gates = [{"metric": "recall", "min": 0.9}, {"metric": "precision", "min": 0.5}]
    done = command("build", saved(tmp_path, labelled(83, 12), labelled(80, 10), gates=gates))
    page, summary = ((tmp_path / "report" / name).read_text("utf-8") for name in ("report.html", "summary.md"))
    assert done.returncode == 1
    for text in (done.stdout, page, summary):
        assert text.index("0.100 below the minimum of 0.9") < text.index("is ahead")
    suite = ElementTree.parse(tmp_path / "report" / "junit.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), len(suite.findall("testcase/failure"))) == ("2", "1", 1)


def test_a_new_test_set_is_judged_against_the_last_only_when_asked(tmp_path):
    gate = {"metric": "f1", "max_drop": 0, "against": "previous"}
    reportgen.build(config_of(*binary(skills=[3]), history=tmp_path), tmp_path / "out", as_of=date(2026, 1, 1))
    result = evaluate(*binary(skills=[1], seed=1), history=tmp_path, gates=[gate, gate | {"across_test_sets": True}])
    assert [one.passed for one in result.gates] == [True, False]
