"""What the verdict says under `time`: what has happened, when, why, and on what the runs were compared."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from reportgen.common.periods import in_words
from reportgen.common.wording import (
    capitalised,
    counted,
    decimals,
    listed,
    named,
    percent,
    places_to_tell_apart,
    with_unit,
)
from reportgen.judge.verdict import figures
from reportgen.judge.verdict.brevity import Need, Statement, stated
from reportgen.judge.verdict.decision import Decision
from reportgen.measure.evaluation import Evaluation
from reportgen.result.timeline import Cause, Fall, Overlap, Sign, Timeline, Turn

_MOST_TOLD = 2
_NEARLY_ALL = 0.9
_REMEDIES = {
    "rows stopped": "Check the job that writes the predictions.",
    "labels stopped": "Check the job that writes the labels; if they take this long, raise `wait`.",
    "labels thinned": "If they are only late, raise `wait`. If that is meant, lower `last` to leave out the time before.",
    "long gap": "Fill the gap with its rows and labels, or lower `recent`.",
}
_OUTCOMES = {"better": "which is clearly better", "worse": "which is clearly worse", "unclear": "which could be chance"}


@dataclass(frozen=True)
class Story:
    """The timeline as seen from one positive class."""

    evaluation: Evaluation
    timeline: Timeline
    positive: str | None

    @property
    def falls(self) -> list[Fall]:
        """The first of each run that has one."""
        of_this_class = [fall for fall in self.timeline.falls if fall.positive in (None, self.positive)]
        return list({fall.run: fall for fall in reversed(of_this_class)}.values())[::-1]

    @property
    def turn(self) -> Turn | None:
        return next((turn for turn in self.timeline.turns if turn.positive in (None, self.positive)), None)

    @property
    def fall_tells_the_turn(self) -> bool:
        """Whether the lead changed just when the one run that has fallen fell."""
        turn = self.turn
        return turn is not None and [(fall.run, fall.since) for fall in self.falls] == [(turn.behind, turn.since)]

    def headline(self, claim: str | None) -> str:
        """Lead with what has happened. `claim` says how the runs compare, and is None if that needs no word."""
        if halted := self.timeline.why_halted():
            return capitalised(halted)
        return ". ".join(filter(None, [self._what_fell(), claim]))

    def opening(self, decision: Decision | None) -> Iterator[Statement]:
        """Yield what has happened and what to do, which come before the comparison."""
        if self.timeline.halt:
            yield Statement(Need.ACTION, self._about_the_halt())
        for place, fall in enumerate(self.falls[:_MOST_TOLD]):
            yield Statement(
                Need.DETAIL if place else Need.ACTION, " ".join(filter(None, [self._size_of(fall), self._why(fall)]))
            )
        if self.falls and not self.timeline.halt:
            yield Statement(Need.ACTION, self._what_to_do(self.falls[0], decision))

    def comparison(self, decision: Decision) -> str:
        """Give the leader's figure for the recent periods, against its closest rival's if it has one."""
        evaluation = self.evaluation
        during = capitalised(self.timeline.during(self.timeline.compared))
        if decision.rival is None:
            score = evaluation.shown(decision.leader, evaluation.primary, self.positive)
            label = evaluation.lookup.label(evaluation.primary, self.positive)
            return f"{during}, “{decision.leader}” scores {score} on {label}."
        scores = figures.scores_against(evaluation, decision.leader, decision.rival, self.positive)
        swing = f"the swing from {self.timeline.every} to {self.timeline.every}"
        if decision.standing is None:
            chance = ". Statistics are turned off, so this may be chance"
        elif decision.standing.contenders:
            chance = f"; chance or {swing} could put either first"
        else:
            chance = f", a lead too large to be chance or {swing}"
        return f"{during}, “{decision.leader}” {scores}{chance}."

    def steadiness(self, run: str) -> str | None:
        """Say of a lone run that nothing has happened, where that was tested."""
        evaluation = self.evaluation
        over_time = evaluation.over_time
        assert over_time is not None
        if not evaluation.lineup.config.statistics or evaluation.definitions[evaluation.primary].is_total:
            return None
        course = over_time.course(evaluation.lookup.key(run, evaluation.primary, self.positive))
        during = self.timeline.during(self.timeline.compared)
        if math.isnan(course.margin_of_drop[0] + course.drop[0]):
            return f"That is {during}, with too little before to compare it with."
        return f"That is {during}, and not clearly worse than in the earlier {self.timeline.every}s."

    def closing(self, decision: Decision | None) -> Iterator[Statement]:
        """Yield what follows the comparison: the runs that are not ranked, and the signs."""
        overlaps = [each for each in self.timeline.overlaps if each.positive in (None, self.positive)]
        recent = [each for each in overlaps if each.periods[-1] in self.timeline.recent]
        if (turn := self.turn) and (self.timeline.halt or not decision or decision.picked or decision.upset):
            yield Statement(
                Need.DETAIL, f"“{turn.ahead}” overtook “{turn.behind}” {self.timeline.during([turn.since])}."
            )
        yield from stated(Need.CHANCE, *map(self._on_what_it_shares, recent[:_MOST_TOLD]))
        yield from stated(Need.ACTION, self._stopped())
        fallen = {fall.run for fall in self.falls}  # of which a sign would be old news
        if moved := [sign for sign in self.timeline.signs if sign.moved and sign.run not in fallen]:
            yield Statement(Need.CHANCE, self._about_signs(moved))

    def caveats(self, decision: Decision) -> Iterator[str]:
        timeline = self.timeline
        every = timeline.every
        test_set = self.evaluation.test_set
        if (time := self.evaluation.lineup.config.time) and str(time.as_of) == timeline.as_of:
            yield f"The config fixes this report’s date at {in_words(timeline.as_of, 'day', 0)}."
        if decision.standing and decision.standing.contenders:
            yield "Too close to call does not mean equal."
        if len(timeline.compared) < len(timeline.recent) and len(decision.order) > 1:
            yield f"Of the {len(timeline.recent):,} recent {every}s, the runs have {len(timeline.compared):,} in common."
        if test_set.mode == "common":
            yield f"They are compared on the {counted(test_set.rows, test_set.unit)} that they share."
        elif test_set.mode == "separate":
            yield "Each run saw other cases, so the comparison is fair only if cases were shared out at random."
        if unranked := [run for run in timeline.apart if run not in timeline.stopped]:
            yield f"Not ranked, for lack of recent rows in common with the others: {named(unranked)}."
        if (silent_since := self._silent_since()) and not timeline.halt:
            yield f"The latest rows are from {timeline.when(silent_since)}."
        if later := self._incomplete():
            yield f"{counted(later, f'later {every}')} {'is' if later == 1 else 'are'} not complete, and left out."

    def _silent_since(self) -> str | None:
        """Name the last period with rows, if a whole one has passed since."""
        assert self.evaluation.over_time is not None
        window = self.evaluation.over_time.schedule.window
        return window.names[-1] if window.running > window.periods else None

    def _incomplete(self) -> int:
        timeline = self.timeline
        latest = max((at for at, is_complete in enumerate(timeline.complete) if is_complete), default=-1)
        return sum(map(bool, timeline.traffic.total[latest + 1 :]))

    def _what_fell(self) -> str | None:
        falls = self.falls
        if not falls:
            return None
        runs = named(fall.run for fall in falls)
        first = falls[0]
        is_one_time = all((fall.since, fall.freak) == (first.since, first.freak) for fall in falls)
        if first.freak and is_one_time:
            return f"{runs} did far worse than usual {self.timeline.during([first.freak])}"
        if any(fall.freak for fall in falls):
            return f"{runs} have done worse than before"
        since = f" since {self.timeline.when(first.since)}" if first.since and is_one_time else ""
        return f"{runs} {'has' if len(falls) == 1 else 'have'} got worse{since}"

    def _about_the_halt(self) -> str:
        timeline = self.timeline
        assert timeline.halt is not None
        if timeline.halt.cause in _REMEDIES:
            return f"So this report is not about now. {_REMEDIES[timeline.halt.cause]}"
        if not any(timeline.traffic.rows):
            return "No row has a truth so far. If some should, check that the files spell their ids alike."
        return (
            f"The runs are judged once a whole {timeline.every} has ended, and its labels have had their time to come."
        )

    def _size_of(self, fall: Fall) -> str:
        label = self.evaluation.lookup.label(fall.metric, fall.positive)
        earlier, recent = self._both(fall.metric, fall.earlier, fall.recent)
        during = self.timeline.during([fall.freak] if fall.freak else self._recent_of(fall.run))
        return (
            f"“{fall.run}” went from {earlier} on {label} in the earlier {self.timeline.every}s to {recent} {during}."
        )

    def _recent_of(self, run: str) -> list[str]:
        assert self.evaluation.over_time is not None
        schedule = self.evaluation.over_time.schedule
        return schedule.window.named(schedule.is_recent & (schedule.census.labelled(run) > 0))

    def _why(self, fall: Fall) -> str | None:
        cause = fall.cause
        if cause is None:
            return "No single slice accounts for most of that." if self.evaluation.test_set.slices else None
        share = "Nearly all" if cause.share >= _NEARLY_ALL else f"About {percent(round(cause.share, 1))}"
        first = cause.slices[0]
        if cause.kind == "mix":
            moved = f"“{first.slice}” went from {percent(first.earlier_share)} of them to {percent(first.recent_share)}"
            return f"{share} of that comes from a change in the mix of cases, and not from within slices: {moved}."
        where = named(move.slice for move in cause.slices)
        if len(cause.slices) > 1 or first.earlier is None or first.recent is None:
            return f"{share} of that is within {where}."
        earlier, recent = self._both(fall.metric, first.earlier, first.recent)
        return f"{share} of that is within {where}, where it went from {earlier} to {recent}."

    def _what_to_do(self, fall: Fall, decision: Decision | None) -> str:
        period = fall.since or fall.freak
        when = f" around {self.timeline.when(period)}" if period else ""
        advice = f"Find out what changed{_where(fall.cause)}{when}"
        fallen = {each.run for each in self.falls}
        if decision and decision.is_clear and decision.winner not in fallen:
            return f"{advice}, and consider using “{decision.winner}” instead."
        return f"{advice}."

    def _on_what_it_shares(self, overlap: Overlap) -> str:
        evaluation = self.evaluation
        shared = counted(overlap.rows, f"shared {evaluation.test_set.unit}") if overlap.paired else "its own rows"
        during = self.timeline.during(overlap.periods)
        opening = f"“{overlap.run}” is compared with “{evaluation.baseline}” alone, on {shared} {during}"
        if overlap.value is None or overlap.baseline_value is None:
            return f"{opening}, where the measure is undefined."
        ours, theirs = self._both(evaluation.primary, overlap.value, overlap.baseline_value)
        return f"{opening}: it scores {ours} against {theirs}, {_OUTCOMES[overlap.verdict]}."

    def _stopped(self) -> str | None:
        """Name the runs that have stopped while others go on, the latest first."""
        latest_first = sorted(self.timeline.stopped.items(), key=lambda each: each[1] or "", reverse=True)
        told = [f"“{run}” after {self.timeline.when(last)}" if last else f"“{run}”" for run, last in latest_first]
        return f"No rows have come for {listed(told, 2)}." if told else None

    def _about_signs(self, moved: list[Sign]) -> str:
        changes = [f"the {sign.label} of “{sign.run}” {sign.movement}" for sign in moved[:_MOST_TOLD]]
        during = self.timeline.during(self.timeline.awaiting)
        return f"A sign, and not a verdict: {during}, whose labels are still to come, {listed(changes)}."

    def _both(self, metric: str, first: float, second: float) -> tuple[str, str]:
        """Write two figures with the digits that their gap calls for."""
        places = places_to_tell_apart(first, second, decimals(first, *sorted([first, second])))
        unit = self.evaluation.lookup.info[metric].unit
        return with_unit(first, unit, places), with_unit(second, unit, places)


def _where(cause: Cause | None) -> str:
    if cause is None:
        return ""
    where = named(move.slice for move in cause.slices)
    return f" the share of {where}" if cause.kind == "mix" else f" for {where}"
