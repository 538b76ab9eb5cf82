"""The leaderboard in words and digits, made once for the page, the summary and the terminal."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from statistics import median_high
from typing import Literal

from reportgen.common.wording import amount, counted, decimals, places_to_show, with_unit
from reportgen.result import Comparison, MetricValue, Outcome, Result, Slice
from reportgen.result.rows import LOGGED

Role = Literal["baseline", "pick", "trivial"]


@dataclass(frozen=True)
class Cell:
    """One metric of one run, with as many digits as its column's intervals support."""

    row: MetricValue
    comparison: Comparison | None
    places: int | None
    """None for a count."""
    unit: str | None = None

    def shown(self, value: float, signed: bool = False) -> str:
        if self.row.metric.startswith(LOGGED):
            return with_unit(value, self.unit, signed=signed)
        return amount(value) if self.places is None else with_unit(value, self.unit, self.places, signed)

    @property
    def text(self) -> str:
        if self.row.value is None:
            if not self.row.run:  # it was not measured
                return ""
            return "unknown" if self.row.metric.startswith(LOGGED) else "undefined"
        places = None if self.places is None else places_to_show(self.row.value, self.places)
        return replace(self, places=places).shown(self.row.value)

    @property
    def plain_reason(self) -> str:
        """Why the value is undefined, for where code cannot be marked."""
        return (self.row.reason or "").replace("`", "")

    @cached_property
    def interval(self) -> str:
        """Empty for a count, which is a fact about this test set."""
        low = self.row.low
        high = self.row.high
        is_count = self.places is None and not self.row.metric.startswith(LOGGED)
        return "" if low is None or high is None or is_count else f"{self.shown(low)} to {self.shown(high)}"

    @property
    def verdict(self) -> Outcome | None:
        return self.comparison.verdict if self.comparison and self.comparison.difference is not None else None

    @property
    def difference(self) -> str:
        if self.comparison is None or (gap := self.comparison.difference) is None:
            return ""
        if self.row.metric.startswith(LOGGED):
            return self.shown(gap, signed=True)
        # A real difference never shows as +0.00.
        places = max(self.places or 0, decimals(gap) - 2 if 0 < abs(gap) < 0.01 else 0)
        return with_unit(gap, self.unit, places, signed=True)

    @property
    def change(self) -> str:
        return f"{self.verdict} ({self.difference})" if self.verdict else ""


@dataclass(frozen=True)
class Line:
    run: str
    role: Role | None
    cells: list[Cell]
    trainings: Sequence[float | None] = ()
    """The first metric in each, if there are several."""
    noun: str = "training"

    @property
    def known(self) -> list[float]:
        return [value for value in self.trainings if value is not None]

    @property
    def spread(self) -> str:
        """As in "5 trainings: 0.78 to 0.82"."""
        ends = dict.fromkeys(self.cells[0].shown(end(self.known)) for end in (min, max) if self.known)
        count = counted(len(self.trainings), self.noun) if self.trainings else ""
        return f"{count}: {' to '.join(ends)}" if ends else count


@dataclass(frozen=True)
class Leaderboard:
    positive: str | None
    metrics: list[str]
    lines: list[Line]
    """Real runs, best first, and then the trivial models."""
    against: Literal["baseline", "leader"] = "baseline"

    @cached_property
    def compared(self) -> bool:
        return any(line.cells[0].verdict for line in self.lines)

    def abridged(self, most: int) -> list[Line]:
        """Keep the leaders, the baseline, the pick, the worst run and the trivial models."""
        real = [line for line in self.lines if line.role != "trivial"]
        kept = dict.fromkeys(line.run for line in [*(line for line in real if line.role), real[-1], *real])
        shown = set(list(kept)[:most])
        return [line for line in self.lines if line.run in shown or line.role == "trivial"]

    def skipped_above(self, shown: Sequence[Line]) -> dict[str, int]:
        """Count, by each shown run, the runs that are left out just above it."""
        places = {line.run: place for place, line in enumerate(self.lines)}
        real = [line.run for line in shown if line.role != "trivial"]
        gaps = {run: places[run] - places[above] - 1 for above, run in pairwise(real)}
        return {run: count for run, count in gaps.items() if count}


def preferred_metric(result: Result) -> str | None:
    """Name the number that `prefer` goes by."""
    prefer = result.config.get("prefer") or {}
    return prefer.get("lowest") or prefer.get("highest")


def make_leaderboard(result: Result, positive: str | None) -> Leaderboard:
    """Rank the runs for one positive class, with a cell for each of the leaderboard's metrics."""
    metrics = list(dict.fromkeys([result.primary_metric, *result.appearance.leaderboard]))
    trivial = [model.name for model in result.trivial if result.lookup.row(model.name, metrics[0], positive)]
    names = rank_runs(result, positive) + trivial
    columns = [make_cells(result, names, metric, positive) for metric in metrics]
    if result.is_sweep:
        columns = [_compare_with_leader(result, positive, cells) for cells in columns]
    roles = _assign_roles(result, positive, trivial)
    with_folds = {run.name for run in result.runs if run.has_folds}
    lines = []
    for run, *cells in zip(names, *columns, strict=True):
        trainings = result.over_trainings(run, metrics[0], positive)
        lines.append(Line(run, roles.get(run), cells, trainings, "fold" if run in with_folds else "training"))
    return Leaderboard(positive, metrics, lines, "leader" if result.is_sweep else "baseline")


def _assign_roles(result: Result, positive: str | None, trivial: Sequence[str]) -> dict[str, Role]:
    roles: dict[str, Role] = {}
    if len(result.current_runs) > 1 and not result.is_sweep:
        roles[result.baseline] = "baseline"
    for verdict in result.verdicts:
        if verdict.recommended and verdict.positive == positive:
            roles[verdict.recommended] = "pick"
    for model in trivial:
        roles[model] = "trivial"
    return roles


def _compare_with_leader(result: Result, positive: str | None, cells: Sequence[Cell]) -> list[Cell]:
    """Set each cell against the leader's instead of the baseline's. Only the primary metric has such verdicts."""
    key = result.lookup.key("", cells[0].row.metric, positive)
    leader = ""
    verdicts = {}
    for standing in result.standings:
        if standing.metric == key.metric and standing.positive == key.positive and standing.order:
            leader, *rivals = standing.order
            verdicts = {run: outcomes[0] for run, outcomes in zip(rivals, standing.grid[1:], strict=True)}
            break

    def compare(row: MetricValue) -> Comparison | None:
        if row.run not in verdicts:
            return None
        gap = (row.value or 0) - (cells[0].row.value or 0)
        return Comparison(
            row.run, leader, key.positive, None, key.metric, gap, None, None, None, None, verdicts[row.run]
        )

    return [replace(cell, comparison=compare(cell.row)) for cell in cells]


def rank_runs(result: Result, positive: str | None) -> list[str]:
    """List the runs on the present test set, best first; those whose primary metric is undefined come last."""
    names = [run.name for run in result.current_runs]
    return list(dict.fromkeys([*result.lookup.ranked(names, result.primary_metric, positive), *names]))


def make_cells(
    result: Result,
    runs: Sequence[str],
    metric: str,
    positive: str | None,
    part: Slice | None = None,
    test_set: str | None = None,
) -> list[Cell]:
    """Give each run's cell for one metric, all with the same number of decimals."""
    lookup = result.lookup
    absent = MetricValue("", positive, part, metric, None, None, None, "it was not measured")
    rows = [lookup.row(run, metric, positive, part, test_set) or absent for run in runs]
    measured = [row for row in rows if row.low is not None] or rows
    digits = [decimals(row.value, row.low, row.high) for row in measured if row.value is not None]
    places = median_high(digits or [0]) if lookup.info[metric].better or lookup.info[metric].neutral else None

    def against_baseline(run: str) -> Comparison | None:
        """What is measured is set against another run if the baseline kept no predictions. A sweep has none."""
        found = lookup.comparison(run, metric, positive, part, test_set)
        return found if found and not result.is_sweep and (test_set or found.against == result.baseline) else None

    return [
        Cell(row, against_baseline(run), places, lookup.info[metric].unit) for run, row in zip(runs, rows, strict=True)
    ]
