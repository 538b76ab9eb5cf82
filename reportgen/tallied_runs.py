"""From what each repeat's file left behind to one run: its tally, its analyses, and what is said of its files."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from reportgen.config import RunSpec
from reportgen.config.patterns import covering
from reportgen.logged import RunLogs, joined
from reportgen.read.layout import RunFile
from reportgen.read.table import joint_digest
from reportgen.result import Finding, Input, RepeatInfo, RunInfo
from reportgen.tally.repeats import as_repeat, over_repeats
from reportgen.tasks.base import RunSummary, Task
from reportgen.wording import counted


class TalliedFile(NamedTuple):
    spec: RunSpec
    file: RunFile[Any]
    summary: RunSummary
    logs: RunLogs

    def input(self) -> Input:
        spec, file, summary, _ = self
        repeat = {"repeat": spec.columns.get("repeat")} if spec.source.opened else {}
        return file.table.describe(file.rows, {**file.by_role, **repeat, **file.columns.by_role, **summary.by_role})


class TalliedRun(NamedTuple):
    info: RunInfo
    files: list[RunFile[Any]]
    summary: RunSummary
    logs: RunLogs

    def findings(self) -> Iterator[Finding]:
        """What holds for several repeats' files is said once."""
        first, *later = ([*file.table.findings] for file in self.files)
        counts: dict[str, int] = defaultdict(int)
        for findings in later:
            known = {finding.code for finding in first}
            first += [finding for finding in findings if finding.code not in known]
            for code in {finding.code for finding in findings} & known:
                counts[code] += 1
        for finding in first:
            more = f" Likewise in {counted(counts[finding.code], 'more repeat')}." if counts[finding.code] else ""
            yield finding.model_copy(update={"message": finding.message + more, "run": finding.run or self.info.name})


def combined(task: Task[Any, Any], files: Iterable[TalliedFile]) -> Iterator[TalliedRun]:
    """As soon as a run's last repeat is done, so that what only a repeat needs can be freed."""
    for name, group in groupby(files, lambda one: one.spec.name):
        own = list(group)
        paired = task.job.config.rows != "separate"
        repeats = [as_repeat(one.spec.repeat, one.summary.tally, task.class_weights, paired) for one in own]
        tally = over_repeats(repeats) if repeats[0].label or repeats[0].folds else own[0].summary.tally
        inputs = [one.input() for one in own]
        logs = joined(list({id(one.spec.source.side): one.logs for one in own}.values()))  # a stacked file has one
        info = RunInfo(
            name=name,
            rows=round(float(tally.whole.total("rows"))),
            input=as_one(inputs),
            params=own[0].spec.params,
            notes=own[0].spec.entry.notes,
            entry=int(own[0].spec.key[1]),
            side_files=list(logs.files),
            repeats=[
                RepeatInfo(label=label, input=read, folds=list(folds.labels) if folds else [])
                for (label, _, folds), read in zip(repeats, inputs, strict=True)
                if tally.trainings > 1
            ],
        )
        yield TalliedRun(info, [one.file for one in own], task.combine(name, [one.summary for one in own], tally), logs)


def as_one(inputs: Sequence[Input]) -> Input:
    if len(inputs) == 1:
        return inputs[0]
    names = list(dict.fromkeys(read.name.rpartition(", repeat ")[0] or read.name for read in inputs))
    update = {
        "name": covering(names),
        "sha256": inputs[0].sha256 if len(names) == 1 else joint_digest([read.sha256 for read in inputs]),
        "rows": sum(read.rows for read in inputs),
        "notes": list(dict.fromkeys(note for read in inputs for note in read.notes)),
    }
    return inputs[0].model_copy(update=update)
