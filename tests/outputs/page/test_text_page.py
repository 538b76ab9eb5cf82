"""The page of the task text, in a browser."""

import jiwer
import polars as pl
import pytest

import reportgen
from tests.outputs.page.test_everywhere import MARKUP, sideways, unfold_and_draw
from tests.support import ROOT, config_of

pytestmark = pytest.mark.xdist_group("browser")


def test_the_example_draws_the_error_by_length_and_fits_a_phone(example, visit):
    page = visit(example("speech").folder, width=375, height=667)
    unfold_and_draw(page)
    clips = pl.read_csv(ROOT / "examples/speech/references.csv").join(
        pl.read_csv(ROOT / "examples/speech/large.csv"), "id"
    )
    short = clips.filter(pl.col("reference").str.count_matches(r"\S+").is_between(3, 5))
    line = page.locator('[data-chart="errorsByLength"] .plot').evaluate(
        "(plot) => plot.data.find(({ name }) => name === 'large')"
    )
    expected = jiwer.wer(short["reference"].to_list(), short["hypothesis"].to_list())
    assert (line["x"][0], line["y"][0]) == ("3–5", pytest.approx(expected, abs=1e-3))
    assert sideways(page) == 0


def test_a_difference_is_marked_and_stays_text(tmp_path, visit):
    right = {"truth": ["one two three four"], "prediction": ["one two three four"]}
    wrong = right | {"prediction": [f"one two three {MARKUP.replace(' ', '')}"]}
    reportgen.build(config_of(right, wrong, task="text", examples=1), tmp_path)
    page = visit(tmp_path)
    assert page.locator("#cases td del").first.text_content() == MARKUP.replace(" ", "")
    assert page.locator("#cases td ins").first.text_content() == "four"
