"""Putting the Timeline together: the periods, each run's falls and signs, and where a lead has turned."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.common.arrays import Array, ratio
from reportgen.config import Config
from reportgen.measure.class_views import ClassViews
from reportgen.measure.over_time import OverTime
from reportgen.measure.tallied import SignSums
from reportgen.measure.trend import drawn_series, rounded
from reportgen.result import Key, Lookup
from reportgen.result.timeline import Fall, Overlap, Sign, Timeline, Turn, Volume
from reportgen.statistics.causes import find_cause
from reportgen.statistics.swings import Swing
from reportgen.tally.periods import EARLIER, RECENT

_MOST_DRAWN = 8


@dataclass(frozen=True)
class TimelineMaker:
    over_time: OverTime
    config: Config
    runs: Sequence[str]
    """Those with predictions, ranked or not."""
    views: ClassViews
    metrics: Sequence[str]
    """The primary one, and then the others that the report shows."""
    lookup: Lookup

    def timeline(self) -> Timeline:
        over_time = self.over_time
        schedule = over_time.schedule
        window = schedule.window
        census = schedule.census
        field = over_time.tallied.field
        shown = slice(-window.time.last, None)
        metrics = [over_time.definitions[name] for name in dict.fromkeys(self.metrics) if name in over_time.definitions]
        return Timeline(
            every=window.time.every,
            zone=window.time.zone,
            as_of=window.as_of.isoformat(),
            periods=window.names[shown],
            complete=schedule.is_complete[shown].tolist(),
            recent=window.named(schedule.is_recent),
            compared=window.named(field.ranked.periods & schedule.is_recent) if field else [],
            earlier=int(schedule.grid.is_earlier.sum()),
            halt=schedule.halt,
            apart=[info.name for info in over_time.tallied.apart],
            stopped=over_time.last_period_of_stopped(self.runs),
            traffic=Volume(rows=census.labelled()[shown].tolist(), pending=census.pending()[shown].tolist()),
            series=list(drawn_series(over_time, self._drawn(), metrics, self.views.featured, self.config.statistics)),
            falls=list(self._falls()) if self.config.statistics else [],
            overlaps=list(self._overlaps()),
            turns=list(self._turns()) if self.config.statistics else [],
            awaiting=window.named(schedule.is_awaiting),
            signs=[sign for sums in over_time.tallied.signs if (sign := self._sign(sums, shown))],
        )

    def _drawn(self) -> list[str]:
        """Of many runs, keep the baseline and those with the latest rows."""
        field = self.over_time.tallied.field
        census = self.over_time.schedule.census

        def priority(run: str) -> tuple[bool, int]:
            return field is not None and run == field.baseline, int(np.flatnonzero(census.rows(run)).max(initial=-1))

        kept = sorted(self.runs, key=priority, reverse=True)[:_MOST_DRAWN]
        return [run for run in self.runs if run in kept]

    def _keys(self, run: str, metric: str) -> list[Key]:
        if metric not in self.over_time.definitions:
            return []
        is_per_class = self.over_time.definitions[metric].per_class
        return [Key(run, metric, positive) for positive in self.views.featured] if is_per_class else [Key(run, metric)]

    def _falls(self) -> Iterator[Fall]:
        """Look at the primary metric, and at those that a gate sets against the earlier periods."""
        watched = [self.metrics[0], *(gate.metric for gate in self.config.gates if gate.is_against_earlier)]
        for run in self.over_time.own:
            for key in (key for metric in dict.fromkeys(watched) for key in self._keys(run, metric)):
                if not self.over_time.definitions[key.metric].is_total and (fall := self._fall(key)):
                    yield fall

    def _fall(self, key: Key) -> Fall | None:
        course = self.over_time.course(key)
        names = self.over_time.schedule.window.names
        is_lasting = bool(course.drop[0] > course.margin_of_drop[0])
        if not is_lasting and not course.freaks[0].any():
            return None
        step = course.swing.step
        is_step = bool(step.is_clear[0] and not step.is_gradual[0] and step.after[0] < step.before[0])
        column = RECENT if is_lasting or (is_step and course.drop[0] > 0) else int(course.freaks[0].argmax())
        slicings = [
            {part: self.over_time.parts[part] for part in slicing.slices}
            for slicing in self.over_time.tallied.slicings
            if not slicing.lumped
        ]
        by_slice = self.over_time.course(key._replace(slice=next(iter(slicings[0])))) if slicings else None
        cause = find_cause(by_slice, column, slicings) if by_slice else None
        if cause and key.metric in self.over_time.tallied.not_additive:
            cause = cause.model_copy(
                update={"slices": [move.model_copy(update={"earlier": None}) for move in cause.slices]}
            )
        return Fall(
            run=key.run,
            metric=key.metric,
            positive=key.positive,
            earlier=course.levels.value[0, EARLIER],
            recent=course.levels.value[0, column],
            since=names[step.start[0]] if is_step and column == RECENT else None,
            freak=None if column == RECENT else names[column],
            cause=cause,
        )

    def _overlaps(self) -> Iterator[Overlap]:
        over_time = self.over_time
        field = over_time.tallied.field
        primary = over_time.definitions.get(self.metrics[0])
        if field is None or primary is None:
            return
        for pairing in over_time.pairings:
            if pairing.run in field.ranked.runs or not pairing.is_compared.any():
                continue
            measured = Lookup([primary.info()], *over_time.against_baseline(pairing, [primary], self.views.featured))
            for key in self._keys(pairing.run, primary.name):
                comparison = measured.comparison(*key)
                yield Overlap(
                    run=pairing.run,
                    positive=key.positive,
                    periods=over_time.schedule.window.named(pairing.is_compared),
                    paired=pairing.is_paired,
                    rows=int(over_time.pairs[pairing.run].run.rows[0, RECENT]),
                    value=measured.value(*key),
                    baseline_value=measured.value(*key._replace(run=field.baseline)),
                    verdict=comparison.verdict if comparison and self.config.statistics else "unclear",
                )

    def _turns(self) -> Iterator[Turn]:
        """Look at the two runs that lead now."""
        leads = self.over_time.leads
        field = self.over_time.tallied.field
        for key in self._keys("", self.metrics[0]) if leads and field else ():
            assert leads is not None and field is not None
            order = self.lookup.ranked(field.ranked.runs, key.metric, key.positive)[:2]
            if len(order) < 2:
                continue
            metric = self.over_time.definitions[key.metric]
            step = leads.swing(
                metric, [(order[0], order[1], None)], [key.positive] if key.positive else [], np.zeros(1)
            ).step
            if step.is_clear[0] and step.before[0] * step.after[0] < 0:
                ahead, behind = order if step.after[0] > 0 else order[::-1]
                since = self.over_time.schedule.window.names[step.start[0]]
                yield Turn(positive=key.positive, ahead=ahead, behind=behind, since=since)

    def _sign(self, sums: SignSums, shown: slice) -> Sign | None:
        """Set the periods that await labels against the earlier ones; or while those are few, against all before."""
        schedule = self.over_time.schedule
        is_latest = schedule.is_awaiting
        is_earlier = schedule.grid.is_earlier & (sums.rows > 0)
        is_before = is_earlier if is_earlier.sum() >= schedule.window.time.recent else np.cumsum(is_latest) == 0
        if not sums.rows[is_latest].any() or not sums.rows[is_before].any():
            return None
        means = ratio(sums.total, sums.rows)
        spread = np.nansum(sums.squares - sums.total * means) / sums.rows.sum()

        def mean(is_taken: Array) -> float:
            return float(sums.total[is_taken].sum() / sums.rows[is_taken].sum())

        earlier = mean(is_before)
        latest = mean(is_latest)

        def has_moved(is_after: Array) -> bool:
            """A move that began before the latest periods counts only if they keep it up."""
            taken: Array = np.where(is_after | is_before, means, np.nan)
            swing = Swing(taken[:, None], sums.rows[:, None], is_after, np.array([max(spread, 0.0)]))
            margin = max(swing.margin_of_change().item(), 1e-9 * abs(earlier))
            changes = np.array([latest, mean(is_after)]) - earlier
            return bool(changes.min() > margin or changes.max() < -margin)

        return Sign(
            run=sums.run,
            label=sums.label,
            is_share=sums.is_share,
            values=rounded(means[shown]),
            earlier=earlier,
            latest=latest,
            moved=has_moved(is_latest) or has_moved(is_latest | (schedule.is_recent & ~is_before)),
        )
