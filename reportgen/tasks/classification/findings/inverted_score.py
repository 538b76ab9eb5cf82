"""A score that ranks clearly worse than chance probably points to the other class."""

from collections.abc import Iterator

from reportgen.findings import Facts
from reportgen.result import Finding


def find(facts: Facts) -> Iterator[Finding]:
    for run in facts.runs:
        rows = [facts.lookup.row(run, "roc_auc", positive) for positive in facts.tallies.featured]
        for row in rows:
            if row and row.value is not None and (row.value < 0.4 if row.high is None else row.high < 0.5):
                yield Finding(
                    level="serious",
                    code="score-inverted",
                    run=run,
                    message=f"The score of “{run}” seems inverted: it ranks “{row.positive}” worse than a coin toss "
                    f"(ROC AUC {facts.shown(run, 'roc_auc', row.positive)}). It is reported as given; check "
                    "`score_class`, and which column belongs to which class.",
                )
                break
