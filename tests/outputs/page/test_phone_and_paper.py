"""How much there is to read, and what stays in view on a phone and on paper."""

import re

import pytest
from pypdf import PdfReader

import reportgen
from tests.support import ROOT, binary, config_of, needs

pytestmark = pytest.mark.xdist_group("browser")
EXAMPLES = sorted(path.stem for path in (ROOT / "configs").glob("*.yaml"))
TWO_PLAIN_RUNS = {
    "truth": ROOT / "examples/tumours/truth.csv",
    "runs": [ROOT / "examples/tumours/tree.csv", ROOT / "examples/tumours/logistic.csv"],
}
HEADINGS = {"Leaderboard", "Errors", "Thresholds and costs", "Calibration", "Slices", "How to read this", "Provenance"}
BROKEN_WORDS = r"""() => {
  const broken = [];
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const text = texts.currentNode;
    if (text.parentElement.closest("svg, script, pre, code, .unseen")) continue;
    for (const word of text.data.matchAll(/[\p{L}\p{N}_]{2,}/gu)) {
      const range = new Range();
      range.setStart(text, word.index);
      range.setEnd(text, word.index + word[0].length);
      if (new Set([...range.getClientRects()].map((box) => Math.round(box.top))).size > 1) broken.push(word[0]);
    }
  }
  return broken;
}"""


def top_of(locator):
    return locator.first.evaluate("(part) => part.getBoundingClientRect().top")


def bottom_of_the_switch(page):
    return page.evaluate("document.querySelector('#switch').getBoundingClientRect().bottom")


def printed(config, folder):
    needs("chromium")
    reportgen.build(config, folder, outputs=["pdf"])
    return PdfReader(folder / "report.pdf").pages


def lines_of(sheet):
    """The lines of a PDF's page, without its number."""
    return [line for line in sheet.extract_text().splitlines() if not re.fullmatch(r"\d+ of \d+", line.strip())]


@pytest.mark.parametrize("name", EXAMPLES)
@pytest.mark.chromium_only
def test_the_first_table_is_high_on_a_desktop_and_no_word_breaks_on_a_phone(name, example, visit):
    page = visit(example(name).folder, width=1280, height=900)
    assert top_of(page.locator("table:visible")) <= 650
    page.set_viewport_size({"width": 360, "height": 700})
    page.evaluate("document.querySelectorAll('details').forEach((details) => (details.open = true))")
    assert page.evaluate(BROKEN_WORDS) == []


@pytest.mark.chromium_only
def test_two_plain_runs_take_under_4000_pixels(tmp_path, visit):
    reportgen.build(TWO_PLAIN_RUNS, tmp_path)
    assert visit(tmp_path, width=1280, height=900).evaluate("document.documentElement.scrollHeight") < 4000


def test_far_down_a_table_its_names_and_the_section_links_are_in_view(example, visit):
    page = visit(example("tumours").folder, width=375, height=667)
    page.click("summary:text('Every metric')")
    box = page.locator("[aria-label='Every metric'].scrolls")
    box.evaluate("(box) => { box.scrollIntoView(); box.scrollTo(150, 600); }")
    edges = box.bounding_box()
    assert box.evaluate("(box) => box.scrollLeft > 0 && box.scrollTop > 0")
    assert top_of(box.locator("thead th").last) == pytest.approx(edges["y"], abs=2)
    assert box.locator("tbody th").last.bounding_box()["x"] == pytest.approx(edges["x"], abs=2)
    assert 0 <= top_of(page.locator("nav a")) < bottom_of_the_switch(page) <= edges["y"]


def test_a_long_leaderboard_gives_the_rank_after_a_gap_and_keeps_its_column_names_in_view(example, visit):
    page = visit(example("sweep").folder, width=600, height=667)
    assert "no.\u00a032" in page.locator(".board tbody:not(.trivial) tr:visible").last.text_content()
    page.click("#leaderboard .unfold")
    page.locator("#leaderboard .fits .board tbody tr").nth(20).evaluate("(row) => row.scrollIntoView()")
    assert top_of(page.locator(".board thead th")) == pytest.approx(bottom_of_the_switch(page), abs=2)


@pytest.mark.chromium_only
def test_a_reload_keeps_the_readers_place_within_what_they_unfolded(example, visit):
    page = visit(example("tumours").folder, width=375, height=667)
    page.click("summary:text('The best thresholds')")
    page.click("summary:text('Methods')")
    methods = page.locator("#provenance h4").last
    methods.evaluate("(heading) => heading.scrollIntoView({block: 'center'})")
    before = top_of(methods)
    page.reload()
    page.wait_for_selector("html[data-ready]")
    assert methods.is_visible() and top_of(methods) == pytest.approx(before, abs=5)


@pytest.mark.slow
def test_two_plain_runs_print_on_four_pages_with_no_stranded_heading_or_near_empty_page(tmp_path):
    sheets = [lines_of(sheet) for sheet in printed(TWO_PLAIN_RUNS, tmp_path)]
    assert len(sheets) <= 4
    assert {line for lines in sheets for line in lines} >= HEADINGS - {"Slices"}
    assert all(len(lines) > 15 and HEADINGS.isdisjoint(lines[-3:]) for lines in sheets)


@pytest.mark.slow
def test_however_much_fails_the_leaderboard_is_on_page_one_every_failure_is_printed_and_no_link_is_dead(tmp_path):
    gates = [{"metric": metric, "slice": "region", "min": 0.999} for metric in ("f1", "recall", "accuracy")]
    config = config_of(*binary(skills=(0.01, 0.02, 1, 1.5)), slices=["region"], gates=gates, history=tmp_path / "past")
    sheets = printed(config, tmp_path)
    _, leaderboard = "\n".join(lines_of(sheets[0])).split("Leaderboard")
    assert "random guess" in leaderboard
    text = " ".join(" ".join(line for sheet in sheets for line in lines_of(sheet)).split())
    assert text.count("below the minimum") == 4 * 3 * 3
    assert [link for sheet in sheets for link in sheet.annotations or () if "/A" in link.get_object()] == []


@pytest.mark.chromium_only
def test_five_long_names_cut_off_no_column_on_paper(tmp_path, visit):
    config = config_of(*binary(skills=[1, 1.5, 2, 2.5, 3]), slices=["region"])
    for number, run in enumerate(config["runs"]):
        run["name"] = f"gradientboostedtreestunedtwice_v{number}"
    reportgen.build(config, tmp_path)
    page = visit(tmp_path)
    page.emulate_media(media="print")
    body, *tables = page.locator("body, table:visible").evaluate_all(
        "(parts) => parts.map((part) => part.getBoundingClientRect().right)"
    )
    assert len(tables) > 5 and max(tables) <= body + 1
