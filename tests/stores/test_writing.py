"""The history and the outputs in a store."""

import html
import json
import os
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from pathlib import Path

import polars as pl
import pytest

import reportgen
from benchmarks import servers
from reportgen.history import bundle
from reportgen.history.folder import read_folder
from reportgen.stores.places import as_path
from reportgen.stores.session import one_session
from tests.stores.test_reading import csv
from tests.support import ROOT, binary, command, config_of, needs

GOOD, BAD = (frame["id", "truth", "score"] for frame in binary(skills=[3, 1]))
FIRST = date(2026, 3, 2)
OUTPUTS = ["metrics.csv", "report.html", "results.json", "summary.md"]


def build(bucket, frame=GOOD, day=FIRST, output="report", **keys):
    config = config_of(frame, history=bucket.url("history"), **keys)
    return reportgen.build(config, bucket.url(output), as_of=day).result


def days_in(address):
    with one_session():
        return [entry.day for entry in read_folder(as_path(address)).builds]


def links(bucket):
    return re.findall(r'"row"><a href="\./([^"]+)"', bucket.get("history/index.html").decode())


def test_a_week_of_nights_by_the_recipe_from_an_empty_folder_each_and_the_bad_night_fails(bucket, tmp_path):
    bucket.put("reportgen.yaml", (ROOT / "docs/recipes/bucket.yaml").read_bytes())
    bucket.put("labels.csv", csv(GOOD.drop("score")))
    statuses = []
    for night in range(7):
        day = FIRST + timedelta(night)
        scores = (BAD if night == 4 else GOOD).select("id", pl.col("score") * (1 - night / 1e4))
        bucket.put(f"scores/{day - timedelta(1)}/live.csv", csv(scores))
        (folder := tmp_path / str(day)).mkdir()
        words = ["build", bucket.url("reportgen.yaml"), "--as-of", str(day), *(["--accept"] if night == 0 else [])]
        statuses.append(command(*words, cwd=folder).returncode)
        assert not any(folder.iterdir())
    assert statuses == [0, 0, 0, 0, 1, 0, 0]
    assert links(bucket) == [f"../reports/{FIRST + timedelta(night)}/report.html" for night in reversed(range(7))]
    assert json.loads(bucket.get("reports/2026-03-08/results.json"))["history"]["index"] == "../../history/index.html"


def test_a_site_is_written_to_a_bucket_from_a_history_there(bucket):
    build(bucket)
    assert command("site", bucket.url("history"), "-o", bucket.url("site")).returncode == 0
    (link,) = re.findall(r'"row"><a href="\./([^"]+)"', bucket.get("site/model-comparison/index.html").decode())
    (script,) = re.findall(r'src="\.\./\.\./([^"]+)"', bucket.get(f"site/model-comparison/{link}").decode())
    assert len(bucket.get(f"site/{script}")) > 1_000_000


def test_a_bucket_can_serve_the_outputs_and_holds_nothing_else(bucket):
    build(bucket, outputs=["email"])
    build(bucket, BAD, outputs=["slack"])
    types = {
        key: bucket.client.head_object(Bucket=bucket.name, Key=key)["ContentType"] for key in bucket.listed("report/")
    }
    assert types == {
        "report/metrics.csv": "text/csv; charset=utf-8",
        "report/report.html": "text/html; charset=utf-8",
        "report/results.json": "application/json",
        "report/slack.json": "application/json",
        "report/summary.md": "text/markdown; charset=utf-8",
    }
    assert len(bucket.listed("history/")) == 3 and links(bucket) == ["../report/report.html"]


def test_a_users_own_objects_are_left_alone(bucket):
    mine = ["history/index.html", "report/junit.xml", "report/slack.json", "other/metrics.csv"]
    for key in mine:
        bucket.put(key, "mine")
    bucket.put("empty/summary.md", "")
    build(bucket)
    for output, name in {"other": "metrics.csv", "empty": "summary.md"}.items():
        with pytest.raises(reportgen.InputError, match=f"{bucket.url(output)}/{name}: reportgen did not write this"):
            build(bucket, BAD, output=output)
    assert [bucket.get(key) for key in mine] == [b"mine"] * 4 and len(days_in(bucket.url("history"))) == 1


def test_builds_at_once_lose_nothing_and_leave_no_mix(bucket):
    frames = [frame["id", "truth", "score"] for frame in binary(skills=[1, 2, 3, 4])]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda frame: build(bucket, frame), frames))
    index = html.unescape(bucket.get("history/index.html").decode())
    headlines = {result.verdicts[0].headline for result in results}
    assert len(days_in(bucket.url("history"))) == len(headlines) == 4
    assert all(headline in index for headline in headlines)
    last = reportgen.load(bucket.url("report"))
    assert last.build_id.encode() in bucket.get("report/report.html")[:2000]
    assert f",roc_auc,{last.value('a', 'roc_auc')!r},".encode() in bucket.get("report/metrics.csv")
    assert bucket.listed("report/") == [f"report/{name}" for name in OUTPUTS]


@pytest.mark.parametrize("refused", [".reportgen-draft", "report/results.json"])
def test_a_write_that_fails_leaves_the_earlier_build_whole(bucket, refused):
    build(bucket)
    before = {key: bucket.get(key) for key in bucket.listed()}
    faults = [("403 Forbidden", "AccessDenied")]
    bucket.traffic.intercept = lambda method, path: (
        faults and method == "PUT" and path.endswith(refused) and faults.pop()
    )
    with pytest.raises(reportgen.InputError, match=r"access was denied.*\nUse credentials that may write"):
        build(bucket, BAD)
    assert {key: bucket.get(key) for key in bucket.listed()} == before


def test_what_a_killed_build_left_is_taken_over(bucket, monkeypatch):
    monkeypatch.setenv("REPORTGEN_TIMEOUT", "1")
    bucket.put("report/.reportgen-lock", "another build's")
    bucket.put("report/.0123.reportgen-draft", "half a page")
    build(bucket)
    assert bucket.listed("report/") == [f"report/{name}" for name in OUTPUTS]


def test_a_build_that_has_lost_its_lock_replaces_nothing(bucket):
    def take_over(method, path):
        if method == "PUT" and path.endswith("draft"):
            bucket.put("report/.reportgen-lock", "another build's")

    bucket.traffic.intercept = take_over
    with pytest.raises(reportgen.InputError, match="another build took this folder over"):
        build(bucket)
    assert bucket.listed() == ["report/.reportgen-lock"]


def test_a_history_that_cannot_be_reached_is_never_an_empty_one(bucket):
    gates = [{"metric": "f1", "max_drop": 0.01, "against": "previous", "if_not_judged": "pass"}]
    build(bucket, gates=gates)
    for part in (".json", bucket.name):
        bucket.traffic.intercept = lambda method, path, part=part: (
            path.endswith(part) and ("403 Forbidden", "AccessDenied")
        )
        with pytest.raises(reportgen.InputError, match="access was denied"):
            reportgen.evaluate(config_of(BAD, history=bucket.url("history"), gates=gates))
    bucket.traffic.intercept = None
    with pytest.raises(reportgen.InputError, match="no such bucket"):
        reportgen.evaluate(config_of(BAD, history="s3://no-such-bucket/history", gates=gates))


def test_a_long_history_is_read_from_its_bundle_which_never_outranks_a_file(bucket):
    build(bucket)
    entry = json.loads(bucket.get(bucket.listed("history/2")[0]))
    days = [FIRST - timedelta(back) for back in range(40, 0, -1)]
    for day in days:
        bucket.put(
            f"history/{day}-x.json",
            json.dumps(entry | {"built": f"{day}T02:00:00Z", "report": f"../{day}/report.html"}),
        )
    bucket.put(f"{days[0]}/report.html", "kept")
    build(bucket, BAD)
    assert links(bucket) == ["../report/report.html", f"../{days[0]}/report.html"]

    bucket.put(f"history/{days[1]}-x.json", "{")
    bucket.client.delete_object(Bucket=bucket.name, Key=f"history/{days[2]}-x.json")
    bucket.traffic.requests.clear()
    expected = [days[0], *days[3:], FIRST, FIRST]
    assert days_in(bucket.url("history")) == expected and len(bucket.traffic.requests) == 4
    bucket.put(f"history/{bundle.NAME}", "damaged")
    assert days_in(bucket.url("history")) == expected


def test_a_history_in_a_store_goes_with_outputs_on_disk(bucket):
    result, _ = reportgen.build(config_of(GOOD, history=bucket.url("history")))
    assert Path("report/report.html").is_file() and result.history.index is None and links(bucket) == []


@pytest.mark.slow
def test_azures_emulator_holds_the_inputs_the_history_and_the_outputs(monkeypatch, tmp_path):
    from azure.storage.blob import ContainerClient

    port = servers.free_port()
    key = "bm90IGEgcmVhbCBrZXk="
    address = f"AccountName=team;AccountKey={key};BlobEndpoint=http://127.0.0.1:{port}/team"
    monkeypatch.setenv("AZURE_STORAGE_CONNECTION_STRING", address)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    words = ["--blobPort", str(port), "--inMemoryPersistence", "--skipApiVersionCheck", "--disableTelemetry"]
    with servers.serving(
        [needs("azurite-blob"), *words], port, env=os.environ | {"AZURITE_ACCOUNTS": f"team:{key}"}, cwd=tmp_path
    ):
        container = ContainerClient.from_connection_string(address, "models")
        container.create_container()
        gates = [{"metric": "f1", "max_drop": 0.01, "against": "previous"}]
        config = {"runs": [{"each": "az://models/runs/*.csv"}], "history": "az://models/history", "gates": gates}
        passed = []
        for night, frame in enumerate([GOOD, BAD]):
            container.upload_blob("runs/live.csv", csv(frame), overwrite=True)
            built = reportgen.build(config, "az://models/report", as_of=FIRST + timedelta(night), accept=not night)
            passed.append(built.result.passed)
        assert passed == [True, False] and len(days_in("az://models/history")) == 2
        page = container.get_blob_client("report/report.html").get_blob_properties()
        assert page.content_settings.content_type == "text/html; charset=utf-8"
        with pytest.raises(reportgen.InputError, match="no such bucket"):
            reportgen.evaluate({"runs": ["az://absent/a.csv"]})
