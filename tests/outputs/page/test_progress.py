"""Dated runs in time: what the section claims, and what the chart draws."""

import re
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import reportgen
from reportgen.outputs.page.models import progress
from reportgen.outputs.page.render import render
from reportgen.outputs.page.view import View
from tests.support import ROOT

pytestmark = pytest.mark.xdist_group("browser")
RUNS = pl.read_csv(ROOT / "examples/project/runs.csv")


def section_of(config):
    return progress.describe(View.all_of(reportgen.evaluate(config))[0])


@pytest.mark.parametrize("seed", range(12))
def test_the_title_and_the_steps_are_true_of_any_runs(seed):
    rng = np.random.default_rng(seed)
    metric, best_of = [("loss", min), ("accuracy", max)][seed % 2]
    values = rng.integers(1, 9, rng.integers(3, 9)) / 10
    runs = [
        {
            "name": f"r{at}",
            "date": date(2026, 1, 1) + timedelta(at),
            "params": {"depth": at // 2},
            "logged": {metric: value},
        }
        for at, value in enumerate(values)
    ]
    section = section_of({"runs": [runs[at] for at in rng.permutation(len(runs))]})
    bests = [0, *(at for at in range(1, len(values)) if best_of(values[: at + 1]) != best_of(values[:at]))]
    title = section.charts[0].title
    if bests == [0]:
        assert (title, section.steps) == (f"No later run has beaten the {metric} of “r0”, {values[0]:.3f}", [])
        return
    assert title.startswith(
        f"The best {metric} went from {values[0]:.3f} to {best_of(values):.3f} between 1 Jan and {bests[-1] + 1} Jan"
    )
    assert re.findall(r"the (\d+) runs? since", title.replace("one run", "1 run")) == (
        [str(len(values) - 1 - bests[-1])] if bests[-1] < len(values) - 1 else []
    )
    assert [step.run for step in section.steps] == [f"r{at}" for at in reversed(bests)]
    before, after = (at // 2 for at in bests[-2:])
    assert section.steps[0].changes == [f"depth: {before} → {after}" if before != after else "No parameter"]


def test_there_is_no_section_without_dates():
    assert section_of({"runs": [{"logged": {"loss": value}} for value in (1, 2, 3)]}) is None


def test_the_page_of_many_runs_says_what_it_leaves_out():
    frame = pl.DataFrame({"rate": np.arange(1200) / 1000, "loss": np.arange(1200) % 97 / 10})
    page = render(reportgen.evaluate({"runs": [{"table": frame}]}))
    assert "Shown: 1000 of the 1,200 runs" in page and "Drawn: 600 of 1,200 runs" in page


def test_the_chart_draws_each_run_the_best_so_far_and_the_change_of_test_set(example, visit):
    page = visit(example("project").folder)
    chart = page.locator("[data-chart=progress]")
    chart.evaluate("(chart) => chart.scrollIntoView()")
    chart.locator(".main-svg").first.wait_for()
    traces, shapes = chart.locator(".plot").evaluate("(plot) => [plot.data, plot.layout.shapes]")
    by_set = RUNS.partition_by("test_set")
    for runs, dots, line in zip(by_set, traces[0::3], traces[1::3], strict=True):
        assert (dots["text"], dots["y"]) == (runs["name"].to_list(), runs["accuracy"].to_list())
        assert line["y"][:-1] == runs["accuracy"].cum_max().unique(maintain_order=True).to_list()
    assert [shape["x0"][:10] for shape in shapes] == [by_set[1]["date"][0]]
    assert page.locator(".board tbody tr").count() == by_set[1].height
    assert "width: 64 → 256" in page.locator(".steps tbody tr").first.inner_text()
