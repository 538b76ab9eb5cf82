"""Random sequences of nights, against a few lines of reference logic."""

import random
from dataclasses import dataclass
from datetime import date, timedelta
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

import reportgen
from reportgen.outputs import terminal

ALLOWED = 0.05


@dataclass
class Night:
    day: date
    rows: int
    accuracy: dict[str, float]
    passed: bool = True
    damaged: bool = False


def frame(rows, accuracy):
    truth = np.arange(rows) % 3 == 0
    return pl.DataFrame({"truth": truth, "prediction": truth ^ (np.arange(rows) >= round(accuracy * rows))})


def reference(nights, tonight, run):
    """The run's accuracy in the latest earlier build that passed and holds it on this test set."""
    earlier = sorted((night for night in nights if night.day <= tonight.day), key=lambda night: night.day)
    for at, night in enumerate(earlier):  # a rebuild sees what the first build of the same inputs saw
        if (night.day, night.rows, night.accuracy) == (
            tonight.day,
            tonight.rows,
            tonight.accuracy,
        ) and not night.damaged:
            earlier = earlier[:at]
            break
    standing = {(night.day, night.rows, str(night.accuracy)): at for at, night in enumerate(earlier)}.values()
    fitting = [earlier[at] for at in sorted(standing) if earlier[at].passed and earlier[at].rows == tonight.rows]
    return next((night for night in reversed(fitting) if run in night.accuracy), None)


def next_night(rng, nights):
    last = max((night.day for night in nights), default=date(2026, 3, 10))
    kind = rng.choice(["usual"] * 4 + ["absent", "renamed", "test set", "same day", "rebuild", "backfill"])
    if kind == "rebuild" and nights:
        again = rng.choice(nights[-3:])
        return Night(again.day, again.rows, again.accuracy)
    names = {"absent": ["x"], "renamed": ["x", "z"]}.get(kind, ["x", "y"])
    day = last + timedelta({"same day": 0, "backfill": -rng.randint(1, 4)}.get(kind, 1))
    return Night(
        day, 200 if kind == "test set" else 100, {name: rng.choice([0.9, 0.9, 0.88, 0.8, 0.5]) for name in names}
    )


@pytest.mark.parametrize("seed", range(12))
def test_no_regression_passes_and_nothing_unjudged_is_worded_as_a_pass(seed, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("reportgen.outputs.formats.report_html.content", lambda result: [b""])
    rng, nights, files, history = random.Random(seed), [], {}, tmp_path / "history"
    seen = set()
    for _ in range(25):
        tonight = next_night(rng, nights)
        runs = {"base": 0.6} | tonight.accuracy
        config = {
            "runs": [{"name": name, "predictions": frame(tonight.rows, value)} for name, value in runs.items()],
            "gates": [{"metric": "accuracy", "max_drop": ALLOWED, "against": "previous"}],
            "statistics": False,
            "history": history,
        }
        result, folder = reportgen.build(config, tmp_path / "out", as_of=tonight.day)
        states = {gate.run: gate.state for gate in result.gates}
        intact = not any(night.damaged for night in nights)
        for run, value in tonight.accuracy.items():
            known = reference(nights, tonight, run)
            wanted = "not judged" if known is None else "failed" if known.accuracy[run] - value > ALLOWED else "passed"
            if intact:
                assert states[run] == wanted
            elif wanted != "passed":
                assert states[run] != "passed"
            seen.add(wanted)
        assert all(state == "not judged" for run, state in states.items() if run not in tonight.accuracy)
        assert all(f"“{run}”" in result.verdicts[0].headline for run in states.keys() - tonight.accuracy.keys())

        terminal.show(result, folder)
        for text in (capsys.readouterr().out, (folder / "summary.md").read_text("utf-8")):
            assert ("Every gate passed" in text) == (set(states.values()) == {"passed"})
            assert ("not judged" in text) == ("not judged" in states.values())
        tags = [case[0].tag for case in ElementTree.parse(folder / "junit.xml").iter("testcase")]
        assert tags == [
            {"passed": "system-out", "failed": "failure"}.get(state, "skipped") for state in states.values()
        ]

        tonight.passed = result.passed
        for path in set(history.glob("*.json")) - files.keys():
            files[path] = tonight
            nights.append(tonight)
        if seed % 2 and rng.random() < 0.1:
            path = rng.choice(sorted(files)[-3:])
            path.write_text("{")
            files[path].damaged = True
    assert seen == {"passed", "failed", "not judged"}
