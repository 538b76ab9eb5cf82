"""The page's header and its switch."""

from typing import Literal

from reportgen.common.wording import counted, long_date
from reportgen.outputs import set_grid
from reportgen.outputs.run_facts import baseline_noun, count_runs
from reportgen.result import Result

_MODES = {"common": " that all runs have", "separate": " in all, each run judged on its own"}
_LINK_TEXTS = {"sets": "Test sets", "marks": "Scores", "effects": "Settings", "tradeoff": "Trade-offs"}


def describe_build(result: Result) -> str:
    """Write, for example, "1 March 2026 · 3 runs · 2,600 rows, weighted"."""
    runs = count_runs(result)
    if result.repeats:
        trainings = sum(len(run.trainings) or 1 for run in result.runs)
        runs += f" from {counted(trainings, 'training')}"
    size = set_grid.describe_size(result) + _MODES.get(result.test_set.mode, "")
    if result.test_set.weighted:
        size += ", weighted"
    if result.test_set.groups:
        size += f", in {counted(result.test_set.groups, 'group')}"
    return f"{long_date(result.built)} · {runs} · {size}"


def name_baseline(result: Result) -> str:
    return f"{baseline_noun(result)}:\u00a0“{result.baseline}”"


def name_section(section: str) -> str:
    """Give the text of the link to a section."""
    return _LINK_TEXTS.get(section, section.capitalize())


def choose_class_switch(result: Result) -> Literal["buttons", "menu"] | None:
    if len(result.positives) < 2:
        return None
    fits_in_a_row = len(result.positives) <= 3 and sum(map(len, result.positives)) <= 24
    return "buttons" if fits_in_a_row else "menu"
