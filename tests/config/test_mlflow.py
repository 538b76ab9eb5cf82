"""Against a real MLflow store, directly and through a server on loopback."""

import os
import socket
import subprocess
import sys
import time

import pytest
from sklearn.metrics import roc_auc_score

import reportgen
from tests.support import binary, close, refusal

pytestmark = pytest.mark.xdist_group("mlflow")
FRAMES = binary(200, [0.5, 1.0, 1.5, 2.0, 2.5])


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    import mlflow

    folder = tmp_path_factory.mktemp("mlflow")
    client = mlflow.MlflowClient(f"sqlite:///{folder}/mlflow.db")
    experiment = client.create_experiment("spam", (folder / "artifacts").as_uri())
    for at, frame in enumerate([*FRAMES, None]):
        run = client.create_run(experiment, start_time=at + 1, run_name=f"try {at}").info.run_id
        client.log_param(run, "depth", at)
        client.log_param(run, "api_key", "param-s3cret")
        if frame is not None:
            client.log_text(run, frame.write_csv(), "eval/predictions.csv")
        client.set_terminated(run, "FAILED" if frame is None else "FINISHED")
    return client.tracking_uri


@pytest.fixture(scope="module")
def server(store, tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # What `mlflow server` starts, without the job runners that it starts beside it.
    arguments = [sys.executable, "-m", "uvicorn", "mlflow.server.fastapi_app:app", "--host=127.0.0.1", f"--port={port}"]
    folder = tmp_path_factory.mktemp("server")
    env = os.environ | {"_MLFLOW_SERVER_FILE_STORE": store, "_MLFLOW_SERVER_ARTIFACT_ROOT": str(folder)}
    with subprocess.Popen(arguments, cwd=folder, env=env) as process:
        while True:
            assert process.poll() is None, "the MLflow server did not start"
            with socket.socket() as client:
                if client.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.2)
        yield f"http://reader:url-s3cret@127.0.0.1:{port}"
        process.terminate()


def runs(uri, **keys):
    return [{"mlflow": {"tracking_uri": uri, "experiment": "spam", "artifact": "eval/predictions.csv"} | keys}]


@pytest.mark.parametrize("place", ["store", "server"])
def test_every_finished_run_is_found_past_one_page_and_no_credential_leaks(place, request, tmp_path, monkeypatch):
    monkeypatch.setattr("reportgen.config.mlflow.PAGE_SIZE", 2)
    result, _ = reportgen.build({"runs": runs(request.getfixturevalue(place)), "history": tmp_path}, tmp_path)
    assert [(run.name, run.params["depth"]) for run in result.runs] == [(f"try {at}", str(at)) for at in range(5)]
    assert [result.value(run.name, "roc_auc") for run in result.runs] == close(
        [roc_auc_score(f["truth"], f["score"]) for f in FRAMES]
    )
    assert not any(b"s3cret" in path.read_bytes() for path in tmp_path.iterdir())


def test_a_filter_narrows_the_runs(store):
    assert [run.name for run in reportgen.evaluate({"runs": runs(store, filter="params.depth = '3'")}).runs] == [
        "try 3"
    ]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"experiment": "spma"}, 'Did you mean "spam"?'),
        ({"artifact": "none.csv"}, "could not be fetched"),
        ({"filter": "nonsense"}, "could not be searched"),
    ],
)
def test_a_fault_is_named_without_the_credential(server, keys, message):
    said = refusal(runs=runs(server, **keys))
    assert message in said and "s3cret" not in said
