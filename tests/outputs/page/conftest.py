from datetime import date
from functools import cache

import pytest

import reportgen
from tests.support import ROOT


@pytest.fixture(scope="session")
def example(tmp_path_factory):
    """Builds one of the configs that ship with the project."""

    @cache
    def built(name):
        folder = tmp_path_factory.mktemp(name)
        for day in (1, 2) if name == "nightly" else (1,):
            settings = [f"history={folder}"] if name == "nightly" else []
            config, accept = ROOT / "configs" / f"{name}.yaml", name == "nightly" and day == 1
            found = reportgen.build(config, folder, settings=settings, as_of=date(2026, 3, day), accept=accept)
        return found

    return built


@pytest.fixture
def visit(browser):
    """Opens a report from disk. The test fails if the page uses the network, opens a dialog or logs an error."""
    faults, contexts = [], []

    def opened(folder, fragment="", width=1200, height=800, **options):
        contexts.append(browser.new_context(viewport={"width": width, "height": height}, **options))
        page, address = contexts[-1].new_page(), (folder / "report.html").as_uri()
        page.on("request", lambda sent: sent.url.startswith((address, "data:", "blob:")) or faults.append(sent.url))
        page.on("console", lambda logged: logged.type == "error" and faults.append(logged.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.goto(address + fragment)
        if options.get("java_script_enabled", True):
            page.wait_for_selector("html[data-ready]")
        return page

    yield opened
    for context in contexts:
        context.close()
    assert faults == []
