"""Follow each guide, and save a picture of what it makes: `python -m docs.draw_pictures`. It needs Chromium."""

import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright

from docs.follow_guide import follow

PICTURES = Path(__file__).parent / "pictures"
COMMENT_STYLE = """
body { margin: 20px; font: 14px/1.5 sans-serif; }
table { border-collapse: collapse; }
th, td { border: 1px solid #d0d7de; padding: 5px 12px; }
"""


class Picture(NamedTuple):
    file: str
    width: int
    height: int
    section: str | None = None


BY_GUIDE = {
    "compare": Picture("report/report.html", 1100, 735),
    "track": Picture("report/report.html", 1100, 850),
    "pull-request": Picture("report/summary.md", 860, 520),
    "nightly": Picture("report/brief.html", 720, 860),
    "production": Picture("report/report.html", 1100, 560, "trend"),
    "site": Picture("site/index.html", 1100, 380),
}


def draw(browser, guide, picture, folder):
    follow(guide, folder)
    page = browser.new_page(viewport={"width": picture.width, "height": picture.height})
    if picture.file.endswith(".md"):
        comment = MarkdownIt("commonmark").enable("table").render((folder / picture.file).read_text("utf-8"))
        page.set_content(f"<style>{COMMENT_STYLE}</style>{comment}")
    else:
        page.goto((folder / picture.file).as_uri() + (f"#section={picture.section}" if picture.section else ""))
    page.wait_for_timeout(3000)  # for the charts
    page.screenshot(path=PICTURES / f"{guide}.png")


if __name__ == "__main__":
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, its_picture in BY_GUIDE.items():
            with tempfile.TemporaryDirectory() as scratch:
                draw(chromium, name, its_picture, Path(scratch))
