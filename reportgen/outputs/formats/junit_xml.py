"""The gates as test cases, for CI systems."""

from xml.etree import ElementTree

from reportgen.result import Result
from reportgen.wording import one_line

NAME = "junit.xml"


def content(result: Result) -> list[bytes] | None:
    if not result.gates:
        return None
    counts = {
        "tests": str(len(result.gates)),
        "failures": str(sum(not gate.passed for gate in result.gates)),
        "errors": "0",
    }
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(
        root, "testsuite", counts, name=one_line(result.title), timestamp=f"{result.built:%Y-%m-%dT%H:%M:%S}"
    )
    for gate in result.gates:
        subject = result.lookup.label(gate.metric, gate.positive) + (f" in {gate.slice}" if gate.slice else "")
        case = ElementTree.SubElement(
            suite, "testcase", classname=one_line(gate.run), name=one_line(f"{subject}: {gate.rule}")
        )
        message = one_line(gate.message)
        detail = (
            ElementTree.SubElement(case, "system-out")
            if gate.passed
            else ElementTree.SubElement(case, "failure", message=message)
        )
        detail.text = message
    ElementTree.indent(root)
    return [ElementTree.tostring(root, "utf-8", xml_declaration=True), b"\n"]
