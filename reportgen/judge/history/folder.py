"""Reading the history folder, and finding in it what a build is set against."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from reportgen.errors import InputError
from reportgen.judge.history.entry import HISTORY_VERSION, HistoryEntry
from reportgen.result import Finding, Key
from reportgen.result.stored import NewerFormat, read_versioned


class Reference(NamedTuple):
    builds: list[HistoryEntry]
    """The latest that qualifies, if any. Then any that it could not read at the time, and was never set against; and,
    if it did not hold this number to a limit, the latest that did."""
    unread: list[str]
    """The files that might hold a better one. While there are some, a gate can fail but cannot pass."""


@dataclass(frozen=True)
class Past:
    """The builds before this one, oldest first and by file name, and the files among them that cannot be read."""

    files: Mapping[str, HistoryEntry] = field(default_factory=dict)
    unread: Sequence[str] = ()
    of_other_sets: bool = False
    """Whether there are also builds that lacked this test set."""

    @property
    def builds(self) -> list[HistoryEntry]:
        return list(self.files.values())

    @property
    def is_empty(self) -> bool:
        return not (self.files or self.unread or self.of_other_sets)

    def of_set(self, name: str | None, fingerprints: Mapping[str | None, str]) -> "Past":
        """As one of this build's test sets sees it; a lone one has no name.

        A set is known by its name, or else, if it has been renamed, by its rows.
        """
        fingerprint = fingerprints[name]
        is_distinct = list(fingerprints.values()).count(fingerprint) == 1

        def own(build: HistoryEntry) -> HistoryEntry | None:
            if name in build.sets:
                return build.of_set(name)
            unclaimed = [build.of_set(old) for old in build.sets if old not in fingerprints] if build.sets else [build]
            same = [entry for entry in unclaimed if entry.test_set == fingerprint and is_distinct]
            return same[0] if len(same) == 1 else build if name is None else None

        files = {file: entry for file, build in self.files.items() if (entry := own(build))}
        return Past(files, self.unread, len(files) < len(self.files))

    @property
    def last_good(self) -> HistoryEntry | None:
        return next(filter(_is_good, reversed(self.builds)), None)

    def reference(
        self, key: Key, test_set: str | None, fits: Callable[[HistoryEntry], bool] = lambda entry: True
    ) -> Reference:
        """Among the builds whose gates passed and that hold the run on that test set; with None, on any."""

        def qualifies(entry: HistoryEntry) -> bool:
            return _is_good(entry) and entry.holds(key.run) and test_set in (None, entry.test_set) and fits(entry)

        latest = next(filter(qualifies, reversed(self.builds)), None)
        if latest is None:
            return Reference([], list(self.unread))
        restored = [self.files[name] for name in latest.unread if name in self.files]
        later = [name for name in self.unread if name[:10] > str(latest.day) or _is_same_day(name, latest)]
        unread = dict.fromkeys([*(name for name in latest.unread if name in self.unread), *later])
        vouching = (
            one for one in reversed(self.builds) if qualifies(one) and one.vouches_for(key.run) and one.row(key)
        )
        builds = [latest, *filter(qualifies, restored), *islice(vouching, 1)]
        return Reference(list({one.file_name: one for one in builds}.values()), list(unread))


@dataclass(frozen=True)
class HistoryFolder:
    files: Mapping[str, HistoryEntry] = field(default_factory=dict)
    """By name, oldest first."""
    unread: Mapping[str, Finding] = field(default_factory=dict)

    @property
    def builds(self) -> list[HistoryEntry]:
        return list(_without_rebuilt(self.files.items()).values())

    def gated_classes(self, day: date, test_set: str | None = None) -> list[str]:
        """Those of the latest build, up to that day, whose gates had to choose a class."""
        entries = (own.sets.get(test_set) if test_set else own for own in reversed(self.builds) if own.day <= day)
        return next((entry.gated_classes for entry in entries if entry and entry.gated_classes), [])

    def baseline(self, day: date) -> str | None:
        """That of the latest good build up to that day."""
        return next((entry.baseline for entry in reversed(self.builds) if entry.day <= day and _is_good(entry)), None)

    def before(self, day: date, build_id: str) -> Past:
        """A rebuild sees what that day's first build of the same inputs saw, unless one of them was accepted."""
        files = [(name, entry) for name, entry in self.files.items() if entry.day <= day]
        same = [at for at, (_, entry) in enumerate(files) if (entry.day, entry.build_id) == (day, build_id)]
        end = max((at + 1 for at in same if files[at][1].accepted), default=same[0] if same else None)
        return Past(_without_rebuilt(files[:end]), [name for name in self.unread if name[:10] <= str(day)])

    def next_sequence(self, day: date) -> int:
        taken = [entry.sequence + 1 for entry in self.files.values() if entry.day == day]
        return max(taken, default=0) + sum(name.startswith(str(day)) for name in self.unread)

    def ends_with(self, entry: HistoryEntry) -> bool:
        """Whether the last build of its day had the same inputs and the same outcome, or was accepted."""
        last = next((other for other in reversed(list(self.files.values())) if other.day == entry.day), None)
        if last is None or last.build_id != entry.build_id:
            return False
        return last.accepted or (not entry.accepted and _outcome(last) == _outcome(entry))

    def with_entry(self, entry: HistoryEntry) -> "HistoryFolder":
        return HistoryFolder(_in_order({**self.files, entry.file_name: entry}), self.unread)


def read_folder(folder: Path) -> HistoryFolder:
    entries, unread = {}, {}
    try:
        files = sorted(path for path in folder.iterdir() if path.match("[0-9]*.json")) if folder.exists() else []
    except OSError as error:
        raise InputError(f"{folder}: cannot read this history folder ({error.strerror}).\nCheck `history`.") from error
    for file in files:
        name = f"{folder.name}/{file.name}"
        try:
            entry = HistoryEntry.model_validate(read_versioned(file, name, HISTORY_VERSION))
            if not all(map(_is_whole, [entry, *entry.sets.values()])):
                raise InputError(name)
            entries[file.name] = entry
        except NewerFormat as error:
            message = f"{' '.join(str(error).split())} Until then it is left out of the history."
            unread[file.name] = Finding(level="warning", code="newer-history", message=message)
        except (InputError, ValidationError):
            message = f"The history file {name} is damaged. It was skipped and left in place; restore or delete it."
            unread[file.name] = Finding(level="warning", code="damaged-history", message=message)
    return HistoryFolder(_in_order(entries), unread)


def read_history(folder: Path) -> tuple[list[HistoryEntry], list[Finding]]:
    """The builds, oldest first, and a warning for each file that could not be read."""
    found = read_folder(folder)
    return found.builds, list(found.unread.values())


def _is_whole(entry: HistoryEntry) -> bool:
    return bool(entry.runs) and all(len(series) == len(entry.runs) for series in entry.metrics.values())


def _is_good(entry: HistoryEntry) -> bool:
    return entry.passed or entry.accepted


def _outcome(entry: HistoryEntry) -> object:
    return entry.passed, entry.unread, entry.gates and entry.gates.counts


def _is_same_day(name: str, entry: HistoryEntry) -> bool:
    """A file of the entry's own day may be later than it; an accepted build overrules it."""
    return name.startswith(str(entry.day)) and not entry.accepted


def _in_order(files: Mapping[str, HistoryEntry]) -> dict[str, HistoryEntry]:
    def place(name: str) -> tuple[date, int, float, str]:
        return files[name].day, files[name].sequence, files[name].built.timestamp(), name

    return {name: files[name] for name in sorted(files, key=place)}


def _without_rebuilt(files: Iterable[tuple[str, HistoryEntry]]) -> dict[str, HistoryEntry]:
    """Of a day's builds of the same inputs, only the last counts."""
    ordered = list(files)
    last = {(entry.day, entry.build_id): name for name, entry in ordered}
    return {name: entry for name, entry in ordered if last[entry.day, entry.build_id] == name}
