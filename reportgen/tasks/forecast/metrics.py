"""The metrics that forecasts add to those of any predicted number, and the sums that they are functions of."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from reportgen.extend import FROM_ZERO, Array, Metric, Sums, Units, listed, mean_of, number_metrics, ratio
from reportgen.tasks.forecast.columns import QUANTILE_ROLE
from reportgen.tasks.forecast.quantile_names import rounded

_PINBALL = "pinball "
_INSIDE = "inside "
_WIDTH = "width "

MASE = Metric(
    "mase",
    "MASE",
    "The error as a multiple of what repeating the last season would have missed by, in that series’ own past: "
    "0.5 is half as much.",
    lambda sums: ratio(sums["scaled"], sums["with_scale"]),
    undefined="no series has a past that varies; give it under `truth`",
    better="lower",
    needs="scaled",
    bounds=FROM_ZERO,
    settings=("season",),
)
OF_POINTS = [replace(metric, needs="absolute") for metric in number_metrics.METRICS]


def levels_of(rows: pl.DataFrame) -> list[float]:
    return [float(name.removeprefix(QUANTILE_ROLE)) for name in rows.columns if name.startswith(QUANTILE_ROLE)]


def levels_in(sums: Iterable[str]) -> list[float]:
    """List the levels for which there are sums."""
    return sorted(float(name.removeprefix(_PINBALL)) for name in sums if name.startswith(_PINBALL))


def bands_of(levels: Collection[float]) -> list[float]:
    """List the shares of the truth that pairs of quantiles promise to hold between them, the narrowest first."""
    return sorted(rounded(1 - 2 * level) for level in levels if level < 0.5 and rounded(1 - level) in levels)


def loss_sums(rows: pl.DataFrame, units: Units) -> Sums:
    """Sum what MAE, MASE and the quantiles' losses need."""
    truth = rows["truth"].to_numpy()
    error_size = np.abs(rows["prediction"].to_numpy() - truth)
    scale = rows["scale"].to_numpy()
    has_scale = scale > 0
    sums = {
        "absolute": units.sum(error_size),
        "scaled": units.sum(np.where(has_scale, ratio(error_size, scale), 0)),
        "with_scale": units.sum(has_scale.astype(np.float64)),
    }
    for level in levels_of(rows):
        shortfall = truth - _quantile(rows, level)
        sums[f"{_PINBALL}{level:g}"] = units.sum(np.maximum(level * shortfall, (level - 1) * shortfall))
    return sums


def row_sums(centres: Array, needed: Collection[str], rows: pl.DataFrame, units: Units) -> Sums:
    sums = number_metrics.row_sums(centres, needed, rows, units) | loss_sums(rows, units)
    truth = rows["truth"].to_numpy()
    for band in bands_of(levels_of(rows)):
        low, high = (_quantile(rows, rounded(0.5 + side * band / 2)) for side in (-1, 1))
        sums[f"{_INSIDE}{band:g}"] = units.sum(((low <= truth) & (truth <= high)).astype(np.float64))
        sums[f"{_WIDTH}{band:g}"] = units.sum(high - low)
    return sums


def width(band: float, sums: Sums) -> Array:
    return mean_of(f"{_WIDTH}{band:g}")(sums)


def wis(levels: Sequence[float]) -> Metric:
    """Make the weighted interval score over those levels (Bracher, Ray, Gneiting and Reich 2021)."""
    names = [f"{_PINBALL}{level:g}" for level in levels]
    which = f"the quantiles {listed((f'{level:g}' for level in levels), most=len(levels))}" if levels else ""
    return Metric(
        "wis",
        "Weighted interval score",
        "The error of a whole forecast, in the truth’s units. It grows with a wide range, and with a truth outside it."
        + (f" It rests on {which}." if which else ""),
        lambda sums: ratio(
            2 * sum(sums.get(name, np.nan * sums["total"]) for name in names), len(names) * sums["total"]
        ),
        undefined=f"it lacks some of {which}" if levels else "the runs have no two quantiles in common",
        better="lower",
        needs=names[0] if names else "any quantile",
        bounds=FROM_ZERO,
        variant=which,
    )


def coverage(band: float, name: str | None = None) -> Metric:
    share = f"{rounded(100 * band):g}"
    return Metric(
        name or f"coverage@{share}",
        f"Coverage of the {share}% band",
        f"How often the truth lies in the range that should hold it {share} times in 100.",
        mean_of(f"{_INSIDE}{band:g}"),
        undefined=f"it has no {share}% band",
        better="target",
        target=band,
        needs=f"{_INSIDE}{band:g}",
    )


def requested(name: str) -> Metric | None:
    if (found := re.fullmatch(r"coverage@([1-9]\d?(\.\d+)?)", name)) is not None:
        return coverage(rounded(float(found[1]) / 100), name)
    metric = number_metrics.requested(name)
    if metric is None or not name.startswith("pinball@"):
        return metric
    level = rounded(float(name.partition("@")[2]))
    own_sum = f"{_PINBALL}{level:g}"
    return replace(metric, formula=mean_of(own_sum), needs=own_sum, undefined=f"it has no quantile {level:g}")


def _quantile(rows: pl.DataFrame, level: float) -> Array:
    return rows[f"{QUANTILE_ROLE}{level:g}"].to_numpy()
