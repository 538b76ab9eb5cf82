"""A regression's errors."""

from typing import NamedTuple

from reportgen.common.wording import percent, roughly
from reportgen.outputs.page import claims
from reportgen.outputs.page.environment import format_number, named
from reportgen.outputs.page.models.charts import Chart
from reportgen.outputs.page.view import View
from reportgen.result.analyses import Residuals


class Section(NamedTuple):
    runs: list[Residuals]
    has_repeats: bool
    charts: list[Chart]
    other_charts: list[Chart]


def describe(view: View) -> Section:
    runs = view.find(Residuals)
    best = runs[0]
    name = best.run or ""
    biases = f"{_word_bias(best.band_bias[0])} for the smallest truths and {_word_bias(best.band_bias[-1])}"
    charts = [
        Chart(
            "density",
            _word_fit(view, name),
            "Darker cells hold more rows. On the diagonal, the prediction is exact.",
            {"run": name},
        ),
        Chart(
            "residuals",
            _word_lean(view, name),
            "The spread of errors. Narrow and centred on zero is best; the end bins hold the tails.",
            subject="The spread of the errors",
        ),
        Chart(
            "errorBySize",
            _word_worst_band(best),
            "Mean absolute error in each tenth of the rows, by their truth.",
            {"field": "band_mae", "label": "Mean absolute error"},
            "The errors by the size of the truth",
        ),
        Chart(
            "errorBySize",
            f"With highs and lows cancelling, “{name}” is {biases} for the largest",
            "Bias in each tenth. Any imperfect model pulls extremes towards the middle, so some slope is normal.",
            {"field": "band_bias", "label": "Bias"},
            "The bias by the size of the truth",
        ),
    ]
    others = [Chart("density", named(other.run), "", {"run": other.run}) for other in view.find_drawn(Residuals)[1:]]
    return Section(runs, any(run.repeats for run in runs), charts, others)


def _word_fit(view: View, run: str) -> str:
    r2 = view.value(run, "r2") or 0
    if r2 > 0:
        return f"“{run}” explains {percent(r2)} of the variation in the truth"
    return f"“{run}” does not follow the truth"


def _word_lean(view: View, run: str) -> str:
    lean = claims.find_lean(view, run)
    if lean.side == "unclear":
        return f"“{run}” leans neither clearly high nor clearly low"
    if lean.side == "untested":
        return f"“{run}”: the spread of its errors"
    return f"“{run}” runs {lean.side}, by {roughly(lean.size)} on average"


def _word_worst_band(residuals: Residuals) -> str:
    truth = claims.worst_band(residuals)
    if truth is None:
        return f"“{residuals.run}”: its errors by the size of the truth"
    return f"“{residuals.run}” errs most where the truth is near {format_number(truth)}"


def _word_bias(bias: float) -> str:
    if not bias:
        return "right"
    return f"{roughly(abs(bias))} too {'high' if bias > 0 else 'low'}"
