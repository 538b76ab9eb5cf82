"""What `time` adds to a build of two runs over 90 days, with 100,000 rows a day."""

import sys

import numpy as np
import polars as pl
import yaml

from benchmarks.processes import build, files, measured
from benchmarks.tables import print_table

DAYS = 90
ROWS_A_DAY = 100_000
TIME = {"column": "scored_at", "as_of": "2026-04-01"}
GATE = {"max_drop": 0.02, "against": "earlier", "only_if_clear": True}
SHAPES = {
    "A Parquet file for each run": "files",
    "The same, with the gate on ROC AUC": "auc",
    "Sliced by a column of five values": "sliced",
    "A CSV file for each run, with ISO times": "csv",
    "One long Parquet table, and late labels in another": "long",
}


def write_traffic(folder, shape, days=DAYS, rows_a_day=ROWS_A_DAY):
    random = np.random.default_rng(0)
    rows = days * rows_a_day
    truth = (random.random(rows) < 0.1).astype(np.int8)
    start = (np.datetime64(TIME["as_of"]) - days).astype("datetime64[ms]").astype(int)
    milliseconds = start + np.arange(rows) * (86_400_000 // rows_a_day)
    cases = pl.DataFrame({"id": np.arange(rows), "y_true": truth})
    cases = cases.with_columns(scored_at=pl.Series(milliseconds).cast(pl.Datetime("ms", "UTC")))
    if shape == "sliced":
        cases = cases.with_columns(region=pl.Series(list("abcde")).gather(random.integers(5, size=rows)))
    runs = {
        name: cases.with_columns(score=(1 / (1 + np.exp(2 - skill * truth - random.normal(size=rows)))).round(6))
        for name, skill in (("champion", 2.5), ("challenger", 2.6))
    }
    config = {"runs": [f"{name}.{'csv' if shape == 'csv' else 'parquet'}" for name in runs]}
    if shape == "long":
        long = pl.concat(run.drop("y_true").with_columns(model=pl.lit(name)) for name, run in runs.items())
        long.write_parquet(folder / "log.parquet")
        cases.select("id", "y_true").head(rows - rows_a_day).write_parquet(folder / "labels.parquet")
        config = {"truth": "labels.parquet", "runs": [{"predictions": "log.parquet", "run_per_value": "model"}]}
    for name, run in runs.items():
        if shape == "csv":
            run.write_csv(folder / f"{name}.csv", datetime_format="%Y-%m-%dT%H:%M:%SZ")
        elif shape != "long":
            run.write_parquet(folder / f"{name}.parquet")
    config |= {"slices": ["region"]} if shape == "sliced" else {}
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    timed = {
        "extends": "config.yaml",
        "time": TIME,
        "gates": [GATE | {"metric": "roc_auc" if shape == "auc" else "f1"}],
        "output": "timed",
    }
    (folder / "timed.yaml").write_text(yaml.safe_dump(timed))


def row_of(label, shape):
    with files(write_traffic, shape) as folder:
        plain, timed = measured(
            build(folder), [sys.executable, "-m", "reportgen", "build", folder / "timed.yaml"], rounds=2
        )
        page = (folder / "timed" / "report.html").stat().st_size / 1e6
    return [label, str(plain), str(timed), f"{timed.seconds / plain.seconds:.2f}", f"{page:.1f} MB"]


def cost_over(days):
    with files(write_traffic, "files", days, 10_000) as folder:
        return measured([*build(folder)[:-1], folder / "timed.yaml", "--set", f"time.last={days}"], rounds=1)[0]


if __name__ == "__main__":
    print_table(["Shape", "Without `time`", "With it", "Ratio", "Page"], [row_of(*each) for each in SHAPES.items()])
    print_table(["Days of 10,000 rows", "Build"], ([days, cost_over(days)] for days in (36, 360)))
