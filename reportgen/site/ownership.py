"""Telling a site's files from a user's of the same names."""

from pathlib import Path

from reportgen.stores.places import start_of

SCRIPT_MARK = b"// Made by reportgen."
_MARKS = {
    ".html": (b'<meta name="generator" content="reportgen">', b'<meta name="reportgen-build"'),
    ".js": (SCRIPT_MARK,),
    ".svg": (b'data-generator="reportgen"',),
    ".xml": (b"<generator>reportgen</generator>",),
}


def is_of_a_site(path: Path) -> bool:
    """Say whether a file that reportgen wrote for a site stands at the path."""
    start = start_of(path, 300) or b""
    return any(mark in start for mark in _MARKS.get(path.suffix, ()))
