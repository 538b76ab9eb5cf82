"""The paired error of every two runs, from products of their influences: a few matrix products, and no pass a pair."""

from collections.abc import Iterator

import numpy as np

from reportgen.common.arrays import Array, chunks
from reportgen.statistics import jackknife
from reportgen.statistics.intervals import Estimate
from reportgen.statistics.jackknife import StandardError

_RUNS_AT_A_TIME = 64
_LEAST_LEFT = 1e-4
"""Where a smaller share of a sum is left once the products have cancelled, too few of its digits are."""
_UNDERFLOW = 1e-200


def errors_against_later_runs(runs: Estimate) -> Iterator[StandardError]:
    """Yield, for each run but the last, the error of its difference from each run after it. A run is a part of `runs`."""
    # What the runs have in common cancels in every difference, so it is taken out before it can cost digits.
    common = np.median(np.nan_to_num(runs.influence), axis=0)
    pulls = np.ascontiguousarray((runs.influence - common).transpose(2, 0, 1))
    size = np.fmax.reduce(np.abs(pulls), axis=(1, 2), initial=_UNDERFLOW)
    pulls /= size[:, None, None]
    powers = _Powers(pulls)
    for block in chunks(len(runs.value) - 1, _RUNS_AT_A_TIME):
        second, fourth, is_rough = powers.of_differences(block)
        for row, run in enumerate(range(block.start, block.stop)):
            later = slice(row + 1, None)
            spread = jackknife.from_moments(
                size, second[row, later], fourth[row, later], runs.occupied[run : run + 1, 0]
            )
            if len(alike := np.flatnonzero(is_rough[row, later].any(axis=1))):
                ours = runs.only(slice(run, run + 1))
                exact = jackknife.error_of_difference(ours.influence, runs.influence[run + 1 + alike], ours)
                spread.error[alike] = exact.error
                spread.df[alike] = exact.df
            yield spread


class _Powers:
    """The pulls, shaped (class, run, bucket), and their powers."""

    def __init__(self, pulls: Array) -> None:
        self.pulls = pulls
        self.squares = pulls * pulls
        self.cubes = self.squares * pulls
        self.sums_of_squares = self.squares.sum(axis=2)
        self.sums_of_fourths = (self.squares * self.squares).sum(axis=2)

    def of_differences(self, block: slice) -> tuple[Array, Array, Array]:
        """Expand the sums of (a - b)² and (a - b)⁴, for each run a of the block and each run b from its first on.

        The third array flags the pairs that are too alike for that. All are shaped (a, b, class).
        """
        onward = slice(block.start, None)

        def products(of_a: Array, of_b: Array) -> Array:
            return np.asarray(of_a[:, block] @ of_b[:, onward].swapaxes(1, 2))

        def added(sums: Array) -> Array:
            return np.asarray(sums[:, block, None] + sums[:, None, onward])

        squares = added(self.sums_of_squares)
        fourths = added(self.sums_of_fourths)
        second = squares - 2 * products(self.pulls, self.pulls)
        odd_terms = products(self.cubes, self.pulls) + products(self.pulls, self.cubes)
        fourth = fourths - 4 * odd_terms + 6 * products(self.squares, self.squares)
        is_rough = (second <= _LEAST_LEFT * squares) | (fourth <= _LEAST_LEFT * fourths + _UNDERFLOW)
        return np.abs(second).transpose(1, 2, 0), fourth.transpose(1, 2, 0), is_rough.transpose(1, 2, 0)
