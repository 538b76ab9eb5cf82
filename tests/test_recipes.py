"""The recipes for cron and CI, run against servers on loopback and a git repository on disk."""

import json
import os
import socket
import subprocess
import sys
import threading
from copy import deepcopy
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import yaml
from aiosmtpd.controller import Controller

from tests.outputs.test_sending import parsed
from tests.support import ROOT, binary, needs, saved

RECIPES = ROOT / "docs/recipes"
GOOD, BAD = binary(skills=[3, 1])
PREVIOUS = {"metric": "f1", "max_drop": 0.02, "against": "previous"}


@pytest.fixture
def servers():
    """A mail server and a webhook on loopback, and what they received."""
    received = {}

    class Mail:
        async def handle_DATA(self, server, session, envelope):
            received["mail"] = envelope
            return "250 OK"

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            received["slack"] = self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.end_headers()

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    mail = Controller(Mail(), "127.0.0.1", port)
    hook = HTTPServer(("127.0.0.1", 0), Hook)
    mail.start()
    threading.Thread(target=hook.serve_forever, daemon=True).start()
    yield {"SMTP_URL": f"smtp://127.0.0.1:{port}", "SLACK_WEBHOOK": f"http://127.0.0.1:{hook.server_port}"}, received
    mail.stop()
    hook.shutdown()


@pytest.fixture
def shell(servers):
    """Runs a command in a folder, with the variables that the recipes ask for."""
    needs("curl")
    variables = servers[0] | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "REPORTGEN": "reportgen",
        "MAIL_FROM": "a@example.org",
        "MAIL_TO": "b@example.org, c@example.org",
        "no_proxy": "*",
    }

    def run(command, folder, **changes):
        return subprocess.run(["sh", "-ec", command], cwd=folder, env=os.environ | variables | changes).returncode

    return run


def project(folder, frame, **keys):
    saved(folder, frame, **keys).rename(folder / "nightly.yaml")
    for script in RECIPES.glob("*.sh"):
        (folder / script.name).write_bytes(script.read_bytes())
    return folder


@pytest.mark.slow
def test_the_cron_recipe_delivers_a_failed_gate_whole(servers, shell, tmp_path):
    received = servers[1]
    gates = [{"metric": "f1", "min": 0.99}]
    project(tmp_path, BAD, title=".\n.hidden", gates=gates, email={"attach": ["report.html"]})
    assert shell("sh nightly.sh", tmp_path) == 1
    assert received["mail"].content == (tmp_path / "report/report.eml").read_bytes()
    message = parsed(received["mail"].content)
    assert received["mail"].rcpt_tos == message["To"].split(", ") == ["b@example.org", "c@example.org"]
    assert message["Subject"].startswith("“a” failed a gate on F1")
    assert next(message.iter_attachments()).get_payload(decode=True) == (tmp_path / "report/report.html").read_bytes()
    assert received["slack"] == (tmp_path / "report/slack.json").read_bytes()


@pytest.mark.slow
def test_the_cron_recipe_takes_display_names_and_sends_the_mail_without_a_pdf_that_failed(servers, shell, tmp_path):
    people = {
        "MAIL_FROM": "Nightly models <a@example.org>",
        "MAIL_TO": '"Risk, Europe" <b@example.org>, Team\'s lead <c@example.org>',
    }
    project(tmp_path, GOOD, email={"attach": ["pdf"]})
    assert shell("sh nightly.sh", tmp_path, REPORTGEN_BROWSER="false", **people) == 2
    mail = servers[1]["mail"]
    assert (mail.mail_from, mail.rcpt_tos) == ("a@example.org", ["b@example.org", "c@example.org"])
    message = parsed(mail.content)
    assert [address.display_name for address in message["To"].addresses] == ["Risk, Europe", "Team's lead"]
    assert "could not make report.pdf" in message.get_body(["html"]).get_content()


def test_the_comment_on_a_pull_request_is_updated_and_no_other_is_touched(tmp_path):
    mark = "<!-- reportgen: summary.md -->"
    others = [{"id": at, "user": {"type": "Bot"}, "body": "Coverage"} for at in range(100)]
    others.append({"id": 100, "user": {"type": "User"}, "body": f"{mark} as it said"})
    comments = deepcopy(others)

    class GitHub(BaseHTTPRequestHandler):
        def do_GET(self):
            page = int(self.path.removeprefix("/repos/o/r/issues/7/comments?per_page=100&page="))
            self.answer(comments[(page - 1) * 100 : page * 100])

        def do_POST(self):
            assert self.path == "/repos/o/r/issues/7/comments"
            comments.append({"id": len(comments), "user": {"type": "Bot"}} | self.body())
            self.answer({})

        def do_PATCH(self):
            comments[int(self.path.removeprefix("/repos/o/r/issues/comments/"))].update(self.body())
            self.answer({})

        def body(self):
            return json.loads(self.rfile.read(int(self.headers["Content-Length"])))

        def answer(self, content):
            self.send_response(200 if self.headers["Authorization"] == "Bearer t" else 401)
            self.end_headers()
            self.wfile.write(json.dumps(content).encode())

    with HTTPServer(("127.0.0.1", 0), GitHub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        variables = {"GITHUB_API_URL": address, "GITHUB_REPOSITORY": "o/r", "GITHUB_TOKEN": "t", "no_proxy": "*"}
        for summary in ("# First", "# “Second”"):
            (tmp_path / "summary.md").write_text(summary, "utf-8")
            arguments = [sys.executable, RECIPES / "comment.py", "summary.md", "7"]
            subprocess.run(arguments, cwd=tmp_path, env=os.environ | variables, check=True)
        server.shutdown()
    assert comments == [*others, {"id": 101, "user": {"type": "Bot"}, "body": f"{mark}\n# “Second”"}]


@pytest.mark.slow
def test_the_cron_recipe_sends_no_earlier_report_when_python_or_an_input_is_broken(servers, shell, tmp_path):
    received = servers[1]
    assert shell("sh nightly.sh", project(tmp_path, GOOD)) == 0
    received.clear()
    (tmp_path / "broken").mkdir()
    (tmp_path / "broken/typer.py").write_text("raise ImportError")
    assert (shell("sh nightly.sh", tmp_path, PYTHONPATH="broken"), received) == (2, {})
    (tmp_path / "a.csv").unlink()
    assert (shell("sh nightly.sh", tmp_path), received) == (2, {})


@pytest.mark.slow
def test_the_cron_recipe_sends_no_mail_in_clear_to_a_server_by_another_name(servers, shell, tmp_path):
    addresses, received = servers
    another_name = addresses["SMTP_URL"].replace("127.0.0.1", "127.1")
    assert shell("sh nightly.sh", project(tmp_path, GOOD), SMTP_URL=another_name) != 0
    assert "mail" not in received


@pytest.mark.slow
def test_gitlabs_jobs_keep_the_history_in_git_and_a_merge_request_records_nothing(shell, tmp_path):
    needs("git")
    jobs = yaml.safe_load((RECIPES / "gitlab.yml").read_text("utf-8"))
    assert shell("git init -q --bare origin.git", tmp_path) == 0

    def run_job(name, frame, accept="false"):
        fresh = tmp_path / f"machine {len(list(tmp_path.iterdir()))}"
        project(fresh, frame, gates=[PREVIOUS], history="history")
        lines = ["git init -q", "git remote add origin ../origin.git", *jobs[".report"]["before_script"][1:]]
        status = shell("\n".join([*lines, *jobs[name]["script"]]), fresh, ACCEPT=accept)
        listing = subprocess.check_output(["git", "ls-tree", "report-history"], cwd=tmp_path / "origin.git")
        return status, len(listing.splitlines())

    assert run_job("nightly", GOOD) == (1, 1)
    assert run_job("nightly", GOOD, accept="true") == (0, 2)
    assert [run_job("merge-request", GOOD), run_job("merge-request", BAD)] == [(0, 2), (1, 2)]
    assert run_job("nightly", BAD) == (1, 3)
    script = yaml.safe_load((RECIPES / "gitlab-pages.yml").read_text("utf-8"))["pages"]["script"]
    jobs["pages"] = {"script": script[len(jobs[".report"]["before_script"]) :]}
    assert run_job("pages", BAD) == (0, 3)
    assert "The last build failed" in next(tmp_path.glob("*/public/*/index.html")).read_text("utf-8")


@pytest.mark.parametrize(("name", "schema"), [("github", "github-workflows"), ("gitlab", "gitlab-ci")])
def test_the_ci_recipes_fit_their_schemas(name, schema):
    arguments = ["--builtin-schema", f"vendor.{schema}", RECIPES / f"{name}.yml", RECIPES / f"{name}-pages.yml"]
    done = subprocess.run([sys.executable, "-m", "check_jsonschema", *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
