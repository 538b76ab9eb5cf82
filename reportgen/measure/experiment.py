"""What an experiment asks beyond a comparison: which parameters mattered."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from reportgen.common.arrays import Array
from reportgen.metrics import Metric
from reportgen.result import Effect, Lookup, RunInfo
from reportgen.statistics import jackknife
from reportgen.statistics.effects import effects, varying
from reportgen.statistics.intervals import Estimate, t_quantile
from reportgen.statistics.scope import Scope


@dataclass(frozen=True)
class Experiment:
    scope: Scope
    """Its first positive class is the one that counts."""
    primary: Metric
    estimates: Sequence[Estimate]
    """Each run's, on the primary metric. There are none if it has no intervals."""
    lookup: Lookup

    def effects(self, infos: Mapping[str, RunInfo]) -> list[Effect]:
        """Weigh the parameters that differ between the given runs, the most important first."""
        positive = next(iter(self.scope.positives), None)
        values = {run: self.lookup.value(run, self.primary.name, positive) for run in infos}
        defined = {run: value for run, value in values.items() if value is not None}
        params = varying([infos[run].flat_params for run in defined])
        return effects(params, self._merits(defined), partial(self._is_beyond_rows, defined)) if params else []

    def _merits(self, values: Mapping[str, float]) -> Array:
        return np.array([self.primary.merit(value) for value in values.values()])

    def _is_beyond_rows(self, values: Mapping[str, float], weights: Array) -> bool:
        """Say whether a contrast of the runs, with a weight for each, is too large to be the luck of the test set."""
        if not self.estimates or not self.scope.test_set.paired:
            return True
        by_run = dict(zip(self.scope.runs, self.estimates, strict=True))
        estimates = [by_run[run] for run in values]
        best = self.primary.best_at
        signs = np.ones(len(values)) if best is None else np.sign(np.array(list(values.values())) - best)
        influence = sum(
            weight * sign * estimate.influence[..., :1]
            for weight, sign, estimate in zip(weights, signs, estimates, strict=True)
        )
        spread = jackknife.standard_error(np.asarray(influence), estimates[0])
        margin_of_error = (t_quantile(spread.df) * spread.error).item()
        return not abs(weights @ self._merits(values)) <= margin_of_error
