"""Single cases: where a run beats the baseline and where it loses, in counts and sizes, and under `examples` by name."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from reportgen.common.arrays import Array, ratio
from reportgen.result.analyses import Case, CaseAnswer, Cases, Edit, ExampleRecord, QueryRecord, Sizes
from reportgen.tally.aligned import AlignedRun

_TIE = 1e-12


class Answered(NamedTuple):
    """One training's answers. A case may have none, or several."""

    places: Array
    """The place of each answer's case in the test set, ascending."""
    merit: Array
    """How good each answer is: more is better."""
    told: Callable[[int], tuple[str, str | None, str | None]]
    """Gives, for one answer, its case's id, the truth or the question, and the answer itself."""
    sign: int = 0
    """Merit times this is the number to show beside an answer; 0 shows none."""
    edits: Callable[[int], list[Edit]] | None = None
    """Gives, for one answer, how it differs from the truth."""

    @classmethod
    def of_numbers(cls, run: AlignedRun[Any]) -> "Answered":
        """Judge each `prediction` by how far it is from the `truth`."""
        rows = run.rows.collect()[0]
        row_name = run.row_name
        truth = rows["truth"].to_numpy()
        prediction = rows["prediction"].to_numpy()
        return cls(
            run.places,
            -np.abs(prediction - truth),
            lambda at: (row_name(at), f"{truth[at]:.10g}", f"{prediction[at]:.7g}"),
            sign=-1,
        )


Runs = Mapping[str, Sequence[Answered]]
"""Each run's answers, repeat by repeat."""


class _ShownAnswer(NamedTuple):
    case_id: str
    about: str | None
    answer: CaseAnswer


def merit_by_case(repeats: Sequence[Answered], case_count: int) -> Array:
    """Average each case over its answers and then over the repeats. A case with no answer gets NaN."""
    by_repeat = np.array(
        [
            ratio(np.bincount(repeat.places, repeat.merit, case_count), np.bincount(repeat.places, None, case_count))
            for repeat in repeats
        ]
    )
    return ratio(np.nansum(by_repeat, axis=0), (~np.isnan(by_repeat)).sum(axis=0))


def records(
    kind: type[QueryRecord | ExampleRecord], metric: str, runs: Runs, baseline: str, case_count: int
) -> Iterator[QueryRecord | ExampleRecord]:
    """Yield each run's wins, ties and losses against the baseline."""
    baseline_merit = merit_by_case(runs[baseline], case_count)
    for name, repeats in runs.items():
        if name == baseline:
            continue
        gains = _gains(merit_by_case(repeats, case_count), baseline_merit)
        wins = gains[gains > 0]
        losses = -gains[gains < 0]
        yield kind(
            run=name,
            metric=metric,
            won=len(wins),
            tied=int((gains == 0).sum()),
            lost=len(losses),
            win_sizes=_sizes(wins),
            loss_sizes=_sizes(losses),
        )


def listed_cases(runs: Runs, baseline: str | None, case_count: int, most: int, with_worst: bool) -> Iterator[Cases]:
    """Yield each run's largest changes from the baseline, if there is one to pair with, and maybe its worst cases."""
    merits = {name: merit_by_case(repeats, case_count) for name, repeats in runs.items()}

    def describe(run: str, place: int, won: bool, against: str | None) -> Case:
        """Of several answers, show those that show the change: the loser's worst, and the winner's best."""
        ours = _shown_answer(runs[run], place, merits[run][place], best=won)
        if against is None:
            return Case(id=ours.case_id, about=ours.about or None, answer=ours.answer, baseline=None)
        theirs = _shown_answer(runs[against], place, merits[against][place], best=not won)
        return Case(id=ours.case_id, about=ours.about or theirs.about, answer=ours.answer, baseline=theirs.answer)

    for run, merit in merits.items():
        against = baseline if run != baseline else None
        gains = _gains(merit, merits[against]) if against else np.zeros(0)
        lost = _lowest(gains, gains < 0, most)
        won = _lowest(-gains, gains > 0, most)
        worst = []
        if with_worst and not np.isnan(merit).all():
            worst = _lowest(merit, merit < np.nanmax(merit), most)
        if against or worst:
            yield Cases(
                run=run,
                lost=[describe(run, place, False, against) for place in lost],
                won=[describe(run, place, True, against) for place in won],
                worst=[describe(run, place, False, None) for place in worst],
                counts=(int((gains < 0).sum()), int((gains > 0).sum())) if against else None,
            )


def _shown_answer(repeats: Sequence[Answered], place: int, mean_merit: float, best: bool) -> _ShownAnswer:
    """Pick a run's best or worst answer to the case at `place`."""
    answers = [(repeat, at) for repeat in repeats for at in range(*np.searchsorted(repeat.places, [place, place + 1]))]
    merits = np.array([repeat.merit[at] for repeat, at in answers])
    repeat, at = answers[merits.argmax() if best else merits.argmin()]
    case_id, about, text = repeat.told(at)
    value = repeat.sign * mean_merit + 0.0 if repeat.sign else None  # adding 0 turns -0 into 0
    edits = repeat.edits(at) if repeat.edits else []
    return _ShownAnswer(case_id, about, CaseAnswer(text=text, value=value, of=len(answers), edits=edits))


def _gains(ours: Array, theirs: Array) -> Array:
    """Subtract, and count as a tie what differs by rounding alone."""
    gains = ours - theirs
    return np.where(np.abs(gains) <= _TIE * np.abs(theirs), 0.0, gains)


def _lowest(values: Array, among: Array, most: int) -> list[int]:
    """Give the places of the lowest values among those that are flagged."""
    places = np.flatnonzero(among)
    return list(places[np.argsort(values[places], kind="stable")[:most]].tolist())


def _sizes(gaps: Array) -> Sizes | None:
    return Sizes(mean=gaps.mean(), median=np.median(gaps), largest=gaps.max()) if len(gaps) else None
