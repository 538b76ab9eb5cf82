import numpy as np
import polars as pl
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

import reportgen
from tests.support import binary, close, config_of, evaluate


def ends(result, metric, positive="1", run="a"):
    row = result.lookup.row(run, metric, positive)
    return row.low, row.high


def test_shares_and_f1_get_wilsons_interval():
    result = evaluate({"truth": [1] * 40 + [0] * 60, "prediction": [1] * 30 + [0] * 10 + [1] * 5 + [0] * 55})
    assert ends(result, "recall") == close(proportion_confint(30, 40, method="wilson"))
    assert ends(result, "accuracy") == close(proportion_confint(85, 100, method="wilson"))
    assert ends(result, "f1") == close(tuple(2 * j / (1 + j) for j in proportion_confint(30, 45, method="wilson")))


def test_a_mean_gets_students_interval():
    errors = np.random.default_rng(0).uniform(-1, 2, 200)
    result = evaluate({"truth": np.zeros(200), "prediction": errors}, task="regression")
    assert ends(result, "bias") == close(tuple(stats.ttest_1samp(errors, 0).confidence_interval()))


@pytest.mark.parametrize("columns", [{}, {"weight": "w"}, {"group": "g"}])
def test_a_perfect_small_sample_does_not_claim_certainty(columns):
    frame = binary(40)[0].with_columns(score=0.1 + 0.8 * pl.col("truth"))
    result = evaluate(frame, columns=columns)
    for metric in ("accuracy", "f1", "mcc", "macro_f1", "roc_auc", "average_precision"):
        low, high = ends(result, metric)
        assert low < 0.95 and high == close(1)


def test_copies_within_a_group_add_no_certainty():
    frame = binary(300)[0].with_columns(g="id").drop("id")
    copied = pl.concat([frame] * 10)
    results = evaluate(frame), evaluate(copied, columns={"group": "g"}), evaluate(copied)
    for metric in ("accuracy", "f1", "roc_auc"):
        alone, grouped, ungrouped = (np.ptp(ends(result, metric)) for result in results)
        assert grouped == pytest.approx(alone, rel=0.08)
        assert ungrouped == pytest.approx(alone / np.sqrt(10), rel=0.15)


def test_the_scale_of_the_weights_changes_no_interval():
    frame = binary()[0]
    small, large = (evaluate(frame.with_columns(pl.col("w") * k), columns={"weight": "w"}) for k in (1e-6, 1e9))
    for metric in ("f1", "roc_auc", "log_loss", "mcc"):
        assert ends(small, metric) == pytest.approx(ends(large, metric), rel=1e-6)


@pytest.mark.parametrize("columns", [{}, {"weight": "w", "group": "g"}])
@pytest.mark.parametrize("text_ids", [False, True])
def test_row_order_and_format_change_no_interval_or_verdict(columns, text_ids, tmp_path):
    frames = [f.with_columns(id=pl.format("r{}", "id") if text_ids else "id") for f in binary(3000, digits=2)]
    keys = {"columns": columns, "slices": ["region"]}
    plain = evaluate(*frames, **keys)
    frames[0].sample(fraction=1, shuffle=True, seed=1).write_csv(tmp_path / "a.csv")
    frames[1].sample(fraction=1, shuffle=True, seed=2).write_parquet(tmp_path / "b.parquet")
    shuffled = reportgen.evaluate(config_of(tmp_path / "a.csv", tmp_path / "b.parquet", **keys))
    for part in ("metrics", "comparisons", "verdicts", "analyses", "test_set"):
        assert getattr(shuffled, part) == getattr(plain, part)


def test_every_defined_value_lies_within_its_interval():
    result = evaluate(*binary(), slices=["region"], betas=[2], costs={1: {"fp": 1, "fn": 4}})
    assert all(row.low <= row.value <= row.high for row in result.metrics)
