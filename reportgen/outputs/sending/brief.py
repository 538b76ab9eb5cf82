"""The report in brief, cut to size once for the e-mail, its plain twin, Slack and a notebook."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markupsafe import Markup

from reportgen.common.wording import counted, distinctly_shortened, long_date, one_line, shortened
from reportgen.outputs import failure, gates
from reportgen.outputs.findings import merge_findings
from reportgen.outputs.gates import Notice, Tone
from reportgen.outputs.leaderboard import Leaderboard, Line, make_leaderboard, preferred_metric
from reportgen.outputs.page.environment import environment
from reportgen.outputs.page.models.bars import Bar, place_bars
from reportgen.outputs.page.models.colours import make_readable
from reportgen.outputs.run_facts import baseline_noun, count_runs
from reportgen.outputs.sending import nights
from reportgen.outputs.set_grid import GridRow, describe_size, make_grid
from reportgen.result import Result

MOST_RUNS = 8
MOST_SETS = 12
MOST_SET_RUNS = 3
_MOST_ITEMS = 4
_LONGEST = 450
_LONGEST_NAME = 48


class SetTable(NamedTuple):
    runs: list[str]
    rows: list[GridRow]
    note: str


class Column(NamedTuple):
    label: str
    place: int


class BarWidths(NamedTuple):
    """An interval as a row of table cells, each in percent of the axis."""

    before: int
    below: int
    dot: int
    above: int
    after: int


class Brief(NamedTuple):
    title: str
    about: str
    failure: str | None
    """If the build fails, what failed and what to do. It stands above the verdict."""
    streak: str | None
    gates: list[Notice]
    """They lead, unless every one passed."""
    headline: str
    sentences: list[str]
    caveats: str
    serious: list[Notice]
    board: Leaderboard
    lines: list[Line]
    names: dict[str, str]
    """Of the runs, cut short."""
    skipped: dict[str, int]
    """By run, how many are left out just above it."""
    measure: str
    preferred: Column | None
    notes: str
    """Under the leaderboard."""
    sets: SetTable | None
    after: list[Notice]
    """What changed, and the warnings."""
    trend: nights.RecentNights | None
    url: str | None

    @property
    def subject(self) -> str:
        exceptions = (f"{notice.heading}." for notice in self.gates if notice.tone != "good")
        return self.failure or " ".join([*exceptions, self.headline])


def brief_of(result: Result) -> Brief:
    verdict = result.verdicts[0]
    board = make_leaderboard(result, verdict.positive)
    findings = list(merge_findings(gates.other_findings(result)))
    lines = [line for line in board.abridged(MOST_RUNS) if line.role != "trivial"]
    lines += _find_best_trivial(result, board)
    runs = [line.run for line in board.lines]
    baseline = (
        [f"{baseline_noun(result)}: “{shortened(result.baseline, _LONGEST_NAME)}”"]
        if len(result.runs) > 1 and not result.is_sweep
        else []
    )
    serious = [_without_paths(result, finding.message) for finding in findings if finding.level == "serious"]
    warnings = [_without_paths(result, finding.message) for finding in findings if finding.level == "warning"]
    failure_headline = failure.headline(result)
    streak = failure.streak(result)
    preferred = _column_of_the_pick(result, board)
    return Brief(
        title=_cut(result.title, 200),
        about=" · ".join(
            [
                long_date(result.built),
                count_runs(result),
                describe_size(result),
                *baseline,
            ]
        ),
        failure=failure_headline and _cut(failure_headline),
        streak=streak and _cut(streak),
        gates=[_cut_notice(*notice) for notice in gates.notices(result, names_files=False)],
        headline=_cut(verdict.headline),
        sentences=list(map(_cut, verdict.sentences)),
        caveats=_cut(" ".join(verdict.caveats), 3 * _LONGEST),
        serious=[_cut_notice("caution", "Before you rely on this", serious)] if serious else [],
        board=board,
        lines=lines,
        names=dict(zip(runs, (_cut(name, 120) for name in distinctly_shortened(runs, _LONGEST_NAME)), strict=True)),
        skipped=board.skipped_above(lines),
        preferred=Column(
            _cut(result.lookup.label(board.metrics[preferred], verdict.positive, start=True), 120), preferred
        )
        if preferred
        else None,
        measure=_cut(result.lookup.label(result.primary_metric, verdict.positive, start=True), 120),
        notes=_cut(" ".join(_write_notes(result, board, lines)), 2 * _LONGEST),
        sets=_tabulate_sets(result) if result.test_sets else None,
        after=[
            *(_cut_notice(*notice) for notice in nights.changes(result)),
            *([_cut_notice("plain", counted(len(warnings), "warning"), warnings)] if warnings else []),
        ],
        trend=nights.recent_nights(result),
        url=result.appearance.url,
    )


def as_fragment(result: Result, attached: Sequence[str] = (), not_made: Sequence[str] = ()) -> str:
    """Write HTML of tables and inline styles, which is all that mail programs keep."""
    brief = brief_of(result)
    bars = [_measure_bar(bar) if bar else None for bar in place_bars(brief.lines)]
    template = environment().get_template("sending/brief-body.html")
    return template.render(
        brief=brief,
        bars=bars,
        has_bars=any(bars) and not brief.preferred,  # A phone has no room for both columns.
        accent=make_readable(result.appearance.accent or "#1d4f91").on_light,
        attached=attached,
        not_made=not_made,
        version=result.versions["reportgen"],
    )


def as_page(result: Result, attached: Sequence[str], not_made: Sequence[str]) -> str:
    """`not_made` are the files that should have been attached too."""
    template = environment().get_template("sending/brief.html")
    return template.render(title=_cut(result.title, 200), body=Markup(as_fragment(result, attached, not_made)))


def as_text(result: Result) -> str:
    brief = brief_of(result)
    blocks = [
        f"{brief.title}\n{brief.about}",
        brief.failure and " ".join(filter(None, [f"{brief.failure}.", brief.streak])),
        *map(as_list, brief.gates),
        f"{brief.headline}.",
        " ".join(brief.sentences),
        *map(as_list, brief.serious),
        brief.caveats,
        *map(as_list, tables_in_words(brief)),
        brief.notes,
        *map(as_list, brief.after),
        brief.url and f"The report: {brief.url}",
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def as_list(notice: Notice) -> str:
    return "\n".join([notice.heading, *(f"• {item}" for item in notice.items)])


def tables_in_words(brief: Brief) -> Iterator[Notice]:
    """Yield each table with a line to a row, for where columns would not line up."""

    def word_line(line: Line) -> str:
        cell = line.cells[0]
        preferred = brief.preferred and line.cells[brief.preferred.place].text
        role = f" ({line.role})" if line.role else ""
        return (
            f"{brief.names[line.run]}{role}: {cell.text}"
            + (f" [{cell.interval}]" if cell.interval else "")
            + (f", {cell.change}" if cell.change else "")
            + (f"; {brief.preferred.label}: {preferred}" if brief.preferred and preferred else "")
        )

    def with_gaps_marked() -> Iterator[str]:
        for line in brief.lines:
            if count := brief.skipped.get(line.run):
                yield f"… {counted(count, 'more run')}"
            yield word_line(line)

    yield Notice(
        "plain",
        brief.measure + (", with its 95% interval" if any(line.cells[0].interval for line in brief.lines) else ""),
        list(with_gaps_marked()),
    )
    if brief.trend:
        yield Notice("plain", _cut(brief.trend.heading), [night.in_words for night in brief.trend.nights])
    if brief.sets:
        runs = brief.sets.runs
        rows = brief.sets.rows
        items = [
            f"{_cut(row.test_set.name, _LONGEST_NAME)}: "
            + "; ".join(f"{brief.names[run]} {row.cells[run].marked}" for run in runs)
            for row in rows
        ]
        yield Notice("plain", "By test set", list(filter(None, [*items, _cut(brief.sets.note)])))


def _tabulate_sets(result: Result) -> SetTable:
    whole = make_grid(result, result.verdicts[0].positive)
    runs = whole.leading(MOST_SET_RUNS)
    rows = whole.rows_worth_showing(MOST_SETS)
    return SetTable(runs, rows, whole.note(runs, rows))


def _measure_bar(bar: Bar) -> BarWidths:
    dot_start = round(bar.at) - 2
    dot_end = round(bar.at) + 2
    start = min(round(bar.low), dot_start)
    end = max(round(bar.high), dot_end)
    return BarWidths(start, dot_start - start, dot_end - dot_start, end - dot_end, 100 - end)


def _cut(text: str, most: int = _LONGEST) -> str:
    return shortened(one_line(text), most)


def _cut_notice(tone: Tone, heading: str, items: Sequence[str]) -> Notice:
    rest = [f"And {len(items) - _MOST_ITEMS:,} more, in the report."] if len(items) > _MOST_ITEMS else []
    return Notice(tone, _cut(heading), [*map(_cut, items[:_MOST_ITEMS]), *rest])


def _find_best_trivial(result: Result, board: Leaderboard) -> list[Line]:
    trivial = {line.run: line for line in board.lines if line.role == "trivial"}
    return [trivial[run] for run in result.lookup.ranked(trivial, result.primary_metric, board.positive)[:1]]


def _write_notes(result: Result, board: Leaderboard, lines: Sequence[Line]) -> Iterator[str]:
    info = result.lookup.info[result.primary_metric]
    yield f"{info.label}: {info.meaning.replace('{positive}', f'“{board.positive}”')}"
    if board.compared:
        against = "the leader" if result.is_sweep else f"“{result.baseline}”"
        chance = "the luck of training" if info.is_logged else "chance"
        yield f"“Better” and “worse” are against {against}, and too large to be {chance}; “unclear” does not mean equal."
    if lines[-1].role == "trivial":
        yield "The trivial model learns nothing, and is there for scale."


def _without_paths(result: Result, message: str) -> str:
    """A finding about a file starts with its path, for which the run's name can stand."""
    subjects = {run.input.name: f"“{run.name}”" for run in result.runs if run.input}
    if result.test_set.input:
        subjects[result.test_set.input.name] = "The truth"
    path, colon, rest = message.partition(": ")
    return subjects.get(path, path) + colon + rest


def _column_of_the_pick(result: Result, board: Leaderboard) -> int | None:
    """Find the number that `prefer` goes by, unless the first column has it."""
    metric = preferred_metric(result)
    return board.metrics.index(metric) if metric in board.metrics[1:] else None
