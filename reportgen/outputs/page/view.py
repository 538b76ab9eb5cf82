"""The Result as seen from one positive class: what a section's template asks its questions of."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

import numpy as np
from markupsafe import Markup, escape

from reportgen.common.wording import visible
from reportgen.outputs.leaderboard import Cell, Leaderboard, Line, make_cells, make_leaderboard, rank_runs
from reportgen.outputs.page.task_folders import Traits, traits_of
from reportgen.result import Result, RunInfo, Slice, Standing, Verdict
from reportgen.result.analyses import Analysis, AnyAnalysis
from reportgen.result.model import measured_baseline

Kind = TypeVar("Kind", bound=Analysis)

MOST_DRAWN = 8
"""As many runs as the palette in templates/styles has colours."""
MOST_DETAILED = 50
"""Runs that get tables of their own. Each adds some 15 kB to the page."""
MOST_CHOOSABLE = 200
"""Runs that the reader can put into the charts, for which the page must carry each one's curves."""
MOST_LISTED = 1000
"""Rows of the leaderboard."""
MOST_PLOTTED = 600
"""Runs that are a dot in every scatter chart. Each adds about 1 kB to the page."""


@dataclass(frozen=True)
class View:
    result: Result
    verdict: Verdict
    colours: dict[str, int]
    choosable: frozenset[str]
    """The runs that the reader can tick. They are the same in every view, and there are none among one or two."""
    made_board: Leaderboard | None = None
    """One that is already at hand, and serves if it is for this view's class."""
    rendered: dict[str, Markup] = field(default_factory=dict)
    """What `once` has kept. All views of a report share it."""

    @classmethod
    def all_of(cls, result: Result, colours: dict[str, int] | None = None) -> list["View"]:
        """A run's colour is settled once, so that it is the same in every view and every test set."""
        first_board = make_leaderboard(result, result.verdicts[0].positive)
        drawn = {line.run for line in first_board.abridged(MOST_DRAWN)}
        runs = dict.fromkeys(
            [*([] if result.is_sweep else [result.baseline]), *(run.name for run in result.runs if run.name in drawn)]
        )
        in_the_trend = (series.run for series in result.timeline.series) if result.timeline else ()
        runs |= dict.fromkeys(list(dict.fromkeys([*runs, *in_the_trend]))[:MOST_DRAWN])
        colours = colours or {run: at + 1 for at, run in enumerate(runs)}
        choosable = frozenset(line.run for line in first_board.abridged(MOST_CHOOSABLE) if line.role != "trivial")
        first = cls(result, result.verdicts[0], colours, choosable if len(choosable) > 2 else frozenset(), first_board)
        return [replace(first, verdict=verdict) for verdict in result.verdicts]

    @property
    def positive(self) -> str | None:
        return self.verdict.positive

    @property
    def traits(self) -> Traits:
        return traits_of(self.result.task)

    @cached_property
    def board(self) -> Leaderboard:
        if self.made_board and self.made_board.positive == self.positive:
            return self.made_board
        return make_leaderboard(self.result, self.positive)

    @cached_property
    def runs(self) -> list[str]:
        return rank_runs(self.result, self.positive)

    @cached_property
    def infos(self) -> dict[str, RunInfo]:
        return {run.name: run for run in self.result.runs}

    @cached_property
    def listed(self) -> list[Line]:
        """The leaderboard's rows."""
        return self.board.abridged(MOST_LISTED)

    @property
    def reference(self) -> str:
        """The run that the others are set against throughout the page."""
        return self.runs[0] if self.result.is_sweep else self.result.baseline

    @property
    def pairs_cases(self) -> bool:
        """Whether single cases were compared with the reference. A sweep has them only for one of its leaders."""
        return not self.result.is_sweep or self.reference == (self.result.cases_against or self.result.baseline)

    @cached_property
    def drawn(self) -> list[str]:
        """The runs that charts show, best first."""
        with_predictions = {run.name for run in self.result.runs if run.input}
        leaders = {self.runs[0], next((run for run in self.runs if run in with_predictions), None)}
        return [run for run in self.runs if run in self.colours or run in leaders]

    @cached_property
    def measured(self) -> "View":
        """This view as a task's sections see it, with only the runs that have predictions."""
        runs = [run for run in self.result.current_runs if run.input]
        if len(runs) in (0, len(self.result.runs)):
            return self
        baseline = measured_baseline(self.result.baseline, [run.name for run in runs])
        return replace(self, result=self.result.replaced(runs=runs, baseline=baseline), made_board=None)

    def plotted(self, ranked: Sequence[str]) -> list[str]:
        """Thin many runs, which come best first, to the leaders and an even sample of the rest."""
        if len(ranked) <= MOST_PLOTTED:
            return list(ranked)
        leaders = MOST_PLOTTED // 10
        places = np.linspace(leaders, len(ranked) - 1, MOST_PLOTTED - leaders).round().astype(int)
        return [*ranked[:leaders], *(ranked[place] for place in places)]

    @cached_property
    def detailed(self) -> list[str]:
        """The runs that get tables of their own, best first."""
        kept = {*self.drawn, *(line.run for line in self.board.abridged(MOST_DETAILED))}
        return [run for run in self.runs if run in kept]

    @cached_property
    def standing(self) -> Standing | None:
        scope = self.result.lookup.scope(self.result.primary_metric, self.positive)
        return next((standing for standing in self.result.standings if standing.positive == scope), None)

    def once(self, *key: object, caller: Callable[[], Markup]) -> Markup:
        """Render a template's `call` block only for the first view that gives this key, since many classes share it."""
        if (written := repr(key)) not in self.rendered:
            self.rendered[written] = caller()
        return self.rendered[written]

    def colour(self, run: str) -> str:
        return f"var(--run-{self.colours.get(run, 0)})"

    def value(self, run: str, metric: str) -> float | None:
        return self.result.lookup.value(run, metric, self.positive)

    def cells(self, runs: Sequence[str], metric: str, part: Slice | None = None) -> list[Cell]:
        return make_cells(self.result, runs, metric, self.positive, part)

    def cell(self, run: str, metric: str, positive: str | None = None) -> Cell:
        return make_cells(self.result, [run], metric, positive or self.positive)[0]

    def analyses(self, kind: str, whole: bool = False) -> list[AnyAnalysis]:
        """List those of this positive class, or with `whole` those of no class; best run first."""
        wanted = None if whole else self.positive
        places = {run: at for at, run in enumerate(self.runs)}
        found = [analysis for analysis in self.result.analyses if analysis.kind == kind and analysis.positive == wanted]
        return sorted(found, key=lambda analysis: places.get(analysis.run or "", 0))

    def drawn_analyses(self, kind: str) -> list[AnyAnalysis]:
        return [analysis for analysis in self.analyses(kind) if analysis.run in self.drawn]

    @property
    def has_repeats(self) -> bool:
        return any(run.repeats for run in self.result.runs)

    def find(self, kind: type[Kind], whole: bool = False) -> list[Kind]:
        """List analyses as `analyses` does, but by their type."""
        wanted = None if whole else self.positive
        places = {run: place for place, run in enumerate(self.runs)}
        of_kind = [
            analysis for analysis in self.result.analyses if isinstance(analysis, kind) and analysis.positive == wanted
        ]
        return sorted(of_kind, key=lambda analysis: places.get(analysis.run or "", 0))

    def find_drawn(self, kind: type[Kind], whole: bool = False) -> list[Kind]:
        return [analysis for analysis in self.find(kind, whole) if analysis.run in self.drawn]

    def count_undetailed(self, runs: Iterable[str]) -> int:
        detailed = set(self.detailed)
        return sum(run not in detailed for run in runs)

    @property
    def has_undrawn_runs(self) -> bool:
        return len(self.runs) > len(self.drawn)

    @property
    def primary_label(self) -> str:
        return self.result.lookup.label(self.result.primary_metric, self.positive)

    def meaning(self, metric: str) -> str:
        return self.result.lookup.info[metric].meaning.replace("{positive}", f"“{self.positive}”")

    def term(self, metric: str, text: str | None = None) -> Markup:
        """Make a metric's name a button that opens its meaning."""
        button = Markup('<button type="button" class="term" popovertarget="term-{}">{}</button>')
        return button.format(metric, text or self.result.lookup.info[metric].label)

    def explained(self, sentence: str) -> Markup:
        """Make each metric's name in the sentence a term. Names in quotes are the user's, and stay text."""
        names, pattern = self._terms

        def marked(part: str) -> Markup:
            if part.startswith("`"):
                return Markup("<code>{}</code>").format(part[1:-1])
            return self.term(names[part.lower()], part) if part.lower() in names else escape(part)

        parts = pattern.split(visible(sentence))
        return Markup().join(marked(part) if at % 2 else escape(part) for at, part in enumerate(parts))

    @cached_property
    def _terms(self) -> tuple[dict[str, str], re.Pattern[str]]:
        names = {info.label.lower(): info.name for info in self.result.glossary if not info.is_logged}
        labels = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"  # which matches nothing
        return names, re.compile(rf'(“.*?”|".*?"|`.*?`|(?<![\w./-])(?:{labels})(?![\w@/-]|\.\w))', re.IGNORECASE)
