"""Telling the outputs of any release from a user's files of the same names."""

import re
from pathlib import Path

from reportgen.stores.places import start_of

_GENERATOR = r'<meta name="generator" content="reportgen">'

_SIGNS = {
    "report.html": r'\A<!doctype html>\s.{,200}<meta name="reportgen-build"',
    "results.json": r'\A\{\s*"format_version": ?\d+,\s*"title":.*"build_id":.*"reportgen":',
    "metrics.csv": r"\Arun,positive,slice_column,slice_value,metric,value,low,high,reason\b",
    "summary.md": r"\A# [^\n]*\n\s*\*\*.*\n\| Run \|.*\nJudged on (\d|logged numbers)",
    "junit.xml": (
        r"\A<\?xml version='1.0' encoding='utf-8'\?>\s+"
        r'<testsuites (tests="\d+" failures="\d+" errors="0")>\s+'
        r'<testsuite \1 (skipped="\d+" )?name="[^"]*" timestamp="[\dT:-]{19}">\s+'
        r'<testcase classname="[^"]*" name="[^"]*">\s+<(system-out|failure|skipped)'
    ),
    "brief.html": _GENERATOR,
    "report-static.html": _GENERATOR,
    "report.eml": r"\AX-Mailer: reportgen\b",
    "report.pdf": r"/Creator \(reportgen\)",
    "slack.json": r'"block_id": "reportgen"',
    "index.html": rf"{_GENERATOR}|newest first\. A date links to its report",
}
"""By name, what every release has written near the start of the file. Git may have changed its line ends."""


def is_ours(path: Path) -> bool:
    """Say whether an output that reportgen wrote stands at the path."""
    start = start_of(path) if path.name in _SIGNS else None
    return start is not None and re.search(_SIGNS[path.name].encode(), start, re.DOTALL) is not None
