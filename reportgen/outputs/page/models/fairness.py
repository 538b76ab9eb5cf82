"""Each run's gaps between groups."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from reportgen.common.wording import figure
from reportgen.outputs.leaderboard import Cell
from reportgen.outputs.page.models.charts import Chart
from reportgen.outputs.page.slices import in_order, is_small, lacks_positives
from reportgen.outputs.page.view import View
from reportgen.result import Gap, GapSummary, SliceInfo

_USUAL_METRICS = ("base_rate", "selection_rate", "recall", "fpr", "precision")
_MOST_CHARTED = 12


class Group(NamedTuple):
    info: SliceInfo
    is_reference: bool
    is_small: bool
    cells: list[tuple[Cell | None, Gap | None]]
    """A cell is None where the group has nothing to find."""


class RunGaps(NamedTuple):
    run: str
    summary: GapSummary
    is_tested: bool
    widest: list[tuple[Gap, Cell, Cell]]
    chart: Chart | None
    metrics: list[str]
    groups: dict[str, list[Group]]


class GapWords(NamedTuple):
    size: str
    interval: str
    verdict: str


def describe(view: View) -> list[RunGaps]:
    """Describe the run that the verdict favours, and then the others that are drawn."""
    favoured = view.verdict.recommended or view.runs[0]
    return [_describe_run(view, run) for run in dict.fromkeys([favoured, *view.drawn])]


def ticked_charts(view: View) -> dict[str, Chart]:
    """Give each run's chart, for when the reader ticks it."""
    charts = {run: _chart_leading_gap(view, run) for run in view.runs if run in view.choosable}
    return {run: chart for run, chart in charts.items() if chart}


def word_gap(cell: Cell, gap: Gap, form: Literal["differences", "ratios"]) -> GapWords:
    if form == "ratios":
        size = "no ratio" if gap.ratio is None else f"× {figure(gap.ratio, 2)}"
        ends = [figure(end, 2) for end in (gap.ratio_low, gap.ratio_high) if end is not None]
    else:
        size = cell.shown(gap.difference or 0, signed=True)
        ends = [cell.shown(end) for end in (gap.low, gap.high) if end is not None]
    interval = " to ".join(ends) if len(ends) == 2 else ""
    return GapWords(f"{size}, clear", interval, "clear") if gap.is_clear else GapWords(size, interval, "unclear")


def _describe_run(view: View, run: str) -> RunGaps:
    result = view.result
    metrics = [name for name in _USUAL_METRICS if name in result.lookup.info] + [gap.metric for gap in result.gaps]
    if view.value(run, "ece") is not None:
        metrics.append("ece")
    metrics = list(dict.fromkeys(metrics))
    return RunGaps(
        run=run,
        summary=next(
            summary for summary in result.gap_summaries if summary.run == run and summary.positive == view.positive
        ),
        is_tested=any(gap.run == run and gap.p is not None for gap in result.gaps),
        widest=_list_widest(view, run),
        chart=_chart_leading_gap(view, run),
        metrics=metrics,
        groups=_list_groups(view, run, metrics),
    )


def _list_groups(view: View, run: str, metrics: Sequence[str]) -> dict[str, list[Group]]:
    """List each column's groups, the reference first. A metric has the reference's digits in every group."""
    gaps = {gap.key: gap for gap in view.result.gaps if gap.run == run}
    by_column = {}
    for reference in dict.fromkeys(gap.reference for gap in gaps.values()):
        infos = in_order([info for info in view.result.test_set.slices if info.slice.column == reference.column])
        infos.sort(key=lambda info: info.slice != reference)
        groups = [Group(info, info.slice == reference, is_small(view, info), []) for info in infos]
        for metric in metrics:
            cells = [view.cells([run], metric, info.slice)[0] for info in infos]
            for group, cell in zip(groups, cells, strict=True):
                aligned = replace(cell, places=cells[0].places or cell.places, comparison=None)
                group.cells.append(
                    (None if lacks_positives(view, group.info, cell) else aligned, gaps.get(cell.row.key))
                )
        by_column[reference.column] = groups
    return by_column


def _select(view: View, run: str, gaps: Sequence[Gap]) -> list[Gap]:
    return [gap for gap in gaps if gap.run == run and gap.positive in (None, view.positive)]


def _list_widest(view: View, run: str) -> list[tuple[Gap, Cell, Cell]]:
    """List the widest gaps with their two groups' figures. A column of two groups has only the gap in its own table."""
    sizes = Counter(info.slice.column for info in view.result.test_set.slices)
    columns = list(sizes)
    rows = []
    for gap in sorted(_select(view, run, view.result.widest_gaps), key=lambda gap: columns.index(gap.slice.column)):
        if sizes[gap.slice.column] > 2 and gap.difference:
            higher, lower = (view.cells([run], gap.metric, group)[0] for group in (gap.slice, gap.reference))
            rows.append((gap, higher, replace(lower, places=higher.places)))
    return rows


def _chart_leading_gap(view: View, run: str) -> Chart | None:
    """Chart the metric and column of the gap that the section leads with, from the largest gap down."""

    def by_prominence(gaps: Sequence[Gap]) -> list[Gap]:
        tested = [gap for gap in _select(view, run, gaps) if gap.low is not None]
        return sorted(
            tested, key=lambda gap: (gap.is_clear, gap.metric in _USUAL_METRICS, abs(gap.difference or 0)), reverse=True
        )

    gaps = by_prominence(view.result.gaps)
    if not gaps:
        return None
    leading = (by_prominence(view.result.widest_gaps) or gaps)[0]
    points = [
        {
            "label": gap.slice.value,
            "run": run,
            "value": gap.difference,
            "low": gap.low,
            "high": gap.high,
            "verdict": "clear" if gap.is_clear else "unclear",
            "axis": f"Group minus “{gap.reference.value}”",
        }
        for gap in gaps
        if gap.metric == leading.metric and gap.slice.column == leading.slice.column
    ]
    if len(points) < 2:
        return None
    title = f"How the {view.result.lookup.label(leading.metric, view.positive)} of “{run}” differs by group"
    note = "Each line is a 95% interval for the gap from the reference."
    if len(points) > _MOST_CHARTED:
        note += f" These are the {_MOST_CHARTED} widest."
    return Chart("differences", title, note, points[:_MOST_CHARTED])
