"""Play five weeks of nightly builds for four of the examples, and publish them as a site in report/site.

The nights are made up. Each one's "model" is a blend of two of an example's runs, and its settings say so.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

import reportgen

EXAMPLES = Path(__file__).parent
DAYS = 35
RANDOM = np.random.default_rng(5)


class Project(NamedTuple):
    keys: dict
    truth: str
    weak: str
    strong: str
    days: list[int]
    """Those on which it is built, counted from 0."""
    blend: Callable[[int], float]
    """By day, the strong run's share of the candidate."""
    retired_on: int | None = None
    """The day from which the first 40 rows are no longer tested."""


def steady_gain(day):
    return 0.3 + 0.7 * day / DAYS


PROJECTS = [
    Project(
        {
            "title": "Tumour screening",
            "gates": [
                {"metric": "f1", "max_drop": 0.03, "against": "previous"},
                {"metric": "recall", "positive": "malignant", "min": 0.75},
            ],
        },
        "tumours/truth.csv",
        "tumours/size-only.csv",
        "tumours/logistic.csv",
        days=list(range(DAYS)),
        blend=lambda day: 0.15 if day in (19, 20) else steady_gain(day),
    ),
    Project(
        {"title": "Handwritten digits", "gates": [{"metric": "macro_f1", "min": 0.93}]},
        "digits/truth.csv",
        "digits/naive-bayes.csv",
        "digits/neighbours.csv",
        days=list(range(0, DAYS, 2)),
        blend=lambda day: 0.45 if day > 30 else 0.6 + day / 100,
    ),
    Project(
        {"title": "Diabetes, one year on", "task": "regression", "gates": [{"metric": "mae", "max": 50}]},
        "diabetes/truth.csv",
        "diabetes/bmi-only.csv",
        "diabetes/ridge.csv",
        days=list(range(1, DAYS, 3)),
        blend=steady_gain,
        retired_on=19,
    ),
    Project(
        {"title": "Writing down spoken orders", "task": "text"},
        "speech/references.csv",
        "speech/small.csv",
        "speech/large.csv",
        days=list(range(0, 20, 3)),
        blend=lambda day: 0.2 + day / 25,
    ),
]


def blended(weak, strong, share):
    """Mix two runs' numbers. Of texts, take that share of the rows from the strong run."""
    is_strong = pl.Series(np.random.default_rng(0).random(len(weak)) < share)

    def mix(name):
        if weak[name].dtype == pl.String:
            return strong[name].zip_with(is_strong, weak[name])
        return (1 - share) * weak[name] + share * strong[name]

    return weak.with_columns(mix(name) for name in weak.columns if name != "id")


def play(project, folder):
    truth, weak, strong = (pl.read_csv(EXAMPLES / file) for file in (project.truth, project.weak, project.strong))
    for day in project.days:
        first_row = 40 if project.retired_on is not None and day >= project.retired_on else 0
        share = round(min(project.blend(day) + RANDOM.normal(0, 0.02), 1), 2)
        runs = [
            {"name": "live", "predictions": weak[first_row:]},
            {"name": "candidate", "predictions": blended(weak, strong, share)[first_row:], "params": {"blend": share}},
        ]
        config = project.keys | {"truth": truth[first_row:], "runs": runs, "baseline": "live", "history": folder}
        built = date.today() - timedelta(DAYS - 1 - day)
        reportgen.build(config, folder / str(built), as_of=built, accept=day == 0 and "gates" in config)


def main(site):
    with tempfile.TemporaryDirectory() as temporary:
        folders = [Path(temporary) / str(place) for place in range(len(PROJECTS))]
        for project, folder in zip(PROJECTS, folders, strict=True):
            print(f"Playing {len(project.days)} nights of “{project.keys['title']}”", flush=True)
            play(project, folder)
        subprocess.run([sys.executable, "-m", "reportgen", "site", *folders, "-o", site], check=True)


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else "report/site")
