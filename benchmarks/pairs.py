"""Whether a project's page agrees with a fresh build, on pairs of runs from different nights."""

import sys
import tempfile
from collections import Counter
from datetime import date, timedelta
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl

import reportgen
from benchmarks.browser import chromium
from benchmarks.tables import print_table

FIRST_DAY = date(2026, 3, 1)
ROWS = 1500


def scored(random, count, rows=ROWS, **columns):
    """Runs of similar skill that share much of their noise, each with its rows in an order of its own."""
    truth = (random.random(rows) < 0.3).astype(int)
    shared = random.normal(size=rows)
    frames = []
    for _ in range(count):
        own = random.choice([0.03, 0.4]) * random.normal(size=rows)
        margin = random.uniform(1.6, 2.0) * (truth - 0.5) + shared + own
        frame = pl.DataFrame({"id": np.arange(rows), "truth": truth, "score": 1 / (1 + np.exp(-margin)), **columns})
        frames.append(frame[random.permutation(rows)])
    return [{"predictions": frame} for frame in frames]


def errors(random, count, wild=0.0, trainings=1, **columns):
    """`wild` is the chance that a training has one huge error."""
    truth = random.normal(size=ROWS)
    shared = random.normal(size=ROWS)

    def trained(size, lean):
        miss = (size + random.normal(0, 0.01)) * shared + 0.3 * random.normal(size=ROWS) + lean
        miss[random.integers(ROWS)] += 200 * (random.random() < wild)
        return pl.DataFrame({"id": np.arange(ROWS), "truth": truth, "prediction": truth + miss, **columns})

    recipes = [(random.uniform(0.9, 1), random.normal(0, 0.04)) for _ in range(count)]
    if trainings == 1:
        return [{"predictions": trained(*recipe)} for recipe in recipes]
    return [{"repeats": [trained(*recipe) for _ in range(trainings)]} for recipe in recipes]


def backtests(random, count):
    """Forty series, each forecast from sixteen origins, with shocks that they share."""
    series, day = np.divmod(np.arange(640), 16)
    shared = random.normal(size=640) + random.normal(size=16)[day]
    keys = {"unique_id": series, "cutoff": day, "ds": day + 1, "y": np.zeros(640)}
    forecasts = [random.uniform(0.85, 1) * shared + 0.3 * random.normal(size=640) for _ in range(count)]
    return [{"predictions": pl.DataFrame(keys | {"prediction": forecast})} for forecast in forecasts]


def on_two_sets(random, count, draw=scored, **options):
    runs = draw(random, count, part=np.where(np.arange(ROWS) < 500, "home", "abroad"), **options)
    return [run | {"where": {"part": "${test_set}"}} for run in runs]


def seeds_on_two_sets(random, count):
    return on_two_sets(random, count, errors, trainings=3)


REGRESSION = {"task": "regression", "primary_metric": "mae"}
WORLDS = {
    "F1": ({"primary_metric": "f1"}, scored),
    "Accuracy of 100 rows": ({"primary_metric": "accuracy"}, lambda random, count: scored(random, count, 100)),
    "ROC AUC": ({"primary_metric": "roc_auc"}, scored),
    "Groups and weights": (
        {"primary_metric": "f1", "columns": {"group": "g", "weight": "w"}},
        lambda random, count: scored(random, count, g=np.arange(ROWS) // 5, w=random.gamma(2, 1, ROWS)),
    ),
    "Two test sets": ({"primary_metric": "roc_auc", "test_sets": ["home", "abroad"]}, on_two_sets),
    "Wild rows": (REGRESSION, lambda random, count: errors(random, count, wild=0.5)),
    "Bias": (REGRESSION | {"primary_metric": "bias"}, errors),
    "Three seeds": (REGRESSION, lambda random, count: errors(random, count, trainings=3)),
    "Matched seeds": (REGRESSION | {"matched_repeats": True}, lambda random, count: errors(random, count, trainings=4)),
    "Seeds on two test sets": (REGRESSION | {"test_sets": ["home", "abroad"]}, seeds_on_two_sets),
    "Ten folds": (REGRESSION, lambda random, count: errors(random, count, fold=np.arange(ROWS) % 10)),
    "Forecasts": ({"task": "forecast", "primary_metric": "mae"}, backtests),
}


def play(world, folder, nights, seed):
    """Build two new runs a night, and give every run by the name that the page has for it."""
    keys, draw = WORLDS[world]
    drawn = iter(draw(np.random.default_rng(seed), 2 * nights))
    runs = {}
    for night in range(nights):
        day = FIRST_DAY + timedelta(night)
        tonight = [next(drawn) | {"name": name, "params": {"night": night}} for name in "ab"]
        reportgen.build(keys | {"runs": tonight, "history": folder}, folder / "report", as_of=day)
        runs |= {f"{run['name']}, {day}": run for run in tonight}
    return runs


def by_a_fresh_build(world, first, second):
    """Give the second run's difference from the first, and the verdict on it."""
    keys = WORLDS[world][0] | {"runs": [first | {"name": "first"}, second | {"name": "second"}]}
    result = reportgen.evaluate(keys)
    found = result.lookup.comparison("second", result.primary_metric, next(iter(result.positives), None))
    return found.difference, found.verdict


def by_the_page(page, first, second):
    """The same, with the verdict "open" where the page gives none."""
    difference, heading = page.evaluate(
        """async (runs) => {
            const panel = document.querySelector("#chosen");
            panel.replaceChildren();
            location.hash = new URLSearchParams(runs.map((run) => ["run", run]));
            for (let tries = 0; tries < 500 && !panel.querySelector("h3"); tries++)
                await new Promise((resume) => setTimeout(resume));
            return [panel.querySelector("data").value, panel.querySelector("h3").textContent];
        }""",
        [first, second],
    )
    if "clearly beats" in heading:
        is_second = heading.startswith((f"“{second}”", f"“{second.partition(',')[0]}”"))
        return float(difference), "better" if is_second else "worse"
    return float(difference), "unclear" if "too close to call" in heading else "open"


def compare_all(world, browser, nights):
    with tempfile.TemporaryDirectory() as folder:
        runs = play(world, Path(folder), nights, seed=0)
        page = browser.new_page()
        page.goto((Path(folder) / "index.html").as_uri())
        page.wait_for_selector("html[data-ready]")
        counts = Counter()
        for first, second in combinations(runs, 2):
            difference, verdict = by_the_page(page, first, second)
            fresh_difference, fresh_verdict = by_a_fresh_build(world, runs[first], runs[second])
            assert abs(difference - fresh_difference) < 1e-9
            counts["open" if verdict == "open" else "same" if verdict == fresh_verdict else "other"] += 1
            counts["clear"] += fresh_verdict != "unclear"
    return [world, *(str(counts[kind]) for kind in ("clear", "same", "open", "other"))]


if __name__ == "__main__":
    with chromium() as launched:
        lines = [compare_all(world, launched, nights=7) for world in sys.argv[1:] or WORLDS]
    print_table(["91 pairs of", "Clear to a build", "Same verdict", "No verdict", "Another verdict"], lines)
