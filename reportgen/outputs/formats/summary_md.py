"""The verdict and the leaderboard, short enough for a pull-request comment.

A later build knows this file for ours by its first heading, its bold verdict, its "Run" column and the words "Judged
on". If you reword those, widen its pattern in `outputs/ownership.py`, which must match every release's wording.
"""

import re
from collections.abc import Iterator, Sequence

from reportgen.common.wording import counted, distinctly_shortened, one_line, shortened, with_code
from reportgen.outputs import failure, gates
from reportgen.outputs.findings import merge_findings
from reportgen.outputs.leaderboard import Leaderboard, Line, make_leaderboard
from reportgen.outputs.set_grid import describe_size, make_grid
from reportgen.result import Result

NAME = "summary.md"
_MARKUP = re.compile(
    r"""
    [\\`*\[\]|~$\#]
    | (?<![^\W_])_ | _(?![^\W_])  # an underscore at the edge of a word
    | ^[-+=]                      # the start of a list or of a heading's line
    | :(?=//) | (?<=www)\.        # what would make an address a link
    """,
    re.VERBOSE,
)
_MOST_ITEMS = 10
_MOST_RUNS = 20
_MOST_COLUMNS = 8
_ROWS = {"same": "", "common": " that all runs have", "separate": " in all, each run on its own"}


def content(result: Result) -> list[bytes]:
    return [("\n\n".join(filter(None, _write_blocks(result))) + "\n").encode()]


def escape(text: str, most: int = 600) -> str:
    """Make Markdown show the text as typed: no emphasis, links, HTML, mentions or table cells."""
    text = shortened(one_line(text), most).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    text = _MARKUP.sub(r"\\\g<0>", text)
    return text.replace("@", "@&#8203;")


def escape_message(text: str) -> str:
    """Escape a message of ours, whose lines of config stay code."""
    parts = enumerate(with_code(shortened(one_line(text), 600)))
    return "".join(f"`{part}`" if at % 2 else _escape_between_code(part) for at, part in parts)


def _escape_between_code(text: str) -> str:
    """Escape the text, and keep the spaces that part it from the code on either side."""
    before = " " if text.startswith(" ") else ""
    after = " " if text.endswith(" ") and text != " " else ""
    return before + escape(text) + after


def _write_blocks(result: Result) -> Iterator[str]:
    verdict = result.verdicts[0]  # that for the first positive class
    yield f"# {escape(result.title, 200)}"
    if bad_news := failure.headline(result):
        yield " ".join([f"**{escape(bad_news)}.**", escape(failure.streak(result) or "")]).strip()
    for notice in gates.notices(result):
        yield f"**{escape(notice.heading)}.**"
        yield _write_bullets(notice.items)
    yield f"**{escape(verdict.headline)}.** {' '.join(map(escape_message, verdict.sentences))}"
    findings = list(merge_findings(gates.other_findings(result)))
    yield _write_bullets([finding.message for finding in findings if finding.level == "serious"])
    board = make_leaderboard(result, verdict.positive)
    lines = board.abridged(_MOST_RUNS)
    yield "\n".join(_write_leaderboard(result, board, [line for line in lines if line.role != "trivial"]))
    yield "\n".join(_write_set_table(result)) if result.test_sets else ""
    size = f"Judged on {describe_size(result)}{_ROWS[result.test_set.mode]}."
    yield f"{size} Brackets hold 95% intervals." if result.standings else size
    if url := result.appearance.url:
        yield f"[Open the report](<{url}>)"
    notes = [*verdict.caveats, *(assumption.message for assumption in result.assumptions)]
    yield _folded("More on this verdict", " ".join(map(escape_message, notes)))
    if trivial := [line for line in lines if line.role == "trivial"]:
        yield _folded("Trivial models, for scale", "\n".join(_write_leaderboard(result, board, trivial)))
    warnings = [finding.message for finding in findings if finding.level == "warning"]
    yield _folded(counted(len(warnings), "warning"), _write_bullets(warnings))


def _folded(title: str, content: str) -> str:
    return f"<details><summary>{title}</summary>\n\n{content}\n\n</details>" if content else ""


def _write_leaderboard(result: Result, board: Leaderboard, lines: Sequence[Line]) -> Iterator[str]:
    metrics = board.metrics[:_MOST_COLUMNS]
    labels = [escape(result.lookup.label(metric, board.positive, start=True), 80) for metric in metrics]
    compared = [f"Against the {board.against}"] if any(line.cells[0].verdict for line in lines) else []
    yield _write_row(["Run", labels[0], *compared, *labels[1:]])
    yield _write_row([":--", "--:", *(":--" for _ in compared), *("--:" for _ in labels[1:])])
    skipped = board.skipped_above(lines)
    for line, name in zip(lines, distinctly_shortened([line.run for line in lines], 80), strict=True):
        if line.run in skipped:
            yield _write_row([f"*… {counted(skipped[line.run], 'more run')}*", *("" for _ in (*labels, *compared))])
        first, *rest = line.cells[:_MOST_COLUMNS]
        value = f"{first.text} ({first.interval})" if first.interval else first.text
        figures = [value, *(first.change for _ in compared), *(cell.text for cell in rest)]
        yield _write_row([_write_name(line, name), *map(escape, figures)])


def _write_set_table(result: Result) -> Iterator[str]:
    table = make_grid(result, result.verdicts[0].positive)
    runs = table.leading(_MOST_COLUMNS)
    rows = table.rows_worth_showing(_MOST_RUNS)
    yield _write_row(["Test set", *map(escape, distinctly_shortened(runs, 40))])
    yield _write_row([":--", *("--:" for _ in runs)])
    for row in rows:
        yield _write_row([escape(row.test_set.name, 80), *(escape(row.cells[run].marked) for run in runs)])
    yield f"\n{escape(table.note(runs, rows))}"


def _write_name(line: Line, name: str) -> str:
    about = "; ".join(filter(None, [line.role, line.spread]))
    return escape(name) + (f" *({escape(about)})*" if about else "")


def _write_row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _write_bullets(items: Sequence[str]) -> str:
    rest = [f"… and {len(items) - _MOST_ITEMS:,} more in the report."] if len(items) > _MOST_ITEMS else []
    return "\n".join(f"- {escape_message(item)}" for item in [*items[:_MOST_ITEMS], *rest])
