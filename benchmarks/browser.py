"""Starting browsers, for the page's benchmark and its tests."""

import contextlib
import shutil

from playwright.sync_api import sync_playwright

_QUIET = ["--no-sandbox", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


@contextlib.contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_QUIET)


@contextlib.contextmanager
def either(name):
    """Chromium, or the system's own Firefox, which Playwright drives through WebDriver BiDi."""
    with chromium() if name == "chromium" else sync_playwright() as found:
        yield (
            found
            if name == "chromium"
            else found.firefox.launch(channel="moz-firefox", executable_path=shutil.which(name))
        )
