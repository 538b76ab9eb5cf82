"""The shape of a run's errors, on grids of a fixed size, so that the page does not grow with the rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import polars as pl

from reportgen.common.arrays import Array, chunks, take
from reportgen.metrics.of_numbers import truth_and_error
from reportgen.result.analyses import MOST_REPEATS, Residuals
from reportgen.tally import Sums, Units, add

TRUTH_SHARES = (0.002, *(tenth / 10 for tenth in range(1, 10)), 0.998)
ERROR_SHARES = (0.5, 0.75, 0.9, 0.95, 0.99, 1.0)
_BINS_BY_ROWS = ((2000, 41), (500, 21), (0, 13))


@dataclass(frozen=True)
class ResidualGrid:
    """The bins of one run's charts."""

    edges: Array
    """The edges of the bins of both the truth and the prediction."""
    error_edges: Array
    tenths: Array
    """The truths that part the rows into ten bands."""

    @classmethod
    def of(cls, truth: Array, errors: Array, rows: int) -> "ResidualGrid":
        """Lay it out from the quantiles of the truth at TRUTH_SHARES, and of the absolute error at ERROR_SHARES."""
        margin = (truth[-1] - truth[0]) / 10 or max(abs(truth[0]), 1.0) / 10
        reach = 1.1 * errors[-2] or errors[-1] or 1.0
        bins = next(bins for fewest_rows, bins in _BINS_BY_ROWS if rows >= fewest_rows)
        edges = np.linspace(truth[0] - margin, truth[-1] + margin, bins + 1)
        return cls(edges, np.linspace(-reach, reach, bins + 1), np.unique(truth[1:-1]))

    def sums(self, rows: pl.DataFrame, units: Units) -> Sums:
        return reduce(add, (self._sum_chunk(rows[chunk], take(units.weight, chunk)) for chunk in chunks(len(units))))

    def _sum_chunk(self, rows: pl.DataFrame, weight: Array | None) -> Sums:
        bins = len(self.edges) - 1
        bands = len(self.tenths) + 1
        truth, error = truth_and_error(rows)
        if weight is None:
            weight = np.ones(len(truth))
        band = np.searchsorted(self.tenths, truth)
        cell = _bin(rows["prediction"].to_numpy(), self.edges) * bins + _bin(truth, self.edges)
        return {
            "density": np.bincount(cell, weight, bins * bins).reshape(bins, bins),
            "errors": np.bincount(_bin(error, self.error_edges), weight, bins),
            "weight": np.bincount(band, weight, bands),
            "truth": np.bincount(band, truth * weight, bands),
            "error": np.bincount(band, error * weight, bands),
            "absolute": np.bincount(band, np.abs(error) * weight, bands),
        }

    def analysis(self, run: str, sums: Sums, errors: Sequence[float]) -> Residuals:
        has_rows = sums["weight"] > 0
        truth, mae, bias = (
            (sums[name][has_rows] / sums["weight"][has_rows]).tolist() for name in ("truth", "absolute", "error")
        )
        return Residuals(
            run=run,
            edges=self.edges.tolist(),
            density=[[float(f"{count:.4g}") for count in row] for row in sums["density"]],
            error_edges=self.error_edges.tolist(),
            error_counts=sums["errors"].tolist(),
            band_truth=truth,
            band_mae=mae,
            band_bias=bias,
            quantiles={f"{100 * share:.0f}": error for share, error in zip(ERROR_SHARES, errors, strict=True)},
        )


def mean_residuals(repeats: Sequence[Residuals]) -> Residuals:
    """Average the repeats. Each has its own bins of errors, whose counts are spread evenly over the common ones."""
    first = repeats[0]
    edges = np.mean([repeat.error_edges for repeat in repeats], axis=0)

    def rebinned(repeat: Residuals) -> Array:
        below = np.interp(edges[1:-1], repeat.error_edges, np.cumsum([0, *repeat.error_counts]))
        return np.diff([0, *below, sum(repeat.error_counts)])

    bands = [
        {
            name: np.interp(first.band_truth, repeat.band_truth, getattr(repeat, name)).tolist()
            for name in ("band_mae", "band_bias")
        }
        for repeat in repeats
    ]
    means = {name: np.mean([band[name] for band in bands], axis=0).tolist() for name in bands[0]}
    return first.model_copy(
        update={
            "density": np.mean([repeat.density for repeat in repeats], axis=0).round(3).tolist(),
            "error_edges": edges.tolist(),
            "error_counts": np.mean(list(map(rebinned, repeats)), axis=0).tolist(),
            "quantiles": {
                share: float(np.mean([repeat.quantiles[share] for repeat in repeats])) for share in first.quantiles
            },
            "repeats": bands[:MOST_REPEATS],
            **means,
        }
    )


def _bin(values: Array, edges: Array) -> Array:
    """Give each value's bin. What lies outside falls into the end bins."""
    place = (values.clip(edges[0], edges[-1]) - edges[0]) / ((edges[-1] - edges[0]) or 1.0) * (len(edges) - 1)
    return np.asarray(place.astype(np.intp).clip(0, len(edges) - 2))
