"""Gaps between groups, against Fairlearn and statsmodels; and the gate on them."""

import fairlearn.metrics as fair
import polars as pl
import pytest
from sklearn.metrics import precision_score
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep

import reportgen
from reportgen.outputs.page.slices import in_order
from reportgen.read.values.slices import Bins
from reportgen.result import Slice, SliceInfo
from tests.statistics.test_repeats import recipes
from tests.support import binary, close, codes, evaluate, refusal

RATES = {
    "selection_rate": fair.selection_rate,
    "recall": fair.true_positive_rate,
    "fpr": fair.false_positive_rate,
    "precision": precision_score,
}


def counted(**groups):
    """Each group has its false alarms and its negatives, and 100 positives that are all caught."""
    rows = [
        (name, int(at >= negatives), int(at < alarms or at >= negatives))
        for name, (alarms, negatives) in groups.items()
        for at in range(negatives + 100)
    ]
    return pl.DataFrame(rows, ["race", "truth", "prediction"], orient="row")


@pytest.mark.parametrize("seed", range(4))
def test_gaps_and_ratios_are_fairlearns(seed):
    (frame,) = binary(900, [1.5], seed, digits=1)
    frame = frame.with_columns(sex=pl.col("id") % 3 == 0)
    fairness = {"by": ["region", ["region", "sex"]], "reference": {"region": "SOUTH"}}
    result = evaluate(frame, fairness=fairness, columns={"weight": "w"} if seed % 2 else {})
    assert {gap.reference for gap in result.gaps} == {Slice("region", "south"), Slice("region × sex", "south × false")}
    assert {gap.metric for gap in result.gaps} == {*RATES, "f1"} and len(result.gaps) == 5 * 2 * (2 + 5)
    crossed = frame["region"] + " × " + frame["sex"].cast(pl.String)
    for positive in (0, 1):
        for column, groups in {"region": frame["region"], "region × sex": crossed}.items():
            rates = fair.MetricFrame(
                metrics=RATES,
                y_true=(frame["truth"] == positive).to_numpy() * 1,
                y_pred=((frame["score"] >= 0.5) == bool(positive)).to_numpy() * 1,
                sensitive_features=groups.to_list(),
                sample_params={name: {"sample_weight": frame["w"].to_numpy() ** (seed % 2)} for name in RATES},
            ).by_group
            for gap in result.gaps:
                if (gap.positive, gap.slice.column) == (str(positive), column) and gap.metric in RATES:
                    of_group, other = (rates[gap.metric][part.value] for part in (gap.slice, gap.reference))
                    assert (gap.difference, gap.ratio) == close((of_group - other, of_group / other))


def test_holms_correction_covers_one_run_and_column_so_that_more_of_them_hide_nothing():
    frame = counted(many=(20, 1000), few=(11, 200)).with_columns(shop=pl.int_range(pl.len()) % 7)
    alone = evaluate(frame, fairness={"by": "race"}).gaps
    assert [gap.p_adjusted for gap in alone] == close(list(multipletests([g.p for g in alone], method="holm")[1]))
    crowded = evaluate(frame, frame, frame, fairness={"by": ["race", "shop"]}).gaps
    assert [gap for gap in crowded if (gap.run, gap.slice.column) == ("a", "race")] == list(alone)


def test_the_widest_gap_is_found_though_the_largest_group_lies_between():
    result = evaluate(counted(middle=(105, 700), low=(50, 500), high=(100, 500)), fairness={"by": "race"}, positive=1)
    assert not any(gap.is_clear for gap in result.gaps if gap.metric == "fpr")
    (gap,) = (gap for gap in result.widest_gaps if gap.metric == "fpr")
    assert (gap.slice.value, gap.reference.value, gap.difference, gap.is_clear) == ("high", "low", close(0.1), True)
    assert [gap.low, gap.high] == close(list(confint_proportions_2indep(100, 500, 50, 500, "newcomb")))


def test_the_widest_gap_is_named_even_when_it_is_unclear():
    (summary,) = evaluate(counted(a=(20, 200), b=(26, 200)), fairness={"by": "race"}, positive=1).gap_summaries
    assert not summary.sentences and "“race: " in summary.widest_unclear


def test_the_largest_clear_gap_is_told_in_cases_with_newcombes_interval():
    result = evaluate(counted(many=(20, 1000), few=(40, 200), alike=(3, 100)), fairness={"by": "race"}, positive=1)
    gap = next(gap for gap in result.gaps if (gap.metric, gap.slice.value) == ("fpr", "few"))
    assert [gap.low, gap.high] == close(list(confint_proportions_2indep(40, 200, 20, 1000, "newcomb")))
    assert gap.ratio_low < gap.ratio == close(10) and gap.ratio_high > 10
    assert (
        "Of every 100 cases that are not “1”, “a” wrongly flags 20 in “race: few”, against 2 in “many”. Over the "
        "200 such cases in the first group, the gap comes to 36."
    ) in result.gap_summaries[0].sentences
    assert "group-gap" in codes(result)
    assert "group-gap" not in codes(evaluate(counted(a=(20, 200), b=(22, 200)), fairness={"by": "race"}))


def test_groups_of_rows_and_repeats_widen_or_pair_a_gaps_interval():
    def width(result):
        return next(gap.high - gap.low for gap in result.gaps if gap.metric == "selection_rate")

    keys = {"fairness": {"by": "region"}, "positive": 1}
    (frame,) = binary(600, [2])
    copied = pl.concat([frame.with_columns(g="id", id=pl.col("id") + 600 * at) for at in range(9)])
    assert width(evaluate(copied, columns={"group": "g"}, **keys)) == pytest.approx(
        width(evaluate(frame, **keys)), rel=0.1
    )
    assert width(recipes([frame] * 3, **keys)) == pytest.approx(width(evaluate(frame, **keys)), rel=0.1)


def test_regression_compares_errors_and_bias():
    frame = {"truth": [0] * 300, "prediction": [1, -1] * 100 + [2, 4] * 50, "part": ["x"] * 200 + ["y"] * 100}
    gaps = evaluate(frame, task="regression", fairness={"by": "part"}).gaps
    assert [(gap.metric, gap.difference, gap.is_clear) for gap in gaps] == [("mae", 2, True), ("bias", 3, True)]


BY_RACE = {"fairness": {"by": "race"}}


@pytest.mark.parametrize(
    ("gate", "keys", "state", "gap"),
    [
        ({"max_gap": 0.15}, BY_RACE, "failed", 0.18),
        ({"max_gap": 0.15, "slice": "race"}, {"slices": "race"}, "failed", 0.18),
        ({"max_gap": 0.15, "slice": "race"}, {"slices": [{"column": "race", "top": 1}]}, "failed", 0.18),
        ({"max_gap": 0.15}, {"fairness": {"by": [{"cross": ["race", "truth"], "top": 1}]}}, "failed", 0.18),
        ({"max_gap": 0.15}, {"fairness": {"by": "race", "reference": {"race": "many"}}}, "passed", 0.1),
        ({"max_gap": 0.18}, BY_RACE, "passed", 0.18),
        ({"max_gap": 0.15, "only_if_clear": True}, BY_RACE, "excused", 0.18),
        ({"max_gap": 0.05, "only_if_clear": True}, BY_RACE, "failed", 0.18),
    ],
)
def test_a_gate_limits_the_gap_between_any_two_groups_or_from_a_stated_reference(gate, keys, state, gap):
    frame = counted(many=(100, 1000), high=(40, 200), low=(2, 100), none=(0, 0))
    evaluated = evaluate(frame, positive=1, gates=[{"metric": "fpr"} | gate], **keys)
    (result,) = evaluated.gates
    assert ("gate-skips-group" in codes(evaluated)) == (state == "passed")
    assert (result.state, result.margin) == (state, close(gate["max_gap"] - gap))
    assert "undefined in" in result.message and "“none" in result.message


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"fairness": {"by": "region", "reference": {"region": "suoth"}}}, 'Did you mean "south"'),
        ({"fairness": {"by": "region", "reference": {"regoin": "south"}}}, 'Did you mean "region"'),
        ({"fairness": {"by": "regoin"}}, 'Did you mean "region"'),
        ({"gates": [{"metric": "fpr", "max_gap": 0.1}]}, "needs groups"),
        ({"gates": [{"metric": "fp", "max_gap": 3}], "fairness": {"by": "region"}}, "grows with"),
        ({"slices": [[{"column": "g", "top": 500}, "region", "w", "truth"]]}, "500 combinations"),
    ],
)
def test_a_wrong_group_is_refused(keys, words):
    assert words in refusal(*binary(skills=[2]), **keys)


@pytest.mark.parametrize(
    "values",
    [
        ["Less than 25", "25 - 45", "Greater than 45", "(empty)"],
        ["-3", "-1", "2", "10"],
        ["<10k", "10k-50k", "50,000-99,999", "100k+"],
        ["2025-11", "2025-12", "2026-01"],
        ["Low", "Medium", "High", "(other)"],
        ["mon", "wed", "sun"],
    ],
)
def test_ordered_values_keep_their_order(values):
    infos = [SliceInfo(slice=Slice("x", value), rows=1, small=True) for value in reversed(values)]
    assert [info.slice.value for info in in_order(infos)] == values


def test_bins_below_zero_or_with_exponents_keep_their_order():
    for edges in ([-5, 0, 5], [-0.7, 0.01, 0.6], [1e-5, 0.1]):
        values = Bins(edges).names[:-1]
        infos = [SliceInfo(slice=Slice("x", value), rows=1, small=True) for value in reversed(values)]
        assert [info.slice.value for info in in_order(infos)] == values


def test_a_slice_counts_its_positives_and_an_ordered_column_keeps_its_order():
    frame = counted(many=(20, 1000), few=(40, 200)).with_columns(pl.col("race").cast(pl.Enum(["few", "many"])), w=2)
    slices = evaluate(frame, slices=["race"], columns={"weight": "w"}).test_set.slices
    assert [(part.slice.value, part.positives) for part in slices] == [
        ("few", {"1": 100, "0": 200}),
        ("many", {"1": 100, "0": 1000}),
    ]


def flagging(a, b):
    """Of 100 rows in each group, so many are flagged."""
    flags = [int(row < count) for count in (a, b) for row in range(100)]
    return pl.DataFrame({"truth": [0, 1] * 100, "prediction": flags, "g": ["a"] * 100 + ["b"] * 100, "w": 0.005})


def test_gaps_that_cancel_over_repeats_pass_no_gate():
    def state(*repeats):
        config = {"runs": [{"name": "m", "repeats": list(repeats)}], "fairness": {"by": "g"}, "positive": 1}
        return reportgen.evaluate(config | {"gates": [{"metric": "selection_rate", "max_gap": 0.1}]}).gates[0].state

    assert state(flagging(20, 70), flagging(70, 20)) == "not judged"
    assert state(flagging(20, 25), flagging(70, 65)) == "passed"


def test_weights_are_not_told_as_cases():
    (summary,) = evaluate(flagging(20, 70), fairness={"by": "g"}, positive=1, columns={"weight": "w"}).gap_summaries
    assert summary.sentences and not any("such cases" in sentence for sentence in summary.sentences)
