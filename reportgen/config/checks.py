"""Checks that span several keys of a config. Each adds what is wrong to `problems`."""

from reportgen.common.suggestions import did_you_mean
from reportgen.common.wording import quoted
from reportgen.config.keys import MEAN, RECOMMENDED, Config
from reportgen.config.problems import Problems


def check_test_set_names(config: Config, problems: Problems) -> None:
    names = [entry.name for entry in config.test_sets]
    for at, name in enumerate(names):
        if name in names[:at]:
            problems.add(("test_sets", at), f"two test sets are called {quoted(name)}. Rename or remove one.")
        elif name == MEAN:
            problems.add(("test_sets", at), f"{quoted(name)} stands for the mean over the sets. Choose another name.")
    for at, gate in enumerate(config.gates):
        if gate.test_set is not None and gate.test_set not in ([*names, MEAN] if names else ()):
            fix = did_you_mean(gate.test_set, [*names, MEAN]) if names else "List the sets under `test_sets`."
            problems.add(("gates", at, "test_set"), f"there is no test set {quoted(gate.test_set)}. {fix}")
        elif gate.test_set == MEAN and (gate.slice or gate.max_gap is not None):
            problems.add(("gates", at), "the mean over the sets has no slices or groups. Remove `test_set`.")


def check_run_names(config: Config, names: list[str], problems: Problems) -> None:
    wanted = [(("gates", index, "run"), gate.run) for index, gate in enumerate(config.gates)]
    for key, name in [(("baseline",), config.baseline), *wanted]:
        if name is None or name in names:
            continue
        if name != RECOMMENDED or key == ("baseline",):
            fix = did_you_mean(name, names, "the list from `reportgen check`")
            problems.add(key, f"there is no run {quoted(name)}. {fix}")
        elif not config.prefer:
            problems.add(key, "no run is recommended without `prefer`. Add that, or name a run.")


def check_slices(config: Config, test_set: str | None, problems: Problems) -> None:
    """Check the slices, the groups and the gates on them. `config` is that of the test set, if there are several."""
    columns = [spec.column for spec in config.slices]
    for index, column in enumerate(columns):
        if column in columns[:index]:
            problems.add(("slices", index), f"the column {quoted(column)} is sliced twice. Remove one.")
    _check_references(config, problems)
    sliced = [spec.column for spec in config.slicings]
    for index, gate in config.gates_on(test_set):
        if gate.max_gap is not None and not gate.slice and not config.fairness:
            problems.add(("gates", index), "`max_gap` needs groups. Name their column with `slice`, or add `fairness`.")
        if gate.slice and gate.slice.column not in sliced:
            where = f"the test set {quoted(test_set)}" if test_set else "the report"
            fix = "Add it under `slices`, or give the gate a `test_set`." if test_set else "Add it under `slices`."
            problems.add(("gates", index, "slice"), f"{where} is not sliced by {quoted(gate.slice.column)}. {fix}")


def _check_references(config: Config, problems: Problems) -> None:
    if config.fairness is None:
        return
    compared = [spec for spec in config.slicings if spec.column in config.compared_groups]
    columns = dict.fromkeys(part.column for spec in compared for part in (spec, *(spec.cross or ())))
    for column in config.fairness.reference:
        if column not in columns:
            fix = did_you_mean(column, columns)
            problems.add(("fairness", "reference", column), f"{quoted(column)} is not under `by`. {fix}")


def check_keys_that_need_others(config: Config, problems: Problems) -> None:
    if config.prefer and config.prefer.within is None and not config.statistics:
        problems.add(("prefer",), "without intervals, `prefer` needs `within`. Add it.")
    if config.time and config.test_sets:
        fix = "Give each set a config of its own, or put them in one table and use `slices`."
        problems.add(("time",), f"`time` does not go with `test_sets`, whose periods may differ. {fix}")
    for index, gate in enumerate(config.gates):
        if gate.against == "previous" and not config.history:
            problems.add(("gates", index), "`against: previous` needs earlier builds. Add `history: history`.")
        if gate.against == "earlier" and not config.time:
            problems.add(("gates", index), "`against: earlier` needs periods. Add `time: {column: …}`.")
        if gate.only_if_clear and not config.statistics:
            problems.add(("gates", index), "`only_if_clear` needs intervals. Remove `statistics: false`.")
