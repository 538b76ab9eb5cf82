"""A classifier's curves, its best thresholds, and which run is cheapest."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reportgen.common.wording import percent, roughly
from reportgen.outputs.page import claims
from reportgen.outputs.page.models.charts import Chart
from reportgen.outputs.page.models.phrases import of_these, who
from reportgen.outputs.page.view import View
from reportgen.result.analyses import Costs, CostSpan, Curve, Thresholds

_MOST_NAMED = 3


class Curves(NamedTuple):
    runs: list[str]
    charts: list[Chart]
    gain_and_lift: list[Chart]
    tunings: dict[str | None, Thresholds]
    has_repeats: bool
    has_folds: bool


class Section(NamedTuple):
    curves: Curves | None
    costs: Costs
    fp_cost: float
    fn_cost: float
    honest_cost: str | None
    """Which run is cheapest at the config's costs, once each threshold is judged on other rows."""

    @property
    def cost_ratio(self) -> float:
        return self.fn_cost / self.fp_cost


class Span(NamedTuple):
    runs: list[str]
    more: int
    ratios: str


def describe(view: View) -> Section | None:
    curves = _describe_curves(view)
    if not curves and not (claims.lead_on(view, "recall") and claims.lead_on(view, "specificity")):
        return None
    costs = view.find(Costs)[0]
    return Section(
        curves=curves,
        costs=costs,
        fp_cost=1 if costs.fp is None else costs.fp,
        fn_cost=1 if costs.fn is None else costs.fn,
        honest_cost=_name_honestly_cheapest(curves) if curves else None,
    )


def _name_honestly_cheapest(curves: Curves) -> str | None:
    by_cost = {run: tuned for run, tuning in curves.tunings.items() for tuned in tuning.tuned if tuned.metric == "cost"}
    lead = claims.find_lead({run or "": tuned.honest for run, tuned in by_cost.items()}, lambda cost: -cost)
    if lead is None:
        return None
    cheapest = lead.names[0]
    rank = "" if lead.among == 1 else ", and no tuned run costs less"
    return (
        f"At the config’s costs, and on rows that had no say in its threshold, “{cheapest}” costs "
        f"{roughly(lead.value)} per case{rank}."
    )


def word_spans(spans: Sequence[CostSpan]) -> Iterator[Span]:
    """Say over which ratios of the two costs each group of runs is cheapest."""
    for span in spans:
        if len(spans) == 1:
            ratios = "at every ratio"
        elif span.end is None:
            ratios = f"from {roughly(span.start)}"
        elif span is spans[0]:
            ratios = f"up to {roughly(span.end)}"
        else:
            ratios = f"from {roughly(span.start)} to {roughly(span.end)}"
        yield Span(span.runs[:_MOST_NAMED], len(span.runs[_MOST_NAMED:]), ratios)


def _describe_curves(view: View) -> Curves | None:
    curves = {curve.run: curve for curve in view.find(Curve)}
    runs = [run for run in view.drawn if run in curves]
    by_auc = claims.lead_on(view, "roc_auc", runs)
    by_precision = claims.lead_on(view, "average_precision", runs)
    if by_auc is None or by_precision is None:
        return None
    gain = claims.find_gain(curves[by_auc.names[0]])
    reach = f"the top {percent(gain.checked)} of cases hold {percent(gain.found)} of “{view.positive}”"
    return Curves(
        runs=runs,
        charts=[
            Chart(
                "roc",
                _name_highest(view, by_auc, "roc_auc"),
                "The share caught against the share of other cases flagged. The diagonal is a coin toss.",
                subject="ROC curves",
            ),
            Chart(
                "precisionCurve",
                _name_highest(view, by_precision, "average_precision"),
                "What catching more costs in precision. The level line is a random guess.",
                subject="Precision against recall, over all thresholds",
            ),
        ],
        gain_and_lift=[
            Chart(
                "gain",
                f"With “{gain.run}”, {reach}",
                "Gain: the share found against the share of all cases checked.",
                subject="Gain",
            ),
            Chart(
                "lift",
                f"That is {roughly(gain.found / gain.checked)} times what checking at random finds",
                "Lift: how much richer the top of the list is than the whole.",
                subject="Lift",
            ),
        ],
        tunings={tuning.run: tuning for tuning in view.find(Thresholds) if tuning.tuned},
        has_repeats=any(curve.repeats for curve in curves.values()),
        has_folds=any(run.has_folds for run in view.result.runs),
    )


def _name_highest(view: View, lead: claims.Lead, metric: str) -> str:
    subject = of_these(view) + who(lead.names, "has", "have")
    label = view.result.lookup.label(metric)
    value = view.cell(lead.names[0], metric).text
    return f"{subject} {label} {value}" if lead.is_all else f"{subject} the highest {label}, {value}"
