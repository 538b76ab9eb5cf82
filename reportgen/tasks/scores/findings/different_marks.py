"""Runs whose files were marked by different things may not be comparable."""

from collections.abc import Iterator

from reportgen.common.wording import listed, quoted
from reportgen.measure.evaluation import SetEvaluation
from reportgen.read.columns.names import plain
from reportgen.result import Finding


def find(evaluation: SetEvaluation) -> Iterator[Finding]:
    inputs = {run: info.input for run, info in evaluation.infos.items() if info.input}
    score_columns = {run: file.columns["score"] for run, file in inputs.items()}
    one_run_for_each_name = {plain(column): (run, column) for run, column in score_columns.items()}
    files = {file.name for file in inputs.values()}
    if len(one_run_for_each_name) > 1 and len(files) > 1:
        told = listed((f"{quoted(column)} for “{run}”" for run, column in one_run_for_each_name.values()), 3)
        message = f"The scores come from columns of different names: {told}. Check that they measure the same thing."
        yield Finding(level="warning", code="different-marks", message=message)
