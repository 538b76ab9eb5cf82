"""The runs by test sets, in words and digits, made once for the page, the summary and the terminal."""

from collections.abc import Sequence
from typing import NamedTuple

from reportgen.common.wording import counted, listed
from reportgen.outputs.leaderboard import Cell, make_cells, rank_runs
from reportgen.result import Outcome, Result, SetReport


class GridCell(NamedTuple):
    cell: Cell | None
    """None if the run lacks the set."""
    verdict: Outcome | None

    @property
    def text(self) -> str:
        return self.cell.text if self.cell else "missing"

    @property
    def is_clear(self) -> bool:
        return self.verdict in ("better", "worse")

    @property
    def marked(self) -> str:
        return f"{self.text} ({self.verdict})" if self.is_clear else self.text


class GridRow(NamedTuple):
    test_set: SetReport
    cells: dict[str, GridCell]
    """By run."""


class Grid(NamedTuple):
    runs: list[str]
    """Best first."""
    against: str
    rows: list[GridRow]
    means: dict[str, Cell]

    @property
    def is_weighted(self) -> bool:
        return len({row.test_set.weight for row in self.rows}) > 1

    def leading(self, most: int) -> list[str]:
        """Keep the best runs, and the one that they are set against."""
        kept = list(dict.fromkeys([self.against, *self.runs]))[:most]
        return [run for run in self.runs if run in kept]

    def rows_worth_showing(self, most: int) -> list[GridRow]:
        """Keep some rows in their order, favouring those in which a run is clearly better or worse."""
        clear_first = sorted(self.rows, key=lambda row: not any(cell.is_clear for cell in row.cells.values()))
        kept = {row.test_set.name for row in clear_first[:most]}
        return [row for row in self.rows if row.test_set.name in kept]

    def note(self, runs: Sequence[str], rows: Sequence[GridRow]) -> str:
        """Write what stands under a table of some of the runs and rows."""
        sentences = []
        if any(cell.verdict for row in self.rows for cell in row.cells.values()):
            sentences.append(
                f"“Better” and “worse” are against “{self.against}”, and allow for the number of runs and sets."
            )
        left_out = {"more run": len(self.runs) - len(runs), "more test set": len(self.rows) - len(rows)}
        if more := listed(counted(count, noun) for noun, count in left_out.items() if count):
            sentences.append(f"The report has {more}.")
        return " ".join(sentences)

    def sets_where(self, run: str, verdict: Outcome) -> list[str]:
        return [row.test_set.name for row in self.rows if row.cells[run].verdict == verdict]

    @property
    def title(self) -> str:
        """About the best run that is set against another."""
        run = next((run for run in self.runs if any(row.cells[run].verdict for row in self.rows)), None)
        if run is None:
            return "Each run on each test set"
        wins = len(self.sets_where(run, "better"))
        losses = len(self.sets_where(run, "worse"))
        if not wins and not losses:
            return f"No single test set tells “{run}” from “{self.against}”"
        count = wins or losses
        where = f"{count} of {counted(len(self.rows), 'test set')}" if count < len(self.rows) else "every test set"
        title = f"“{run}” is clearly {'better' if wins else 'worse'} than “{self.against}” on {where}"
        return f"{title}, and clearly worse on {losses}" if wins and losses else title


def make_grid(result: Result, positive: str | None) -> Grid:
    """Give each run's primary metric on each test set, and its mean over them."""
    runs = rank_runs(result, positive)
    metric = result.primary_metric
    scope = result.lookup.scope(metric, positive)
    verdicts = {
        (outcome.run, outcome.test_set): outcome.verdict for outcome in result.set_outcomes if outcome.positive == scope
    }

    def make_row(test_set: SetReport) -> GridRow:
        present = [run.name for run in test_set.report.runs]
        cells = dict(zip(present, make_cells(result, present, metric, positive, test_set=test_set.name), strict=True))
        return GridRow(test_set, {run: GridCell(cells.get(run), verdicts.get((run, test_set.name))) for run in runs})

    means = dict(zip(runs, make_cells(result, runs, metric, positive), strict=True))
    against = runs[0] if result.is_sweep else result.baseline
    return Grid(runs, against, list(map(make_row, result.test_sets)), means)


def describe_size(result: Result) -> str:
    """Write, for example, "2,600 rows in 2 test sets", or else "logged numbers"."""
    sets = f" in {counted(len(result.test_sets), 'test set')}" if result.test_sets else ""
    if timeline := result.timeline:
        size = counted(result.test_set.rows, result.test_set.unit)
        return f"{size} {timeline.during(timeline.compared)}" if timeline.compared else f"no complete {timeline.every}"
    size = counted(result.test_set.rows, result.test_set.unit) if result.has_predictions else "logged numbers"
    return size + sets
