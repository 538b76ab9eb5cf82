"""Made-up traffic for the tests of `time`. It starts on Sunday, 1 February 2026, and is built on 1 March."""

from datetime import date, datetime, timedelta

import numpy as np
import polars as pl

import reportgen
from tests.support import config_of

FIRST_DAY = datetime(2026, 2, 1)
TONIGHT = date(2026, 3, 1)
DAYS = 28
ROWS = 200


def day(number):
    """The name of a day, counted from 0."""
    return f"{FIRST_DAY + timedelta(days=number):%Y-%m-%d}"


def cases(days=DAYS, rows=ROWS, seed=0):
    """A frame with `id`, `day`, `at`, `truth` and `region`."""
    rng = np.random.default_rng(seed)
    place = np.arange(days * rows)
    return pl.DataFrame(
        {
            "id": place,
            "day": place // rows,
            "at": np.datetime64(FIRST_DAY, "ms") + place * (86_400_000 // rows),
            "truth": (rng.random(len(place)) < 0.4).astype(int),
            "region": rng.choice(["north", "south", "east"], len(place)),
        }
    )


def answered(frame, accuracy, seed=1):
    """Add a `prediction` that is right with that chance: a number, one for each day, or an expression."""
    if isinstance(accuracy, list | np.ndarray):
        accuracy = pl.Series(np.array(accuracy)[frame["day"]])
    chance = frame.with_columns(chance=accuracy)["chance"].to_numpy()
    is_right = np.random.default_rng(seed).random(len(frame)) < chance
    return frame.with_columns(prediction=np.where(is_right, frame["truth"], 1 - frame["truth"]))


def scored(frame, skill, seed=1):
    noise = np.random.default_rng(seed).normal(size=len(frame))
    return frame.with_columns(score=(1 / (1 + np.exp(-skill * (frame["truth"].to_numpy() - 0.5) - noise))).round(2))


def accuracy_of(frame):
    return (frame["truth"] == frame["prediction"]).mean()


def days_of(frame, first, last=DAYS - 1):
    return frame.filter(pl.col("day").is_between(first, last))


def unlabelled(frame, where):
    return frame.with_columns(truth=pl.when(~where).then("truth"))


def timed(*frames, time=None, as_of=TONIGHT, **keys):
    """Evaluate runs called a, b, c and so on, by accuracy unless the keys say otherwise."""
    if "task" not in keys:
        keys.setdefault("primary_metric", "accuracy")
    return reportgen.evaluate(config_of(*frames, time={"column": "at"} | (time or {}), **keys), as_of=as_of)


def earlier_gate(**keys):
    return {"metric": "accuracy", "max_drop": 0.02, "against": "earlier", "only_if_clear": True} | keys


def said(result):
    verdict = result.verdicts[0]
    return " ".join([f"{verdict.headline}.", *verdict.sentences, *verdict.caveats])


def states(result):
    return [gate.state for gate in result.gates]


def by_period(result, run="a", metric="accuracy", positive=None):
    return {row.period: row for row in result.periods if (row.run, row.metric, row.positive) == (run, metric, positive)}
