import inspect
import re

import pytest

import reportgen
from docs.draw_pictures import BY_GUIDE
from docs.follow_guide import GUIDES, follow
from docs.list_metrics import page
from reportgen import extend, tasks
from reportgen.config.options import config_model
from tests.support import ROOT

DOCS = ROOT / "docs"
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(DOCS.rglob("*.md"))]


def test_the_list_of_metrics_is_current():
    assert (DOCS / "reference/metrics.md").read_text("utf-8") == page()


def keys_in(text):
    """The keys that a text shows as code: alone, as in `rows`, or within a mapping, as in `{fp: 10}`."""
    spans = re.findall(r"`([^`]+)`", text)
    listed = [key for span in spans if span.startswith("{") for key in re.findall(r"[{,] ?([a-z_]+)(?=[:,}])", span)]
    return {*spans, *listed}


def test_every_config_key_has_a_row_or_stands_in_its_parents():
    schema = config_model(tasks).model_json_schema()
    rows = re.findall(r"^\| (`.*?`) \|(.*)", (DOCS / "reference/config.md").read_text("utf-8"), re.MULTILINE)
    documented = {key: keys_in(rest) for first, rest in rows for key in keys_in(first)}

    def inner_keys(field):
        models = [schema["$defs"][name]["properties"] for name in re.findall(r"#/\$defs/(\w+)", str(field))]
        return {key for model in models for name, inner in model.items() for key in (name, *inner_keys(inner))}

    fields = schema["$defs"]["Run"]["properties"] | schema["properties"]
    assert documented.keys() == fields.keys()
    overridden = schema["$defs"]["TestSetEntry"]["properties"].keys()
    assert overridden <= documented["test_sets"]
    for key in fields.keys() - {"runs", "test_sets"}:
        assert inner_keys(fields[key]) <= documented[key], key


def test_every_finding_is_documented():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "reportgen").rglob("*.py"))
    found = set(re.findall(r'(?:code=|warn\(\s*)"([a-z-]+)"', source))
    assert found == set(
        re.findall(r"^\| `([a-z-]+)`", (DOCS / "reference/findings.md").read_text("utf-8"), re.MULTILINE)
    )


def anchors_of(path):
    """The names by which a link reaches each heading of a page, as GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def leads_somewhere(link, page):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


@pytest.mark.parametrize("path", PAGES, ids=lambda path: str(path.relative_to(ROOT)))
def test_links_lead_somewhere(path):
    links = re.findall(r'(?:\]\(|src=")([^)":]+)[)"]', path.read_text("utf-8"))
    assert [link for link in links if not leads_somewhere(link, path)] == []


@pytest.mark.parametrize("path", [ROOT / "CONTRIBUTING.md", DOCS / "code.md"], ids=lambda path: path.name)
def test_the_files_and_folders_that_contributors_are_sent_to_exist(path):
    folders = ("reportgen", "templates", "tests", "benchmarks", "configs", "examples", "docs")
    present = [found.as_posix() for folder in folders for found in (ROOT / folder, *(ROOT / folder).rglob("*"))]
    named = re.findall(r"`([\w/]+\.(?:py|js|yaml)|[\w/]+/)`", path.read_text("utf-8"))
    assert len(named) > 20
    assert [name for name in named if not any(found.endswith("/" + name.rstrip("/")) for found in present)] == []


def test_the_tutorial_quotes_the_example_as_it_is():
    files = [path for path in (ROOT / "examples/plugin").rglob("*") if path.suffix in (".py", ".toml", ".html", ".js")]
    example = "".join(path.read_text("utf-8") for path in files)
    quotes = re.findall(r"(?s)```(?:python|toml|jinja|js)\n(.*?)```", (DOCS / "tasks/own-task.md").read_text("utf-8"))
    assert quotes
    assert [quote for quote in quotes if quote not in example] == []


def test_the_tutorial_lists_every_public_name():
    _, table = (DOCS / "tasks/own-task.md").read_text("utf-8").split("## What you may import")
    assert set(extend.__all__) <= keys_in(table)


@pytest.mark.slow
@pytest.mark.parametrize("guide", sorted(path.stem for path in GUIDES.glob("*.md")))
def test_each_guide_works_as_it_is_written(guide, tmp_path):
    assert follow(guide, tmp_path) >= 2
    assert (tmp_path / BY_GUIDE[guide].file).exists()


@pytest.mark.slow
def test_the_python_reference_has_every_signature_and_its_examples_run(tmp_path, monkeypatch):
    blocks = re.findall(r"(?s)```python\n(.*?)```", (DOCS / "reference/python.md").read_text("utf-8"))
    functions = {f"reportgen.{name}": getattr(reportgen, name) for name in dir(reportgen)}
    functions |= {f"result.{name}": getattr(reportgen.Result, name) for name in vars(reportgen.Result)}
    signatures = [
        f"{name}{plain_signature(function)}\n"
        for name, function in functions.items()
        if inspect.isfunction(function) and "._" not in name and not name.startswith("result.model_")
    ]
    assert len(signatures) == 12 and set(signatures) <= set(blocks)
    for folder in ("configs", "examples"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("".join(block for block in blocks if block not in signatures), names)
    assert names["result"].value("new", "recall", positive=1) == pytest.approx(0.956, abs=5e-4)


def plain_signature(function):
    """As the reference writes it: with no `self` and no types, and with dots for a default that is a function."""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return re.sub("<function.*>", "...", str(inspect.Signature(parameters))).replace("'", '"')
