"""Keeping years of nights in little memory. A night shares what has not changed, and leaves its sums in its file."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from reportgen.history.entry import HistoryEntry

_NEVER_SHARED = ("built", "runs", "sets", "metrics", "places", "sums")


def make_lean(entry: HistoryEntry, before: HistoryEntry | None, file: Path, test_set: str | None = None) -> None:
    """Change an entry that has just been read from `file`, so that it reads the same and takes less memory."""
    if before:
        _share_equal_fields(entry, before)
    for place, run in enumerate(entry.runs):
        if before and run.name in before.places:
            _share_equal_fields(run, before.run(run.name))
        object.__setattr__(run, "sums", _SumsInFile(file, test_set, place) if run.sums else _NO_SUMS)
    for name, of_set in entry.sets.items():
        make_lean(of_set, before.sets.get(name) if before else None, file, name)


def _share_equal_fields(record: Any, before: Any) -> None:
    for name in record.__slots__:
        ours = getattr(record, name)
        theirs = getattr(before, name)
        if ours is not theirs and name not in _NEVER_SHARED and ours == theirs and _is_written_alike(ours, theirs):
            object.__setattr__(record, name, theirs)


def _is_written_alike(ours: object, theirs: object) -> bool:
    """To Python, a setting of 1 equals one of 1.0 or of true."""
    return not ours or not isinstance(ours, dict) or repr(ours) == repr(theirs)


@dataclass(frozen=True, slots=True, eq=False)
class _SumsInFile(Mapping[str, str]):
    """A run's sums are most of a file, and a gate wants only those of one or two nights."""

    file: Path
    test_set: str | None
    run: int

    def __getitem__(self, part: str) -> str:
        return self._read()[part]

    def __iter__(self) -> Iterator[str]:
        return iter(self._read())

    def __len__(self) -> int:
        return len(self._read())

    def _read(self) -> dict[str, str]:
        """A file that has gone or been damaged meanwhile holds none."""
        with contextlib.suppress(OSError, ValueError, LookupError):
            stored = from_json(self.file.read_bytes().removeprefix(b"\xef\xbb\xbf"))
            entry = stored if self.test_set is None else stored["sets"][self.test_set]
            return dict(entry["runs"][self.run]["sums"])
        return {}


_NO_SUMS: Mapping[str, str] = {}
