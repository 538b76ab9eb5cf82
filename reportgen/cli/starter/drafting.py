"""What `init` does: drafting a config for files or a folder, trying it, and writing it whether it builds or not."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from reportgen.cli.starter import mlflow, tracking
from reportgen.cli.starter.comparing import draft_of_harness
from reportgen.cli.starter.entries import entries_for, entry_of_repeats, named_parts
from reportgen.cli.starter.finding import files_in, files_named, is_experiment
from reportgen.cli.starter.predictions import NO_ROWS, sort_files
from reportgen.cli.starter.questions import evaluate_with_guesses, name_rounds
from reportgen.cli.starter.side_files import side_files_of
from reportgen.cli.starter.survey import Surveyed
from reportgen.cli.starter.test_sets import TestSets, find_test_sets
from reportgen.cli.starter.time import evaluate_over_time, time_column
from reportgen.cli.starter.writing import write_config
from reportgen.common.addresses import is_url, without_secrets
from reportgen.config.paths import TEST_SET
from reportgen.errors import InputError
from reportgen.pipeline import plan_config
from reportgen.sources import loose_seeds, patterns
from reportgen.sources.draft import Draft
from reportgen.stores.places import STANDARD_INPUT, is_taken
from reportgen.stores.session import one_session


class Written(NamedTuple):
    draft: Draft
    refusal: str | None
    """Why the config does not build yet."""


@one_session()
def write_starter(given: Sequence[str], path: Path, **keys: Any) -> Written:
    for text in filter(None, [*given, keys.get("truth")]):
        _refuse_what_a_config_cannot_hold(text)
    if is_taken(path):
        raise InputError(f"{path}: this file exists, and init never overwrites.\nMove it, or name another with -o.")
    draft = Draft({key: value for key, value in keys.items() if value})
    result = None
    refusal = None
    try:
        _draft_runs(draft, given or ["."])
        if draft.config.get("task") != "scores":  # where a seed numbers tries more often than trainings
            name_rounds(draft)
        result = evaluate_with_guesses(draft)
    except InputError as error:
        refusal = str(error).removeprefix("config: ")
    timed_by = time_column(draft) if "runs" in draft.config else None
    if timed_by and refusal and (result := evaluate_over_time(draft, timed_by)):
        refusal = None
    files = [file for file in given if is_url(file) or not is_experiment(Path(file))]
    draft.config.setdefault("runs", [{"predictions": file} for file in files or ["predictions.csv"]])
    write_config(path, draft, result, refusal, timed_by)
    return Written(draft, refusal)


def _refuse_what_a_config_cannot_hold(text: str) -> None:
    if text == STANDARD_INPUT:
        raise InputError("-: init needs files that it can read again.\nSave the input, or use `reportgen compare -`.")
    if re.match(r"https?://([^/]*@|.*\?)", text):
        raise InputError(
            f"{without_secrets(text)}: this address has a password or a query, which should not stand in a config.\n"
            'Use `reportgen compare`; or put it in a variable, and write a config with `runs: ["${ADDRESS}"]`.'
        )


def _draft_runs(draft: Draft, given: Sequence[str]) -> None:
    if len(given) == 1 and Path(given[0]).is_dir() and mlflow.draft_runs(draft, Path(given[0])):
        _join_by_params(draft)
    elif not tracking.draft_recorded(draft, files_in(given)) and not draft_of_harness(draft, given, (), guesses=True):
        _draft_tables(draft, given)


def _draft_tables(draft: Draft, given: Sequence[str]) -> None:
    named = files_named(given)
    files = list(dict.fromkeys([*named, *files_in(given)]))
    wants_predictions = draft.config.keys() & {"truth", "task", "score_class"}
    if named and not wants_predictions and tracking.draft_numbers_alone(draft, files, named):
        return
    sorted_out = Draft(draft.config)
    found, truths = sort_files(sorted_out, files, named)
    if not found and tracking.draft_numbers_alone(draft, files, named):
        draft.leave_out(sorted_out.left_out.get(NO_ROWS, ()), NO_ROWS)
        _join_by_params(draft)
        return
    draft.left_out |= sorted_out.left_out
    if not found:
        raise InputError(f"{given[0]}: no file here looks like predictions or a log.\nName yours under `runs`.")
    paths = [file.path for file in found]
    allowed = {*paths, *(truth.path for truth in truths[:1])}
    others = [file for file in files if file not in paths]

    if test_sets := find_test_sets(found, truths):
        _draft_test_sets(draft, test_sets, others)
    else:
        if truths:
            draft.config.setdefault("truth", truths[0].path.as_posix())
            _name_truth_column(draft, truths[0], found)
            draft.leave_out((truth.path for truth in truths[1:]), "another file was taken for the truth")
        if set(paths) <= set(named) or all(len(path.parts) == 1 for path in paths):
            _list_files(draft, [path.as_posix() for path in paths])
            return
        shared_folders = {folder for folder, count in Counter(path.parent for path in paths).items() if count > 1}
        own_files = [file for file in others if file.parent not in shared_folders]
        draft.config["runs"] = tracking.folders_with_some_predictions(paths, others) or [
            entry | side_files_of(group, own_files) for entry, group in entries_for(paths, (), allowed)
        ]
    _join_by_params(draft)


def _name_truth_column(draft: Draft, truth: Surveyed, found: Sequence[Surveyed]) -> None:
    """On Kaggle, the predictions stand in a column that is named after the truth's, such as `Survived`."""
    shared = [column for column in truth.columns if all(file.columns == [column] for file in found)]
    if shared and not truth.truth:
        draft.config["columns"] = {"truth": shared[0]}
        draft.doubts["truth"] = "a guess, since the predictions’ column has that name."


def _draft_test_sets(draft: Draft, test_sets: TestSets, others: Sequence[Path]) -> None:
    names = test_sets.names
    templates = list(dict.fromkeys(placed.template for placed in test_sets.files.values()))
    real_files = {placed.template: file.path for file, placed in reversed(list(test_sets.files.items()))}
    draft.config["runs"] = []
    for entry, group in entries_for(templates, names, {file.path for file in test_sets.files}):
        draft.config["runs"].append(entry | side_files_of([real_files[template] for template in group], others))
    draft.config["test_sets"] = names
    draft.doubts["test_sets"] = "a guess, from the files’ paths and rows."
    truths = {name: path.as_posix() for name, path in test_sets.truths.items()}
    truth_templates = {TEST_SET.join(path.rsplit(name, 1)) for name, path in truths.items()}
    if len(truths) == len(names) and len(truth_templates) == 1:
        draft.config.setdefault("truth", truth_templates.pop())
    elif truths and "truth" not in draft.config:
        draft.config["test_sets"] = [
            {"name": name, "truth": truths[name]} if name in truths else name for name in names
        ]
    if len(test_sets.files) < len(templates) * len(names):
        draft.config["if_missing"] = "report"
        draft.doubts["if_missing"] = "some run lacks a test set, which will fail the build."


def _list_files(draft: Draft, files: Sequence[str]) -> None:
    """Give each file an entry, but one to those whose paths differ only in the number of a seed or a fold."""
    files_by_pattern: dict[str, list[str]] = defaultdict(list)
    for file in files:
        files_by_pattern[patterns.over_seeds(file) or file].append(file)
    draft.config["runs"] = [entry_of_repeats(pattern, alike) for pattern, alike in files_by_pattern.items()]
    if len(files_by_pattern) < len(files):
        draft.doubts["repeats"] = "files that differ only in a seed or a fold became one run."


def _join_by_params(draft: Draft) -> None:
    """Make one run of those whose paths or parameters differ only in a seed or a fold."""
    repeat_over = [
        name for run in draft.config["runs"] for name in named_parts(run.get("each") or run.get("folders") or "")
    ]
    if not repeat_over:
        with plan_config(draft.config | {"repeat_over": []}) as plan:
            repeat_over = loose_seeds.seed_params(plan.jobs[0].runs)
    if repeat_over:
        draft.config["repeat_over"] = list(dict.fromkeys(repeat_over))
        draft.doubts["repeat_over"] = "runs that differ only in these became one."
