import re

import pytest

from docs.list_metrics import page
from reportgen import tasks
from reportgen.config.options import config_model
from tests.support import ROOT

DOCS = ROOT / "docs"


def test_the_list_of_metrics_is_current():
    assert (DOCS / "metrics.md").read_text("utf-8") == page()


def test_every_config_key_is_documented():
    schema = config_model(tasks).model_json_schema()
    keys = {key for model in (schema, *schema["$defs"].values()) for key in model["properties"]}
    assert keys - set(re.findall(r"\w+", (DOCS / "config.md").read_text("utf-8"))) == set()


def test_every_finding_is_documented():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "reportgen").rglob("*.py"))
    found = set(re.findall(r'(?:code=|warn\(\s*)"([a-z-]+)"', source))
    assert found == set(re.findall(r"^\| `([a-z-]+)`", (DOCS / "findings.md").read_text("utf-8"), re.MULTILINE))


@pytest.mark.parametrize("path", [ROOT / "README.md", *sorted(DOCS.glob("*.md"))], ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    targets = re.findall(r"\]\(([^)#:]+)[)#]", path.read_text("utf-8"))
    assert [target for target in targets if not (path.parent / target).exists()] == []
