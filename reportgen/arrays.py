"""The array type, and the arithmetic helpers that every layer needs."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


def ratio(top: ArrayLike, bottom: ArrayLike) -> Array:
    """top / bottom, and NaN, which stands for undefined, where the bottom is 0."""
    with np.errstate(all="ignore"):
        quotient, undefined = np.asarray(np.divide(top, bottom)), np.equal(bottom, 0)
    return np.where(undefined, np.nan, quotient) if undefined.any() else quotient


def known(values: Array) -> list[Any]:
    """A flat array as a list, with None wherever it is not finite."""
    listed: list[Any] = values.tolist()
    return listed if np.isfinite(values).all() else [value if math.isfinite(value) else None for value in listed]


def take(values: Array | None, rows: Array | slice) -> Array | None:
    return None if values is None else values[rows]
