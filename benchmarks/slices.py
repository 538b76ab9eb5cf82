"""With 30 slices, how often is one flagged by chance, and how often is a real regression found?

Each trial tallies two runs on 30 slices of 2,000 rows, and compares them as a build does, but on F1 alone.
"""

import argparse

import numpy as np
import polars as pl

from benchmarks.tables import print_table
from reportgen import tasks
from reportgen.config import load_job
from reportgen.statistics.evidence import Scope, measure

SLICES, ROWS = 30, 2000


def flagged(rng, drop):
    """Both runs get 85% of each class right, but for the drop in slice 0. Classes are balanced, so that is their F1."""
    part, truth = np.arange(SLICES * ROWS) // ROWS, rng.integers(2, size=SLICES * ROWS)
    shared = rng.random(len(part))

    def run(right):
        luck = np.where(rng.random(len(part)) < 0.5, shared, rng.random(len(part)))
        return pl.DataFrame({"truth": truth, "prediction": np.where(luck < right, truth, 1 - truth), "part": part})

    runs = [{"predictions": run(0.85)}, {"predictions": run(0.85 - drop * (part == 0))}]
    with load_job({"runs": runs, "slices": ["part"]}, tasks.check) as job:
        study = tasks.task_named("classification").study(job, lambda done, of: None)
    f1 = [metric for metric in study.metrics if metric.name == "f1"]
    _, comparisons = measure(Scope(study.tallies, ["1"], sliced=True), f1, baseline=0)
    return {row.slice.value: row.verdict for row in comparisons if row.verdict != "unclear"}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    trials, rng = range(parser.parse_args().trials), np.random.default_rng(0)
    null = [flagged(rng, 0) for _ in trials]
    shares = {
        "No real difference: some slice is called worse": ["worse" in found.values() for found in null],
        "No real difference: some slice is called worse or better": [bool(found) for found in null],
        "One slice is 10 points worse: it is called worse": [flagged(rng, 0.1).get("0") == "worse" for _ in trials],
    }
    print_table(
        ["30 slices of 2,000 rows", "Reports"], ([name, f"{np.mean(found):.1%}"] for name, found in shares.items())
    )
