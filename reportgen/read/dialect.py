"""Which character separates the cells of a text file, and splitting its lines by it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator

from reportgen import limits
from reportgen.errors import InputError
from reportgen.read import grid
from reportgen.read.numbers import is_number
from reportgen.read.table import check_width

SPACES = " "
NO_SEPARATOR = "\x1f"  # a single column: split on a character that text does not hold
NAMES = {",": "CSV", ";": "CSV with semicolons", "\t": "tab-separated text", SPACES: "space-separated text"}
NAMES[NO_SEPARATOR] = "text, one value a line"

csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))


def find_separator(name: str, start: str, hints: grid.Hints) -> str:
    """The separator under which the first lines make the best table."""
    if hints.options.separator:
        return hints.options.separator
    if told := re.match(r'"?sep=(.)"?\s*\n', start):  # Excel's hint
        return told[1]
    lines = start.split("\n", 120)[:120]
    while len(lines) > 8 and sum(map(len, lines)) > 500_000:
        del lines[len(lines) // 2 :]
    present = [mark for mark in ("\t", ";", ",", "|", SPACES) if any(mark in line for line in lines)]
    for mark in present:
        check_width(name, 0 if mark == SPACES else max(line.count(mark) for line in lines))
    text = "\n".join(lines)
    return max([*present, NO_SEPARATOR], key=lambda mark: _fit(list(split(text, mark)), mark, hints))


def split(text: str, separator: str, name: str | None = None) -> Iterator[grid.Record]:
    """Each record with the line it starts on. Given the file's name, broken quoting is an error."""
    if separator == SPACES:
        text = re.sub(r"(?m)^(# )? +| +$", "", text.replace("\t", " ").replace("\n# ", "\n#\xa0"))
        text = "#\xa0" + text[2:] if text.startswith("# ") else text
    elif '" ' in text:
        text = re.sub(rf'(?m)(?<!")" +(?={re.escape(separator)}|$)', '"', text)
    # Spark escapes a quote with a backslash, where other writers double it.
    escape = "\\" if re.search(rf'\\"(?![{re.escape(separator)}\n"]|$)', text) else None
    lines = io.StringIO(text, newline="\n")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=bool(name), escapechar=escape)
    line = 1
    try:
        for cells in reader:
            yield (line, ([cells[0].replace("#\xa0", "# "), *cells[1:]] if separator == SPACES and cells else cells))
            line = reader.line_num + 1
    except csv.Error as error:
        if name:
            raise InputError(
                f"{name}, line {line:,}: a quote opens here and does not close properly.\n"
                "Close it, and double any quote inside a quoted value."
            ) from error


def _fit(records: list[grid.Record], separator: str, hints: grid.Hints) -> tuple[float, ...]:
    width = grid.usual_width(records)
    if not width or (width == 1) != (separator == NO_SEPARATOR):
        return (-1,)
    rows = [cells for _, cells in records if not grid.is_blank(cells)]
    body = [cells for cells in rows[len(rows) // 3 :] if len(cells) == width]
    evenness = Counter(len(cells) for cells in rows[len(rows) // 3 :])[width] / len(rows[len(rows) // 3 :])
    known, _ = grid.known_header(records, hints)
    if known or separator == NO_SEPARATOR:
        return (min(known, 2), evenness, separator != SPACES, known) if known else (0, 0.5)
    numeric = sum(all(is_number(cells[at]) for cells in body) for at in range(min(width, 20)))
    decimals = width == 2 and all(re.fullmatch(r"-?\d", a) and b.isdigit() for a, b in body)
    one_value = {
        ",": body[0][0].startswith("[") or (decimals and any(len(cells[1]) > 1 for cells in body)),
        ";": not numeric and evenness < 1,
        "|": not numeric,
        SPACES: numeric < min(width, 20) and not (numeric and width >= 4),
    }
    return (-1,) if one_value.get(separator) else (0, evenness, separator != ",", width)
