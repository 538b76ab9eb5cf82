"""The page of the task spans, in a browser."""

import pytest
from seqeval.metrics import classification_report

import reportgen
from tests.outputs.page.test_everywhere import MARKUP, sideways, unfold_and_draw
from tests.support import ROOT, config_of

pytestmark = pytest.mark.xdist_group("browser")


def tags(name):
    sentences = (ROOT / f"examples/recipes/{name}.conll").read_text().split("\n\n")
    return [[line.split()[-1] for line in sentence.splitlines()] for sentence in sentences]


def test_the_switch_shows_each_types_mistakes_and_the_page_fits_a_phone(example, visit):
    page = visit(example("recipes").folder, width=375, height=667)
    page.select_option('select[name="positive"]', label="TIME")
    page.get_by_text("For “TIME” alone").wait_for()
    cells = page.get_by_label("Kinds of mistake, for one type").locator("tr", has_text="neural").locator("td")
    right, *wrong, _ = map(int, cells.all_text_contents())
    expected = classification_report(tags("gold"), tags("neural"), output_dict=True)["TIME"]
    assert (right + sum(wrong), right / expected["support"]) == (expected["support"], pytest.approx(expected["recall"]))
    unfold_and_draw(page)
    assert sideways(page) == 0


def test_a_wrong_entity_is_marked_and_stays_text(tmp_path, visit):
    right = {"tokens": [["<b>x</b>", "y"]], "truth": [["B-A", "O"]], "prediction": [["B-A", "O"]]}
    wrong = right | {"prediction": [[f"B-{MARKUP}", "O"]]}
    reportgen.build(config_of(right, wrong, task="spans", examples=1), tmp_path)
    page = visit(tmp_path)
    assert page.locator("#cases td del").first.text_content() == f"[<b>x</b>: {MARKUP}]"
    assert page.locator("#cases td ins").first.text_content() == "[<b>x</b>: A]"
