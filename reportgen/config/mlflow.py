"""Runs logged in MLflow: find them, and fetch each one's prediction file."""

import contextlib
import os
import re
import tempfile
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from reportgen import limits
from reportgen.config.keys import Mlflow
from reportgen.config.paths import expand, is_url
from reportgen.wording import did_you_mean, one_line, quoted, shortened

PAGE_SIZE = 200
_SECRET_NAME = re.compile(r"passw|secret|credential|(api|access|private).?key|(^|[^a-z])token$|^auth$", re.I)
_URL_SECRETS = re.compile(r"(?<=://)[^/\s]*@|(?<=[?&])[\w-]+=[^&\s]+")
_DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_ALLOW_FILE_STORE": "true",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
}


class LoggedRun(NamedTuple):
    names: list[str]
    shown: str
    path: Path
    params: dict[str, Any]


def fetch_runs(spec: Mlflow, folder: Path, day: date, cleanup: contextlib.ExitStack) -> list[LoggedRun]:
    """The finished runs that match, oldest first. Their files last until `cleanup` closes."""
    for name, value in _DEFAULTS.items():
        os.environ.setdefault(name, value)
    try:
        import mlflow
    except ImportError:
        raise ValueError('MLflow is not installed. In a clone of reportgen: pip install ".[mlflow]"') from None
    uri = _absolute_uri(expand(spec.tracking_uri, day), folder) if spec.tracking_uri else mlflow.get_tracking_uri()
    if uri.startswith("sqlite:///") and not Path(uri.removeprefix("sqlite:///")).is_file():
        raise ValueError("there is no MLflow database here. Set `tracking_uri` or MLFLOW_TRACKING_URI.")
    with _reported(uri, "MLflow could not be searched", "Check `tracking_uri`, `filter` and your credentials."):
        client = mlflow.MlflowClient(uri)
        experiment = client.get_experiment_by_name(spec.experiment)
        others = [] if experiment else [other.name for other in client.search_experiments()]
        runs = list(_search(client, experiment.experiment_id, spec.filter)) if experiment else []
    if experiment is None:
        raise ValueError(f"MLflow has no experiment {quoted(spec.experiment)}. {did_you_mean(spec.experiment, others)}")
    if not runs:
        raise ValueError(f"no finished run of {quoted(spec.experiment)} matches. Loosen the `filter`.")
    if len(runs) > limits.RUNS:
        raise ValueError(f"over the limit of {limits.RUNS:,} runs. Narrow the `filter`.")
    scratch = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="reportgen-")))
    return [_download(client, uri, run, expand(spec.artifact, day), scratch) for run in runs]


def _absolute_uri(uri: str, folder: Path) -> str:
    """Local stores are relative to the config, like every other path."""
    if uri.startswith("sqlite:///"):
        return f"sqlite:///{(folder / uri.removeprefix('sqlite:///')).absolute()}"
    return uri if is_url(uri) or uri.startswith("databricks") else (folder / uri).absolute().as_uri()


def _search(client: Any, experiment: str, condition: str) -> Iterator[Any]:
    token, count = None, 0
    while count <= limits.RUNS:
        page = client.search_runs(
            [experiment], condition, max_results=PAGE_SIZE, order_by=["start_time ASC"], page_token=token
        )
        finished = [run for run in page if run.info.status == "FINISHED"]
        yield from finished
        count += len(finished)
        if not (token := page.token):
            return


def _download(client: Any, uri: str, run: Any, artifact: str, scratch: Path) -> LoggedRun:
    run_id = run.info.run_id
    name = run.info.run_name or run_id[:8]
    target = Path(tempfile.mkdtemp(dir=scratch))
    fault = f"the artifact {quoted(artifact)} of the MLflow run {quoted(name)} could not be fetched"
    with _reported(uri, fault, "Correct `artifact`, or leave the run out with `filter`."):
        path = Path(client.download_artifacts(run_id, artifact, str(target)))
    params = {
        key: "(hidden)" if _SECRET_NAME.search(key) else _scrubbed(value, uri)
        for key, value in sorted(run.data.params.items())
    }
    return LoggedRun([name, f"{name} {run_id[:8]}"], f"MLflow run {run_id}/{artifact}", path, params)


@contextlib.contextmanager
def _reported(uri: str, fault: str, fix: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # MLflow passes on whatever its database and storage drivers raise
        raise ValueError(f"{fault} ({shortened(one_line(_scrubbed(str(error), uri)), 300)}). {fix}") from None


def _scrubbed(text: str, uri: str) -> str:
    secrets = re.findall(r"://[^:/]*:([^/]+)@", uri)
    secrets += [value for name, value in os.environ.items() if _SECRET_NAME.search(name) and len(value) >= 6]
    text = _URL_SECRETS.sub("", text)
    for secret in secrets:
        text = text.replace(secret, "(hidden)")
    return text
