"""Whether the runs' scores can be read as chances."""

from typing import NamedTuple

from reportgen.common.wording import roughly
from reportgen.outputs.page import claims
from reportgen.outputs.page.environment import named
from reportgen.outputs.page.models.charts import Chart
from reportgen.outputs.page.models.phrases import of_these, who
from reportgen.outputs.page.view import View
from reportgen.result.analyses import Reliability, ScoreDistribution

_NOTE = "On the diagonal, the claim holds. Larger dots hold more cases; bars are 95% intervals."


class Section(NamedTuple):
    has_probabilities: bool
    is_of_top_class: bool
    has_figures: bool
    runs: list[str | None]
    charts: list[Chart]
    other_charts: list[Chart]


def describe(view: View) -> Section | None:
    of_class = view.find(Reliability)
    of_top_class = view.find(Reliability, whole=True)
    distributions = view.find_drawn(ScoreDistribution)
    runs = [analysis.run for analysis in of_class or of_top_class or distributions]
    if not runs:
        return None
    claim = _name_truest(view)
    charts = []
    if of_class:
        subject = f"How far a stated chance of “{view.positive}” can be trusted"
        title = claim if claim and not of_top_class else subject
        charts.append(Chart("reliability", title, _NOTE, {"positive": view.positive}, subject))
    if of_top_class:
        note = f"Confidence in the top class against how often that class is right. {_NOTE}"
        subject = "How far a stated confidence can be trusted"
        charts.append(Chart("reliability", claim or subject, note, {"positive": None}, subject))
    if distributions:
        run = distributions[0].run
        note = "The less the two overlap, the better any threshold can do."
        charts.append(Chart("distribution", f"Where “{run}” puts “{view.positive}” and the rest", note, {"run": run}))
    return Section(
        has_probabilities=bool(of_class or of_top_class),
        is_of_top_class=bool(of_top_class),
        has_figures=claims.lead_on(view, "ece", view.runs) is not None,
        runs=[run for run in runs if run in view.drawn],
        charts=charts,
        other_charts=[Chart("distribution", named(other.run), "", {"run": other.run}) for other in distributions[1:]],
    )


def _name_truest(view: View) -> str | None:
    truest = claims.find_truest(view)
    if truest is None:
        return None
    among = "Of the runs that tell cases apart, " if truest.passed_over else of_these(view)
    praise = " truest to its word," if truest.lead.is_sole else ""
    return f"{among}{who(truest.lead.names, 'is', 'are')}{praise} off by {roughly(100 * truest.lead.value)} points on average"
