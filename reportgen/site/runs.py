"""Every run that a project has had. One that stays the same from night to night counts once."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from pydantic_core import to_json

from reportgen.history import HistoryEntry
from reportgen.result import MetricValue
from reportgen.site.project import Night, Project


@dataclass
class KnownRun:
    label: str
    """Its name and first day, which no other run of the project has. Links name it by this."""
    row: MetricValue
    params: dict[str, Any]
    test_set: int
    """Counted from 1, in the order in which the project had them."""
    first_day: date
    last: Night
    is_in_doubt: bool
    pulls: dict[str, Any] | None = None
    """As the page's test takes them."""

    @property
    def name(self) -> str:
        return self.row.run

    def link_beside(self, other: "KnownRun") -> str:
        """Give the fragment at which the project's page sets the two side by side."""
        return f"#{urlencode([('run', self.label), ('run', other.label)])}"

    def value_of(self, series: str) -> float | None:
        value, _, _ = self.last.build.measured(series, self.name)
        return value


@dataclass(frozen=True)
class NewBest:
    night: Night
    run: KnownRun
    beaten: KnownRun


class Runs:
    def __init__(self, project: Project) -> None:
        self.focus = project.focus
        self.test_sets: dict[str, int] = {}
        """By fingerprint, the number that the page calls it by."""
        self.new_bests: list[NewBest] = []
        self._known: dict[object, KnownRun] = {}
        self._namesakes: Counter[str] = Counter()
        self._best: dict[int, KnownRun] = {}
        of_night: list[KnownRun] = []
        for night in project.nights:
            of_night = list(self._runs_of(night))
            self._note_best(night, of_night)
        figure = project.nights[-1].figure
        self.latest = next((run for run in of_night if figure and run.name == figure.run), None)
        """The run whose figure stands for the last build."""

    @cached_property
    def oldest_first(self) -> list[KnownRun]:
        return list(self._known.values())

    @cached_property
    def ranking(self) -> list[int]:
        """The places in `oldest_first`, with the present test set first and then the latest, and on each the best run."""
        present = self.test_sets.get(self.focus.latest.test_set)

        def rank(place: int) -> tuple[bool, int, float]:
            run = self.oldest_first[place]
            return run.test_set != present, -run.test_set, -self.focus.merit(run.row)

        return sorted(range(len(self.oldest_first)), key=rank)

    @property
    def best(self) -> KnownRun | None:
        """The best on the present test set, of those whose figure is not in doubt."""
        return self._best.get(self.test_sets.get(self.focus.latest.test_set, 0))

    def _runs_of(self, night: Night) -> Iterator[KnownRun]:
        build = night.build
        for row in self.focus.rows_of(build):
            past = build.run(row.run)
            test_set = self.test_sets.setdefault(build.test_set_of(row.run), len(self.test_sets) + 1)
            predictions = past.sha256 or (past.pulls and past.pulls.steps)  # a frame or a query has no hash
            identity = (row.run, test_set, predictions, row.value, to_json([past.params, past.own_keys]))
            if identity not in self._known:
                params = build.shown_params(row.run) | past.own_keys
                label = self._label(row.run, build.day)
                self._known[identity] = KnownRun(label, row, params, test_set, build.day, night, is_in_doubt=False)
            run = self._known[identity]
            run.last = night
            run.is_in_doubt = self.focus.is_in_doubt(build, row.run)
            run.pulls = None if run.is_in_doubt else self._pulls(build, row) or run.pulls
            yield run

    def _label(self, name: str, day: date) -> str:
        label = f"{name}, {day}"
        self._namesakes[label] += 1
        return label if self._namesakes[label] == 1 else f"{label} ({self._namesakes[label]})"

    def _pulls(self, build: HistoryEntry, row: MetricValue) -> dict[str, Any] | None:
        """A build kept them for the metric that was primary then. Each engine deals the rows in its own way."""
        pulls = build.run(row.run).pulls
        if pulls is None or build.summary is None or build.summary.series != self.focus.series:
            return None
        dealing = f"{pulls.dealing} {(build.settings or {}).get('engine', 'local')}"
        return vars(pulls) | {"dealing": dealing, "merit": self.focus.merit(row)}

    def _note_best(self, night: Night, runs: Sequence[KnownRun]) -> None:
        if self.focus.metric.better is None:
            return
        before = dict(self._best)
        for run in runs:
            best = self._best.get(run.test_set)
            if not run.is_in_doubt and (best is None or self.focus.merit(run.row) > self.focus.merit(best.row)):
                self._best[run.test_set] = run
        self.new_bests += [
            NewBest(night, self._best[test_set], beaten)
            for test_set, beaten in before.items()
            if self._best[test_set] is not beaten
        ]
