"""What an experiment asks beyond a comparison: which parameters mattered, and which run to ship."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Array
from reportgen.config.keys import Prefer
from reportgen.judge.evaluation import Pick
from reportgen.result import Effect, Lookup, RunInfo, Standing
from reportgen.result.model import GATE_SLACK
from reportgen.statistics import jackknife
from reportgen.statistics.effects import effects, varying
from reportgen.statistics.intervals import Estimate, t_quantile
from reportgen.statistics.scope import Scope
from reportgen.tally import Metric


@dataclass(frozen=True)
class Sweep:
    scope: Scope
    """With the featured classes."""
    primary: Metric
    estimates: Sequence[Estimate]
    """Of each run on the primary metric; none if it has no intervals."""
    lookup: Lookup

    def effects(self, infos: Mapping[str, RunInfo]) -> list[Effect]:
        """Over the runs in `infos`."""
        positive, names, info = next(iter(self.scope.positives), None), list(self.scope.runs), self.primary.info()
        values = {name: value for name in infos if (value := self.lookup.value(name, info.name, positive)) is not None}
        params = varying([infos[name].flat_params for name in values])
        merits = np.array([info.merit(value) for value in values.values()])

        def beyond_rows(weights: Array) -> bool:
            if not self.estimates or not self.scope.test_set.paired:
                return True
            own = [self.estimates[names.index(name)] for name in values]
            signs = np.sign(list(values.values())) if info.better == "zero" else np.ones(len(own))
            influence = sum(
                weight * sign * one.influence[..., :1] for weight, sign, one in zip(weights, signs, own, strict=True)
            )
            rows = jackknife.standard_error(np.asarray(influence), own[0].occupied)
            return not abs(weights @ merits) <= (t_quantile(rows.df) * rows.error).item()

        return effects(params, merits, beyond_rows) if params else []

    def pick(self, prefer: Prefer, positive: str | None, standings: Sequence[Standing]) -> Pick | None:
        """None if no run can be ranked."""
        lookup, info, names = self.lookup, self.primary.info(), list(self.scope.runs)
        order = lookup.ranked(names, info.name, positive)
        if not order:
            return None
        merits = {run: info.merit(lookup.value(run, info.name, positive) or 0.0) for run in order}
        leader, standing = (
            order[0],
            next((s for s in standings if s.positive == lookup.scope(info.name, positive)), None),
        )
        if prefer.within is None and standing:
            good = [leader, *standing.contenders]
        else:
            allowed = (prefer.within or 0) + GATE_SLACK * max(abs(merits[leader]), 1)
            good = [run for run in order if merits[leader] - merits[run] <= allowed]
        known = {run: value for run in good if (value := lookup.value(run, prefer.metric, positive)) is not None}
        run = (min if prefer.lowest else max)(known, key=known.__getitem__, default=None)
        worst = (
            None
            if run in (None, leader) or not self.estimates
            else self._worst_loss(names.index(run or ""), names.index(leader), positive)
        )
        return Pick(prefer, leader, good, run, worst)

    def _worst_loss(self, run: int, leader: int, positive: str | None) -> float | None:
        found = self.scope.contrast(self.primary, self.estimates[run], self.estimates[leader], (run, leader))
        view = self.scope.positives.index(positive or "") if self.primary.per_class else 0
        ends = {"higher": -found.low, "lower": found.high}.get(
            self.primary.better or "", np.fmax(-found.low, found.high)
        )
        return None if np.isnan(ends[0, view]) else float(ends[0, view])
