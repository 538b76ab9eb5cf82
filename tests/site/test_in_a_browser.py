"""A site from disk and from a web host: its links, its table of runs, and comparing runs of any two nights."""

import json
import threading
from datetime import date, timedelta
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import combinations
from urllib.parse import urldefrag
from urllib.request import urlopen

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from sklearn import metrics as sk

import reportgen
from benchmarks import pairs
from reportgen.api.histories import publish_site
from tests.outputs.page.test_everywhere import MARKUP
from tests.support import binary, config_of

pytestmark = pytest.mark.xdist_group("browser")
TODAY = date.today()
DAYS = [TODAY - timedelta(ago) for ago in (3, 2, 1, 0)]
SKILLS = [1.0, 2.5, 2.52, 2.0]


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


def frames_of(night):
    return [frame[20 * (night == 3) :] for frame in binary(skills=[1.5, SKILLS[night]])]


def f1_of(night, run):
    frame = frames_of(night)[run]
    return sk.f1_score(frame["truth"], frame["score"] >= 0.5)


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    """A folder with a site in team/models. On the last night, “Fraud” has another test set."""
    folder = tmp_path_factory.mktemp("host")
    fraud, marked = tmp_path_factory.mktemp("fraud"), tmp_path_factory.mktemp("marked")
    for night, day in enumerate(DAYS):
        config = config_of(*frames_of(night), title="Fraud", history=fraud, gates=[{"metric": "f1", "min": 0.6}])
        config["runs"][1]["params"] = {"width": [8, 128, 8, 80][night], "lr": 10.0**-night}
        reportgen.build(config, fraud / str(day), as_of=day)
    for day in DAYS[:2]:
        config = config_of(*binary(seed=day.day), title=MARKUP, history=marked, labels={1: MARKUP})
        config["runs"][1] |= {"name": MARKUP, "params": {MARKUP: day.day}}
        reportgen.build(config | {"gates": [{"metric": "f1", "min": 1}]}, marked / str(day), as_of=day)
    publish_site([fraud, marked], folder / "team" / "models", MARKUP)
    return folder


@pytest.fixture(scope="module", params=["disk", "server"])
def address(request, host):
    if request.param == "disk":
        yield (host / "team" / "models").as_uri()
        return
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=host)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/team/models"
        server.shutdown()


@pytest.fixture
def visit(browser):
    """Opens a page. The test fails if that logs an error."""
    faults, contexts = [], []

    def opened(url, width=1200, **options):
        contexts.append(browser.new_context(viewport={"width": width, "height": 800}, **options))
        page = contexts[-1].new_page()
        page.on("console", lambda logged: logged.type == "error" and faults.append(logged.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(url)
        if options.get("java_script_enabled", True):
            page.wait_for_selector("html[data-ready]")
        return page

    yield opened
    for context in contexts:
        context.close()
    assert faults == []


def listed(page):
    return page.locator("#run-table tbody [name=run]").evaluate_all("(all) => all.map((tick) => tick.value)")


def compare(page, first, second):
    for label in (first, second):
        page.get_by_label(f"Choose {label}", exact=True).press("Space")
    return page.inner_text("#chosen h3")


def test_no_link_is_dead_and_a_copied_report_draws_its_charts(address, visit):
    page = visit(f"{address}/index.html")
    waiting, seen = [page.url], {page.url}
    while waiting:
        page.goto(waiting.pop())
        page.wait_for_selector("html[data-ready]")
        for link in {
            urldefrag(href).url for href in page.evaluate("() => [...document.links].map((a) => a.href)")
        } - seen:
            seen.add(link)
            assert link.startswith(address)
            with urlopen(link) as answer:
                assert answer.read(1)
            waiting += [link] if link.endswith(".html") else []
    assert len([link for link in seen if "/nights/" in link]) == 6
    page.goto(next(link for link in seen if f"/fraud/nights/{DAYS[2]}" in link) + "#positive=0")
    page.wait_for_selector("html[data-ready]")
    page.locator("#history .chart").first.scroll_into_view_if_needed()
    page.locator("#history .main-svg").first.wait_for()
    assert page.get_attribute("#history a", "href") == "../index.html"


def test_runs_are_filtered_and_sorted_and_the_address_keeps_that(address, visit):
    page = visit(f"{address}/fraud/index.html")
    assert len(listed(page)) == 6  # "a" is the same on three nights
    page.fill(".filter", "width = 8")
    assert sorted(listed(page)) == [f"b, {DAYS[0]}", f"b, {DAYS[2]}"]
    page.fill(".filter", f"lr < 0.5 date < {DAYS[3]}")
    page.get_by_label("Sort by Built").click()
    assert listed(page) == listed(visit(page.url)) == [f"b, {DAYS[2]}", f"b, {DAYS[1]}"]
    page.fill(".filter", "width = 7")
    assert (listed(page), page.inner_text(".filtering-box [role=status]")) == ([], "No run matches.")


def test_runs_of_two_nights_are_compared_by_keyboard(address, visit):
    page = visit(f"{address}/fraud/index.html")
    first, second = f"b, {DAYS[0]}", f"b, {DAYS[1]}"
    assert compare(page, first, second) == f"“{second}” clearly beats “{first}” on F1 for “1”"
    assert float(page.locator("#chosen data").first.get_attribute("value")) == pytest.approx(f1_of(1, 1) - f1_of(0, 1))
    assert page.locator("#chosen .prose tbody tr").first.locator("th, td").all_inner_texts() == ["width", "8", "128"]
    assert visit(page.url).inner_text("#chosen") == page.inner_text("#chosen")


def test_a_threshold_counts_as_a_setting(tmp_path, visit):
    for day, threshold in zip(DAYS, (0.5, 0.3), strict=False):
        reportgen.build(
            config_of(*binary(), run={"threshold": threshold}, history=tmp_path), tmp_path / "out", as_of=day
        )
    page = visit((tmp_path / "index.html").as_uri())
    compare(page, f"b, {DAYS[0]}", f"b, {DAYS[1]}")
    assert page.locator("#chosen .prose tbody :is(th, td)").all_inner_texts() == ["threshold", "0.5", "0.3"]


def test_runs_on_two_test_sets_get_no_verdict(address, visit):
    page = visit(f"{address}/fraud/index.html")
    assert " beside " in compare(page, f"b, {DAYS[0]}", f"b, {DAYS[3]}")
    assert "tested on different data, so there is no verdict" in page.inner_text("#chosen")


def test_users_text_stays_text_and_fits_a_phone(address, visit):
    page = visit(f"{address}/index.html", width=375)
    for _ in range(2):
        assert page.title() == MARKUP and page.locator(".evil, a[href^='//']").count() == 0
        assert page.evaluate("() => document.documentElement.scrollWidth - innerWidth") <= 0
        page.goto(
            page.locator(".projects a").first.evaluate("(link) => link.href")
            if "/models/index" in page.url
            else page.url
        )
        page.wait_for_selector("html[data-ready]")
    assert MARKUP in compare(page, f"{MARKUP}, {DAYS[0]}", f"{MARKUP}, {DAYS[1]}")
    assert page.locator(".evil").count() == 0


@pytest.mark.chromium_only
def test_a_page_that_is_read_weeks_later_says_that_the_project_has_stopped(host, visit):
    home = (host / "team" / "models" / "index.html").as_uri()
    page = visit(home)
    assert "needs attention" in page.inner_text(".headline:visible") and "stopped" not in page.inner_text("main")
    page.clock.set_fixed_time(f"{TODAY + timedelta(20)}T12:00:00Z")
    page.reload()
    page.wait_for_selector("html[data-ready]")
    assert page.inner_text(".headline:visible") == "2 of 2 projects need attention"
    assert "passed" not in page.inner_text("main") and "stopped" in page.inner_text("main")


@pytest.mark.chromium_only
def test_states_and_tables_need_no_script(host, visit):
    page = visit((host / "team" / "models" / "fraud" / "index.html").as_uri(), java_script_enabled=False)
    assert page.inner_text(".headline:visible") == "The last build passed"
    assert page.locator("#trend .main:visible").count() > 0
    assert page.locator("#nights tbody tr:visible").count() == 4
    assert f"{f1_of(3, 1):.3f}" in page.locator("#runs tbody tr").first.inner_text()


@pytest.mark.chromium_only
@pytest.mark.parametrize("theme", ["light", "dark"])
@pytest.mark.parametrize(
    "name", ["index.html", f"fraud/index.html#run=b,+{DAYS[0]}&run=b,+{DAYS[1]}"], ids=["home", "project"]
)
def test_axe_finds_no_serious_fault(name, theme, host, visit):
    page = visit(f"{(host / 'team' / 'models').as_uri()}/{name}", color_scheme=theme, bypass_csp=True)
    faults = Axe().run(page).response["violations"]
    assert [(f["id"], f["nodes"][0]["html"]) for f in faults if f["impact"] in ("serious", "critical")] == []


def test_a_run_from_hundreds_of_nights_ago_can_be_tested_on_the_site_alone(tmp_path, visit):
    history = tmp_path / "history"
    reportgen.build(config_of(*binary(skills=[1, 3]), title="Old", history=history), tmp_path, as_of=date(2025, 1, 1))
    entry = json.loads(next(history.glob("*.json")).read_bytes())
    for night in range(1, 300):
        day = date(2025, 1, 1) + timedelta(night)
        runs = [run | {"params": {"night": night}} for run in entry["runs"]]
        (history / f"{day}-0.json").write_text(json.dumps(entry | {"built": f"{day}T00:00:00Z", "runs": runs}))
    publish_site([history], tmp_path / "site", "Ours")
    fragment = f"#run=a,+2025-01-01&run=b,+{day}"
    page = visit((tmp_path / "site" / "old" / "index.html").as_uri() + fragment)
    assert page.inner_text("#chosen h3").startswith(f"“b, {day}” clearly beats “a, 2025-01-01”")
    reportgen.build(config_of(*binary(skills=[1, 3]), title="Old", history=history), tmp_path)
    assert "lacks the means to test so old a run" in visit((history / "index.html").as_uri() + fragment).inner_text(
        "#chosen"
    )


@pytest.mark.chromium_only
@pytest.mark.parametrize("world", pairs.WORLDS)
def test_random_pairs_get_a_fresh_builds_difference_and_never_another_verdict(world, tmp_path, visit):
    runs = pairs.play(world, tmp_path, nights=3, seed=1)
    page = visit((tmp_path / "index.html").as_uri())
    every_pair = list(combinations(runs, 2))
    verdicts = []
    for place in np.random.default_rng(0).choice(len(every_pair), 8, replace=False):
        first, second = every_pair[place]
        difference, verdict = pairs.by_the_page(page, first, second)
        fresh_difference, fresh_verdict = pairs.by_a_fresh_build(world, runs[first], runs[second])
        assert difference == pytest.approx(fresh_difference, abs=1e-12)
        assert verdict in (fresh_verdict, "open")
        verdicts.append(verdict)
    assert set(verdicts) != {"open"}
