"""The methods that can make an interval or a p-value, as the Result names them."""

from enum import IntEnum, auto

import polars as pl

from reportgen.common.arrays import Array


class Method(IntEnum):
    NONE = 0
    WILSON = auto()
    JACKKNIFE = auto()
    JACKKNIFE_LOG = auto()
    JACKKNIFE_WILSON = auto()
    DELONG = auto()
    MCNEMAR = auto()
    SIGN_FLIP = auto()
    SQUARE_AND_ADD = auto()
    REPEATS = auto()
    FOLDS = auto()
    POOLED_FOLDS = auto()
    OVER_SETS = auto()
    OVER_PERIODS = auto()


def method_names(codes: Array) -> pl.Series:
    names = [method.name.lower().replace("_", "-") if method else None for method in Method]
    return pl.Series(names, dtype=pl.Categorical).gather(codes)
