"""Every sentence and chart title must be one that `claim_checks.py` knows, and true."""

import base64
import gzip
import json
import re
from html.parser import HTMLParser

import numpy as np
import pytest

import reportgen
from reportgen.outputs.page.render import render
from tests.outputs import situation_checks  # noqa: F401, since importing it registers its claims
from tests.outputs.awkward import TASKS, awkward
from tests.outputs.claim_checks import Numbers, check
from tests.outputs.situations import SITUATIONS
from tests.support import evaluate

SEEDS = 12
SEEDS_OF_A_SITUATION = 8


class Prose(HTMLParser):
    """The text of headings, paragraphs, list items and captions."""

    def __init__(self, html):
        super().__init__()
        self.texts, self.open, self.inside = [], None, []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        is_caption = self.inside[-1:] == ["figcaption"]
        if (
            self.open is None
            and (tag in ("h2", "p", "li") or is_caption)
            and not re.search("legend|chooser", str(attributes))
        ):
            self.open = len(self.inside)
            self.texts.append("")
        if tag not in ("input", "wbr", "br", "img"):
            self.inside.append(tag)

    def handle_endtag(self, tag):
        self.inside.pop()
        self.open = None if self.open == len(self.inside) else self.open

    def handle_data(self, data):
        if self.open is not None:
            self.texts[-1] += data

    def sentences(self):
        return [
            sentence.removesuffix(".")
            for text in self.texts
            if text.strip()
            for sentence in re.split(r"(?<=[.?]) (?=[A-Z“])", " ".join(text.split()))
        ]


def views_of(result):
    packed = re.search(r'id="packed-data">([^<]*)', render(result))[1]
    return json.loads(gzip.decompress(base64.b64decode(packed)))["views"]


def check_every_claim(result):
    for verdict in result.verdicts:
        assert len(Prose(f"<p>{' '.join(verdict.sentences)}</p>").sentences()) <= 3
    clear = [row for row in result.comparisons if row.verdict != "unclear" and row.low is not None]
    assert [row for row in clear if row.low < 0 < row.high] == []
    for view in views_of(result):
        numbers = Numbers(result, view["positive"], [run["name"] for run in view["runs"] if run["drawn"]])
        for block, html in view["blocks"].items():
            assert "`" not in html and not re.search(r"\b(None|nan)\b|(?<![\d,.])1 (are|cases|rows|runs)\b", html), (
                block
            )
            for sentence in Prose(html).sentences() if block != "terms" else ():
                check(numbers, sentence)


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("task", TASKS)
def test_every_claim_on_the_page_is_true(task, seed):
    check_every_claim(reportgen.evaluate(awkward(task, seed)))


@pytest.mark.parametrize("seed", range(SEEDS_OF_A_SITUATION))
@pytest.mark.parametrize("situation", SITUATIONS)
def test_every_claim_beyond_one_snapshot_is_true(situation, seed, tmp_path):
    check_every_claim(situation(np.random.default_rng(seed), tmp_path))


@pytest.mark.parametrize(
    "sentence",
    [
        "“a” is ahead on both precision and recall",
        "“b” is clearly the better of the two",
        "Of the 900 cases of “1”, it catches 900 and raises 0 false alarms",
        "“a” has the highest ROC AUC, 1.000",
        "“a” is wonderful",
        "Every run is a banana",
        "Counts are weighted",
        "Statistics are turned off, so this may be chance",
    ],
)
def test_the_checks_can_fail(sentence):
    truth = [1] * 900 + [0] * 2000
    frame = {"truth": truth, "score": [0.1] * 4 + [0.9] * 900 + [0.1] * 1996}
    result = evaluate(frame, frame)
    assert result.verdicts[0].sentences[0].startswith("Of the 900 cases of “1”, it catches 896")
    with pytest.raises(AssertionError):
        check(Numbers(result, "1", ["a", "b"]), sentence)
