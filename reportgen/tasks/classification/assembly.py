"""From the tallies of classification runs, whichever engine made them, to the Study."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from reportgen.arrays import Array
from reportgen.config import Job
from reportgen.metrics import Sums
from reportgen.result import Finding, Input, TestSet
from reportgen.result.analyses import AnyAnalysis, Mistake, Mistakes
from reportgen.statistics.exact import mcnemar
from reportgen.tally import Exact, RunTally, Tallies
from reportgen.tasks.base import Study, twins
from reportgen.tasks.classification.agreement import Agreement
from reportgen.tasks.classification.analyses import calibration, confusion, costs, curves, disagreement, thresholds
from reportgen.tasks.classification.metrics import metrics_for
from reportgen.tasks.classification.outlook import Outlook
from reportgen.tasks.classification.scoring import Scored
from reportgen.tasks.classification.trivial import trivial_models


@dataclass
class Tallied:
    """One run's tallies. `analyse` turns the bulky ones into analyses and lets them go."""

    tally: RunTally
    input: Input
    findings: list[Finding]
    strays: list[str]
    confusions: tuple[Array, Array] | None
    views: dict[int, Scored]
    reliability: dict[int | None, Sums]
    mistakes: list[Mistake] = field(default_factory=list)
    analyses: list[AnyAnalysis] = field(default_factory=list)

    def analyse(self, job: Job, outlook: Outlook, per_label: bool = False) -> None:
        run, names, whole = self.tally.name, outlook.classes.names, self.tally.whole
        if self.confusions is not None:
            self.analyses.append(confusion.analyse(run, whole, self.confusions, names, self.strays))
        points = 240 if len(outlook.featured) * len(job.runs) <= 20 else 60
        for code in (code for code in outlook.featured if code in self.views):
            view = self.views[code]
            prices = (outlook.costs[0][code], outlook.costs[1][code])
            tuned, cuts = thresholds.analyse(run, code, view, names, job.config.betas, prices, per_label)
            self.analyses += [
                tuned,
                curves.curve(run, code, view, names, cuts, points),
                curves.distribution(run, code, view, names),
            ]
            if view.column in self.reliability:
                bins = self.reliability[view.column]
                self.analyses.append(calibration.analyse(run, names[code], bins, whole, view.column != code))
        if None in self.reliability and len(names) > 2:
            self.analyses.append(calibration.analyse(run, None, self.reliability[None], whole, False))
        self.confusions, self.views, self.reliability = None, {}, {}
        self.tally = self.tally.compact(("tp", "fp", "fn"))


def assemble(
    job: Job,
    outlook: Outlook,
    test_set: TestSet,
    runs: list[Tallied],
    sizes: Sums,
    agreed: Agreement | None,
    exact: dict[tuple[str, str | None], Exact],
    findings: list[Finding],
) -> Study:
    names = outlook.classes.names
    actual = np.array([info.share for info in outlook.infos]) * sizes["total"].sum()
    tallies, analyses = gathered(job, outlook, test_set, runs, list(trivial_models(sizes, actual, names)), findings)
    tallies.exact.update(exact)
    if agreed is not None:
        analyses += disagreement.analyse(agreed, tallies, job.baseline)
        if tallies.independent:
            tallies.exact["accuracy", None] = mcnemar(agreed.both_right)
    predicts = [("tp" in run.tally.whole) for run in runs]
    ranks = ["roc_auc"] if any("auc_positives" in run.tally.whole for run in runs) else []
    cost = ["cost"] if job.config.costs else []
    if not any(predicts) or (not all(predicts) and all("auc_positives" in run.tally.whole for run in runs)):
        primary, headline = "roc_auc", ["average_precision", *(["f1"] if any(predicts) else [])]
    elif len(names) > 2:
        primary, headline = "macro_f1", ["accuracy", "f1", "precision", "recall", *cost]
    else:
        primary, headline = "f1", ["f1", "precision", "recall", "accuracy", *ranks, *cost]
    metrics = metrics_for(job.config, outlook.costs)
    return Study(tallies, metrics, primary, headline, analyses, twins(tallies.runs), outlook.gate_classes)


def gathered(
    job: Job,
    outlook: Outlook,
    test_set: TestSet,
    runs: Sequence[Tallied],
    trivial: list[RunTally],
    findings: list[Finding],
) -> tuple[Tallies, list[AnyAnalysis]]:
    """The runs' tallies side by side, and their analyses with those that need every run."""
    tallies = Tallies(
        runs=[run.tally for run in runs],
        trivial=trivial,
        test_set=test_set,
        inputs=[run.input for run in runs],
        findings=[*findings, *(finding for run in runs for finding in run.findings)],
        classes=list(outlook.classes.names),
        positives=outlook.names(outlook.positives),
        featured=outlook.names(outlook.featured),
    )
    analyses = [analysis for run in runs for analysis in run.analyses]
    analyses += [costs.analyse(code, outlook, tallies.runs, analyses) for code in outlook.featured]
    if job.config.examples:
        analyses += [Mistakes(run=run.tally.name, rows=run.mistakes) for run in runs]
    return tallies, analyses
