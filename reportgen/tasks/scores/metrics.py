"""The mean mark and pass@K. Each example counts once, however often it was tried."""

import re
from typing import Literal

import numpy as np
from scipy.special import gammaln

from reportgen.common.arrays import Array, ratio
from reportgen.metrics import UNBOUNDED, Metric, mean_of


def mean_mark(better: Literal["higher", "lower"]) -> Metric:
    meaning = (
        "The average score, with each example counting once. Where a score is 1 or 0, it is the share that gets 1."
    )
    return Metric("mean", "Mean score", meaning, mean_of("mean"), "there are no examples", better, bounds=UNBOUNDED)


def tries_in(name: str) -> int | None:
    """Give the K of pass@K, or None for any other name."""
    match = re.fullmatch(r"pass@([1-9]\d{0,5})", name)
    return int(match[1]) if match else None


def pass_at(k: int) -> Metric:
    name = f"pass@{k}"
    within = "in one attempt" if k == 1 else f"at least once in {k:,} attempts"
    return Metric(
        name,
        name.capitalize(),
        f"The share of examples that the run would get a full score for {within}.",
        lambda s: ratio(s[name], s[f"{name} examples"]),
        f"no example has {k:,} scored attempts",
        needs=name,
        cases=lambda s: s[f"{name} examples"],
    )


def chance_of_a_pass(tries: Array, passes: Array, k: int) -> Array:
    """Give the chance that k of an example's tries, drawn without replacement, hold a pass (Chen and others, 2021)."""
    fails = tries - passes
    log_chance_of_none = (
        gammaln(fails + 1)
        - gammaln(np.maximum(fails - k, 0) + 1)
        - gammaln(tries + 1)
        + gammaln(np.maximum(tries - k, 0) + 1)
    )
    return np.where(fails < k, 1.0, -np.expm1(log_chance_of_none) * (passes > 0))
