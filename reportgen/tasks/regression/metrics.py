"""Every regression metric, as a function of sums."""

import math
from functools import partial

import numpy as np

from reportgen.arrays import Array, ratio
from reportgen.tally.metric import FROM_ZERO, UNBOUNDED, described, mean_of
from reportgen.tally.sums import Sums


def spread(s: Sums, name: str) -> Array:
    """The sum of squares about the mean. The sums are taken about a value near it, so nothing cancels."""
    squares = s[f"{name}_squared"] - ratio(s[name] ** 2, s["total"])
    return np.where(squares > 1e-12 * s[f"{name}_squared"], squares, 0.0)


def r2(s: Sums) -> Array:
    return 1 - ratio(s["squared"], spread(s, "centred_truth"))


def explained_variance(s: Sums) -> Array:
    return 1 - ratio(spread(s, "centred_error"), spread(s, "centred_truth"))


def mape(s: Sums) -> Array:
    return np.where(s["zeros"] > 0, np.nan, ratio(s["relative"], s["total"]))


_WORDS = {
    "mae": ("Mean absolute error", "How far a prediction is from the truth, on average."),
    "rmse": ("RMSE", "The typical size of an error, with large errors counting for more."),
    "mse": ("Mean squared error", "The average of the squared errors."),
    "r2": ("R²", "The share of the truth's variation that the run explains: 1 is perfect, and 0 is guessing the mean."),
    "explained_variance": ("Explained variance", "Like R², but forgiving an offset that is the same for every row."),
    "mape": ("MAPE", "The average error as a share of the truth: 0.1 means 10% off."),
    "bias": ("Bias", "The average of prediction minus truth: above 0, the run guesses too high."),
}
_loss = partial(described, _WORDS, better="lower", bounds=FROM_ZERO)
_skill = partial(described, _WORDS, undefined="the truth never varies", bounds=(-math.inf, 1.0))

METRICS = [
    _loss("mae", mean_of("absolute")),
    _loss("rmse", lambda s: np.sqrt(mean_of("squared")(s))),
    _loss("mse", mean_of("squared")),
    _skill("r2", r2),
    _skill("explained_variance", explained_variance),
    _loss("mape", mape, "some truth is 0"),
    described(_WORDS, "bias", mean_of("error"), better="zero", bounds=UNBOUNDED),
]
