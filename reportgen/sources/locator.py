"""Resolving a config's paths, and gathering what is noticed on the way."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from reportgen.common.addresses import is_url
from reportgen.config import Problems, paths
from reportgen.config.key_types import Query
from reportgen.config.keys import Config, ReadOptions, Run
from reportgen.config.yaml_document import KeyPath
from reportgen.result import Assumption, Finding
from reportgen.sources.job import Latitude
from reportgen.sources.source import Source
from reportgen.sources.sql.queries import bind_query
from reportgen.stores.places import STANDARD_INPUT, STANDARD_INPUTS_NAME, locate


@dataclass
class Locator:
    """Resolves the config's paths, and reports the ones that lead nowhere."""

    config: Config
    folder: Path
    day: date
    problems: Problems
    cleanup: contextlib.ExitStack = field(default_factory=contextlib.ExitStack)
    latitude: Latitude = field(default_factory=Latitude)
    findings: list[Finding] = field(default_factory=list)
    assumptions: list[Assumption] = field(default_factory=list)
    typed: Sequence[Run] = ()
    """For one of several test sets: the entries of `runs` before its name was filled in."""
    test_set: str | None = None
    as_of: date | None = None
    """The build's time, if that is known more exactly than its `day`."""

    @contextlib.contextmanager
    def checking(self, key: KeyPath) -> Iterator[None]:
        """Report a ValueError as a problem with the key, and go on."""
        try:
            yield
        except ValueError as error:
            self.problems.add(key, str(error))

    def place(self, key: KeyPath, text: str | None, must_exist: bool = False) -> Path | None:
        """Resolve the path of a folder or a file that is not data."""
        with self.checking(key):
            if text is not None:
                text = paths.expand(text, self.day)
                if must_exist:
                    return paths.matches(text, self.folder)[0]
                return self.path(text)
        return None

    def source(self, data: Any, options: ReadOptions, frame_name: str, is_local: bool = False) -> Source:
        """Resolve a path or a query, or take a frame from Python. Either of the latter is named after `frame_name`.

        Another engine finds its files itself, unless `is_local` says that they are read here.
        """
        if isinstance(data, Query):
            return self._of_query(data, options, frame_name.replace("frame", "query", 1), is_local)
        if not isinstance(data, str):
            return Source(frame_name, options, frame=data)
        text = paths.expand(data, self.day)
        name = STANDARD_INPUTS_NAME if text == STANDARD_INPUT else paths.shown(text, self.folder)
        if self.config.engine != "local" and not is_local:
            path = paths.matches(text, self.folder)[0] if text == STANDARD_INPUT else None
            return Source(name, options, address=text if is_url(text) else str((path or self.path(text)).absolute()))
        files = paths.parts_of(paths.matches(text, self.folder))
        return Source(name, options, tuple(files))

    def path(self, text: str) -> Path:
        return locate(text, self.folder)

    def _of_query(self, query: Query, options: ReadOptions, name: str, is_local: bool) -> Source:
        if self.config.engine != "local" and not is_local:
            raise ValueError("Spark runs no queries here. Set `engine: local`, or pass it a DataFrame from Python.")
        return Source(name, options, query=bind_query(query, self.folder, self.day, self.test_set))

    def absent(self, error: paths.AbsentError, name: str, why: str = "there is no data at") -> Source:
        """Raise the error, unless `if_missing: report` lets the build go on without that run."""
        if self.config.if_missing == "stop":
            hint = " If a run may lack a test set, set `if_missing: report`."
            raise paths.AbsentError(f"{error}{hint}") if self.typed else error
        return Source(name, self.config.read, absent=f"{why} {name}")
