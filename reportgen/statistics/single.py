"""Questions about one number, asked of the tally of its part alone: those of gates and of findings."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from reportgen.common.arrays import Array
from reportgen.metrics import Metric
from reportgen.result import TestSet
from reportgen.statistics import jackknife
from reportgen.statistics.contrast import ALPHA, least_p
from reportgen.statistics.intervals import Estimate
from reportgen.statistics.repeats import RepeatedEstimate
from reportgen.statistics.scope import Scope
from reportgen.tally import ON_A_GRID, RunTally

_SIZES = ("rows", "total", "squares", "groups", ON_A_GRID)
_FEW_DF = 30
_OUTLYING = 20  # times the median bucket's pull
_ONE_LEFT_OUT_IN = 8  # buckets, at most


class Outlier(NamedTuple):
    rows: int
    """In the bucket that pulls hardest."""
    value_without: float


@dataclass(frozen=True)
class Single:
    """One metric of one run, on one part of the test set, for one positive class."""

    test_set: TestSet
    metric: Metric
    positive: str | None
    tally: RunTally
    """With the part as its whole."""
    matched: bool = False

    def clearly_worse_than(self, other: RunTally, alpha: float) -> bool | None:
        """Run the paired test. There is no answer if the other tally's rows were not dealt into the same buckets."""
        for name in _SIZES:
            if not np.array_equal(self.tally.whole.sums.get(name, ()), other.whole.sums.get(name, ())):
                return None
        try:
            scope = self._scope(self.tally, other)
            found = scope.contrast(self.metric, self._estimate(self.tally), self._estimate(other), (0, 1))
        except (KeyError, ValueError, IndexError):  # it lacks a sum, or has other classes
            return None
        return None if np.isnan(found.robust_p) else bool(found.gain < 0 and found.robust_p < alpha)

    def clearly_past(self, limit: float, side: int) -> bool:
        """Say whether the whole interval lies above the limit (`side` 1) or below it (-1).

        A wild row widens the interval more than it moves it, so the buckets that pull hardest that way may be left out.
        """
        pulls = side * np.nan_to_num(self._whole.influence.ravel())
        order = np.argsort(-pulls)
        most = 0 if self.metric.is_total else int(self._whole.occupied.item()) // _ONE_LEFT_OUT_IN
        for count in [0, *(2**power for power in range(most.bit_length()))]:
            found = self._estimate(self._without(order[:count]))
            if side * ((found.low if side > 0 else found.high).item() - limit) > 0:
                return True
        return False

    @property
    def has_too_few_units(self) -> bool:
        """Whether no test could reject anything."""
        return bool(least_p(self._whole.occupied).item() >= ALPHA)

    def outlier(self) -> Outlier | None:
        """Find the bucket that pulls hardest, if a few carry the variance and it dwarfs the usual one."""
        found = self._whole
        rows = self.tally.whole.sums["rows"].ravel()
        pulls = np.abs(found.influence.ravel())
        df = jackknife.standard_error(found.influence, found).df
        if np.isnan(pulls).any() or df >= _FEW_DF or pulls.max() <= _OUTLYING * np.median(pulls[rows > 0]):
            return None
        at = int(pulls.argmax())
        return Outlier(int(rows[at]), found.value.item() - found.influence.item(at))

    def needed_sums(self) -> set[str]:
        """Name the sums without which the metric or its interval cannot be worked out."""
        whole = self.tally.whole
        full = self._estimate(RunTally(whole))

        def needs(name: str) -> bool:
            others = {other: sums for other, sums in whole.sums.items() if other != name}
            try:
                without = self._estimate(RunTally(replace(whole, sums=others)))
            except KeyError:
                return True
            return not np.array_equal(without.influence, full.influence, equal_nan=True)

        return {name for name in whole.sums if name in (*_SIZES, self.metric.needs) or needs(name)}

    def error_of_one_training(self) -> float:
        """Return the standard error that the rows alone give one training."""
        found = self._whole
        assert isinstance(found, RepeatedEstimate)
        return float(np.sqrt(found.trainings.within.item() * self.tally.fold_count))

    def values_by_repeat(self) -> Array:
        found = self._whole
        return (found.trainings.values if isinstance(found, RepeatedEstimate) else found.value).ravel()

    @cached_property
    def _whole(self) -> Estimate:
        return self._estimate(self.tally)

    def _scope(self, *tallies: RunTally) -> Scope:
        runs = {str(at): tally for at, tally in enumerate(tallies)}
        paired = self.test_set.model_copy(update={"mode": "same"})
        return Scope(paired, runs, [] if self.positive is None else [self.positive], matched=self.matched)

    def _estimate(self, tally: RunTally) -> Estimate:
        scope = self._scope(tally)
        return scope.estimate(self.metric, scope.sample("0"), 0)

    def _without(self, buckets: Array) -> RunTally:
        """Folds keep no buckets, so without some they are pooled."""

        def cut(tally: RunTally) -> RunTally:
            if "complete" in tally.whole:
                return RunTally(tally.whole | {"complete": np.zeros_like(tally.whole.sums["complete"])})
            emptied = {name: sums.copy() for name, sums in tally.whole.sums.items()}
            for sums in emptied.values():
                sums[:, buckets] = 0
            return RunTally(tally.whole | emptied)

        return self.tally.each(cut) if len(buckets) else self.tally
