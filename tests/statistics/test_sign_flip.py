from itertools import product

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import reportgen
from reportgen.statistics.sign_flip import sign_flip_p
from tests.support import binary, close, codes, evaluate


@pytest.mark.parametrize("seed", range(5))
def test_few_effects_get_the_exact_mid_p(seed):
    effects = np.random.default_rng(seed).integers(-1, 9, 10).astype(float)
    sums = np.array(list(product([-1, 1], repeat=10))) @ effects
    expected = 2 * np.mean(sums > effects.sum()) + np.mean(sums == effects.sum())
    assert sign_flip_p(effects[None], effects.sum(keepdims=True)).item() == close(expected, 1e-6)


@pytest.mark.slow
def test_many_effects_and_a_wild_one_agree_with_a_permutation_test():
    effects = np.append(np.random.default_rng(3).normal(0.15, 1, 200), 500)
    expected = stats.permutation_test((effects,), np.sum, permutation_type="samples", n_resamples=100_000, rng=0).pvalue
    assert sign_flip_p(effects[None], effects.sum(keepdims=True)).item() == pytest.approx(expected, rel=0.1)


def context(design, rows, rng):
    return {
        "plain": {},
        "weights": {"weight": np.exp(1.5 * rng.standard_normal(rows))},
        "groups": {"group": np.minimum(rng.geometric(0.04, rows), 60)},
    }[design]


def regression(rng, rows):
    """The truth, a baseline, a worse run, and how to spoil some rows of a run."""
    truth, noise = rng.normal(10, 1, rows), rng.standard_normal((3, rows))
    new = truth + (noise[0] + noise[2] / 2) * (1 + rng.uniform(1, 4) / np.sqrt(rows))

    def spoilt(run, places):
        return run + np.sign(run - truth) * places * 10 ** rng.uniform(-1, 5, rows)

    return {"task": "regression"}, "prediction", truth, truth + noise[0] + noise[1] / 2, new, spoilt


def classification(rng, rows):
    truth, noise = rng.integers(2, size=rows), rng.standard_normal((3, rows))
    side = 2 * truth - 1
    new = side * (1 - rng.uniform(1, 5) / np.sqrt(rows)) + noise[0] + noise[2] / 3

    def spoilt(run, places):
        return np.where(
            places, expit(np.log(run / (1 - run)) - side * rng.uniform(0, 25, rows)).clip(1e-14, 1 - 1e-14), run
        )

    return {"positive": 1}, "score", truth, expit(side + noise[0] + noise[1] / 3), expit(new), spoilt


WATCHED = {"mae", "rmse", "mse", "r2", "mape", "accuracy", "recall", "precision", "f1", "macro_f1", "mcc"}
WATCHED |= {"log_loss", "brier", "roc_auc"}


@pytest.mark.parametrize("design", ["plain", "weights", "groups"])
@pytest.mark.parametrize("world", [regression, classification])
@pytest.mark.slow
def test_making_a_run_worse_on_some_rows_never_turns_worse_into_unclear(world, design):
    # One very heavy row shifts the placements of all others, which the sums cannot undo; docs/methods/statistics.md says so.
    carried, watched = 0, WATCHED - ({"roc_auc"} if design == "weights" else set())
    for seed in range(12):
        rng = np.random.default_rng(seed)
        rows = rng.choice([60, 300, 3000])
        keys, role, truth, old, new, spoilt = world(rng, rows)
        extra, worse = context(design, rows, rng), set()
        heaviest = np.argsort(-extra.get("weight", rng.random(rows)))
        for places in ([], heaviest[:1], rng.choice(rows, 2), rng.choice(rows, 15)):
            new = spoilt(new, np.isin(np.arange(rows), places))
            frames = ({"truth": truth, role: run} | extra for run in (old, new))
            result = evaluate(*frames, columns={name: name for name in extra}, **keys)
            now = {row.metric for row in result.comparisons if row.verdict == "worse" and row.metric in watched}
            assert worse <= now, (seed, len(places))
            carried, worse = carried + len(worse), now
    assert carried > 40


@pytest.mark.slow
def test_rounding_among_uneven_weights_breaks_no_sweep():
    for seed in range(40):
        rng = np.random.default_rng(seed)
        frame = {"truth": rng.integers(2, size=30), "score": rng.random(30), "w": np.exp(3 * rng.standard_normal(30))}
        found = evaluate(frame, columns={"weight": "w"}, statistics=False, positive=1).value("a", "roc_auc")
        assert found == close(roc_auc_score(frame["truth"], frame["score"], sample_weight=frame["w"]))


def wild(size=9999.0):
    rng = np.random.default_rng(0)
    old, new = rng.normal(0, [[1], [2]], (2, 400))
    return [{"truth": np.zeros(400), "prediction": said} for said in (old, np.append(new[1:], size))]


def test_one_wild_row_is_pointed_out_and_its_run_stays_worse():
    result = evaluate(*wild(), task="regression")
    found = result.lookup.comparison("b", "mae")
    assert (found.verdict, found.method, found.low) == ("worse", "sign-flip", 0)
    assert result.standings[0].grid[0][1] == "better"
    (finding,) = (finding for finding in result.findings if finding.code == "few-rows-decide")
    rest = np.abs(wild()[1]["prediction"][:-1]).mean()
    assert (finding.run, finding.level) == ("b", "serious") and f"would be {rest:.2f}" in finding.message
    assert finding.message.endswith("Look at its largest errors.")


@pytest.mark.parametrize("metric", ["mae", "rmse"])
@pytest.mark.parametrize("size", [0, 9999, 1e12])
def test_one_wild_row_does_not_carry_a_run_through_a_limit(metric, size):
    gates = [{"metric": metric, "run": "b", "max": limit, "only_if_clear": True} for limit in (1.2, 1e12)]
    assert [gate.passed for gate in evaluate(*wild(size), task="regression", gates=gates).gates] == [False, True]


def test_a_heavy_row_is_pointed_out_and_no_impossible_gap_is_offered():
    frames = [frame.with_columns(w=np.append(1e5, np.ones(599))) for frame in binary(skills=[1.5, 1.51])]
    frames[0][0, "score"], frames[1][0, "score"] = 0.9, 0.1
    result = evaluate(*frames, columns={"weight": "w"}, primary_metric="accuracy")
    assert result.standings[0].detectable is None and "too uneven to show any gap" in result.verdicts[0].caveats[0]
    assert any("One row holds about 99.4% of the test set’s weight" in finding.message for finding in result.findings)


def test_a_large_group_is_pointed_out_and_even_groups_are_not():
    (frame,) = binary(4000, [2.5])
    assert "uneven-units" not in codes(evaluate(frame, columns={"group": "g"}))
    assert "uneven-units" in codes(evaluate(frame.with_columns(frame["g"].clip(100)), columns={"group": "g"}))


@pytest.mark.parametrize(
    ("rows", "columns", "metric", "interval", "test"),
    [
        (3000, {}, "accuracy", "wilson", "mcnemar"),
        (3000, {}, "roc_auc", "delong", "delong"),
        (100_001, {}, "roc_auc", "jackknife-wilson", "jackknife"),
        (3000, {"weight": "w"}, "accuracy", "jackknife-wilson", "jackknife"),
        (3000, {}, "log_loss", "jackknife-log", "jackknife"),
    ],
)
def test_each_row_and_the_page_name_the_method_used(rows, columns, metric, interval, test, tmp_path):
    result = evaluate(*binary(rows), columns=columns, page={"sections": ["provenance"]})
    assert (result.lookup.row("b", metric, "1").method, result.lookup.comparison("b", metric, "1").method) == (
        interval,
        test,
    )
    reportgen.write(result, tmp_path)
    assert ("DeLong" in (tmp_path / "report.html").read_text("utf-8")) == (rows == 3000 and not columns)
