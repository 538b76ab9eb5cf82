"""The task forecast: its speed, and with `coverage` how well its intervals and tests hold."""

import sys
from concurrent.futures import ProcessPoolExecutor
from datetime import date
from multiprocessing import get_context
from typing import NamedTuple

import numpy as np
import polars as pl
import scipy
import yaml

import reportgen
from benchmarks.processes import build, files, measured
from benchmarks.tables import print_table

LEVELS = [tenth / 10 for tenth in range(1, 10)]
PAST = 100


def write_forecasts(folder, series, layout, ending):
    random = np.random.default_rng(0)
    steps = PAST + 28
    names = pl.Series([f"item {number}" for number in range(series)])
    days = pl.date_range(date(2026, 1, 1), date(2027, 1, 1), eager=True)[:steps]
    sales = random.gamma(4, 5, (series, steps)).round(1)
    frame = pl.DataFrame({"item_id": names.gather(np.repeat(np.arange(series), steps))})
    frame = frame.with_columns(timestamp=days.gather(np.tile(np.arange(steps), series)), target=sales.ravel())
    tables = {"truth": frame}
    future = frame.filter(pl.col("timestamp") >= days[PAST]).drop("target")
    for run in "abc":
        point = 20 + random.normal(0, 2, future.height)
        quantiles = {f"{level}": (point + 9 * scipy.special.ndtri(level)).round(3) for level in LEVELS}
        tables[run] = future.with_columns(**quantiles)
        if layout == "a row":
            long = tables[run].unpivot(index=future.columns, variable_name="quantile")
            tables[run] = long.cast({"quantile": pl.Float64})
    for name, table in tables.items():
        getattr(table, f"write_{ending}")(folder / f"{name}.{ending}")
    config = {"task": "forecast", "truth": f"truth.{ending}", "season": 7, "runs": [f"{run}.{ending}" for run in "abc"]}
    (folder / "config.yaml").write_text(yaml.safe_dump(config))


def speed(layout, ending):
    with files(write_forecasts, 30_000, layout, ending) as folder:
        (ours,) = measured(build(folder))
    return [f"{layout.capitalize()} per quantile, {ending}", str(ours)]


class World(NamedTuple):
    """Errors are normal with a variance of 1, times a size for each series. They add up the shocks since the origin."""

    series: int
    origins: int
    horizon: int
    step: int
    """From one origin to the next."""
    common: float = 0.0
    """The share of a shock's variance that all series have on that day."""
    memory: float = 0.0
    """How much of a day's shock is still there the next day."""
    spread: float = 0.0
    """The deviation of the logarithm of the series' sizes."""

    def shocks(self, random):
        days = self.origins * self.step + self.horizon + 1
        own, shared = random.normal(size=(self.series, days + 50)), random.normal(size=days + 50)
        fresh = np.sqrt(1 - self.common) * own + np.sqrt(self.common) * shared
        return scipy.signal.lfilter([np.sqrt(1 - self.memory**2)], [1, -self.memory], fresh)[:, 50:]

    def errors(self, random):
        """Shaped (series, origin, horizon)."""
        ahead = np.arange(self.horizon)
        days = self.step * np.arange(self.origins)[:, None] + 1 + ahead
        correlations = self.memory ** np.abs(ahead[:, None] - ahead)
        deviations = np.sqrt(correlations.cumsum(axis=0).cumsum(axis=1).diagonal())
        return self.shocks(random)[:, days].cumsum(axis=2) / deviations


WORLDS = {
    "One series, 200 origins, one step": World(1, 200, 1, 1),
    "The same, with errors that linger": World(1, 200, 1, 1, memory=0.6),
    "One series, 730 origins, 7 steps that overlap": World(1, 730, 7, 1),
    "The same, with 365 origins": World(1, 365, 7, 1),
    "One series, 12 origins, 7 steps": World(1, 12, 7, 7),
    "100 series, 12 origins, 7 steps": World(100, 12, 7, 7, spread=0.5),
    "The same, with common shocks": World(100, 12, 7, 7, common=0.4, spread=0.5),
    "100 series, 6 origins, common shocks": World(100, 6, 7, 7, common=0.4, spread=0.5),
    "40 series, 120 origins, 4 steps that overlap, common shocks": World(40, 120, 4, 1, common=0.4, spread=0.5),
    "100 series, one origin": World(100, 1, 14, 14, spread=0.5),
    "100 series, one origin, common shocks": World(100, 1, 14, 14, common=0.4, spread=0.5),
}


def trial(world, random):
    """Two runs err alike, partly by the same shocks. The truth is 0, so that a forecast is its error."""
    series, origin, ahead = np.indices((world.series, world.origins, world.horizon)).reshape(3, -1)
    size = random.lognormal(-(world.spread**2) / 2, world.spread, world.series)[series]
    keys = {"unique_id": series, "cutoff": origin * world.step, "ds": origin * world.step + 1 + ahead, "y": 0.0}
    of_both = world.errors(random)
    runs = []
    for name in "ab":
        knack = random.lognormal(-(world.spread**2) / 18, world.spread / 3, world.series)[series]
        scale = size * knack
        point = scale * (np.sqrt(0.7) * of_both + np.sqrt(0.3) * world.errors(random)).ravel()
        quantiles = {f"q{round(100 * level)}": point + scale * scipy.special.ndtri(level) for level in (0.1, 0.5, 0.9)}
        runs.append({"name": name, "predictions": pl.DataFrame(keys | quantiles)})
    result = reportgen.evaluate({"task": "forecast", "runs": runs})
    density = scipy.stats.norm.pdf(scipy.special.ndtri([0.1, 0.5, 0.9]))  # a normal quantile's expected pinball loss
    truths = {"mae": np.sqrt(2 / np.pi), "wis": 2 * density.mean(), "coverage@80": 0.8}
    outcomes = []
    for metric, value in truths.items():
        row = result.lookup.row("a", metric, None, None)
        outcomes += [row.low <= value <= row.high, result.lookup.comparison("b", metric).verdict != "unclear"]
    return [*outcomes, any(finding.code == "few-origins" for finding in result.findings)]


def coverage(name, trials):
    random = np.random.default_rng(list(WORLDS).index(name))
    *shares, warned = 100 * np.mean([trial(WORLDS[name], random) for _ in range(trials)], axis=0)
    cells = [f"{held:.1f} / {fooled:.1f}" for held, fooled in np.reshape(shares, (-1, 2))]
    return [name, *cells, "Yes" if warned == 100 else "No"]


if __name__ == "__main__":
    if sys.argv[1:2] == ["coverage"]:
        trials = [int(next(iter(sys.argv[2:]), 1000))] * len(WORLDS)
        with ProcessPoolExecutor(2, get_context("spawn")) as pool:
            print_table(["Backtest", "mae", "wis", "coverage@80", "Warns"], pool.map(coverage, WORLDS, trials))
    else:
        shapes = [(layout, ending) for layout in ("a column", "a row") for ending in ("parquet", "csv")]
        print_table(["Three runs of 30,000 series", "reportgen"], [speed(*shape) for shape in shapes])
