"""Reading the history folder, and finding in it what a build is set against."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from pydantic import ValidationError

from reportgen.errors import InputError
from reportgen.history import bundle
from reportgen.history.entry import HISTORY_VERSION, HistoryEntry
from reportgen.history.lean import make_lean
from reportgen.result import Finding
from reportgen.result.stored import NewerFormat, parse_versioned, read_versioned
from reportgen.stores.places import is_taken
from reportgen.stores.remote_path import RemotePath
from reportgen.stores.writing import refuse_the_web

INDEX = "index.html"
_FILES = "[0-9]*.json"


@dataclass(frozen=True)
class Past:
    """The builds before this one, oldest first and by file name, and the files among them that cannot be read."""

    files: Mapping[str, HistoryEntry] = field(default_factory=dict)
    unread: Sequence[str] = ()

    @cached_property
    def builds(self) -> list[HistoryEntry]:
        return list(self.files.values())

    def name_of(self, build: HistoryEntry) -> str:
        return next(name for name, entry in self.files.items() if entry is build)

    def of_set(self, name: str | None, fingerprints: Mapping[str | None, str]) -> "Past":
        """Give the history as one of this build's test sets sees it. A lone set has no name.

        A set is known by its name, or else, if it has been renamed, by its rows.
        """
        fingerprint = fingerprints[name]
        is_distinct = list(fingerprints.values()).count(fingerprint) == 1

        def entry_of_this_set(build: HistoryEntry) -> HistoryEntry | None:
            if name in build.sets:
                return build.of_set(name)
            unclaimed = [build.of_set(old) for old in build.sets if old not in fingerprints] if build.sets else [build]
            same = [entry for entry in unclaimed if entry.test_set == fingerprint and is_distinct]
            return same[0] if len(same) == 1 else build if name is None else None

        files = {file: entry for file, build in self.files.items() if (entry := entry_of_this_set(build))}
        return Past(files, self.unread)


@dataclass(frozen=True)
class HistoryFolder:
    files: Mapping[str, HistoryEntry] = field(default_factory=dict)
    """By name, oldest first."""
    unread: Mapping[str, Finding] = field(default_factory=dict)
    new_bundle: Iterable[bytes] | None = None
    """In a bucket, the content of the bundle if it is due to be written."""

    @property
    def builds(self) -> list[HistoryEntry]:
        return list(_without_rebuilt(self.files.items()).values())

    def gated_classes(self, day: date, test_set: str | None = None) -> list[str]:
        """Give the classes of the latest build, up to that day, whose gates had to choose some."""
        entries = (
            build.sets.get(test_set) if test_set else build for build in reversed(self.builds) if build.day <= day
        )
        return next((entry.gated_classes for entry in entries if entry and entry.gated_classes), [])

    def baseline(self, day: date) -> str | None:
        """Give the baseline of the latest good build up to that day."""
        return next((entry.baseline for entry in reversed(self.builds) if entry.day <= day and entry.passed), None)

    def up_to(self, day: date) -> Past:
        """Give every build of that day or an earlier one, which is what gates go by."""
        files = {name: entry for name, entry in self.files.items() if entry.day <= day}
        return Past(files, [name for name in self.unread if name[:10] <= str(day)])

    def as_of(self, day: date) -> "HistoryFolder":
        past = self.up_to(day)
        return HistoryFolder(past.files, {name: self.unread[name] for name in past.unread})

    def before(self, day: date, build_id: str) -> Past:
        """Give the builds that a trend shows. A rebuild has the trend of that day's first build of the same inputs."""
        files = self.up_to(day).files.items()
        return Past(_without_rebuilt(takewhile(lambda file: (file[1].day, file[1].build_id) != (day, build_id), files)))

    def next_sequence(self, day: date) -> int:
        taken = [entry.sequence + 1 for entry in self.files.values() if entry.day == day]
        return max(taken, default=0) + sum(name.startswith(str(day)) for name in self.unread)

    def ends_with(self, entry: HistoryEntry) -> bool:
        """Say whether the entry would add nothing to the last build of its day, which had the same inputs."""
        last = next((other for other in reversed(list(self.files.values())) if other.day == entry.day), None)
        if last is None or last.build_id != entry.build_id:
            return False
        if entry.accepts_any:
            return _acceptance(last) == _acceptance(entry) and _outcome(last) == _outcome(entry)
        return (last.accepts_any and last.passed == entry.passed) or _outcome(last) == _outcome(entry)

    def with_entry(self, entry: HistoryEntry) -> "HistoryFolder":
        return HistoryFolder(_in_order({**self.files, entry.file_name: entry}), self.unread)


def read_folder(folder: Path, known: HistoryFolder | None = None) -> HistoryFolder:
    """Read the folder's builds. A file never changes, so those that are `known` are not read again."""
    entries = dict(known.files if known else {})
    unread = {}
    files = [file for file in _list_files(folder) if file.name not in entries]
    fetched = bundle.fetch(folder, [file.name for file in files]) if isinstance(folder, RemotePath) else None
    for file in files:
        name = f"{folder.name}/{file.name}"
        try:
            content = fetched.contents[file.name] if fetched else file.read_bytes()
            entry = HistoryEntry.from_stored(parse_versioned(content, name, HISTORY_VERSION))
            if not all(map(_is_whole, [entry, *entry.sets.values()])):
                raise InputError(name)
            make_lean(entry, next(reversed(entries.values()), None), file)
            entries[file.name] = entry
        except NewerFormat as error:
            message = f"{' '.join(str(error).split())} Until then it is left out of the history."
            unread[file.name] = Finding(level="warning", code="newer-history", message=message)
        except (InputError, ValidationError, OSError):
            message = (
                f"The history file {name} is damaged, and was skipped. Restore it, or delete it if there is no copy."
            )
            unread[file.name] = Finding(level="warning", code="damaged-history", message=message)
    entries = dict(_marking_old_standards(_in_order(entries)))
    for lost in _standards_in_force(entries.values()) - entries.keys() - unread.keys():
        message = f"The history lacks {folder.name}/{lost}, which held a standard. Restore it, or accept another build."
        unread[lost] = Finding(level="warning", code="damaged-history", message=message)
    return HistoryFolder(entries, dict(sorted(unread.items())), fetched.new_bundle() if fetched else None)


def latest_title(folder: Path) -> str | None:
    """Give the title of a build of the last day, or the folder's name if none can be read; or None if it has none."""
    files = _list_files(folder)
    for file in reversed(files):
        with contextlib.suppress(InputError, KeyError):
            return str(read_versioned(file, file.name, HISTORY_VERSION)["title"])
    return folder.name if files else None


def _list_files(folder: Path) -> list[Path]:
    refuse_the_web(folder)
    try:
        is_there = isinstance(folder, RemotePath) or folder.exists()
        return sorted((path for path in folder.iterdir() if _is_named_like_one(path)), key=str) if is_there else []
    except OSError as error:
        raise InputError(f"{folder}: cannot read this history folder ({error.strerror}).\nCheck `history`.") from error


def is_history_file(path: Path) -> bool:
    """Say whether the path holds the bundle; or a build's entry, as it does if the same build ran twice at once."""
    if path.name == bundle.NAME:
        return is_taken(path)
    try:
        is_there = _is_named_like_one(path) and is_taken(path)
        return is_there and "sequence" in read_versioned(path, path.name, HISTORY_VERSION)
    except InputError:
        return False


def _is_named_like_one(path: Path) -> bool:
    return fnmatchcase(path.name, _FILES)


def read_history(folder: Path) -> tuple[list[HistoryEntry], list[Finding]]:
    """Give the builds, oldest first, and a warning for each file that could not be read."""
    found = read_folder(folder)
    return found.builds, list(found.unread.values())


def _marking_old_standards(files: Mapping[str, HistoryEntry]) -> Iterator[tuple[str, HistoryEntry]]:
    """A passing build of version 1 or 2 is a standard, unless it overturns a failure or a later release's build unjudged."""
    is_open = True
    for name, entry in files.items():
        judged_all = entry.gates is not None and not entry.gates.counts.get("let through")
        is_standard = entry.format_version < 3 and entry.passed and (is_open or judged_all or entry.format_version == 1)
        is_open = is_standard or (entry.format_version < 3 and entry.accepted)
        yield name, replace(entry, is_old_standard=True) if is_standard else entry


def _standards_in_force(builds: Iterable[HistoryEntry]) -> set[str]:
    """List the files that gates have gone by since the last build that was accepted as a whole."""
    since = takewhile(lambda build: not build.accepted, reversed(list(builds)))
    return {name for build in since for entry in (build, *build.sets.values()) for name in entry.standards}


def _is_whole(entry: HistoryEntry) -> bool:
    return bool(entry.runs) and entry.metrics.has_runs(len(entry.runs))


def _outcome(entry: HistoryEntry) -> object:
    return entry.passed, entry.gates and entry.gates.counts


def _acceptance(entry: HistoryEntry) -> object:
    return entry.accepted, entry.accepted_runs, entry.overrules


def _in_order(files: Mapping[str, HistoryEntry]) -> dict[str, HistoryEntry]:
    def place(name: str) -> tuple[date, int, float, str]:
        return files[name].day, files[name].sequence, files[name].built.timestamp(), name

    return {name: files[name] for name in sorted(files, key=place)}


def _without_rebuilt(files: Iterable[tuple[str, HistoryEntry]]) -> dict[str, HistoryEntry]:
    """Of a day's builds of the same inputs, only the last counts, and any that accepted something."""
    ordered = list(files)
    last = {(entry.day, entry.build_id): name for name, entry in ordered}
    return {name: entry for name, entry in ordered if last[entry.day, entry.build_id] == name or entry.accepts_any}
