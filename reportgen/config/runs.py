"""From the entries under `runs` to named runs, each with its files."""

import contextlib
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from reportgen import limits
from reportgen.config import paths
from reportgen.config.job import Problems, RunSpec, Source
from reportgen.config.keys import Config, ReadOptions, Run, answer_roles
from reportgen.config.secrets import masked, without_secrets
from reportgen.config.yaml_document import KeyPath
from reportgen.result import Finding
from reportgen.wording import quoted

_ENDINGS = re.compile(
    r"(\.(csv|tsv|txt|dat|gz|zstd?|parquet|pq|arrow|feather|ipc|\w*jsonl?|xls\w?|ods|np[yz]))+$", re.I
)


class _UnnamedRun(NamedTuple):
    entry_index: int
    source: Source
    names: list[str]
    """What the run could be called, shortest first."""
    params: dict[str, Any]


@dataclass
class Locator:
    """Resolves the config's paths, and reports the ones that lead nowhere."""

    config: Config
    folder: Path
    day: date
    problems: Problems
    cleanup: contextlib.ExitStack = field(default_factory=contextlib.ExitStack)
    findings: list[Finding] = field(default_factory=list)

    @contextlib.contextmanager
    def checking(self, key: KeyPath) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            self.problems.add(key, str(error))

    def place(self, key: KeyPath, text: str | None, must_exist: bool = False) -> Path | None:
        """A folder or file that is not data."""
        with self.checking(key):
            if text is not None:
                text = paths.expand(text, self.day)
                if must_exist or paths.is_url(text):
                    return paths.matches(text, self.folder)[0]
                return self._path(text)
        return None

    def source(self, data: Any, options: ReadOptions, frame_name: str) -> Source:
        if not isinstance(data, str):
            return Source(frame_name, options, frame=data)
        text = paths.expand(data, self.day)
        if self.config.engine != "local":
            address = text if paths.is_url(text) else str(self._path(text).absolute())
            return Source(paths.shown(without_secrets(text), self.folder), options, address=address)
        files = paths.parts_of(paths.matches(text, self.folder))
        return Source(paths.shown(text, self.folder), options, tuple(files))

    def runs(self) -> list[RunSpec]:
        found: list[_UnnamedRun] = []
        for index, run in enumerate(self.config.runs):
            origin = "each" if run.each else "mlflow" if run.mlflow else "predictions"
            with self.checking(("runs", index, origin)):
                found += self._find(index, run)
            if len(found) > limits.RUNS:
                message = f"over the limit of {limits.RUNS:,} runs. Split them among several reports."
                self.problems.add(("runs", index), message)
                return []
        specs = [self._spec(item, name) for item, name in zip(found, _distinct_names(found), strict=True)]
        seen: set[str] = set()
        for spec in specs:
            if spec.name in seen:
                self.problems.add(spec.key, f"two runs are called {quoted(spec.name)}. Give each its own `name`.")
            seen.add(spec.name)
        return [*specs, *self._unmatched(seen)]

    def _find(self, index: int, run: Run) -> Iterator[_UnnamedRun]:
        options = self.config.read.model_copy(update=run.read.given())
        prefix = f"{run.name} " if run.name else ""
        if run.mlflow:
            from reportgen.config.mlflow import fetch_runs

            fetched, findings = fetch_runs(run.mlflow, self.folder, self.day, self.cleanup, self.config)
            self.findings += findings
            for logged in fetched:
                source = replace(logged.source, options=options)
                yield _UnnamedRun(index, source, [prefix + name for name in logged.names], logged.params)
        elif run.each:
            pattern = paths.expand(run.each, self.day)
            try:
                found = self._each(pattern)
            except paths.AbsentError as error:
                shown = paths.shown(pattern, self.folder)
                yield _UnnamedRun(index, self._absent(error, shown, "nothing matches"), [run.name or shown], {})
                return
            for path in found[: limits.RUNS + 1]:
                shown = paths.shown(path, self.folder)
                try:
                    source = Source(shown, options, tuple(paths.parts_of([path])), address=str(path.absolute()))
                except paths.AbsentError as error:
                    source = self._absent(error, shown)
                yield _UnnamedRun(index, source, [prefix + name for name in _names_from(path, self.folder)], {})
        else:
            name = run.name or f"run {index + 1}"
            try:
                source = self.source(run.predictions, options, f"the frame of {name}")
            except paths.AbsentError as error:
                source = self._absent(error, paths.shown(paths.expand(str(run.predictions), self.day), self.folder))
            names = [name]
            if not run.name and isinstance(run.predictions, str):
                names = _names_from(without_secrets(paths.expand(run.predictions, self.day)), self.folder)
                names += [c for c in answer_roles(run.columns.given()).values() if isinstance(c, str)][:1]
                names += [f"{names[0]} {run.qualifier()}"] if run.qualifier() else []
            yield _UnnamedRun(index, source, names, {})

    def _path(self, text: str) -> Path:
        return self.folder / (Path(text).expanduser() if text.startswith("~/") else text)

    def _each(self, pattern: str) -> list[Path]:
        found = paths.matches(pattern, self.folder)
        if len(found) == 1 and found[0].is_dir() and not set(pattern) & set("*?"):
            found = sorted(found[0].glob("[!._]*"), key=paths.natural_order)
        if not (found := [path for path in found if not self._is_truth(path)]):
            raise paths.AbsentError(f"{quoted(pattern)} matches no prediction file. Check the pattern.")
        return found

    def _absent(self, error: paths.AbsentError, name: str, why: str = "there is no data at") -> Source:
        if self.config.if_missing == "stop":
            raise error
        return Source(name, self.config.read, absent=f"{why} {name}")

    def _unmatched(self, found: Collection[str]) -> Iterator[RunSpec]:
        """The runs that the baseline or a gate names, and that a pattern may have had on other nights."""
        patterns = [index for index, run in enumerate(self.config.runs) if run.predictions is None]
        for name in self.config.named_runs() if patterns and self.config.if_missing == "report" else ():
            if name not in found:
                source = Source(name, self.config.read, absent="no run has that name")
                yield self._spec(_UnnamedRun(patterns[0], source, [name], {}), name)

    def _is_truth(self, path: Path) -> bool:
        truth = self.config.truth
        return isinstance(truth, str) and path.resolve() == self._path(paths.expand(truth, self.day)).resolve()

    def _spec(self, found: _UnnamedRun, name: str) -> RunSpec:
        run = self.config.runs[found.entry_index]
        return RunSpec(
            name=name,
            key=("runs", found.entry_index),
            source=found.source,
            columns=self.config.columns.overridden_by(run.columns),
            own_columns=frozenset(run.columns.given()),
            entry=run,
            params=masked(found.params | run.params),
        )


def _names_from(path: PurePath | str, folder: Path) -> list[str]:
    """The file's name, then its folders' names, then ever more of the path."""
    path = PurePath(path)
    parts = (path.relative_to(folder) if path.is_relative_to(folder) else path).parts
    steps = [step for step in parts if not set(step) & set("*?") and step not in ("..", "/")] or ["run"]
    stems = [*steps[:-1], _ENDINGS.sub("", steps[-1]) or steps[-1]]
    return [*reversed(stems[-4:]), *("/".join(stems[-n:]) for n in (2, 3)), steps[-1]]


def _distinct_names(found: list[_UnnamedRun]) -> list[str]:
    """For the runs that would share a name, the first choice that tells them all apart."""
    names = [item.names[0] for item in found]
    for name in [name for name, count in Counter(names).items() if count > 1]:
        clash = [index for index, item in enumerate(found) if item.names[0] == name]
        for depth in range(1, 10):
            tried = [found[i].names[min(depth, len(found[i].names) - 1)] for i in clash]
            others = {other for index, other in enumerate(names) if index not in clash}
            if len(set(tried) - others) == len(clash):
                for index, choice in zip(clash, tried, strict=True):
                    names[index] = choice
                break
    return names
