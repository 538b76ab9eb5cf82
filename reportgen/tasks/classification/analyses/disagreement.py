"""What each run fixes and breaks against the baseline, and the rows that every run gets wrong."""

from collections.abc import Iterator

from reportgen.result.analyses import Disagreement, HardRows
from reportgen.tally import Tallies
from reportgen.tasks.classification.agreement import Agreement


def analyse(agreed: Agreement, tallies: Tallies, baseline: int) -> Iterator[Disagreement | HardRows]:
    predicting = [at for at, run in enumerate(tallies.runs) if "tp" in run.whole]
    sizes = {None: tallies.test_set.rows} | {info.name: info.rows for info in tallies.test_set.classes}
    for view, positive in enumerate([None, *tallies.featured] if len(predicting) > 1 else []):
        yield HardRows(positive=positive, count=int(agreed.all_wrong[view]), of=sizes[positive])
        for at in predicting if baseline in predicting else []:
            if at != baseline:
                fixes, breaks = agreed.changes[at, view].tolist()
                yield Disagreement(run=tallies.runs[at].name, positive=positive, fixes=fixes, breaks=breaks)
