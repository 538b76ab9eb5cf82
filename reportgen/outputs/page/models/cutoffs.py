"""A ranking's measures against how many results are read."""

from collections.abc import Sequence
from typing import NamedTuple

from reportgen.outputs.page import claims
from reportgen.outputs.page.environment import format_number, named
from reportgen.outputs.page.models.charts import Chart
from reportgen.outputs.page.models.phrases import of_these
from reportgen.outputs.page.view import View
from reportgen.result.analyses import Cutoffs

_FAMILIES = (
    ("ndcg", "nDCG", "How close the order is to the ideal one."),
    ("hit_rate", "Hit rate", "The share of queries with a relevant result so far."),
    ("precision", "Precision", "The share of the results so far that are relevant."),
    ("recall", "Recall", "The share of all relevant results found so far."),
)


class Section(NamedTuple):
    charts: list[Chart]
    has_repeats: bool


def describe(view: View) -> Section:
    runs = view.find_drawn(Cutoffs)
    charts = [
        Chart(
            "cutoffs",
            _write_title(view, runs, family, label),
            note,
            {"family": family, "label": f"{label} at that depth"},
            f"{label} by depth",
        )
        for family, label, note in _FAMILIES
    ]
    return Section(charts, any(run.repeats for run in runs))


def _write_title(view: View, runs: Sequence[Cutoffs], family: str, label: str) -> str:
    depth = runs[0].cutoffs[-1]
    if len(runs) == 1:
        values = runs[0].values[family]
        return (
            f"{label} goes from {format_number(values[0])} at depth 1 to {format_number(values[-1])} at depth {depth}"
        )
    leads = (claims.lead_at_depth(runs, family, place) for place in (0, -1))
    early, late = (named(lead.names[0]) if lead and lead.is_sole else None for lead in leads)
    opening = f"{label} by depth: {of_these(view).lower()}{early or 'no one run'} leads at depth 1"
    if early == late:
        return f"{opening} {'and' if early else 'or'} at depth {depth}"
    return f"{opening}, and {late or 'none'} at depth {depth}"
