"""What the commands print. Users' text is never read as markup or as a control sequence."""

import contextlib
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from reportgen.common.wording import counted, distinctly_shortened, listed, one_line, shortened
from reportgen.outputs import failure, gates, size
from reportgen.outputs.findings import merge_findings
from reportgen.outputs.leaderboard import make_leaderboard
from reportgen.outputs.ownership import is_ours
from reportgen.outputs.run_facts import describe_facts
from reportgen.outputs.set_grid import make_grid
from reportgen.result import Differences, Finding, Input, Result
from reportgen.result.model import OUTPUTS
from reportgen.stores.places import tidied

_MOST_RUNS = 20
_MOST_LABELS = 20
_MOST_LINES = 20
_MOST_COLUMNS = 8
_Column = tuple[str, list[Text]]
_STYLES = {"better": "green", "worse": "red", "serious": "bold red", "warning": "yellow"}
_STYLES |= {"bad": "bold red", "caution": "yellow", "good": "green"}


def say(text: str, style: str = "", error: bool = False, indent: int = 0) -> None:
    Console(stderr=error).print(Text(" " * indent + one_line(text), style), soft_wrap=True)


def show(result: Result, folder: Path) -> None:
    """Print the gates, the verdict and the leaderboard, after a build or a redraw."""
    show_findings(gates.other_findings(result))
    if large := size.warning(result, folder):
        say(f"Warning: {large}", _STYLES["warning"], error=True)
    _show_assumptions(result)
    if bad_news := failure.headline(result):
        say(" ".join(filter(None, [f"{bad_news}.", failure.streak(result)])), _STYLES["bad"])
    for notice in gates.notices(result):
        say(f"{notice.heading}.", _STYLES[notice.tone])
        _show_list(notice.items, _STYLES[notice.tone])
    verdict = result.verdicts[0]
    say(f"{verdict.headline}.", "bold")
    for sentence in [*verdict.sentences, *verdict.caveats]:
        say(sentence)
    _print_table(_tabulate_leaderboard(result))
    if result.test_sets:
        _show_sets(result)
    more = [file for files in OUTPUTS.values() for file in files if is_ours(folder / file)]
    say(f"Wrote {listed([tidied(folder / 'report.html'), *more])}")


def show_findings(findings: Iterable[Finding]) -> None:
    for finding in merge_findings(findings):
        label = "Note" if finding.level == "note" else "Warning"
        say(f"{label}: {finding.message}", _STYLES.get(finding.level, ""), error=True)


def show_reading(result: Result) -> None:
    """Print, for `reportgen check`, how each file was understood."""
    for test_set in result.test_sets:
        say(f"Test set “{test_set.name}”", "bold underline")
        _show_files(result.of_set(test_set.name))
    if result.test_sets:
        say(
            f"The mean over the sets is ranked by {result.lookup.label(result.primary_metric, result.verdicts[0].positive)}.",
            "bold",
        )
    else:
        _show_files(result)
    show_findings(result.findings)
    _show_assumptions(result)
    if result.missing:
        lacking = counted(len(result.missing), "run")
        if result.test_sets:
            lacking = f"all of {lacking}"
        say(
            f"The config builds, but without {lacking}.",
            "yellow",
        )
    else:
        say("The config is ready to build.", "green")


def _show_assumptions(result: Result) -> None:
    for assumption in result.assumptions:
        say(f"Note: {assumption.message}", error=True)


def _show_files(result: Result) -> None:
    test_set = result.test_set
    if test_set.input:
        _show_input("The truth", test_set.input)
    without_predictions = [run.name for run in result.runs if run.input is None]
    unlisted = set(without_predictions[_MOST_RUNS:])
    for run in (run for run in result.runs if run.name not in unlisted):
        if run.input:
            _show_input(f"Run “{run.name}”", run.input)
        else:
            say(f"Run “{run.name}”: no predictions", "bold")
        for file in run.side_files[:_MOST_LINES]:
            say(f"{'beside it' if run.input else 'read from'}: {file.name}", indent=2)
        if facts := describe_facts(run):
            say(facts, indent=2)
        if run.repeats:
            labels = run.trainings if len(run.trainings) <= _MOST_LABELS else [*run.trainings[:_MOST_LABELS], "…"]
            say(f"{counted(len(run.trainings), 'training')}: {'; '.join(labels)}", indent=2)
    if unlisted:
        say(f"… and {counted(len(unlisted), 'more run')} without predictions.", "bold")
    if result.has_predictions:
        say(f"Task: {result.task}, on {counted(test_set.rows, test_set.unit)}.", "bold")
    if test_set.classes:
        say(
            f"Classes: {listed((f'{info.name} ({info.rows:,})' for info in test_set.classes), _MOST_LABELS)}.", indent=2
        )
    if logged := [info.name for info in result.glossary if info.is_logged]:
        say(f"Logged numbers: {', '.join(logged)}.", indent=2)
    say(f"Baseline: {result.baseline}.", indent=2)
    say(f"Primary metric: {result.lookup.label(result.primary_metric, result.verdicts[0].positive)}.", indent=2)


def show_differences(differences: Differences) -> None:
    """Print what `--verify` found."""
    for subject, lines in differences._asdict().items():
        say(f"The {subject} {'differ:' if lines else 'are the same.'}", "bold red" if lines else "green")
        _show_list(lines)


@contextlib.contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    """Yield a function to tell how many runs are done, and of how many. It draws on a terminal only."""
    if not sys.stderr.isatty():
        yield lambda done, of: None
        return
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = ("Evaluating runs", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, of: bar.update(task, completed=done, total=of)


def _show_list(lines: Sequence[str], style: str = "") -> None:
    for line in lines[:_MOST_LINES]:
        say(line, style, indent=2)
    if len(lines) > _MOST_LINES:
        say(f"… and {len(lines) - _MOST_LINES:,} more.", indent=2)


def _show_input(owner: str, read: Input) -> None:
    say(f"{owner}: {read.name} ({read.format}, {counted(read.rows, 'row')})", "bold")
    for line in [*(f"{role}: {column}" for role, column in read.columns.items()), *read.notes]:
        say(line, indent=2)


def _show_sets(result: Result) -> None:
    table = make_grid(result, result.verdicts[0].positive)
    runs = table.leading(_MOST_COLUMNS)
    rows = table.rows_worth_showing(_MOST_LINES)
    columns = [
        ("Test set", [Text(name) for name in distinctly_shortened([one_line(row.test_set.name) for row in rows], 32)])
    ]
    for run, name in zip(runs, distinctly_shortened(list(map(one_line, runs)), 24), strict=True):
        columns.append(
            (name, [Text(row.cells[run].marked, _STYLES.get(row.cells[run].verdict or "", "")) for row in rows])
        )
    shown = _print_table(columns)
    say(table.note(runs[: shown - 1], rows))


def _tabulate_leaderboard(result: Result) -> list[_Column]:
    board = make_leaderboard(result, result.verdicts[0].positive)
    lines = board.abridged(_MOST_RUNS)
    short = distinctly_shortened([one_line(line.run) for line in lines], 32)
    names = [Text(name + (f" ({line.role})" if line.role else "")) for name, line in zip(short, lines, strict=True)]
    columns = [("Run", names)]

    def add_metric(index: int, positive: str | None) -> None:
        label = result.lookup.label(board.metrics[index], positive, start=True)
        columns.append((shortened(one_line(label), 30), [Text(line.cells[index].text) for line in lines]))

    add_metric(0, board.positive)
    primary_cells = [line.cells[0] for line in lines]
    if any(cell.interval for cell in primary_cells):
        columns.append(("95% interval", [Text(cell.interval) for cell in primary_cells]))
    if board.compared:
        changes = [Text(cell.change, _STYLES.get(cell.verdict or "", "")) for cell in primary_cells]
        columns.append((f"Against {board.against}", changes))
    if any(line.trainings for line in lines):
        columns.append(("Spread", [Text(line.spread) for line in lines]))
    for index in range(1, len(board.metrics)):
        add_metric(index, None)
    for _, texts in columns:
        for line, text in zip(lines, texts, strict=True):
            if line.role == "trivial":
                text.stylize("dim")
    skipped = board.skipped_above(lines)
    for place, line in reversed(list(enumerate(lines))):
        if line.run in skipped:
            names.insert(place, Text(f"… {counted(skipped[line.run], 'more run')}", "dim"))
            for _, texts in columns[1:]:
                texts.insert(place, Text())
    return columns


def _print_table(columns: list[_Column]) -> int:
    """Print the columns that fit a terminal, so that no number is ever cut, and say how many that is."""
    console = Console()
    widths = [2 + max(len(header), *(text.cell_len for text in texts)) for header, texts in columns]
    while console.is_terminal and len(columns) > 2 and sum(widths[: len(columns)]) > console.width:
        columns = columns[:-1]
    table = Table(box=None, pad_edge=False)
    for at, (header, _) in enumerate(columns):
        table.add_column(Text(header), justify="right" if at else "left", overflow="fold")
    for texts in zip(*(texts for _, texts in columns), strict=True):
        table.add_row(*texts)
    (console if console.is_terminal else Console(width=400)).print("", table, "")
    return len(columns)
