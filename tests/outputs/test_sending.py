"""The e-mail, the static page, the PDF and the Slack message."""

import email
import email.policy
import json
import os
import re
from datetime import date
from html.parser import HTMLParser
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from pypdf import PdfReader

import reportgen
from reportgen.cli.starter.drafting import write_starter
from tests.support import ROOT, binary, command, config_of, needs, refusal, saved

HOSTILE = "x\r\nBcc: a@example.org\n\n<img src=x><script>1</script> =?utf-8?q?=0ACc:_b?= <!channel> <@U1> @here"
GATE = {"metric": "f1", "min": 0.99}


def parsed(data):
    return email.message_from_bytes(data, policy=email.policy.default)


def elements(html):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


def slack_texts(folder):
    body = json.loads((folder / "slack.json").read_text("utf-8"))
    return body, [
        (block["type"], text) for block in body["blocks"] for text in block.get("elements") or [block["text"]]
    ]


def test_the_message_holds_the_brief_its_plain_twin_and_the_attachments(tmp_path):
    keys = {"to": ["a@example.org", "Équipe <b@example.org>"], "from": "c@example.org", "attach": ["metrics.csv"]}
    config = config_of(*binary(), outputs=["email"], email=keys, history=tmp_path / "history")
    reportgen.build(config, tmp_path, as_of=date(2026, 3, 1))
    config["runs"][1]["threshold"] = 0.7
    result, _ = reportgen.build(config, tmp_path, as_of=date(2026, 3, 2))
    data = (tmp_path / "report.eml").read_bytes()
    message, verdict = parsed(data), result.verdicts[0]
    assert (
        data.isascii() and max(map(len, data.splitlines())) <= 998 and not any(part.defects for part in message.walk())
    )
    assert (message["Subject"], message["From"]) == (verdict.headline, "c@example.org")
    assert [own.display_name for own in message["To"].addresses] == ["", "Équipe"]
    html, text = (message.get_body([kind]).get_content().replace("\r\n", "\n") for kind in ("html", "plain"))
    assert html.strip() == (tmp_path / "brief.html").read_text("utf-8").strip()
    for body in (html, text):
        assert all(
            own in body
            for own in [*verdict.sentences, "threshold went from unset to 0.7", f"{result.value('a', 'f1'):.2f}"]
        )
    (attached,) = message.iter_attachments()
    assert attached.get_payload(decode=True) == (tmp_path / "metrics.csv").read_bytes() != b""
    assert "example.org" not in (tmp_path / "report.html").read_text("utf-8")


def test_the_brief_is_tables_and_inline_styles_with_its_intervals_to_scale(tmp_path):
    result, _ = reportgen.build(config_of(*binary(skills=(1, 3))), tmp_path, outputs=["email"])
    html = (tmp_path / "brief.html").read_text("utf-8")
    tags = {"html", "head", "meta", "title", "body", "table", "tr", "td", "th", "h1", "p", "b", "br", "span"}
    assert {tag for tag, _ in elements(html)} <= tags and "class=" not in html
    best, worst = (
        [int(own) for own in re.findall(r'<td width="(\d+)%" style="width:\d+%;padding:0"', row)]
        for row in html.split('scope="row"')[1:3]
    )
    start, end = result.interval("a", "f1")[0], result.interval("b", "f1")[1]
    for widths, run in ((best, "b"), (worst, "a")):
        low, high = (4 + 92 * (own - start) / (end - start) for own in result.interval(run, "f1"))
        assert sum(widths) == 100 and (widths[0], 100 - widths[-1]) == pytest.approx((low, high), abs=1)


def test_a_large_report_stays_within_the_limits_of_mail_and_slack(tmp_path):
    frames, name = binary(300, np.linspace(0, 2, 30)), "<模型>&" * 60
    gates = [GATE, {"metric": "recall", "max_drop": 0, "against": "previous"}]
    config = config_of(
        *frames, title=name * 20, gates=gates, history=tmp_path, baseline=f"{name}0", outputs=["email", "slack"]
    )
    for at, run in enumerate(config["runs"]):
        run["name"] = f"{name}{at}"
    reportgen.build(config, tmp_path)
    assert (tmp_path / "brief.html").stat().st_size < 100_000
    assert "failed 29 gates" in parsed((tmp_path / "report.eml").read_bytes())["Subject"]
    body, texts = slack_texts(tmp_path)
    assert len(body["blocks"]) <= 50 and sum(len(text["text"]) for _, text in texts) < 12_000
    assert all(0 < len(text["text"]) <= (150 if kind == "header" else 3000) for kind, text in texts)


@pytest.mark.slow
def test_a_title_with_line_breaks_or_markup_adds_no_header_element_or_mention(tmp_path):
    needs("chromium")

    def built(text):
        frames = [frame.with_columns(region=pl.lit(text) + "region") for frame in binary()]
        config = config_of(
            *frames, title=text, labels={1: text}, slices=["region"], gates=[GATE], email={"subject": text}
        )
        config["runs"][1]["name"] = text
        return reportgen.build(
            config, tmp_path / str(len(set(text))), outputs=["email", "static", "pdf", "slack"]
        ).folder

    plain, hostile = built("x" * len(HOSTILE)), built(HOSTILE)
    assert parsed((hostile / "report.eml").read_bytes()).keys() == parsed((plain / "report.eml").read_bytes()).keys()
    assert len(parsed((hostile / "report.eml").read_bytes())["Subject"].splitlines()) == 1
    for name in ("brief.html", "report-static.html", "report.html"):
        ours, theirs = (
            [tag for tag, _ in elements((own / name).read_text("utf-8")) if tag not in ("tspan", "wbr")]
            for own in (hostile, plain)
        )
        assert ours == theirs and "img" not in ours
    body, texts = slack_texts(hostile)
    assert {text["type"] for _, text in texts} == {"plain_text"} and not re.search(r"[<>]|@here", json.dumps(body))
    assert "<img src=x>" in PdfReader(hostile / "report.pdf").pages[0].extract_text()


@pytest.mark.parametrize("keys", [{"to": "a@example.org\nBcc: b@example.org"}, {"from": "nobody"}, {"attach": ["pfd"]}])
def test_a_bad_address_or_attachment_is_refused(keys):
    assert f"`{next(iter(keys))}`" in refusal(*binary(), email=keys)


@pytest.mark.parametrize("name", ["tumours", "conditions", "sweep", "diabetes"])
@pytest.mark.slow
def test_the_static_page_has_every_chart_and_no_script_and_the_pdfs_first_page_stands_alone(name, tmp_path):
    needs("chromium")
    result, _ = reportgen.build(ROOT / "configs" / f"{name}.yaml", tmp_path, outputs=["static", "pdf"])
    found = elements((tmp_path / "report-static.html").read_text("utf-8"))
    assert not [tag for tag, own in found if tag == "script" or any(key.startswith("on") for key in own)]
    charts = sum(tag == "figure" and "chart" in own.get("class", "") for tag, own in found)
    assert sum(tag == "svg" and own.get("class") == "full" for tag, own in found) == charts > 3
    first = re.sub(r"\s", "", PdfReader(tmp_path / "report.pdf").pages[0].extract_text())
    assert result.verdicts[0].headline.replace(" ", "") in first
    assert (result.recommended or result.baseline).replace(" ", "") in first.partition(
        "Leaderboard" if not result.test_sets else "Testsetsside"
    )[2]


@pytest.mark.slow
def test_a_rerun_gives_the_same_bytes_and_render_needs_only_the_results(tmp_path):
    needs("chromium")
    config, everything = saved(tmp_path, *binary()), ["--with", "email,slack", "--with", "static", "--with", "pdf"]
    assert command("build", config, "--as-of", "2026-03-01", *everything).returncode == 0
    assert command("render", tmp_path / "report", "-o", tmp_path / "again", *everything).returncode == 0
    for name in ("report.eml", "slack.json", "report-static.html", "report.pdf"):
        assert (tmp_path / "again" / name).read_bytes() == (tmp_path / "report" / name).read_bytes(), name
    assert command("build", config).returncode == 0
    assert {path.name for path in (tmp_path / "report").iterdir()} == {
        "report.html",
        "results.json",
        "metrics.csv",
        "summary.md",
    }


def test_a_pdf_of_the_users_own_is_left_alone(tmp_path):
    (tmp_path / "report.pdf").write_bytes(b"%PDF printed by hand")
    assert (reportgen.build(config_of(*binary()), tmp_path).folder / "report.pdf").exists()


@pytest.mark.parametrize("keys", [{"outputs": ["static"]}, {"outputs": ["email"], "email": {"attach": "pdf"}}])
@pytest.mark.slow
def test_without_a_browser_the_other_outputs_are_written_and_it_says_what_to_install(keys, tmp_path):
    config = saved(tmp_path, *binary(), history="history", **keys)
    done = command("build", config, env={"REPORTGEN_BROWSER": "no-such-browser"})
    assert done.returncode == 2 and "apt install chromium" in done.stderr and "is clearly the better" in done.stdout
    written = {path.name for path in (tmp_path / "report").iterdir()}
    assert "report.html" in written and not written & {"report.pdf", "report-static.html"}
    assert ("report.eml" in written) == ("email" in keys) and len(list(tmp_path.glob("history/*.json"))) == 1
    assert command("check", config, env={"REPORTGEN_BROWSER": "no-such-browser"}).returncode == 2


def test_a_failed_gate_keeps_its_status_when_the_pdf_fails_too(tmp_path):
    done = command(
        "build", saved(tmp_path, *binary(), gates=[GATE]), "--with", "pdf", env={"REPORTGEN_BROWSER": "false"}
    )
    assert done.returncode == 1 and "could not draw the report" in done.stderr


def program(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


@pytest.mark.slow
def test_chrome_is_tried_first_then_the_next_and_one_that_never_exits_is_stopped(tmp_path, monkeypatch):
    real = needs("chromium")
    program(tmp_path / "google-chrome", f"echo chrome >>{tmp_path}/tried; echo 'No usable sandbox!' >&2; exit 1")
    program(tmp_path / "chromium", f'echo chromium >>{tmp_path}/tried; {real} "$@"; sleep 1000')
    monkeypatch.setattr(
        "reportgen.outputs.sending.browser._PROGRAMS", [tmp_path / "google-chrome", tmp_path / "chromium"]
    )
    monkeypatch.delenv("REPORTGEN_BROWSER", raising=False)
    _, folder = reportgen.build(config_of(*binary()), tmp_path / "out", outputs=["pdf"])
    assert (tmp_path / "tried").read_text().split() == ["chrome", "chromium"] * 2
    assert "Model comparison" in PdfReader(folder / "report.pdf").pages[0].extract_text()


def test_each_message_has_an_id_of_its_own(tmp_path):
    def message_id(**email):
        reportgen.build(config_of(*binary(), email=email), tmp_path, outputs=["email"], as_of=date(2026, 3, 1))
        return parsed((tmp_path / "report.eml").read_bytes())["Message-ID"]

    assert re.fullmatch(r"<\w+@example\.org>", message_id(**{"from": "Models <a@example.org>"}))
    assert message_id(to="a@example.org") == message_id(to="a@example.org") != message_id(to="b@example.org")


def test_paths_on_different_drives_of_windows_are_no_error(tmp_path, monkeypatch):
    def on_another_drive(path, start):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    saved(tmp_path / "runs", *binary())
    monkeypatch.chdir(tmp_path)
    paths = SimpleNamespace(**vars(os.path) | {"relpath": on_another_drive})
    monkeypatch.setattr("reportgen.stores.places.os", SimpleNamespace(**vars(os) | {"path": paths}))
    assert write_starter(["runs"], tmp_path / "other/c.yaml").refusal is None
    result, _ = reportgen.build(tmp_path / "other/c.yaml", settings=["history=history"])
    assert [run.name for run in result.runs] == ["a", "b"]
