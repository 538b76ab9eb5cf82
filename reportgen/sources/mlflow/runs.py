"""Runs logged in MLflow: find them, name them, and fetch their numbers and any prediction files."""

import contextlib
import os
import posixpath
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from reportgen import limits
from reportgen.common.addresses import scrubbed
from reportgen.common.suggestions import did_you_mean
from reportgen.common.wording import listed, named, one_line, quoted, shortened
from reportgen.config import ReadOptions
from reportgen.config.keys import Config
from reportgen.config.paths import expand, parts_of
from reportgen.config.source_keys import Mlflow
from reportgen.errors import how_to_install
from reportgen.result import Finding
from reportgen.sources.mlflow import metrics
from reportgen.sources.mlflow.facts import facts_of
from reportgen.sources.source import SideInputs, Source
from reportgen.sources.tracked import STANDS_IN, count_unfinished, unfinished_state

if TYPE_CHECKING:
    from reportgen.sources.mlflow.stores import Store

PAGE_SIZE = 200
_MOST_SEARCHED = 2 * limits.RUNS_WITHOUT_PREDICTIONS
_ID_DIGITS = 8
_PARENT = "mlflow.parentRunId"

_DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_ALLOW_FILE_STORE": "true",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
}
_SEARCH_FAILED = "MLflow could not be searched", "Check `tracking_uri`, `filter` and your credentials."


class LoggedRun(NamedTuple):
    names: list[str]
    source: Source
    params: dict[str, Any]
    family: str
    """The name of its parent run, or else its own."""


@dataclass(frozen=True)
class _Matches:
    """The MLflow runs that an entry's filter finds, oldest first, whether they finished or not."""

    runs: Sequence[Any]
    has_repeats: bool
    """Whether the config has `repeat_over`."""
    parents: Mapping[str, Any]
    """By id, whether the filter finds them or not."""
    models: Sequence[metrics.LoggedModel]
    """Those of the whole experiment."""

    @cached_property
    def finished(self) -> list[Any]:
        return [run for run in self.runs if run.info.status == "FINISHED"]

    @cached_property
    def _newest(self) -> dict[object, Any]:
        return {self._slot(run): run for run in self.runs}

    @cached_property
    def _newest_finished(self) -> dict[object, Any]:
        return {self._slot(run): run for run in self.finished}

    def is_newest_finished(self, run: Any) -> bool:
        return run is self._newest_finished[self._slot(run)]

    def stands_in_for_a_newer(self, run: Any) -> bool:
        return self.is_newest_finished(run) and run is not self._newest[self._slot(run)]

    def params_of(self, run: Any) -> dict[str, Any]:
        """A run takes the parameters of its parent and of its logged models too."""
        parent = self.parents.get(run.data.tags.get(_PARENT))
        inherited = (parent.data.params if parent else {}) | metrics.params_of(self.models_of(run))
        return dict(sorted((inherited | run.data.params).items()))

    def models_of(self, run: Any) -> list[metrics.LoggedModel]:
        return self._models_by_run.get(run.info.run_id, [])

    @cached_property
    def _models_by_run(self) -> dict[str, list[metrics.LoggedModel]]:
        found = defaultdict(list)
        for model in self.models:
            for run_id in model.run_ids:
                found[run_id].append(model)
        return found

    def family_of(self, run: Any) -> str:
        """Give the parent's name, or its id if it is gone; or else the run's own name."""
        parent = run.data.tags.get(_PARENT)
        if parent in self.parents:
            return _name(self.parents[parent])
        return str(parent)[:_ID_DIGITS] if parent else _name(run)

    def _slot(self, run: Any) -> object:
        """A newer run replaces an older one in the same slot. Repeats may share a name, and each has a slot of its own."""
        return (_name(run), self.family_of(run), repr(self.params_of(run))) if self.has_repeats else _name(run)


def fetch_runs(
    spec: Mlflow, folder: Path, day: date, cleanup: contextlib.ExitStack, config: Config
) -> tuple[list[LoggedRun], list[Finding]]:
    """Fetch the finished runs that match, oldest first. Their files last until `cleanup` closes."""
    store, uri = _open(spec, folder, day, cleanup)
    experiment = _experiment(store, spec.experiment, uri)
    artifact = expand(spec.artifact, day) if spec.artifact else None
    with _reported(uri, *_SEARCH_FAILED):
        search = store.runs(experiment, spec.filter)
        found = list(search if spec.latest else islice(search, _MOST_SEARCHED))
        matches = _Matches(found, bool(config.repeat_over), _parents(store, found), store.models(experiment))
    wanted = [run for run in matches.finished if not spec.latest or matches.is_newest_finished(run)]
    if len(wanted) > limits.RUNS_WITHOUT_PREDICTIONS or next(search, None):
        raise _too_many(limits.RUNS_WITHOUT_PREDICTIONS, "runs")
    if not wanted:
        raise ValueError(f"no finished run of {quoted(spec.experiment)} matches. Loosen the `filter`.")

    scratch = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="reportgen-")))
    sources = _sources_of(store, uri, wanted, artifact, config, scratch)
    if artifact and not any(source.files for source in sources) and config.if_missing == "stop":
        fault = f"no finished run of {quoted(spec.experiment)} has the artifact {quoted(artifact)}"
        raise ValueError(f"{fault}. Correct `artifact`, or remove it to compare what the runs logged.")
    with _reported(uri, *_SEARCH_FAILED):
        parents = _parent_ids(store, experiment, spec.filter, matches)
        kept = [
            pair for pair in zip(wanted, sources, strict=True) if pair[1].files or pair[0].info.run_id not in parents
        ]
        histories = store.histories([run for run, source in kept if not source.absent])
        points = [_points(run, histories.get(run.info.run_id, {}), matches.models_of(run)) for run, _ in kept]
    if not kept:
        raise ValueError(f"only parents of other runs of {quoted(spec.experiment)} match. Loosen the `filter`.")

    fetched = []
    every_facts = facts_of([run for run, _ in kept], [source.has_predictions for _, source in kept])
    for (run, source), series, facts in zip(kept, metrics.as_series(points), every_facts, strict=True):
        stale = STANDS_IN if matches.stands_in_for_a_newer(run) else None
        source = replace(source, side=SideInputs(logs=[series]), facts=facts, stale=stale)
        fetched.append(LoggedRun(_names(run, matches, config), source, matches.params_of(run), matches.family_of(run)))
    kept_ids = {run.info.run_id for run, _ in kept}
    skipped = [_name(run) for run in wanted if run.info.run_id not in kept_ids]
    findings = _findings(spec.experiment, matches, [_name(run) for run, _ in kept], skipped)
    return fetched, list(findings)


def _sources_of(
    store: "Store", uri: str, runs: Sequence[Any], artifact: str | None, config: Config, scratch: Path
) -> list[Source]:
    """A run without the artifact has only its numbers, unless `if_missing: report` asks to hear of it."""
    sources = []
    downloads = 0
    for run in runs:
        source = Source.without_predictions(f"MLflow run {run.info.run_id}", config.read)
        if artifact:
            fault = f"the artifact {quoted(artifact)} of the MLflow run {quoted(_name(run))} could not be fetched"
            with _reported(uri, fault, "Correct `artifact`, or leave the run out with `filter`."):
                download = _download(store, run, artifact, config.read, scratch)
            if not download.absent or config.if_missing == "report":
                source = download
                downloads += 1
        if downloads > limits.RUNS:
            raise _too_many(limits.RUNS, "runs with predictions")
        sources.append(source)
    return sources


def _too_many(limit: int, what: str) -> ValueError:
    return ValueError(f"over the limit of {limit:,} {what}. Narrow the `filter`, or set `latest: true`.")


def _names(run: Any, matches: _Matches, config: Config) -> list[str]:
    """The newest run keeps its plain name, unless the config calls it by its id."""
    with_id = f"{_name(run)} {run.info.run_id[:_ID_DIGITS]}"
    is_called_by_id = any(name.endswith(with_id) for name in config.named_runs())
    return [_name(run), with_id] if matches.is_newest_finished(run) and not is_called_by_id else [with_id]


def _open(spec: Mlflow, folder: Path, day: date, cleanup: contextlib.ExitStack) -> tuple["Store", str]:
    """A `tracking_uri` is relative to the config, like every other path; MLflow's own, to the working folder."""
    for name, value in _DEFAULTS.items():
        os.environ.setdefault(name, value)
    try:
        import mlflow

        from reportgen.sources.mlflow.stores import NoStoreError, open_store
    except ImportError:
        raise ValueError(f"MLflow is not installed. {how_to_install('mlflow')}") from None
    uri = expand(spec.tracking_uri, day) if spec.tracking_uri else mlflow.get_tracking_uri()
    with _reported(uri, *_SEARCH_FAILED), contextlib.suppress(NoStoreError):
        return cleanup.enter_context(open_store(uri, folder if spec.tracking_uri else Path(), PAGE_SIZE)), uri
    raise ValueError("there is no MLflow database or folder here. Set `tracking_uri` or MLFLOW_TRACKING_URI.")


def _experiment(store: "Store", name: str, uri: str) -> str:
    with _reported(uri, *_SEARCH_FAILED):
        experiments = store.experiments(name)
    found = next((experiment for experiment in experiments if experiment.name == name), None)
    if found is None:
        others = [experiment.name for experiment in experiments if not experiment.deleted]
        raise ValueError(f"MLflow has no experiment {quoted(name)}. {did_you_mean(name, others, 'MLflow')}")
    if found.deleted:
        fix = f"`mlflow experiments restore -x {found.id}` brings it back"
        raise ValueError(f"the MLflow experiment {quoted(name)} was deleted. {fix}.")
    return found.id


def _name(run: Any) -> str:
    return str(run.info.run_name or run.info.run_id[:_ID_DIGITS])


def _parents(store: "Store", runs: Sequence[Any]) -> dict[str, Any]:
    by_id = {run.info.run_id: run for run in runs}
    wanted = {run.data.tags.get(_PARENT) for run in runs} - {None}
    return {run_id: parent for run_id in wanted if (parent := by_id.get(run_id) or store.run(run_id))}


def _points(run: Any, histories: metrics.Histories, models: Sequence[metrics.LoggedModel]) -> metrics.RunPoints:
    data_sets = {(used.dataset.name, used.dataset.digest) for used in run.inputs.dataset_inputs} if run.inputs else ()
    return metrics.by_data_set(run.info.run_id, dict(sorted(histories.items())), models, len(data_sets))


def _download(store: "Store", run: Any, artifact: str, options: ReadOptions, scratch: Path) -> Source:
    if "*" in artifact:
        artifact = _only_match(store, run, artifact)
    name = f"MLflow run {run.info.run_id}/{artifact}"
    try:
        path = store.download(run, artifact, Path(tempfile.mkdtemp(dir=scratch)))
    except Exception:  # each kind of artifact store has its own error for a file that is absent
        wanted = posixpath.normpath(artifact)
        if wanted in store.listing(run, posixpath.dirname(wanted)):
            raise
        return Source(name, options, absent=f"its MLflow run has no artifact {artifact}")
    return Source(name, options, tuple(parts_of([path])), address=str(path))


def _only_match(store: "Store", run: Any, pattern: str) -> str:
    """Give the run's one artifact that the pattern matches, or the pattern itself if there is none."""
    found = [path for path in store.listing(run, posixpath.dirname(pattern)) if fnmatchcase(path, pattern)]
    if len(found) > 1:
        raise ValueError(f"it matches {listed(map(quoted, found), 3)}")
    return found[0] if found else pattern


def _parent_ids(store: "Store", experiment: str, condition: str, matches: _Matches) -> set[str]:
    """A filter may match a parent and none of its children."""
    children = store.runs(experiment, f"tags.`{_PARENT}` != ''") if condition else matches.runs
    return {run.data.tags[_PARENT] for run in children if _PARENT in run.data.tags}


def _findings(experiment: str, matches: _Matches, names: Sequence[str], parents: Sequence[str]) -> Iterator[Finding]:
    """`names` are those of the runs that count, and `parents` of those that were skipped."""
    states = [unfinished_state(run.info.status) for run in matches.runs]
    yield from count_unfinished(f"The experiment “{experiment}”", states)
    if parents:
        skipped = named(dict.fromkeys(parents))
        message = f"Skipped in MLflow, as the parent of other runs and without predictions: {skipped}."
        yield Finding(level="note", code="mlflow-parent", message=message)
    shared = [name for name, count in Counter(names).items() if count > 1]
    if shared and not matches.has_repeats:
        message = (
            f"Several MLflow runs are called {named(shared)}. The newest keeps the name, and the others gain their "
            "ids. To compare only the newest of each name, set `latest: true`."
        )
        yield Finding(level="note", code="mlflow-same-name", message=message)
    last_status = {_name(run): run.info.status for run in matches.runs}
    if stale := dict.fromkeys(name for name in names if last_status[name] != "FINISHED"):
        message = (
            f"The newest MLflow run called {named(stale)} has not finished or has failed, so an older one was "
            "judged in its place. Check that job."
        )
        yield Finding(level="serious", code="mlflow-unfinished", message=message)


@contextlib.contextmanager
def _reported(uri: str, fault: str, fix: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # MLflow passes on whatever its database and storage drivers raise
        raise ValueError(f"{fault} ({shortened(one_line(scrubbed(str(error), uri)), 300)}). {fix}") from None
