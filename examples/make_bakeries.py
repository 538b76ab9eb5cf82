"""Make up the daily sales of forty bakeries, and backtest two simple models on them, in statsforecast's layout.

The weekday model has the smaller errors, but its bands are too narrow: they leave out that a shop's level drifts.
"""

from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl

FOLDER = Path(__file__).parent / "bakeries"
RANDOM = np.random.default_rng(11)
SHOPS = 40
DAYS = 112
WEEKS_TESTED = 10
DATES = [date(2026, 1, 5) + timedelta(day) for day in range(DAYS)]
WEEK = np.array([0.8, 0.85, 0.9, 0.95, 1.15, 1.45, 0.9])
Z_80 = 1.2816


def make_sales():
    size = RANDOM.lognormal(4.8, 0.5, (SHOPS, 1))
    drift = RANDOM.normal(0, 0.025, (SHOPS, DAYS)).cumsum(axis=1)
    weather = RANDOM.normal(0, 0.03, DAYS)
    noise = RANDOM.normal(0, 1, (SHOPS, DAYS)) * RANDOM.uniform(0.05, 0.14, (SHOPS, 1))
    return np.round(size * np.resize(WEEK, DAYS) * np.exp(drift + weather + noise))


def forecast_week(past):
    """Give each model's forecasts for the next seven days, and their standard deviations."""
    weeks = past[-42:].reshape(6, 7)
    pattern = (weeks / weeks.mean(axis=1, keepdims=True)).mean(axis=0)
    level = (past[-7:] / pattern).mean()
    within_weeks = (weeks / pattern / weeks.mean(axis=1, keepdims=True)).std()
    weekly_mean = weeks[-4:].mean(axis=0)
    return {
        "four_week_mean": (weekly_mean, 1.25 * weekly_mean * (weeks[-4:] / weekly_mean).std(ddof=7)),
        "weekday_model": (level * pattern, level * pattern * within_weeks),
    }


def main():
    FOLDER.mkdir(exist_ok=True)
    sales = make_sales()
    names = [f"shop {number:02}" for number in range(1, SHOPS + 1)]
    actual = {"unique_id": np.repeat(names, DAYS), "ds": DATES * SHOPS, "y": sales.ravel().astype(int)}
    pl.DataFrame(actual).write_csv(FOLDER / "sales.csv")
    windows = []
    for name, sold in zip(names, sales, strict=True):
        for start in range(DAYS - 7 * WEEKS_TESTED, DAYS, 7):
            columns = {"unique_id": name, "ds": DATES[start : start + 7], "cutoff": DATES[start - 1]}
            for model, (point, deviation) in forecast_week(sold[:start]).items():
                columns[model] = point
                columns[f"{model}-lo-80"] = point - Z_80 * deviation
                columns[f"{model}-hi-80"] = point + Z_80 * deviation
            windows.append(pl.DataFrame(columns))
    pl.concat(windows).write_csv(FOLDER / "backtest.csv", float_precision=1)


if __name__ == "__main__":
    main()
