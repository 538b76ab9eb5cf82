"""The shape of a run's errors, on grids of a fixed size, so that the page does not grow with the rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import polars as pl

from reportgen.arrays import Array, chunks, take
from reportgen.result.analyses import Residuals
from reportgen.tally import Sums, Units, add
from reportgen.tasks.regression.metrics import truth_and_error

TRUTH_SHARES = (0.002, *(tenth / 10 for tenth in range(1, 10)), 0.998)
ERROR_SHARES = (0.5, 0.75, 0.9, 0.95, 0.99, 1.0)


@dataclass(frozen=True)
class ResidualGrid:
    edges: Array
    error_edges: Array
    tenths: Array

    @classmethod
    def of(cls, truth: Array, errors: Array, rows: int) -> "ResidualGrid":
        """Given the quantiles of the truth at TRUTH_SHARES, and of the absolute error at ERROR_SHARES."""
        margin = (truth[-1] - truth[0]) / 10 or max(abs(truth[0]), 1.0) / 10
        reach, bins = 1.1 * errors[-2] or errors[-1] or 1.0, 41 if rows >= 2000 else 21 if rows >= 500 else 13
        edges = np.linspace(truth[0] - margin, truth[-1] + margin, bins + 1)
        return cls(edges, np.linspace(-reach, reach, bins + 1), np.unique(truth[1:-1]))

    def sums(self, rows: pl.DataFrame, units: Units) -> Sums:
        bins, bands = len(self.edges) - 1, len(self.tenths) + 1

        def of_chunk(chunk: slice) -> Sums:
            (truth, error), weight = truth_and_error(rows[chunk]), take(units.weight, chunk)
            band, ones = np.searchsorted(self.tenths, truth), np.ones(len(truth)) if weight is None else weight
            cell = _bin(rows["prediction"][chunk].to_numpy(), self.edges) * bins + _bin(truth, self.edges)
            by_band = {"weight": np.ones(1), "truth": truth, "error": error, "absolute": np.abs(error)}
            return {
                "density": np.bincount(cell, ones, bins * bins).reshape(bins, bins),
                "errors": np.bincount(_bin(error, self.error_edges), ones, bins),
            } | {name: np.bincount(band, values * ones, bands) for name, values in by_band.items()}

        return reduce(add, map(of_chunk, chunks(len(units))))

    def analysis(self, run: str, sums: Sums, errors: Sequence[float]) -> Residuals:
        held = sums["weight"] > 0
        truth, mae, bias = (
            (sums[name][held] / sums["weight"][held]).tolist() for name in ("truth", "absolute", "error")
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


def _bin(values: Array, edges: Array) -> Array:
    """What lies outside falls into the end bins."""
    place = (values.clip(edges[0], edges[-1]) - edges[0]) / ((edges[-1] - edges[0]) or 1.0) * (len(edges) - 1)
    return np.asarray(place.astype(np.intp).clip(0, len(edges) - 2))
