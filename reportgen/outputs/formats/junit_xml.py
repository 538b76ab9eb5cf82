"""The gates as test cases, for CI systems."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from reportgen.result import Result
from reportgen.wording import one_line

NAME = "junit.xml"


def content(result: Result) -> list[bytes] | None:
    if not result.gates:
        return None
    failures = sum(not gate.passed for gate in result.gates)
    counts = {"tests": str(len(result.gates)), "failures": str(failures), "errors": "0"}
    root = Element("testsuites", counts)
    timestamp = f"{result.built:%Y-%m-%dT%H:%M:%S}"
    suite = SubElement(root, "testsuite", counts, name=one_line(result.title), timestamp=timestamp)
    for gate in result.gates:
        subject = result.lookup.label(gate.metric, gate.positive) + (f" in {gate.slice}" if gate.slice else "")
        case = SubElement(suite, "testcase", classname=one_line(gate.run), name=one_line(f"{subject}: {gate.rule}"))
        message = one_line(gate.message)
        if gate.passed:
            SubElement(case, "system-out").text = message
        else:
            SubElement(case, "failure", message=message).text = message
    indent(root)
    return [tostring(root, "utf-8", xml_declaration=True), b"\n"]
