"""What to ship, what mattered, and how far the winner flatters itself."""

from itertools import product

import numpy as np
import polars as pl
import pytest
from scipy import stats

import reportgen
from reportgen.common.wording import distinctly_shortened
from reportgen.outputs.findings import merge_findings
from reportgen.statistics.effects import Param, effects, varying
from tests.judge.test_luck import right_on, said
from tests.support import binary, close, codes, command, refusal

LATENCIES = {0.90: 100, 0.899: 40, 0.885: 10, 0.70: 1}


def shipped(prefer, latencies=LATENCIES, **keys):
    frames = zip("abcd", right_on(*latencies, rows=2000, own_rows=True), latencies.values(), strict=True)
    runs = [{"name": name, "predictions": frame, "logged": {"latency_ms": ms}} for name, frame, ms in frames]
    return reportgen.evaluate({"runs": runs, "primary_metric": "accuracy", "prefer": prefer} | keys)


@pytest.mark.parametrize(
    ("prefer", "pick"),
    [
        ({"lowest": "logged.latency_ms", "within": 0}, "a"),
        ({"lowest": "logged.latency_ms", "within": 0.01}, "b"),
        ({"lowest": "logged.latency_ms", "within": 0.015}, "c"),
        ({"lowest": "logged.latency_ms", "within": 1}, "d"),
        ({"lowest": "logged.latency_ms"}, "c"),
        ({"highest": "logged.latency_ms", "within": 1}, "a"),
    ],
)
def test_the_pick_is_the_cheapest_of_the_good_runs(prefer, pick):
    result = shipped(prefer)
    assert result.recommended == pick and result.verdicts[0].headline.startswith(f"Pick “{pick}”")


def test_the_verdict_says_what_the_pick_saves_and_the_most_that_it_gives_up():
    leader, _, pick, _ = (
        (frame["truth"] == frame["prediction"]).to_numpy() * 1.0
        for frame in right_on(*LATENCIES, rows=2000, own_rows=True)
    )
    most = stats.ttest_rel(leader, pick).confidence_interval().high
    text = said(shipped({"lowest": "logged.latency_ms", "within": 0.02}))
    assert "is 10, against 100 for the leader, “a”: 90% less" in text
    assert float(text.split("probably at most ")[1][:5]) == pytest.approx(most, abs=0.003)


def test_a_run_without_the_number_is_spoken_of():
    result = shipped({"lowest": "logged.latency_ms", "within": 0.02}, LATENCIES | {0.885: None})
    assert result.recommended == "b" and "“c” is unknown" in said(result)
    assert "exactly one of" in refusal(*binary(), prefer={"within": 0.1})


@pytest.mark.parametrize(
    ("gate", "keys", "pick", "passed"),
    [
        ({"min": 0.89}, {}, "b", False),
        ({"min": 0.89, "run": "recommended"}, {}, "b", True),
        ({"min": 0.8995, "run": "recommended"}, {}, "a", True),
        ({"min": 0.95, "run": "recommended"}, {}, None, False),
        ({"min": 0.8}, {"baseline": "d"}, "c", True),
    ],
)
def test_the_pick_meets_the_limits_even_if_it_is_the_baseline(gate, keys, pick, passed):
    result = shipped({"lowest": "logged.latency_ms", "within": 1}, gates=[{"metric": "accuracy"} | gate], **keys)
    assert (result.recommended, result.passed) == (pick, passed)


def effects_of(merits, **params):
    found = effects([Param(name, list(values)) for name, values in params.items()], np.array(merits), lambda _: True)
    return {effect.param: effect for effect in found}


def test_one_parameter_is_tested_as_by_an_analysis_of_variance_on_the_ranks():
    kinds = np.repeat(["x", "y", "z"], 8)
    merits = np.random.default_rng(0).normal(np.repeat([0, 4, 1], 8))
    found = effects_of(merits, kind=kinds.tolist())["kind"]
    assert found.p_adjusted == close(stats.f_oneway(*stats.rankdata(merits).reshape(3, 8)).pvalue)
    assert (found.verdict, found.best, found.edge) == ("matters", "y", None)


def test_peaks_edges_twins_and_noise_are_told_apart():
    rng = np.random.default_rng(1)
    rate = 10 ** rng.uniform(-5, -1, 60)
    depth = rng.choice([2, 4, 8], 60)
    idle = rng.random(60)
    merits = -((np.log10(rate) + 3) ** 2) + 0.6 * np.log2(depth) + rng.normal(0, 0.2, 60)
    found = effects_of(
        merits,
        idle=idle,
        name=map("run {}".format, range(60)),
        depth=depth.tolist(),
        size=(7 * depth).tolist(),
        rate=rate,
    )
    assert list(found) == ["rate", "depth", "size", "idle", "name"]
    assert [effect.verdict for effect in found.values()] == ["matters"] * 3 + ["unclear", "untested"]
    assert found["rate"].edge is None and 2e-4 < found["rate"].best < 5e-3
    assert (found["depth"].best, found["depth"].edge, found["depth"].moves_with) == (8, "highest", "size")


def test_a_best_value_allows_for_a_parameter_that_matters_more():
    """Width 8 was mostly tried with the good rate, but at either rate 16 does better."""
    cells = [(0.1, 8)] * 9 + [(0.1, 16)] * 3 + [(1, 8)] * 3 + [(1, 16)] * 9
    merits = [-10 * rate + width / 8 + at / 1000 for at, (rate, width) in enumerate(cells)]
    assert effects_of(merits, rate=[c[0] for c in cells], width=[c[1] for c in cells])["width"].best == 16


def test_a_conditional_parameter_borrows_nothing_from_its_parent():
    rng = np.random.default_rng(0)
    params = [{"model": "svm", "C": c, "kernel": "rbf"} for c in rng.random(15)]
    params += [{"model": "tree", "depth": depth} for depth in range(2, 17)]
    merits = np.concatenate([1 + rng.random(15), np.arange(15) / 15])
    found = effects(varying(params), merits, lambda _: True)
    assert [(effect.param, effect.verdict) for effect in found] == [
        ("model", "matters"),
        ("depth", "matters"),
        ("C", "unclear"),
        ("kernel", "untested"),
    ]
    assert [(effect.best, effect.edge, effect.moves_with) for effect in found[:2]] == [
        ("svm", None, None),
        (16, "highest", None),
    ]


def test_nobody_is_told_to_go_below_zero():
    dropout = [0, 0.1, 0.2] * 5
    found = effects_of(-np.array(dropout) + np.arange(15) / 1000, dropout=dropout)["dropout"]
    assert (found.verdict, found.best, found.edge) == ("matters", 0, None)


def test_an_effect_that_rests_on_one_row_is_unclear():
    frames = right_on(*[0.80, 0.81] * 6, rows=100)
    runs = [{"name": str(at), "predictions": f, "params": {"big": at % 2}} for at, f in enumerate(frames)]
    assert reportgen.evaluate({"runs": runs, "primary_metric": "accuracy"}).effects[0].verdict == "unclear"


def test_the_honest_figure_takes_back_luck_and_leaves_a_real_lead():
    rng = np.random.default_rng(0)
    truth = np.arange(400) % 2
    plain = []
    honest = []

    def standing(shares):
        frames = (pl.DataFrame({"truth": truth, "prediction": truth ^ (rng.random(400) > share)}) for share in shares)
        result = reportgen.evaluate({"runs": [{"predictions": f} for f in frames], "primary_metric": "accuracy"})
        return result.value(result.standings[0].order[0], "accuracy"), result.standings[0].honest

    plain, honest = np.mean([standing([0.7] * 12) for _ in range(12)], axis=0)
    assert plain > 0.725 and honest == pytest.approx(0.7, abs=0.015)
    value, honest = standing([0.7] * 5 + [0.95])
    assert honest == close(value)


@pytest.fixture
def folder(tmp_path):
    """Six recipes of two seeds, as Hydra's multirun numbers them."""
    grid = list(product([0.5, 1.0, 1.5, 2.0, 2.5, 3.0], [1, 2]))
    for at, (frame, (skill, seed)) in enumerate(zip(binary(300, [point[0] for point in grid]), grid, strict=True)):
        (tmp_path / f"multirun/{at}/.hydra").mkdir(parents=True)
        frame["id", "score"].write_csv(tmp_path / f"multirun/{at}/predictions.csv")
        (tmp_path / f"multirun/{at}/.hydra/config.yaml").write_text(f"model: {{skill: {skill}}}\nseed: {seed}\n")
        (tmp_path / f"multirun/{at}/.hydra/hydra.yaml").write_text(f"job: {at}\n")
        (tmp_path / f"multirun/{at}/metrics.csv").write_text(f"step,loss\n1,1\n2,{0.1 * seed}\n")
    frame["id", "truth"].write_csv(tmp_path / "multirun/truth.csv")
    return tmp_path


@pytest.mark.slow
def test_init_finds_an_experiment_whose_verdict_does_not_boast_of_beating_the_first_file(folder):
    assert command("init", "multirun", cwd=folder).returncode == 0
    result = reportgen.evaluate(folder / "reportgen.yaml")
    assert [len(run.repeats) for run in result.runs] == [2] * 6
    assert [effect.param for effect in result.effects] == ["model.skill"]
    assert result.value(result.runs[0].name, "logged.loss") == close(0.15)
    assert result.is_sweep and "baseline" not in said(result) and f"“{result.baseline}”" not in said(result)
    assert not reportgen.evaluate(folder / "reportgen.yaml", settings=[f"baseline={result.baseline}"]).is_sweep


def test_a_missing_file_of_parameters_is_no_value_of_them(folder):
    for at in range(4):
        (folder / f"multirun/{at}/.hydra/config.yaml").unlink()
    for at in range(4, 12):
        (folder / f"multirun/{at}/.hydra/config.yaml").write_text("optimiser: adam")
    runs = [{"each": f"{folder}/multirun/*/predictions.csv", "params": ".hydra/config.yaml"}]
    result = reportgen.evaluate(
        {"runs": runs, "truth": folder / "multirun/truth.csv", "gates": [{"metric": "f1", "min": 0.1}]}
    )
    assert result.effects == [] and "missing-side-file" in codes(result)
    assert [gate.run for gate in result.gates] == [run.name for run in result.runs]


def test_findings_of_one_kind_become_one_sentence():
    runs = [{"name": name, "predictions": frame} for name, frame in zip("abcd", binary(skills=[0.01] * 4), strict=True)]
    findings = [
        finding for finding in reportgen.evaluate({"runs": runs}).findings if finding.code == "class-never-predicted"
    ]
    (joined,) = merge_findings(findings)
    assert len(findings) == 4 and all(f"“{name}”" in joined.message for name in "abcd")


@pytest.mark.parametrize("form", ["{}" + "x" * 60, "x" * 60 + "{}", "x" * 40 + "{}" + "y" * 40])
def test_long_names_stay_distinct(form):
    short = distinctly_shortened([form.format(at) for at in range(12)], 30)
    assert len(set(short)) == 12 and max(map(len, short)) <= 31


def test_in_a_sweep_a_gate_on_a_logged_number_covers_the_first_trial_too(folder):
    runs = [{"each": f"{folder}/multirun/*/predictions.csv", "logged": "metrics.csv"}]
    gates = [{"metric": "logged.loss", "max": 0.15}]
    result = reportgen.evaluate({"runs": runs, "truth": folder / "multirun/truth.csv", "gates": gates})
    assert [gate.passed for gate in result.gates] == [True, False] * 6
