"""A site of ten projects, each with 1,000 nights of ten runs that are all new every night."""

import base64
import json
import shutil
import sys
from datetime import date, timedelta

import numpy as np

from benchmarks import shapes
from benchmarks.browser import chromium
from benchmarks.processes import build, files, once
from benchmarks.tables import print_table

PROJECTS = 10
NIGHTS = 1000
KEPT_REPORTS = 30


def night_like(entry, day, random):
    """Make up a night from a real one, with new numbers, settings and pulls, so that none of it compresses."""
    scale = random.normal(1, 0.01, len(entry["runs"])).tolist()
    metrics = {
        key: [[value and value * by for value in ends] for ends, by in zip(series, scale, strict=True)]
        for key, series in entry["metrics"].items()
    }
    runs = [
        run
        | {
            "sha256": random.bytes(32).hex(),
            "params": {"lr": float(f"{10 ** random.uniform(-5, -1):.2g}"), "width": 2 ** int(random.integers(3, 10))},
            "pulls": run["pulls"] | {"steps": base64.b64encode(random.bytes(512)).decode()},
        }
        for run in entry["runs"]
    ]
    identity = {"built": f"{day}T02:00:00Z", "build_id": random.bytes(6).hex(), "report": f"../{day}/report.html"}
    return entry | identity | {"metrics": metrics, "runs": runs, "passed": bool(random.random() > 0.05)}


def add_night(project, entry, report, days_ago, random):
    day = date.today() - timedelta(days_ago)
    night = night_like(entry, day, random)
    (project / "history" / f"{day}-{night['build_id']}.json").write_text(json.dumps(night))
    if days_ago <= KEPT_REPORTS:
        (project / str(day)).mkdir()
        stamp = f"{entry['built'][:10]} {entry['build_id']}"
        (project / str(day) / "report.html").write_text(report.replace(stamp, f"{day} {night['build_id']}", 1))


def slowest_filter(page_file):
    """In milliseconds, up to and including the layout of the new rows."""
    with chromium() as browser:
        page = browser.new_page()
        page.goto(page_file.as_uri())
        page.wait_for_selector("html[data-ready]")
        return page.evaluate(
            """() => Math.max(...["r", "run 3", "width = 8", "lr < 0.01 width > 64", "nothing", ""].map((query) => {
                const [input, start] = [document.querySelector(".filter"), performance.now()];
                input.value = query;
                input.dispatchEvent(new Event("input"));
                document.body.offsetHeight;
                return performance.now() - start;
            }))"""
        )


def versions(site):
    return {path: path.stat().st_mtime_ns for path in site.rglob("*") if path.is_file()}


if __name__ == "__main__":
    with files(shapes.plain, 10_000, 10) as folder:
        once(build(folder, "-o", folder / "real", "--set", "history=real"))
        real_entry = json.loads(next((folder / "real").glob("2*.json")).read_bytes())
        real_report = (folder / "real" / "report.html").read_text("utf-8")
        generator = np.random.default_rng(0)
        projects = [folder / f"project {number}" for number in range(PROJECTS)]
        for project_folder in projects:
            (project_folder / "history").mkdir(parents=True)
            shutil.copy(folder / "config.yaml", project_folder)
            for ago in range(1, NIGHTS + 1):
                add_night(project_folder, real_entry, real_report, ago, generator)
        configs = [project_folder / "config.yaml" for project_folder in projects]
        command = [
            sys.executable,
            "-m",
            "reportgen",
            "site",
            *configs,
            "--set",
            "history=history",
            "-o",
            folder / "site",
        ]
        first = once(command)
        before = versions(folder / "site")
        add_night(projects[0], real_entry, real_report, 0, generator)
        again = once(command)
        written = [path for path, version in versions(folder / "site").items() if before.get(path) != version]
        print_table(
            ["Site", "Cost", "Files written"], [["New", first, len(before)], ["One more night", again, len(written)]]
        )
        page_of_one = next((folder / "site").glob("*/index.html"))
        size = page_of_one.stat().st_size / 1e6
        print(f"A project's page is {size:.2f} MB, and its slowest filter takes {slowest_filter(page_of_one):.0f} ms.")
