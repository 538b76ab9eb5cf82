"""Seeded reports of each kind that goes beyond one snapshot of plain runs. Ties and reversals are meant to be common."""

from datetime import date, timedelta

import numpy as np
import polars as pl
from scipy.special import expit

import reportgen
from tests import traffic
from tests.support import config_of

ROWS = 600


def _cases(rng, rows=ROWS):
    return pl.DataFrame(
        {
            "id": np.arange(rows),
            "truth": (rng.random(rows) < 0.35).astype(int),
            "region": rng.choice(["north", "south", "east"], rows, p=[0.6, 0.3, 0.1]),
        }
    )


def _answered(rng, cases, skill):
    """`skill` is a number, or one for each row."""
    evidence = skill * (cases["truth"].to_numpy() - 0.5) + rng.normal(size=len(cases))
    return cases.with_columns(prediction=(evidence > 0).astype(int))


def _skills(rng, count):
    return rng.choice([1.5, 1.6, 2.5, 3.5], count)


def history(rng, folder):
    cases = _cases(rng)
    gates = [{"metric": "f1", "max_drop": 0.03, "against": "previous"}, {"metric": "recall", "min": 0.75}]
    keys = {"history": folder, "gates": gates[: rng.integers(3)], "positive": 1}
    frames = [_answered(rng, cases, skill) for skill in _skills(rng, 2)]
    for day in range(1, 5):
        frames = [frame if rng.random() < 0.5 else _answered(rng, cases, *_skills(rng, 1)) for frame in frames]
        built = reportgen.build(config_of(*frames, **keys), folder / "out", as_of=date(2026, 3, day), accept=day == 1)
    return built.result


def fairness(rng, folder):
    cases = _cases(rng, 1500)
    handicap = np.where(cases["region"] == "south", rng.choice([0.3, 1]), 1)
    frames = [_answered(rng, cases, skill * handicap) for skill in _skills(rng, 2)]
    return reportgen.evaluate(config_of(*frames, fairness={"by": "region"}))


def seeds(rng, folder):
    cases = _cases(rng)
    recipes = [[_answered(rng, cases, skill) for _ in range(rng.integers(3, 5))] for skill in _skills(rng, 2)]
    return reportgen.evaluate(
        {"runs": [{"name": name, "repeats": own} for name, own in zip("ab", recipes, strict=True)]}
    )


def folds(rng, folder):
    cases = _cases(rng).with_columns(fold=rng.choice(4, ROWS, p=[0.55, 0.15, 0.15, 0.15]))
    frames = [_answered(rng, cases, skill * rng.uniform(0.6, 1.4, 4)[cases["fold"]]) for skill in _skills(rng, 2)]
    return reportgen.evaluate(config_of(*frames, primary_metric=rng.choice(["recall", "f1"])))


def _trials(rng, count):
    """Depth matters, and the seed of the data does not."""
    for number in range(count):
        depth = int(rng.choice([1, 2, 4, 8]))
        skill = 1 + np.log2(depth) * rng.choice([0.5, 0.6])
        yield (
            skill,
            {
                "name": f"t{number}",
                "params": {"depth": depth, "rate": float(rng.choice([0.1, 0.2, 0.3]))},
                "logged": {"latency_ms": depth * int(rng.integers(8, 12)), "loss": [1, 0.8, round(1 / (1 + skill), 2)]},
                "date": date(2026, 1, 1) + timedelta(days=3 * number),
            },
        )


def sweep(rng, folder):
    cases = _cases(rng)
    runs = [run | {"predictions": _answered(rng, cases, skill)} for skill, run in _trials(rng, 14)]
    prefer = {"prefer": {"lowest": "logged.latency_ms", "within": 0.08}} if rng.random() < 0.6 else {}
    return reportgen.evaluate({"runs": runs, "positive": 1} | prefer)


def numbers_alone(rng, folder):
    rows = [
        {"name": run["name"], "date": run["date"], "accuracy": round(expit(skill), 2)} | run["params"]
        for skill, run in _trials(rng, 12)
    ]
    pl.DataFrame(rows).write_csv(folder / "runs.csv")
    table = {"path": folder / "runs.csv", "params": ["depth", "rate"], "logged": ["accuracy"]}
    return reportgen.evaluate({"runs": [{"table": table}], "primary_metric": "logged.accuracy"})


def several_sets(rng, folder):
    names = ["home", "abroad", "night"]
    for name in names:
        cases = _cases(rng)
        for run, skill in zip("abc", _skills(rng, 3), strict=True):
            _answered(rng, cases, skill).write_csv(folder / f"{run}-{name}.csv")
    runs = [{"name": run, "predictions": f"{folder}/{run}-${{test_set}}.csv"} for run in "abc"[: rng.integers(2, 4)]]
    return reportgen.evaluate({"runs": runs, "test_sets": names})


def production(rng, folder):
    cases = traffic.cases(days=28, seed=rng.integers(1000))
    falling = np.where(np.arange(28) < 21, 0.9, rng.choice([0.9, 0.6]))
    frames = [traffic.answered(cases, falling), traffic.answered(cases, rng.choice([0.8, 0.9]), seed=2)]
    return traffic.timed(*frames, positive=1)


def forecasts(rng, folder):
    series, steps = np.divmod(np.arange(12 * 60), 60)
    sales = pl.DataFrame({"unique_id": series, "ds": steps, "y": 20 + series + rng.normal(0, 3, len(steps))})
    ahead = sales.filter(pl.col("ds") >= 12).with_columns(cutoff=pl.col("ds") // 4 * 4 - 1)
    frames = []
    for skill in _skills(rng, 2):
        middle = ahead["y"] + rng.normal(0, 6 / skill, len(ahead))
        frames.append(ahead.drop("y").with_columns(yhat=middle, q10=middle - 4, q90=middle + 4))
    return reportgen.evaluate(config_of(*frames, task="forecast", truth=sales, examples=1))


def texts(rng, folder):
    words = rng.choice(["turn", "the", "oven", "off", "light", "on", "now"], (200, 6))
    frames = []
    for skill in _skills(rng, 2):
        heard = np.where(rng.random(words.shape) < 0.3 / skill, "um", words)
        frames.append({"reference": list(map(" ".join, words)), "hypothesis": list(map(" ".join, heard))})
    return reportgen.evaluate(config_of(*frames, task="text"))


def entities(rng, folder):
    kinds = ["O", "O", "B-PER", "B-LOC"]
    tags = rng.choice(kinds, (200, 5))
    frames = []
    for skill in _skills(rng, 2):
        tagged = np.where(rng.random(tags.shape) < 0.4 / skill, rng.choice(kinds, tags.shape), tags)
        frames.append({"labels": tags.tolist(), "predictions": tagged.tolist()})
    return reportgen.evaluate(config_of(*frames, task="spans"))


SITUATIONS = [
    history,
    fairness,
    seeds,
    folds,
    sweep,
    numbers_alone,
    several_sets,
    production,
    forecasts,
    texts,
    entities,
]
