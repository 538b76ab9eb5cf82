"""The gates, and any missing run, as test cases for CI systems."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from reportgen.result import Result
from reportgen.wording import one_line

NAME = "junit.xml"
_TAGS = {"failed": "failure", "not judged": "skipped", "passed": "system-out"}


class _Case(NamedTuple):
    run: str
    name: str
    tag: str
    message: str


def content(result: Result) -> list[bytes] | None:
    if not (cases := list(_cases(result))):
        return None
    tags = Counter(case.tag for case in cases)
    counts = {"tests": str(len(cases)), "failures": str(tags["failure"]), "errors": "0"}
    root = Element("testsuites", counts)
    about = {
        "skipped": str(tags["skipped"]),
        "name": one_line(result.title),
        "timestamp": f"{result.built:%Y-%m-%dT%H:%M:%S}",
    }
    suite = SubElement(root, "testsuite", counts | about)
    for run, name, tag, message in cases:
        case = SubElement(suite, "testcase", classname=one_line(run), name=one_line(name))
        SubElement(case, tag, {} if tag == "system-out" else {"message": one_line(message)}).text = one_line(message)
    indent(root)
    return [tostring(root, "utf-8", xml_declaration=True), b"\n"]


def _cases(result: Result) -> Iterator[_Case]:
    for finding in (finding for finding in result.findings if finding.code == "missing-run"):
        where = f" on {finding.test_set}" if finding.test_set else ""
        yield _Case(finding.run or "", f"the run can be read{where}", "failure", finding.message)
    for gate in result.gates:
        subject = result.lookup.label(gate.metric, gate.positive) + (f" in {gate.slice}" if gate.slice else "")
        subject += f" on {gate.test_set or 'average'}" if result.test_sets else ""
        yield _Case(gate.run, f"{subject}: {gate.rule}", _TAGS[gate.state], gate.message)
