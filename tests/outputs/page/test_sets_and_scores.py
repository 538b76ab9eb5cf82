"""The switch for the test set, and the page of marked answers."""

import polars as pl
import pytest
from sklearn import metrics as sk

import reportgen
from tests.outputs.page.test_everywhere import MARKUP, sideways, unfold_and_draw
from tests.support import ROOT, binary, config_of

pytestmark = pytest.mark.xdist_group("browser")


def board(page):
    rows = page.locator(".board tbody:not(.trivial) tr").all()
    return {
        row.locator(".run").inner_text(): float(row.locator(".primary").get_attribute("data-value")) for row in rows
    }


def accuracy(test_set, run):
    truth, said = (pl.read_csv(ROOT / "examples/conditions" / test_set / f"{name}.csv") for name in ("truth", run))
    return sk.accuracy_score(truth["label"], said["prediction"])


def test_the_second_switch_opens_each_set_and_is_kept_in_the_address(example, visit):
    folder, sets = example("conditions").folder, ["clean", "speckled", "faint", "shifted"]
    page = visit(folder)
    cells = page.locator(".sets td:nth-child(3)").evaluate_all("(all) => all.map((td) => Number(td.dataset.value))")
    expected = [accuracy(name, "forest") for name in sets]
    assert cells == pytest.approx([*expected, sum(expected) / 4])
    page.check('#switch [name="positive"][value="1"]')
    for place, name in enumerate(sets):
        page.select_option('[name="test_set"]', str(place))
        page.wait_for_function("(name) => document.getElementById('announcer').textContent.endsWith(name)", arg=name)
        assert board(page)["forest"] == pytest.approx(expected[place])
        assert page.url.endswith(f"#test_set={name}&positive=odd") and "“odd”" in page.inner_text("#verdict")
    unfold_and_draw(page)
    page.select_option('[name="test_set"]', "-1")
    page.click(".sets a >> text=faint")
    page.wait_for_selector("#errors")
    assert board(page)["forest"] == pytest.approx(expected[2])
    page.go_back()
    page.wait_for_selector(".sets")
    assert board(visit(folder, "#test_set=speckled"))["forest"] == pytest.approx(expected[1])


def test_past_the_pages_room_a_set_is_brief_and_says_how_to_get_the_rest(tmp_path, visit, monkeypatch):
    monkeypatch.setattr("reportgen.outputs.page.render.SETS_BYTES", 110_000)
    names = [f"set {at}{MARKUP.replace('/', '')}" for at in range(4)]
    for at, name in enumerate(names):
        for run, frame in zip("ab", binary(skills=(2.5, 1) if at == 3 else (2, 2), seed=at), strict=True):
            frame.write_csv(tmp_path / f"{run}{name}.csv")
    runs = [{"name": run, "predictions": tmp_path / f"{run}${{test_set}}.csv"} for run in "ab"]
    reportgen.build({"test_sets": names, "runs": runs}, tmp_path)
    page, is_brief = visit(tmp_path, width=375), []
    for place, name in enumerate(names):
        page.select_option('[name="test_set"]', str(place))
        page.wait_for_function("(name) => document.getElementById('announcer').textContent.endsWith(name)", arg=name)
        is_brief.append("reportgen render results.json --test-set" in page.inner_text("main"))
        assert len(board(page)) == 2 and page.locator(".evil").count() == 0 and sideways(page) == 0
    assert is_brief[2] and not is_brief[3]


def test_the_page_of_scores_shows_wins_the_spread_and_both_answers(example, visit):
    page = visit(example("sums").folder)
    old, new = (pl.read_csv(ROOT / "examples/sums" / f"{name}.csv") for name in (800, 1600))
    before, after = (own.group_by("id").agg(pl.mean("correct")).sort("id")["correct"] for own in (old, new))
    counts = (
        page.locator(".wins tbody tr >> nth=0")
        .locator("[data-value]")
        .evaluate_all("(all) => all.map((td) => td.dataset.value)")
    )
    assert list(map(int, counts)) == [(after > before).sum(), (after == before).sum(), (after < before).sum()]
    assert float(page.locator(".spread td").first.get_attribute("data-value")) == (after == 1).mean()
    example_id, question, theirs, ours = page.locator(".cases tbody tr >> nth=0").locator("bdi").all_inner_texts()
    answer = sum(int(word.strip("?")) for word in question.split()[2::2])
    assert int(theirs) == answer != int(ours) and int(ours) in new.filter(id=int(example_id))["output"]


def test_inputs_and_outputs_stay_text(tmp_path, visit):
    texts = {role: [f"{role}{MARKUP}", "x" * 2000] for role in ("id", "input", "output")}
    reportgen.build(
        config_of(texts | {"score": [1, 0]}, texts | {"score": [0, 1]}, task="scores", examples=2), tmp_path
    )
    page = visit(tmp_path, width=375)
    assert page.locator(".evil").count() == 0 and sideways(page) == 0
    assert all(own[0] in page.inner_text("#cases") for own in texts.values())
