import pytest

import reportgen
from tests.support import binary, config_of, evaluate

SECRETS = {
    "api_key": "S3CRET",
    "authToken": "S3CRET",
    "HF_TOKEN": "S3CRET",
    "db": {"user": "ci", "Password": "S3CRET"},
    "credentials": ["S3CRET"],
    "address": "postgres://ci:S3CRET/a@b@db.example/x",
    "signed": "https://store.example/data.csv?sig=S3CRET&se=2030",
    "oracle": "jdbc:oracle:thin:scott/S3CRET@db.example:1521/x",
    "dsn": "ci:S3CRET@tcp(db.example:3306)/x",
    "bare": "ci:S3CRET@db.example:5432/x",
    "env": [{"name": "DB_PASSWORD", "value": "S3CRET"}],
    "odbc": "Server=db;Uid=ci;Pwd=S3CRET;",
    "command": "train --lr 0.1 --api-key S3CRET",
    "arguments": ["--token", "S3CRET"],
    "logged": "{'lr': 0.1, 'secret_key': 'S3CRET too'}",
    "headers": "Authorization: Bearer S3CRET",
    "model": "sk-S3CRETabcdefghijklmnop",
}
HARMLESS = {
    "max_tokens": 4096,
    "pad_token": "<pad>",
    "tokenizer": "bert",
    "use_auth_token": True,
    "sort_key": "id",
    "author": "team",
    "data": "s3://bucket/a@2026/train.csv",
    "weights": "team/model@v2",
    "image": "team/model@sha256:12ab",
    "prompt": "Is this spam? a=b",
}


@pytest.mark.parametrize("name", SECRETS)
def test_a_secret_among_the_parameters_is_hidden(name):
    assert "S3CRET" not in evaluate(*binary(50, [2]), run={"params": {name: SECRETS[name]}}).model_dump_json()


def test_other_parameters_stay_as_they_are():
    assert evaluate(*binary(50, [2]), run={"params": HARMLESS}).runs[0].params == HARMLESS


def test_a_secret_that_an_old_history_file_holds_is_not_repeated(tmp_path):
    reportgen.build(config_of(*binary(50, [2]), run={"params": {"api_key": "x"}}, history=tmp_path), tmp_path / "out")
    (file,) = tmp_path.glob("*.json")
    file.write_text(file.read_text("utf-8").replace("(hidden)", "S3CRET"), "utf-8")
    assert "S3CRET" not in evaluate(*binary(50, [2]), history=tmp_path).model_dump_json()


@pytest.mark.parametrize("task", ["classification", "multilabel"])
@pytest.mark.parametrize("examples", [0, 1])
def test_a_stray_prediction_is_quoted_only_if_it_is_short_and_recurs(task, examples):
    strays = ["maybe"] * 3 + ["0171 555 0199"] + ["a long answer that is given three times"] * 3
    frame = {"truth": ["spam", "ham"] * 10, "prediction": (["spam", "ham"] * 7)[:13] + strays}
    stored = evaluate(frame, task=task, examples=examples).model_dump_json()
    assert [text in stored for text in dict.fromkeys(strays)] == [True, bool(examples), bool(examples)]
