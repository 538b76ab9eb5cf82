"""The notices, warnings and gates around the verdict."""

from typing import NamedTuple

from reportgen.common.wording import amount, counted
from reportgen.outputs import failure, gates
from reportgen.outputs.findings import merge_findings
from reportgen.result import Result


class Section(NamedTuple):
    failure: str | None
    streak: str | None
    alerts: list[gates.Notice]
    folded_alerts: list[gates.Notice]
    """On a bad night, those that did not fail the build."""
    serious: list[str]
    warnings: list[str]
    assumptions: str
    passed: list[str]
    passed_heading: str
    folds_sentences: bool
    """On a bad night the comparison of runs gives way, unless it tells when and where a run has fallen."""

    @property
    def failures_shown(self) -> int:
        """How many of a notice's failures stand unfolded."""
        return 2 if len(self.alerts) == 1 else 1


def describe(result: Result) -> Section:
    findings = list(merge_findings(gates.other_findings(result)))
    passed = gates.messages(result, "passed")
    heading = f"{counted(len(result.gates), 'gate')} passed"
    if len(passed) < len(result.gates):
        heading = f"{amount(len(passed))} of {heading}"
    bad_news = failure.headline(result)
    alerts = [notice for notice in gates.notices(result) if notice.tone != "good"]
    folded_alerts = [notice for notice in alerts if bad_news and notice.tone != "bad" and notice.items]
    return Section(
        failure=bad_news,
        streak=failure.streak(result),
        alerts=[notice for notice in alerts if notice not in folded_alerts],
        folded_alerts=folded_alerts,
        serious=[finding.message for finding in findings if finding.level == "serious"],
        warnings=[finding.message for finding in findings if finding.level == "warning"],
        assumptions=" ".join(assumption.message for assumption in result.assumptions),
        passed=passed,
        passed_heading=heading,
        folds_sentences=bool(bad_news) and not (result.timeline and result.timeline.falls),
    )
